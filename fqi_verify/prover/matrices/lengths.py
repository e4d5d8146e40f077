"""A chain of bounds on norms: write what is to be bounded as a sum of products of bounded pieces.

Rewriting says which sums are equal to it. A linear program picks the one whose bound is least on examples.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from fqi_verify.inspection import replaced, word_of
from fqi_verify.kernel import Num, Term, Theorem, Var, abstract, from_polynomial
from fqi_verify.language.meanings.definitions import difference, pointwise
from fqi_verify.language.meanings.matrices import eye, scaled, side
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, together
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.matrices.algebra import Algebra, inverted
from fqi_verify.prover.matrices.networks import UNIT, Combination, Network, canonical, networks_of, points
from fqi_verify.prover.matrices.pieces import (
    Piece,
    Products,
    as_piece,
    assumed_pieces,
    cited,
    entries_at_hand,
    has_sum,
    have_one_form,
    size_of,
)
from fqi_verify.prover.matrices.rewriting import Rewriter
from fqi_verify.prover.tactics import transport

MAX_FACTORS = 4
MAX_PIECES = 200  # of one number of factors
MAX_DENOMINATOR = 1000


def by_lengths(goal: Term, gap: Term, algebra: Algebra, prove: Reducer) -> Plan | None:
    """|- gap >= 0, where the gap has a norm or a sum of products on its smaller side."""
    terms = surface(gap)
    norms = {m: [x for x in m if as_piece(x)] for m in terms}
    small = list(dict.fromkeys(x for m, c in terms.items() if c < 0 for x in norms[m]))
    wanted = [[], *(norms[m] for m, c in terms.items() if c > 0)]
    given = [
        p for x in dict.fromkeys(x for some in wanted for x in some) if x not in small if (p := as_piece(x))
    ]
    given += [*assumed_pieces(algebra, goal), *entries_at_hand(goal)]
    if not (any(p.x.sort.parts for p in given) or inverted(gap)) or small[1:]:
        return None
    inner = from_polynomial(
        {m: -c for m, c in terms.items() if not norms[m] and has_sum(from_polynomial({m: c}))}
    )
    target = as_piece(small[0] if small else abs(inner))
    if target is None or (target.weight is None and word_of(target.bound) == "euclidean_norm"):
        return None
    if not algebra.host.oracle.holds(goal, algebra.context, insist=True):
        return None
    for piece in _sums(target, Products(algebra, given, goal, wanted), algebra):
        whole = target.bound if small else inner
        laws = [cited("_plain_length", [side(target.x)], target.x)] if target.weight is not None else []
        below = Fact(whole <= piece.bound, partial(together, whole <= piece.bound, piece.plan, *laws))
        is_linear = all(len(m) == 1 for m in terms if whole in m)
        rest = replaced(gap, whole, piece.bound) if small else gap + inner - piece.bound
        if algebra.host.oracle.holds(rest >= 0, algebra.context) is False:
            continue
        if not is_linear:
            return prove(goal, algebra.context.extend([below]))
        plan = prove(rest >= 0, algebra.context)
        return plan and partial(together, goal, plan, below.derive)
    return None


def _sums(target: Piece, products: Products, algebra: Algebra) -> Iterator[Piece]:
    """The target with its best bound, from pieces of ever more factors."""
    x, axes, at = target.x, target.x.sort.axes, points(target.x)
    pieces = []
    if len(axes) == 2 and axes[0] == axes[1]:
        pieces.append(Piece(eye(axes[0]), None, Num(1), cited("_op_norm_of_identity", axes[:1])))
    for count in range(MAX_FACTORS - (not axes)):
        if count:
            products.grow(len(axes) == 2)
        new = [*products.layers[-1], *([] if axes else products.numbers())]
        new = [p for p in new if p.x.sort == x.sort and have_one_form(p, target)]
        if len(products.layers[-1]) > MAX_PIECES:
            return
        pieces += new[:MAX_PIECES]
        algebra.host.spend(len(pieces) / 2)
        rewriter = algebra.rewriter([x(*at), *(p.x(*points(p.x)) for p in products.layers[0])])
        parts = _cheapest(target, pieces, rewriter, algebra) if new else []
        whole = _added_up(parts, algebra) if parts else None
        if whole and (same := algebra.vanishing(difference(whole.x, x) if axes else whole.x - x)):
            bounded = abstract([y := Var("~piece", x.sort)], size_of(y, target.weight) <= whole.bound)
            yield whole._replace(x=x, plan=partial(_moved, bounded, whole, x, same))


def _moved(bounded: Term, whole: Piece, x: Term, same: Plan) -> Theorem:
    return transport(bounded, whole.x, x, same(), whole.plan())


def _split(p: Network, at: Sequence[Var], rewriter: Rewriter) -> tuple[Counter[Network], Network]:
    """The factors that are mere numbers, and the rest."""
    parts = [canonical(part, rewriter.symmetric)[0] for part in p.components()]
    numbers = [part for part in parts if not part.ranges and set(at).isdisjoint(part.elements)]
    rest = reduce(Network.times, (part for part in parts if part not in numbers), UNIT)
    return Counter(numbers), canonical(rest, rewriter.symmetric)[0]


def _cheapest(
    target: Piece, pieces: Sequence[Piece], rewriter: Rewriter, algebra: Algebra
) -> list[tuple[Term, Piece]]:
    """Multiples of pieces that add up to the target."""
    at = points(target.x)
    entries = rewriter.reduce(networks_of(target.x(*at)))[0]
    shapes = [_split(p, at, rewriter) for p in entries]
    columns: list[tuple[Network, Piece, Combination, float]] = []
    for piece in pieces:
        own = rewriter.reduce(networks_of(piece.x(*at)))[0]
        parts = [_split(p, at, rewriter) for p in own]
        missing = (
            all_ - some for all_, shape in shapes for some, other in parts if shape == other and some <= all_
        )
        for scale in dict.fromkeys(
            [UNIT, *(reduce(Network.times, each.elements(), UNIT) for each in missing)]
        ):
            if (cost := algebra.host.oracle.typical(abs(scale.term) * piece.bound)) is not None:
                multiple = rewriter.reduce((scale.times(p), c) for p, c in own.items())[0]
                columns.append((scale, piece, multiple, cost))
    weights = _least_weights(entries, [column[2:] for column in columns])
    return [
        (Num(c) if scale == UNIT else c * scale.term, piece)
        for (scale, piece, *_), c in zip(columns, weights, strict=False)
        if c
    ]


def _least_weights(target: Combination, columns: Sequence[tuple[Combination, float]]) -> list[Fraction]:
    """Those that give the target, with the least sum of costs times absolute values. There may be none."""
    rows = {p: n for n, p in enumerate(dict.fromkeys(p for column, _ in columns for p in column))}
    if not target or not target.keys() <= rows.keys():
        return []
    import highspy  # only the claims that come so far pay for it

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option in {"output_flag": False, "threads": 1}.items():
        solver.setOptionValue(*option)
    sides = [float(target.get(p, 0)) for p in rows]
    solver.addRows(len(rows), sides, sides, 0, [], [], [])
    for column, cost in columns:
        for sign in (1, -1):
            values = [float(sign * c) for c in column.values()]
            solver.addCol(cost + 1e-6, 0, highspy.kHighsInf, len(values), [rows[p] for p in column], values)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return []
    found = solver.getSolution().col_value
    return [
        Fraction(a - b).limit_denominator(MAX_DENOMINATOR)
        for a, b in zip(found[::2], found[1::2], strict=True)
    ]


def _added_up(parts: Sequence[tuple[Term, Piece]], algebra: Algebra) -> Piece | None:
    """The triangle inequality."""
    weight, axes = parts[0][1].weight, parts[0][1].x.sort.axes
    forms = [] if weight is None else [weight]
    psd = [algebra.is_psd(M) for M in forms]
    if None in psd:
        return None
    signed = list(filter(None, psd))
    scaling = "_length_of_multiple" if forms else "_op_norm_of_multiple" if axes else "_size_of_multiple"
    bound: Term = Num(0)
    x, plans = None, []
    for c, p in parts:
        multiple = scaled(c, p.x) if axes else c * p.x
        plans.append(cited(scaling, axes, *forms, p.x, c, p.bound, *signed, p.plan))
        if x is not None and axes:
            plans.append(
                cited(
                    "weighted_triangle" if forms else "op_norm_triangle", axes, x, multiple, *forms, *signed
                )
            )
        x = multiple if x is None else pointwise(lambda a, b: a + b, x, multiple) if axes else x + multiple
        bound += (Num(abs(c.value)) if isinstance(c, Num) else abs(c)) * p.bound
    assert x is not None
    return Piece(x, weight, bound, partial(together, size_of(x, weight) <= bound, *plans))
