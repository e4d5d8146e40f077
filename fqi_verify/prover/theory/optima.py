"""What first unfolds a supremum, a maximum under a condition, and the integer part"""

from fqi_verify.kernel import (
    BOOL,
    ITE,
    NAT,
    REAL,
    Sort,
    Term,
    Theorem,
    Var,
    argmax,
    assume,
    axiom,
    eq,
    exists,
    forall,
    function,
    lam,
    total,
    variables,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import optima
from fqi_verify.language.meanings.optima import has_maximum, has_supremum, is_upper_bound, is_whole, supremum
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.tactics import arith, every, exhibit, induction, obtain, split, suppose, use
from fqi_verify.prover.theory.writing import declare

x, y, c = variables("x y c")


def _over(K: Sort) -> tuple[Var, Var]:
    return Var("member", function(K, BOOL)), Var("f", function(K, REAL))


@Helper
def supremum_is_least(K: Sort) -> Declaration:
    """The supremum is an upper bound, and no other is smaller"""
    member, f = _over(K)
    goal = optima.is_supremum(member, f, supremum(member, f))
    is_value = lam([REAL], lambda z: exists([K], lambda k: member(k) & eq(z, f(k))))

    def as_value(k: Term, inside: Theorem) -> Theorem:
        return exhibit(lambda j: member(j) & eq(f(k), f(j)), k, inside)

    def of_values(b: Term, bound: Theorem) -> Theorem:
        def below(z: Term, known: Theorem) -> Theorem:
            return obtain(known, z <= b, lambda k, fact: arith(z <= b, fact, use(bound, k)))

        return every([REAL], lambda z: suppose(is_value(z), lambda known: below(z, known)))

    def least(s: Var, fact: Theorem) -> Theorem:
        bounds, smallest = split(fact)
        upper = every([K], lambda k: suppose(member(k), lambda h: use(bounds, f(k), as_value(k, h))))
        lower = every(
            [REAL],
            lambda b: suppose(is_upper_bound(member, f, b), lambda h: use(smallest, b, of_values(b, h))),
        )
        return use(axiom("choice", REAL), lambda z: optima.is_supremum(member, f, z), s, [upper, lower])

    def proof() -> Theorem:
        some, bounded = split(assume(has_supremum(member, f)))

        def complete(k: Var, inside: Theorem, b: Var, bound: Theorem) -> Theorem:
            exists_least = use(
                axiom("completeness"), is_value, f(k), b, as_value(k, inside), of_values(b, bound)
            )
            return obtain(exists_least, goal, least)

        return obtain(
            some, goal, lambda k, h: obtain(bounded, goal, lambda b, bound: complete(k, h, b, bound))
        )

    return declare([member, f], [has_supremum(member, f)], goal, proof)


@Helper
def supremum_is_bound(K: Sort) -> Declaration:
    """No member is above the supremum"""
    member, f = _over(K)
    bounded = has_supremum(member, f)
    goal = is_upper_bound(member, f, supremum(member, f))
    return declare(
        [member, f], [bounded], goal, lambda: use(supremum_is_least(K), member, f, assume(bounded))
    )


@Helper
def supremum_below(K: Sort) -> Declaration:
    """What bounds each of some members bounds their supremum"""
    member, f = _over(K)
    premises = [exists([K], member), is_upper_bound(member, f, c)]

    def proof() -> list[Theorem]:
        some, bound = map(assume, premises)
        bounded = arith(
            has_supremum(member, f), some, exhibit(lambda b: is_upper_bound(member, f, b), c, bound)
        )
        return [use(split(use(supremum_is_least(K), member, f, bounded))[1], c, bound), bounded]

    return declare([member, f, c], premises, (supremum(member, f) <= c) & has_supremum(member, f), proof)


@Helper
def maximum_is_supremum(K: Sort) -> Declaration:
    """The best member gives the supremum"""
    member, f = _over(K)
    best = optima.maximiser(member, f)
    goal = has_supremum(member, f) & member(best) & eq(supremum(member, f), f(best))

    def proof() -> list[Theorem]:
        def chosen(k: Var, fact: Theorem) -> Theorem:
            return use(axiom("choice", K), lambda j: optima.is_best(member, f, j), k, fact)

        is_best = obtain(assume(has_maximum(member, f)), optima.is_best(member, f, best), chosen)
        below = use(supremum_below(K), member, f, f(best), exhibit(member, best, is_best), is_best)
        return [is_best, below, use(supremum_is_bound(K), member, f, below, best)]

    return declare([member, f], [has_maximum(member, f)], goal, proof)


@Helper
def bound_is_attained(K: Sort) -> Declaration:
    """A member that reaches an upper bound is a best one"""
    member, f = _over(K)
    premises = [exists([K], lambda k: member(k) & (c <= f(k))), is_upper_bound(member, f, c)]

    def best(k: Var, fact: Theorem) -> Theorem:
        beats = every([K], lambda j: arith(member(j) >> (f(j) <= f(k)), fact, use(assume(premises[1]), j)))
        return exhibit(lambda j: optima.is_best(member, f, j), k, fact, beats)

    goal = has_maximum(member, f)
    return declare([member, f, c], premises, goal, lambda: obtain(assume(premises[0]), goal, best))


@Helper
def naturals_have_maximum(K: Sort) -> Declaration:
    """Some natural numbers that have a bound have a largest"""
    member, f = _over(K)
    premises = [exists([K], member), is_upper_bound(member, f, c), forall([K], lambda k: NAT(f(k)))]
    goal, top = has_maximum(member, f), supremum(member, f)

    def proof() -> Theorem:
        some, bound, natural = map(assume, premises)
        bounded = use(supremum_below(K), member, f, c, some, bound)
        bounds, least = split(use(supremum_is_least(K), member, f, bounded))
        near = arith(~is_upper_bound(member, f, top - 1), use(least, top - 1))

        def best(k: Var, fact: Theorem) -> Theorem:
            def beaten(j: Term) -> Theorem:
                return arith(
                    member(j) >> (f(j) <= f(k)), fact, use(bounds, j), use(natural, j), use(natural, k)
                )

            return exhibit(lambda j: optima.is_best(member, f, j), k, fact, every([K], beaten))

        return obtain(arith(exists([K], lambda k: ~(member(k) >> (f(k) <= top - 1))), near), goal, best)

    return declare([member, f, c], premises, goal, proof)


def among(largest: bool, member: Term, f: Term) -> Term:
    """The extreme of f over the members of a finite set, as the language writes it."""
    top, bottom = (defs.largest, defs.smallest) if largest else (defs.smallest, defs.largest)
    return top(lam(f.sort.axes, lambda k: ITE(member(k), f(k), bottom(f))))


def _extreme_among(largest: bool, K: Sort) -> Declaration:
    member, f = _over(K)
    sign = 1 if largest else -1
    some, whole = exists([K], member), among(largest, member, f)

    def is_extreme(k: Term) -> Term:
        beats = forall([K], lambda j: member(j) >> ((f(j) <= f(k)) if largest else (f(k) <= f(j))))
        return member(k) & eq(whole, f(k)) & beats

    def proof() -> Theorem:
        g = lam([K], lambda k: sign * ITE(member(k), f(k), (defs.smallest if largest else defs.largest)(f)))
        top, opposite = argmax(g), lam([K], lambda k: -sign * f(k))

        def laws(k: Term) -> list[Theorem]:
            return [use(axiom("maximum", K), g, k), use(axiom("maximum", K), opposite, k)]

        def at(k: Term, inside: Theorem, *facts: Theorem) -> Theorem:
            known = [inside, *facts, *laws(k), *laws(top)]
            order = lam([K], lambda j: (f(j) <= f(k)) if largest else (f(k) <= f(j)))
            beats = every([K], lambda j: arith(member(j) >> order(j), *known, *laws(j)))
            return exhibit(is_extreme, k, beats, *known)

        def either(k: Var, inside: Theorem) -> Theorem:
            cases = (
                suppose(member(top), lambda h: at(top, h)),
                suppose(~member(top), lambda h: at(k, inside, h)),
            )
            return arith(exists([K], is_extreme), *cases)

        return obtain(assume(some), exists([K], is_extreme), either)

    return declare([member, f], [some], exists([K], is_extreme), proof)


@Helper
def largest_among(K: Sort) -> Declaration:
    """A maximum under a condition is attained where that holds"""
    return _extreme_among(True, K)


@Helper
def smallest_among(K: Sort) -> Declaration:
    """So is a minimum"""
    return _extreme_among(False, K)


@Helper
def indicator_of_all(K: Sort) -> Declaration:
    """The indicator of an `all` is at most each of its own, and falls short of 1 by at most what they do"""
    member, k = _over(K)[0], Var("k", K)
    whole, missing = forall([K], member), lam([K], lambda j: 1 - defs.indicator(member(j)))
    goal = (defs.indicator(whole) <= defs.indicator(member(k))) & (
        1 - defs.indicator(whole) <= total([K], missing)
    )

    def proof() -> list[Theorem]:
        signs = every([K], lambda j: arith(missing(j) >= 0))

        def counted(j: Var, fact: Theorem) -> Theorem:
            return arith(
                total([K], missing) >= 1, fact, use(results()["term_le_sum"]((K,)), missing, j, signs)
            )

        return [
            suppose(whole, lambda h: use(h, k)),
            suppose(~whole, lambda h: obtain(h, total([K], missing) >= 1, counted)),
            use(axiom("sum_nonnegative", K), missing, signs),
        ]

    return declare([member, k], [], goal, proof)


@Helper
def floor_is_whole() -> Declaration:
    """floor(x) <= x < floor(x) + 1, and it is an integer"""
    goal = optima.is_floor(x, optima.floor(x))

    def from_below(m: Var, reaches: Theorem) -> Theorem:
        def holds(k: Term) -> Term:
            return (x + m < k) >> goal

        def step(k: Var, natural: Theorem, earlier: Theorem) -> Theorem:
            chosen = use(axiom("choice", REAL), lambda n: optima.is_floor(x, n), k - m)
            return arith(holds(k + 1), natural, earlier, reaches, chosen, _distance(k, m, natural, reaches))

        each = induction(holds, arith(holds(x * 0), reaches), step)
        above = use(axiom("archimedes"), x + m + 1)
        return obtain(above, goal, lambda k, fact: arith(goal, fact, use(each, k, fact)))

    return declare([x], [], goal, lambda: obtain(use(axiom("archimedes"), -x), goal, from_below))


def _distance(a: Term, b: Term, *facts: Theorem) -> Theorem:
    return arith(is_whole(a - b), *facts, use(axiom("naturals"), a, b), use(axiom("naturals"), b, a))


@Helper
def whole_numbers() -> Declaration:
    """Integers are closed under sums and products"""
    signed = [(a, b) for a in (x, -x) for b in (y, -y)]

    def proof() -> list[Theorem]:
        return [use(axiom("naturals"), *pair) for a, b in signed for pair in ((a, b), (b, a))]

    return declare([x, y], [is_whole(x), is_whole(y)], is_whole(x + y) & is_whole(x * y), proof)


@Helper
def whole_is_natural() -> Declaration:
    """An integer above -1 is natural"""
    laws = ((x, x), (0, -x), (-x, -x))
    goal = NAT(x) & (x >= 0)
    return declare([x], [is_whole(x), x > -1], goal, lambda: [use(axiom("naturals"), *pair) for pair in laws])
