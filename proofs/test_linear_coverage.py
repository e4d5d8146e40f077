from hypothesis import strategies as st

from fqi_verify.lecture.results.linear_coverage import BY_LEVERAGE, LINEAR, RESULT
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
    without,
)


def bandit(phi):
    """One state, with a feature for each action, and data that favour neither."""
    return {"S": 1, "A": len(phi), "D": len(phi[0]), "phi": [phi], "mu": [[f"1/{len(phi)}"] * len(phi)]}


# Features that span all functions make every residual linear.
SPANNING = st.sampled_from([[[1, 0], [0, 1]], [[1, 1], [1, -1]], [[1, 0, 0], [1, 1, 0], [1, 1, 2]]]).map(
    bandit
)
TEST = PropertyTest(SPANNING, examples=10, each=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(BY_LEVERAGE)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(changed(BY_LEVERAGE, "<= c", "<= c / 2"), without(BY_LEVERAGE, LINEAR))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
