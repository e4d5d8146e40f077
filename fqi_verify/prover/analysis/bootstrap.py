"""The facts that first unfold `eventually`, `limit` and `slope`. All others are claims of the library."""

from collections.abc import Callable, Sequence
from functools import partial

from fqi_verify.kernel import (
    BOOL,
    FALSE,
    NAT,
    REAL,
    Num,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    axiom,
    choose,
    detach,
    discharge,
    eq,
    exists,
    forall,
    function,
    lam,
    maximum,
    variables,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings.analysis import SEQUENCE, along, eventually, has_slope, tends_to
from fqi_verify.language.meanings.definitions import always, larger
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.tactics import arith, every, exhibit, induction, obtain, split, suppose, use
from fqi_verify.prover.theory.writing import cite, declare

PROPERTY = function(REAL, BOOL)

p, q = variables("p q", PROPERTY)
x, g = variables("x g", SEQUENCE)
c, v = variables("c v")


def of_n(body: Callable[[Term], Term]) -> Term:
    return lam([REAL], body)


def _from(start: Term, holds: Term) -> Term:
    return always(of_n(lambda n: (start <= n) >> holds(n)))


def _always(holds: Term, facts: Callable[[Term, Theorem], Sequence[Theorem]]) -> Theorem:
    each = every([REAL], lambda n: suppose(NAT(n), lambda nat: arith(holds(n), *facts(n, nat), nat)))
    return arith(always(holds), each)


def _beyond(start: Term, holds: Term, facts: Callable[[Term, Theorem], Sequence[Theorem]]) -> Theorem:
    """|- eventually(holds), from facts about a natural n that give holds(n) if n >= start."""
    theorem = _always(of_n(lambda n: (start <= n) >> holds(n)), facts)
    return arith(eventually(holds), exhibit(lambda at: _from(at, holds), start, theorem))


@Helper
def eventually_of_always() -> Declaration:
    return declare(
        [p], [always(p)], eventually(p), lambda: _beyond(Num(0), p, lambda n, _: [use(assume(always(p)), n)])
    )


@Helper
def eventually_large() -> Declaration:
    large = of_n(lambda n: c <= n)
    return declare([c], [], eventually(large), lambda: _beyond(c, large, lambda *_: []))


@Helper
def eventually_detached() -> Declaration:
    gives, goal = eventually(of_n(lambda n: p(n) >> q(n))), eventually(q)

    def both(a: Var, first: Theorem, b: Var, second: Theorem) -> Theorem:
        return _beyond(larger(a, b), q, lambda n, _: [use(first, n), use(second, n)])

    def proof() -> Theorem:
        return obtain(
            assume(gives),
            goal,
            lambda a, one: obtain(assume(eventually(p)), goal, lambda b, two: both(a, one, b, two)),
        )

    return declare([p, q], [gives, eventually(p)], goal, proof)


@Helper
def eventually_everywhere(K: Sort) -> Declaration:
    """The latest of finitely many starts serves them all."""
    each = Var("p", function(K, PROPERTY))
    premise, holds = (
        forall([K], lambda k: eventually(each(k))),
        of_n(lambda n: forall([K], lambda k: each(k, n))),
    )
    starts = lam([K], lambda k: choose(REAL, lambda at: _from(at, each(k))))
    latest = maximum([K], starts)

    def at(n: Term, nat: Theorem, k: Term) -> Theorem:
        chosen = obtain(
            use(assume(premise), k),
            _from(starts(k), each(k)),
            lambda start, h: use(axiom("choice"), lambda at: _from(at, each(k)), start, h),
        )
        return arith(
            each(k, n), use(chosen, n, nat), use(axiom("maximum", K), starts, k), assume(latest <= n)
        )

    def facts(n: Term, nat: Theorem) -> list[Theorem]:
        return [discharge(every([K], lambda k: at(n, nat, k)), latest <= n)]

    return declare([each], [premise], eventually(holds), lambda: _beyond(latest, holds, facts))


def keeps_up(g: Term, c: Term) -> Term:
    return of_n(lambda n: NAT(g(n)) & (n <= g(n) + c))


@Helper
def eventually_along() -> Declaration:
    """What holds in the end does so along indices that keep up with n."""
    paced, goal = eventually(keeps_up(g, c)), eventually(along(g, p))

    def both(a: Var, first: Theorem, b: Var, second: Theorem) -> Theorem:
        return _beyond(larger(a, b + c), along(g, p), lambda n, _: [use(first, n), use(second, g(n))])

    def proof() -> Theorem:
        return obtain(
            assume(paced),
            goal,
            lambda a, one: obtain(assume(eventually(p)), goal, lambda b, two: both(a, one, b, two)),
        )

    return declare([p, g, c], [eventually(p), paced], goal, proof)


def _shifted(k: Term) -> Term:
    return NAT(k) & always(of_n(lambda n: p(n + k)))


@Helper
def eventually_shifted() -> Declaration:
    goal = exists([REAL], _shifted)

    def past(start: Var, holds: Theorem) -> Theorem:
        def at(k: Var, large: Theorem) -> Theorem:
            later = _always(of_n(lambda n: p(n + k)), lambda n, _: [use(holds, n + k), large])
            return exhibit(_shifted, k, later, large)

        return obtain(use(axiom("archimedes"), start), goal, at)

    return declare([p], [eventually(p)], goal, lambda: obtain(assume(eventually(p)), goal, past))


@Helper
def eventually_constant() -> Declaration:
    b = Var("b", BOOL)
    premise = eventually(of_n(lambda _: b))

    def proof() -> Theorem:
        later = use(eventually_shifted(), lambda _: b, assume(premise))
        return obtain(later, b, lambda _, h: arith(b, use(split(h)[1], 0)))

    return declare([b], [premise], b, proof)


@Helper
def limit_chosen() -> Declaration:
    def proof() -> Theorem:
        return use(axiom("choice"), lambda y: tends_to(x, y), v, assume(tends_to(x, v)))

    return declare([x, v], [tends_to(x, v)], analysis.converges(x), proof)


def rises_below(x: Term, c: Term) -> Term:
    return of_n(lambda n: (x(n) <= x(n + 1)) & (x(n) <= c))


@Helper
def bounded_increasing() -> Declaration:
    """It tends to the least upper bound of its tail."""
    premise, goal = eventually(rises_below(x, c)), analysis.converges(x)

    def from_index(k: Var, tail: Theorem) -> Theorem:
        natural, each = split(tail)

        def reached(y: Term) -> Term:
            return exists([REAL], lambda m: NAT(m) & (y <= x(m + k)))

        def member(m: Term, *facts: Theorem) -> Theorem:
            return exhibit(lambda i: NAT(i) & (x(m + k) <= x(i + k)), m, *facts)

        def bounded(b: Term, at: Callable[[Term, Theorem], Theorem]) -> Theorem:
            def below(y: Var, known: Theorem) -> Theorem:
                return obtain(known, y <= b, lambda m, h: arith(y <= b, h, at(m, arith(NAT(m), h))))

            return every([REAL], lambda y: suppose(reached(y), partial(below, y)))

        def close(s: Var, least: Theorem, eps: Var, positive: Theorem) -> Theorem:
            near, (upper, smallest) = of_n(lambda n: abs(x(n) - s) <= eps), split(least)
            never = assume(~eventually(near))

            def low(m: Term, nat: Theorem) -> Theorem:
                start = arith(x(m + k) <= x(m + k))
                rises = induction(
                    lambda i: x(m + k) <= x(m + i + k),
                    start,
                    lambda i, whole, h: arith(
                        x(m + k) <= x(m + i + 1 + k), h, use(each, m + i, [nat, whole])
                    ),
                )

                def facts(n: Term, whole: Theorem) -> list[Theorem]:
                    known = [assume(m + k <= n), nat, natural, whole]
                    top = use(upper, x(n), member(n - k, *known))
                    within = arith(near(n), top, use(rises, n - m - k, known), assume(s - eps < x(m + k)))
                    return [discharge(within, m + k <= n)]

                late = discharge(_beyond(m + k, near, facts), s - eps < x(m + k))
                return arith(x(m + k) <= s - eps, late, never)

            absurd = arith(FALSE, use(smallest, s - eps, bounded(s - eps, low)), positive)
            return arith(eventually(near), discharge(absurd, ~eventually(near)))

        def at_the_top(s: Var, least: Theorem) -> Theorem:
            tends = every([REAL], lambda eps: suppose(eps > 0, partial(close, s, least, eps)))
            return use(limit_chosen(), x, s, tends)

        top = use(axiom("completeness"), reached, x(k), c, member(Num(0)), bounded(c, partial(use, each)))
        return obtain(top, goal, at_the_top)

    def proof() -> Theorem:
        return obtain(use(eventually_shifted(), rises_below(x, c), assume(premise)), goal, from_index)

    return declare([x, c], [premise], goal, proof)


@Helper
def slope_found() -> Declaration:
    """A derivative is unique, as there is a probe within the domain."""
    premise, slope = has_slope(p, x, v), analysis.slope(p, x)
    goal = analysis.differentiable(p, x) & eq(slope, v)

    def probe(k: Term | int) -> Term:
        return of_n(lambda n: 1 / (n + k + 1))

    def vanishes(k: Term | int, *facts: Theorem) -> Theorem:
        return cite(results()["reciprocals_vanish"], k, *facts)

    def proof() -> Theorem:
        chosen = use(axiom("choice"), lambda d: has_slope(p, x, d), v, assume(premise))
        (near, mine), (_, other) = split(assume(premise)), split(chosen)
        inside = use(split(near)[-1], probe(0), vanishes(0))

        def at(k: Var, later: Theorem) -> Theorem:
            limits = [use(each, probe(k), [vanishes(k, later), later]) for each in (other, mine)]
            quotients = analysis.quotients(x, probe(k))
            return arith(goal, chosen, cite(results()["limit_unique"], quotients, slope, v, *limits))

        return obtain(use(eventually_shifted(), along(probe(0), p), inside), goal, at)

    return declare([p, x, v], [premise], goal, proof)


def together(holds: Term, facts: Sequence[tuple[Term, Theorem]], each: Theorem) -> Theorem:
    """|- eventually(holds), from some eventually(p), and that at each natural those p give `holds`."""

    def given(rest: Sequence[tuple[Term, Theorem]]) -> Term:
        return of_n(lambda n: rest[0][0](n) >> given(rest[1:])(n)) if rest else holds

    theorem = use(eventually_of_always(), given(facts), arith(always(given(facts)), each))
    for i, (known, fact) in enumerate(facts):
        theorem = use(eventually_detached(), known, given(facts[i + 1 :]), theorem, fact)
    return theorem


def put_back(context: Term, a: Term, b: Term, equal: Theorem, holds: Theorem) -> Theorem:
    """|- context(a), from a == b and context(b)."""
    suffices = lam([a.sort], lambda z: context(z) >> context(a))
    trivial = discharge(assume(context(a)), context(a))
    return detach(use(axiom("substitution", a.sort), suffices, a, b, equal, trivial), holds)
