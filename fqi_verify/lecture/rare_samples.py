"""Samples that are just likely enough to force a constant in a tail bound, as n grows.

n draws from a law have frequencies near `seen` with probability exp(-n KL(seen, law)), up to a power of n.
So a bound at the level delta must allow those frequencies once log(1 / delta) / n exceeds that divergence.
"""

import sympy as sp

from fqi_verify.lecture.setting import HALF
from fqi_verify.lecture.shape import Family, Instance, t

_SAMPLE: Instance = {"n": 100, "delta": sp.Rational(1, 10**6)}  # the limit does not depend on these


def _signs(chances: list[sp.Expr], mu: list[sp.Expr], rival: list[sp.Expr]) -> Instance:
    """One state, whose actions pay 1 with these chances and else -1. F holds the mean rewards and a rival."""
    means = [2 * p - 1 for p in chances]
    return {
        **_SAMPLE,
        "Rmax": 1,
        "gamma": 0,
        "P": [[[1]] * len(chances)],
        "r": [means],
        "d0": [1],
        "noise": {"values": [[[1, -1]] * len(chances)], "probs": [[[p, 1 - p] for p in chances]]},
        "F": [[means], [rival]],
        "mu": [mu],
        "g": [means],
    }


def fair_sign(ratio: str) -> Family:
    seen = [[[[HALF + t], [HALF - t]]]]
    description = "a reward that is a fair sign, and is 1 in a share 1/2 + t of a long sample"
    return Family(description, _signs([HALF], [sp.S.One], [sp.S.One]), ratio, seen)


def _rounded(x: sp.Expr) -> sp.Expr:
    return sp.Rational(round(1000 * x), 1000)


def rare_pair(ratio: str, chance: sp.Expr) -> Family:
    """A rare pair pays 1 with about this chance m, and a rival member of F predicts 1 there.

    The rival is the fit if the pair pays in more than a share q of its visits. The likeliest such sample has
    fewer visits than usual, by the factor exp(-KL(q, m)).
    """
    m = _rounded(chance)
    q = (1 + m) / 2
    divergence = q * sp.log(q / m).evalf() + (1 - q) * sp.log((1 - q) / (1 - m)).evalf()
    share, visits = q + t, _rounded(sp.exp(-divergence)) * t
    seen = [[[[visits * share], [visits * (1 - share)]], [[0], [1 - visits]]]]
    description = (
        f"a pair of mass t pays 1 with probability {float(m)} and else -1, and a long sample pays"
        " so well there that a member which predicts 1 is the fit"
    )
    instance = _signs([m, sp.S.Zero], [t, 1 - t], [sp.S.One, sp.S.NegativeOne])
    return Family(description, instance, ratio, seen)


def rare_loss(ratio: str) -> Family:
    instance = {**_SAMPLE, "X": {"values": [-1, 1], "probs": [t, 1 - t]}, "b": 1}
    description = "X is -1 with probability t and else 1, and is -1 in a share t + t^2 of a long sample"
    return Family(description, instance, ratio, [t + t**2, 1 - t - t**2])
