"""The evidence that was found for a claim, kept as text so that a course need not search for it again.

Nothing here is believed. The kernel runs each proof again, and it must end in the formula as it is read now.
Each instance is replayed exactly. What fails that is ignored, and is searched for as if it were not there.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fqi_verify import derivation
from fqi_verify.errors import InputError
from fqi_verify.kernel import Term, Theorem
from fqi_verify.language import Statement
from fqi_verify.prover import library, stored
from fqi_verify.prover.claims import Attempt, assumptions_in
from fqi_verify.prover.known import given_together
from fqi_verify.search import replay, search
from fqi_verify.search.simple import NEVER

Instance = Mapping[str, Any]


@dataclass(frozen=True)
class Recalled:
    """`attempts` are by position. The `example` is to meet the hypotheses, and is None if none was found."""

    attempts: Mapping[int, Attempt]
    witnesses: Sequence[Instance] = ()
    example: Instance | None = None


def recalled(statement: Statement, text: str) -> Recalled:
    """All of it, or if some proof no longer holds, nothing."""
    formulas = (*statement.steps, statement.show)
    try:
        record = stored.unpacked(text)
        theorems = derivation.decode(record["derivation"], statement.claim.name, library.referred_to)
        attempts = {}
        for position, row, names in record["proofs"]:
            theorem = given_together(theorems[row], [statement.hypotheses])
            if not statement.is_proved_by(theorem, formulas[position]):
                return Recalled({})
            used = assumptions_in(statement, theorems[row])
            attempts[position] = Attempt(theorem, assumptions=used, results=tuple(names))
        return Recalled(attempts, record["witnesses"], record["example"])
    except (ValueError, LookupError, InputError, derivation.Refused):
        return Recalled({})


def citations(text: str) -> Iterator[Callable[[], object]]:
    """For each result of the library that the evidence cites, the call that proves it."""
    with suppress(ValueError, LookupError):
        tables = stored.unpacked(text)["derivation"]
        for row in (row for row in tables["rules"] if row[0] == "cite"):
            yield partial(derivation.decode, {**tables, "terms": [], "rules": [row]}, "", library.referred_to)


def is_example(statement: Statement, instance: Instance | None) -> bool:
    with suppress(InputError):
        return instance is not None and replay(statement, NEVER, instance) is not None
    return False


def recorded(statement: Statement, attempts: Mapping[int, Attempt], witnesses: Sequence[Instance]) -> str:
    """The proofs may cite the library, and no other claim."""
    opened = {i: _opened(x.theorem, statement.hypotheses) for i, x in attempts.items() if x.theorem}
    tables, rows = derivation.encode(opened.values(), library.REFERENCES)
    said = {(theorem.conclusion, theorem.hypotheses): row for theorem, row in rows.items()}
    proofs = [[i, said[x.conclusion, x.hypotheses], attempts[i].results] for i, x in opened.items()]
    is_proved = len(opened) > len(statement.steps)
    found = search(replace(statement, show=NEVER))[0].witness if is_proved else None
    example = found and found.to_json()
    return stored.packed({"derivation": tables, "proofs": proofs, "witnesses": witnesses, "example": example})


def _opened(theorem: Theorem, hypotheses: Term) -> Theorem:
    """The inverse of `given_together`, whose hypotheses show what the proof needs."""
    (inner,) = theorem.premises
    while inner.rule == "detach" and inner.premises[0].rule == "discharge":
        if inner.premises[1].hypotheses != {hypotheses}:
            break
        (inner,) = inner.premises[0].premises
    return inner
