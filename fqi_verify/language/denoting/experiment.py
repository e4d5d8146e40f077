"""What a `draw` list means: a finite probability space on which each choice has its law, given the past.

A claim with draws speaks of every such space. Its outcomes are a finite sort, each of positive MASS, and a
drawn name is a variable whose last argument is the outcome. So a mean over the draws is `expect(MASS, ...)`,
and what is known of distributions holds of it. The paths of positive probability are one such space, and all
of them agree on every formula that is defined.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from fqi_verify.kernel import (
    FALSE,
    NAT,
    REAL,
    TRUE,
    Defined,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    bind,
    eq,
    forall,
    function,
    lam,
    normal,
    substitute,
    total,
)
from fqi_verify.language.denoting.values import both, provided
from fqi_verify.language.kinds import OUTCOMES, Leaf
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings.symbols import position

MASS = Var("Pr'", function(OUTCOMES, REAL))
OUTCOME = Var("%outcome", OUTCOMES)  # the one at which a random value is read
IS_LISTED = total([OUTCOMES], MASS) > 0  # of an instance with too many outcomes to list, this is undecided


@defs.Definition
def conditioned(p: Term, inside: Term) -> Term:
    """The distribution p, given an event of positive probability whose indicator is `inside`."""
    return lam(p.sort.axes, lambda x: p(x) * inside(x) / defs.expect(p, inside))


@defs.Definition
def is_conditional(p: Term, C: Term) -> Term:
    """Each C(w) is a distribution, and p is their mean under p: the tower rule."""
    W = p.sort.axes
    mixes = forall(W, lambda v: eq(defs.expect(p, lam(W, lambda w: C(w, v))), p(v)))
    return forall(W, lambda w: defs.is_distribution(C(w))) & mixes


@defs.Definition
def is_known(C: Term, x: Term) -> Term:
    """The random number x is certain under each of the conditional distributions C(w)."""
    return forall(C.sort.axes, lambda w, v: (C(w, v) > 0) >> eq(x(w), x(v)))


@cache
def _has_law(*sorts: Sort) -> Term:
    statistic = function(*sorts, REAL)

    def body(p: Term, mean: Term, *values: Term) -> Term:
        def under(f: Term) -> Term:
            return defs.expect(p, lam([OUTCOMES], lambda w: f(*(x(w) for x in values))))

        return forall([statistic], lambda f: eq(under(f), mean(f)))

    taken = [MASS.sort, function(statistic, REAL), *(function(OUTCOMES, X) for X in sorts)]
    return Defined("has_law", lam(taken, body))


def has_law(p: Term, mean: Term, *values: Term) -> Term:
    """Under p, each function f of the random values has the mean `mean(f)`."""
    return _has_law(*(x.sort.result for x in values))(p, mean, *values)


def either(*parts: Term) -> Term:
    kept = [part for part in dict.fromkeys(parts) if part is not FALSE]
    if TRUE in kept or not kept:
        return TRUE if kept else FALSE
    return kept[0] if len(kept) == 1 else kept[0] | either(*kept[1:])


def plus(x: Term, y: Term) -> Term:
    return x if y is Num(0) else y if x is Num(0) else normal(x + y)


@dataclass(frozen=True)
class Repeat:
    """A `for` clause. `x` runs over its set, or from `low` up to but without `high`, where `test` holds."""

    x: Var
    low: Term = Num(0)  # noqa: RUF009 (terms are immutable)
    high: Term | None = None
    test: Term = TRUE
    defined: Term = TRUE

    def reaches(self, at: Term, shift: Term = Num(0)) -> Term:  # noqa: B008
        """That a natural number or an element is x + shift, for some x within the bounds."""
        if self.high is None:
            return TRUE
        low = plus(self.low, shift)
        return both(TRUE if low is Num(0) else low <= at, at < plus(self.high, shift))

    def each(self, p: Term) -> Term:
        if (p := provided(self.test, p)) is TRUE:
            return TRUE
        if self.high is None:
            return bind("forall", [self.x], p)
        started = TRUE if self.low is Num(0) else self.low <= self.x
        return defs.all_below(self.high, abstract([self.x], provided(started, p)))


@dataclass(frozen=True)
class Moment:
    """A time in the list: at item path[0], in the round rounds[0] of its loop, at item path[1] there, ..."""

    path: tuple[int, ...]
    rounds: tuple[Term, ...] = ()

    def precedes(self, other: Moment) -> Term:
        if self.path[0] != other.path[0] or not (self.rounds and other.rounds):
            return TRUE if self.path[0] < other.path[0] else FALSE
        x, y = self.rounds[0], other.rounds[0]
        on_a_tie = Moment(self.path[1:], self.rounds[1:]).precedes(Moment(other.path[1:], other.rounds[1:]))
        if x.sort == REAL and on_a_tie is TRUE:
            return x <= y
        sooner = x < y if x.sort == REAL else position(x.sort)(x) < position(x.sort)(y)
        return either(sooner, both(eq(x, y), on_a_tie))


@dataclass(frozen=True)
class Target:
    """What stands before `~`. Each index is the variable of a loop plus a shift, or else the shift alone."""

    name: str
    slots: tuple[tuple[Var | None, Term], ...]

    @property
    def index(self) -> tuple[Term, ...]:
        return tuple(by if x is None else x if by is Num(0) else x + by for x, by in self.slots)

    @property
    def axes(self) -> tuple[Sort, ...]:
        return tuple(i.sort for i in self.index)


@dataclass(frozen=True)
class Site:
    """One `~` of the list, with the loops round it."""

    path: tuple[int, ...]
    loops: tuple[Repeat, ...]
    targets: tuple[Target, ...]

    @property
    def moment(self) -> Moment:
        return Moment(self.path, tuple(loop.x for loop in self.loops))

    def each(self, p: Term) -> Term:
        for loop in reversed(self.loops):
            p = loop.each(p)
        return p

    def rounds_of(self, target: Target, index: Sequence[Term]) -> dict[Var, Term]:
        """The values of the loops' variables at which the target has this index."""
        pairs = zip(target.slots, index, strict=True)
        return {x: i if by is Num(0) else i - by for (x, by), i in pairs if x is not None}

    def draws(self, target: Target, index: Sequence[Term], before: Moment | None = None) -> Term:
        """That it draws this entry, whose real indices are natural numbers."""
        rounds, loops = self.rounds_of(target, index), {loop.x: loop for loop in self.loops}
        parts = [
            eq(i, by) if x is None else substitute(loops[x].reaches(x, by), {**rounds, x: i})
            for (x, by), i in zip(target.slots, index, strict=True)
        ]
        parts += [substitute(loop.test, rounds) for loop in self.loops]
        then = Moment(self.path, tuple(rounds[x] for x in loops))
        return both(*parts, then.precedes(before) if before else TRUE)


