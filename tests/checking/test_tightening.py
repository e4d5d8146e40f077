"""Brackets for constants."""

from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fqi_verify import Claim, InputError, tighten
from fqi_verify.checking.tightening import _simplest
from fqi_verify.language import translate
from fqi_verify.search import replay

XY = {"x": "Real", "y": "Real"}


def bracket(show, typed, **rest):
    claim = Claim(show=show, constants={"c": typed}, **{"given": XY, **rest})
    found = tighten(claim, effort=0.05)["c"]
    if found.witness:
        statement = translate(replace(claim, constants={"c": str(found.refuted_at)}))
        assert replay(statement, statement.show, found.witness.to_json()).verdict == "refuted"
    return found


@pytest.mark.parametrize("typed", ["1", "10"])
def test_a_sharp_constant_is_found_from_either_side(typed):
    found = bracket("(x + y)**2 <= c * (x**2 + y**2)", typed)
    assert (found.status, found.proved_at, found.direction) == ("sharp", "2", "at least")
    assert (found.json()["lower"], found.json()["upper"]) == ("2", "2")


def test_a_constant_may_be_bounded_from_above():
    found = bracket("c * x * y <= (x + y)**2", "1", assume=["x > 0", "y > 0"])
    assert (found.direction, found.proved_at) == ("at most", "4")
    assert 4 < found.refuted_at < Fraction(401, 100)


def test_a_supremum_that_no_instance_attains_is_bracketed_but_not_called_sharp():
    found = bracket("x <= c", "5", assume=["x < 3"])
    assert (found.status, found.proved_at) == ("bracketed", "3")
    assert Fraction(299, 100) < found.refuted_at < 3


def test_a_constant_in_a_hypothesis_is_never_called_sharp():
    found = bracket("x <= 1", "1/2", assume=["x <= c"])
    assert (found.status, found.direction, found.proved_at) == ("bracketed", "at most", "1")


def test_where_no_constant_works_the_ratio_keeps_growing():
    found = bracket("J(pi) <= c", "100", given={"pi": "Policy"})
    assert (found.status, found.proved_at) == ("unbounded", None)
    assert found.refuted_at > 1000
    assert "the ratio keeps growing" in str(found)


@pytest.mark.parametrize(
    ("show", "typed", "works"), [("3 * x == c * x / 5", "2", "15"), ("x <= (c - 2)**2", "3", "3")]
)
def test_a_claim_that_is_not_monotone_gets_no_bound(show, typed, works):
    found = bracket(show, typed, assume=["0 < x < 1"])
    assert (found.status, found.direction, found.proved_at) == ("open", None, works)
    assert (found.json()["lower"], found.json()["upper"]) == ("-inf", "inf")


def test_an_irrational_constant_is_recognised():
    found = bracket("x <= c", "3", assume=["x * x <= 2"])
    assert found.proved_at == "sqrt(2)"


def test_a_constant_that_nothing_refutes():
    found = bracket("x <= x + c * c", "1")
    assert (found.status, found.witness, found.proved_at) == ("open", None, "1")


@pytest.mark.parametrize(("constants", "cause"), [({}, "no constant"), ({"c": "x + 1"}, "plain number")])
def test_there_must_be_a_number_to_tighten(constants, cause):
    with pytest.raises(InputError, match=cause):
        tighten(Claim(given=XY, constants=constants, show="x <= y"))


@settings(derandomize=True, deadline=None)
@given(st.fractions(-5, 5, max_denominator=30), st.fractions(Fraction(1, 30), 3, max_denominator=30))
def test_the_simplest_fraction_has_the_least_denominator(low, width):
    best = _simplest(low, low + width)
    assert low < best < low + width
    assert not any(
        low < Fraction(p, q) < low + width for q in range(1, best.denominator) for p in range(-5 * q, 8 * q)
    )
