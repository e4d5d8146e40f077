from dataclasses import replace

from fqi_verify.lecture.results.lemma_4 import RESULT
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

CORRECTED, SHARPENED = map(RESULT.claim, ["lemma_4_corrected", "lemma_4_sharpened_nonnegative"])

TEST = PropertyTest(families.rare_coins(), *families.declared(RESULT), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(CORRECTED, SHARPENED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    RESULT.claim("lemma_4"),
    changed(replace(SHARPENED, using=()), "4*W**2/3", "1.3 * W ** 2"),
    without(CORRECTED, LITERAL.bounded),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
