"""Guessing the range of an increment from the facts at hand, and proving it."""

from __future__ import annotations

from fqi_verify.kernel import (
    REAL,
    Num,
    Term,
    Var,
    abstract,
)
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.draws.chances.walks import Walk
from fqi_verify.prover.draws.filtration import Filtration
from fqi_verify.prover.draws.places import Place
from fqi_verify.prover.draws.rewriting import (
    added,
    arguments,
    as_event,
    product,
    tidied,
    word_of,
)

MAX_GUESSES = 8  # of a bound on one term


def range_of(filtration: Filtration, x: Term, past: Term, walk: Walk, v: Var) -> tuple[Term, Term] | None:
    """The least value of an increment, which the past determines, and how much larger it can be."""
    low, width = [], []
    for m, c in surface(x).items():
        random, factor = (
            product(1, [a for a in m if v in a.free]),
            product(abs(c), [a for a in m if v not in a.free]),
        )
        if filtration.is_known(past, abstract([v], random), walk.each):
            low.append(product(c, m))
        elif (ends := _ends(filtration, random, v, walk.each)) is not None:
            low.append(factor * (ends[0] if c > 0 else -ends[1]))
            width.append(factor * tidied(ends[1] - ends[0]))
        else:
            return None
    return added(low), added(width)


def _ends(filtration: Filtration, t: Term, v: Var, place: Place) -> tuple[Term, Term] | None:
    if as_event(t) is not None:
        return Num(0), Num(1)
    guesses = _guesses(filtration, t, v, place)
    low = next((c for c in guesses[0] if place.prove(c <= t, 1, 0.03)), None)
    high = None if low is None else next((c for c in guesses[1] if place.prove(t <= c, 1, 0.03)), None)
    return None if low is None or high is None else (low, high)


def _guesses(filtration: Filtration, t: Term, v: Var, place: Place) -> tuple[list[Term], list[Term]]:
    """The numbers that the facts compare with something that has a function in common with t."""
    experiment = filtration.experiment
    assert experiment is not None
    pairs = zip(experiment.sites, experiment.laws, strict=True)
    drawn = [
        law.values.free
        for site, law in pairs
        if law.values is not None and any(experiment.drawn[x.name] in t.free for x in site.targets)
    ]
    functions = {x for x in t.free.union(*drawn) if x.sort.parts and x.sort.result == REAL}
    lows: list[Term] = []
    highs: list[Term] = []
    for fact in place.searcher.instances.enriched(t >= 0, place.context, 1).clauses:
        sides = arguments(fact.formula) if word_of(fact.formula) in ("le", "lt") else ()
        for n, side in enumerate(sides):
            other = sides[1 - n]
            is_about = functions & other.free and not any(
                x.sort.parts and x not in functions for x in other.free if x.sort.result == REAL
            )
            if is_about and not (movable(side) or v in side.free or word_of(other) == "expect"):
                (highs if n else lows).append(side)
                lows += [-side] * (n and word_of(other) in ("abs", "sup_norm"))
    return tuple(
        list(dict.fromkeys([*some, *more]))[:MAX_GUESSES]
        for some, more in ((lows, [Num(0), Num(-1)]), (highs, [Num(1)]))
    )  # type: ignore[return-value]
