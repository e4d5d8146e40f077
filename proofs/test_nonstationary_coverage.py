from fqi_verify.lecture.results.nonstationary_coverage import RESULT, printed
from fqi_verify.lecture.shape import LITERAL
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

TEST = PropertyTest(families.neglected_arms(), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(printed(LITERAL))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(printed(LITERAL), " + Vmax*gamma**k", ""),
    without(printed(LITERAL), "all(pairs(d(best, h), best) <= C * mu for h in range(k))"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
