"""A set of one element: what is said of all its elements, or of some, is said of that one."""

from collections.abc import Iterator
from functools import cache, partial

from fqi_verify.kernel import (
    BOOL,
    App,
    Defined,
    Lam,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    eq,
    function,
    lam,
    normal,
    unused,
)
from fqi_verify.language.meanings.definitions import size
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.comparisons.signs import Host, anything
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, named, relation
from fqi_verify.prover.tactics import arith, every, suppose, transport, use


@cache
def _exposed(t: Term, binder: Term, x: Var) -> Term:
    """`t` with x for the binder, and with the definitions that hide it written out."""
    match t:
        case Defined(_, body):
            return inner if x in (inner := _exposed(body, binder, x)).free else t
        case App(head, arguments):
            return _exposed(head, binder, x)(*(_exposed(argument, binder, x) for argument in arguments))
        case Lam(domain, _):
            y = unused(domain, t.free)
            return abstract([y], _exposed(t(y), binder, x))
    return x if t is binder else t


def _at_one(X: Sort) -> Term:
    return lam([function(X, BOOL)], lambda p: p(anything(X)))


def _collapse(X: Sort, around: Term, is_single: Plan, fact: Fact) -> Theorem:
    one, binder = anything(X), Primitive("forall", X)

    def agree(p: Var) -> Theorem:
        def everywhere(there: Theorem) -> Theorem:
            same = partial(use, named("_only_element")(X), one)
            return every([X], lambda y: transport(p, one, y, same(y, is_single()), there))

        both = suppose(p(one), everywhere), suppose(binder(p), lambda each: use(each, one))
        return arith(eq(binder(p), p(one)), *both)

    return transport(around, binder, _at_one(X), every([function(X, BOOL)], agree), fact.theorem)


def collapsed(context: Context, host: Host) -> Iterator[Fact]:
    """The hypotheses, without their quantifiers over each set that is assumed to have one element."""
    assumed = [fact for fact in context.stated if fact.is_assumed]
    for fact in assumed:
        match atoms_of(fact.formula) if relation(fact.formula) else ():
            case [App(Primitive("sum", X), _) as count] if count is normal(size(X)):
                binder = Primitive("forall", X)
                x, is_single = Var("~binder", binder.sort), host.establish(count <= 1, context, 0)
                for other in assumed:
                    if is_single and x in (hollow := _exposed(other.formula, binder, x)).free:
                        around = abstract([x], hollow)
                        yield Fact(around(_at_one(X)), partial(_collapse, X, around, is_single, other))
