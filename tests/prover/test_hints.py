"""A true step or a valid hint never loses a proof, even where the search is short of work."""

import random
from dataclasses import replace

import pytest

from fqi_verify.checking import Settings, Task, check_tasks
from fqi_verify.checking.unnamed import Choice
from fqi_verify.kernel import KernelError
from fqi_verify.language import Claim, translate
from fqi_verify.prover import firm
from fqi_verify.prover.claims import Prover
from fqi_verify.prover.searches import Searches
from fqi_verify.prover.steps import Scope

GIVEN = {
    "u": "VFunction",
    "v": "VFunction",
    "q": "QFunction",
    "pi": "Policy",
    "e": "Seq[Real]",
    "c": "Real",
    "j": "Nat",
    "k": "Nat",
}
UNHINTED = [
    Claim(given=GIVEN, assume=["u == T(v)", "v <= u"], show="v <= V_star"),
    Claim(given=GIVEN, assume=["is_greedy(pi, q)"], show="avg(pi, q) >= max_a(q)"),
    Claim(given={x: GIVEN[x] for x in GIVEN.keys() - {"pi"}}, show="exp(c) + exp(-c) >= 2"),
]
HINTED = [
    Claim(
        given=GIVEN,
        assume=["sup_norm(T(q) - q) < c", "is_greedy(pi, T(q))"],
        steps=[
            "sup_norm(q - Q_star) <= c / (1 - gamma)",
            "sup_norm(T(q) - Q_star) <= gamma * c / (1 - gamma)",
        ],
        using=["residual_bounds_optimal_error(q)", "backup_approaches_optimal(q)", "greedy_loss(pi, T(q))"],
        show="sup_norm(V(pi) - V_star) <= 2 * gamma * c / (1 - gamma)**2",
    ),
    Claim(
        given=GIVEN,
        assume=["e[0] == 0", "all(e[i + 1] == e[i] + 2 * i + 1 for i in Nat)"],
        steps=[
            {
                "name": "squares",
                "given": {"n": "Nat"},
                "induction": "n",
                "steps": ["e[n + 1] == e[n] + 2 * n + 1"],
                "show": "e[n] == n**2",
            },
            {"show": "e[k] + e[k + 1] == k**2 + (k + 1)**2", "using": ["squares(k)", "squares(k + 1)"]},
        ],
        show="e[k] + e[k + 1] >= 1",
    ),
    Claim(
        given=GIVEN,
        assume=["all(c * abs(e[n + 1] - 2) <= abs(e[n] - 2) for n in Nat)", "c >= 2"],
        steps=[{"show": "all(abs(e[n + 1] - 2) <= abs(e[n] - 2) / 2 for n in Nat)"}],
        show="lim(e[n] for n in Nat) == 2",
    ),
]
NUMBER_THEORY = "k ** 2 != 2 * (j + 1) ** 2"  # true, and beyond the prover
STEPS = [
    "abs(P @ v) <= sup_norm(v)",
    "sup_norm(u - v) <= sup_norm(u) + sup_norm(v)",
    "sup_norm(T(q) - Q_star) <= sup_norm(T(q) - q) + sup_norm(q - Q_star)",
    "abs(e[k] + e[k + 1] - c) <= abs(e[k]) + abs(e[k + 1]) + abs(c)",
    "(e[k] + c + gamma + 1)**4 >= 0",
    NUMBER_THEORY,
    {"show": "min(v) <= max(v)"},
]
HINTS = ["sup_norm_triangle", "backup_monotone", "le_value", "max_a_lipschitz", "holder", "expect_le"]
EFFORTS = [0.005 * 1.6**n for n in range(12)]


def is_proved(claim, effort=1):
    statement = translate(claim)
    prover = Prover(statement, effort=effort)
    for step in statement.steps:
        prover.prove(step)
    return statement.is_proved_by(prover.prove(statement.show).theorem, statement.show)


def refuse(*_):
    raise KernelError("not this way")


def least_effort(claim):
    """With no work to spare, a hint is most likely to crowd out the proof."""
    return next(effort for effort in EFFORTS if is_proved(claim, effort))


def with_more(claim, rng, count):
    """Each goes anywhere in the claim's own lists, or in those of a step."""
    table = claim.table()
    for _ in range(count):
        owner = rng.choice([table, *(step for step in table.get("steps", ()) if isinstance(step, dict))])
        key, pool = rng.choice([("steps", STEPS), ("using", HINTS)])
        entries, entry = owner.setdefault(key, []), rng.choice(pool)
        entries.insert(rng.randint(0, len(entries)), dict(entry) if isinstance(entry, dict) else entry)
    return Claim(**table)


def variations(claim):
    rng = random.Random(0)
    return [with_more(claim, rng, count) for count in (1, 3, 7)]


def lost(claim):
    effort = least_effort(claim)
    return [each.table() for each in variations(claim) if not is_proved(each, effort)]


@pytest.mark.parametrize("claim", UNHINTED, ids=["defined", "greedy", "with_no_model"])
def test_a_proof_that_needs_no_hint_survives_any(claim):
    assert lost(claim) == []


