"""Who answers the evaluator's questions: the prover in a check, and the certificate in replay."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fqi_verify.derivation import position
from fqi_verify.errors import InputError
from fqi_verify.evaluation.meanings.settling import Point, Settler, settled_by
from fqi_verify.files import parse_number
from fqi_verify.kernel import Term, Theorem, Var
from fqi_verify.language import Formula, Statement
from fqi_verify.search import Witness, replay

MAX_POINTS = 400


@dataclass
class Settled:
    """The theorems and the points that settle the quantifiers of one witness. `source` supplies more."""

    theorems: dict[Term, Theorem] = field(default_factory=dict)
    known: list[Point] = field(default_factory=list)
    source: Settler | None = None

    def theorem(self, formula: Term) -> Theorem | None:
        if self.source and (theorem := self.source.theorem(formula)):
            self.theorems[formula] = theorem
        return self.theorems.get(formula)

    def points(self, wanted: Sequence[Var], formula: Term) -> Iterable[Point]:
        for point in self.source.points(wanted, formula) if self.source else ():
            self.known += [point] * (point not in self.known)
        names = {x.name for x in wanted}
        return [point for point in self.known if point.keys() <= names]

    def json(self, rows: Mapping[Theorem, int]) -> dict[str, Any]:
        """The entry of a certificate, which is none if nothing was needed."""
        points = [{name: str(x) for name, x in point.items()} for point in self.known]
        proofs = [rows[theorem] for theorem in self.theorems.values()]
        return {"settled": {"proofs": proofs, "points": points}} if proofs or points else {}

    @classmethod
    def read(cls, entry: object, theorems: Sequence[Theorem], place: str) -> "Settled":
        match entry:
            case {"proofs": list(proofs), "points": list(points)} if len(points) <= MAX_POINTS and all(
                isinstance(point, dict) for point in points
            ):
                try:
                    listed = [theorems[position(row, len(theorems), "rules")] for row in proofs]
                    known: list[Point] = [{k: parse_number(str(x)) for k, x in p.items()} for p in points]
                except ValueError as error:
                    raise InputError(f"{place}: {error}.") from None
                return cls({theorem.conclusion: theorem for theorem in listed}, known)
        raise InputError(f'{place}: expected a list of "proofs" and one of at most {MAX_POINTS} "points".')


@dataclass
class _Late:
    """The prover loads late, as most claims ask it nothing."""

    effort: float

    @cached_property
    def _proposer(self) -> Settler:
        from fqi_verify.prover.settling import Proposer

        return Proposer(self.effort)

    def theorem(self, formula: Term) -> Theorem | None:
        return self._proposer.theorem(formula)

    def points(self, wanted: Sequence[Var], formula: Term) -> Iterable[Point]:
        return self._proposer.points(wanted, formula)


def settling(statement: Statement, effort: float = 1.0) -> AbstractContextManager[None]:
    """Within this, the prover answers a bounded number of questions."""
    return settled_by(_Late(effort) if statement.is_quantified else None)


def behind(statement: Statement, formula: Formula, witness: Witness, effort: float) -> Settled:
    """What a replay of the witness asks for."""
    settled = Settled(source=_Late(effort))
    if statement.is_quantified:
        with settled_by(settled):
            replay(statement, formula, witness.to_json())
    return settled
