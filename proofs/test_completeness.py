from hypothesis import strategies as st

from fqi_verify.lecture.results.completeness import FEW_MDPS, PRINTED, RESULT, SHARPENED
from proofs import families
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

CHAINS = families.waits().map(lambda member: {x: member[x] for x in member if x != "k"})
TEST = PropertyTest(CHAINS, st.fixed_dictionaries({"k": st.integers(8, 14)}), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED, FEW_MDPS, SHARPENED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    without(SHARPENED, "k >= len(F) - 1", "k >= len(F) - 2"),
    without(FEW_MDPS, "gamma > 0"),
    without(PRINTED, "is_complete(F)"),
    changed(PRINTED, "Q_star", "0"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
