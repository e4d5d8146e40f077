"""Backward induction: from an upper bound on a natural number down to the number itself."""

from collections.abc import Iterator
from functools import partial

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    BOOL,
    NAT,
    REAL,
    App,
    Lam,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    from_polynomial,
    function,
    lam,
    normal,
    polynomial,
    substitute,
    unused,
    variables,
)
from fqi_verify.language.meanings.definitions import all_below, is_distribution
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, by_premises, law
from fqi_verify.prover.auto.reductions.strategies import (
    MEANS,
    Reducer,
    assumed_bounds,
    eigenvariable,
    generalised,
    means,
    means_as_written,
)
from fqi_verify.prover.auto.reductions.unrolling import reads, recursions
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import Declaration, Helper
from fqi_verify.prover.tactics import arith, every, for_all, suppose, use
from fqi_verify.prover.theory import automation
from fqi_verify.prover.theory.writing import declare


def _passes_down(holds: Term, n: Term, top: Term, i: Var) -> Term:
    return all_below(top, abstract([i], (n <= i) >> (holds(i + 1) >> holds(i))))


@Helper
def induction_down_to() -> Declaration:
    """What holds at top, and passes from i + 1 to i between n and top, holds at n"""
    holds, (n, top, i) = Var("holds", function(REAL, BOOL)), variables("n top i")
    premises = [NAT(n), NAT(top), n <= top, holds(top), _passes_down(holds, n, top, i)]

    def proof() -> Theorem:
        *bounds, base, passes = map(assume, premises)

        steps = arith(NAT(top - n), *bounds)

        def step(j: Term) -> Theorem:
            def within(known: Theorem) -> Theorem:
                natural = arith(NAT(top - j - 1), known, *bounds)
                return arith(
                    holds(top - j) >> holds(top - (j + 1)),
                    use(passes, top - j - 1),
                    natural,
                    known,
                    steps,
                    *bounds,
                )

            return suppose(NAT(j) & (j < top - n), within)

        counted = lam([REAL], lambda j: holds(top - j))
        return use(automation.induction_up_to(), counted, top - n, steps, base, every([REAL], step))

    return declare([holds, n, top], premises, holds(n), proof)


def _tops(n: Var, context: Context) -> list[Term]:
    """The upper bounds on n that are assumed. A strict one may be reached or not, so it gives two."""
    found: dict[Term, None] = {}
    for top, is_strict in reversed(assumed_bounds(n, -1, context)):
        if top.free:
            is_beyond = is_strict and polynomial(top).get((), 0) > 0  # as in range(H + 1)
            found.update({} if is_beyond else {top: None})
            found.update({normal(top - 1): None} if is_strict else {})
    return list(found)[:2]


def _lengths(goal: Term) -> Iterator[Term]:
    """Those of the goal's sums and recursions."""
    for t in subterms(goal):
        if name_of(t.head) == "range_sum" or (name_of(t.head) == "@recurse" and len(t.args) > 2):
            yield t.args[0 if name_of(t.head) == "range_sum" else 2]


def _tied(goal: Term, context: Context) -> Iterator[tuple[App, Term]]:
    """The goal's elements of sequences that a hypothesis gives from later ones, each with its length."""
    later: dict[Term, Term] = {}  # the sequences that such a hypothesis reads at its own index
    for fact in context.clauses:
        if fact.role == "hypothesis" and not fact.variables and (found := all_below.match(fact.formula)):
            i = eigenvariable(REAL, fact.formula, context)
            places = {(t.head, normal(t.args[0])) for t in reads(found[1](i))}
            is_rising = any(_is_made(t, i + 1, found[1](i)) for t in reads(found[1](i)))
            if not is_rising and any(index is normal(i + 1) for _, index in places):
                later |= {head: found[0] for head, index in places if index is i or index is normal(i + 1)}
    yield from ((t, later[t.head]) for t in reads(goal) if t.head in later)


def _is_made(t: App, index: Term, formula: Term) -> bool:
    """Whether an element at this index is the left side of an equation."""
    equations = (u for u in subterms(formula) if name_of(u.head) == "eq")
    lefts = (u.args[0] for u in equations if getattr(u.args[0], "head", None) is t.head)
    return any(isinstance(u, App) and normal(u.args[0]) is normal(index) for u in lefts)


def counts_down(goal: Term, context: Context) -> list[Var]:
    """The naturals that a recursion or a sum in the goal is the shorter for, or at which one is read."""
    falling = {m[0] for n in _lengths(goal) for m, c in polynomial(n).items() if len(m) == 1 and c < 0}
    started = {t.head for t in reads(goal) if normal(t.args[0]) is Num(0)}  # these run on from there
    tied = ((t, top) for t, top in _tied(goal, context) if t.head not in started)
    falling |= {x for t, top in tied for x in t.args[0].free - top.free}
    return [n for n in context.naturals if isinstance(n, Var) and n in falling]


def runs_back(goal: Term, context: Context) -> bool:
    """Whether counting up cannot help: each recursion is the shorter for a natural, or one runs back."""
    falling, found = set(counts_down(goal, context)), recursions(goal)
    is_whole = any(isinstance(n := normal(t.args[2]), Var) and n in t.args[1].free for t in found)
    return is_whole or (bool(found) and all(falling & t.args[2].free for t in found))


