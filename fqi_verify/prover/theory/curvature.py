"""Two bounds on the exponential, each by its second derivative."""

# Tried with: exp, over_samples

from fqi_verify.kernel import EXP, LOG, REAL, Term, Theorem, assume, eq, lam, variables
from fqi_verify.prover.library import Declaration, Result, results
from fqi_verify.prover.tactics import nonlinear
from fqi_verify.prover.theory.calculus import convex_least_at_zero
from fqi_verify.prover.theory.exponential import exp_add, exp_log, exp_monotone, exp_positive, exp_zero
from fqi_verify.prover.theory.reals import cancelled, square_nonnegative, times
from fqi_verify.prover.theory.writing import cite, declare, hence

p, s, x = variables("p s x")


@Result
def bernoulli_mgf() -> Declaration:
    """0 <= p <= 1 gives 1 - p + p * exp(s) <= exp(p * s + s**2 / 8)"""

    def moment(z: Term) -> Term:
        return 1 - p + p * EXP(z)

    def positive(z: Term) -> Theorem:
        return nonlinear(moment(z) > 0, cite(exp_positive, z), assume(p >= 0), assume(p <= 1))

    def convex(z: Term) -> list[Theorem]:
        # The second derivative of the gap is 1/4 - q (1 - q), where q is the tilted probability.
        return [positive(z), cite(square_nonnegative, 1 - 2 * p * EXP(z) / moment(z))]

    def proof() -> list[Theorem]:
        origin = 0 * s
        unit = times(cite(exp_zero), p)
        flat = [times(unit, (1 - p) / moment(origin)), cancelled(moment(origin), p, unit)]
        gap = lam([REAL], lambda z: p * z + z**2 / 8 - LOG(moment(z)))
        least = convex_least_at_zero(gap, s, flat, convex)
        ordered = cite(
            exp_monotone, LOG(moment(s)), p * s + s**2 / 8, *least, unit, cite(results()["log_one"])
        )
        return [ordered, cite(exp_log, moment(s), positive(s))]

    return declare([p, s], [p >= 0, p <= 1], moment(s) <= EXP(p * s + s**2 / 8), proof)


@Result
def exp_le_rational() -> Declaration:
    """exp(x) * (6 - 2 * x) <= 6 + 4 * x + x**2"""

    def proof() -> list[Theorem]:
        gap = lam([REAL], lambda z: (6 + 4 * z + z**2) * EXP(-z) + 2 * z)
        one = cite(exp_zero)
        least = convex_least_at_zero(
            gap, x, [one], lambda z: [times(cite(square_nonnegative, z), cite(exp_positive, -z))]
        )
        unit = hence(eq(EXP(x) * EXP(-x), 1), cite(exp_add, x, -x), one)
        return [times(hence(gap(x) >= 6, *least, one), cite(exp_positive)), times(unit, 6 + 4 * x + x**2)]

    return declare([x], [], EXP(x) * (6 - 2 * x) <= 6 + 4 * x + x**2, proof)
