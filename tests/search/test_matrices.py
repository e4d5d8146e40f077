"""The search builds definite matrices, and finds the slips that are made with them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.search import search
from fqi_verify.strategies import holds_on_examples, instances

SLIPS = load_claims(Path(__file__).with_name("matrices.claims.toml"))
ORDERED = Claim(
    given={"D": "Set", "M": "Mat[D, D]", "N": "Mat[D, D]", "x": "Seq[Vec[D]]"},
    assume=["is_pd(N)", "is_psd(M - N)", "all(norm(x[t]) <= 1 for t in range(3))"],
    show="x[2] @ inv(M) @ x[2] <= 1 / min_eig(N) + 1",
)


@pytest.mark.parametrize("claim", SLIPS, ids=lambda claim: claim.name)
def test_a_slip_is_refuted(claim):
    statement = translate(claim)
    [outcome] = search(statement, [statement.show], seed=0)
    assert outcome.witness is not None and outcome.witness.verdict == "refuted"


def test_hypotheses_are_met_by_construction():
    assert holds_on_examples(ORDERED, 20, least_met=0.9).decided >= 18


@settings(max_examples=10, deadline=None, derandomize=True)
@given(instances(ORDERED, around=st.just({"D": 4}), climb=False))
def test_a_strategy_draws_ordered_matrices(example):
    M, N = (np.array(example[name], float) for name in "MN")
    assert (N == N.T).all() and np.linalg.eigvalsh(N)[0] > 0
    assert np.linalg.eigvalsh(M - N)[0] >= -1e-9 * abs(M).max()
    assert np.linalg.norm(np.array(example["x"], float)[:3], axis=1).max() <= 1 + 1e-12
