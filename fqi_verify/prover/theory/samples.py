"""Means over a sample of n independent draws, from their definition as an iterated expectation.

`over_samples` draws one outcome at a time and keeps the counts so far. With i draws still to come, the mean
of a statistic is a function u(i, counts), and u(i + 1, counts) = E u(i, counts + point(x)). That recursion
has one solution, so each identity here is proved by writing the solution down.
"""

from collections.abc import Callable

from fqi_verify.kernel import (
    EXP,
    INVERSE,
    NAT,
    REAL,
    App,
    Operand,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    forall,
    function,
    lam,
    total,
    unfold,
    variables,
)
from fqi_verify.language.meanings.definitions import (
    constant,
    expect,
    is_distribution,
    is_dominated,
    point,
    pointwise,
    variance,
)
from fqi_verify.language.meanings.symbols import over_samples
from fqi_verify.prover.library import Declaration, Result, results
from fqi_verify.prover.tactics import every, split, suppose, use
from fqi_verify.prover.theory.exponential import exp_add, exp_zero
from fqi_verify.prover.theory.ranges import induct, power_successor
from fqi_verify.prover.theory.reals import cancelled, inverse_positive, times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.sums import expect_point, nonnegative, summed
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, functions, hence, inside, prove

n, a, b, c = variables("n a b c")


def sampling(law: Term) -> list[Term]:
    """The premises of every result about n draws from `law`."""
    return [is_distribution(law), NAT(n), n >= 1]


def mean_of(law: Term, statistic: Callable[[Term], Operand]) -> Term:
    return over_samples(law, n, lam([law.sort], statistic))


def is_empirical(D: Term, law: Term) -> Term:
    return is_distribution(D) & is_dominated(D, law)


def _remaining(law: Term, statistic: Term) -> Term:
    """The function u of the draws to come and the counts so far."""
    whole = unfold(over_samples(law, n, statistic))
    assert isinstance(whole, App)
    return whole.head(*whole.args[:2])


def _one_more(counts: Term, *x: Term) -> Term:
    return pointwise(lambda old, new: old + new, counts, point(*x))


def _frequencies(counts: Term) -> Term:
    return pointwise(lambda count: count / n, counts)


def _equation(u: Term, counts: Term, i: Term | None = None, *facts: Theorem) -> Theorem:
    """The value of u = `_remaining(...)` at 0, or with i at i + 1."""
    assert isinstance(u, App)
    if i is None:
        return use(cite(recursion_start, *u.args), counts)
    return use(cite(recursion_step, *u.args, i, *facts), counts)


