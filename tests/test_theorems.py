"""The theorems of examples/theorems are proved, are not vacuous, and speak of the algorithms that they name.

Each algorithm is run again here, over all outcomes, by code that shares nothing with the claim.
"""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import inf, log, prod, sqrt
from pathlib import Path

import pytest

from fqi_verify.checking import proof_of, read_tasks
from fqi_verify.language import expression, translate
from fqi_verify.search import search
from fqi_verify.search.witness.reading import read_instance
from fqi_verify.strategies import Example

FOLDER = Path(__file__).parents[1] / "examples" / "theorems"
TASKS = {task.name: task for path in sorted(FOLDER.glob("*.claims.toml")) for task in read_tasks([path])}
THEOREMS = ["explore_then_commit", "sample_complexity", "ucb", "ucbvi"]

CHANCES = [Fraction(1, 3), Fraction(3, 4)]  # that each arm pays the more of its two amounts
PAYS = [[0, Fraction(9, 10)], [Fraction(1, 7), 1]]
LAWS = [[1 - p, p] for p in CHANCES]
BANDIT = {"K": 2, "Z": 4, "law": [[*LAWS[0], 0, 0], [0, 0, *LAWS[1]]], "pay": [*PAYS[0], *PAYS[1]]}


def bare(name):
    return replace(TASKS[name].claim, steps=(), using=())


def value(claim, text, instance):
    statement = translate(claim)
    world = read_instance(statement, instance, "instance")
    assert Example(statement, world).meets_hypotheses and Example(statement, world).holds
    return world.exact.value(expression(claim, text))


def bandit_regret(choose, n, history=()):
    """Of a rule from the arms and pays so far to the next arm."""
    if len(history) == n:
        return n * sum(LAWS[1][i] * PAYS[1][i] for i in range(2)) - sum(pay for _, pay in history)
    arm = choose(history)
    return sum(LAWS[arm][i] * bandit_regret(choose, n, (*history, (arm, PAYS[arm][i]))) for i in range(2))


@pytest.mark.parametrize("name", TASKS)
def test_proved(name):
    assert proof_of(TASKS[name]) is not None


@pytest.mark.parametrize("name", THEOREMS)
def test_instances_meet_the_hypotheses(name):
    (outcome,) = search(translate(bare(name)), effort=0.1)
    assert outcome.witness is None and outcome.met_hypotheses and outcome.was_evaluated


def test_the_regret_is_that_of_explore_then_commit():
    def choose(history):
        earned = [sum(pay for arm, pay in history[:4] if arm == k) for k in range(2)]
        return len(history) % 2 if len(history) < 4 else earned.index(max(earned))

    instance = {**BANDIT, "m": 2, "rest": 3}
    assert value(bare("explore_then_commit"), "regret", instance) == bandit_regret(choose, 7)


def test_the_regret_is_that_of_ucb():
    def choose(history):
        pays = [[pay for arm, pay in history if arm == k] for k in range(2)]
        index = [sum(x) / len(x) + sqrt(log(5) / len(x)) if x else inf for x in pays]
        return index.index(max(index))

    assert value(bare("ucb"), "regret", {**BANDIT, "n": 5}) == bandit_regret(choose, 5)


def test_the_plan_is_that_of_the_sampled_model():
    """State 1 pays for ever. In state 0 each action has its chance to go there, and one pays a little."""
    gamma, little = Fraction(1, 2), Fraction(1, 8)

    def q(chances):
        v = max(
            (pay + 2 * gamma * p) / (1 - gamma * (1 - p)) for pay, p in zip([little, 0], chances, strict=True)
        )
        return [pay + gamma * (2 * p + (1 - p) * v) for pay, p in zip([little, 0], chances, strict=True)]

    expected = 0
    for hits in product([0, 1], repeat=4):
        mass = prod(CHANCES[i // 2] if hit else 1 - CHANCES[i // 2] for i, hit in enumerate(hits))
        expected += mass * sum(q([Fraction(sum(hits[:2]), 2), Fraction(sum(hits[2:]), 2)]))
    mdp = {"gamma": gamma, "P": [LAWS, [[0, 1]] * 2], "r": [[little, 0], [1, 1]], "d0": [1, 0]}
    instance = {**mdp, "n": 2, "eps": 100, "delta": "1/2"}
    assert value(bare("sample_complexity"), "E(sum(q))", instance) == expected + 2 * 2


def test_the_regret_is_that_of_ucbvi():
    """The bonus is made small, since in so few episodes the real one would put every value at H."""
    P = [[LAWS, LAWS[::-1]]] * 2
    r = [[[Fraction(1, 5), Fraction(1, 11)], [Fraction(1, 3), Fraction(1, 2)]], [[0, Fraction(1, 7)], [1, 0]]]

    def plan(runs):
        q = [[[0, 0], [0, 0]]]
        for h in (1, 0):
            after = [[[run[h][2] for run in runs if run[h][:2] == (s, a)] for a in (0, 1)] for s in (0, 1)]

            def entry(s, a, h=h, after=after):
                n = max(1, len(after[s][a]))
                return min(2, r[h][s][a] + 2 * sqrt(0.01 / n) + sum(max(q[0][t]) for t in after[s][a]) / n)

            q.insert(0, [[entry(s, a) for a in (0, 1)] for s in (0, 1)])
        return q

    def earned(runs, run, s):
        if len(run) == 2:
            return earned([*runs, run], [], 0) if len(runs) < 1 else 0
        h, row = len(run), plan(runs)[len(run)][s]
        a = row.index(max(row))
        return r[h][s][a] + sum(P[h][s][a][t] * earned(runs, [*run, (s, a, t)], t) for t in (0, 1))

    best = max(r[0][0][a] + sum(P[0][0][a][t] * max(r[1][t]) for t in (0, 1)) for a in (0, 1))
    claim = bare("ucbvi")
    claim = replace(claim, let={**claim.let, "L": "1 / 100"}, show="regret >= 0")
    assert value(claim, "regret", {"H": 2, "P": P, "r": r, "d0": [1, 0], "K": 2}) == 2 * best - earned(
        [], [], 0
    )
