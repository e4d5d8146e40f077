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
) -> tuple[Advice, Witness | None]:
    """The advice, and an instance on which the open goal is false. That may break the formula too."""

    def counterexample(text: str) -> Witness | None:
        try:
            own = translate(replace(statement.claim, steps=(), using=(), show=text))
            if normal(own.show.plain) is normal(formula.plain):  # That has been searched.
                return None
        except (InputError, KernelError):
            return None
        return witness if (witness := search(own)) and witness.verdict == "refuted" else None

    if witness := counterexample(attempt.left):
        return Advice(is_goal_false=True), witness
    advice = Advice(has_too_many_hints=attempt.is_crowded)
    if near := attempt.nearest:
        is_false = bool(near.lacks and counterexample(near.lacks))
        advice = replace(
            advice, nearest=near.name, gives=near.gives, lacks=near.lacks, is_premise_false=is_false
        )
    return advice, None
