"""Guessing the range of an increment from the facts at hand, and proving it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    REAL,
    TRUE,
    Num,
    Term,
    Var,
    abstract,
    normal,
)
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.draws.chances.walks import Walk
from fqi_verify.prover.draws.filtration import Filtration
from fqi_verify.prover.draws.places import Place, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, as_event, as_sum, product, summed, tidied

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
        whole = _ends_of_a_sum(filtration, random, v, walk.each) if as_sum(random) else None
        walk.bounds.extend(whole[2:] if whole else ())
        ends = whole and whole[:2] if as_sum(random) else _ends(filtration, random, v, walk.each, stated)
        if ends is None:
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
    if as_sum(t) is not None:
        found = _ends_of_a_sum(filtration, t, v, place)
        return found and found[:2]
    guesses = _guesses(filtration, t, v, place)
    low = next((c for c in guesses[0] if place.prove(c <= t, 1, 0.03)), None)
    if low is None:
        return None
    high = next((c for c in guesses[1] if place.prove(t <= c, 1, 0.03)), None)
    if high is None:
        high = next((c for c in (tidied(low + c) for c in stated) if place.prove(t <= c, 3, 0.2)), None)
    return None if high is None else (low, high)


def _ends_of_a_sum(filtration: Filtration, t: Term, v: Var, place: Place) -> tuple[Term, Term, Fact] | None:
    """The sums of the ends of its terms, and that they bound it. A geometric one goes on to its limit."""
    sort, length, f = as_sum(t) or (REAL, None, t)
    inner, j = place.fresh(sort)
    guard = TRUE if length is None else in_range(j, length)
    inner, facts = inner.assuming(guard), []
    sides: tuple[list[Term], list[Term]] = [], []
    for m, c in surface(f(j)).items():
        random, factors = product(1, [a for a in m if v in a.free]), [a for a in m if v not in a.free]
        if (ends := _ends(filtration, random, v, inner) if v in random.free else (random, random)) is None:
            return None
        for side, end in zip(sides, ends if c > 0 else ends[::-1], strict=True):
            side += [tidied(product(c, [*factors, end]))] * (end is not Num(0))
    least, most = (abstract([j], added(side)) for side in sides)
    for below, above in ((least, f), (f, most)):
        if (each := inner.prove(below(j) <= above(j), 2, 0.1)) is None:
            return None
        rule = (
            lemma("sum_monotone", below, above, over=[sort])
            if length is None
            else lemma("range_sum_monotone", below, above, length)
        )
        facts.append(place.granted(supplied(rule, for_each(j, guard, each))))
    totals = [[_added_up(term, j, length, place, facts) for term in side] for side in sides]
    low, high = map(added, totals)
    plan = (
        None if None in facts else place.knowing(*filter(None, facts)).prove((low <= t) & (t <= high), 2, 0.1)
    )
    return None if plan is None else (low, high, Fact((low <= t) & (t <= high), plan))


def _added_up(t: Term, j: Var, length: Term | None, place: Place, facts: list[Fact | None]) -> Term:
    """The sum of a term over j, or a bound on it. The reason joins the facts."""
    [(m, c)] = surface(t).items() if len(surface(t)) == 1 else [((t,), Fraction(1))]
    moving, fixed = [a for a in m if j in a.free], product(c, [a for a in m if j not in a.free])
    if length is not None and not moving:
        facts.append(place.granted(lemma("range_sum_constant", fixed, length)))
        return length * fixed
    if length is not None and len(moving) == 1 and word_of(moving[0]) == "power":
        base, shift = arguments(moving[0])[0], normal(arguments(moving[0])[1] - j)
        if j not in (base + shift).free:
            facts.append(place.granted(lemma("_powers_from", base, shift, length)))
            return fixed * normal(base**shift) / (1 - base)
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
