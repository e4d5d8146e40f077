"""No claim is both proved and refuted."""

import random

from fqi_verify.language import Claim
from tests.soundness import claims


def test_random_claims():
    counts = claims.check(claims.random_claim, random.Random(0), 12, effort=0.02)
    assert counts["formulas proved"] and counts["with a witness"]


def test_mutations_of_true_claims():
    counts = claims.check(claims.mutant, random.Random(0), 8, effort=0.02)
    assert counts["claims"] >= 4 and counts["with a witness"]


def test_a_goal_that_is_plainly_false_is_no_crash_of_the_prover():
    claim = Claim(
        given={"x": "Real", "s": "State", "a": "Action", "u": "VFunction", "f": "QFunction", "pi": "Policy"},
        assume=["is_greedy(pi, f)", "any(x >= 0 for a in A)", "x >= 0"],
        show="u[s] / E(P[s, a], d0) <= log(0)",
    )
    assert claims.judged(claim, 0, 0.05) == {"claims": 1, "formulas proved": 0, "with a witness": 1}
