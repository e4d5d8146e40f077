"""Writing out one step of each recursion in a goal, be it a `recurrence` or an equation that is assumed."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, name_of, replaced
from fqi_verify.kernel import (
    NAT,
    RANGE_SUM,
    REAL,
    App,
    Lam,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    eq,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.comparisons.companions import equated
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, generalised, law, together
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_equal, is_same
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms, word
from fqi_verify.prover.library import may_cite
from fqi_verify.prover.tactics import arith, characterised, every, split, transport, use


class Step(NamedTuple):
    """An element of a sequence, what it equals, and a plan for that at every point."""

    element: App
    value: Term
    equal: Plan


Change = tuple[Term, Term, Plan]  # the same of any function


def recursions(formula: Term) -> list[App]:
    """The elements of recursions that a formula names outright."""
    applied = (t for t, depth in subterms(formula).items() if not depth and name_of(t.head) == "@recurse")
    found = (App(t.head, t.args[:3]) for t in applied if len(t.args) > 2)
    return [t for t in dict.fromkeys(found) if not movable(t)]


def reads(formula: Term) -> list[App]:
    """The elements of the claim's own sequences that a formula names outright."""
    applied = (t for t, depth in subterms(formula).items() if not depth and _is_read(t))
    return [t for t in dict.fromkeys(App(t.head, t.args[:1]) for t in applied) if not movable(t)]


def _is_read(t: Term) -> bool:
    return isinstance(t, App) and isinstance(t.head, Var) and not is_symbol(t.head) and t.args[0].sort == REAL


def place(element: App, offset: int = 0) -> tuple[Term, ...]:
    return element.head, *element.args[:-1], normal(element.args[-1] + offset)


def tidied(t: Term) -> Term:
    """With the index of each sequence in its normal form, so that r[H - 1 - (H - h - 1)] is r[h]."""
    if isinstance(t, Lam):
        x = Var(f"~tidy{t.height}", t.domain)
        return abstract([x], tidied(t(x)))
    if not isinstance(t, App):
        return t
    if name_of(t.head) == "@recurse":
        return t.head(*t.args[:2], *(normal(x) if x.sort == REAL else tidied(x) for x in t.args[2:]))
    is_sequence = isinstance(t.head, Var)
    return t.head(*(normal(x) if is_sequence and x.sort == REAL else tidied(x) for x in t.args))


def by_own_rule(
    t: App, earlier: dict[tuple[Term, ...], App], context: Context, prove: Reducer
) -> Step | None:
    symbol, (first, rule, count) = t.head, t.args
    assert isinstance(symbol, Var)

    def equation(which: int) -> Theorem:
        return split(use(characterised(symbol), first, rule))[which]

    if normal(count) is Num(0):
        return Step(t, first, partial(equation, 0))
    if (before := earlier.get(place(t, -1))) is None:
        return None
    m = before.args[2]
    natural = prove(NAT(m), context, briefly=True)
    return natural and Step(t, tidied(rule(m, before)), lambda: use(equation(1), m, natural()))


def range_sums(formula: Term) -> list[App]:
    """The sums over a range that a formula names outright."""
    found = (t for t, depth in subterms(formula).items() if not depth and t.head is RANGE_SUM)
    return [t for t in found if not movable(t)]


def _by_term(t: App, shorter: list[App], context: Context, prove: Reducer) -> Step | None:
    """A sum is its first or its last term, and a sum that the induction hypothesis has."""
    n, f = t.args
    if normal(n) is Num(0) and may_cite("range_sum_empty"):
        plan = by_premises(law("range_sum_empty", f, n), partial(prove, context=context, briefly=True))
        return plan and Step(t, Num(0), plan)
    briefly, later = partial(prove, context=context, briefly=True), lam([REAL], lambda i: f(i + 1))
    ratios = [
        u.args[0]
        for u in subterms(t)
        if name_of(u.head) == "power" and (len(u.args) < 2 or movable(u.args[1]))
    ][:1]
    for before in (u for u in shorter if is_same(u.args[0], n - 1)):
        m, g = before.args
        if is_equal(g, f) or (is_equal(g, later) and may_cite("range_sum_first")):
            rule = law("range_sum_successor" if is_equal(g, f) else "range_sum_first", f, m)
            plan = by_premises(rule, briefly)
            return plan and Step(t, before + tidied(f(m if is_equal(g, f) else 0)), plan)
        for ratio in (
            ratios if may_cite("range_sum_first") else ()
        ):  # each of the other terms is discounted once more
            rules = (
                law("range_sum_first", f, m),
                law("range_sum_congruence", later, abstract([i := Var("~term")], ratio * g(i)), m),
            )
            first, rest = (by_premises(rule, briefly) for rule in rules)
            if first and rest:
                value = ratio * before + tidied(f(0))
                return Step(t, value, partial(together, eq(t, value), first, rest))
    return None


def definitions(sequence: Term, context: Context) -> Iterator[tuple[Fact, App, Term]]:
    """The hypotheses that give an element of a sequence at every point, each with its two sides."""
    for fact in context.clauses:
        match fact.formula:
            case App(Primitive("eq"), (App(head, (_, *point)) as left, right)) if head is sequence:
                is_whole = len(set(point)) == len(point) and set(point) <= set(fact.variables)
                if is_whole and fact.role == "hypothesis" and fact not in context.supposed:
                    yield fact, left, right


