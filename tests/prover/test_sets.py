"""The prover on the sets that a claim declares."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.prover.claims import prove

GIVEN = {"X": "Set", "p": "Dist[X]", "q": "Dist[X]", "f": "X -> Real", "U": "Subset[X]", "x": "X", "y": "X"}


@pytest.mark.parametrize(
    ("given", "show"),
    [
        (GIVEN, "abs(E(p, f) - E(q, f)) <= tv(p, q) * span(f)"),
        (GIVEN, "exp(E(p, f)) <= E(p, exp(f))"),
        (GIVEN, "len(U) <= len(X)"),
        (GIVEN, "x < y or y < x or x == y"),
        (GIVEN, "not (x <= y and y <= x) or f[x] == f[y]"),
        ({"f": "S -> A"}, "is_deterministic(f) and V(f) <= V_star"),
    ],
)
def test_proved_with_no_hints(given, show):
    statement = translate(Claim(given=given, show=show))
    assert statement.is_proved_by(prove(statement, statement.show).theorem, statement.show)


STATED = [
    claim
    for name in ("finite", "recursions", "chapters")
    for claim in load_claims(Path(__file__).parent / f"{name}.claims.toml")
]


@pytest.mark.parametrize("claim", STATED, ids=lambda claim: claim.name)
def test_what_texts_state_is_proved(claim):
    statement = translate(claim)
    assert statement.is_proved_by(prove(statement, statement.show).theorem, statement.show)


@pytest.mark.parametrize(
    "name",
    [
        "monotone_value",
        "finite_model_error",
        "robust_value_is_lower",
        "threshold_from_monotone_benefit",
        "robbins_monro",
        "relaxed_vi",
    ],
)
def test_it_is_not_proved_without_its_first_hypothesis(name):
    claim = next(claim for claim in STATED if claim.name == name)
    statement = translate(replace(claim, assume=claim.assume[1:]))
    assert prove(statement, statement.show, effort=0.15).theorem is None
