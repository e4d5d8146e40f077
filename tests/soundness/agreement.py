"""The three evaluators against each other, and against a plain interpreter of the kernel's terms."""

import operator
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor

import numpy as np
import sympy

from fqi_verify.discounted import PEAK, QFUNCTION, A, Mdp, S, reaches
from fqi_verify.evaluation import Exact, Floats, Undecided
from fqi_verify.evaluation.symbolic import Regime, Symbolic
from fqi_verify.kernel import BOOL, REAL, App, Bound, Defined, Lam, Num, Var
from tests.soundness.instances import Unsound, drawn, exactly, random_sizes
from tests.soundness.terms import Terms, unknowns

_NATURALS = 60  # past every index at which a random term with small values can still change
_BATCH = 4


class TooLong(Exception):
    pass


def _curried(f, arity, given=()):
    return f(*given) if len(given) == arity else lambda x: _curried(f, arity, (*given, x))


def _count(n):
    if n > 200:
        raise TooLong
    return max(n, 0)


def _recurse(first, following, n):
    for i in range(_count(floor(n))):
        first = following(Fraction(i))(first)
        if callable(first):
            first = _remembered(first)
        elif first.numerator.bit_length() + first.denominator.bit_length() > 2000:
            raise TooLong
    return first


def _remembered(f):
    values = {}

    def at(x):
        if x not in values:
            values[x] = f(x)
            if values[x].numerator.bit_length() + values[x].denominator.bit_length() > 2000:
                raise TooLong
        return values[x]

    return at


def _entry(data, axes):
    if not axes:
        return data
    return lambda i: _entry(data[min(max(floor(i), 0), len(data) - 1)], axes[1:])


def interpreted(t, sizes, values, bound=()):
    """The value of a rational term, by the definition of each operation, one point at a time."""
    match t:
        case Num(value):
            return value
        case Bound(index):
            return bound[index]
        case Var("@recurse"):
            return _curried(_recurse, 3)
        case Var():
            return _entry(np.asarray(values[t]).tolist(), t.sort.axes)
        case Defined(_, body):
            return interpreted(body, sizes, values)
        case Lam(_, body):
            return lambda x: interpreted(body, sizes, values, (x, *bound))
        case App(head, arguments):
            result = interpreted(head, sizes, values, bound)
            for argument in arguments:
                result = result(interpreted(argument, sizes, values, bound))
            return result
    # The only quantifiers over the reals in these terms are about the naturals.
    domain = {REAL: [*map(Fraction, range(_NATURALS))], BOOL: [False, True]}.get(t.over) or range(
        sizes[t.over]
    )
    meanings = {
        "true": lambda: True,
        "false": lambda: False,
        "not": operator.not_,
        "abs": abs,
        "and": lambda p, q: p and q,
        "or": lambda p, q: p or q,
        "implies": lambda p, q: q or not p,
        **{name: getattr(operator, name) for name in ("le", "lt", "eq", "add", "mul")},
        "nat": lambda x: x >= 0 and x.denominator == 1,
        "power": lambda x, n: x**n if x or n >= 0 else x,
        "inverse": lambda x: 1 / x if x else x,
        "ite": lambda p, x, y: x if p else y,
        "range_sum": lambda n, f: sum((f(Fraction(i)) for i in range(_count(ceil(n)))), Fraction(0)),
        "forall": lambda p: all(map(p, domain)),
        "sum": lambda f: sum(map(f, domain)),
        "max": lambda f: max(map(f, domain)),
        "argmax": lambda f: max(domain, key=f),
    }
    return _curried(meanings[t.name], len(t.sort.axes))


def _small(t, sizes, rng):
    generator = np.random.default_rng(rng.getrandbits(32))
    return {x: drawn(x, sizes, generator, _BATCH, rng.choice(["signed", "natural"])) for x in unknowns(t)}


def _random_term(rng, *, rational):
    return Terms(rng, rational=rational, symbols=True).of(rng.choice([REAL, BOOL]), rng.randint(2, 4))


