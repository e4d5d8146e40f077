"""Real inequalities, sums over a range, divergences and tail bounds, with no hints."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims
from tests.prover.proving import proved

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("numbers.claims.toml"))}


@pytest.mark.parametrize("name", CLAIMS)
def test_it_needs_no_hints(name):
    assert proved(CLAIMS[name])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("hoeffding_wrong_sign", "** 2 / 2", "** 2 * 2"),
        ("hoeffding_cdf", "<= 2 * exp", "<= exp"),
        ("tail_squares", "<= 1 / m", "<= 1 / (m + 1)"),
        ("bernoulli_real", ">=", "<="),
        ("best_iterate", ">=", ">"),
    ],
)
def test_a_false_neighbour_is_not_proved(name, old, new):
    claim = CLAIMS[name]
    assert old in claim.show
    assert not proved(replace(claim, show=claim.show.replace(old, new)), effort=0.3)
