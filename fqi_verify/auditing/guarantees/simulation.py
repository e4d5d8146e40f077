"""The loss that FQI really has on a model, over independent datasets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fqi_verify.mdp import Model, expected_return, fqi, optimal_q, sample_dataset

_USUAL_RUNS, _FEWEST_RUNS, _WORK = 200, 5, 2 * 10**8


@dataclass(frozen=True)
class Losses:
    """J* - J(output) over the runs. At most a share delta of them lost more than `quantile`."""

    mean: float
    quantile: float


@dataclass(frozen=True)
class Simulation:
    runs: int
    stationary: Losses
    nonstationary: Losses


class Simulator:
    """Each count of samples has a stream of its own, so its result does not depend on the other counts."""

    def __init__(self, model: Model, delta: Fraction, noise: Fraction, seed: int, runs: int | None) -> None:
        self._model, self._delta, self._noise, self._seed, self._runs = model, delta, noise, seed, runs
        values = optimal_q(model).max(axis=1)
        self._best = float(model.d0.floats @ values)
        self._rounding = 1e-13 * float(abs(values).max()) / float(1 - model.gamma)

    def __call__(self, samples: int, iterations: int) -> Simulation:
        model, rng = self._model, np.random.default_rng([self._seed, samples])
        known: dict[tuple[int, ...], list[float]] = {}
        losses = []
        for _ in range(self._runs or self._affordable(iterations)):
            data = sample_dataset(model, samples, rng, noise=self._noise)
            run = fqi(data, model.F.floats, model.gamma, iterations)
            if run.choices not in known:
                returns = (
                    float(expected_return(model, policy)) for policy in (run.stationary, run.nonstationary)
                )
                known[run.choices] = [self._best - value for value in returns]
            losses.append(known[run.choices])
        table = np.sort(np.where(np.array(losses) > self._rounding, losses, 0.0), axis=0)
        rank = math.ceil((1 - self._delta) * len(table)) - 1
        return Simulation(
            len(table), *(Losses(float(column.mean()), float(column[rank])) for column in table.T)
        )

    def _affordable(self, iterations: int) -> int:
        """Fewer runs on a large model. A regression reads every member, and a step every row."""
        rows, members = len(self._model.P.columns), len(self._model.F.floats)
        work = iterations * (rows + 5000) + min(iterations, members) * members * rows
        return min(max(_WORK // work, _FEWEST_RUNS), _USUAL_RUNS)
