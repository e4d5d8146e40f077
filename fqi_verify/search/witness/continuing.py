"""A Seq past the end of its list, where a hypothesis over Nat gives each element or takes it to the next.

The sequence that the hypothesis defines stands in for the variable. It meets that hypothesis by its very
definition, and an instance of the statement so rewritten is an instance of the one that was written.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.evaluation import Interval
from fqi_verify.inspection import arguments
from fqi_verify.kernel import (
    AND,
    App,
    Lam,
    Num,
    Term,
    Var,
    abstract,
    conjunction,
    normal,
    operands,
    substitute,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.rounding import simplest
from fqi_verify.search.worlds import ExactWorld

LISTED = 3  # elements of such a sequence that a witness shows

_INDEX = Var("#index")
_ROUNDED = Fraction(1, 10**6)  # how near an irrational first element is listed


def continue_sequences(statement: Statement, formula: Formula) -> tuple[Statement, Formula]:
    """Each sequence in turn that such a hypothesis defines. `Statement.continued` lists them."""
    while statement.is_quantified and (found := next(_definitions(statement), None)):
        x, sequence, equation = found
        if statement.experiment and any(x in t.free for t in statement.experiment.terms):
            break  # the draws would still be made from its list

        def put(t: Term, x: Var = x, sequence: Term = sequence) -> Term:
            return _first_as_listed(substitute(t, {x: sequence}), sequence, x)

        def rewritten(f: Formula, *met: Term) -> Formula:
            holds, plain = (_without(t, *met) if met else t for t in (f.holds, f.plain))
            return Formula(f.text, put(holds), put(f.defined), put(plain))

        statement = replace(
            statement,
            standing=tuple(map(put, statement.standing)),
            assumptions=tuple(rewritten(f, equation) for f in statement.assumptions),
            continued=(*((y, put(t)) for y, t in statement.continued), (x, sequence)),
        )
        formula = rewritten(formula)
    return statement, formula


def with_first_elements(statement: Statement, world: ExactWorld) -> ExactWorld:
    """The instance, in which each such sequence lists its first elements, as far as they are rational."""
    listed = ExactWorld(world.shape)
    for x, table in world.values.items():
        listed.assign(x, table)
    for x, sequence in statement.continued:
        rows = _elements(world, sequence, LISTED)
        count = next((i for i, row in enumerate(rows) if not all(map(_is_rational, row.flat))), LISTED)
        listed.assign(x, np.frompyfunc(_near, 1, 1)(rows[: max(count, 1)]))
    listed.draw_like(world)
    return listed


def is_as_listed(statement: Statement, world: ExactWorld) -> bool:
    """Whether each such sequence starts with its list."""

    def agrees(value: Any, listed: Any) -> bool:
        return bool(abs(value.lower - listed) <= _ROUNDED if isinstance(value, Interval) else value == listed)

    pairs = (
        (_elements(world, sequence, len(world.values[x])), world.values[x])
        for x, sequence in statement.continued
    )
    return all(all(map(agrees, values.flat, listed.flat)) for values, listed in pairs)


def _elements(world: ExactWorld, sequence: Term, count: int) -> Any:
    return np.array(world.exact.value(sequence, count), object)[..., None]


def _is_rational(value: Any) -> bool:
    return isinstance(value, int | Fraction)


def _near(value: Any) -> Any:
    return (
        simplest(value.lower - _ROUNDED, value.lower + _ROUNDED)
        if isinstance(value, Interval)
        else value or 0
    )


def _parts(t: Term) -> Iterator[Term]:
    """The conjuncts of a formula, also under a quantifier over Nat."""
    for part in operands(AND, t):
        if head(part) == "always":
            yield from (defs.always(abstract([_INDEX], p)) for p in operands(AND, arguments(part)[0](_INDEX)))
        else:
            yield part


def _without(t: Term, equation: Term) -> Term:
    parts = list(_parts(t))
    return conjunction(part for part in parts if part is not equation) if equation in parts else t


def _definitions(statement: Statement) -> Iterator[tuple[Var, Term, Term]]:
    leaves = (leaf for variable in statement.variables if not variable.is_ambient for leaf in variable.leaves)
    done = dict(statement.continued)
    free = {leaf.var for leaf in leaves if leaf.depth == 1 and not leaf.field} - done.keys()
    for part in (part for f in statement.assumptions for part in _parts(f.holds) if head(part) == "always"):
        sides = _equated(arguments(part)[0](_INDEX))
        for element, rule in (sides, sides[::-1]) if sides else ():
            if isinstance(element, App) and isinstance(x := element.head, Var) and x in free:
                sequence = _defined(x, element, rule) if len(element.args) == 1 else None
                if sequence is not None:
                    yield x, sequence, part


def _equated(t: Term) -> tuple[Term, Term] | None:
    if head(t) == "eq":
        return arguments(t)[0], arguments(t)[1]
    if head(t) != "forall" or not (axis := arguments(t)[0].sort.axes[0]).is_finite:
        return None
    at = Var(f"#at{t.height}", axis)
    inner = _equated(arguments(t)[0](at))
    return inner and (abstract([at], inner[0]), abstract([at], inner[1]))


def _defined(x: Var, element: App, rule: Term) -> Term | None:
    offset = normal(element.args[0] - _INDEX)
    if offset is Num(0):
        return None if x in rule.free else abstract([_INDEX], rule)
    last = Var("#last", element.sort)
    following = substitute(rule, {x: abstract([Var("#ignored")], last)})
    if offset is Num(1) and substitute(following, {last: x(_INDEX)}) is rule:
        return symbols.recursion(element.sort)(x(0), abstract([_INDEX, last], following))
    return None


def _first_as_listed(t: Term, sequence: Term, x: Var) -> Term:
    """With x[0] itself for the start of its recursion, which a hypothesis on it can then be solved for."""
    if x not in t.free or not isinstance(sequence, App):
        return t
    if isinstance(t, Lam):
        y = Var(f"#bound{t.height}", t.domain)
        return abstract([y], _first_as_listed(t(y), sequence, x))
    if not isinstance(t, App):
        return t
    is_start = t.head is sequence.head and t.args[:3] == (*sequence.args, Num(0))
    f, rest = (x(0), t.args[3:]) if is_start else (t.head, t.args)
    return f(*(_first_as_listed(argument, sequence, x) for argument in rest))
