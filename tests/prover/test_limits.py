"""The prover's reach on limits and derivatives, and that it proves nothing of those that do not exist."""

from pathlib import Path

import pytest

from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.prover.claims import Prover
from tests.prover.proving import proved

OPEN = {
    "compound_interest",
    "derivative_of_geometric_sum",
}
CLAIMS = load_claims(Path(__file__).with_name("limits.claims.toml"))


@pytest.mark.parametrize("claim", [c for c in CLAIMS if c.name not in OPEN], ids=lambda claim: claim.name)
def test_a_claim_is_proved(claim):
    assert proved(claim)


@pytest.mark.parametrize(
    "show",
    [
        "lim(x[n] for n in Nat) == lim(x[n] for n in Nat)",
        "sum(c ** n for n in Nat) == 1 / (1 - c)",
        "sum(x[n] / 2 ** n for n in Nat) * 0 == 0",
        "grad(abs(c), c) * 0 == 0",
        "grad(0 * log(c), c) == 0",
    ],
)
def test_what_may_not_exist_is_not_proved(show):
    statement = translate(Claim(given={"x": "Seq[Real]", "c": "Real"}, show=show))
    assert Prover(statement, effort=0.1).prove(statement.show).theorem is None
