"""What the prover proves with no hints added, and what it must not."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims, translate
from fqi_verify.prover.claims import Prover
from tests.prover.proving import proved

TESTS = Path(__file__).parents[1]
THEOREMS = {claim.name: claim for claim in load_claims(TESTS / "corpus" / "theorems.claims.toml")}
FALSE = [
    claim for name in ("mistakes", "traps") for claim in load_claims(TESTS / "corpus" / f"{name}.claims.toml")
]
TEXTBOOK = {claim.name: claim for claim in load_claims(TESTS / "prover" / "textbook.claims.toml")}
HYPOTHESES = load_claims(TESTS / "prover" / "hypotheses.claims.toml")
HINTED = load_claims(TESTS.parent / "examples" / "hinted.claims.toml")

VACUOUS, REFUTED = "positive_own_advantage_means_optimal", "importance_weighting"
FALSE_STEPS = {"contraction_by_comparing_maximisers": [1]}


@pytest.mark.parametrize("name", [name for name in THEOREMS if name not in (VACUOUS, REFUTED)])
def test_each_true_claim_of_the_corpus_is_proved_as_it_stands(name):
    assert proved(THEOREMS[name], false_steps=FALSE_STEPS.get(name, ()))


def test_the_vacuous_claim_is_proved_vacuous():
    statement = translate(THEOREMS[VACUOUS])
    assert statement.is_proved_by(Prover(statement).prove(None).theorem, None)


@pytest.mark.parametrize("claim", [*FALSE, THEOREMS[REFUTED]], ids=lambda claim: claim.name)
def test_no_false_or_ill_defined_claim_is_proved(claim):
    assert not proved(claim, effort=0.03)


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_claims_need_no_hints(name):
    assert proved(TEXTBOOK[name])


@pytest.mark.parametrize("claim", HYPOTHESES, ids=lambda claim: claim.name)
def test_a_hypothesis_is_used_by_its_logical_form(claim):
    assert proved(claim)


@pytest.mark.parametrize("claim", HINTED, ids=lambda claim: claim.name)
def test_hints_prove_the_harder_claims_at_a_tenth_of_the_effort(claim):
    assert replace(claim, steps=(), using=()).table() == THEOREMS[claim.name].table()
    assert proved(claim, effort=0.1)
