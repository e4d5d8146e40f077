"""A model on which the loss of FQI falls as n^(-1/2).

With a fixed gap between the actions, the loss would fall exponentially once the data resolves that gap. So
the gaps here come in many sizes, and at each n one of them is just too small to resolve.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from fqi_verify.mdp import Model, backup

START, PRIZE, END = range(3)
GAPS = [Fraction(0), *(Fraction(digit, 10**place) for place in range(1, 6) for digit in (3, 1))][:10]


def many_gaps() -> Model:
    """Action a wins a prize with probability 1/2 - GAPS[a]. For each a, F holds a member that prefers it."""
    chances = [Fraction(1, 2) - gap for gap in GAPS]
    parts: dict[str, Any] = {
        "P": [[[0, p, 1 - p] for p in chances], *[[[0, 0, 1]] * len(GAPS)] * 2],
        "r": [[int(s == PRIZE)] * len(GAPS) for s in (START, PRIZE, END)],
        "d0": [1, 0, 0],
        "mu": "uniform",
        "gamma": Fraction(1, 2),
    }
    model = Model(**parts)
    rewards = model.r.exact
    optimal = backup(model, rewards)

    def overrating(action: int) -> np.ndarray:
        f = optimal.copy()
        f[START, action] += 2 * (optimal[START, 0] - optimal[START, action])
        return f

    F = [0 * rewards, rewards, *map(overrating, range(len(GAPS)))]
    return Model(**parts, F=[f.tolist() for f in F], name="many_gaps")
