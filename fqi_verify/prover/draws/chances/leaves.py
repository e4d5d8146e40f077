"""The ways to cover one comparison, in the order to try them, and those that need only a moment or two."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import Num, Term, Var, abstract, assume
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.meanings.definitions import indicator
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.chances.covers import Cover, Leaf, Spot
from fqi_verify.prover.draws.chances.moments import subgaussian
from fqi_verify.prover.draws.chances.tails import bernstein, hoeffding, multiplicative
from fqi_verify.prover.draws.chances.walks import applied, horizon
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import follows, lemma
from fqi_verify.prover.draws.rewriting import added, applications, means_in, product, tidied


def leaves(means: Means, event: Term, target: Term) -> Iterator[Leaf]:
    """The likeliest first."""
    words = {word_of(u) for t in (event, target) for u in applications(t)}
    maximal: list[Leaf] = [
        partial(_maximal, means, *way) for way in (("ville", 1), ("doob_maximal", 2), ("doob_maximal", 1))
    ]
    sharp: list[Leaf] = [
        partial(hoeffding, means, False),
        partial(bernstein, means),
        partial(multiplicative, means),
        partial(hoeffding, means, True),
    ]
    whole: list[Leaf] = [*maximal, _chebyshev, _markov, partial(_itself, means)]
    crude: list[Leaf] = [Whole(leaf) for leaf in whole]
    if "variance" in words:
        sharp.insert(0, sharp.pop(1))
    yield from [partial(_itself, means)] * any(u.loose for u in means_in(target))
    yield partial(subgaussian, means)
    yield from [*sharp, *crude] if words & {"exp", "log"} else [*crude[:-1], sharp[0], crude[-1]]


@dataclass(frozen=True)
class Whole:
    """A leaf that takes a comparison as it stands, with its absolute values and maxima."""

    cover: Leaf
    is_whole = True

    def __call__(self, event: Term, spot: Spot) -> Cover | None:
        return self.cover(event, spot)


def _itself(means: Means, event: Term, spot: Spot) -> Cover | None:
    """Its probability, in closed form if the target has none of its own."""
    chance = spot.mean(indicator(event))
    is_closed = not means_in(spot.target) and event.free.isdisjoint(spot.open)
    if is_closed and (value := means.value(chance, spot.outer)):
        return spot.indicated(follows(chance <= arguments(value.formula)[1], value), partial(assume, event))
    return spot.indicated(follows(chance <= chance), partial(assume, event))


def _markov(event: Term, spot: Spot) -> Cover | None:
    sides = _sides(event, spot.v)
    return sides and _scaled(sides[1], sides[0], spot)


def _chebyshev(event: Term, spot: Spot) -> Cover | None:
    if (sides := _sides(event, spot.v)) is None:
        return None
    level, x = sides
    return _scaled((arguments(x)[0] if word_of(x) == "abs" else x) ** 2, level**2, spot)


def _maximal(means: Means, name: str, power: int, event: Term, spot: Spot) -> Cover | None:
    experiment = means.filtration.experiment
    if not (experiment and experiment.has_rounds and (sides := _sides(event, spot.v))):
        return None
    for k in (k for k in spot.open if k in sides[1].free and k not in sides[0].free):
        level, x = sides
        if power == 2:
            level, x = level**2, (arguments(x)[0] if word_of(x) == "abs" else x) ** 2
        rule = lemma(name, MASS, experiment.by_rounds, horizon(k, spot), abstract([k, spot.v], x), level)
        return applied(rule, k, spot, also=[level <= x])
    return None


def _sides(event: Term, v: Var) -> tuple[Term, Term] | None:
    """A level, and a random number that the event says reaches it."""
    is_denied = word_of(event) == "not"
    inner = arguments(event)[0] if is_denied else event
    if word_of(inner) not in ("le", "lt"):
        return None
    level, x = arguments(inner)[:: -1 if is_denied else 1]
    if level is Num(0):
        level = -added([product(c, m) for m, c in surface(x).items() if not any(v in a.free for a in m)])
        level, x = tidied(level), tidied(x + level)
    return None if v in level.free else (level, x)


def _scaled(x: Term, level: Term, spot: Spot) -> Cover | None:
    """Markov's inequality."""
    if not (x * level).free.isdisjoint(spot.open) or not spot.outer.prove(level > 0, 1, 0.05):
        return None
    signed = spot.outer.prove(x / level >= 0, 2, 0.1)
    covers = signed and spot.inner.prove(x / level >= 1, 2, 0.1)
    return (
        signed
        and covers
        and Cover(x / level, covers, signed, follows(spot.mean(x / level) <= spot.mean(x) / level))
    )
