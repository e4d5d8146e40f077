"""FQI over all bounded tables, or all bounded linear functions, on many datasets at once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fqi_verify.auditing.guarantees.linear_class import Span
from fqi_verify.mdp import Dataset, Model, best_values
from fqi_verify.mdp.numbers import Array

_UNSEEN = 1e-13  # a direction with less than this share of the data's weight counts as not seen
_STIFFNESS = 1e-11  # the weight that such a direction gets when a bound has to be met
_SLACK = 1e-9


def iterates(
    model: Model, datasets: Sequence[Dataset], features: Span | None, low: float, high: float
) -> Iterator[Array]:
    """Yield f_1, f_2, ... without end, each as `f[dataset, s, a]`. With no features the class is tabular.

    Each is a least-squares fit within [low, high]. Where the data leaves a choice, it stays near 0.
    """
    shape = (len(datasets), model.states, model.actions)
    run = np.repeat(np.arange(len(datasets)), [len(data.count) for data in datasets])
    state, action, reward, successor, count = (
        np.concatenate([getattr(data, name) for data in datasets])
        for name in ("state", "action", "reward", "successor", "count")
    )
    pair, following = np.ravel_multi_index((run, state, action), shape), run * model.states + successor

    def by_pair(amounts: Array) -> Array:
        return np.bincount(pair, amounts, minlength=np.prod(shape)).reshape(shape)

    seen = by_pair(count.astype(float))
    share = count / seen.ravel()[pair] * model.active[state, action]
    rewards, ahead, f = by_pair(share * reward), share * float(model.gamma), np.zeros(shape)
    fit = _projection(features, seen, low, high) if features else np.asarray
    while True:
        # The mean target of each pair is all that least squares needs, and is itself the best table.
        f = fit(rewards + by_pair(ahead * best_values(f, model.space.mask).ravel()[following]))
        yield f


def _projection(features: Span, seen: Array, low: float, high: float) -> Callable[[Array], Array]:
    """The map from tables to the nearest linear functions within [low, high], under the weights `seen`."""
    phi = features.floats[features.kinds]
    weights = seen.reshape(len(seen), -1)[:, features.pairs]
    weighted = phi.T * (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))[:, None, :]
    sizes, directions = np.linalg.eigh(weighted @ phi)
    inverted = np.where(sizes > _UNSEEN, 1 / np.maximum(sizes, _UNSEEN), 0)
    solver = (directions * inverted[:, None, :]) @ directions.swapaxes(1, 2) @ weighted
    whitening = directions / np.sqrt(np.maximum(sizes, _STIFFNESS))[:, None, :]
    binding = np.zeros((len(seen), len(features.floats)), dtype=bool)

    def nearest(tables: Array) -> Array:
        targets = tables.reshape(len(seen), -1)[:, features.pairs, None] / high
        values = (solver @ targets)[..., 0] @ features.floats.T
        outside = (values < low / high - _SLACK) | (values > 1 + _SLACK)
        for run in np.flatnonzero(outside.any(axis=1)).tolist():
            values[run] = _within(values[run], features.floats, whitening[run], low / high, binding[run])
        fits = np.zeros((len(seen), seen[0].size))
        fits[:, features.pairs] = np.clip(high * values, low, high)[:, features.kinds]
        return fits.reshape(seen.shape)

    return nearest


def _within(values: Array, phi: Array, whitening: Array, low: float, binding: Array) -> Array:
    """`values + phi @ whitening @ z` for the shortest z that puts it in [low, 1].

    Few bounds bind, and much the same ones at each iteration. So only those in `binding` are imposed, and the
    worst of the others are added to it until all hold.
    """
    moved, few = values, 2 * len(whitening)
    while True:
        if binding.any():
            step = _shortest(values[binding], phi[binding] @ whitening, low)
            moved = values + phi @ (whitening @ step)
        excess = np.maximum(low - moved, moved - 1)
        broken = np.flatnonzero((excess > _SLACK) & ~binding)
        if not len(broken):
            return moved
        binding[broken[np.argsort(-excess[broken])[:few]]] = True


def _shortest(values: Array, moves: Array, low: float) -> Array:
    """The shortest z with low <= values + moves @ z <= 1. Its dual is non-negative least squares."""
    from scipy.optimize import nnls

    system = np.vstack([np.hstack([moves.T, -moves.T]), np.concatenate([low - values, values - 1])])
    system /= np.maximum(np.linalg.norm(system, axis=0), 1e-300)
    last = np.eye(len(system))[-1]
    residual = system @ nnls(system, last, maxiter=30 * sum(system.shape))[0] - last
    return np.asarray(-residual[:-1] / residual[-1])
