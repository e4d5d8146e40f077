"""What the prover proves with no hints added, and what it must not."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims, translate
from fqi_verify.prover.claims import Prover

TESTS = Path(__file__).parents[1]
THEOREMS = {claim.name: claim for claim in load_claims(TESTS / "corpus" / "theorems.claims.toml")}
FALSE = [
    claim for name in ("mistakes", "traps") for claim in load_claims(TESTS / "corpus" / f"{name}.claims.toml")
]
TEXTBOOK = {claim.name: claim for claim in load_claims(TESTS / "prover" / "textbook.claims.toml")}
HYPOTHESES = load_claims(TESTS / "prover" / "hypotheses.claims.toml")
HINTED = load_claims(TESTS.parent / "examples" / "hinted.claims.toml")

VACUOUS, REFUTED = "positive_own_advantage_means_optimal", "importance_weighting"
FALSE_STEP = ("contraction_by_comparing_maximisers", 1)


def is_proved(claim, effort=1.0):
    """Whether the conclusion and each true step get a theorem."""
    statement = translate(claim)
    prover = Prover(statement, effort=effort)
    formulas = [step for n, step in enumerate(statement.steps) if (claim.name, n) != FALSE_STEP]
    return all(statement.is_proved_by(prover.prove(f).theorem, f) for f in [*formulas, statement.show])


@pytest.mark.parametrize("name", [name for name in THEOREMS if name not in (VACUOUS, REFUTED)])
def test_each_true_claim_of_the_corpus_is_proved_as_it_stands(name):
    assert is_proved(THEOREMS[name])


def test_the_vacuous_claim_is_proved_vacuous():
    statement = translate(THEOREMS[VACUOUS])
    assert statement.is_proved_by(Prover(statement).prove(None).theorem, None)


@pytest.mark.parametrize("claim", [*FALSE, THEOREMS[REFUTED]], ids=lambda claim: claim.name)
def test_no_false_or_ill_defined_claim_is_proved(claim):
    assert not is_proved(claim, effort=0.03)


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_claims_need_no_hints(name):
    assert is_proved(TEXTBOOK[name])


@pytest.mark.parametrize("claim", HYPOTHESES, ids=lambda claim: claim.name)
def test_a_hypothesis_is_used_by_its_logical_form(claim):
    assert is_proved(claim)


@pytest.mark.parametrize("claim", HINTED, ids=lambda claim: claim.name)
def test_hints_prove_the_harder_claims_at_a_tenth_of_the_effort(claim):
    assert replace(claim, steps=(), using=()).table() == THEOREMS[claim.name].table()
    assert is_proved(claim, effort=0.1)
