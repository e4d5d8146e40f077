"""The vectors and matrices whose norms are bounded, and the products of those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

from fqi_verify.inspection import arguments, subterms, word_of
from fqi_verify.kernel import (
    MUL,
    SQRT,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    joined,
    lam,
    normal,
    substitute,
    total,
)
from fqi_verify.language.meanings.definitions import difference
from fqi_verify.language.meanings.matrices import (
    eye,
    form,
    inv,
    min_eig,
    op_norm,
    side,
    times,
    transposed,
    weighted_norm,
)
from fqi_verify.prover.auto.knowledge.facts import Plan, by_premises, law, together
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import LENGTHS, movable
from fqi_verify.prover.library import results
from fqi_verify.prover.matrices.algebra import MAX_INSTANCES, Algebra
from fqi_verify.prover.matrices.letters import is_alike
from fqi_verify.prover.matrices.networks import DELTAS, networks_of, points
from fqi_verify.prover.tactics import use


class Piece(NamedTuple):
    """That a number, a vector or a matrix has at most this size. That of a vector is in the form `weight`."""

    x: Term
    weight: Term | None
    bound: Term
    plan: Plan
    norms: tuple[Term, ...] = ()  # those of the goal that are factors of the bound


def size_of(x: Term, weight: Term | None) -> Term:
    if weight is not None:
        return weighted_norm(x, weight)
    return op_norm(x) if x.sort.parts else abs(x)


def have_one_form(a: Piece, b: Piece) -> bool:
    return a.weight is b.weight or (
        a.weight is not None and b.weight is not None and is_alike(a.weight, b.weight)
    )


def cited(name: str, sets: Sequence[Sort], *given: Term | Plan) -> Plan:
    """A result of the library at some terms, and then from plans for its premises."""
    return cache(lambda: use(results()[name](*sets), *(x if isinstance(x, Term) else x() for x in given)))


def as_piece(norm: Term) -> Piece | None:
    """A norm as its own bound. That of Frobenius bounds the operator norm."""
    name, weight, laws = word_of(norm), None, []
    if name not in ("abs", "op_norm", "weighted_norm", "euclidean_norm") or norm.loose:
        return None
    x, axes = arguments(norm)[0], arguments(norm)[0].sort.axes
    if name == "weighted_norm":
        weight = arguments(norm)[1]
    elif name == "euclidean_norm" and len(axes) == 1:
        weight, laws = eye(*axes), [cited("_plain_length", axes, x)]
    elif name == "euclidean_norm" and len(axes) == 2:
        laws = [cited("op_norm_le_frobenius", axes, x)]
    elif name == "euclidean_norm" or (name == "abs" and not has_sum(x)):
        return None
    return Piece(x, weight, norm, partial(together, size_of(x, weight) <= norm, *laws), (norm,))


def has_sum(t: Term) -> bool:
    return any(p.ranges for p, _ in networks_of(t))


def assumed_pieces(algebra: Algebra, goal: Term) -> Iterator[Piece]:
    """The hypotheses that bound a norm or its square, at the elements and the naturals of a goal."""
    numbers = [n for n in algebra.context.naturals if n.free and n.free <= goal.free]
    at_hand = [*sorted((x for x in goal.free if x.sort.is_finite), key=hash), *numbers]
    for fact in (f for f in algebra.context.clauses if f.role == "hypothesis"):
        if word_of(fact.formula) not in ("le", "lt") or len(low := surface(arguments(fact.formula)[0])) != 1:
            continue
        [(m, c)], high = low.items(), arguments(fact.formula)[1]
        if c != 1 or len(set(m)) != 1 or len(m) > 2 or not (as_piece(m[0]) or _as_form(m[0])):
            continue
        options = ([t for t in at_hand if t.sort == x.sort] for x in fact.needed)
        for chosen in islice(product(*options), MAX_INSTANCES):
            values = dict(zip(fact.needed, chosen, strict=True))
            own, bound = as_piece(substitute(m[0], values)), substitute(high, values)
            plan = by_premises(fact, algebra.establish, values)
            if plan and not m[1:] and (found := _as_form(substitute(m[0], values))):
                u, M = found
                if psd := algebra.is_psd(M):
                    yield Piece(
                        u, M, SQRT(bound), cited("_length_from_form", [side(M)], M, u, bound, psd, plan)
                    )
            elif plan and own and not movable(own.x):
                if m[1:]:
                    plan, bound = cited("abs_le_sqrt", (), own.bound, bound, plan), SQRT(bound)
                whole = partial(together, size_of(own.x, own.weight) <= bound, own.plan, plan)
                yield Piece(own.x, own.weight, bound, whole)


def _as_form(t: Term) -> tuple[Term, Term] | None:
    """The u and M, if it is written u @ M @ u, where M is a variable or an inverse."""
    for x in subterms(t) if word_of(t) == "expect" and len(axes := arguments(t)[1].sort.axes) == 1 else ():
        M = inv(arguments(x)[0]) if word_of(x) == "inv" else x if isinstance(x, Var) else None
        if (
            M is not None
            and not M.loose
            and M.sort.axes == axes * 2
            and form(u := arguments(t)[1], M, u) is t
        ):
            return u, M
    return None


def entries_at_hand(goal: Term) -> Iterator[Piece]:
    """Each table whose largest entry the goal has, at the elements of the goal."""
    named = sorted((x for x in goal.free if x.sort.is_finite), key=hash)
    for top in (u for u in subterms(goal) if word_of(u) == "sup_norm" and not u.loose):
        [f] = arguments(top)
        for at in islice(product(*([x for x in named if x.sort == X] for X in f.sort.axes)), MAX_INSTANCES):
            yield Piece(f(*at), None, top, law("abs_le_sup_norm", f, *at, sorts=(f.sort.axes,)).derive)


def _fitted_sums(algebra: Algebra, M: Term, goal: Term) -> Iterator[Piece]:
    """If M sums w * outer(x, x), then the sum of w * e * x is short in its inverse, for each bounded e."""
    i, j = points(M)
    for p, c in networks_of(M(i, j)):
        rows = [n for n, (_, slots) in enumerate(p.nodes) if i in slots or j in slots]
        if len(rows) != 2 or not p.ranges:
            continue
        slots = p.nodes[rows[0]][1]
        order = list(dict.fromkeys(n for n in slots if isinstance(n, int)))
        at = [p.indices()[n] for n in order]
        row, weight = (
            p.atoms(p.indices())[rows[0]],
            c * joined(MUL, p.without(rows).atoms(p.indices()), Num(1)),
        )
        x = abstract([*at, i if i in slots else j], row)
        for e, top in (
            _bounded_tables(algebra, goal, [k.sort for k in at]) if len(at) == len(p.ranges) else ()
        ):
            if at[0] in LENGTHS:
                rules = [
                    law("_length_of_bounded_range_sum", M, x, e, LENGTHS[at[0]], top, sorts=(side(M),))
                ] * (len(at) == 1)
            else:
                w, sorts = abstract(at, weight), (tuple(k.sort for k in at), side(M))
                roots = (Num(1), SQRT(total(sorts[0], w)))
                rules = [law("_length_of_weighted_sum", M, x, e, w, top, k, sorts=sorts) for k in roots]
            for rule in rules:
                if plan := by_premises(rule, partial(algebra.establish, level=1)):
                    norm, bound = arguments(rule.formula)
                    yield Piece(arguments(norm)[0], inv(M), bound, plan)
                    break


def _targets(algebra: Algebra, M: Term, pd: Plan, given: Sequence[Piece]) -> Iterator[Piece]:
    """If M is at least B.T @ B, then B.T @ y is no longer in its inverse than y is."""
    for B, p in product(sorted(M.free, key=hash), given):
        is_apt = p.weight is not None and p.weight is eye(side(p.x)) and B.sort.axes == (side(p.x), side(M))
        if is_apt and (rest := algebra.is_psd(difference(M, times(transposed(B), B)))):
            plan = cited("_length_of_targets", B.sort.axes, M, B, p.x, p.bound, pd, rest, p.plan)
            yield p._replace(x=times(transposed(B), p.x), weight=inv(M), plan=plan)


def _bounded_tables(algebra: Algebra, goal: Term, axes: list[Sort]) -> Iterator[tuple[Term, Term]]:
    """The functions on some sets whose entries a hypothesis bounds, or whose largest entry the goal has."""
    for u in subterms(goal):
        if word_of(u) == "sup_norm" and not u.loose and list(arguments(u)[0].sort.axes) == axes:
            yield arguments(u)[0], u
    for fact in (f for f in algebra.context.clauses if f.role == "hypothesis" and word_of(f.formula) == "le"):
        low, high = arguments(fact.formula)
        inside = arguments(low)[0] if word_of(low) in ("abs", "sup_norm") else low
        e, is_entry = abstract(fact.needed, inside), word_of(low) not in ("euclidean_norm", "weighted_norm")
        if (
            is_entry
            and high.free.isdisjoint(fact.needed)
            and list(e.sort.axes) == axes
            and e.free & goal.free
        ):
            yield e, high


class Products:
    """The pieces of each number of factors. `wanted` are the products of norms that a bound may have."""

    def __init__(
        self, algebra: Algebra, given: Sequence[Piece], goal: Term, wanted: Sequence[Sequence[Term]]
    ) -> None:
        self.algebra, self.wanted = algebra, list(map(Counter, wanted))
        weights = [*(p.weight for p in given), *(p.weight for p in map(as_piece, subterms(goal)) if p)]
        inverses = (u for u in subterms(goal) if word_of(u) == "inv")
        inverted = (arguments(u)[0] for u in (*weights, *inverses) if u is not None and word_of(u) == "inv")
        matrices = [*inverted, *(M for M in weights if M is not None and word_of(M) != "inv")]
        distinct = {normal(M): M for M in matrices if not M.loose and M is not eye(side(M))}
        self.definite = [(M, pd, self._least(M, goal)) for M in distinct.values() if (pd := algebra.is_pd(M))]
        first = [*given, *(each for p in given if len(p.x.sort.axes) == 2 for each in self._transposed(p))]
        for M, pd, least in self.definite:
            first += [*_fitted_sums(algebra, M, goal), *_targets(algebra, M, pd, given)]
            for c, *plans in least:
                plan = cited("_op_norm_of_inverse", [side(M)], M, c, pd, *plans)
                first.append(Piece(inv(M), None, 1 / c, plan))
        self.layers = [self._in_other_forms(first)]

    def _least(self, M: Term, goal: Term) -> list[tuple[Term, Plan, Plan]]:
        """A positive lower bound on its eigenvalues: one that is named, or its multiple of the identity."""
        ridge = [
            c * p.without([n]).term
            for p, c in networks_of(M(*points(M)))
            for n, (letter, _) in enumerate(p.nodes)
            if letter in DELTAS and not p.ranges
        ]
        named = [u for u in subterms(goal) if u is min_eig(M)]
        stated = [b.low for b in self.algebra.bounds(goal) if b.low is not Num(0)]
        for c in (*named, *map(normal, ridge), *stated):
            positive = not movable(c) and self.algebra.establish(c > 0, 1)
            if positive and (below := self.algebra.at_least(M, c)):
                return [(c, positive, below)]
        return []

    def _transposed(self, p: Piece) -> Iterator[Piece]:
        if p.x.sort != transposed(p.x).sort or not self.algebra.symmetric(p.x):
            same = cited("op_norm_transposed", p.x.sort.axes, p.x)
            plan = partial(together, op_norm(transposed(p.x)) <= p.bound, same, p.plan)
            yield p._replace(x=transposed(p.x), plan=plan)

    def _in_other_forms(self, pieces: Iterable[Piece]) -> list[Piece]:
        """With each vector also as the other forms measure it, by way of one more at most."""
        found = list(pieces)
        for once, rule in [each for p in found for each in self._moved(p)]:
            found += [once, *(twice for twice, other in self._moved(once) if other != rule)]
        return found

    def _moved(self, p: Piece) -> Iterator[tuple[Piece, bool]]:
        """Each with whether the vector has changed."""
        for M, pd, least in self.definite:
            if p.weight is None or side(M) != side(p.x):
                continue
            X = side(M)
            if is_alike(p.weight, inv(M)):
                plan = cited("_length_of_solution", [X], M, p.x, p.bound, pd, p.plan)
                yield p._replace(x=times(inv(M), p.x), weight=M, plan=plan), True
            elif is_own := is_alike(p.weight, M):
                plan = cited("_width_of_image", [X], M, p.x, p.bound, pd, p.plan)
                yield p._replace(x=times(M, p.x), weight=inv(M), plan=plan), True
            for c, *plans in (
                least if not is_alike(p.weight, inv(M)) and (is_own or p.weight is eye(X)) else ()
            ):
                name = "_length_by_least_eigenvalue" if is_own else "_width_by_least_eigenvalue"
                plan = cited(name, [X], M, p.x, c, p.bound, pd, *plans, p.plan)
                yield (
                    p._replace(weight=eye(X) if is_own else inv(M), bound=p.bound / SQRT(c), plan=plan),
                    False,
                )

    def grow(self, with_matrices: bool) -> None:
        """Put one more matrix in front."""
        longer = []
        for a, b in self._pairs(self.layers[0], self.layers[-1]):
            if len(a.x.sort.axes) == 2 and a.x.sort.axes[1:] == b.x.sort.axes[:1]:
                sets = (*a.x.sort.axes, *b.x.sort.axes[1:])
                if b.weight is eye(sets[1]) or (b.weight is None and with_matrices):
                    name = "_op_norm_of_factors" if b.weight is None else "_length_of_image"
                    plan = cited(name, sets, a.x, b.x, a.bound, b.bound, a.plan, b.plan)
                    weight = None if b.weight is None else eye(sets[0])
                    longer.append(Piece(times(a.x, b.x), weight, a.bound * b.bound, plan, a.norms + b.norms))
            elif with_matrices and all(p.weight is not None and p.weight is eye(side(p.x)) for p in (a, b)):
                sets = (side(a.x), side(b.x))
                plan = cited("_op_norm_of_outer", sets, a.x, b.x, a.bound, b.bound, a.plan, b.plan)
                outer = lam(sets, lambda i, j, u=a.x, v=b.x: u(i) * v(j))
                longer.append(Piece(outer, None, a.bound * b.bound, plan, a.norms + b.norms))
        self.layers.append(self._in_other_forms(longer))

    def numbers(self) -> Iterator[Piece]:
        """The forms in two vectors, which together have one factor more than the longest piece."""
        for left, right in islice(zip(self.layers, reversed(self.layers), strict=True), 2):
            for a, b in self._pairs(left, right):
                if (M := a.weight) is not None and have_one_form(a, b) and (psd := self.algebra.is_psd(M)):
                    given = (M, a.x, b.x, a.bound, b.bound, psd, a.plan, b.plan)
                    plan = cited("_size_of_form", [side(M)], *given)
                    yield Piece(form(a.x, M, b.x), None, a.bound * b.bound, plan, a.norms + b.norms)

    def _pairs(self, left: Sequence[Piece], right: Sequence[Piece]) -> Iterator[tuple[Piece, Piece]]:
        for a, b in product(left, right):
            if any(Counter(a.norms + b.norms) <= norms for norms in self.wanted):
                yield a, b
