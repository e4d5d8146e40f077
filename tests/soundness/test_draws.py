"""No claim about draws is both proved and refuted."""

import random

from tests.soundness import claims, draws


def test_random_claims():
    counts = claims.check(draws.random_claim, random.Random(0), 6, effort=0.05)
    assert counts["formulas proved"] and counts["with a witness"]


def test_mutations_of_true_claims():
    counts = claims.check(draws.mutant, random.Random(1), 5, effort=0.05)
    assert counts["claims"] >= 4 and counts["with a witness"]
