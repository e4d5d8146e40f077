"""The parts of a term, and some equations that bring its draws into view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

from fqi_verify.inspection import arguments, inside, replaced, word_of
from fqi_verify.kernel import (
    ADD,
    BOOL,
    ITE,
    MUL,
    RANGE_SUM,
    REAL,
    TRUE,
    App,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    detach,
    discharge,
    eq,
    joined,
    lam,
    normal,
    polynomial,
    unused,
    variables,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, larger
from fqi_verify.language.meanings.symbols import recursion
from fqi_verify.prover.auto.knowledge.facts import Fact, Kind, Plan, is_comparison, is_quantified, law
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.places import Place, follows, for_each, lemma, supplied
from fqi_verify.prover.tactics import arith, congruence, for_all, nonlinear, use
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step

_SIZES = ("largest", "smallest", "sup_norm", "l1", "tv", "norm")


def added(parts: Sequence[Term]) -> Term:
    return joined(ADD, parts, Num(0))


def product(c: Fraction | int, atoms: Sequence[Term]) -> Term:
    return joined(MUL, [Num(c)] * (c != 1) + list(atoms), Num(1))


def tidied(t: Term) -> Term:
    """Multiplied out, without the terms that cancel. Each word stays as it was written."""
    return added([product(c, m) for m, c in surface(t).items()])


@cache
def applications(t: Term) -> tuple[App, ...]:
    """Those in a term, the inner ones first. One that is under a binder may mention its variable."""
    found = [u for part in inside(t) for u in applications(part)]
    return tuple(dict.fromkeys([*found, t] if isinstance(t, App) else found))


def written_gap(goal: Term) -> tuple[Kind, Term] | None:
    """A comparison as one with 0, in the words that it was written in."""
    if not is_comparison(goal):
        return None
    if word_of(goal) == "not":
        inner = written_gap(arguments(goal)[0])
        return None if inner is None or inner[0] == "==" else (">" if inner[0] == ">=" else ">=", -inner[1])
    low, high = arguments(goal)
    return ">=" if word_of(goal) == "le" else ">" if word_of(goal) == "lt" else "==", high - low


def as_sum(atom: Term) -> tuple[Sort, Term | None, Term] | None:
    """The sort that a sum runs over, its length if that is a range, and its terms."""
    match opened(atom) if expect.match(atom) else atom:
        case App(Primitive("sum", over), (f,)) if over != OUTCOMES:
            return over, None, f
        case App(Primitive("range_sum"), (n, f)):
            return REAL, n, f
    return None


def summed(length: Term | None, f: Term) -> Term:
    return Primitive("sum", f.sort.parts[0])(f) if length is None else RANGE_SUM(length, f)


def mean_of_sum(measure: Term, length: Term | None, f: Term, v: Var) -> Fact:
    """That the mean of a sum is the sum of the means. The terms f mention the outcome v."""
    i = unused(f.sort.parts[0], f.free, "~term")
    each = abstract([i, v], f(i))
    if length is None:
        return lemma("_mean_of_sum", measure, each, over=[OUTCOMES, i.sort])
    return lemma("_mean_of_range_sum", measure, each, length)


def as_mean(t: Term) -> tuple[Term, Term] | None:
    """The distribution and the function, if t is a mean over the draws."""
    while word_of(t) in ("variance", "covariance") and (body := opened(t)) is not None:
        t = body
    both = expect.match(t)
    return (both[0], both[1]) if both and both[0].sort == MASS.sort and MASS in both[0].free else None


def as_running_maximum(t: Term) -> tuple[Term, Term] | None:
    """The sequence f and the index n, if t is the largest of f(0), ..., f(n)."""
    match t:
        case App(Var("@recurse"), (first, rule, n)) if first.sort == REAL and not t.loose:
            k, x = Var("~round"), Var("~so far")
            both = larger.match(rule(k, x))
            f = both and both[0] is x and abstract([k], replaced(both[1], k + 1, k))
            if isinstance(f, Term) and x not in f.free and f(0) is first:
                return f, normal(n)
    return None


def as_event(t: Term) -> Term | None:
    """The formula of which t is the indicator."""
    return t.args[0] if isinstance(t, App) and t.head is ITE and t.args[1:] == (Num(1), Num(0)) else None


def written_out(t: Term) -> Term:
    while word_of(t) in _SIZES and (body := opened(t)) is not None:
        t = body
    return t


def upper_bounds(goal: Term, v: Var) -> Iterator[tuple[Term, Term]]:
    """Each term in v, and a bound, such that the goal says that the term's mean is at most the bound."""
    said = written_gap(goal)
    gap = surface(said[1]) if said and said[0] == ">=" else {}
    for m, c in gap.items():
        if len(m) == 1 and c < 0 and (mean := as_mean(m[0])) and mean[0] is MASS:
            yield written_out(mean[1](v)), added([product(d / -c, n) for n, d in gap.items() if n != m])


