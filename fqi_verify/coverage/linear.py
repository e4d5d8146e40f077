"""C_F for a linear class, whose errors f - T f' are the functions phi . w when the class is complete.

With Sigma_nu = E_nu phi phi^T, it is the supremum over nu of the largest generalised eigenvalue of Sigma_nu
against Sigma_mu. That is convex in nu, so no LP finds it. Any one w gives a lower bound. The trace, which is
E_nu of the leverage phi^T Sigma_mu^+ phi, gives an upper bound that is at most rank(Sigma_mu) times too
large.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import arb_mat, ctx, fmpz_mat

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import Options, is_closed
from fqi_verify.coverage.dynamics import reachable
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.result import Coverage, measure, without_search
from fqi_verify.coverage.targets import FunctionTargets, integers
from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import step_distribution
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import MAX_DENOMINATOR_BITS, Array

MAX_FEATURES = 512
_LEVERAGE_BITS = 100
_CHUNK = 4096
_STARTS = 4
_ROUNDS = 4
_CLIMBING_STEPS = 200
_MEANING = (
    "This is the coverage of errors that are linear in the features, as all are if the class is complete."
)
_BRACKET = (
    "For a linear class the answer is a bracket: the best direction found, and a bound on all directions."
)


def linear_coverage(model: Model, options: Options) -> Coverage:
    count = model.features.shape[-1]
    if count > MAX_FEATURES:
        raise InputError(f"{model.name}: there are {count:,} features, and the limit is {MAX_FEATURES}.")
    dynamics = reachable(model)
    phi, phi_scale = integers(model.features.exact.reshape(-1, count))
    mu, mu_scale = integers(model.mu.exact.reshape(-1, 1), 4 * MAX_DENOMINATOR_BITS)
    covariance = fmpz_mat(phi.T.tolist()) * fmpz_mat((mu * phi).tolist())

    def problem(tables: list[Array]) -> Problem:
        labels = [(k,) for k in range(len(tables))]
        targets = FunctionTargets(
            model, dynamics, labels, lambda label: tables[label[0]].reshape(model.mu.shape)
        )
        return Problem("C_F", model, dynamics, targets)

    def finished(coverage: Coverage, *notes: str) -> Coverage:
        return replace(coverage, functions=(), notes=(*coverage.notes, _MEANING, *notes))

    # A direction that the data never sees costs nothing, unless a policy can see it. Rank is decided exactly.
    basis, nullity = covariance.nullspace()
    unseen = np.array([[int(x) for x in row[:nullity]] for row in basis.tolist()], dtype=object).reshape(
        count, -1
    )
    blind = problem([((phi @ unseen) != 0).any(axis=1).astype(int).astype(object)])
    if blind.path_without_data(options.horizon) or nullity == count:
        return finished(measure(blind, options))
    echelon, _, rank = covariance.rref()
    pivots = [next(j for j, x in enumerate(row) if x) for row in echelon.tolist()[:rank]]
    phi = phi[:, pivots]
    regular = fmpz_mat([[covariance[i, j] for j in pivots] for i in pivots])
    leverage, dual = _leverages(phi, regular, mu_scale, phi_scale)
    features = model.features.floats.reshape(-1, count)[:, pivots]

    trace_problem = problem([leverage])
    if zero := without_search(trace_problem, options):
        return finished(zero)
    trace, pairs = measure(trace_problem, options), measure(Problem.of_pairs(model), options)
    upper = min(pairs.upper, trace.upper * Fraction(mu.ravel().dot(leverage), mu_scale << _LEVERAGE_BITS))

    def along(directions: list[Array]) -> Coverage:
        whole = [integers(np.array([Fraction(x) for x in w.tolist()]))[0] for w in directions]
        return measure(problem([(phi @ w) ** 2 for w in whole]), options)

    visited = (dynamics.states[:, None] * model.actions + np.arange(model.actions)).ravel()
    starts = [*visited[np.argsort(-leverage[visited], kind="stable")[:_STARTS]]]
    starts += (
        [] if pairs.state is None or pairs.action is None else [pairs.state * model.actions + pairs.action]
    )
    best = along([*dual[starts], *np.eye(rank)[:_STARTS], _top_direction(model, trace, features, dual)])
    for _ in range(_ROUNDS if rank > 1 else 0):
        if (
            best.lower >= upper
            or (climbed := along([_top_direction(model, best, features, dual)])).lower <= best.lower
        ):
            break
        best = climbed
    if rank == 1:
        return finished(best)
    lower, upper = digits.tidy(Fraction(best.lower), Fraction(upper))
    attained = True if options.horizon is not None or (lower == upper and best.step is not None) else None
    closed = is_closed(lower, upper, options.tolerance)
    bracket = replace(best, lower=lower, upper=upper, attained=attained, closed=closed)
    return finished(bracket, *() if closed else (_BRACKET,))


def _leverages(phi: Array, covariance: fmpz_mat, mu_scale: int, phi_scale: int) -> tuple[Array, Array]:
    """Return integers at or above 2^100 phi^T Sigma^-1 phi for each pair, and Sigma^-1 phi in floats."""
    precision, rank = 4 * _LEVERAGE_BITS, phi.shape[1]
    while True:
        with ctx.workprec(precision):
            inverse = arb_mat(covariance).inv(nonstop=True) * mu_scale
            if all(inverse[i, i].rel_accuracy_bits() > precision // 2 for i in range(rank)):
                leverage, dual = [], []
                for first in range(0, len(phi), _CHUNK):
                    rows = phi[first : first + _CHUNK].tolist()
                    for row, solved in zip(rows, (arb_mat(fmpz_mat(rows)) * inverse).tolist(), strict=True):
                        ball = sum(x * y for x, y in zip(solved, row, strict=True)) * 2**_LEVERAGE_BITS
                        mantissa, exponent = map(int, ball.upper().man_exp())
                        leverage.append(mantissa << exponent if exponent >= 0 else -(-mantissa >> -exponent))
                        dual.append([float(x * phi_scale) for x in solved])
                return np.array(leverage, dtype=object), np.clip(dual, -1e150, 1e150)
        precision *= 2


def _top_direction(model: Model, coverage: Coverage, features: Array, dual: Array) -> Array:
    """Return, in floats, the w that is worst for the distribution which gave `coverage` its lower end."""
    if coverage.solution is None:
        return np.ones(features.shape[1])
    step = _CLIMBING_STEPS if coverage.step is None else min(coverage.step, _CLIMBING_STEPS)
    nu = step_distribution(model, coverage.policy(step), step).reshape(-1, 1)
    values, vectors = np.linalg.eig(dual.T @ (nu * features))
    return np.asarray(vectors[:, values.real.argmax()].real)
