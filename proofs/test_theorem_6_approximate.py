from fqi_verify.lecture.results.theorem_6_approximate import RESULT, printed, sharpened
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

TEST = PropertyTest(families.blind_arms(), families.rival_arms(noisy=False), examples=16, each=6)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(printed(NONNEGATIVE), sharpened(NONNEGATIVE))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(with_let(printed(NONNEGATIVE), eta="0"), with_let(sharpened(NONNEGATIVE), inherent="0"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
