"""Backward induction."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify import load_claims
from fqi_verify.checking import Task, proof_of
from fqi_verify.language import Claim, translate
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import assumed
from fqi_verify.prover.auto.reductions.descent import counts_down
from fqi_verify.prover.engine.goals import Engine
from fqi_verify.prover.engine.turns import Try
from fqi_verify.prover.known import conjuncts_of
from fqi_verify.prover.tactics import arith

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("descent.claims.toml"))}


@pytest.mark.parametrize("name", CLAIMS)
def test_it_needs_no_hint(name):
    assert proof_of(Task(CLAIMS[name])) is not None


def test_it_needs_its_base_case():
    claim = CLAIMS["a_falling_sequence"]
    assert proof_of(Task(replace(claim, assume=claim.assume[1:])), 0.3) is None


def posed(**table):
    statement = translate(Claim(**table))
    return statement.show.plain, Context().extend(map(assumed, conjuncts_of(statement.hypotheses)))


@pytest.mark.parametrize(("show", "is_backward"), [("u[k] <= u[n]", True), ("u[k] <= u[0]", False)])
def test_a_sequence_that_is_compared_with_its_start_runs_forward(show, is_backward):
    given = {"u": "Seq[Real]", "n": "Nat", "k": "Nat"}
    goal, context = posed(given=given, assume=["all(u[i] <= 2 * u[i + 1] for i in range(n))"], show=show)
    assert bool(counts_down(goal, context)) == is_backward


@pytest.mark.parametrize(("law", "is_true"), [("p @ K", True), ("K @ p", False)])
def test_peeling_does_not_take_a_matrix_for_its_transpose(law, is_true):
    goal, context = posed(
        given={"X": "Set", "p": "X -> Real", **dict.fromkeys("Kfg", "X -> X -> Real")},
        assume=["f <= g", "p @ K in Dist[X]", "K @ p in Dist[X]"],
        show=f"E(p @ K, {{x: max(f[x]) for x in X}}) <= E({law}, {{x: max(g[x]) for x in X}})",
    )
    engine = Engine(())
    engine.allowance = 3000
    plan = Try(engine, goal, context, 2, ()).peeling()
    assert (plan and arith(goal, plan()).conclusion) is (goal if is_true else None)
