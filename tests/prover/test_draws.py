from pathlib import Path

import pytest

from fqi_verify.language import load_claims, translate
from fqi_verify.prover.claims import Prover


@pytest.mark.parametrize(
    "claim", load_claims(Path(__file__).with_name("draws.claims.toml")), ids=lambda c: c.name
)
def test_proved(claim):
    statement = translate(claim)
    prover = Prover(statement)
    for formula in (*statement.steps, statement.show):
        attempt = prover.prove(formula)
        assert attempt.theorem is not None, attempt.left
        assert statement.is_proved_by(attempt.theorem, formula)
