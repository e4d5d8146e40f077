"""Putting a variable for a norm or an element of a sequence, so that it is sampled as a parameter is."""

from collections.abc import Iterator
from functools import partial

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import RANGE_SUM, REAL, App, Term, Var, bind, conjunction, eq, substitute
from fqi_verify.prover.auto.comparisons.elementary import transcendental
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    by_premises,
    generalised,
    is_comparison,
)
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.reductions.unrolling import range_sums, reads
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import bulky, subterms
from fqi_verify.prover.tactics import conjoin, for_all, use

MAX_NAMED, MAX_NUMBERS = 3, 5  # sizes, and numbers of a sequence


def _is_size(t: Term) -> bool:
    is_word = isinstance(t, App) and name_of(t.head) in (*guidance.SIZES, "max")
    return is_word and not t.sort.parts and not movable(t) and not is_scalar(t)


def _coefficients(formula: Term) -> Iterator[Term]:
    """The sizes that multiply what is no parameter, or that stand in a logarithm, a power or a divisor."""
    for t in (t for t, depth in subterms(formula).items() if not depth):
        if name_of(t.head) in ("log", "power", "inverse", "sqrt"):
            yield from (x for m in surface(t.args[0]) for x in m if _is_size(x))
        elif name_of(t.head) == "mul":
            for m in surface(t):
                sizes = sorted(filter(_is_size, m), key=digest)
                yield from sizes if sum(not is_scalar(x) for x in m) > 1 else ()


def by_parameters(goal: Term, context: Context, prove: Reducer, aliases: dict[Var, Term]) -> Plan | None:
    """`aliases` is told what the new variables stand for."""
    given = [formula for formula in context.hypotheses if not bulky(formula)]
    found = (x for t in (goal, *filter(is_comparison, given)) for x in _coefficients(t))
    sizes = sorted(set(found), key=lambda t: (-t.height, digest(t)))
    if not 0 < len(sizes) <= MAX_NAMED or bulky(goal):
        return None
    if not any(t in subterms(formula) for t in sizes for formula in given):
        return None  # nothing is assumed of them, so a sample would say nothing
    names = [Var(f"~size{t.digest:x}") for t in sizes]

    def renamed(formula: Term) -> Term:
        for x, t in zip(names, sizes, strict=True):
            formula = replaced(formula, t, x)
        return formula

    signs = [t >= 0 for t in sizes if prove(t >= 0, context)]
    known = [renamed(t) for t in (*given, *signs) if renamed(t) is not t]
    premise = conjunction([*(eq(x, t) for x, t in zip(names, sizes, strict=True)), *known])
    aliases |= {x: substitute(t, aliases) for x, t in zip(names, sizes, strict=True)}
    general = prove(premise >> renamed(goal), context)
    holds = general and prove(substitute(premise, dict(zip(names, sizes, strict=True))), context)
    return general and holds and (lambda: use(for_all(names, general()), *sizes, holds()))


def _numbers(formula: Term) -> list[Term]:
    """The sums over a range of a sequence of numbers, and then its elements."""
    sums = range_sums(formula)
    plain = [t for t in sums if not is_scalar(t) and all(set(x.sort.axes) <= {REAL} for x in t.free)]
    return [*plain, *(t for t in reads(formula) if t.sort == REAL)]


def _about(numbers: list[Term], context: Context, prove: Reducer) -> Iterator[Fact]:
    """What the hypotheses say of some numbers, and the signs of those that are sums."""
    indices = dict.fromkeys(t.args[0] for t in numbers if isinstance(t, App) and t.head is not RANGE_SUM)
    for fact in (f for f in context.clauses if f.role == "hypothesis" and is_comparison(f.formula)):
        counts = [x for x in fact.needed if x.sort == REAL]
        points = tuple(x for x in fact.needed if x.sort.is_finite)
        for values in [dict.fromkeys(counts, i) for i in indices] if counts else [{}]:
            instance = fact.instance(values)
            is_closed = set(movable(instance.formula)) <= set(points)
            is_apt = is_closed and not subterms(instance.formula).keys().isdisjoint(numbers)
            if is_apt and (plan := by_premises(instance, partial(prove, context=context, briefly=True))):
                yield Fact(bind("forall", points, instance.formula), partial(generalised, points, plan))
    for t in numbers:
        if isinstance(t, App) and t.head is RANGE_SUM and (plan := prove(t >= 0, context, briefly=True)):
            yield Fact(t >= 0, plan)


def by_naming(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """In the step of an induction, the numbers of a sequence become variables, which can be sampled."""
    numbers = list(dict.fromkeys(_numbers(goal)))
    is_plain = not transcendental(goal) and all(set(x.sort.axes) <= {REAL} for x in goal.free)
    if not context.supposed or not 0 < len(numbers) <= MAX_NUMBERS or is_plain:
        return None
    facts = {fact.formula: fact for fact in _about(numbers, context, prove)}
    given = conjunction(facts)
    names, whole = [Var(f"~number{len(context.stated)}_{n}") for n in range(len(numbers))], given >> goal
    for x, t in zip(names, numbers, strict=True):
        whole = replaced(whole, t, x)
    if (plan := prove(whole, context)) is None:
        return None
    return lambda: use(for_all(names, plan()), *numbers, conjoin(given, lambda part: facts[part].theorem))
