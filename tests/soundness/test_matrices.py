"""No claim about matrices is both proved and refuted."""

import random

from tests.soundness import claims, matrices


def test_random_claims():
    counts = claims.check(matrices.random_claim, random.Random(0), 12, effort=0.02)
    assert counts["formulas proved"] and counts["with a witness"]


def test_mutations_of_true_claims():
    counts = claims.check(matrices.mutant, random.Random(0), 5, effort=0.02)
    assert counts["claims"] >= 4 and counts["with a witness"]