def _is_reached(goal: Term, n: Var, top: Term) -> bool:
    """Whether each recursion has an element there."""
    counts = (normal(substitute(t.args[2], {n: top})) for t in recursions(goal))
    return not any(isinstance(count, Num) and count.value < 0 for count in counts)


def by_descent(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Show the goal for each number from a bound down to n. The hypotheses keep speaking of n itself."""
    whole, back = generalised(goal, context)
    read = {x for t in reads(goal) for x in t.args[0].free}
    for n in counts_down(goal, context) or [n for n in context.naturals if isinstance(n, Var) and n in read]:
        for top in (top for top in _tops(n, context) if _is_reached(goal, n, top)):
            if (plan := descend(abstract([n], whole), n, top, context, prove)) is not None:
                return partial(back, plan)
    return None


def horizons(goal: Term, context: Context) -> list[Var]:
    """The lengths of the backward recursions of whose start a goal speaks, unless it has a forward one."""
    found = [top for t, top in _tied(goal, context) if normal(t.args[0]) is Num(0)]
    found += [n for t in recursions(goal) if (n := normal(t.args[2])) in t.args[1].free]
    rules = [t.args[1] for t in subterms(goal) if name_of(t.head) == "@recurse" and t.args[2:]]
    return [n for n in dict.fromkeys(found) if isinstance(n, Var) and all(n in rule.free for rule in rules)]


def _later(t: Term, n: Var, h: Var, left: Term) -> Term:
    """What t says of n steps, said of those from h on. Where n is a mere number it becomes `left`."""
    if isinstance(t, Lam):
        x = unused(t.domain, t.free | {h})
        return abstract([x], _later(t(x), n, h, left))
    if not isinstance(t, App):
        return left if t is n else lam([REAL], lambda i: t(i + h)) if _is_sequence(t) else t
    parts = [_later(part, n, h, left) for part in t.args]
    if name_of(t.head) == "@recurse" and t.args[2:]:
        parts[:3] = *t.args[:2], _later(t.args[2], n, h, n - h)
    elif name_of(t.head) == "range_sum":
        parts[0] = _later(t.args[0], n, h, n - h)
    elif _is_sequence(t.head):
        parts[0] = normal(_later(t.args[0], n, h, n - h) + h)
    return t.head(*parts)


def _is_sequence(t: Term) -> bool:
    return isinstance(t, Var) and t.sort.axes[:1] == (REAL,) and not is_symbol(t)


def by_shifting(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """What is claimed of the start of a backward recursion is shown of each of its tails.

    A mean over the first state is shown state by state.
    """
    inner = next((found for found in means(said.gap) if _is_start(found[0], context, prove)), None)
    if inner is not None and said.kind != "!=":
        rule = law(MEANS[said.kind], *_as_written(goal, inner), sorts=(inner[0].sort.axes,))
        each = rule.premises[0]
        at = [eigenvariable(x, goal, context) for x in inner[0].sort.axes]
        there = each.args[0](*at) if isinstance(each, App) else each
        plan = _shifted(there, context, prove)
        return plan and by_premises(
            rule, lambda p: (lambda: for_all(at, plan())) if p is each else prove(p, context, briefly=True)
        )
    return _shifted(goal, context, prove)


def _is_start(nu: Term, context: Context, prove: Reducer) -> bool:
    is_fixed = len(nu.sort.axes) == 1 and all(x.sort == nu.sort for x in nu.free)
    return is_fixed and prove(is_distribution(nu), context, briefly=True) is not None


def _as_written(goal: Term, mean: tuple[Term, Term, Term]) -> tuple[Term, Term, Term]:
    return next((found for found in means_as_written(goal) if is_same(found[0], mean[0])), mean)


def _invariants(goal: Term, n: Var, h: Var, context: Context) -> Iterator[Term]:
    """A bound that does not mention n is first tried as one that is used up evenly."""
    match goal:
        case App(Primitive("le") as order, (low, high)):
            parts = surface(high - low).items()
            bound = from_polynomial({m: c for m, c in parts if not any(n in x.free or reads(x) for x in m)})
            if bound is not Num(0):
                used = Var("~used")
                whole = generalised(order(low, high - bound * used), context)[0]
                yield substitute(_later(whole, n, h, n - h), {used: h / n})
    whole = generalised(goal, context)[0]
    yield from dict.fromkeys(_later(whole, n, h, left) for left in (n - h, n))


def _shifted(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    back, h = generalised(goal, context)[1], eigenvariable(REAL, goal, context)
    for n in horizons(goal, context):
        for invariant in _invariants(goal, n, h, context):
            if (plan := descend(abstract([h], invariant), Num(0), n, context, prove)) is not None:
                return partial(back, plan)
    return None


def descend(holds: Term, n: Term, top: Term, context: Context, prove: Reducer) -> Plan | None:
    step = _passes_down(holds, n, top, eigenvariable(REAL, holds(top) & holds(n), context))
    plans = []
    for place, premise in enumerate([NAT(n), NAT(top), n <= top, holds(top), step]):
        if (plan := prove(premise, context, briefly=place < 3)) is None:
            return None
        plans.append(plan)
    return lambda: use(induction_down_to(), holds, n, top, *(plan() for plan in plans))
