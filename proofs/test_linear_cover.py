from fqi_verify.lecture.results.linear_cover import CELLS, PRINTED, RADIUS, RESULT
from proofs import families
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
    with_let,
    without,
)

TEST = PropertyTest(*families.declared(RESULT), examples=40)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    changed(PRINTED, f"<= {RADIUS}", f"<= 0.99 * {RADIUS}"),
    with_let(CELLS, q="2 * m + 2"),
    without(PRINTED, "sup_norm(w) <= B"),
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)
