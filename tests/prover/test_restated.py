"""Results of real courses go through with no hints, and the same with a factor lost do not."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import Claim, load_claims
from tests.prover.proving import proved

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).parent / "restated.claims.toml")}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_result_of_a_course_needs_no_hint(name):
    assert proved(CLAIMS[name])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("api_converged", "2 * gamma", "gamma"),
        ("model_error_max", " ** 2", ""),
        ("pessimism", "2 * ", ""),
        ("avi_policy", "(k + 1)", "(k + 2)"),
        ("lspi_samples", "eps / 4", "eps / 5"),
    ],
)
def test_a_stronger_bound_is_not_proved(name, old, new):
    claim = CLAIMS[name]
    assert old in claim.show
    assert not proved(replace(claim, show=claim.show.replace(old, new)), effort=0.2)


def test_a_law_of_a_symbol_may_speak_of_every_step():
    claim = Claim(given={"pis": "Seq[Policy]"}, show="J(pis) >= J_star")
    assert not proved(claim, effort=0.1)