def with_the_interpreter(rng, count):
    counts = Counter()
    for _ in range(count):
        t = _random_term(rng, rational=True)
        sizes = random_sizes(t, rng)
        values = exactly(_small(t, sizes, rng), 0)
        found = Exact(sizes, values).value(t)
        quantifiers = repr(t).count("always") + repr(t).count("all_below")  # each multiplies the time
        if isinstance(found, Fraction | bool) and quantifiers < 3:
            with suppress(TooLong):
                if found != (expected := interpreted(t, sizes, values)):
                    raise Unsound(
                        f"{t} is {expected}, not {found}, at the sizes {sizes} and the values {values}"
                    )
                counts["exact values held against the interpreter"] += 1
    return counts


def _close(approximate, exact):
    if isinstance(exact, bool):
        return (approximate > 0) == exact
    with suppress(OverflowError):
        return abs(approximate - float(exact)) <= 1e-7 * (1 + abs(float(exact)))
    return True


def floats_with_exact(rng, count):
    """Floats may round a comparison the other way, so disagreements are counted and not raised."""
    counts = Counter()
    for _ in range(count):
        t = _random_term(rng, rational=False)
        sizes = random_sizes(t, rng)
        values = _small(t, sizes, rng)
        for i, approximate in enumerate(Floats(sizes, values).value(t)):
            exact = Exact(sizes, exactly(values, i)).value(t)
            if exact is not None and np.isfinite(approximate) and (approximate or t.sort == REAL):
                counts["float values compared"] += 1
                counts["float values that differ"] += not _close(approximate, exact)
    return counts


def _best_mean(P, start, g, steps):
    best = start @ g.max(1)
    for _ in range(steps):
        g = P @ g.max(1)
        best = max(best, start @ g.max(1))
    return best


def suprema(rng, count):
    """The supremum over all steps, and whether it is attained, against plain backward induction."""
    counts, mdp, g = Counter(), Mdp(), Var("g", QFUNCTION)
    peak = PEAK(mdp.P, mdp.d0, g)
    for _ in range(count):
        sizes, generator = (
            {S: rng.randint(1, 4), A: rng.randint(1, 2)},
            np.random.default_rng(rng.getrandbits(32)),
        )
        styles = {mdp.P: "rows", mdp.d0: "rows", g: rng.choice(["signed", "rows"])}
        values = exactly({x: drawn(x, sizes, generator, 1, style) for x, style in styles.items()}, 0)
        model, exact = list(values.values()), Exact(sizes, values)
        found, early = exact.value(peak), _best_mean(*model, _NATURALS)
        late = _best_mean(*(part.astype(float) for part in model), 2000)
        lower, upper = (found, found) if isinstance(found, Fraction) else (found.lower, found.upper)
        attained = exact.truth(reaches(mdp.P, mdp.d0, g, peak))
        if early > upper or late < lower - 1e-6 or attained not in (None, early == upper):
            raise Unsound(f"the supremum is not {found}, attained {attained}, on {values}")
        counts.update({"suprema compared": 1, "of them not attained": int(attained is False)})
    return counts


def symbolic_with_exact(rng, count):
    """A closed form that holds on a range gives the exact value at a point of it."""
    counts, parameter = Counter(), sympy.Symbol("t")
    for _ in range(count):
        t = Terms(rng, rational=rng.random() < 0.7).of(rng.choice([REAL, BOOL]), 3)
        sizes = random_sizes(t, rng)
        values = exactly(_small(t, sizes, rng), 0)
        moving = [x for x in values if x.sort.result == REAL and rng.random() < 0.5]
        point = Fraction(rng.randint(1, 6), 14)
        try:
            shifted = {x: values[x] + parameter for x in moving}
            form = Symbolic(sizes, values | shifted, Regime(parameter, 0, sympy.S.Half)).value(t)
        except Undecided:
            continue
        exact = Exact(sizes, values | {x: values[x] + point for x in moving}).value(t)
        if exact is not None:
            counts["closed forms compared"] += 1
            found = (
                (1 if form else -1) if t.sort == BOOL else form.subs(parameter, point).evalf(30, chop=True)
            )
            if not _close(found, exact):
                raise Unsound(f"{t} is not {form} at {point}, with {values} and {moving} moving")
    return counts
