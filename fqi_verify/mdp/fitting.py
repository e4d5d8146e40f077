"""Fitted Q-Iteration on a finite class. A dataset is a table of counts, so its size n costs nothing."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.mdp.bellman import Policy, best_values, greedy
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array

MAX_SAMPLES = 2**62


@dataclass(frozen=True, eq=False)
class Dataset:
    """The transition (state[i], action[i], reward[i], successor[i]) was seen count[i] times."""

    state: Array
    action: Array
    reward: Array
    successor: Array
    count: Array
    active: Array | None = None
    """The pairs that a policy may take, unless it may take all."""

    @property
    def size(self) -> int:
        return int(self.count.sum())


@dataclass(frozen=True, eq=False)
class Run:
    """The iterates f_0 = 0, f_1, ..., f_k of FQI. `choices[j]` is the place of f_(j+1) in the class."""

    iterates: tuple[Array, ...]
    choices: tuple[int, ...]
    active: Array | None = None

    @property
    def stationary(self) -> Policy:
        """The policy that is greedy for f_k."""
        return Policy(greedy(self.iterates[-1], self.active))

    @property
    def nonstationary(self) -> Policy:
        """The policy that is greedy for f_(k-h) at step h, and for f_0 from step k on."""
        tail, *rules = (greedy(f, self.active) for f in self.iterates)
        return Policy(tail, tuple(reversed(rules)))


def sample_dataset(
    model: Model,
    samples: int,
    rng: np.random.Generator,
    *,
    noise: Fraction | Array | int = 0,
    exact: bool = False,
) -> Dataset:
    """Draw independent transitions: (s, a) from mu, the next state from P, and the reward r(s, a) +- `noise`.

    `noise` is a number or a table over pairs, and each sign has probability 1/2. With `exact`, rewards are
    `Fraction`s.
    """
    if not isinstance(samples, int | np.integer) or not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"the number of samples must be a whole number from 1 to 2^62, not {samples}.")
    pair = model.P.owners
    probabilities = model.mu.floats.ravel()[pair] * model.P.floats
    # numpy gives what rounding leaves over to the last outcome, which must therefore be a possible one.
    possible = np.flatnonzero(probabilities)
    counts = rng.multinomial(samples, probabilities[possible] / probabilities.sum())
    entry, counts = possible[counts > 0], counts[counts > 0]
    reward = model.r.view(exact).ravel()[pair[entry]]
    spread = np.broadcast_to(np.asarray(noise, dtype=reward.dtype), model.r.shape).ravel()[pair[entry]]
    if (spread != 0).any():
        high = rng.binomial(counts, 0.5)
        entry, counts = np.tile(entry, 2), np.concatenate([high, counts - high])
        reward = np.concatenate([reward + spread, reward - spread])
    state, action = np.divmod(pair[entry], model.actions)
    seen = counts > 0
    successor = model.P.columns[entry]
    return Dataset(state[seen], action[seen], reward[seen], successor[seen], counts[seen], model.space.mask)


def empirical_loss(data: Dataset, f: Array, previous: Array, gamma: Fraction) -> Array:
    """Return L_D(f; previous), the mean of (f(s, a) - r - gamma max previous(s', .))^2, for each f given."""
    exact = f.dtype == object
    targets = data.reward + best_values(previous, data.active)[data.successor] * (
        gamma if exact else float(gamma)
    )
    errors = f[..., data.state, data.action] - targets
    total = (errors * errors) @ data.count.astype(object if exact else float)
    return np.asarray(total * (Fraction(1, data.size) if exact else 1 / data.size))


def fqi(data: Dataset, functions: Array, gamma: Fraction, iterations: int) -> Run:
    """Run Algorithm 1 on the class `functions[k, s, a]`: each iterate is the first minimiser of the loss."""
    iterates, choices = [functions[0] * 0], [-1]
    fitted: dict[int, int] = {}  # The data is fixed, so each member needs its regression once.
    for _ in range(iterations):
        if choices[-1] not in fitted:
            fitted[choices[-1]] = int(empirical_loss(data, functions, iterates[-1], gamma).argmin())
        choices.append(fitted[choices[-1]])
        iterates.append(functions[choices[-1]])
    return Run(tuple(iterates), tuple(choices[1:]), data.active)
