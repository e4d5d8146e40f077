from fqi_verify.lecture.results.approximate_completeness import RESULT, printed, sharpened
from fqi_verify.lecture.shape import NONNEGATIVE
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_verdict,
    each_claim,
    each_form,
    each_mutant,
    with_let,
)

E = printed(NONNEGATIVE).let["e"]
TEST = PropertyTest(families.misfits(), families.coins(0), examples=24, each=8)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(printed(NONNEGATIVE), sharpened(NONNEGATIVE))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    with_let(printed(NONNEGATIVE), e=E.replace("3.391", "0.99")),
    with_let(printed(NONNEGATIVE), e=E.replace("4.521", "1.4")),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
