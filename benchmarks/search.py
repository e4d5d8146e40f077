"""The search beside a plain Hypothesis test of the same claims: instances a second, and errors found.

The plain test draws floats for every variable, and skips an example that misses the hypotheses. Its speed is
that of drawing alone, as if evaluating a claim took no time. Times are CPU times.

    python benchmarks/search.py [--quick]
"""

import argparse
import json
import statistics
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fqi_verify.discounted import A
from fqi_verify.evaluation import Floats
from fqi_verify.kernel import REAL
from fqi_verify.language import load_claims, translate
from fqi_verify.search import search
from fqi_verify.search.plan.parts import ordered_parts
from fqi_verify.search.shapes import Shape, finite_sorts
from fqi_verify.search.witness.replaying import failure
from fqi_verify.search.worlds import ExactWorld

TESTS = Path(__file__).parents[1] / "tests"
LENGTH = 12


class Found(Exception):
    pass


@st.composite
def plain_instances(draw, statement):
    parts = ordered_parts(statement)
    sorts = finite_sorts([statement.show.holds, statement.hypotheses, *(part.var for part in parts)])
    shape = Shape(tuple((sort, draw(st.integers(1, 3 if sort == A else 5))) for sort in sorts), 0, LENGTH)
    values = {}
    for part in parts:
        if part.role == "element":
            elements = st.integers(0, shape.size(part.var.sort.result) - 1)
        else:
            elements = {
                "bound": st.floats(0.01, 10),
                "discount": st.floats(0, 1, exclude_max=True),
                "integer": st.integers(0, 200),
                "mass": st.floats(0, 1),
                "reward": st.floats(-(statement.claim.rewards == "signed"), 1),
                "real": st.floats(-10, 10),
            }[part.role]
        values[part] = draw(arrays(float, [shape.size(axis) for axis in part.axes], elements=elements))
    return shape, values


def normalised(part, table):
    if part.role != "mass":
        return table[..., None]
    axes = tuple(range(-part.mass_axes, 0))
    table = table + (table.sum(axes, keepdims=True) == 0)
    return (table / table.sum(axes, keepdims=True))[..., None]


def is_refuted(statement, shape, values):
    """Floats decide first, and exact arithmetic confirms, as in the search."""
    floats = Floats(dict(shape.sizes), {part.var: normalised(part, x) for part, x in values.items()})
    if floats.slack(statement.hypotheses)[0] <= 0 or floats.slack(statement.show.fails)[0] <= 0:
        return False
    world = ExactWorld(shape)
    for part, table in values.items():
        exact = np.array([Fraction(x) for x in table.flat], object).reshape(table.shape)
        world.assign(part.var, normalised(part, exact) if part.var.sort != REAL else exact[None])
    return failure(statement, statement.show, world) == "refuted"


def plain_test(statement, examples, seed, evaluate=True):
    """Whether it found a counterexample, and how many examples it drew."""
    drawn = 0

    @seeded(seed)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(plain_instances(statement))
    def test(instance):
        nonlocal drawn
        drawn += 1
        if evaluate and is_refuted(statement, *instance):
            raise Found

    with suppress(Found):
        test()
        return False, drawn
    return True, drawn


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def speed(claims):
    print(f"{'true claim':42}{'search/s':>10}{'plain/s':>9}{'ratio':>7}{'search, s':>11}")
    ratios, times = [], []
    plain_test(translate(claims[0]), 20, 0, evaluate=False)  # Hypothesis does some work once
    for claim in claims:
        statement = translate(claim)
        [outcome], ours = timed(search, statement)
        (_, drawn), theirs = timed(plain_test, statement, 150, 0, evaluate=False)
        ratios.append(outcome.tried / ours / (drawn / theirs))
        times.append(ours)
        print(
            f"{claim.name:42}{outcome.tried / ours:10.0f}{drawn / theirs:9.0f}{ratios[-1]:7.0f}{ours:11.2f}"
        )
    print(f"ratio: median {statistics.median(ratios):.0f}, least {min(ratios):.0f} (the target is 100)")
    print(f"a search that finds nothing: median {statistics.median(times):.2f} s, most {max(times):.2f} s\n")


def finding(title, claims, seeds, examples):
    print(f"{title:46}{'search':>7}{'s':>6}{'plain':>7}{'s':>6}")
    rows = []
    for claim in claims:
        statement = translate(claim)
        ours = [timed(search, statement, seed=seed) for seed in range(seeds)]
        (theirs, _), seconds = timed(plain_test, statement, examples, 0)
        found = sum(bool(o.witness and o.witness.verdict == "refuted") for [o], _ in ours)
        rows.append((found, statistics.mean(t for _, t in ours), theirs, seconds))
        print(f"{claim.name:46}{found:5}/{seeds}{rows[-1][1]:6.2f}{theirs:5}/1{seconds:6.2f}", flush=True)
    found, ours, theirs, seconds = zip(*rows, strict=True)
    print(f"search: {sum(found)} of {seeds * len(rows)} runs, median {statistics.median(ours):.2f} s")
    print(
        f"plain: {sum(theirs)} of {len(rows)} runs, median {statistics.median(seconds):.2f} s\n", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="a few claims, one seed")
    quick = parser.parse_args().quick
    answers = json.loads((TESTS / "corpus" / "answers.json").read_text())
    corpus = [claim for path in sorted((TESTS / "corpus").glob("*.toml")) for claim in load_claims(path)]
    true = [claim for claim in corpus if answers[claim.name]["verdict"] == "true"]
    hard = [claim for claim in corpus if answers[claim.name]["hard"]]
    speed(true[::10] if quick else true)
    finding(
        "hard claim of the corpus", hard[::3] if quick else hard, 1 if quick else 5, 100 if quick else 300
    )
    if not quick:
        finding("subtle claim", load_claims(TESTS / "search" / "subtle.claims.toml"), 1, 100)


if __name__ == "__main__":
    main()
