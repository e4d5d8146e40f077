"""The evaluators agree on random terms."""

import random

from tests.soundness import agreement


def test_exact_values_are_those_of_a_plain_interpreter():
    counts = agreement.with_the_interpreter(random.Random(0), 300)
    assert counts["exact values held against the interpreter"] > 250


def test_floats_agree_with_exact_values():
    counts = agreement.floats_with_exact(random.Random(0), 200)
    assert counts["float values compared"] > 700 and not counts["float values that differ"]


def test_closed_forms_agree_with_exact_values():
    assert agreement.symbolic_with_exact(random.Random(0), 50)["closed forms compared"] > 25


def test_suprema_agree_with_backward_induction():
    assert agreement.suprema(random.Random(0), 30)["of them not attained"]
