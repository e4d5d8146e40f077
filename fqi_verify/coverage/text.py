"""A coefficient in words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fqi_verify.coverage.bounding.solver import SETTLED
from fqi_verify.coverage.digits import show
from fqi_verify.coverage.evidence import Wait
from fqi_verify.mdp.spaces import Space

if TYPE_CHECKING:
    from fqi_verify.coverage.least import Design
    from fqi_verify.coverage.result import Coverage

_POLICY_LINES = 8
_POLICY_WORK = 2 * 10**6
_ITEMS = 8


def describe(coverage: "Coverage") -> Iterator[str]:
    steps = "" if coverage.horizon is None else f", over steps 0 to {coverage.horizon}"
    yield f"{coverage.name} {show(coverage.lower, coverage.upper)}{steps}"
    space = coverage.problem.model.space if coverage.problem else coverage.space
    if space is None:
        return
    sections = {
        "worst": _worst(coverage, space),
        "path": _path(coverage, space),
        "no data": _uncovered(coverage),
        "policy": _policy(coverage, space),
        "more data": _shortfalls(coverage, space),
        "LP": _programs(coverage),
        "note": _notes(coverage),
    }
    for label, lines in sections.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:<11}{line}"


def _some(items: Sequence[object], separator: str = ", ") -> str:
    more = f"{separator}and {len(items) - _ITEMS:,} more" if len(items) > _ITEMS else ""
    return separator.join(map(str, items[:_ITEMS])) + more


def _worst(coverage: "Coverage", space: Space) -> Iterator[str]:
    if coverage.state is None:
        return
    place = space.pair(coverage.state, coverage.action or 0)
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


def _path(coverage: "Coverage", space: Space) -> Iterator[str]:
    moves = [f"{space.states.brief(state)} {space.actions.brief(action)}" for state, action in coverage.path]
    if len(moves) > _ITEMS:
        moves[_ITEMS // 2 : -_ITEMS // 2] = [f"({len(moves) - _ITEMS:,} more)"]
    if moves:
        yield " -> ".join(moves)


def _uncovered(coverage: "Coverage") -> Iterator[str]:
    if gaps := coverage.uncovered:
        yield (
            f"{gaps.pairs:,} pair{'s' * (gaps.pairs != 1)} that "
            f"{'the' if coverage.name == 'C_pi' else 'a'} policy can reach"
        )
        yield (
            f"the most probability that one step puts on {'them' if gaps.pairs > 1 else 'it'} "
            f"{show(gaps.lower, gaps.upper, 6)}"
        )


def _rule(actions: dict[int, str], space: Space) -> str:
    if len(actions) > _ITEMS and len(set(actions.values())) == 1:
        return f"{next(iter(actions.values()))} in every state on the way"
    return _some([f"{space.states.brief(state)} {action}" for state, action in sorted(actions.items())])


def _saving(coverage: "Coverage") -> str:
    return " (--save-policy writes it all)" if coverage.name == "C" else " (policy() in Python gives it all)"


def _policy(coverage: "Coverage", space: Space) -> Iterator[str]:
    problem, solution = coverage.problem, coverage.solution
    if problem is None or solution is None or problem.dynamics.actions == 1:
        return
    states, wait = problem.dynamics.states.tolist(), solution.lower.reason
    if coverage.step is None:
        yield f"wait ever longer, then steer to the target for the last {getattr(wait, 'step', 0)} steps"
        if isinstance(wait, Wait) and len(wait.rules) == 1:
            choices = {
                s: [a for a in c if space.active[s, a]] for s, c in zip(states, wait.rules[0], strict=True)
            }
            fixed = {
                s: "|".join(map(space.actions.brief, chosen))
                for s, chosen in choices.items()
                if 0 < len(chosen) < space.active[s].sum()
            }
            yield (
                "while waiting: "
                + (_rule(fixed, space) + "; otherwise " if fixed else "")
                + "actions at random"
            )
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
        actions = {
            states[s]: space.actions.brief(policy.rule(step)[states[s]])
            for s in np.flatnonzero(mask).tolist()
        }
        if spans and all(spans[-1][2].get(state, action) == action for state, action in actions.items()):
            spans[-1][2].update(actions)
            spans[-1] = spans[-1][0], step, spans[-1][2]
        else:
            spans.append((step, step, actions))
    lines = [
        f"step{f' {a}' if a == b else f's {a} to {b}'}: {_rule(actions, space)}" for a, b, actions in spans
    ]
    yield from (
        lines if len(lines) <= _POLICY_LINES else [*lines[:2], "..." + _saving(coverage), *lines[-2:]]
    )


def _shortfalls(coverage: "Coverage", space: Space) -> Iterator[str]:
    shortfalls = coverage.shortfalls
    places = [
        f"{space.states.phrase(s.state)}, action{'s' * (len(s.actions) > 1)} "
        + _some([space.actions.word(action) for action in s.actions])
        for s in shortfalls
    ]
    for place, s in zip(places, shortfalls, strict=True):
        figure = f"probability {show(*s.reach, 6)}" if s.reach else f"ratio {show(s.lower, s.upper, 6)}"
        yield f"{place:<{max(map(len, places))}}   {figure}"
    if not coverage.shortfalls_settled:
        yield (
            "This list is not settled: other pairs may belong on it, or in another "
            "order. More effort may settle it."
        )


def _programs(coverage: "Coverage") -> Iterator[str]:
    if coverage.lp and (count := coverage.lp.programs):
        yield (
            f"{count} program{'s' * (count != 1)}: the flow gives the lower end, and the "
            "dual the upper, in exact arithmetic"
        )


def prospect(result: "Coverage | Design") -> str:
    """End a sentence with what more effort would do."""
    if result.effort_needed:
        return f"; about --effort {result.effort_needed:g} would bring it within 1%."
    within = result.upper <= result.lower * (1 + SETTLED)
    return f"{', and within 1%' * within}; more effort may narrow it."


def _notes(coverage: "Coverage") -> Iterator[str]:
    bracket = coverage.problem and coverage.name == "C_F" and coverage.problem.model.has("features")
    if not coverage.closed and not bracket:
        yield f"The gap did not close within the effort. The interval is certain{prospect(coverage)}"
    yield from coverage.notes
