"""How many false claims a user's property test catches, with and without climbing. Times are CPU times.

    python benchmarks/property_tests.py [--seeds N] [FILE.claims.toml ...]

Every claim in the files should be false. The peer is the plain test of `search.py`.
"""

import argparse
import statistics
from contextlib import suppress
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import seed as seeded
from search import TESTS, Found, plain_test, timed

from fqi_verify.language import load_claims, translate
from fqi_verify.strategies import instances

EXAMPLES = 300
FILES = [TESTS / "corpus" / f"{name}.claims.toml" for name in ("mistakes", "traps")]
FILES += [TESTS / "search" / "subtle.claims.toml"]


def property_test(claim, seed, climb):
    @seeded(seed)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.target],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(instances(claim, climb=climb))
    def test(example):
        assume(example.meets_hypotheses)
        if example.holds is False:
            raise Found

    with suppress(Found):
        test()
        return False
    return True


TESTERS = {
    "instances": partial(property_test, climb=True),
    "climb=False": partial(property_test, climb=False),
    "plain floats": lambda claim, seed: plain_test(translate(claim), EXAMPLES, seed)[0],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    for path in options.files:
        claims = load_claims(path)
        for name, tester in TESTERS.items():
            runs = [timed(tester, claim, seed) for claim in claims for seed in range(options.seeds)]
            caught, seconds = zip(*runs, strict=True)
            median = statistics.median(seconds)
            print(f"{path.name:24}{name:14}{sum(caught):4} of {len(runs)}, median {median:.2f} s", flush=True)


if __name__ == "__main__":
    main()