def means_in(t: Term) -> list[App]:
    names = ("expect", "variance", "covariance")
    return [u for u in applications(t) if word_of(u) in names and u.args[0].sort == MASS.sort]


@cache
def with_plain_means(t: Term) -> Term:
    """With each variance over the draws written as a mean."""
    if MASS not in t.free:
        return t
    if isinstance(t, Lam):
        x = unused(t.domain, t.free, "~bound")
        return abstract([x], with_plain_means(t(x)))
    if word_of(t) != "expect" and (mean := as_mean(t)) is not None:
        t = expect(*mean)
    return t.head(*map(with_plain_means, t.args)) if isinstance(t, App) else t


def put(t: Term, equal: Fact) -> Fact:
    """That t keeps its value when the right side of an equation is put for the left."""
    old, new = arguments(equal.formula)
    x = Var("~place", old.sort)
    around = abstract([x], replaced(t, old, x))
    return Fact(eq(around(old), around(new)), lambda: congruence(around, old, new, equal.theorem))


def equations(t: Term, v: Var, place: Place) -> Iterator[Fact]:
    """For parts of a term: the last of n + 1 summands or factors, and a choice of an element."""
    for whole in (u for u in applications(t) if not u.loose):
        ways = (
            (*_last_term(whole), *_by_cases(whole, place), *_factors(whole), *_opened(whole, v))
            if v in whole.free
            else ()
        )
        for fact in (*ways, *_reweighted(whole, place)) if v in whole.free or v not in t.free else ():
            if (equal := place.granted(fact, level=0)) is not None:
                yield equal


def _last_term(whole: App) -> Iterator[Fact]:
    match whole:
        case App(Primitive("range_sum"), (n, f)) if polynomial(n).get((), 0) > 0:
            yield _about(whole, lemma("range_sum_successor", f, normal(n - 1)))
        case App(Var("@recurse"), (Num(), rule, App(Primitive("ite"), (_, n, _)))):
            i = Var("~factor")
            if normal(n) is Num(0) and word_of(step := rule(i, 1)) == "mul":
                yield _about(whole, lemma("_product_empty", abstract([i], arguments(step)[1])))
            if polynomial(n).get((), 0) > 0 and word_of(step := rule(i, 1)) == "mul":
                fact = lemma("_product_successor", abstract([i], arguments(step)[1]), normal(n - 1))
                yield from [_about(whole, fact)] * is_same(arguments(fact.formula)[0], whole)
        case App(Var("@recurse"), parts) if whole.sort == REAL and parts[0].sort.result == REAL:
            yield from _next_element(whole, *parts)


def _next_element(whole: Term, first: Term, rule: Term, n: Term, *at: Term) -> Iterator[Fact]:
    """A recursion that reads the draws, by its rule."""
    if normal(n) is Num(0):
        fact, value = law(recursion_start, first, rule, sorts=(first.sort.axes,)), first
    elif polynomial(n).get((), 0) > 0 and not as_running_maximum(whole):
        fact = law(recursion_step, first, rule, before := normal(n - 1), sorts=(first.sort.axes,))
        value = rule(before, recursion(first.sort)(first, rule, before))
    else:
        return
    yield replace(fact, formula=eq(whole, value(*at)), derive=lambda: use(fact.theorem, *at))