def attained(goal: Term, steps: list[Term], context: Context) -> Iterator[tuple[Term, Term, Fact]]:
    """The maxima that a hypothesis says a law of the goal attains at these steps, each with its mean."""
    for head, facts in context.predicates.items():
        name = guidance.ATTAINED.get(name_of(head), "")
        for fact, step in product(facts if name and may_cite(name) else (), steps):
            said = substitute(fact.formula, {x: step for x in fact.variables if x.sort == REAL})
            if isinstance(said, App) and not movable(said) and said.args[0].free <= goal.free:
                rule = law(name, *said.args)
                if (sides := equated(rule.formula)) is not None:
                    yield sides[1], sides[0], rule


def _by_attaining(goal: Term, context: Context, prove: Reducer) -> Iterator[Step]:
    """Such a maximum is that mean, unless the induction hypothesis speaks of it."""
    steps = list(dict.fromkeys(t.args[0] for t in reads(goal)))
    words = [w for t, depth in subterms(goal).items() if not depth and (w := word(t)) is not None]
    held = [w for fact in context.supposed for t in subterms(fact.formula) if (w := word(t)) is not None]
    for top, mean, rule in attained(goal, steps, context):
        own = next((w for w in words if w.head is head_of(top) and w not in held and is_same(w, top)), None)
        if own is not None and (plan := by_premises(rule, partial(prove, context=context, briefly=True))):
            yield Step(own, replaced(mean, arguments(top)[0], own.args[0]), plan)


def _by_hypothesis(t: App, goal: Term, context: Context, prove: Reducer) -> Step | None:
    """Of two equations, it takes the one with the goal's own choices, such as its actions."""

    def strangeness(found: tuple[Fact, App, Term]) -> int:
        choices = (x for x in found[2].free if x.sort.parts and x.sort.result.is_finite)
        return sum(-1 if x in goal.free else 1 for x in choices)

    for fact, left, _ in sorted(definitions(t.head, context), key=strangeness):
        index, *holes = left.args
        point = [Var(f"~axis{n}", x.sort) for n, x in enumerate(holes)]
        values: dict[Var, Term] = {x: y for x, y in zip(holes, point, strict=True) if isinstance(x, Var)}
        for k in movable(index)[:1]:
            if polynomial(index).get((k,)) == 1:
                values[k] = normal(t.args[0] - index + k)
        instance = fact.instance(values)
        assert isinstance(instance.formula, App)
        own, value = instance.formula.args
        if movable(instance.formula) or normal(own) is not normal(t(*point)):
            continue
        if any(x.free.intersection(point) for x in instance.premises) or place(t) in map(place, reads(value)):
            continue
        if (plan := by_premises(instance, partial(prove, context=context, briefly=True))) is not None:
            return Step(t, abstract(point, tidied(value)), partial(generalised, point, plan))
    return None


def _from(step: Step) -> list[App]:
    """The elements of its own sequence that a step leads to."""
    own = place(step.element)[:-1]
    return [t for t in (*reads(step.value), *recursions(step.value)) if place(t)[:-1] == own]


def _steps(goal: Term, done: set[Term], context: Context, prove: Reducer) -> Iterator[Step]:
    """An element is left as it is if the induction hypothesis has it, or if another is made from it."""
    supposed = [fact.formula for fact in context.supposed]
    held = {place(t): t for formula in supposed for t in recursions(formula)}
    given = [fact.formula for fact in context.clauses if fact.role == "hypothesis"]
    earlier = {place(t): t for formula in (*given, goal) for t in recursions(formula)} | held
    kept = {*held, *(place(t) for formula in supposed for t in reads(formula))}
    steps = [by_own_rule(t, earlier, context, prove) for t in recursions(goal)]
    steps += [_by_hypothesis(t, goal, context, prove) for t in reads(goal) if t.head not in done]
    found = {step: set(map(place, _from(step))) for step in steps if step is not None}
    made = set().union(*found.values())
    new = [step for step in found if place(step.element) not in kept | made]
    yield from _by_attaining(goal, context, prove) if new and not done else ()
    # A claim about neighbours moves on by one step in both.
    for step, own in found.items() if new else ():
        if own and own <= kept and place(step.element) in kept & made:
            yield step
    yield from new
    shorter = [t for formula in supposed for t in range_sums(formula)]
    yield from filter(None, (_by_term(t, shorter, context, prove) for t in range_sums(goal)))


def unrolled(goal: Term, context: Context, prove: Reducer) -> tuple[Term, list[tuple[Term, Step]]]:
    """The goal in terms of earlier elements, and each step with the formula that it was put into."""
    trace: list[tuple[Term, Step]] = []
    done: set[Term] = set()
    while steps := list(_steps(goal, done, context, prove)):
        for step in steps:
            x = Var("~place", step.element.sort)
            hollow = abstract([x], replaced(goal, step.element, x))
            goal = hollow(step.value)
            trace.append((hollow, step))
        heads = {step.element.head for step in steps if _is_read(step.element)}
        if not heads:
            break
        done |= heads
    return goal, trace


def rolled(trace: Sequence[tuple[Term, Change]], plan: Plan) -> Theorem:
    """From a plan for what `unrolled` gave, the theorem of what it was given."""
    theorem = plan()
    for hollow, (old, new, equal) in reversed(trace):
        theorem = transport(hollow, new, old, _mirrored(new, old, equal()), theorem)
    return theorem


def _mirrored(a: Term, b: Term, equal: Theorem) -> Theorem:
    return every(a.sort.axes, lambda *x: arith(eq(a(*x), b(*x)), use(equal, *x)))
