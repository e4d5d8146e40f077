from dataclasses import replace

import pytest

from fqi_verify.checking import Task, proof_of
from fqi_verify.lecture.results.self_bounding import PRINTED, RESULT, SHARPENED
from proofs.harness import (
    PropertyTest,
    assert_unproved,
    assert_verdict,
    changed,
    each_claim,
    each_form,
    each_mutant,
    with_constant,
)

TEST = PropertyTest()


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(PRINTED, SHARPENED)
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


@each_mutant(
    with_constant(PRINTED, "10"), changed(PRINTED, "c *", "10.49 *"), changed(SHARPENED, "c *", "10.497 *")
)
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
    assert_unproved(mutant)


@pytest.mark.parametrize(("c", "is_proved"), [("10.5", True), ("10.49", False)])
def test_the_proof_of_the_root_stops_at_the_root(c, is_proved):
    task = Task(replace(SHARPENED, constants={"c": c}))
    assert (proof_of(task, effort=0.3) is not None) == is_proved
