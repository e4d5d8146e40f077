"""A coefficient in words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fqi_verify.coverage.digits import show
from fqi_verify.coverage.evidence import Wait

if TYPE_CHECKING:
    from fqi_verify.coverage.result import Coverage

_POLICY_LINES = 8
_POLICY_WORK = 2 * 10**6
_ITEMS = 8


def describe(coverage: "Coverage") -> Iterator[str]:
    steps = "" if coverage.horizon is None else f", over steps 0 to {coverage.horizon}"
    yield f"{coverage.name} {show(coverage.lower, coverage.upper)}{steps}"
    sections = {
        "worst": _worst(coverage),
        "path": _path(coverage),
        "policy": _policy(coverage),
        "more data": _shortfalls(coverage),
        "LP": _cross_check(coverage),
        "note": _notes(coverage),
    }
    for label, lines in sections.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:<11}{line}"


def _some(items: Sequence[object], separator: str = ", ") -> str:
    more = f"{separator}and {len(items) - _ITEMS:,} more" if len(items) > _ITEMS else ""
    return separator.join(map(str, items[:_ITEMS])) + more


def _worst(coverage: "Coverage") -> Iterator[str]:
    if coverage.state is None:
        return
    place = f"state {coverage.state}, action {coverage.action}"
    if len(coverage.functions) == 2:
        f, previous = coverage.functions
        place = f"F[{f}] - T F[{previous}], which is {'not 0' if coverage.path else 'largest'} at {place}"
    if coverage.path:
        yield f"{place}: it is reached at step {len(coverage.path) - 1} and has no data"
    elif coverage.problem is None:
        yield place
    elif coverage.step is not None:
        yield f"{place}, at step {coverage.step}"
    else:
        yield f"{place}, in the limit of many steps"
    if coverage.attained is False:
        yield "The supremum is not attained: no step reaches it."
    elif coverage.attained is None and coverage.problem is not None:
        yield "Whether any step attains the supremum is not known."


def _path(coverage: "Coverage") -> Iterator[str]:
    moves = [f"s{state} a{action}" for state, action in coverage.path]
    if len(moves) > _ITEMS:
        moves[_ITEMS // 2 : -_ITEMS // 2] = [f"({len(moves) - _ITEMS:,} more)"]
    if moves:
        yield " -> ".join(moves)


def _rule(actions: dict[int, str]) -> str:
    if len(actions) > _ITEMS and len(set(actions.values())) == 1:
        return f"{next(iter(actions.values()))} in every state on the way"
    return _some([f"s{state} {action}" for state, action in sorted(actions.items())])


def _saving(coverage: "Coverage") -> str:
    return " (--save-policy writes it all)" if coverage.name == "C" else " (policy() in Python gives it all)"


def _policy(coverage: "Coverage") -> Iterator[str]:
    problem, solution = coverage.problem, coverage.solution
    if problem is None or solution is None or problem.dynamics.actions == 1:
        return
    states, wait = problem.dynamics.states.tolist(), solution.lower.reason
    if coverage.step is None:
        yield f"wait ever longer, then steer to the target for the last {getattr(wait, 'step', 0)} steps"
        if isinstance(wait, Wait) and len(wait.rules) == 1:
            choices = dict(zip(states, wait.rules[0], strict=True))
            fixed = {
                s: "|".join(f"a{a}" for a in c)
                for s, c in choices.items()
                if len(c) < problem.dynamics.actions
            }
            yield "while waiting: " + (_rule(fixed) + "; otherwise " if fixed else "") + "actions at random"
        return
    policy = (
        coverage.policy() if coverage.step * (problem.dynamics.transitions + 500) <= _POLICY_WORK else None
    )
    if policy is None:
        size = f"{coverage.step + 1:,} steps by {problem.model.states:,} states"
        yield f"a table of {size}" + _saving(coverage)
        return
    # Steps that agree wherever both matter share a line.
    spans: list[tuple[int, int, dict[int, str]]] = []
    for step, mask in enumerate(problem.states_that_matter(solution.worst, coverage.step, policy)):
        actions = {states[s]: f"a{policy.rule(step)[states[s]]}" for s in np.flatnonzero(mask).tolist()}
        if spans and all(spans[-1][2].get(state, action) == action for state, action in actions.items()):
            spans[-1][2].update(actions)
            spans[-1] = spans[-1][0], step, spans[-1][2]
        else:
            spans.append((step, step, actions))
    lines = [f"step{f' {a}' if a == b else f's {a} to {b}'}: {_rule(actions)}" for a, b, actions in spans]
    yield from (
        lines if len(lines) <= _POLICY_LINES else [*lines[:2], "..." + _saving(coverage), *lines[-2:]]
    )


def _shortfalls(coverage: "Coverage") -> Iterator[str]:
    places = [
        f"state {s.state}, action{'s' * (len(s.actions) > 1)} {_some(s.actions)}" for s in coverage.shortfalls
    ]
    for place, shortfall in zip(places, coverage.shortfalls, strict=True):
        yield f"{place:<{max(map(len, places))}}   ratio {show(shortfall.lower, shortfall.upper, 6)}"


def _cross_check(coverage: "Coverage") -> Iterator[str]:
    if check := coverage.cross_check:
        programs = f"{check.programs} program{'s' * (check.programs != 1)}"
        yield f"{programs}; recomputed exactly, the best policy has ratio {show(check.value, check.value)}"


def _notes(coverage: "Coverage") -> Iterator[str]:
    if not coverage.closed and not coverage.notes:
        yield "The gap did not close within the effort. The interval is certain; more effort may narrow it."
    yield from coverage.notes
