from dataclasses import replace

import pytest

from fqi_verify.lecture.results.nonstationary_rates import RESULT, fast, slow
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
)
from proofs.sampling import (
    assert_rate_holds_in_simulation,
)

TEST = PropertyTest(families.rival_arms(noisy=False), examples=12, each=8)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(fast(LITERAL))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@pytest.mark.parametrize(("claim", "samples"), [(slow, 10**8), (fast, 10**6)], ids=["slow", "fast"])
def test_holds_in_simulation(claim, samples):
    assert_rate_holds_in_simulation(claim(NONNEGATIVE), samples, "nonstationary")


@each_mutant(
    replace(fast(LITERAL), name="signed rewards", rewards="signed", constants={"c": "0"}),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