def is_drawn(sites: Sequence[Site], name: str, index: Sequence[Term], before: Moment | None = None) -> Term:
    return either(*(s.draws(t, index, before) for s in sites for t in s.targets if t.name == name))


@dataclass(frozen=True)
class Law:
    """A distribution, which may mention the loops' variables and the OUTCOME.

    It puts `weights` on the points of some sets, or on the naturals below `count`. What is drawn is that
    point, or if there are `values`, the number that stands there. `mean` takes a function of what is drawn to
    its mean, and `support` says what can be drawn.
    """

    weights: Term
    mean: Term
    support: Term
    defined: Term
    count: Term | None = None
    values: Term | None = None

    @property
    def sorts(self) -> tuple[Sort, ...]:
        return self.support.sort.axes


@dataclass(frozen=True)
class Experiment:
    """The sites in their order, the law of each, and the leaves of the `Adapted` variables."""

    sites: tuple[Site, ...]
    laws: tuple[Law, ...]
    adapted: tuple[Leaf, ...]

    @cached_property
    def drawn(self) -> dict[str, Var]:
        return {
            target.name: Var(target.name, function(*target.axes, OUTCOMES, X))
            for site, law in zip(self.sites, self.laws, strict=True)
            for target, X in zip(site.targets, law.sorts, strict=True)
        }

    @cached_property
    def variables(self) -> tuple[Var, ...]:
        """Those that no instance gives a value: they are found by making the draws."""
        return (MASS, *self.drawn.values())

    def round(self, t: Term) -> Moment:
        """The start of round t of the last entry."""
        return Moment((self.sites[-1].path[0], -1), (t,))

    def agree(self, before: Moment, w: Term, v: Term) -> Term:
        """That two outcomes have the same draws before a moment."""

        def on(x: Var) -> Term:
            index = [Var(f"%index{i}", X) for i, X in enumerate(x.sort.axes[:-1])]
            if (is_past := is_drawn(self.sites, x.name, index, before)) is FALSE:
                return TRUE
            is_past = both(*(NAT(i) for i in index if i.sort == REAL), is_past)
            return bind("forall", index, provided(is_past, eq(x(*index, w), x(*index, v))))

        return both(*map(on, self.drawn.values()))

    def given_past(self, before: Moment, w: Term) -> Term:
        """The distribution of the outcome, given that it starts as w does."""
        return conditioned(MASS, lam([OUTCOMES], lambda v: defs.indicator(self.agree(before, w, v))))

    @property
    def has_rounds(self) -> bool:
        return any(loop.high is not None for loop in self.sites[-1].loops[:1])

    @cached_property
    def by_rounds(self) -> Term:
        """For a round and an outcome, the distribution of the outcome given all before that round."""
        return lam([REAL, OUTCOMES], lambda t, w: self.given_past(self.round(t), w))

    def values_of(self, site: Site) -> list[Term]:
        return [self.drawn[target.name](*target.index) for target in site.targets]

    def _wherever_defined(self, fact: Callable[[Site, Law], Term]) -> tuple[Term, ...]:
        return tuple(
            site.each(bind("forall", [OUTCOME], provided(law.defined, fact(site, law))))
            for site, law in zip(self.sites, self.laws, strict=True)
        )

    @cached_property
    def distributed(self) -> tuple[Term, ...]:
        """For each site: given the past, what it draws has its law."""
        return self._wherever_defined(
            lambda site, law: has_law(self.given_past(site.moment, OUTCOME), law.mean, *self.values_of(site))
        )

    @cached_property
    def supported(self) -> tuple[Term, ...]:
        """For each site: it draws only what its law can give."""
        return self._wherever_defined(lambda s, law: law.support(*(x(OUTCOME) for x in self.values_of(s))))

    @cached_property
    def predictable(self) -> tuple[Term, ...]:
        """For each adapted leaf: element t depends on the draws before round t alone."""

        def of(x: Var, t: Term, w: Term, v: Term) -> Term:
            inner = [Var(f"%index{i}") for i in range(x.sort.axes.index(OUTCOMES) - 1)]
            same = bind("forall", inner, eq(x(t, *inner, w), x(t, *inner, v)))
            return provided(self.agree(self.round(t), w, v), same)

        def always(x: Var) -> Term:
            return defs.always(lam([REAL], lambda t: forall([OUTCOMES] * 2, lambda w, v: of(x, t, w, v))))

        return tuple(always(leaf.var) for leaf in self.adapted)

    @cached_property
    def facts(self) -> tuple[Term, ...]:
        """What it is to be a probability space for these draws."""
        space = defs.is_distribution(MASS), forall([OUTCOMES], lambda w: MASS(w) > 0)
        return (*space, *self.supported, *self.distributed, *self.predictable)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Formulas that mention all that the draws depend on, and how far each loop goes."""
        return (
            *self.definedness,
            *self._wherever_defined(
                lambda _, law: eq(law.weights, law.weights) & eq(law.support, law.support)
            ),
        )

    @cached_property
    def definedness(self) -> tuple[Term, ...]:
        """For each site: its loops and its law are defined wherever it is reached."""
        found = []
        for site, law in zip(self.sites, self.laws, strict=True):
            p = law.defined if OUTCOME not in law.defined.free else bind("forall", [OUTCOME], law.defined)
            for loop in reversed(site.loops):
                p = both(loop.defined, loop.each(p))
            found.append(p)
        return tuple(found)