@pytest.fixture
def only_firmly(monkeypatch):
    monkeypatch.setattr(Prover, "_derive", lambda *_: None)
    monkeypatch.setattr(Scope, "_as_written", refuse)
    monkeypatch.setattr(Scope, "_unaided", refuse)


@pytest.mark.parametrize("claim", HINTED, ids=["formulas", "tables", "limit"])
def test_the_hints_that_give_a_firm_proof_are_closed_upwards(claim, only_firmly):
    assert lost(claim) == []


def test_a_later_step_that_offers_a_function_does_not_hide_an_earlier_one(only_firmly):
    claim = Claim(
        given={"u": "Seq[Real]"},
        assume=["all(any(m >= n and u[m] > 0 for m in Nat) for n in Nat)"],
        steps=[{"show": "all(any(m >= n for m in Nat) for n in Nat)"}],
        show="any(all(f[n] >= n and u[f[n]] > 0 for n in Nat) for f in Seq[Nat])",
    )
    assert is_proved(claim, 0.1)


def test_obtained_values_do_not_displace_the_points_at_which_a_fact_is_read(only_firmly, monkeypatch):
    monkeypatch.setattr(Searches, "plan", lambda *_, **__: None)
    obtained = [{"obtain": {x: "X"}, "show": f"f[{x}, {x}, y] >= 0", "take": ["y"]} for x in "abcd"]
    claim = Claim(
        given={"X": "Set", "f": "X, X, X -> Real", "y": "X", "z": "X"},
        assume=["all(f[i, j, k] >= 0 for i in X for j in X for k in X)"],
        steps=obtained,
        show="f[z, y, z] + f[z, z, z] >= 0",
    )
    assert is_proved(claim)


def test_the_same_hints_would_lose_proofs_in_one_search_with_them_all(monkeypatch):
    monkeypatch.setattr(Prover, "_retries", lambda *_: iter(()))
    monkeypatch.setattr(Scope, "firmly", refuse)
    assert lost(UNHINTED[0]) != []


def test_steps_that_stay_unproved_cost_the_conclusion_nothing():
    claim = UNHINTED[0]
    task = Task(replace(claim, steps=[NUMBER_THEORY] * 2), search=0)
    (finding,) = check_tasks([task], Settings(effort=least_effort(claim)))
    assert [step.verdict for step in finding.steps] == ["not-refuted"] * 2
    assert finding.conclusion.verdict == "proved"


def test_a_heavy_step_neither_stalls_the_search_nor_costs_the_proof():
    spread = "Var(P[s, a], V(pi))"
    claim = Claim(
        given={"pi": "Policy", "s": "State", "a": "Action"},
        steps=[
            f"(Vmax + {spread} + 1)**4 >= 0",
            f"(Vmax + {spread})**3 >= {spread}**3",
            "0 <= V(pi) <= Vmax",
        ],
        using=["value_within", "popoviciu(P[s, a], V(pi), 0, Vmax)"],
        show=f"{spread} <= Vmax**2 / 4",
    )
    assert is_first_step_proved(claim, 0.01)
    assert is_proved(claim, 0.1)


def is_first_step_proved(claim, effort=0.1):
    statement = translate(claim)
    return Prover(statement, effort=effort).prove(statement.steps[0]).theorem is not None


def test_an_inner_step_that_stays_unproved_is_passed_over(monkeypatch):
    monkeypatch.setattr(Prover, "_retries", lambda *_: iter(()))
    step = {"steps": [NUMBER_THEORY], "show": "c * c >= 0"}
    assert is_first_step_proved(Claim(given=GIVEN, steps=[step], show="k >= 0"))


def test_a_hint_of_a_step_does_not_hide_those_of_the_claim(monkeypatch):
    monkeypatch.setattr(Prover, "_retries", lambda *_: iter(()))
    show = "sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star) / (1 - gamma)"
    claim = Claim(
        given=GIVEN, assume=["is_greedy(pi, q)"], steps=[{"show": show, "using": ["holder"]}], show=show
    )
    assert not is_first_step_proved(claim, 0.002)
    assert is_first_step_proved(replace(claim, using=["greedy_loss(pi, q)"]), 0.002)


def test_past_the_limit_the_finding_says_how_to_split_the_proof(monkeypatch):
    monkeypatch.setattr(firm, "MAX_HINTS", 2)
    claim = Claim(given={"j": "Nat", "k": "Nat"}, steps=["j >= 0", "k >= 0"], show=NUMBER_THEORY)
    tasks = [Task(each, search=0) for each in (claim, replace(claim, using=["holder"]))]
    within, past = map(repr, check_tasks(tasks, Settings(effort=0.02)))
    assert "inside the step" in " ".join(past.split())
    assert "inside the step" not in " ".join(within.split())


@pytest.mark.parametrize("place", [0, 1])
def test_a_step_does_not_hide_the_value_that_another_suggests_for_a_constant(place):
    steps = ["x**2 <= 20 * x**2"]
    steps.insert(place, "x**2 + 100 > 0")
    claim = Claim(given={"x": "Real"}, constants={"c": "?"}, steps=steps, show="x**2 <= c * x**2")
    choice = Choice(claim, effort=0.1)
    assert choice.best(Task(claim), lambda task: task.claim.constants["c"] == "32") == {"c": 32}
