"""The loss that FQI really has on a model, over independent datasets."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from fqi_verify.auditing.guarantees import linear_fits
from fqi_verify.auditing.guarantees.hypotheses import Hypotheses
from fqi_verify.auditing.guarantees.request import Request
from fqi_verify.mdp import (
    Dataset,
    Model,
    best_values,
    expected_return,
    fqi,
    greedy,
    lookahead,
    optimal_q,
    sample_dataset,
    state_values,
)
from fqi_verify.mdp.fitting import MAX_SAMPLES
from fqi_verify.mdp.numbers import Array

_USUAL_RUNS, _FEWEST_RUNS = 200, 5
_WORK, _MOST_WORK = 2 * 10**8, 5 * 10**9  # for one count of samples, in numbers read
_AT_ONCE = 10**6  # numbers, in the datasets that are fitted together

Returns = Iterator[tuple[float, float]]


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

    def __init__(self, model: Model, known: Hypotheses, request: Request) -> None:
        self._model, self._known, self._request = model, known, request
        self._size = len(model.P.columns) + (
            known.features.kinds.size * known.features.dimension if known.features else 0
        )
        self._stationary: dict[bytes, float] = {}

    @cached_property
    def _optimal(self) -> Array:
        return best_values(optimal_q(self._model), self._model.space.mask)

    @cached_property
    def _rounding(self) -> float:
        return 1e-13 * float(abs(self._optimal).max()) / float(1 - self._model.gamma)

    def __call__(self, samples: int, iterations: int) -> Simulation | None:
        """None if it is beyond floats, or if it would take minutes and nobody gave a number of runs."""
        request, runs = self._request, self._request.runs or self._affordable(iterations)
        if samples > MAX_SAMPLES or not runs or 1 - self._known.gamma < 1e-12 or self._known.Rmax < 1e-200:
            return None
        rng = np.random.default_rng([request.seed, samples])
        datasets = (sample_dataset(self._model, samples, rng, noise=request.noise) for _ in range(runs))
        simulate = self._finite if self._known.kind == "finite" else self._linear
        losses = self._model.d0.floats @ self._optimal - np.array(list(simulate(datasets, iterations)))
        table = np.sort(np.where(losses > self._rounding, losses, 0.0), axis=0)
        rank = math.ceil((1 - request.delta) * runs) - 1
        return Simulation(runs, *(Losses(float(column.mean()), float(column[rank])) for column in table.T))

    def _finite(self, datasets: Iterator[Dataset], iterations: int) -> Returns:
        model, known = self._model, {}
        for data in datasets:
            run = fqi(data, model.F.floats, model.gamma, iterations)
            if run.choices not in known:
                known[run.choices] = (
                    self._return(run.stationary.tail),
                    float(expected_return(model, run.nonstationary)),
                )
            yield known[run.choices]

    def _linear(self, datasets: Iterator[Dataset], iterations: int) -> Returns:
        model, known, mask = self._model, self._known, self._model.space.mask
        first = state_values(model, greedy(np.zeros(model.active.shape), mask))
        while batch := list(islice(datasets, max(_AT_ONCE // self._size, 1))):
            fits = linear_fits.iterates(
                model, batch, known.features, float(known.least_value), float(known.Vmax)
            )
            # The non-stationary output is greedy for f_j, and then acts as the output of j - 1 iterations.
            values, f = np.tile(first, (len(batch), 1)), np.zeros(1)
            for following in islice(fits, iterations):
                rules = greedy(following, mask)
                ahead = np.take_along_axis(lookahead(model, values), rules[..., None], -1)[..., 0]
                if max(abs(following - f).max(), abs(ahead - values).max()) <= self._rounding * 1e-2 * (
                    1 - model.gamma
                ):
                    break
                values, f = ahead, following
            yield from zip(map(self._return, rules), (ahead @ model.d0.floats).tolist(), strict=True)

    def _return(self, rule: Array) -> float:
        key = hashlib.sha256(rule.tobytes()).digest()
        if key not in self._stationary:
            self._stationary[key] = float(expected_return(self._model, rule))
        return self._stationary[key]

    def _affordable(self, iterations: int) -> int:
        """Fewer runs on a large model. A regression reads every member, and a step every row."""
        members = self._known.members or 0
        step = self._size + 5000 if members else 4 * self._size + 3000 * bool(self._known.features)
        work = iterations * step + min(iterations, members) * members * self._size
        return 0 if _FEWEST_RUNS * work > _MOST_WORK else min(max(_WORK // work, _FEWEST_RUNS), _USUAL_RUNS)
