"""Guessing the range of an increment from the facts at hand, and proving it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from fqi_verify.kernel import (
    REAL,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    normal,
)
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.draws.chances.walks import Walk
from fqi_verify.prover.draws.filtration import Filtration
from fqi_verify.prover.draws.places import Place, in_range
from fqi_verify.prover.draws.rewriting import (
    added,
    arguments,
    as_event,
    as_sum,
    product,
    summed,
    tidied,
    word_of,
)

MAX_GUESSES = 8  # of a bound on one term


def range_of(filtration: Filtration, x: Term, past: Term, walk: Walk, v: Var) -> tuple[Term, Term] | None:
    """The least value of an increment, which the past determines, and how much larger it can be."""
    low, width, factors = [], [], defaultdict(list)
    for m, c in surface(x).items():
        random = product(1, [a for a in m if v in a.free])
        factors[random, c > 0].append(product(abs(c), [a for a in m if v not in a.free]))
    radii = (m for m in surface(walk.rest) if any(word_of(a) == "sqrt" for a in m))
    stated = [product(1, [a for a in m if word_of(a) != "sqrt"]) for m in radii]
    for (random, is_added), parts in factors.items():
        factor = added(parts)
        if filtration.is_known(past, abstract([v], random), walk.each):
            low.append(factor * random if is_added else -factor * random)
            continue
        if (ends := _ends(filtration, random, v, walk.each, stated)) is None:
            return None
        least, most = ends if is_added else (-ends[1], -ends[0])
        size = _size(filtration, factor, walk, v)
        low.append(
            factor * least
            if size is factor
            else tidied((factor * (least + most) - size * (most - least)) / 2)
        )
        width.append(size * tidied(most - least))
    return added(low), added(width)


def _size(filtration: Filtration, factor: Term, walk: Walk, v: Var) -> Term:
    """A bound on the absolute value of a factor that is not random."""
    [(m, c), *others] = surface(factor).items()
    moving = product(1, [a for a in m if walk.i in a.free])
    if (
        walk.is_uniform
        and walk.i in moving.free
        and not others
        and (ends := _ends(filtration, moving, v, walk.each))
    ):
        return product(c, [*(a for a in m if walk.i not in a.free), ends[1]])
    atoms = (a for m in surface(factor) for a in m if word_of(a) != "inverse")
    return factor if all(walk.each.prove(atom >= 0, 1, 0.02) for atom in atoms) else abs(factor)


def _ends(
    filtration: Filtration, t: Term, v: Var, place: Place, stated: Sequence[Term] = ()
) -> tuple[Term, Term] | None:
    """`stated` are the widths that the goal suggests. They serve where the facts do not, as for a product."""
    if as_event(t) is not None:
        return Num(0), Num(1)
    if (total := as_sum(t)) is not None:
        return _ends_of_a_sum(filtration, t, total, v, place)
    guesses = _guesses(filtration, t, v, place)
    low = next((c for c in guesses[0] if place.prove(c <= t, 1, 0.03)), None)
    if low is None:
        return None
    high = next((c for c in guesses[1] if place.prove(t <= c, 1, 0.03)), None)
    if high is None:
        high = next((c for c in (tidied(low + c) for c in stated) if place.prove(t <= c, 3, 0.2)), None)
    return None if high is None else (low, high)


def _ends_of_a_sum(
    filtration: Filtration, t: Term, total: tuple[Sort, Term | None, Term], v: Var, place: Place
) -> tuple[Term, Term] | None:
    """The sums of the ends of its terms. A geometric one is taken as far as its limit."""
    sort, length, f = total
    inner, j = place.fresh(sort)
    inner = inner if length is None else inner.assuming(in_range(j, length))
    sides: tuple[list[Term], list[Term]] = [], []
    for m, c in surface(f(j)).items():
        random, factors = product(1, [a for a in m if v in a.free]), [a for a in m if v not in a.free]
        if (ends := _ends(filtration, random, v, inner) if v in random.free else (random, random)) is None:
            return None
        for side, end in zip(sides, ends if c > 0 else ends[::-1], strict=True):
            side += [_added_up(product(c, [*factors, end]), j, length)] * (end is not Num(0))
    low, high = map(added, sides)
    return (low, high) if place.prove((low <= t) & (t <= high), 2, 0.1) else None


def _added_up(t: Term, j: Var, length: Term | None) -> Term:
    [(m, c)] = surface(t).items() if len(surface(t)) == 1 else [((t,), Fraction(1))]
    moving, fixed = [a for a in m if j in a.free], product(c, [a for a in m if j not in a.free])
    if length is not None and not moving:
        return length * fixed
    if length is not None and len(moving) == 1 and word_of(moving[0]) == "power":
        base, exponent = arguments(moving[0])
        if j not in (base + normal(exponent - j)).free:
            return fixed * normal(base ** normal(exponent - j)) / (1 - base)
    return fixed * summed(length, abstract([j], product(1, moving)))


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
