"""What a textbook writes without comment goes through cheaply, and the same with a slip does not."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import load_claims
from tests.prover.proving import proved

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).parent / "moves.claims.toml")}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_move_needs_no_hint_and_leaves_most_of_the_work_for_others(name):
    assert proved(CLAIMS[name]).work < 2000


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("cancel_a_policy", "(1 - gamma)", "(1 - gamma)**2"),
        ("divide_by_the_least_weight", "eps / c", "eps"),
        ("entry_below_a_shrunken_norm", "< 1 - c", "<= 1 - c"),
        ("halves", "4 * e", "2 * e"),
        ("root_at_three", "2 * R", "3 * R"),
        ("least_square", "min(", "max("),
        ("cover", ">= 1", ">= 2"),
        ("lower_value_of_a_game", "+ beta * c", "- beta * c"),
        ("shift_at_a_temperature", "- v", "+ v"),
        ("mean_of_a_bound_and_a_logarithm", "2 * log", "log"),
    ],
)
def test_a_slip_is_not_proved(name, old, new):
    claim = CLAIMS[name]
    assert old in claim.show
    assert not proved(replace(claim, show=claim.show.replace(old, new)), effort=0.15)


def test_a_cited_result_takes_the_element_that_a_hypothesis_says_there_is():
    assert "member_counts" in proved(replace(CLAIMS["cover"], using=("member_counts",))).results
