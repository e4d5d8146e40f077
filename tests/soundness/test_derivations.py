"""Random uses of the kernel, with clashing names and shadowed binders."""

import random

from tests.soundness import derivations


def test_a_term_equals_its_normal_form():
    assert derivations.normal_forms(random.Random(0), 200)["normal forms compared"] > 500


def test_arithmetic_finds_no_contradiction_in_what_is_true():
    assert derivations.true_literals(random.Random(0), 25)["forgeries refused"] > 100


def test_derivatives_are_limits_of_difference_quotients():
    assert derivations.derivatives(random.Random(0), 150)["derivatives"] > 75


def test_random_rule_applications_give_true_theorems():
    counts = derivations.rules(random.Random(0), 200)
    assert counts["theorems"] > 100 and counts["rule applications refused"] > 30
