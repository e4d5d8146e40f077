from fqi_verify.lecture.results.theorem_3 import ITERATES, PRINTED, RESULT, SHARPENED
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    assuming,
    changed,
    each_claim,
    each_form,
    each_mutant,
    without,
)

TEST = PropertyTest(*families.declared(RESULT), families.waits(), families.stalls(), examples=20, each=10)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(ITERATES, PRINTED, SHARPENED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, " + gamma ** k * Vmax", ""),
    assuming(changed(PRINTED, " + gamma ** k * Vmax", ""), "k >= 1"),
    changed(PRINTED, "2 / (1 - gamma)", "1.4 / (1 - gamma)"),
    assuming(changed(PRINTED, "2 / (1 - gamma)", "1.4 / (1 - gamma)"), "k >= 1"),
    without(PRINTED, "is_complete(F)", "Q_star in F"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
