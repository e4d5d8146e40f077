"""The constants of a user's claims: as typed, as proved, and as forced by a counterexample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from fqi_verify.auditing.constant_table import ConstantRow
from fqi_verify.auditing.families import Specimen
from fqi_verify.checking import Bracket, Rejection, Settings, Task
from fqi_verify.checking.tightening import brackets, tightened
from fqi_verify.errors import InputError
from fqi_verify.language import Claim


def with_constants(tasks: Sequence[Task | Rejection]) -> list[Task | Rejection]:
    return [task for task in tasks if isinstance(task, Rejection) or tightened(task.claim)]


def constant_rows(task: Task | Rejection, settings: Settings) -> Iterator[ConstantRow | Rejection]:
    """Each constant is tightened with the others as typed."""
    if isinstance(task, Rejection):
        yield task
        return
    try:
        yield from (_row(task.claim, bracket) for bracket in brackets(task, settings))
    except InputError as error:
        yield Rejection(task.name, str(error), task.claim.origin.file)


def _row(claim: Claim, bracket: Bracket) -> ConstantRow:
    def value(text: str) -> sp.Expr:
        return Specimen(Claim(show="0 < 1", constants=claim.constants), {}).value(text)

    proved = value(bracket.proved_at) if bracket.proved_at else None
    row = ConstantRow(claim.name, bracket.name, value(bracket.typed), proved, None)
    if bracket.direction is None or bracket.refuted_at is None:
        return row
    forced = proved if bracket.sharp else sp.Rational(bracket.refuted_at)
    return replace(row, forced=forced, is_upper=bracket.direction == "at most")