def _opened(whole: App, v: Var) -> Iterator[Fact]:
    """A draw at a random index, a squared norm, a maximum below a level, and an exponential of draws."""
    match whole:
        case App(Var() as drawn, (at, last)) if last is v and at.sort.is_finite and word_of(at) == "argmax":
            if whole.sort == REAL:
                yield lemma("_at_a_random_index", lam([at.sort], lambda k: drawn(k, v)), at, over=[at.sort])
        case App(Primitive("mul" | "power"), (_, _)):
            for x in (x for m in surface(whole) for x in m if m.count(x) > 1):
                if word_of(x) == "euclidean_norm" and len(axes := arguments(x)[0].sort.axes) == 1:
                    square = lemma("_squared_length", arguments(x)[0], over=axes)
                    if len(terms := surface(whole)) == 1:
                        [(m, c)] = terms.items()
                        rest = product(c, [*(a for a in m if a is not x), *[x] * (m.count(x) - 2)])
                        yield _about(whole, put(rest * (x * x), square))
        case App(Primitive("ite"), (App(Primitive("le"), (top, c)), _, _)) if v not in c.free:
            if as_event(whole) is not None and (found := as_running_maximum(top)):
                yield _about(whole, lemma("_maximum_stays_below", *found, c))
        case App(Primitive("ite"), (p, x, no)) if no is Num(0) and is_quantified(p) and x is not Num(1):
            yield Fact(eq(whole, x * ITE(p, 1, 0)), lambda: use(_laws()[4], p, x))
        case App(Primitive("exp"), (x,)) if not any(u.loose and v in u.free for u in applications(x)):
            parts = [product(c, m) for m, c in surface(x).items() if any(v in a.free for a in m)]
            if len(parts) > 1:
                yield _about(whole, lemma("exp_add", parts[0], tidied(x - parts[0])))


def _about(whole: Term, fact: Fact) -> Fact:
    return fact.hence(eq(whole, arguments(fact.formula)[1]))


def _by_cases(whole: App, place: Place) -> Iterator[Fact]:
    """A number that reads `x if c else y`, for elements x and y, is one number if c and else another."""
    for choice in (u for u in applications(whole) if word_of(u) == "argmax" and not u.loose):
        inner, y = place.fresh(choice.sort)
        match as_event(choice.args[0](y)) if whole.sort == REAL else None:
            case App(Primitive("and"), (App(Primitive("implies"), (test, yes)), App(_, (_, no)))):
                options = [x for p in (yes, no) if word_of(p) == "eq" for x in arguments(p) if x is not y]
                rules = [lemma("_sole_maximiser", choice.args[0], x, over=[y.sort]) for x in options]
                cases = list(zip(rules, (test, ~test), strict=False))
                plans = [inner.assuming(p).opening(rule.premises[-1], Place.plainly) for rule, p in cases]
                if len(found := list(filter(None, plans))) == 2 and y not in test.free:
                    both = [put(whole, supplied(rule, plan)) for rule, plan in zip(rules, found, strict=True)]
                    yield either(whole, test, *both)


