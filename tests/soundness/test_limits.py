"""What replay concludes of a random sequence agrees with its far terms, computed apart with mpmath."""

import random
import re
from collections import Counter

import mpmath

from fqi_verify.evaluation import Interval
from fqi_verify.language import Claim, translate
from tests.evaluation.support import exact

LEAVES = [
    "n",
    "(n + 1)",
    "1",
    "2",
    "(-3)",
    "(1 / 2) ** n",
    "(-1) ** n",
    "2 ** n",
    "(-2 / 3) ** n",
    "1 / (n + 1)",
]
FORMS = [
    *["({} + {})", "({} - {})", "({} * {})", "({} / (abs({}) + 1))", "max({}, {})", "min({}, {})", "abs({})"],
    *["sqrt(abs({}))", "log(1 + abs({}))", "({}) ** 2", "exp(-min(abs({}), n))", "({} if n > 3 else {})"],
]
WORDS = {"sqrt": mpmath.sqrt, "log": mpmath.log, "exp": mpmath.exp, "mpf": mpmath.mpf}


def written(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(LEAVES)
    return rng.choice(FORMS).format(written(rng, depth - 1), written(rng, depth - 1))


def sequence(text):
    code = compile(re.sub(r"\d+", r"mpf(\g<0>)", text), "", "eval")
    return lambda n: eval(code, {**WORDS, "n": mpmath.mpf(n)})


def settled(text):
    """Whether it converges, and the ends of its value."""
    show = translate(Claim(show=f"{text} <= 0")).show
    converges = exact(show.defined, {})
    value = exact(show.plain.args[0], {}) if converges else None
    ends = (value.lower, value.upper) if isinstance(value, Interval) else (value, value)
    return converges, None if value is None else [mpmath.mpf(x.numerator) / x.denominator for x in ends]


def distance(x, ends):
    return max(ends[0] - x, x - ends[1], 0)


def run(rng, count):
    counts = Counter()
    for _ in range(count):
        f = sequence(text := written(rng, 3))
        converges, ends = settled(f"lim({text} for n in Nat)")
        with mpmath.workprec(13_000):
            near, far = ([f(n), f(n + 1)] for n in (300, 3000))
        if ends:
            before, after = (max(distance(x, ends) for x in xs) for xs in (near, far))
            assert after < 1e-12 * (1 + abs(ends[0])) or after < 0.95 * before, text
        elif converges is False:
            assert abs(far[0] - far[1]) > 1e-3 or max(map(abs, far)) > 1.01 * max(map(abs, near)), text
        counts[converges] += 1
        converges, ends = settled(f"sum({text} / 3 ** n for n in Nat)")
        if ends:
            with mpmath.workprec(700):
                assert distance(sum(f(n) / 3**n for n in range(250)), ends) < 1e-9, text
            counts["series"] += 1
    return counts


def test_random_sequences():
    counts = run(random.Random(0), 25)
    assert counts[True] >= 5 and counts[False] >= 3 and counts["series"] >= 8
