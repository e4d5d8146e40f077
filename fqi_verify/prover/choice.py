"""From a value at each index, a function that takes such a value at all of them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from fqi_verify.kernel import (
    NOT,
    App,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    bind,
    choose,
    conjunction,
    detach,
    generalise,
    lam,
    specialise,
    unfold,
    unused,
)
from fqi_verify.prover.auto.knowledge.facts import Fact, denial, negation
from fqi_verify.prover.known import Stuck, given_together
from fqi_verify.prover.tactics import conjoin, exhibit, obtain, use

Offer = tuple[
    Term, Theorem, list[Term]
]  # what fails of a value, the theorem that it exists, and its premises


def denied(formula: Term) -> Term | None:
    """The property that a formula says fails of something."""
    if isinstance(formula, App) and formula.head is NOT:
        match unfold(formula.args[0]):
            case App(Primitive("forall"), (p,)):
                return p
    return None


def _opposite(formula: Term) -> Term:
    return negation(formula) if (pushed := denial(formula)) is None else pushed


def _offers(facts: Iterable[Fact], i: Var, value: Sort) -> Iterator[Offer]:
    """Each fact that there is a value at the index i."""
    for fact in facts:
        match unfold(fact.formula):
            case App(Primitive("forall", over), (p,)) if over == i.sort:
                body, premises = p(i), []
                while isinstance(body, App) and body.head is Primitive("implies"):
                    premises.append(body.args[0])
                    body = body.args[1]
                if (q := denied(body)) is not None and q.sort.parts[0] == value:
                    theorem = specialise(fact.theorem, i)
                    for premise in premises:
                        theorem = detach(theorem, conjoin(premise, assume))
                    yield q, theorem, premises


def by_choice(
    goal: Term, facts: Iterable[Fact], taken: frozenset[Var], prove: Callable[[Term], Theorem]
) -> Theorem | None:
    """That there is a function. `prove` shows that any will do whose values are as one fact says."""
    p = denied(goal)
    if p is None or not (sort := p.sort.parts[0]).parts:
        return None
    f, i = unused(sort, taken, "~chosen"), unused(sort.parts[0], taken, "~index")
    for offer in _offers(reversed(list(facts)), i, f(i).sort):
        with suppress(Stuck):
            return _chosen(p, f, i, offer, prove)
    return None


def _chosen(p: Term, f: Var, i: Var, offer: Offer, prove: Callable[[Term], Theorem]) -> Theorem:
    q, there, premises = offer
    holds = lam([f(i).sort], lambda x: _opposite(q(x)))

    def at_each(g: Term) -> Term:
        return bind("forall", [i], conjunction(premises) >> holds(g(i)) if premises else holds(g(i)))

    enough = generalise(prove(at_each(f) >> negation(p(f))), f)
    best = choose(f(i).sort, holds)
    one = obtain(there, holds(best), lambda x, fact: use(axiom("choice", x.sort), holds, x, fact))
    chosen = abstract([i], best)
    each = generalise(given_together(one, premises), i)
    return exhibit(lambda g: negation(p(g)), chosen, use(enough, chosen, each))
