from dataclasses import replace

import pytest
from hypothesis import given, settings

from fqi_verify.lecture.results.nonstationary_rates import RESULT, fast, slow
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from fqi_verify.strategies import instances
from proofs.harness import assert_verdict, each_form, each_mutant
from proofs.sampling import (
    assert_rate_holds_in_simulation,
    assert_refuted,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(fast(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@pytest.mark.parametrize(("claim", "samples"), [(slow, 10**8), (fast, 10**6)], ids=["slow", "fast"])
def test_holds_in_simulation(claim, samples):
    assert_rate_holds_in_simulation(claim(NONNEGATIVE), samples, "nonstationary")


@each_mutant(
    replace(fast(LITERAL), name="signed rewards", rewards="signed", constants={"c": "0"}),
)
def test_a_false_variant_is_caught(mutant):
    assert_refuted(mutant)
