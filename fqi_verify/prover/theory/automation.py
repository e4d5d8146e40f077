"""The small steps from which the proof search builds its proofs. A claim has no need to name them."""

from collections.abc import Callable

from fqi_verify.kernel import (
    BOOL,
    EXP,
    FALSE,
    INVERSE,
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
    discharge,
    eq,
    forall,
    function,
    lam,
    maximum,
    total,
    variables,
)
from fqi_verify.language.meanings.definitions import (
    DEFINITIONS,
    all_below,
    expect,
    indicator,
    is_distribution,
    pointwise,
    smallest,
)
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.tactics import arith, every, nonlinear, obtain, transport, use
from fqi_verify.prover.theory import reals
from fqi_verify.prover.theory.maxima import maximiser, negated
from fqi_verify.prover.theory.ranges import induct, power_successor
from fqi_verify.prover.theory.sums import term_le_sum
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions

x, y, c, n = variables("x y c n")
p = Var("p", BOOL)


def _linear(over: list[Var], premises: list[Term], goal: Term) -> Declaration:
    return declare(over, premises, goal, lambda: ())


def _polynomial(over: list[Var], premises: list[Term], goal: Term) -> Declaration:
    def proof() -> Theorem:
        known = [use(axiom("inverse"), c), reals.inverse_zero()] if c in over else []
        return nonlinear(goal, *map(assume, premises), *known[:1], *(use(law, c) for law in known[1:]))

    return declare(over, premises, goal, proof)


@Helper
def by_contradiction() -> Declaration:
    """p holds if its negation is absurd"""
    return _linear([p], [~p >> FALSE], p)


@Helper
def positive_is_nonnegative() -> Declaration:
    """x > 0 gives x >= 0"""
    return _linear([x], [x > 0], x >= 0)


@Helper
def abs_above() -> Declaration:
    """abs(x) is at least x, -x and 0"""
    return _linear([x], [], (x <= abs(x)) & (-x <= abs(x)) & (abs(x) >= 0))


@Helper
def bound_of_abs() -> Declaration:
    """abs(x) <= y gives y >= 0"""
    return _linear([x, y], [abs(x) <= y], y >= 0)


@Helper
def abs_squared() -> Declaration:
    """abs(x)**2 == x**2"""
    return _linear([x], [], eq(abs(x) ** 2, x**2))


@Helper
def abs_of_signed() -> Declaration:
    """abs(x) is x or -x, by the sign of x"""
    return _linear([x], [], ((x >= 0) >> eq(abs(x), x)) & ((x <= 0) >> eq(abs(x), -x)))


@Helper
def indicator_values() -> Declaration:
    """An indicator is 0 or 1"""
    one = indicator(p)
    return _linear([p], [], (one >= 0) & (one <= 1) & eq(one**2, one))


@Helper
def indicator_of_settled() -> Declaration:
    """An indicator is 1 where its condition holds and 0 elsewhere"""
    return _linear([p], [], (p >> eq(indicator(p), 1)) & (~p >> eq(indicator(p), 0)))


@Helper
def indicator_of_sign() -> Declaration:
    """x is non-negative where x >= 0, and not positive elsewhere"""
    return _linear([x], [], (ITE(x >= 0, x, 0) >= 0) & (ITE(x >= 0, 0, x) <= 0))


@Helper
def indicator_of_zero() -> Declaration:
    """x is 0 where x == 0"""
    return _linear([x], [], eq(ITE(eq(0, x), x, 0), 0))


@Helper
def weighted_on_support() -> Declaration:
    """y >= 0 wherever x > 0 gives x * y >= 0, for x >= 0"""
    return _polynomial([x, y], [(x > 0) >> (y >= 0), x >= 0], x * y >= 0)


@Helper
def mul_nonzero() -> Declaration:
    """x != 0 and y != 0 give x * y != 0"""
    return _polynomial([x, y], [~eq(x, 0), ~eq(y, 0)], ~eq(x * y, 0))


@Helper
def zero_on_support() -> Declaration:
    """y == 0 wherever x != 0 gives x * y == 0"""
    return _polynomial([x, y], [~eq(0, x) >> eq(0, y)], eq(0, x * y))


@Helper
def zero_off_support() -> Declaration:
    """y == 0 wherever c == 0 gives y * c / c == y"""
    return _polynomial([c, y], [eq(0, c) >> eq(0, y)], eq(y * c / c, y))


@Helper
def quotient_by_itself() -> Declaration:
    """c / c is at most 1, and c * c / c == c even at 0"""
    return _polynomial([c], [], (c / c <= 1) & eq(c * c / c, c))


