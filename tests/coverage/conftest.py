from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from fqi_verify.coverage.bounding import solver
from fqi_verify.mdp import Model


@pytest.fixture
def floats_only(monkeypatch):
    """Send even small models down the path for large ones, single precision included."""
    from fqi_verify.coverage.bounding import pruning

    monkeypatch.setattr(solver, "SMALL", 0)
    monkeypatch.setattr(solver, "_polished", lambda solution, *rest: solution)
    monkeypatch.setattr(pruning, "_COARSE_WORK", 0)


@pytest.fixture
def random_model():
    def distribution(rng, size, zeros):
        weights = rng.integers(1, 5, size) * (rng.random(size) >= zeros)
        weights[rng.integers(size)] += not weights.any()
        return [Fraction(int(weight), int(weights.sum())) for weight in weights]

    def draw(seed, most_states=4, most_actions=2, missing_data=0.0, **parts):
        rng = np.random.default_rng(seed)
        states, actions = int(rng.integers(2, most_states + 1)), int(rng.integers(1, most_actions + 1))
        zeros = rng.choice([0.3, 0.6, 0.95])
        P = [[distribution(rng, states, zeros) for _ in range(actions)] for _ in range(states)]
        mu = np.reshape(distribution(rng, states * actions, missing_data), (states, actions))
        shapes = {"r": (states, actions), "F": (2, states, actions), "features": (states, actions, 2)}
        tables = {key: rng.integers(-1, 3, shapes[key]) for key, wanted in parts.items() if wanted}
        return Model(P, distribution(rng, states, 0.3), mu, gamma="2/3", **tables)

    return draw


@pytest.fixture
def admissible():
    """Brute force: the pair distributions of all deterministic non-stationary policies, for each step."""

    def distributions(model, horizon):
        P, layer, steps = model.dense(exact=True), {tuple(model.d0.exact)}, []
        rules = [
            np.eye(model.actions, dtype=int)[list(rule)]
            for rule in product(range(model.actions), repeat=model.states)
        ]
        for _ in range(horizon + 1):
            steps.append([np.array(d)[:, None] * rule for d in layer for rule in rules])
            layer = {tuple((nu[:, :, None] * P).sum(axis=(0, 1))) for nu in steps[-1]}
        return steps

    return distributions


@pytest.fixture
def grid():
    """A slippery grid: 0.8 ahead and 0.1 to each side. A hole is never left."""

    def build(side, mu="uniform", holes=()):
        moves, transitions = [(0, 1), (1, 0), (0, -1), (-1, 0)], []
        for state, action, (turn, chance) in product(
            range(side**2), range(4), [(0, 0.8), (1, 0.1), (3, 0.1)]
        ):
            x, y = np.clip(np.add(divmod(state, side), moves[(action + turn) % 4]), 0, side - 1)
            transitions.append([state, action, state if state in holes else int(x * side + y), chance])
        if mu == "skewed":
            mu = 10 ** np.random.default_rng(0).uniform(-3, 0, (side**2, 4))
            mu /= mu.sum()
        return Model(transitions=transitions, states=side**2, actions=4, d0="uniform", mu=mu, gamma=0.9)

    return build
