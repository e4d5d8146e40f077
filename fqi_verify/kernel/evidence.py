"""Checking that some formulas cannot all hold. The evidence comes from outside, and nothing is searched for.

A literal is a formula in normal form, and a clause says that one of its literals holds. Each formula starts
as a clause of its own. Each step of the evidence shows that some literals cannot all hold, which adds the
clause of their opposites. In the end the clauses must clash.

All but connectives, comparisons and polynomials is opaque here, so a clash holds for every meaning of it.
"""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import NamedTuple

from fqi_verify.kernel.normal import Polynomial, collect, normal, polynomial, times
from fqi_verify.kernel.notation import operands
from fqi_verify.kernel.sorts import BOOL, REAL, KernelError
from fqi_verify.kernel.terms import AND, FALSE, OR, TRUE, App, Num, Primitive, Term

Clause = tuple[Term, ...]


class Case(NamedTuple):
    """These formulas cannot all hold, since the clauses so far clash with them."""

    formulas: tuple[Term, ...]


class Sum(NamedTuple):
    """Some comparisons cannot all hold, since they make positive a sum that expands to 0.

    A summand is (weight, factor, ...). A factor is `0 <= p` or `0 == p`, which stand for p, or `not 0 <= p`,
    which stands for -p, or a real term, which stands for its square. The weight is a positive number, or any
    real term if a factor is an equation.
    """

    summands: tuple[tuple[Term, ...], ...]


Step = Case | Sum


def check(formulas: Iterable[Term], evidence: Iterable[Step]) -> None:
    """Raise `KernelError` unless the evidence shows that the formulas cannot all hold."""
    clauses: list[Clause] = [(as_literal(formula),) for formula in formulas]
    for step in evidence:
        if isinstance(step, Sum):
            literals = [as_literal(comparison) for comparison in _comparisons(step)]
        else:
            literals = [as_literal(formula) for formula in step.formulas]
            if not _clash([*((literal,) for literal in literals), *clauses]):
                raise KernelError(f"the case {step.formulas} is not shown to be impossible")
        clauses.append(tuple(map(opposite, literals)))
    if not _clash(clauses):
        raise KernelError("the evidence leaves a case open")


def as_literal(formula: Term) -> Term:
    """The order of factors under a binder can still change when a normal form is normalised again."""
    if formula.sort != BOOL or formula.loose:
        raise KernelError(f"{formula} is not a formula")
    return normal(normal(formula))


@cache
def opposite(literal: Term) -> Term:
    return normal(~literal)


@cache
def meaning(literal: Term) -> tuple[Clause, ...]:
    """Clauses that hold if the literal does."""
    match literal:
        case App(Primitive("and")):
            return tuple((part,) for part in operands(AND, literal))
        case App(Primitive("or")):
            return (tuple(operands(OR, literal)),)
        case App(Primitive("implies"), (p, q)):
            return ((opposite(p), q),)
        case App(Primitive("eq", over), (p, q)) if over == BOOL:
            return (opposite(p), q), (p, opposite(q))
        case App(Primitive("nat"), (Num(n),)) if n < 0 or n.denominator != 1:
            return ((),)
        case App(Primitive("not"), (denied,)):
            return _denial(denied)
    return ()


def _denial(literal: Term) -> tuple[Clause, ...]:
    """Clauses that hold if the literal does not."""
    match literal:
        case App(Primitive("and")):
            return (tuple(map(opposite, operands(AND, literal))),)
        case App(Primitive("or")):
            return tuple((opposite(part),) for part in operands(OR, literal))
        case App(Primitive("implies"), (p, q)):
            return (p,), (opposite(q),)
        case App(Primitive("eq", over), (p, q)) if over == BOOL:
            return (p, q), (opposite(p), opposite(q))
        case App(Primitive("eq", over), (a, b)) if over == REAL:
            return ((normal(a < b), normal(b < a)),)
        case App(Primitive("nat"), (Num(n),)) if n >= 0 and n.denominator == 1:
            return ((),)
    return ()


def _clash(clauses: Sequence[Clause]) -> bool:
    """Whether a clause runs out of literals, if each that has only one left makes that one true."""
    true: set[Term] = {TRUE}
    false: set[Term] = {FALSE}
    known = 0
    while known < len(true):
        known, pending, clauses = len(true), list(clauses), []
        for clause in pending:
            if true.isdisjoint(clause):
                left = set(clause) - false
                if not left:
                    return True
                if len(left) > 1:
                    clauses.append(clause)
                else:
                    true |= left
                    false.add(opposite(*left))
                    pending += meaning(*left)
    return False


def _comparisons(step: Sum) -> list[Term]:
    """The comparisons of a sum, if they do make it positive and it does expand to 0."""
    products, is_positive = [], False
    for weight, *factors in step.summands:
        if weight.sort != REAL or any(t.loose for t in (weight, *factors)):
            raise KernelError(f"{(weight, *factors)} is not a summand")
        read = [_factor(factor) for factor in factors]
        signs = {sign for sign, _ in read}
        if "==" not in signs and not (isinstance(weight, Num) and weight.value > 0):
            raise KernelError(f"the weight {weight} is not a positive number")
        is_positive = is_positive or signs <= {">"}
        products.append(reduce(times, [p for _, p in read], polynomial(weight)))
    if not is_positive or collect(part for product in products for part in product.items()):
        raise KernelError("a sum is not shown to be both positive and 0")
    return [factor for _, *factors in step.summands for factor in factors if factor.sort == BOOL]


def _factor(factor: Term) -> tuple[str, Polynomial]:
    """How a factor compares with 0, and the polynomial that it stands for."""
    match factor:
        case App(Primitive("le"), (Num(0), p)):
            return ">=", polynomial(p)
        case App(Primitive("eq"), (Num(0), p)):
            return "==", polynomial(p)
        case App(Primitive("not"), (App(Primitive("le"), (Num(0), p)),)):
            return ">", polynomial(-p)
        case _ if factor.sort == REAL:
            return ">=", polynomial(factor * factor)
    raise KernelError(f"{factor} is neither a comparison with 0 nor a number")
