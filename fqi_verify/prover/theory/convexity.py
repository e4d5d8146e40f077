"""Jensen's inequality for exp, log and sqrt, with its uses: entropy, and the soft maximum."""

from collections.abc import Callable

from fqi_verify.kernel import EXP, INVERSE, LOG, SQRT, Term, Theorem, assume, forall, total
from fqi_verify.language.definitions import expect, is_distribution, largest, pointwise
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, use
from fqi_verify.prover.theory.expectations import averaged, smallest_le_expect
from fqi_verify.prover.theory.exponential import (
    exp_above_tangent,
    exp_log,
    exp_monotone,
    exp_positive,
    le_log,
    log_exp,
    log_inverse,
    log_monotone,
    log_mul,
)
from fqi_verify.prover.theory.maxima import le_largest, maximiser, negated
from fqi_verify.prover.theory.moments import abs_expect_le_norm
from fqi_verify.prover.theory.reals import inverse_cancels, inverse_positive, sqrt_squared
from fqi_verify.prover.theory.sums import nonnegative, size_at_least_one, summed, term_le_sum
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence, prove


def _positive(g: Term) -> Term:
    return forall(g.sort.axes, lambda *x: g(*x) > 0)


@Result
def expect_positive(X: Axes) -> Declaration:
    """g > 0 gives E(nu, g) > 0"""
    nu, g = functions("nu g", X)

    def proof() -> list[Theorem]:
        least, attained = maximiser(negated(g))
        return [*attained, use(assume(_positive(g)), *least), cite(smallest_le_expect, nu, g)]

    return declare([nu, g], [is_distribution(nu), _positive(g)], expect(nu, g) > 0, proof)


@Result
def jensen_exp(X: Axes) -> Declaration:
    """exp(E(nu, g)) <= E(nu, exp(g))"""
    nu, g = functions("nu g", X)
    mean = expect(nu, g)
    return declare(
        [nu, g],
        [is_distribution(nu)],
        EXP(mean) <= expect(nu, pointwise(EXP, g)),
        lambda: averaged(nu, lambda *x: cite(exp_above_tangent, x=g(*x), y=mean)),
    )


@Result
def jensen_log(X: Axes) -> Declaration:
    """g > 0 gives E(nu, log(g)) <= log(E(nu, g))"""
    nu, g = functions("nu g", X)
    logs = pointwise(LOG, g)

    def proof() -> Theorem:
        undone = averaged(nu, lambda *x: cite(exp_log, g(*x), use(assume(_positive(g)), *x)))
        return cite(le_log, cite(jensen_exp, nu, logs), undone, x=expect(nu, g), y=expect(nu, logs))

    return declare(
        [nu, g], [is_distribution(nu), _positive(g)], expect(nu, logs) <= LOG(expect(nu, g)), proof
    )


@Result
def jensen_sqrt(X: Axes) -> Declaration:
    """g >= 0 gives E(nu, sqrt(g)) <= sqrt(E(nu, g))"""
    nu, g = functions("nu g", X)
    roots = pointwise(SQRT, g)

    def proof() -> list[Theorem]:
        undone = averaged(nu, lambda *x: cite(sqrt_squared, g(*x), use(assume(nonnegative(g)), *x)))
        return [cite(abs_expect_le_norm, nu, roots), undone]

    return declare(
        [nu, g], [is_distribution(nu), nonnegative(g)], expect(nu, roots) <= SQRT(expect(nu, g)), proof
    )


@Result
def entropy_le_log_size(X: Axes) -> Declaration:
    """nu > 0 gives -E(nu, log(nu)) <= log(len(X))"""
    [nu] = functions("nu", X)

    def at(result: Result) -> Callable[..., Theorem]:
        return lambda *x: cite(result, nu(*x), use(assume(_positive(nu)), *x))

    def proof() -> list[Theorem]:
        concave = cite(jensen_log, nu, pointwise(INVERSE, nu), every(X, at(inverse_positive)))
        return [concave, averaged(nu, at(log_inverse)), summed(X, at(inverse_cancels))]

    goal = -expect(nu, pointwise(LOG, nu)) <= LOG(total(X, lambda *_: 1))
    return declare([nu], [is_distribution(nu), _positive(nu)], goal, proof)


@Result
def log_sum_exp(X: Axes) -> Declaration:
    """max(g) <= log(sum(exp(g))) <= max(g) + log(len(X))"""
    [g] = functions("g", X)
    weights, top, count = pointwise(EXP, g), largest(g), total(X, lambda *_: 1)
    mass = total(X, weights)

    def proof() -> list[Theorem]:
        (best, attained), positive = maximiser(g), cite(exp_positive, top)
        signs = prove(nonnegative(weights), lambda *x: cite(exp_positive, g(*x)))
        least = hence(EXP(top) <= mass, cite(term_le_sum, weights, *best, signs), *attained)
        most = summed(X, lambda *x: cite(exp_monotone, g(*x), top, cite(le_largest, g, *x)))
        return [
            cite(le_log, least, x=mass, y=top),
            cite(log_monotone, mass, count * EXP(top), least, most, positive),
            cite(log_mul, count, EXP(top), cite(size_at_least_one, over=X), positive),
            cite(log_exp, top),
        ]

    return declare([g], [], (top <= LOG(mass)) & (LOG(mass) <= top + LOG(count)), proof)
