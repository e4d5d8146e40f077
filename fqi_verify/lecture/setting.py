"""The lecture's standing notation, shared by its results."""

import sympy as sp

from fqi_verify.lecture.shape import Instance

gamma, Rmax, Vmax, C, eps = sp.symbols("gamma Rmax Vmax C eps", positive=True)
k, h = sp.symbols("k h", integer=True, nonnegative=True)

# An admissible distribution is that of the pair at some step h of some sequence of policies.
ADMISSIBLE = {"pis": "Seq[Policy]", "h": "Nat"}
NU = "pairs(d(pis, h), pis[h])"

ASSUMPTION_1 = "all(abs(loss(D, u, v) - loss(transitions(mu), u, v)) <= eps for u in F for v in F)"

# A run of Algorithm 1 for k iterations, with any tie-breaking in the regression.
RUN = {
    "Rmax": "Real",
    "F": "FunctionClass",
    "mu": "PairDist",
    "D": "Dataset",
    "f": "Seq[QFunction]",
    "k": "Nat",
    "C": "Real",
    "eps": "Real",
}
IS_RUN = (
    "is_complete(F)",
    "0 in F",
    "f[0] == 0",
    "all(is_fit(f[j + 1], F, D, f[j]) for j in range(k))",
    ASSUMPTION_1,
)
SMALL_ERRORS = "all(norm(f[j + 1] - T(f[j]), mu) <= sqrt(2 * eps) for j in range(k))"

# `out` plays greedily for f[k], then for f[k - 1], down to f[0], and then anything.
COUNTS_DOWN = "all(is_greedy(out[j], f[k - j]) for j in range(k + 1))"


def geometric(terms: sp.Expr) -> sp.Expr:
    """1 + gamma + ... up to `terms` terms, which may be infinitely many, for gamma < 1."""
    total = sp.summation(gamma**h, (h, 0, k - 1)).subs(sp.Eq(gamma, 1), False)
    return total.subs(gamma**k, 0) if terms is sp.oo else total.subs(k, terms)


def bandit(*rewards: sp.Expr | int, discount: sp.Expr | int = 0) -> Instance:
    """One state, with an action for each reward."""
    return {"Rmax": 1, "gamma": discount, "P": [[[1]] * len(rewards)], "r": [list(rewards)], "d0": [1]}


def three_rewards(mean: sp.Expr, middle: sp.Expr) -> list[sp.Expr]:
    """The probabilities of the rewards 0, 1/2 and 1 that have this mean and put `middle` on 1/2."""
    return [1 - mean - middle / 2, middle, mean - middle / 2]


HALF = sp.Rational(1, 2)
THREE_REWARDS = [0, HALF, 1]
