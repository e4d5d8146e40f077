"""The good event of a choice that rests on averages: that all of them are near their means."""

from __future__ import annotations

from collections.abc import Iterator

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import INVERSE, App, Lam, Term, Var, abstract, bind
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.chances.covers import Spot
from fqi_verify.prover.draws.chances.levels import cancelled
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, in_range
from fqi_verify.prover.draws.rewriting import applications, product, written_gap
from fqi_verify.prover.draws.sums import without_deltas


def good_events(means: Means, event: Term, spot: Spot) -> Iterator[Term]:
    """The radius is half of the margin that the event allows, or all of it."""
    v, said = spot.v, written_gap(event)
    choices = (u for u in applications(event) if word_of(u) == "argmax" and v in u.free and not u.loose)
    found = next((each for u in choices for each in _averages(u, v, (), spot.outer)), None)
    if said is None or found is None:
        return
    average, indices, place = found
    margins = [
        product(-c, m)
        for m, c in surface(said[1]).items()
        if c < 0
        and m
        and all(word_of(a) == "sqrt" or isinstance(a, Var) for a in m)
        and v not in product(1, m).free
    ]
    total = next(u for u in arguments(average) if word_of(u) == "range_sum")
    length, f = arguments(total)
    inner, i = place.fresh(length.sort)
    value = means.value(expect(MASS, abstract([v], f(i))), inner.assuming(in_range(i, length)))
    if value is None or i in (mean := without_deltas(arguments(value.formula)[1])).free:
        return
    roots: list[Term] = [
        u for u in applications(said[1]) if word_of(u) == "sqrt" and not u.loose and v not in u.free
    ]
    margins = (
        roots[-1:]
        if any(
            isinstance(x, Var) and x in place.base.naturals for t in margins for m in surface(t) for x in m
        )
        else margins
    )
    for radius in (cancelled(margin / share) for margin in margins[:1] for share in (2, 1)):
        yield bind("forall", indices, abs(average - mean) <= radius)


def _averages(
    t: Term, v: Var, indices: tuple[Var, ...], place: Place
) -> Iterator[tuple[Term, tuple[Var, ...], Place]]:
    """Each random sum, divided by its length, with the elements that it depends on."""
    if isinstance(t, Lam) and t.domain.is_finite:
        inner, k = place.fresh(t.domain)
        yield from _averages(t(k), v, (*indices, k), inner)
    elif isinstance(t, App) and v in t.free:
        total, *rest = t.args
        if word_of(t) == "mul" and word_of(total) == "range_sum" and rest == [INVERSE(arguments(total)[0])]:
            yield from [(t, tuple(k for k in indices if k in t.free), place)] * (v not in rest[0].free)
        elif word_of(t) == "range_sum" and v not in total.free:
            yield t / total, tuple(k for k in indices if k in t.free), place
        else:
            yield from (each for part in t.args for each in _averages(part, v, indices, place))
