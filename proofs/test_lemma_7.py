from fqi_verify.lecture.results.lemma_7 import PRINTED, RESULT
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    with_let,
    without,
)

TEST = PropertyTest(*families.declared(RESULT))


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    with_let(PRINTED, bound="0.99 * (E(nu, T(f) - f) + E(nu_out, f - T(f))) / (1 - gamma)"),
    with_let(PRINTED, bound="E(nu, T(f) - f) / (1 - gamma)"),
    without(PRINTED, "is_greedy(out, f)"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
