"""The exact test behind every `refuted` and `ill-defined`. Nothing else in the search is trusted."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import Any

from fqi_verify.kernel import REAL, Sort, Term
from fqi_verify.language.definitions import A, S
from fqi_verify.language.kinds import Variable
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.conditions import (
    Comparison,
    Condition,
    Junction,
    Quantifier,
    condition,
)
from fqi_verify.search.evaluation import Interval
from fqi_verify.search.lengths import lengths
from fqi_verify.search.reading import SIZE_KEYS, part_key, read_instance
from fqi_verify.search.shapes import finite_sorts
from fqi_verify.search.witness import Failure, Sides, Witness
from fqi_verify.search.worlds import ExactWorld

_UNSEEN = frozenset({"is_dominated"})  # where it decides, a side is infinite


def replay(
    statement: Statement, formula: Formula, document: object, *, place: str = "witness"
) -> Witness | None:
    """The witness that the JSON describes, or None if it leaves the formula neither false nor undefined."""
    world = read_instance(statement, document, place)
    verdict = failure(statement, formula, world)
    return verdict and describe(statement, world, formula, verdict)


def value_at(statement: Statement, t: Term, witness: Witness) -> Fraction | float | None:
    """A number at a witness: a Fraction if it is rational, and None if it cannot be decided."""
    value = read_instance(statement, witness.to_json(), "witness").exact.value(t)
    return float(value) if isinstance(value, Interval) else value


def meets_hypotheses(statement: Statement, world: ExactWorld) -> bool:
    return world.exact.truth(statement.hypotheses) is True


def failure(statement: Statement, formula: Formula, world: ExactWorld) -> Failure | None:
    """How the instance breaks the formula. A comparison that intervals cannot decide breaks nothing."""
    if not meets_hypotheses(statement, world):
        return None
    defined = world.exact.truth(formula.defined)
    if defined is False:
        return "ill-defined"
    return "refuted" if defined is True and world.exact.truth(formula.plain) is False else None


def describe(
    statement: Statement, world: ExactWorld, formula: Formula | None = None, verdict: Failure | None = None
) -> Witness:
    formulas = [*statement.assumptions, formula or statement.show]
    terms = [t for each in formulas for t in (each.plain, each.defined)]
    sequences = frozenset(
        part for variable in statement.variables if variable.depth for part in variable.parts
    )
    read = lengths(terms, sequences, world.exact)
    parts = [part for variable in statement.variables for part in variable.parts]
    used, shown = finite_sorts([*terms, *parts]), {axis for part in parts for axis in part.sort.axes}
    sides = (
        _sides(condition(formula.plain, False, keep=_UNSEEN), world)
        if formula and verdict == "refuted"
        else None
    )
    return Witness(
        verdict,
        {variable.name: _value(variable, world, read) for variable in statement.variables},
        {v.name: "Seq[" * v.depth + v.kind + "]" * v.depth for v in statement.variables},
        states=world.shape.size(S) if S in used else 0,
        actions=world.shape.size(A) if A in used else 0,
        sides=sides,
        extras={key: world.shape.size(s) for s, key in SIZE_KEYS.items() if s in used and s not in shown},
    )


def _value(variable: Variable, world: ExactWorld, used: dict[tuple[Term, int], int]) -> Any:
    def frozen(table: Any) -> Any:
        return tuple(map(frozen, table)) if isinstance(table, list) else table

    def joined(tables: list[Any], depth: int) -> Any:
        if depth:
            return tuple(joined(list(entry), depth - 1) for entry in zip(*tables, strict=True))
        keys = [part_key(variable, part) for part in variable.parts]
        return dict(zip(keys, tables, strict=True)) if len(tables) > 1 else tables[0]

    value = joined([frozen(world.values[part][..., 0].tolist()) for part in variable.parts], variable.depth)
    needed = [max(used.get((part, i), 1) for part in variable.parts) for i in range(variable.depth)]
    return _written_out(value, needed)


def _written_out(value: Any, needed: list[int]) -> Any:
    """The last element of a Seq repeats, so it is written as often as an index needs it, and no more."""
    if not needed:
        return value
    value = tuple(_written_out(element, needed[1:]) for element in value)
    while len(value) > 1 and value[-1] == value[-2]:
        value = value[:-1]
    return value + value[-1:] * (needed[0] - len(value))


def _axis(sort: Sort, world: ExactWorld) -> str:
    is_class = any(x.sort.axes == (sort, S, A) for x in world.values)
    return {S: "state", A: "action", REAL: "index"}.get(sort, "member" if is_class else "outcome")


def _sides(c: Condition, world: ExactWorld) -> Sides | None:
    """Follow a condition that holds down to the comparison that makes it hold: the last, after any guards."""
    if isinstance(c, Comparison):
        claimed = c.negated()
        values = [world.exact.value(side) for side in (claimed.left, claimed.right)]
        if any(value is None for value in values):
            return None
        # An enclosure that is far from tight is a bound on a probability: its end says what is known.
        left, right = (
            x if isinstance(x, Fraction) else x.upper if is_upper else x.lower
            for x, is_upper in zip(values, (False, True), strict=True)
        )
        return Sides(left, right, claimed.relation, all(isinstance(x, Fraction) for x in values))
    if isinstance(c, Junction):
        parts = reversed(c.parts) if c.every else (p for p in c.parts if world.exact.truth(p.term))
        return next(filter(None, (_sides(part, world) for part in parts)), None)
    if isinstance(c, Quantifier):
        for index in _indices(c, world):
            world.exact.assign(c.x, Fraction(index) if c.x.sort == REAL else index)
            if world.exact.truth(c.body.term) and (sides := _sides(c.body, world)):
                point = ((_axis(c.x.sort, world), index), *sides.point)
                return Sides(sides.left, sides.right, sides.relation, sides.exact, point)
    return None


def _indices(c: Quantifier, world: ExactWorld) -> Iterator[int]:
    limit = world.shape.size(c.x.sort) if c.limit is None else world.exact.value(c.limit)
    yield from range(ceil(limit) if isinstance(limit, int | Fraction) else 0)
