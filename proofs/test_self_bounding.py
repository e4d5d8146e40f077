from dataclasses import replace

import pytest
from hypothesis import given

from fqi_verify.checking import Task, proof_of
from fqi_verify.lecture.results.self_bounding import PRINTED, RESULT, SHARPENED
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, changed, each_form, each_mutant


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@given(instances(PRINTED) | instances(SHARPENED))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


@each_mutant(changed(PRINTED, "c *", "10.49 *"), changed(SHARPENED, "c *", "10.497 *"))
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)


@pytest.mark.parametrize(("c", "is_proved"), [("10.5", True), ("10.49", False)])
def test_the_proof_of_the_root_stops_at_the_root(c, is_proved):
    task = Task(replace(SHARPENED, constants={"c": c}))
    assert (proof_of(task, effort=0.3) is not None) == is_proved
