"""Facts that restate the words of a goal, so that the results of the library can meet them."""

from collections.abc import Iterator
from dataclasses import replace

from fqi_verify.kernel import BOOL, App, Primitive, Term, Theorem, Var, abstract, eq
from fqi_verify.prover.auto.context import Context
from fqi_verify.prover.auto.facts import Fact, law
from fqi_verify.prover.auto.likeness import is_same
from fqi_verify.prover.auto.matching import match
from fqi_verify.prover.auto.products import Values, movable
from fqi_verify.prover.auto.words import name_of, replaced, subterms, word
from fqi_verify.prover.tactics import congruence

MAX_REWRITES = 8

# The words whose arguments the search cannot reach, so that an equation must be put in for it.
_SEALED = ("norm", "variance", "sqrt", "exp", "log", "power", "inverse", "kl", "over_samples", "greedy")
_SEALED += ("@V", "@Q_star", "@d", "@V_from", "@peak", "@recurse")


def companions(goal: Term, context: Context) -> list[Fact]:
    words = dict.fromkeys(w for t, depth in subterms(goal).items() if depth < 2 and (w := word(t)) is not None)
    events = [fact for w in words if name_of(w.head) == "over_samples" for fact in _of_event(w)]
    return [*events, *list(_rewritten([w for w in words if name_of(w.head) in _SEALED], context))[:MAX_REWRITES]]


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
    from fqi_verify.prover.theory import events  # only claims about samples pay for this module

    _, distribution, n, statistic = chance.args
    D = Var("~sample", distribution.sort)
    match statistic(D):
        case App(Primitive("ite"), (event, _, _)) if not movable(chance):
            sorts = (distribution.sort.axes,)
        case _:
            return
    p = abstract([D], event)
    yield law(events.chance_within, distribution, p, n, sorts=sorts)
    yield law(events.chance_complement, distribution, p, n, sorts=sorts)
    for own, denied in ((event, False), (~event, True)):
        closed = _closed(event, denied=denied)
        if not is_same(own, closed):
            fact = law(events.chance_monotone, distribution, abstract([D], own), abstract([D], closed), n, sorts=sorts)
            yield replace(fact, role="cited")
        match closed:
            case App(Primitive("or"), parts):
                yield law(events.chance_of_either, distribution, *(abstract([D], q) for q in parts), n, sorts=sorts)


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
    if x not in hollow.free or movable(w) or hollow is x or name_of(sides[side]) in ("gamma", "P", "r", "d0"):
        return None
    around = abstract([x], hollow)

    def derive() -> Theorem:
        return congruence(around, *sides, fact.theorem)

    return replace(fact, formula=eq(around(sides[0]), around(sides[1])), derive=derive, cost=0.5)
