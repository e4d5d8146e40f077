"""The policy that a user names: a table, a file, or the optimal one."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.mdp.bellman import Policy, best_values, greedy, optimal_q
from fqi_verify.mdp.documents import opened, table_under
from fqi_verify.mdp.frames import plain
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array, flatten, is_list, namer, read_entries
from fqi_verify.mdp.rows import Rows, read_dense_rows
from fqi_verify.mdp.tables import Table
from fqi_verify.mdp.transitions import extent

_EXACT_STATES = 1000
_EXACT_TRANSITIONS = 20_000
_NEAR_TIE = 1e-13


@dataclass(frozen=True, eq=False)
class Schedule:
    """Rule h acts at step h, and the last rule for ever after. Row s of a rule is the law of the action."""

    rules: tuple[Rows, ...]
    notes: tuple[str, ...] = ()


def read_policy(policy: Any, model: Model) -> Schedule:
    """Read `policy[s]`, `policy[s][a]`, `{"rules": ...}`, a `Policy`, a file of those, or "optimal"."""
    if isinstance(policy, Schedule):
        return policy
    if isinstance(policy, str) and policy == "optimal":
        return optimal_policy(model)
    name = model.name
    if isinstance(policy, str | os.PathLike):
        name = printable(policy)
        with opened(policy, ("policy", "rules")) as policy:
            if isinstance(policy, Table):
                raise InputError(f"{name}: a policy is read from a .json or .npz file, not from a log.")
    if isinstance(policy, Policy):
        policy = {"rules": [*policy.prefix, policy.tail]}
    stepwise = isinstance(policy, dict) and "rules" in policy and "policy" not in policy
    rules = policy["rules"] if stepwise else [table_under(policy, "policy", name)]
    try:
        if not is_list(rules) or not len(rules):
            raise InputError("rules needs to be a list with a rule for each step.")
        read = [
            _read_rule(rule, f"rules[{h}]" if stepwise else "policy", model) for h, rule in enumerate(rules)
        ]
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    while len(read) > 1 and _same(read[-2], read[-1]):
        read.pop()
    return Schedule(tuple(read))


def _same(one: Rows, other: Rows) -> bool:
    alike = np.array_equal(one.starts, other.starts) and np.array_equal(one.columns, other.columns)
    return alike and (len(one.columns) == len(one) or np.array_equal(one.exact, other.exact))


def _read_rule(rule: Any, key: str, model: Model) -> Rows:
    space, task = model.space, model.episodic.space
    rule = plain(rule, key, *(space.states, space.actions)[: getattr(rule, "ndim", 1)], idle=model.terminal)
    stochastic = len(extent(rule, 2)) == 2
    # No action is taken where an episode has ended, so anything may stand there, or nothing if it was added.
    blank = [1] + [0] * (model.actions - 1) if stochastic else 0
    if (
        is_list(rule)
        and task.terminal.any()
        and len(rule) in (model.states, task.states.count - task.added_end)
    ):
        entries = rule.tolist() if isinstance(rule, np.ndarray) and rule.dtype != np.float32 else list(rule)
        rule = entries + [blank] * (model.states - len(entries))
        for state in np.flatnonzero(model.terminal).tolist():
            rule[state] = blank
    if stochastic:
        rows = read_dense_rows(rule, key, space.axes)
    else:
        entries, shape = flatten(rule, key, {"state": model.states})
        rows = _certain(space.actions.indices(entries, namer(key, ["state"], shape)))
    space.refuse_forbidden(rows.owners, rows.columns, who=key)
    return rows


def _certain(actions: Array) -> Rows:
    return Rows(
        np.arange(len(actions) + 1), actions, read_entries([1], str).take(np.zeros(len(actions), np.intp))
    )


def optimal_policy(model: Model) -> Schedule:
    """Return the optimal policy of the episodic task, under any rule. Ties go to the lowest action."""
    task = model.episodic
    q, mask, notes = optimal_q(task), task.space.mask, []
    slack = _NEAR_TIE * np.abs(q).max() / float(1 - task.gamma)
    tied = task.active & (q >= best_values(q, mask)[:, None] - slack)
    if (tied.sum(axis=1) > 1).any():
        # Floats cannot tell a tie from a small gain, as that of a distant reward is.
        if task.states <= 64 or (task.states <= _EXACT_STATES and len(task.P.columns) <= _EXACT_TRANSITIONS):
            q = optimal_q(task, exact=True)
            tied = task.active & (q == best_values(q, mask)[:, None])
        else:
            slack = np.minimum(slack, _NEAR_TIE * np.abs(best_values(q, mask)))[:, None]
            tied = task.active & (q >= best_values(q, mask)[:, None] - slack)
            notes.append(
                "The optimal policy was found in floats, where values that agree to 13 digits count as equal."
            )
    if ties := int(np.count_nonzero(tied.sum(axis=1) > 1)):
        notes.append(
            f"Several actions are optimal in {ties:,} state{'s' * (ties != 1)}, "
            "and the policy takes the lowest."
        )
    return Schedule((_certain(greedy(tied)[: model.states]),), tuple(notes))
