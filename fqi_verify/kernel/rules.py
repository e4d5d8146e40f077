"""Theorems, and the only functions that make them.

    assume      p |- p
    discharge   from H |- q infer H - {p} |- p => q
    detach      from H |- p => q and H' |- p infer H, H' |- q
    generalise  from H |- p(x) infer H |- forall p, when x is not free in H
    specialise  from H |- forall p infer H |- p(t)
    instantiate from H |- p infer the same with other finite sorts in H and p
    deduce      from some theorems infer p, given evidence that they and not p cannot all hold
    monotone    |- a function with a non-negative derivative on [a, b] is no larger at a than at b
    axiom       |- a statement of `AXIOMS`

A theorem H |- p says: for all sizes of the finite sorts and all values of the free variables, H implies p.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NoReturn

from fqi_verify.kernel.axioms import AXIOMS
from fqi_verify.kernel.calculus import derivative
from fqi_verify.kernel.evidence import Step, as_literal, check, opposite
from fqi_verify.kernel.normal import normal
from fqi_verify.kernel.notation import bind
from fqi_verify.kernel.sorts import BOOL, REAL, KernelError, Sort, function
from fqi_verify.kernel.terms import App, Operand, Primitive, Term, Var, at_sets, term, unfold, unused


class Theorem:
    """A sequent that the rules have derived. It records its last step, so that a proof can be replayed."""

    __slots__ = ("arguments", "conclusion", "hypotheses", "premises", "rule")

    hypotheses: frozenset[Term]
    conclusion: Term
    rule: str
    premises: tuple[Theorem, ...]
    arguments: tuple[Term | Sort | str | Step, ...]

    def __new__(cls, *_: object) -> Theorem:
        raise KernelError("only the rules of the kernel make theorems")

    def __init_subclass__(cls) -> NoReturn:
        raise KernelError("Theorem is sealed")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise KernelError("a theorem is immutable")

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise KernelError("a theorem cannot be copied or stored: replay its proof")

    def __repr__(self) -> str:
        return f"[{len(self.hypotheses)} hypotheses] |- {self.conclusion}"


def _infer(
    conclusion: Term,
    rule: str,
    premises: tuple[Theorem, ...],
    *arguments: Term | Sort | str | Step,
    hypotheses: frozenset[Term] | None = None,
) -> Theorem:
    """Unless told otherwise, a theorem rests on all the hypotheses of its premises."""
    if conclusion.sort != BOOL or conclusion.loose:
        raise KernelError(f"{conclusion} is not a formula")
    if any(type(premise) is not Theorem for premise in premises):
        raise KernelError(f"a premise of {rule} is not a theorem")
    if hypotheses is None:
        hypotheses = frozenset().union(*(premise.hypotheses for premise in premises))
    theorem = object.__new__(Theorem)
    values = (arguments, conclusion, hypotheses, premises, rule)
    for name, value in zip(Theorem.__slots__, values, strict=True):
        object.__setattr__(theorem, name, value)
    return theorem


def assume(p: Term) -> Theorem:
    return _infer(p, "assume", (), p, hypotheses=frozenset([p]))


def discharge(theorem: Theorem, p: Term) -> Theorem:
    return _infer(p >> theorem.conclusion, "discharge", (theorem,), p, hypotheses=theorem.hypotheses - {p})


def detach(implication: Theorem, premise: Theorem) -> Theorem:
    match unfold(implication.conclusion):
        case App(Primitive("implies"), (p, q)):
            if p is premise.conclusion or normal(p) is normal(premise.conclusion):
                return _infer(q, "detach", (implication, premise))
    raise KernelError(f"{implication.conclusion} does not start from {premise.conclusion}")


def generalise(theorem: Theorem, x: Var) -> Theorem:
    if not isinstance(x, Var) or any(x in hypothesis.free for hypothesis in theorem.hypotheses):
        raise KernelError(f"cannot generalise {x}: it is not a variable, or a hypothesis mentions it")
    return _infer(bind("forall", [x], theorem.conclusion), "generalise", (theorem,), x)


def specialise(theorem: Theorem, value: Operand) -> Theorem:
    match unfold(theorem.conclusion):
        case App(Primitive("forall"), (p,)):
            return _infer(p(value), "specialise", (theorem,), term(value))
    raise KernelError(f"{theorem.conclusion} is not universal")


def instantiate(theorem: Theorem, sets: Mapping[Sort, Sort]) -> Theorem:
    hypotheses = frozenset(at_sets(hypothesis, sets) for hypothesis in theorem.hypotheses)
    sorts = (sort for pair in sets.items() for sort in pair)
    return _infer(at_sets(theorem.conclusion, sets), "instantiate", (theorem,), *sorts, hypotheses=hypotheses)


def deduce(goal: Term, *facts: Theorem, evidence: tuple[Step, ...] = ()) -> Theorem:
    known = [fact.conclusion for fact in facts]
    if evidence or goal not in known:
        check([opposite(as_literal(goal)), *known], evidence)
    return _infer(goal, "deduce", facts, goal, *evidence)


def monotone(f: Term) -> Theorem:
    """|- forall a b. a <= b => (forall x. a <= x <= b => f'(x) exists and is >= 0) => f(a) <= f(b)"""
    if f.sort != function(REAL, REAL) or f.loose:
        raise KernelError(f"{f} is not a real function")
    x = unused(REAL, f.free)
    slope, smooth = derivative(f(x), x)
    a = unused(REAL, [*f.free, x])
    b = unused(REAL, [*f.free, x, a])
    throughout = bind("forall", [x], ((a <= x) & (x <= b)) >> (smooth & (slope >= 0)))
    return _infer(bind("forall", [a, b], (a <= b) >> (throughout >> (f(a) <= f(b)))), "monotone", (), f)


def axiom(name: str, sort: Sort = REAL) -> Theorem:
    if name not in AXIOMS:
        raise KernelError(f"there is no axiom {name}")
    return _infer(AXIOMS[name](sort), "axiom", (), name, sort)
