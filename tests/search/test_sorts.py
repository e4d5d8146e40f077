"""The search over sets, structured sorts and quantifiers."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from fqi_verify import Claim, check
from fqi_verify.kernel import Var
from fqi_verify.language import load_claims, translate
from fqi_verify.search import replay, search, threshold

FILES = [Path(__file__).with_name(f"{name}.claims.toml") for name in ("sorts", "quantifiers")]
CLAIMS = {claim.name: claim for path in FILES for claim in load_claims(path)}
UNSETTLED = ("every_number_is_a_square", "a_lower_bound_of_all_squares")


@pytest.mark.parametrize("name", [name for name, claim in CLAIMS.items() if claim.expect == "false"])
def test_a_false_claim_is_refuted_on_a_slide(name):
    statement = translate(CLAIMS[name])
    [outcome] = search(statement)
    assert outcome.witness.verdict == "refuted"
    assert (
        replay(statement, statement.show, json.loads(json.dumps(outcome.witness.to_json())))
        == outcome.witness
    )
    assert len(outcome.witness.lines()) <= 10


@pytest.mark.parametrize("name", [n for n, c in CLAIMS.items() if c.expect != "false" and n not in UNSETTLED])
def test_a_true_claim_survives_instances_that_meet_its_hypotheses(name):
    [outcome] = search(translate(CLAIMS[name]), effort=0.1)
    assert (outcome.witness, outcome.was_evaluated) == (None, True)
    assert outcome.met_hypotheses > outcome.tried / 4


def test_without_a_settler_a_guess_of_floats_is_no_witness():
    [outcome] = search(translate(CLAIMS[UNSETTLED[0]]), effort=0.05)
    assert outcome.witness is None
    [outcome] = search(translate(CLAIMS[UNSETTLED[1]]), effort=0.05)
    assert (outcome.witness, outcome.met_hypotheses, outcome.was_evaluated) == (None, 0, False)


def test_a_witness_names_each_value_as_its_author_did():
    values = search(translate(CLAIMS["the_names_are_not_swapped"]))[0].witness.values
    assert values["y"] >= 5
    assert values["x"] - values["y"] > 3


def test_steps_may_use_one_name_for_different_sorts():
    steps = ["all(x[s] <= 0 for x in VFunction for s in S)", "all(x <= 1 for x in Real)"]
    finding = check(Claim(steps=steps, show="all(x <= 2 for x in Real)"))
    assert [step.verdict for step in (*finding.steps, finding)] == ["refuted"] * 3


@pytest.mark.parametrize(
    ("given", "show"),
    [
        ({"U": "Subset[X]"}, "l1(p - q) >= c * sum(p[x] - q[x] for x in U)"),
        ({}, "all(l1(p - q) >= c * sum(p[x] - q[x] for x in U) for U in Subset[X])"),
    ],
)
def test_the_threshold_of_a_constant_over_a_set(given, show):
    given = {"X": "Set", "p": "Dist[X]", "q": "Dist[X]", "c": "Real"} | given
    found = threshold(translate(Claim(given=given, show=show)), Var("c"), Fraction(1), effort=0.3)
    assert (found.direction, found.value) == ("at most", Fraction(2001, 1000))
