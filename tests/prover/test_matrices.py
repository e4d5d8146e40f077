"""The prover's linear algebra: its reach, and that rewriting proves no false identity."""

from pathlib import Path

import pytest

from fqi_verify.kernel import KernelError, eq, finite
from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.language.meanings.matrices import eye, times, transposed
from fqi_verify.prover.claims import Prover
from fqi_verify.prover.matrices.rewriting import by_rewriting
from fqi_verify.prover.theory.writing import functions
from fqi_verify.search import search
from tests.prover.proving import proved

CLAIMS = [
    c for path in sorted(Path(__file__).parent.glob("matrices*.claims.toml")) for c in load_claims(path)
]


@pytest.mark.parametrize("claim", [c for c in CLAIMS if c.expect == "false"], ids=lambda claim: claim.name)
def test_a_false_variant_is_refuted(claim):
    assert search(translate(claim))[0].witness.verdict == "refuted"


@pytest.mark.parametrize("claim", [c for c in CLAIMS if c.expect == "true"], ids=lambda claim: claim.name)
def test_a_claim_is_proved_as_it_stands(claim):
    assert proved(claim)


def test_rewriting_keeps_the_order_of_factors():
    D = finite("D")
    M, N = functions("M N", (D, D))
    assert not by_rewriting(eq(transposed(times(M, eye(D))), transposed(M))).hypotheses
    with pytest.raises(KernelError, match="rewriting does not give"):
        by_rewriting(eq(times(M, N), times(N, M)))


def test_rewriting_that_comes_back_to_a_product_ends():
    claim = Claim(
        given={"K": "Set", "D": "Set", "X": "Mat[K, D]", "y": "Vec[K]", "lam": "Real"},
        assume=["lam > 0"],
        show="inv(X.T @ X + lam * eye(D)) @ X.T @ y < X.T @ inv(X @ X.T + lam * eye(K)) @ y",
    )
    statement = translate(claim)
    assert Prover(statement, effort=0.05).prove(statement.show).theorem is None
