"""What a short search adds to a failed proof: whether the open goal, or a missing premise, is false."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from fqi_verify.checking.findings import Advice
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, normal
from fqi_verify.language import Formula, Statement, translate
from fqi_verify.search import TooLarge, Witness, search
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.prover.claims import Attempt

EFFORT = 0.1


def advised(
    statement: Statement, formula: Formula, attempt: Attempt, settings: Settings
) -> tuple[Advice, Witness | None]:
    """The advice, and an instance on which the open goal is false. That may break the formula too."""

    def counterexample(text: str) -> Witness | None:
        try:
            own = translate(replace(statement.claim, steps=(), using=(), show=text))
            if normal(own.show.plain) is normal(formula.plain):  # That has been searched.
                return None
            (outcome,) = search(own, seed=settings.seed, effort=EFFORT * settings.effort)
        except (InputError, TooLarge, KernelError, OverflowError, RecursionError):
            return None
        return outcome.witness if outcome.witness and outcome.witness.verdict == "refuted" else None

    witness, near = counterexample(attempt.left), attempt.nearest
    if witness or near is None:
        return Advice(is_goal_false=witness is not None), witness
    return Advice(
        False, near.name, near.gives, near.lacks, bool(near.lacks and counterexample(near.lacks))
    ), None
