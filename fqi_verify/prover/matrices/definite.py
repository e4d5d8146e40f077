"""That a matrix is semidefinite or definite, by the sign of its form."""

from __future__ import annotations

from functools import cache

from fqi_verify.kernel import (
    REAL,
    Num,
    Term,
    Var,
    discharge,
    function,
    generalise,
    normal,
    unused,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.matrices import form, inv, min_eig, side, times
from fqi_verify.prover.auto.knowledge.facts import Plan
from fqi_verify.prover.matrices.algebra import Algebra, by
from fqi_verify.prover.matrices.equations import from_steps
from fqi_verify.prover.matrices.forms import Forms
from fqi_verify.prover.matrices.letters import argument_of, is_alike
from fqi_verify.prover.matrices.networks import points
from fqi_verify.prover.matrices.signs import strictness
from fqi_verify.prover.tactics import arith


def at_least(algebra: Algebra, M: Term, low: Term) -> Plan | None:
    """|- low <= min_eig(M)"""

    def find() -> Plan | None:
        for bound in algebra.bounds(M):
            if is_alike(bound.matrix, M) and (plan := algebra.establish(low <= bound.low)):
                return from_steps(low <= min_eig(M), [bound.plan, plan])
        if low is Num(0) and (N := _inverted(M)) is not None:
            symmetric, regular = algebra.symmetric(N), algebra.regular(N)
            if symmetric and regular and (inner := at_least(algebra, N, low)):
                both = cache(lambda: arith(matrices.is_psd(N), symmetric(), inner()))
                if plan := by("inverse_is_psd", side(N), N, both, regular):
                    return plan
        x = _vector(algebra, M)
        each = Forms(algebra, form(x, M, x) - low * times(x, x)).settled(">=")
        return each and by("le_min_eig", side(M), M, low, lambda: generalise(each(), x))

    return algebra.asked(low <= min_eig(M), find)


def definite(algebra: Algebra, M: Term) -> Plan | None:
    """|- 0 < min_eig(M), for a symmetric M"""
    goal = min_eig(M) > 0

    def find() -> Plan | None:
        for bound in algebra.bounds(M):
            if is_alike(bound.matrix, M) and (plan := strictness(algebra, bound)):
                return plan
        if not (symmetric := algebra.symmetric(M)) or not (weak := at_least(algebra, M, Num(0))):
            return None
        both = cache(lambda: arith(matrices.is_psd(M), symmetric(), weak()))
        if (N := _inverted(M)) is not None and (inner := algebra.is_pd(N)):
            return by("inverse_is_pd", side(N), N, inner)
        x = _vector(algebra, M)
        nonzero = times(x, x) > 0
        if each := Forms(algebra, form(x, M, x), x).settled(">"):
            plan = by(
                "pd_of_positive_form", side(M), M, both, lambda: generalise(discharge(each(), nonzero), x)
            )
        else:
            regular = algebra.regular(M)
            plan = regular and by("pd_of_invertible", side(M), M, both, regular)
        return plan

    return algebra.asked(goal, find)


def _vector(algebra: Algebra, M: Term) -> Var:
    return unused(function(side(M), REAL), M.free | algebra.context.mentioned, "~vector")


def _inverted(M: Term) -> Term | None:
    N = argument_of(inv, normal(M(*points(M))))
    return N if N is not None and is_alike(inv(N), M) else None
