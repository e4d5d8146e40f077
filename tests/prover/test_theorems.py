"""Named theorems apply to claims that word them otherwise, and not where a hypothesis is missing."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.library import results
from tests.prover.proving import proved

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).parent / "discounted.claims.toml")}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_theorem_on_discounted_mdps_needs_no_hint(name):
    assert proved(CLAIMS[name])


def test_a_finding_names_the_theorem_that_was_applied():
    assert "feasible_point_is_occupancy" in proved(CLAIMS["dual_feasible_is_an_occupancy"]).results


@pytest.mark.parametrize(("name", "place"), [("mpi_monotone", 0), ("full_support_optimal", 0), ("dagger", 1)])
def test_a_theorem_is_not_applied_without_its_hypothesis(name, place):
    claim = CLAIMS[name]
    assert not proved(replace(claim, assume=claim.assume[:place] + claim.assume[place + 1 :]), effort=0.3)


def test_the_applied_theorems_exist():
    assert guidance.HEAD_ON <= guidance.APPLIED.keys() <= set(results())
