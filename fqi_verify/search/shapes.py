"""The sizes at which a claim is tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from fqi_verify.kernel import REAL, App, Lam, Num, Primitive, Sort, Term, Var
from fqi_verify.language.definitions import A, S, U
from fqi_verify.search.conditions import arguments, head, subterms
from fqi_verify.search.plan import Plan

# The operations that take time in proportion to an argument, and which argument that is.
_COUNTED = {"all_below": 0, "range_sum": 0, "@recurse": 2, "over_samples": 2, "countdown": 1, "@V_from": 4}

# States, actions and how much of the search goes there. Counterexamples are mostly tiny.
_MDPS = [(1, 1, 1), (1, 2, 3), (2, 1, 4), (2, 2, 8), (1, 3, 2), (3, 1, 4), (3, 2, 6), (2, 3, 2), (4, 1, 2)]
_MDPS += [(4, 2, 2), (3, 3, 1), (1, 5, 1), (5, 1, 1.5), (5, 2, 1), (6, 1, 1), (8, 1, 1), (7, 2, 0.5)]
_MDPS += [(1, 9, 0.3), (12, 1, 0.4)]
_SUPPORTS = [(2, 6), (1, 0.5), (3, 3), (4, 1), (6, 0.5)]

MAX_SIZE = 40
MAX_COUNT = 2000
MAX_LENGTH = 130


@dataclass(frozen=True)
class Shape:
    """The size of each finite sort, the bound on the Nats that count steps, and the length of each Seq."""

    sizes: tuple[tuple[Sort, int], ...]
    limit: int
    length: int

    def size(self, sort: Sort) -> int:
        return self.length if sort == REAL else dict(self.sizes)[sort]

    def resized(self, sort: Sort, size: int) -> Shape:
        if sort == REAL:
            return replace(self, length=size)
        return replace(self, sizes=tuple((s, size if s == sort else n) for s, n in self.sizes))


def finite_sorts(terms: Sequence[Term]) -> list[Sort]:
    """The finite sorts that the terms depend on, with S and A first."""
    found: set[Sort] = set()
    for t in subterms(*terms):
        pending = [t.over if isinstance(t, Primitive) else t.domain if isinstance(t, Lam) else t.sort]
        while pending:
            sort = pending.pop()
            pending += sort.parts
            found.update([sort] if sort.is_finite else [])
    return sorted(found, key=lambda sort: (sort != S, sort != A, sort.name))


def counts(terms: Sequence[Term]) -> list[Term]:
    """The terms that say how many steps or draws are taken, or which element of a Seq."""
    found = []
    for t in subterms(*terms):
        if len(arguments(t)) > _COUNTED.get(head(t), len(arguments(t))):
            found.append(arguments(t)[_COUNTED[head(t)]])
        elif isinstance(t, App) and isinstance(t.head, Var) and not head(t):
            found += [index for index in t.args if index.sort == REAL]
    return found


def shapes(plan: Plan, terms: Sequence[Term]) -> Mapping[Shape, float]:
    """The shapes to try, small ones first, each with its share of the work."""
    parts = [recipe.part for recipe in plan.recipes]
    sorts = finite_sorts([*terms, *(part.var for part in parts)])
    # A claim that reads only the discount of its MDP has no use for more states.
    mentioned = finite_sorts(terms)
    typed = sorted({int(abs(t.value)) for t in subterms(*terms) if isinstance(t, Num)})
    sampled = any(head(t) == "over_samples" for t in subterms(*terms))
    counted = counts(terms)
    is_long = any(part.depth for part in parts)

    # A claim that mentions a number may change at that size or that many steps.
    mdps = list(_MDPS)
    for n in [n for n in typed if 4 <= n < MAX_SIZE][-2:]:
        mdps += [(n + 1, 1, 0.4), (1, n + 1, 0.2), (n + 2, 2, 0.1)]
    limits = [(3, 1.0)]
    if any(t.free for t in counted):
        limits = [(3, 1.0), (9, 0.4), (40, 0.15)] if is_long else [(4, 1.0), (16, 0.5), (100, 0.3)]
        limits += [] if is_long else [(300, 0.5), (1500, 0.25)] if sampled else [(1000, 0.05)]
        most = MAX_LENGTH // 2 if is_long else MAX_COUNT // 2
        limits += [(2 * n, 0.1) for n in typed[-1:] if limits[-1][0] // 2 < n <= most]
    reach = max([int(t.value) for t in subterms(*counted) if isinstance(t, Num)], default=0)

    supports = [part.axes[-1] for part in parts if part.kind == "RandomVariable"]
    classes = {r.part.axes[0]: bool(r.closure) for r in plan.recipes if r.part.kind == "FunctionClass"}
    found: dict[Shape, float] = {}
    for (states, actions, share), (outcomes, often), (variety, usual), (limit, common) in product(
        [(s if S in mentioned else 1, a if A in mentioned else 1, share) for s, a, share in mdps],
        _SUPPORTS if supports else [(1, 1)],
        [(1, 1), (2, 1)] if classes or U in sorts else [(1, 1)],
        limits,
    ):
        size = dict.fromkeys(sorts, outcomes) | {S: states, A: actions, U: variety}
        for members, is_closed in classes.items():
            # On a layered MDP the backups of a function reach Q* in fewer steps than there are states.
            size[members] = 1 + (variety + 1) * max(states - 1, 1) if is_closed else 2 * variety
        bulk = size[S] * size[A] if S in sorts else 1
        if sampled:
            rows = bulk * states * variety if U in sorts else outcomes
            if limit > {1: 2000, 2: 2000, 3: 100, 4: 16, 5: 16, 6: 16}.get(rows, 4 * (rows <= 18)):
                continue
        if (limit > limits[0][0] and bulk > (8 if limit < 20 else 4 if limit < 200 or sampled else 1)) or (
            classes and bulk > 8
        ):
            continue
        length = min(max(limit + 2, reach + 2), MAX_LENGTH) if is_long else 1
        shape = Shape(tuple((sort, size[sort]) for sort in sorts), limit, length)
        found[shape] = max(found.get(shape, 0), share * often * usual * common)
    most_used = sorted(found, key=lambda shape: -found[shape])[:30]
    return {shape: found[shape] for shape in sorted(most_used, key=_bulk)}


def _bulk(shape: Shape) -> tuple[float, ...]:
    product = 1.0
    for sort, n in shape.sizes:
        product *= n ** (1.3 if sort == S else 1)
    return product * shape.limit**0.5, *(n for _, n in shape.sizes)
