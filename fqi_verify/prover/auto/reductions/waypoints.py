"""The triangle inequality through a function that the goal does not compare.

The loss of a plan that was made on an estimate is bounded so: both values are near the estimate, each
by an induction or a contraction of its own.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from operator import itemgetter

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import REAL, App, Num, Primitive, Term, Var, abstract, from_polynomial
from fqi_verify.language.meanings.definitions import expect, is_distribution, sup_norm
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, law, together
from fqi_verify.prover.auto.reductions.unrolling import attained, reads
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import subterms

MAX_CANDIDATES, MAX_TRIED = 6, 2

Shape = Callable[[Term], Term]  # how the goal takes a function: at a point, or under a mean


def _value(t: Term) -> tuple[Term, Shape] | None:
    """The function of one element that a word of the library gives, if t takes one so."""
    if not any(map(is_symbol, t.free)):
        return None
    if found := expect.match(t):
        return found[1], partial(expect, found[0])
    if isinstance(t, App) and isinstance(x := t.args[-1], Var) and x.sort.is_finite:
        return abstract([x], t), lambda f: f(x)
    return None


def _ends(gap: Term) -> tuple[Term, Term, Term] | None:
    """(a, b, rest), if the gap is rest - (a - b) for two such values."""
    values = sorted(
        ((c, m[0]) for m, c in surface(gap).items() if len(m) == 1 and _value(m[0])), key=itemgetter(0)
    )
    if [c for c, _ in values] != [-1, 1]:
        return None
    (_, a), (_, b) = values
    return a, b, from_polynomial(surface(gap + a - b))


def _candidates(goal: Term, like: Term, context: Context) -> Iterator[Term]:
    """The maxima that a law of the goal attains, what hypotheses average, and the claim's functions."""
    steps = list(dict.fromkeys(t.args[0] for t in reads(goal))) or [Num(0)]
    yield from (top for top, _, _ in attained(goal, steps, context) if top.sort == like.sort)
    means = filter(None, (expect.match(t) for formula in context.hypotheses for t in subterms(formula)))
    yield from dict.fromkeys(g for _, g in means if g.sort == like.sort and not movable(g))
    [over], own = (
        like.sort.axes,
        sorted((x for x in context.fixed | goal.free if not is_symbol(x)), key=digest),
    )
    tables = [x(steps[0]) if x.sort.axes[:1] == (REAL,) else x for x in own if x.sort.parts]
    maps = [f for f in tables if f.sort.axes == (over,) and f.sort.result.is_finite]
    x = Var("~point", over)
    for w, phi in product(tables, maps):
        if w.sort.axes == (phi.sort.result,) and w.sort.result == REAL:
            yield abstract([x], w(phi(x)))
    yield from (w for w in tables if w.sort == like.sort and not context.states(is_distribution(w)))


def _shares(bound: Term) -> list[tuple[Term, Term]]:
    """The two errors that a bound adds up, if it is twice one, or two that vary by the point."""
    parts = surface(bound)
    if parts and all(c % 2 == 0 for c in parts.values()):
        return [(half := from_polynomial({m: c / 2 for m, c in parts.items()}), half)]
    terms = [from_polynomial({m: c}) for m, c in parts.items()]
    is_pair = len(terms) == 2 and all(any(x.sort.is_finite for x in t.free) for t in terms)
    return [(terms[0], terms[1]), (terms[1], terms[0])] if is_pair else []


def splits(goal: Term, context: Context) -> Iterator[tuple[Term, Term, list[Plan]]]:
    """Pairs of comparisons that add up to the goal, with the laws that this needs."""
    if not (isinstance(goal, App) and goal.head is Primitive("le")):
        return
    low, high = goal.args
    is_norm, x = word_of(low) in ("sup_norm", "abs"), None
    if is_norm:
        [low] = arguments(low)
        x = Var("~point", low.sort.axes[0]) if low.sort.axes else None
        low = low if x is None else low(x)
    if low.sort != REAL or not (ends := _ends(-low if is_norm else high - low)):
        return
    a, b, bound = ends
    shares, one, other = _shares(high if is_norm else bound), _value(a), _value(b)
    if not shares or one is None or other is None or (is_norm and bound is not Num(0)):
        return
    f, shape = one
    known = _candidates(goal, f, context) if len(f.sort.axes) == 1 else ()
    for w in islice((w for w in known if not (is_same(w, f) or is_same(w, other[0]))), MAX_CANDIDATES):
        for middle, (c, d) in product((shape(w), -shape(w)), shares):
            first, second = a - middle, middle - b
            if x is not None:
                first, second = abstract([x], first), abstract([x], second)
                triangle = law("sup_norm_triangle", first, second, sorts=((x.sort,),))
                yield sup_norm(first) <= c, sup_norm(second) <= d, [triangle.derive]
            else:
                yield (abs(first) <= c, abs(second) <= d, []) if is_norm else (first <= c, second <= d, [])


def by_waypoint(
    goal: Term, context: Context, holds: Callable[[Term], bool | None], prove: Callable[[Term], Plan | None]
) -> Plan | None:
    likely = (found for found in splits(goal, context) if holds(found[0]) and holds(found[1]))
    for first, second, laws in islice(likely, MAX_TRIED):
        if (one := prove(first)) and (other := prove(second)):
            return partial(together, goal, one, other, *laws)
    return None
