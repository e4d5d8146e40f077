"""A true step or a valid hint never loses a proof, even where the search is short of work."""

import random
from dataclasses import replace

import pytest

from fqi_verify.checking import Settings, Task, check_tasks
from fqi_verify.language import Claim, translate
from fqi_verify.prover import claims
from fqi_verify.prover.claims import Prover

GIVEN = {
    "u": "VFunction",
    "v": "VFunction",
    "q": "QFunction",
    "pi": "Policy",
    "c": "Real",
    "j": "Nat",
    "k": "Nat",
}
CLAIMS = [
    Claim(given=GIVEN, assume=["u == T(v)", "v <= u"], show="v <= V_star"),
    Claim(given=GIVEN, show="sup_norm(T(u, pi) - T(v, pi)) <= gamma * sup_norm(u - v)"),
    Claim(given=GIVEN, assume=["v - c <= T(v)"], show="v - c / (1 - gamma) <= V_star"),
    Claim(given=GIVEN, assume=["is_greedy(pi, q)"], show="avg(pi, q) >= max_a(q)"),
    Claim(
        given=GIVEN,
        assume=["is_greedy(pi, q)"],
        using=["greedy_loss(pi, q)"],
        show="sup_norm(V_star - V(pi)) <= 3 * sup_norm(q - Q_star) / (1 - gamma)",
    ),
]
STEPS = [
    "abs(P @ v) <= sup_norm(v)",
    "T(u, pi) <= T(u)",
    "sup_norm(u - v) <= sup_norm(u) + sup_norm(v)",
    "avg(pi, q) <= max_a(q)",
    "0 <= V(pi)",
    {"show": "min(v) <= max(v)"},
]
HINTS = ["sup_norm_triangle", "backup_monotone", "le_value", "max_a_lipschitz", "holder", "expect_le"]
EFFORTS = [0.005 * 1.6**n for n in range(10)]


def is_proved(claim, effort):
    statement = translate(claim)
    prover = Prover(statement, effort=effort)
    for step in statement.steps:
        prover.prove(step)
    return statement.is_proved_by(prover.prove(statement.show).theorem, statement.show)


def least_effort(claim):
    """With no work to spare, a hint is most likely to crowd out the proof."""
    return next(effort for effort in EFFORTS if is_proved(claim, effort))


def with_more(claim, rng, count):
    steps, using = list(claim.steps), list(claim.using)
    for _ in range(count):
        pool, chosen = rng.choice([(STEPS, steps), (HINTS, using)])
        chosen.insert(rng.randint(0, len(chosen)), rng.choice(pool))
    return Claim(**{**claim.table(), "steps": steps, "using": using})


def variations():
    rng = random.Random(0)
    for claim in CLAIMS:
        effort = least_effort(claim)
        for _ in range(6):
            yield with_more(claim, rng, 1 if claim.using else rng.randint(1, 4)), effort


def test_more_hints_keep_a_proof():
    assert [claim.table() for claim, effort in variations() if not is_proved(claim, effort)] == []


def test_the_same_hints_would_lose_proofs_without_the_retries(monkeypatch):
    monkeypatch.setattr(claims.Help, "lessened", lambda _: ())
    assert not all(is_proved(claim, effort) for claim, effort in variations())


@pytest.mark.parametrize("claim", CLAIMS[:2], ids=["defined", "contraction"])
def test_steps_that_stay_unproved_cost_the_conclusion_nothing(claim):
    hard = [f"k ** 2 != {prime} * (j + 1) ** 2" for prime in (2, 3, 5)]
    task = Task(replace(claim, steps=hard), search=0)
    (finding,) = check_tasks([task], Settings(effort=least_effort(claim)))
    assert [step.verdict for step in finding.steps] == ["not-refuted"] * 3
    assert finding.conclusion.verdict == "proved"
