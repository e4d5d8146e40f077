"""How far a loss moves when the function and its target each move a little."""

from fqi_verify.discounted import QFUNCTION, TRANSITION, is_discount, max_a, target
from fqi_verify.kernel import (
    Term,
    Theorem,
    assume,
    forall,
    variables,
)
from fqi_verify.language.definitions import difference, is_within
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.expectations import averaged
from fqi_verify.prover.theory.linear_classes import (
    at_most_in_size,
)
from fqi_verify.prover.theory.losses import (
    NOISE,
    SAMPLED,
    backup_within_targets,
    bottom,
    rewards,
    target_within,
    top,
)
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, max_a_lipschitz, sup_norm_le
from fqi_verify.prover.theory.misspecified import mean_square, regret
from fqi_verify.prover.theory.operators import backup_contracts
from fqi_verify.prover.theory.reals import (
    times,
)
from fqi_verify.prover.theory.regression import WIDTH
from fqi_verify.prover.theory.setting import M, c, f, g, gamma, high, low, mu, other
from fqi_verify.prover.theory.writing import cite, declare, hence

x, y, near = variables("x y near")
f0, g0 = variables("f0 g0", QFUNCTION)

# The rewards keep every target within the bounds of the class.
RANGED = [
    is_discount(gamma),
    is_within(low, rewards, high),
    (1 - gamma) * bottom <= low,
    high <= (1 - gamma) * top,
    bottom < top,
]


@Result
def _squares_close() -> Declaration:
    """x and y within W of 0, and within c of each other, have squares within 2 * W * c"""
    sides = [c - (x - y) >= 0, c + (x - y) >= 0]
    sums = [2 * WIDTH + (x + y) >= 0, 2 * WIDTH - (x + y) >= 0]
    return declare(
        [x, y, c, bottom, top],
        [abs(x) <= WIDTH, abs(y) <= WIDTH, abs(x - y) <= c],
        x**2 - y**2 <= 2 * WIDTH * c,
        lambda: [times(hence(side), hence(total)) for side, total in zip(sides, sums, strict=True)],
    )


def is_bounded(member: Term) -> Term:
    return is_within(bottom, member, top)


_CLOSE = [at_most_in_size(difference(*both), near) for both in ((f, f0), (g, g0))]


def _previous_close() -> Theorem:
    return cite(sup_norm_le, difference(g, g0), near)


@Result
def regrets_close() -> Declaration:
    """moving f and g by at most `near` moves the loss of f less that of `other` by at most 6 * W * near"""

    def proof(*row: Term) -> list[Theorem]:
        pair, targets = row[:2], [target(gamma, rewards, previous)(*row) for previous in (g, g0)]
        values = hence(
            abs(max_a(g)(row[-1]) - max_a(g0)(row[-1])) <= near,
            use(cite(max_a_lipschitz, g, g0), row[-1]),
            _previous_close(),
        )
        gap = max_a(g)(row[-1]) - max_a(g0)(row[-1])
        facts = [
            *(times(hence(sign * gap <= near, values), gamma) for sign in (1, -1)),
            times(hence(near >= 0, values), 1 - gamma),
            *(use(cite(target_within, previous), *row) for previous in (g, g0)),
            *(use(assume(p), *pair) for p in (_CLOSE[0], *map(is_bounded, (f, f0, other)))),
        ]
        return [
            cite(_squares_close, f0(*pair) - targets[1], f(*pair) - targets[0], 2 * near, *facts),
            cite(_squares_close, other(*pair) - targets[0], other(*pair) - targets[1], near, *facts),
        ]

    goal = forall(
        TRANSITION, lambda *row: regret(f0, other, g0)(*row) <= regret(f, other, g)(*row) + 6 * WIDTH * near
    )
    premises = [*RANGED, *map(is_bounded, (f, g, f0, g0, other)), *_CLOSE]
    return declare([f, g, f0, g0, other, near, bottom, top, low, high, rewards, gamma], premises, goal, proof)


def bounded_backup(previous: Term, *facts: Theorem) -> Theorem:
    return cite(backup_within_targets, previous, cite(target_within, previous, *facts))


@Result
def errors_close() -> Declaration:
    """moving f and g by at most `near` moves E(mu, (f - T(g))**2) by at most 4 * W * near"""

    def proof() -> Theorem:
        apart = _previous_close()
        backups = [cite(backup_contracts, g, g0), times(apart, gamma)]

        def at(*pair: Term) -> Theorem:
            here = use(assume(_CLOSE[0]), *pair)
            facts = [
                *backups,
                here,
                times(hence(near >= 0, here), 1 - gamma),
                cite(abs_le_sup_norm, difference(M.T(g), M.T(g0)), *pair),
                *(use(bounded_backup(previous), *pair) for previous in (g, g0)),
                *(use(assume(is_bounded(member)), *pair) for member in (f, f0)),
            ]
            return cite(
                _squares_close, f(*pair) - M.T(g)(*pair), f0(*pair) - M.T(g0)(*pair), 2 * near, *facts
            )

        return averaged(mu, at)

    return declare(
        [f, g, f0, g0, near, bottom, top, low, high, mu, *NOISE],
        [*SAMPLED, *RANGED, *map(is_bounded, (f, g, f0, g0)), *_CLOSE],
        mean_square(f, g) <= mean_square(f0, g0) + 4 * WIDTH * near,
        proof,
    )