@Helper
def inverse_negative() -> Declaration:
    """c < 0 gives 1 / c < 0"""
    return _polynomial([c], [c < 0], INVERSE(c) < 0)


@Helper
def cleared_nonnegative() -> Declaration:
    """x + y / c >= 0 gives c * x + y >= 0, for c > 0"""
    return _polynomial([x, y, c], [x + y / c >= 0, c > 0], c * x + y >= 0)


@Helper
def cleared_positive() -> Declaration:
    """x + y / c > 0 gives c * x + y > 0, for c > 0"""
    return _polynomial([x, y, c], [x + y / c > 0, c > 0], c * x + y > 0)


@Helper
def cleared_zero() -> Declaration:
    """x + y / c == 0 gives c * x + y == 0, for c != 0"""
    return _polynomial([x, y, c], [eq(0, x + y / c), ~eq(c, 0)], eq(0, c * x + y))


@Helper
def cleared_nonzero() -> Declaration:
    """x + y / c != 0 gives c * x + y != 0, for c != 0"""
    return _polynomial([x, y, c], [~eq(0, x + y / c), ~eq(c, 0)], ~eq(0, c * x + y))


@Helper
def beyond_threshold() -> Declaration:
    """x * least + y >= 0 gives x + y / c >= 0, for x >= 0 and a positive c >= least"""
    least = Var("least")
    return _polynomial([x, y, c, least], [c > 0, x >= 0, least <= c, x * least + y >= 0], x + y / c >= 0)


@Helper
def le_by_squares() -> Declaration:
    """x**2 <= y**2 and y >= 0 give x <= y"""
    return _polynomial([x, y], [y >= 0, x**2 <= y**2], x <= y)


@Helper
def lt_by_squares() -> Declaration:
    """x**2 < y**2 and y >= 0 give x < y"""
    return _polynomial([x, y], [y >= 0, x**2 < y**2], x < y)


@Helper
def exponential_is_positive() -> Declaration:
    """exp(x) > 0"""
    return declare([x], [], EXP(x) > 0, lambda: use(axiom("exponential"), x, x))


@Helper
def natural_is_nonnegative() -> Declaration:
    """A natural number is not negative"""
    return _linear([n], [NAT(n)], n >= 0)


@Helper
def natural_nonzero() -> Declaration:
    """A natural number other than 0 is at least 1"""
    return _linear([n], [~eq(0, n), NAT(n)], n >= 1)


@Helper
def natural_successor() -> Declaration:
    """x < y gives x + 1 <= y, for natural numbers"""
    return _linear([x, y], [x < y, NAT(x), NAT(y)], x + 1 <= y)


@Helper
def power_at_least_one() -> Declaration:
    """x >= 1 gives x**n >= 1"""

    def step(i: Term, natural: Theorem, so_far: Theorem) -> list[Theorem]:
        grows = cite(reals.mul_nonnegative, x - 1, x**i, so_far)
        return [cite(power_successor, natural, x=x, n=i), grows, so_far]

    def proof() -> Theorem:
        return induct(lambda i: x**i >= 1, n, lambda: (), step)

    return declare([x, n], [NAT(n), x >= 1], x**n >= 1, proof)


@Helper
def maximum_is_attained(K: Sort) -> Declaration:
    """A function is at most its maximum, and equals it at its argmax"""
    f, at = Var("f", function(K, REAL)), Var("at", K)
    top = maximum([K], f)
    return declare(
        [f, at], [], (f(at) <= top) & (top <= f(argmax(f))), lambda: use(axiom("maximum", K), f, at)
    )


@Helper
def sum_positive(K: Sort) -> Declaration:
    """f > 0 gives sum(f) > 0"""
    f = Var("f", function(K, REAL))
    positive = forall([K], lambda k: f(k) > 0)

    def proof() -> list[Theorem]:
        signs = every([K], lambda k: arith(f(k) >= 0, use(assume(positive), k)))
        return [cite(term_le_sum, f, argmax(f), signs), use(assume(positive), argmax(f))]

    return declare([f], [positive], total([K], f) > 0, proof)


@Helper
def single_term(K: Sort) -> Declaration:
    """A sum over the one element that equals `at` is that term"""
    f, at = Var("f", function(K, REAL)), Var("at", K)
    statement = eq(total([K], lambda k: ITE(eq(k, at), f(k), 0)), f(at))
    return [f, at], statement, lambda: use(axiom("sum_delta", K), f, at)


