"""Backward induction."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify import load_claims
from fqi_verify.checking import Task, proof_of

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("descent.claims.toml"))}


@pytest.mark.parametrize("name", CLAIMS)
def test_it_needs_no_hint(name):
    assert proof_of(Task(CLAIMS[name])) is not None


def test_it_needs_its_base_case():
    claim = CLAIMS["a_falling_sequence"]
    assert proof_of(Task(replace(claim, assume=claim.assume[1:])), 0.3) is None
