"""Geometric series, and recursions that discount."""

# Tried with: range_sum, power

from fqi_verify.discounted import is_discount
from fqi_verify.kernel import (
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    assume,
    axiom,
    eq,
    function,
    lam,
    range_sum,
    variables,
)
from fqi_verify.language.definitions import all_below, always
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import obtain, suppose, use
from fqi_verify.prover.theory.ranges import (
    for_naturals,
    power_nonnegative,
    power_successor,
    range_sum_constant,
    range_sum_telescopes,
    range_summed,
    within_range,
)
from fqi_verify.prover.theory.reals import (
    cancelled,
    eq_div,
    mul_positive,
    times,
)
from fqi_verify.prover.theory.writing import cite, declare, hence

x, c, n, gamma = variables("x c n gamma")
f, u = variables("f u", function(REAL, REAL))


@Result
def geometric_sum_scaled() -> Declaration:
    """(1 - x) * sum(x**i for i in range(n)) == 1 - x**n"""

    def proof() -> list[Theorem]:
        shifted = range_summed(n, lambda i, bounds: cite(power_successor, x, i, bounds))
        return [shifted, cite(range_sum_telescopes, lambda i: x**i, n)]

    return declare([x, n], [NAT(n)], eq((1 - x) * range_sum(n, lambda i: x**i), 1 - x**n), proof)


@Result
def geometric_sum() -> Declaration:
    """x != 1 gives sum(x**i for i in range(n)) == (1 - x**n) / (1 - x)"""
    series = range_sum(n, lambda i: x**i)
    return declare(
        [x, n],
        [~eq(x, 1), NAT(n)],
        eq(series, (1 - x**n) / (1 - x)),
        lambda: cite(eq_div, series, 1 - x**n, 1 - x, cite(geometric_sum_scaled)),
    )


@Result
def discounted_sum_le() -> Declaration:
    """f <= c on range(n) bounds the sum of gamma**i * f[i] by (1 - gamma**n) / (1 - gamma) * c"""
    bounded = all_below(n, lam([REAL], lambda i: f(i) <= c))

    def weighted(i: Term, bounds: Theorem) -> Theorem:
        return times(use(assume(bounded), i, bounds), cite(power_nonnegative, gamma, i, bounds))

    return declare(
        [f, c, n, gamma],
        [is_discount(gamma), NAT(n), bounded],
        range_sum(n, lambda i: gamma**i * f(i)) <= (1 - gamma**n) / (1 - gamma) * c,
        lambda: [range_summed(n, weighted), times(cite(geometric_sum, gamma, n), c)],
    )


@Result
def le_zero_of_le_powers() -> Declaration:
    """x <= gamma**n * c for every n gives x <= 0: a discounted remainder vanishes"""
    small = always(lam([REAL], lambda i: x <= gamma**i * c))

    def positive(sign: Theorem) -> Theorem:
        # Adding up n of the bounds gives n (1 - gamma) x <= c, which fails for large n.
        rate = cite(mul_positive, 1 - gamma, x, sign)

        def large(k: Var, beyond: Theorem) -> Theorem:
            each = range_summed(k, lambda i, bounds: use(assume(small), i, [bounds]), beyond)
            series = times(cite(geometric_sum_scaled, gamma, k, beyond), c)
            tail = times(cite(power_nonnegative, gamma, k, beyond), c, sign, use(assume(small), 0))
            count = cite(range_sum_constant, (1 - gamma) * x, k, beyond)
            past = times(hence(k >= (c + 1) / ((1 - gamma) * x), beyond), (1 - gamma) * x, rate)
            unit = cancelled((1 - gamma) * x, c + 1, rate)
            return hence(x <= 0, times(each, 1 - gamma), series, tail, count, past, unit)

        return obtain(use(axiom("archimedes"), (c + 1) / ((1 - gamma) * x)), x <= 0, large)

    return declare([x, c, gamma], [is_discount(gamma), small], x <= 0, lambda: suppose(x > 0, positive))


@Result
def recursion_unrolled() -> Declaration:
    """u[i + 1] <= f[i] + gamma * u[i] gives u[n] <= sum(gamma**j * f[n - 1 - j]) + gamma**n * u[0]"""
    steps = all_below(n, lam([REAL], lambda i: u(i + 1) <= f(i) + gamma * u(i)))

    def back(j: Term, bounds: Theorem) -> Theorem:
        scaled = times(
            use(assume(steps), n - 1 - j, [bounds, assume(NAT(n))]), cite(power_nonnegative, gamma, j, bounds)
        )
        shifted = times(cite(power_successor, gamma, j, bounds), u(n - 1 - j))
        return hence(gamma**j * (u(n - j) - f(n - 1 - j)) <= gamma ** (j + 1) * u(n - 1 - j), scaled, shifted)

    return declare(
        [u, f, n, gamma],
        [gamma >= 0, NAT(n), steps],
        u(n) <= range_sum(n, lambda j: gamma**j * f(n - 1 - j)) + gamma**n * u(0),
        lambda: [range_summed(n, back), cite(range_sum_telescopes, lambda j: gamma**j * u(n - j), n)],
    )


@Result
def recursion_bound() -> Declaration:
    """u[i + 1] <= c + gamma * u[i] gives u[n] <= (1 - gamma**n) / (1 - gamma) * c + gamma**n * u[0]"""
    return declare(
        [u, c, n, gamma],
        [is_discount(gamma), NAT(n), all_below(n, lam([REAL], lambda i: u(i + 1) <= c + gamma * u(i)))],
        u(n) <= (1 - gamma**n) / (1 - gamma) * c + gamma**n * u(0),
        lambda: [cite(recursion_unrolled, u, lambda _: c), times(cite(geometric_sum, gamma, n), c)],
    )


@Result
def le_zero_of_discounted() -> Declaration:
    """u <= c and u[i] <= gamma * u[i + 1] for every i give u[n] <= 0"""
    bounded = always(lam([REAL], lambda i: u(i) <= c))
    looks_ahead = always(lam([REAL], lambda i: u(i) <= gamma * u(i + 1)))

    def after(k: Term, nat: Theorem) -> Theorem:
        known = [nat, assume(NAT(n))]
        steps = within_range(k, lambda i, bounds: use(assume(looks_ahead), n + k - 1 - i, [bounds, *known]))
        unrolled = cite(recursion_bound, lambda i: u(n + k - i), 0, k, steps, nat)
        far = times(use(assume(bounded), n + k, known), cite(power_nonnegative, gamma, k, nat))
        return hence(u(n) <= gamma**k * c, unrolled, far)

    return declare(
        [u, c, n, gamma],
        [is_discount(gamma), NAT(n), bounded, looks_ahead],
        u(n) <= 0,
        lambda: cite(le_zero_of_le_powers, u(n), c, for_naturals(after)),
    )