@Result
def _sample_solution(X: Axes) -> Declaration:
    """the mean over samples is any u(n, 0) that solves its recursion"""
    [law] = functions("law", X)
    f, u = Var("f", function(law.sort, REAL)), Var("u", function(REAL, law.sort, REAL))
    true = _remaining(law, f)

    def averaged(rest: Term, counts: Term) -> Term:
        return expect(law, lam(X, lambda *x: rest(_one_more(counts, *x))))

    ends = forall([law.sort], lambda counts: eq(u(0, counts), f(_frequencies(counts))))
    goes = forall([REAL, law.sort], lambda i, counts: NAT(i) >> eq(u(i + 1, counts), averaged(u(i), counts)))

    def step(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        def at(counts: Term) -> list[Theorem]:
            same = inside(lambda rest: averaged(rest, counts), known)
            return [same, _equation(true, counts, i, nat), use(assume(goes), i, counts, nat)]

        return prove(eq(true(i + 1), u(i + 1)), at)

    def proof() -> Theorem:
        def base(counts: Term) -> list[Theorem]:
            return [_equation(true, counts), use(assume(ends), counts)]

        return use(induct(lambda i: eq(true(i), u(i)), n, base, step), constant(X, 0))

    return declare([law, f, u, n], [NAT(n), ends, goes], eq(mean_of(law, f), u(n, constant(X, 0))), proof)


def _solved(
    law: Term,
    statistic: Callable[[Term], Operand],
    u: Callable[[Term, Term], Operand],
    ends: Callable[[Term], Facts],
    goes: Callable[[Term, Term, Theorem], Facts],
) -> Theorem:
    """|- mean_of(law, statistic) == u(n, 0). `ends(counts)` and `goes(i, counts, nat)` give its equations."""
    f, solution = lam([law.sort], statistic), lam([REAL, law.sort], u)

    def recurs(i: Term, counts: Term) -> Theorem:
        after = lam(law.sort.axes, lambda *x: solution(i, _one_more(counts, *x)))
        equation = eq(solution(i + 1, counts), expect(law, after))
        return suppose(NAT(i), lambda nat: prove(equation, lambda: goes(i, counts, nat)))

    last = prove(forall([law.sort], lambda counts: eq(solution(0, counts), f(_frequencies(counts)))), ends)
    return cite(_sample_solution, law, f, solution, n, last, every([REAL, law.sort], recurs))


@Result
def sample_constant(X: Axes) -> Declaration:
    """the mean of a constant c over samples is c"""
    [law] = functions("law", X)

    def proof() -> Theorem:
        return _solved(
            law,
            lambda _: c,
            lambda *_: c,
            lambda _: [],
            lambda *_: cite(results()["expect_constant"], law, c),
        )

    return declare([law, c, n], sampling(law), eq(mean_of(law, lambda _: c), c), proof)


@Result
def sample_linear(X: Axes) -> Declaration:
    """the mean over samples of a * f + b * g is a times that of f plus b times that of g"""
    [law] = functions("law", X)
    f, g = functions("f g", (law.sort,))
    u, v = _remaining(law, f), _remaining(law, g)

    def both(D: Term) -> Term:
        return a * f(D) + b * g(D)

    def equations(counts: Term, i: Term | None = None, *facts: Theorem) -> list[Theorem]:
        return [times(_equation(part, counts, i, *facts), weight) for part, weight in [(u, a), (v, b)]]

    def proof() -> Theorem:
        return _solved(
            law,
            both,
            lambda i, counts: a * u(i, counts) + b * v(i, counts),
            lambda counts: equations(counts),
            lambda i, counts, nat: equations(counts, i, nat),
        )

    goal = eq(mean_of(law, both), a * mean_of(law, f) + b * mean_of(law, g))
    return declare([law, f, g, a, b, n], [NAT(n)], goal, proof)


@Result
def sample_sum(X: Axes, Y: Axes) -> Declaration:
    """the mean over samples of a finite sum is the sum of the means"""
    [law] = functions("law", X)
    [f] = functions("f", (*Y, law.sort))

    def whole(D: Term) -> Term:
        return total(Y, lambda *y: f(*y, D))

    def proof() -> Theorem:
        return _solved(
            law,
            whole,
            lambda i, counts: total(Y, lambda *y: _remaining(law, f(*y))(i, counts)),
            lambda counts: summed(Y, lambda *y: _equation(_remaining(law, f(*y)), counts)),
            lambda i, counts, nat: summed(Y, lambda *y: _equation(_remaining(law, f(*y)), counts, i, nat)),
        )

    goal = eq(mean_of(law, whole), total(Y, lambda *y: mean_of(law, f(*y))))
    return declare([law, f, n], [NAT(n)], goal, proof)


@Result
def sample_monotone(X: Axes) -> Declaration:
    """f(D) <= g(D) for each distribution D within the support of the law gives the same of their means"""
    [law] = functions("law", X)
    f, g = functions("f g", (law.sort,))
    u, v = _remaining(law, f), _remaining(law, g)
    ordered = forall([law.sort], lambda D: is_empirical(D, law) >> (f(D) <= g(D)))

    def possible(counts: Term) -> Term:
        return forall(X, lambda *x: (counts(*x) >= 0) & (eq(law(*x), 0) >> eq(counts(*x), 0)))

    def so_far(i: Term, counts: Term) -> Term:
        return possible(counts) & eq(total(X, counts), n - i)

    def claim(i: Term) -> Term:
        return forall([law.sort], lambda counts: so_far(i, counts) >> (u(i, counts) <= v(i, counts)))

    def base(counts: Term) -> list[Theorem]:
        def empirical(known: Theorem) -> Theorem:
            D, (each, mass) = _frequencies(counts), split(known)
            signs = prove(
                nonnegative(D), lambda *x: times(split(use(each, *x))[0], cite(inverse_positive, n))
            )

            def vanishes(*x: Term) -> list[Theorem]:
                return [use(each, *x), suppose(eq(counts(*x), 0), lambda zero: times(zero, INVERSE(n)))]

            facts = [signs, times(mass, INVERSE(n)), cancelled(n, 1), prove(is_dominated(D, law), vanishes)]
            return use(assume(ordered), D, hence(is_empirical(D, law), *facts))

        return [suppose(so_far(0 * n, counts), empirical), _equation(u, counts), _equation(v, counts)]

    def step(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        def at(counts: Term, before: Theorem) -> Theorem:
            each, mass = split(before)

            def drawn(x: tuple[Term, ...], likely: Theorem) -> Theorem:
                after = _one_more(counts, *x)
                still = prove(possible(after), lambda *y: [use(each, *y), likely])
                return use(known, after, [still, mass, cite(expect_point, constant(X, 1), *x)])

            support = every(X, lambda *x: suppose(law(*x) > 0, lambda likely: drawn(x, likely)))
            sides = [lam(X, lambda *x, w=w: w(i, _one_more(counts, *x))) for w in (u, v)]
            means = cite(results()["expect_monotone_on_support"], law, *sides, support)
            return hence(
                u(i + 1, counts) <= v(i + 1, counts), means, *(_equation(w, counts, i, nat) for w in (u, v))
            )

        return every([law.sort], lambda counts: suppose(so_far(i + 1, counts), lambda h: at(counts, h)))

    def proof() -> list[Theorem]:
        return [
            use(induct(claim, n, base, step), constant(X, 0)),
            prove(possible(constant(X, 0)), lambda *_: []),
        ]

    return declare([law, f, g, n], [*sampling(law), ordered], mean_of(law, f) <= mean_of(law, g), proof)


@Result
def _sample_walk(X: Axes) -> Declaration:
    """a function of the sample mean of g needs only the running total of g / n, not the counts"""
    law, g = functions("law g", X)
    [w] = functions("w", (REAL, REAL))
    goes = forall(
        [REAL, REAL],
        lambda i, y: NAT(i) >> eq(w(i + 1, y), expect(law, lam(X, lambda *x: w(i, y + g(*x) / n)))),
    )

    def u(i: Term, counts: Term) -> Term:
        return w(i, expect(counts, g) / n)

    def step(i: Term, counts: Term, nat: Theorem) -> list[Theorem]:
        def drawn(*x: Term) -> Theorem:
            moved = eq(u(i, _one_more(counts, *x)), w(i, (expect(counts, g) + g(*x)) / n))
            return times(hence(moved, times(cite(expect_point, g, *x), INVERSE(n))), law(*x))

        return [summed(X, drawn), use(assume(goes), i, expect(counts, g) / n, nat)]

    def statistic(D: Term) -> Term:
        return w(0, expect(D, g))

    goal = eq(mean_of(law, statistic), w(n, 0))
    return declare(
        [law, g, w, n], [NAT(n), goes], goal, lambda: _solved(law, statistic, u, lambda _: [], step)
    )


def _walked(
    law: Term, g: Term, w: Callable[[Term, Term], Term], goes: Callable[[Term, Term, Theorem], Facts]
) -> Theorem:
    """|- the mean of w(0, E(D, g)) is w(n, 0). `goes(i, y, nat)` gives w(i + 1, y) == E w(i, y + g / n)."""

    def recurs(i: Term, y: Term) -> Theorem:
        equation = eq(w(i + 1, y), expect(law, pointwise(lambda value: w(i, y + value / n), g)))
        return suppose(NAT(i), lambda nat: prove(equation, lambda: goes(i, y, nat)))

    return cite(_sample_walk, law, g, w, n, every([REAL, REAL], recurs))


@Result
def sample_mean_unbiased(X: Axes) -> Declaration:
    """the mean of mean(X, n) over samples is E(X)"""
    law, g = functions("law g", X)
    m = expect(law, g)

    def proof() -> list[Theorem]:
        walk = _walked(
            law,
            g,
            lambda i, y: y + i * m / n,
            lambda i, y, _: cite(results()["expect_constant"], law, y + i * m / n),
        )
        return [walk, cancelled(n, m)]

    return declare([law, g, n], sampling(law), eq(mean_of(law, lambda D: expect(D, g)), m), proof)


@Result
def sample_mean_variance(X: Axes) -> Declaration:
    """the mean of (mean(X, n) - E(X))**2 over samples is Var(X) / n"""
    law, g = functions("law g", X)
    m, spread = expect(law, g), variance(law, g)

    def w(i: Term, y: Term) -> Term:
        return (y + i * m / n - m) ** 2 + i * spread / n**2

    def goes(i: Term, y: Term, _: Theorem) -> Theorem:
        return cite(results()["expect_constant"], law, w(i, y) - m**2 / n**2)

    def proof() -> list[Theorem]:
        return [_walked(law, g, w, goes), cancelled(n, m**2 * (n / n - 1) + spread / n)]

    goal = eq(mean_of(law, lambda D: (expect(D, g) - m) ** 2), spread / n)
    return declare([law, g, n], sampling(law), goal, proof)


@Result
def sample_mgf(X: Axes) -> Declaration:
    """the mean of exp(n * mean(X, n)) over samples is E(exp(X))**n"""
    law, g = functions("law g", X)
    moment = expect(law, pointwise(EXP, g))

    def goes(i: Term, y: Term, nat: Theorem) -> list[Theorem]:
        def drawn(*x: Term) -> Theorem:
            factors = eq(EXP(n * (y + g(*x) / n)), EXP(n * y) * EXP(g(*x)))
            return times(
                hence(factors, cite(exp_add, n * y, g(*x)), cancelled(n, g(*x))), law(*x) * moment**i
            )

        return [summed(X, drawn), times(cite(power_successor, moment, i, nat), EXP(n * y))]

    def proof() -> list[Theorem]:
        return [_walked(law, g, lambda i, y: EXP(n * y) * moment**i, goes), times(cite(exp_zero), moment**n)]

    goal = eq(mean_of(law, lambda D: EXP(n * expect(D, g))), moment**n)
    return declare([law, g, n], sampling(law), goal, proof)
