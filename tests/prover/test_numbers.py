"""Real inequalities, sums over a range, divergences and tail bounds, with no hints."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims, translate
from fqi_verify.prover.claims import Prover

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("numbers.claims.toml"))}


def is_proved(claim, effort=1.0):
    statement = translate(claim)
    return statement.is_proved_by(
        Prover(statement, effort=effort).prove(statement.show).theorem, statement.show
    )


@pytest.mark.parametrize("name", CLAIMS)
def test_it_needs_no_hints(name):
    assert is_proved(CLAIMS[name])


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
    assert not is_proved(replace(claim, show=claim.show.replace(old, new)), effort=0.3)
