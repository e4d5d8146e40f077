import pytest
import sympy as sp
from hypothesis import given, settings

from fqi_verify.language import translate
from fqi_verify.lecture.results.theorem_6 import FOOTNOTE, RESULT, exponent, printed, sharpened
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from fqi_verify.search import replay
from fqi_verify.strategies import instances
from proofs.harness import assert_false, assert_verdict, each_form, each_mutant, without
from proofs.sampling import (
    assert_rate_holds_in_simulation,
    with_constant,
    with_let,
)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@settings(max_examples=12)
@given(instances(sharpened(LITERAL)))
def test_holds_on_random_instances(tally, example):
    tally.check(example)


def test_the_exponent_is_a_half():
    assert exponent == -sp.Rational(1, 2)


@pytest.mark.parametrize("claim", [printed, sharpened], ids=["printed", "sharpened"])
def test_holds_in_simulation(claim):
    assert_rate_holds_in_simulation(claim(NONNEGATIVE), 10**6)


def test_the_footnotes_k_is_needed():
    """Action 0 pays 1/4 and ends, and action 1 pays 1 a step later. One iteration prefers action 0."""
    rewards, optimal = [["1/4", 0], [1, 1], [0, 0]], [["1/4", "1/2"], [1, 1], [0, 0]]
    end, zero = [0, 0, 1], [[0, 0]] * 3
    witness = {
        "Rmax": 1,
        "gamma": "1/2",
        "P": [[end, [0, 1, 0]], [end, end], [end, end]],
        "d0": [1, 0, 0],
        "r": rewards,
        "noise": {"values": [[[x] for x in row] for row in rewards], "probs": [[[1]] * 2] * 3},
        "F": [zero, rewards, optimal],
        "mu": [["1/6"] * 2] * 3,
        "C": 6,
        "ties": zero,
        "n": 10**8,
        "delta": f"1/{10**40}",
        "k": 1,
    }
    statement = translate(without(printed(LITERAL), FOOTNOTE.condition))
    assert replay(statement, statement.show, witness).verdict == "refuted"


@each_mutant(
    with_constant(sharpened(LITERAL), "1/10000"),
    with_let(sharpened(LITERAL), spread="0"),
)
def test_a_false_variant_is_caught(mutant):
    assert_false(mutant)
