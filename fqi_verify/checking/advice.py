"""What a short search adds to a failed proof: whether the open goal, or a missing premise, is false."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from fqi_verify.checking.findings import Advice
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, normal
from fqi_verify.language import Formula, Statement, translate
from fqi_verify.search import Witness

if TYPE_CHECKING:
    from fqi_verify.prover.claims import Attempt


def advised(
    statement: Statement, formula: Formula, attempt: Attempt, search: Callable[[Statement], Witness | None]
) -> tuple[str, Advice, Witness | None]:
    """The goal that is left, the advice, and an instance on which that goal is false.

    That may break the formula too. A smaller goal that is false was a bad guess, and is taken back. If a
    result does all but one thing, that is the goal.
    """

    def counterexample(text: str) -> Witness | None:
        try:
            own = translate(replace(statement.claim, steps=(), using=(), show=text))
            if normal(own.show.plain) is normal(formula.plain):  # That has been searched.
                return None
        except (InputError, KernelError):
            return None
        return witness if (witness := search(own)) and witness.verdict == "refuted" else None

    left, advice = attempt.left, Advice(way=attempt.way)
    if witness := counterexample(left):
        if not isinstance(attempt.leftovers, str) and (wider := attempt.leftovers.wider()):
            left, advice, other = advised(statement, formula, replace(attempt, leftovers=wider), search)
            return left, advice, other or witness
        return left, replace(advice, is_goal_false=True), witness
    advice = replace(advice, has_too_many_hints=attempt.is_crowded)
    for near in (x for x in attempt.neighbours() if not (x.leaves and counterexample(x.leaves))):
        is_false = bool(near.lacks and counterexample(near.lacks))
        advice = replace(advice, nearest=near.name, title=near.title, related=near.related, gives=near.gives)
        advice = replace(advice, lacks=near.lacks, is_premise_false=is_false, leaves=near.leaves)
        if left == formula.text and near.is_enough and not is_false and bool(near.lacks) != bool(near.leaves):
            left = near.lacks or near.leaves
        break
    return left, advice, None