@Helper
def counterexample(K: Sort) -> Declaration:
    """What does not hold everywhere fails at the argmax of the indicator of its failure"""
    holds = Var("holds", function(K, BOOL))
    fails = lam([K], lambda k: indicator(~holds(k)))
    there = holds(argmax(fails))

    def proof() -> Theorem:
        everywhere = every([K], lambda k: arith(holds(k), use(axiom("maximum", K), fails, k), assume(there)))
        return discharge(everywhere, there)

    return declare([holds], [~forall([K], holds)], ~there, proof)


@Helper
def of_member(K: Sort, X: Axes) -> Declaration:
    """What holds of each F[k] holds of each member of F"""
    [f] = functions("f", X)
    F, holds = Var("F", function(K, f.sort)), Var("holds", function(f.sort, BOOL))
    each, member = forall([K], lambda k: holds(F(k))), DEFINITIONS["is_member"](F, f)

    def proof() -> Theorem:
        return obtain(
            assume(member), holds(f), lambda k, same: transport(holds, F(k), f, same, use(assume(each), k))
        )

    return declare([holds, F, f], [each, member], holds(f), proof)


@Helper
def induction_up_to() -> Declaration:
    """What holds at 0, and passes from each i < n to i + 1, holds at n"""
    holds = Var("holds", function(REAL, BOOL))
    passes = all_below(n, lam([REAL], lambda i: holds(i) >> holds(i + 1)))

    def proof() -> Theorem:
        return induct(lambda i: (i <= n) >> holds(i), n, lambda: (), lambda i, *_: use(assume(passes), i))

    return declare([holds, n], [NAT(n), holds(0), passes], holds(n), proof)


def _lowest(g: Term) -> tuple[list[Term], Theorem]:
    """A point, and that g is nowhere lower."""
    at, attained = maximiser(negated(g))
    return at, every(
        g.sort.axes, lambda *z: arith(g(*at) <= g(*z), cite(results()["smallest_le"], g, *z), *attained)
    )


def _at_least(X: Axes, test: Callable[[Term], Term]) -> Declaration:
    [g] = functions("g", X)
    where_least = forall(X, lambda *at: forall(X, lambda *z: g(*at) <= g(*z)) >> test(g(*at)))

    def proof(*z: Term) -> list[Theorem]:
        at, least = _lowest(g)
        return [use(assume(where_least), *at, least), use(least, *z)]

    return declare([g], [where_least], forall(X, lambda *z: test(g(*z))), proof)


@Helper
def nonnegative_at_least(X: Axes) -> Declaration:
    """g >= 0 where g is least gives g >= 0"""
    return _at_least(X, lambda value: value >= 0)


@Helper
def positive_at_least(X: Axes) -> Declaration:
    """g > 0 where g is least gives g > 0"""
    return _at_least(X, lambda value: value > 0)


@Helper
def least_is_positive(X: Axes) -> Declaration:
    """g > 0 gives min(g) > 0"""
    [g] = functions("g", X)
    positive = forall(X, lambda *z: g(*z) > 0)

    def proof() -> list[Theorem]:
        at, attained = maximiser(negated(g))
        return [use(assume(positive), *at), *attained]

    return declare([g], [positive], smallest(g) > 0, proof)


def _mean(X: Axes, test: Callable[[Term], Term], signs: tuple[int, ...]) -> Declaration:
    nu, g = functions("nu g", X)
    everywhere = forall(X, lambda *z: test(g(*z) + c))

    def proof() -> list[Theorem]:
        facts = []
        for h in [pointwise(lambda value, sign=sign: sign * value, g) for sign in signs]:
            at, least = _lowest(h)
            facts += [
                cite(results()["le_expect"], least, nu=nu, g=h, c=h(*at), over=X),
                use(assume(everywhere), *at),
            ]
        return facts

    return declare([nu, g, c], [everywhere, is_distribution(nu)], test(expect(nu, g) + c), proof)


@Helper
def mean_nonnegative(X: Axes) -> Declaration:
    """g + c >= 0 gives E(nu, g) + c >= 0"""
    return _mean(X, lambda value: value >= 0, (1,))


@Helper
def mean_positive(X: Axes) -> Declaration:
    """g + c > 0 gives E(nu, g) + c > 0"""
    return _mean(X, lambda value: value > 0, (1,))


@Helper
def mean_zero(X: Axes) -> Declaration:
    """g + c == 0 gives E(nu, g) + c == 0"""
    return _mean(X, lambda value: eq(value, 0), (1, -1))
