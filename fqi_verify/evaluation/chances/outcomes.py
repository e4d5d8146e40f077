"""The probability space of an experiment: its paths of positive probability, found by making the draws.

Instances of one batch have different numbers of paths. The shorter lists are filled with copies of their
first path, of mass 0, which change no mean and no statement about every outcome. An instance with too many
paths gets an unknown mass, so that nothing is decided of it.

An instance gives an `Adapted` variable as a table, by round and by situation. Each history is in one
situation: the one that `cases` names for it, or if there are none, one that its latest draws pick. In the
rounds that the search has `built`, each history has its own, in the order of the paths.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.numbers.arithmetic import Array, Undecided
from fqi_verify.evaluation.tabulation import tabulated
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, TRUE, Term, Var, abstract
from fqi_verify.language.denoting.experiment import MASS, OUTCOME, Experiment, Law, Site
from fqi_verify.language.kinds import OUTCOMES

History: TypeAlias = tuple[int | Fraction, ...]
Entry: TypeAlias = tuple[Var, tuple[int, ...]]  # a drawn variable, and an index

MAX_DRAWS = 600  # of one instance
MAX_CELLS = 3_000_000  # outcomes times draws, over a batch
MAX_WORK = 1_500_000  # cells for each instance, over all the laws
MAX_PATHS, MAX_EXACT_PATHS = 512, 20_000

_CODES = 27720  # every number of situations up to 12 divides it


class _Step(NamedTuple):
    """One draw, which is made in the `active` instances. A step with no site starts a round."""

    site: Site | None
    rounds: tuple[int, ...]
    active: Array


@dataclass
class Space:
    """The draws of a batch. `tables` are the values that it gives to the adapted variables."""

    experiment: Experiment
    tables: dict[Var, Array]
    cases: Mapping[History, int] | None = None
    most: int = MAX_EXACT_PATHS  # paths of one instance
    built: int = 0
    until: int | None = None  # the round at whose start the draws stop

    @classmethod
    def of(cls, experiment: Experiment, walk: Walk, **how: Any) -> Space:
        return cls(experiment, {leaf.var: walk.values[leaf.var] for leaf in experiment.adapted}, **how)

    def build(self, walk: Walk) -> Paths:
        """Give a walk the outcomes, their masses, and every random variable."""
        paths = Paths(self, walk)
        try:
            paths.run()
        except Undecided:
            paths = Paths(self, walk)
            paths.is_known[:] = False
        paths.publish([*self.experiment.variables, *self.tables])
        return paths


@dataclass
class Paths:
    """Each array has an axis for the outcome, and then the batch."""

    space: Space
    walk: Walk
    entries: list[Entry] = field(default_factory=list)  # what the first instance has drawn, in order
    starts: list[int] = field(default_factory=list)  # how many of those come before each round
    work: int = 0
    _spent: int = 0

    def __post_init__(self) -> None:
        batch, self._zero = self.walk.batch, self.walk.arithmetic.constant(Fraction(0))
        self.mass = np.broadcast_to(self.walk.arithmetic.constant(Fraction(1)), (1, batch))
        self.is_real, self.is_known = np.ones((1, batch), bool), np.ones(batch, bool)
        self.code, self.situations = np.zeros((1, batch), int), np.zeros((0, 1, batch), int)
        self.drawn = {x: self._blank(x, [1] * len(x.sort.axes)) for x in self.space.experiment.drawn.values()}

    @property
    def is_irrational(self) -> bool:
        return not _are_fractions(self.mass, *self.drawn.values())

    def _blank(self, x: Var, lengths: Sequence[int]) -> Array:
        sizes = [
            n if X == REAL else self.walk.sizes[X] for X, n in zip(x.sort.axes[:-1], lengths, strict=False)
        ]
        return np.full(
            (*sizes, 1, self.walk.batch), self._zero[0] if x.sort.result == REAL else 0, self._kind(x)
        )

    def _kind(self, x: Var) -> Any:
        return self._zero.dtype if x.sort.result == REAL else int

    def run(self) -> None:
        experiment = self.space.experiment
        steps = list(self._steps(experiment.sites, (), np.ones(self.walk.batch, bool)))
        indices = [self._indices(step) for step in steps]
        for x in self.drawn:
            own = [index for each in indices for y, index in each if y is x]
            lengths = [
                max([int(index[i].max()) + 1 for index in own], default=1)
                for i in range(len(x.sort.axes) - 1)
            ]
            if prod(lengths) > MAX_CELLS // 100:
                raise Undecided("the indices of the draws are too large")
            self.drawn[x] = self._blank(x, lengths)
        cells = sum(table[..., 0, 0].size for table in self.drawn.values())
        most = min(self.space.most, max(MAX_CELLS // (cells * self.walk.batch), 4))
        laws = dict(zip(experiment.sites, experiment.laws, strict=True))
        for step, index in zip(steps, indices, strict=True):
            if step.site is None:
                self._start_round()
                if len(self.starts) - 1 == self.space.until:
                    return
            elif (step.active & self.is_known).any():
                self._bind(step.site, step.rounds)
                self._draw(laws[step.site], index, step.active, most)

    def _bind(self, site: Site, rounds: Sequence[int]) -> None:
        for loop, i in zip(site.loops, rounds, strict=False):
            at = np.array([i])
            self.walk.assign(loop.x, self.walk.arithmetic.integers(at) if loop.x.sort == REAL else at)

    def _table(self, t: Term, length: int = 1) -> Array:
        """Each law may redo the work of all the rounds before, so floats get one allowance for them all."""
        if self.walk.arithmetic.is_approximate and self._spent > MAX_WORK:
            raise Undecided("the laws take too long")
        self.walk.work = 0
        table = tabulated(self.walk, t, length)
        self._spent += self.walk.work
        return table

    def _whole(self, t: Term, active: Array) -> Array:
        """The least integer that is at least t. An instance is given up where that is too large."""
        a = self.walk.arithmetic
        n = -a.floor(a.negative(self._table(t)))
        self.is_known &= (~active | (n <= MAX_DRAWS)).reshape(-1, self.walk.batch).all(0)
        return np.where(active & (n <= MAX_DRAWS), np.fmax(n, 0), 0).astype(int)

    def _steps(self, sites: Sequence[Site], rounds: tuple[int, ...], active: Array) -> Iterator[_Step]:
        depth, taken = len(rounds), 0
        for _, group in groupby(sites, lambda site: site.path[depth]):
            first, *others = group
            steps = iter([_Step(first, rounds, active)])
            if len(first.loops) > depth:
                steps = self._repeated([first, *others], rounds, active)
            for step in steps:
                if (taken := taken + 1) > 2 * MAX_DRAWS:
                    raise Undecided("there are too many draws")
                yield step

    def _repeated(self, sites: Sequence[Site], rounds: tuple[int, ...], active: Array) -> Iterator[_Step]:
        loop, experiment = sites[0].loops[len(rounds)], self.space.experiment
        has_rounds = bool(experiment.adapted) and loop in experiment.sites[-1].loops[:1]
        self._bind(sites[0], rounds)
        low = self._whole(loop.low, active)
        high = low + self.walk.sizes[loop.x.sort] if loop.high is None else self._whole(loop.high, active)
        for i in range(int(high.max())):
            here = active & (low <= i) & (i < high)
            yield from [_Step(None, (), here)] * has_rounds
            if loop.test is not TRUE:
                self._bind(sites[0], (*rounds, i))
                truth = self._table(loop.test)
                self.is_known &= ~here | (truth != 0)
                here = here & (truth > 0)
            if here.any():
                yield from self._steps(sites, (*rounds, i), here)
        yield from [_Step(None, (), active)] * has_rounds

    def _indices(self, step: _Step) -> list[tuple[Var, list[Array]]]:
        if step.site is None:
            return []
        rounds = {loop.x: i for loop, i in zip(step.site.loops, step.rounds, strict=True)}

        def at(x: Var | None, by: Term) -> Array:
            start = 0 if x is None else rounds[x]
            if not by.free and by.height == 1:
                return np.where(step.active, start + int(getattr(by, "value", 0)), 0)
            return self._whole(by + start, step.active)

        drawn = self.space.experiment.drawn
        return [(drawn[target.name], [at(*slot) for slot in target.slots]) for target in step.site.targets]

    def _start_round(self) -> None:
        self.starts.append(len(self.entries))
        if (cases := self.space.cases) is not None:
            now = np.array([[cases.get(history, 0)] for history in self.histories(len(self.entries))])
        elif self._zero.dtype == object and not _are_fractions(*self.drawn.values()):
            raise Undecided("a witness could not name this history")
        else:
            x, table = next(iter(self.space.tables.items()))
            now = self.code if len(self.starts) > self.space.built else self._places()
            now = now % table.shape[x.sort.axes.index(OUTCOMES)]
        self.situations = np.concatenate([self.situations, now[None]])

    def _places(self) -> Array:
        """Each path's place in the list. Two points of a law may give one value, and so one history."""
        if self._zero.dtype != object:
            return np.where(self.is_real, np.arange(len(self.mass))[:, None], 0)
        first: dict[History, int] = {}
        return np.array([[first.setdefault(h, w)] for w, h in enumerate(self.histories(len(self.entries)))])

    def histories(self, length: int) -> list[History]:
        """For each outcome of a single exact instance, the first values that it draws."""
        columns = [self.drawn[x][index][:, 0].tolist() for x, index in self.entries[:length]]
        return [tuple(_exported(column[w]) for column in columns) for w in range(len(self.mass))]

    def _draw(self, law: Law, targets: Sequence[tuple[Var, list[Array]]], active: Array, most: int) -> None:
        a, batch = self.walk.arithmetic, self.walk.batch
        terms = [t for t in (law.weights, law.values, law.count, law.defined) if t is not None]
        self.publish([x for t in terms for x in t.free])
        weights, values, count = self._options(law, active)
        width = weights.shape[1]
        sign = a.le(weights, self._zero)
        self.is_known &= ~((sign == 0) & self.is_real[:, None]).any((0, 1))
        possible = ((sign < 0) & self.is_real[:, None]).reshape(-1, batch)
        self.is_known &= (possible.sum(0) <= most) & possible.any(0)
        kept = int(possible.sum(0)[self.is_known].max(initial=1))
        order = np.argsort(~possible, axis=0, kind="stable")[:kept]
        self.is_real = np.take_along_axis(possible, order, 0)
        parent, choice = np.divmod(np.where(self.is_real, order, order[:1]), width)
        each = np.arange(batch)
        mass = a.mul(self.mass[parent, each], weights[parent, choice, each])
        self.mass = np.where(self.is_real, mass, self._zero)
        self.situations = self.situations[:, parent, each]
        self.drawn = {x: table[..., parent, each] for x, table in self.drawn.items()}
        if values is None:
            drawn = np.unravel_index(choice, [self.walk.sizes[X] for X in law.sorts])
        else:
            drawn = (values[parent, choice, each],)
            if self.space.tables and law.count is None:  # two points with one value make one history
                choice = (a.eq(values[parent, :, each], drawn[0][..., None]) > 0).argmax(-1)
        self.code = np.where(
            active, (self.code[parent, each] * count + choice) % _CODES, self.code[parent, each]
        )
        for (x, index), value in zip(targets, drawn, strict=True):
            where: Any = (*(i[active] for i in index), slice(None), each[active])
            self.drawn[x][where] = value[:, active].T if index else value[:, active]
            self.entries += [(x, tuple(int(i[0]) for i in index))] * bool(active[0])
        self.work += 150_000 + 12 * possible.size + 4 * sum(table.size for table in self.drawn.values())

    def _options(self, law: Law, active: Array) -> tuple[Array, Array | None, Array | int]:
        """The weights and the values, by outcome and by option, and how many options each instance has.

        Where the law is undefined, or no draw is made, the first option is certain.
        """
        shape = (len(self.mass), -1, self.walk.batch)
        truth = self._table(abstract([OUTCOME], law.defined))
        self.is_known &= ~(active & (truth == 0).any(0))
        is_made, length = (truth > 0) & active, 1
        if law.count is not None:
            counts = self._whole(abstract([OUTCOME], law.count), is_made)
            length = max(int(counts.max()), 1)
        weights, values = (
            None if t is None else self._table(abstract([OUTCOME], t), length).reshape(shape)
            for t in (law.weights, law.values)
        )
        assert weights is not None
        option = np.arange(weights.shape[1])[:, None]
        if law.count is not None:
            weights = np.where(option < counts[:, None], weights, self._zero)
        certain = self.walk.arithmetic.integers((option == 0).astype(int))
        count = weights.shape[1] if law.count is None else counts.max(0)
        return np.where(is_made[:, None], weights, certain), values, count

    def publish(self, variables: Sequence[Var]) -> None:
        """Assign those of the variables that are random, as they stand."""
        walk = self.walk
        if walk.sizes.get(OUTCOMES) != len(self.mass):
            walk.sizes = {**walk.sizes, OUTCOMES: len(self.mass)}
            walk.memo = {key: e for key, e in walk.memo.items() if OUTCOMES not in e[0].sort.axes}
        for x in dict.fromkeys(variables):
            if x is MASS:
                walk.assign(x, walk.arithmetic.blur(self.mass, self.is_known))
            elif x in self.drawn:
                walk.assign(x, self.drawn[x])
            elif x in self.space.tables:
                situations = self.situations if len(self.situations) else np.zeros((1, *self.mass.shape), int)
                walk.assign(x, by_outcome(x, self.space.tables[x], situations))


def by_outcome(x: Var, table: Array, situations: Array) -> Array:
    """The table of an adapted variable, by outcome in the place of situation."""
    axis, rounds = x.sort.axes.index(OUTCOMES), np.arange(max(len(table), len(situations)))
    chosen = situations[np.minimum(rounds, len(situations) - 1)]
    chosen = np.expand_dims(chosen, (*range(1, axis), *range(axis + 1, table.ndim - 1)))
    return np.take_along_axis(table[np.minimum(rounds, len(table) - 1)], chosen, axis)


def _are_fractions(*tables: Array) -> bool:
    return all(isinstance(x, int | fmpq) for table in tables for x in table.ravel().tolist())


def _exported(value: Any) -> int | Fraction:
    value = getattr(value, "rational", value)  # a member of a family may be a constant
    if not isinstance(value, int | fmpq):
        raise Undecided("a history holds a number that is not a fraction")
    return value if isinstance(value, int) else Fraction(int(value.p), int(value.q))