def _reweighted(whole: App, place: Place) -> Iterator[Fact]:
    """A change of measure: the mean of something over its own weights is the plain sum of that thing."""
    if word_of(whole) != "expect" or len(whole.args[0].sort.axes) > 1 or (total := as_sum(whole)) is None:
        return
    inner, z = place.fresh(total[0])
    (m, c), *others = surface(whole.args[1](z)).items() or [((), 0)]
    own = [a for a in m if word_of(a) == "inverse" and is_same(arguments(a)[0], whole.args[0](z))]
    simpler = abstract([z], product(c, [a for a in m if a not in own]))
    if len(own) != 1 or others:
        return
    weight, rest = whole.args[0](z), [a for a in m if a not in own]
    cancels = lemma("_weight_cancels", weight, simpler(z))
    nowhere = inner.assuming(eq(weight, 0))
    if (plan := inner.prove(weight > 0, 0)) is not None:
        premise = partial(_arith, cancels.premises[0], plan)
    elif found := next(((a, plan) for a in rest if (plan := nowhere.prove(eq(a, 0), 1, 0.05))), None):
        premise = partial(_zero_factor, cancels.premises[0], weight, simpler(z), *found)
    else:
        return
    each = supplied(cancels, premise).derive
    rule = lemma("sum_congruence", total[2], simpler, over=[z.sort])
    yield _about(whole, supplied(rule, for_each(z, TRUE, each)))


def _arith(goal: Term, plan: Plan) -> Theorem:
    return arith(goal, plan())


def _zero_factor(goal: Term, weight: Term, t: Term, factor: Term, plan: Plan) -> Theorem:
    zero = put(t, Fact(eq(factor, 0), plan))
    return arith(goal, discharge(zero.theorem, eq(weight, 0)))


def _factors(whole: App) -> Iterator[Fact]:
    """The indicator of two events is a product. An equation in it then picks one term of a sum."""
    match as_event(whole):
        case App(Primitive("and"), (p, q)) if word_of(p) == "eq" and arguments(p)[0].sort.is_finite:
            yield indicator_of_both(p, q)
        case App(Primitive("and"), (p, q)) if is_quantified(p & q):
            yield indicator_of_both(p, q)
        case App(Primitive("or"), (p, q)):
            a, b = ITE(p, 1, 0), ITE(q, 1, 0)
            yield follows(eq(whole, a + b - a * b), indicator_of_both(p, q))
        case App(Primitive("not"), (p,)) if is_quantified(p) or word_of(p) == "eq":
            yield follows(eq(whole, 1 - ITE(p, 1, 0)))


def indicator_of_both(p: Term, q: Term) -> Fact:
    return Fact(eq(ITE(p & q, 1, 0), ITE(p, 1, 0) * ITE(q, 1, 0)), lambda: use(_laws()[1], p, q))


def decided(t: Term, holds: bool) -> Fact:
    """That `x if c else y` is x, assuming c, or is y, assuming that c fails."""
    test, x, y = arguments(t)
    case = assume(test if holds else ~test)
    return Fact(eq(t, x if holds else y), lambda: use(_laws()[2 if holds else 3], test, x, y, case))


def chosen(t: Term, place: Place) -> Fact | None:
    """That `x if c else y` is x, if c is plain."""
    fact, test = decided(t, True), arguments(t)[0]
    plan = place.plainly(test)
    return plan and Fact(fact.formula, lambda: detach(discharge(fact.theorem, test), plan()))


def either(t: Term, test: Term, yes: Fact, no: Fact) -> Fact:
    x, y = (arguments(fact.formula)[1] for fact in (yes, no))

    def derive() -> Theorem:
        return use(_laws()[0], test, t, x, y, discharge(yes.theorem, test), discharge(no.theorem, ~test))

    return Fact(eq(t, ITE(test, x, y)), derive)


@cache
def _laws() -> list[Theorem]:
    (p, q), (t, x, y) = variables("p q", BOOL), variables("t x y")
    return [
        for_all([p, t, x, y], nonlinear((p >> eq(t, x)) >> ((~p >> eq(t, y)) >> eq(t, ITE(p, x, y))))),
        for_all([p, q], nonlinear(eq(ITE(p & q, 1, 0), ITE(p, 1, 0) * ITE(q, 1, 0)))),
        for_all([p, x, y], nonlinear(p >> eq(ITE(p, x, y), x))),
        for_all([p, x, y], nonlinear(~p >> eq(ITE(p, x, y), y))),
        for_all([p, x], nonlinear(eq(ITE(p, x, 0), x * ITE(p, 1, 0)))),
    ]
