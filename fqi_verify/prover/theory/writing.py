"""How the results of the theory are written: `declare` states one, and `cite` applies another in its proof.

A result lists the variables that a user would choose first. `X` is a tuple of
finite sorts, and a function on X has one argument for each. `K` is the sort that indexes a function class.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from inspect import signature
from typing import TypeAlias

from fqi_verify.inspection import matched
from fqi_verify.kernel import (
    REAL,
    TRUE,
    App,
    KernelError,
    Num,
    Operand,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    detach,
    function,
    lam,
    normal,
    specialise,
    unfold,
    variables,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import arith, congruence, for_all, fresh

Axes = tuple[Sort, ...]
Facts: TypeAlias = Theorem | Sequence[Theorem]
Argument: TypeAlias = "Operand | Theorem | Callable[..., Operand]"

_PREMISES: ContextVar[tuple[Term, ...]] = ContextVar("premises", default=())
_ROUTINE: list[Result] = []


def functions(names: str, X: Axes) -> list[Var]:
    return variables(names, function(*X, REAL))


def points(X: Axes, stem: str = "x") -> list[Var]:
    return [Var(f"{stem}{i}", sort) for i, sort in enumerate(X)]


def declare(
    over: Iterable[Var], premises: Sequence[Term], goal: Term, proof: Callable[..., Facts]
) -> Declaration:
    """For all values of `over`, the premises give the goal. `proof` is as for `prove`."""
    statement = goal
    for premise in reversed(premises):
        statement = premise >> statement

    def run() -> Theorem:
        token = _PREMISES.set(tuple(premises))
        try:
            return prove(goal, proof)
        finally:
            _PREMISES.reset(token)

    return list(over), statement, run


def prove(goal: Term, proof: Callable[..., Facts]) -> Theorem:
    """|- goal. `proof` is handed one arbitrary point for each of its parameters, to stand for the goal's
    leading quantifiers, and returns facts from which the rest follows by linear arithmetic."""
    wanted = [x for x in signature(proof).parameters.values() if x.default is x.empty]
    wants_all = any(x.kind is x.VAR_POSITIONAL for x in wanted)

    def opened(t: Term, xs: list[Var]) -> Theorem:
        match unfold(t):
            case App(Primitive("forall", over), (p,)) if wants_all or len(xs) < len(wanted):
                with fresh(over) as [x]:
                    return for_all([x], opened(p(x), [*xs, x]))
        facts = proof(*xs)
        return hence(t, *([facts] if isinstance(facts, Theorem) else facts))

    return arith(goal, opened(goal, []))


def hence(goal: Term, *facts: Theorem) -> Theorem:
    """|- goal, by linear arithmetic from the facts and the premises of the result that is being proved."""
    for fact in facts:
        if normal(fact.conclusion) is normal(goal):
            return arith(goal, fact)
    return arith(goal, *facts, *map(assume, _PREMISES.get()))


def routine(result: Result) -> Result:
    """Let `cite` apply a result unasked, to a premise that has the very shape of its conclusion."""
    _ROUTINE.append(result)
    return result


def cite(result: Result, *arguments: Argument, over: Axes | None = None, **named: Operand) -> Theorem:
    """The conclusion of a result.

    Terms give its variables in order, or by name. Any other variable stands for itself.
    Theorems serve its premises, with `establish`. X is `over`, or else the axes of the first term.
    """
    facts = [argument for argument in arguments if isinstance(argument, Theorem)]
    values = [argument for argument in arguments if not isinstance(argument, Theorem)]
    if over is None and result.sort_parameters:
        over = next(value.sort.axes for value in values if isinstance(value, Term))
    sorts = [] if over is None else [over[0] if result.sort_parameters == ("K",) else over]
    (bound, statement), theorem = result.statement(*sorts), result(*sorts)
    if len(values) > len(bound) or not set(named) <= {x.name for x in bound}:
        raise KernelError(f"the variables of {result.name} are {bound}")
    for i, x in enumerate(bound):
        value = values[i] if i < len(values) else named.get(x.name, x)
        theorem = specialise(
            theorem, value if isinstance(value, Term) or not callable(value) else lam(x.sort.axes, value)
        )
    for _ in _parts(statement)[0]:
        theorem = detach(theorem, establish(_parts(theorem.conclusion)[0][0], *facts))
    return theorem


def granted(theorem: Theorem, *facts: Theorem) -> Theorem:
    """The last part of a chain of implications, with each premise by `establish`."""
    while premises := _parts(theorem.conclusion)[0]:
        theorem = detach(theorem, establish(premises[0], *facts))
    return theorem


def establish(goal: Term, *facts: Theorem) -> Theorem:
    """|- goal: one of the facts, a premise, an instance of a routine result, or a linear consequence."""
    for fact in (*facts, *map(assume, _PREMISES.get())):
        if normal(fact.conclusion) is normal(goal):
            return arith(goal, fact)
    for result in _ROUTINE:
        bound, statement = result.statement()
        if (values := matched(_parts(statement)[1], goal, frozenset(bound))) is not None:
            return arith(goal, cite(result, *(values.get(x, x) for x in bound), *facts))
    return hence(goal, *facts)


def _parts(statement: Term) -> tuple[list[Term], Term]:
    premises = []
    while isinstance(statement, App) and statement.head is Primitive("implies"):
        premise, statement = statement.args
        premises.append(premise)
    return premises, statement


def slack(theorem: Theorem) -> tuple[Term, bool]:
    """The number that a comparison says is non-negative or is 0, and whether it says that it is 0."""
    match normal(theorem.conclusion):
        case App(Primitive("le" | "eq" as relation), (_, gap)):
            return gap, relation == "eq"
        case App(Primitive("not"), (App(Primitive("le"), (_, gap)),)):
            return -gap, False
        case truth if truth is TRUE:
            return Num(0), True
    raise KernelError(f"{theorem.conclusion} is not a comparison")


def inside(context: Callable[[Term], Operand], equal: Theorem) -> Theorem:
    """|- context(a) == context(b), from |- a == b. Both may be functions."""

    def sides(t: Term) -> list[Term]:
        match t:
            case App(Primitive("forall", over), (p,)):
                with fresh(over) as xs:
                    return [abstract(xs, side) for side in sides(p(*xs))]
            case App(Primitive("eq"), both):
                return list(both)
        raise KernelError(f"{equal.conclusion} is not an equation")

    a, b = sides(equal.conclusion)
    return congruence(context, a, b, equal)
