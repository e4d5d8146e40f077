"""Facts that restate the words of a goal, so that the results of the library can meet them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import (
    BOOL,
    EXP,
    LOG,
    LT,
    REAL,
    SQRT,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    eq,
    normal,
)
from fqi_verify.language.meanings.definitions import all_below, larger
from fqi_verify.prover.auto.comparisons.members import at_members
from fqi_verify.prover.auto.comparisons.signs import Host, anything
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, by_premises, clauses, law, relation
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.products import Values, movable
from fqi_verify.prover.auto.terms.words import bulky, subterms, word
from fqi_verify.prover.tactics import congruence, for_all
from fqi_verify.prover.theory import automation

MAX_REWRITES = 8

_MONOTONE: Mapping[Term, str] = {EXP: "exp_monotone", LOG: "log_monotone", SQRT: "sqrt_monotone"}

# The words whose arguments the search cannot reach, so that an equation must be put in for it.
_SEALED = guidance.SEALED | {"sqrt", "exp", "log", "power", "inverse", "over_samples"}


def companions(goal: Term, context: Context, host: Host) -> list[Fact]:
    """Hypotheses at the goal's own indices, and the goal's words restated."""
    near = (word(t) for t, depth in subterms(goal).items() if depth < 2)
    words = list(dict.fromkeys(w for w in near if w is not None))
    events = [fact for w in words if name_of(w.head) == "over_samples" for fact in _of_event(w)]
    rewritten = _rewritten(
        [w for w in words if name_of(w.head) in _SEALED or isinstance(w.head, Var)], context
    )
    recursions = dict.fromkeys(
        [
            *words,
            *(t for p in context.hypotheses for t, depth in subterms(p).items() if not depth),
        ]
    )
    bounds = [fact for w in recursions if name_of(w.head) == "@recurse" for fact in _of_running_maximum(w)]
    return [
        *_at_indices(goal, context, host),
        *events,
        *islice(rewritten, MAX_REWRITES),
        *bounds,
        *at_members(goal, context),
        *_point_masses(context),
        *_margins(goal, context),
        *_of_factor(goal, context),
    ]


def _at_indices(goal: Term, context: Context, host: Host) -> Iterator[Fact]:
    """What is assumed of each element of a sequence, for those that the goal names and the ones before."""
    read = [t for t in subterms(goal) if isinstance(t.head, Var) and t.head.name[0] != "@"]
    for whole in context.clauses:
        if (
            whole.role != "hypothesis"
            or whole.variables
            or bulky(whole.formula)
            or not all_below.match(whole.formula)
        ):
            continue
        own = [t.args[0] for t in read if t.head in whole.formula.free and t.args[0].sort == REAL]
        each = next(clause for clause in clauses(whole) if len(clause.premises) > len(whole.premises))
        for i in dict.fromkeys(normal(i - back) for i in own if not movable(i) for back in (1, 0)):
            instance = each.instance({each.variables[0]: i})
            if plan := by_premises(instance, lambda premise: host.establish(premise, context, 0)):
                yield Fact(instance.formula, plan)


def _margins(goal: Term, context: Context) -> Iterator[Fact]:
    """A strict hypothesis about all points holds by a margin, which a strict goal needs to survive a mean."""
    if not (isinstance(goal, App) and goal.head is LT):
        return
    for fact in context.clauses:
        match fact.formula:
            case App(Primitive("lt"), (low, high)) if fact.role == "hypothesis" and fact.variables:
                is_law = any(x.name.endswith(".probs") for x in fact.formula.free)
                if not (is_law or fact.premises) and all(x.sort.is_finite for x in fact.variables):
                    gap = abstract(fact.variables, high - low)
                    rule = law(automation.least_is_positive, gap, sorts=(gap.sort.axes,))
                    yield replace(rule, role="cited")


def _of_factor(goal: Term, context: Context) -> Iterator[Fact]:
    """A bound at every point holds at some point and for the sums, which may give the sign of its factor."""
    if len(goal.free) != 1 or (x := next(iter(goal.free))).sort != REAL or x.name in guidance.CONSTANTS:
        return
    for fact in (fact for fact in context.clauses if fact.role == "hypothesis" and not fact.premises):
        said = relation(fact.formula) if x in fact.formula.free and not bulky(fact.formula) else None
        if said and said.kind == ">=" and fact.variables and all(y.sort.is_finite for y in fact.variables):
            yield fact.instance({y: anything(y.sort) for y in fact.variables})
            gap, zero = (abstract(fact.variables, t) for t in (said.gap, Num(0)))
            whole = Fact(bind("forall", fact.variables, fact.formula), partial(_everywhere, fact))
            yield whole.then(law("sum_monotone", zero, gap, sorts=(gap.sort.axes,)))


def _everywhere(fact: Fact) -> Theorem:
    return for_all(fact.variables, fact.theorem)


def running_maximum(w: App) -> Term | None:
    """The sequence, if a word is its maximum over a range, which is a recursion."""
    if name_of(w.head) != "@recurse" or len(w.args) != 3 or w.sort != REAL:
        return None
    i = Var("~index")
    both = larger.match(w.args[1](i - 1, 0))
    return None if both is None else abstract([i], both[1])


def _of_running_maximum(w: App) -> Iterator[Fact]:
    """It is at least each of its terms."""
    if not movable(w) and (f := running_maximum(w)) is not None:
        fact = law("le_largest_below", f, i := Var("?0Real"), w.args[2] + 1)
        yield replace(fact, variables=(i,), role="cited")
        yield replace(law("le_largest_below", f, 0, w.args[2] + 1), role="cited")


def _point_masses(context: Context) -> Iterator[Fact]:
    """A distribution with the mass 1 at one element has none elsewhere."""
    for fact in context.clauses:
        match fact.formula:
            case App(Primitive("eq"), (App(Var() as head, (*before, x)), Num(one))) if one == 1:
                if fact.role == "hypothesis" and x.sort.is_finite and not movable(x):
                    rule = law("_point_mass", head(*before), x, sorts=(x.sort,))
                    first = replace(rule, premises=rule.premises[::-1])
                    yield replace(fact.then(first), role="cited", cost=0.5)


def bridges(goal: Term, facts: Sequence[Fact]) -> Iterator[Fact]:
    """That exp, log and sqrt are monotone, between their arguments in the goal and in some new facts."""
    mine = [t for t, depth in subterms(goal).items() if not depth and t.head in _MONOTONE and not movable(t)]
    for fact in facts if mine else ():
        for theirs, depth in subterms(fact.formula).items():
            for own in mine if not depth and not movable(theirs) else ():
                if own.head is theirs.head and not any(is_same(theirs, t) for t in mine):
                    for low, high in ((theirs, own), (own, theirs)):
                        yield replace(law(_MONOTONE[own.head], *low.args, *high.args), role="cited", cost=2)


def _closed(event: Term, *, denied: bool) -> Term:
    """An event, or its negation, with `not` moved in and every strict comparison weakened."""
    match event:
        case App(Primitive("not"), (p,)):
            return _closed(p, denied=not denied)
        case App(Primitive("le" | "lt"), (a, b)):
            return b <= a if denied else a <= b
        case App(Primitive("and" | "or" as name), parts):
            is_conjunction = (name == "and") != denied
            p, q = (_closed(part, denied=denied) for part in parts)
            return p & q if is_conjunction else p | q
    return ~event if denied else event


def _of_event(chance: App) -> Iterator[Fact]:
    """Tail bounds speak of closed bad events, so pass to the closures of an event and of its complement."""

    _, distribution, n, statistic = chance.args
    D = Var("~sample", distribution.sort)
    match statistic(D):
        case App(Primitive("ite"), (event, _, _)) if not movable(chance):
            sorts = (distribution.sort.axes,)
        case _:
            return
    p = abstract([D], event)
    yield law("chance_within", distribution, p, n, sorts=sorts)
    yield law("chance_complement", distribution, p, n, sorts=sorts)
    for own, denied in ((event, False), (~event, True)):
        closed = _closed(event, denied=denied)
        if not is_same(own, closed):
            fact = law(
                "chance_monotone",
                distribution,
                abstract([D], own),
                abstract([D], closed),
                n,
                sorts=sorts,
            )
            yield replace(fact, role="cited")
        match closed:
            case App(Primitive("or"), parts):
                yield law(
                    "chance_of_either", distribution, *(abstract([D], q) for q in parts), n, sorts=sorts
                )


def equated(formula: Term) -> tuple[Term, Term] | None:
    """The two sides of an equation between numbers, elements or functions."""
    match formula:
        case App(Primitive("eq"), (a, b)) if a.sort != BOOL:
            return a, b
        case App(Primitive("forall", over), (p,)) if over.is_finite:
            x = Var(f"~side{formula.height}", over)
            inner = equated(p(x))
            return inner and (abstract([x], inner[0]), abstract([x], inner[1]))
    return None


def _occurrences(old: Term, fact: Fact, inside: Term) -> Iterator[Values]:
    """The values of the variables of a fact at which one of its sides occurs in a term."""
    if not fact.variables:
        yield {}
    elif isinstance(old, App):
        unknown = {x: Var(f"!{x.name}", x.sort) for x in fact.variables}
        pattern = abstract(unknown, old)(*unknown.values())
        for t in subterms(inside):
            if t.head is old.head and len(t.args) >= len(old.args):
                for values in match(pattern, t.head(*t.args[: len(old.args)])):
                    if len(values) == len(unknown) and not any(map(movable, values.values())):
                        yield {x: values[y] for x, y in unknown.items()}


def _rewritten(words: list[App], context: Context) -> Iterator[Fact]:
    """Each word, as equal to itself with one side of an equation in place of the other."""
    for general in context.clauses if words else ():
        if general.role != "hypothesis" or any(x.sort.parts or x.sort.is_finite for x in general.variables):
            continue
        if (both := equated(general.formula)) is None:
            continue
        for w in words:
            for side in (0, 1):
                for values in _occurrences(both[side], general, w) if both[side].free else ():
                    fact = general.instance(values)
                    sides = equated(fact.formula)
                    if sides is not None and (found := _rewrite(w, fact, sides, side)) is not None:
                        yield found


def _rewrite(w: App, fact: Fact, sides: tuple[Term, Term], side: int) -> Fact | None:
    x = Var("~place", sides[0].sort)
    hollow = replaced(w, sides[side], x)
    if x not in hollow.free or movable(w) or hollow is x or sides[side] in guidance.AMBIENT.values():
        return None
    around = abstract([x], hollow)

    def derive() -> Theorem:
        return congruence(around, *sides, fact.theorem)

    return replace(fact, formula=eq(around(sides[0]), around(sides[1])), derive=derive, cost=0.5)
