"""Largest and smallest values: over a finite set, and over `range(n)`."""

from fqi_verify.kernel import (
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    argmax,
    assume,
    axiom,
    eq,
    forall,
    function,
    lam,
    maximum,
    variables,
)
from fqi_verify.language.definitions import (
    all_below,
    below,
    difference,
    is_within,
    larger,
    largest,
    pointwise,
    smallest,
    span,
    sup_norm,
)
from fqi_verify.language.symbols import largest_below
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory.ranges import induct
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, points, prove

c, low, high, i, n = variables("c low high i n")


def maximiser(g: Term) -> tuple[list[Term], list[Theorem]]:
    """A point x, and facts that give g[x] == largest(g)."""
    X = g.sort.axes
    if not X:
        return [], []
    rows = lam(X[:1], lambda x: maximum(X[1:], g(x)))
    best = argmax(rows)
    rest, facts = maximiser(g(best))
    return [best, *rest], [use(axiom("maximum", X[0]), rows, best), *facts]


def negated(g: Term) -> Term:
    return pointwise(lambda x: -x, g)


def at_most(g: Term, bound: Term) -> Term:
    return forall(g.sort.axes, lambda *x: g(*x) <= bound)


def at_least(g: Term, bound: Term) -> Term:
    return forall(g.sort.axes, lambda *x: g(*x) >= bound)


@Result
def le_largest(X: Axes) -> Declaration:
    """g[x] <= max(g)"""
    [g], at = functions("g", X), points(X)

    def proof() -> list[Theorem]:
        outer = use(axiom("maximum", X[0]), lambda x: maximum(X[1:], g(x)), at[0])
        return [outer, cite(le_largest, g(at[0]), *at[1:])] if X[1:] else [outer]

    return declare([g, *at], [], g(*at) <= largest(g), proof)


@Result
def largest_le(X: Axes) -> Declaration:
    """g <= c gives max(g) <= c"""
    [g] = functions("g", X)

    def proof() -> list[Theorem]:
        best, attained = maximiser(g)
        return [*attained, use(assume(at_most(g, c)), *best)]

    return declare([g, c], [at_most(g, c)], largest(g) <= c, proof)


@Result
def smallest_le(X: Axes) -> Declaration:
    """min(g) <= g[x]"""
    [g], at = functions("g", X), points(X)
    return declare([g, *at], [], smallest(g) <= g(*at), lambda: cite(le_largest, negated(g), *at))


@Result
def le_smallest(X: Axes) -> Declaration:
    """c <= g gives c <= min(g)"""
    [g] = functions("g", X)
    return declare([g, c], [at_least(g, c)], c <= smallest(g), lambda: cite(largest_le, negated(g), -c))


@Result
def largest_sub_le(X: Axes) -> Declaration:
    """max(f) - max(g) <= max(f - g)"""
    f, g = functions("f g", X)

    def proof() -> list[Theorem]:
        best, attained = maximiser(f)
        return [*attained, cite(le_largest, g, *best), cite(le_largest, difference(f, g), *best)]

    return declare([f, g], [], largest(f) - largest(g) <= largest(difference(f, g)), proof)


@Result
def largest_monotone(X: Axes) -> Declaration:
    """f <= g gives max(f) <= max(g)"""
    f, g = functions("f g", X)
    return declare(
        [f, g],
        [below(f, g)],
        largest(f) <= largest(g),
        lambda: [cite(largest_sub_le, f, g), cite(largest_le, difference(f, g), 0)],
    )


@Result
def largest_affine(X: Axes) -> Declaration:
    """c >= 0 gives max(c * g + b) == c * max(g) + b"""
    [g], b = functions("g", X), Var("b")
    moved = pointwise(lambda x: c * x + b, g)

    def proof() -> list[Theorem]:
        (best, attained), (other, reached) = maximiser(g), maximiser(moved)
        top = times(prove(largest(g) <= g(*best), lambda: attained), c)
        return [top, *reached, cite(le_largest, moved, *best), times(cite(le_largest, g, *other), c)]

    return declare([g, c, b], [c >= 0], eq(largest(moved), c * largest(g) + b), proof)


@Result
def abs_le_sup_norm(X: Axes) -> Declaration:
    """abs(g[x]) <= sup_norm(g)"""
    [g], at = functions("g", X), points(X)
    return declare([g, *at], [], abs(g(*at)) <= sup_norm(g), lambda: cite(le_largest, pointwise(abs, g), *at))


@Result
def sup_norm_le(X: Axes) -> Declaration:
    """abs(g) <= c gives sup_norm(g) <= c"""
    [g] = functions("g", X)
    sizes = pointwise(abs, g)
    return declare([g, c], [at_most(sizes, c)], sup_norm(g) <= c, lambda: cite(largest_le, sizes, c))


@Result
def sup_norm_nonnegative(X: Axes) -> Declaration:
    """sup_norm(g) >= 0"""
    [g] = functions("g", X)
    return declare([g], [], sup_norm(g) >= 0, lambda: cite(abs_le_sup_norm, g))


@Result
def sup_norm_triangle(X: Axes) -> Declaration:
    """sup_norm(f + g) <= sup_norm(f) + sup_norm(g)"""
    f, g = functions("f g", X)
    both = pointwise(lambda x, y: x + y, f, g)

    def proof() -> list[Theorem]:
        best, attained = maximiser(pointwise(abs, both))
        return [*attained, cite(abs_le_sup_norm, f, *best), cite(abs_le_sup_norm, g, *best)]

    return declare([f, g], [], sup_norm(both) <= sup_norm(f) + sup_norm(g), proof)


@Result
def largest_lipschitz(X: Axes) -> Declaration:
    """abs(max(f) - max(g)) <= sup_norm(f - g)"""
    f, g = functions("f g", X)

    def one_way(first: Term, second: Term) -> list[Theorem]:
        best, attained = maximiser(first)
        return [*attained, cite(le_largest, second, *best), cite(abs_le_sup_norm, difference(f, g), *best)]

    goal = abs(largest(f) - largest(g)) <= sup_norm(difference(f, g))
    return declare([f, g], [], goal, lambda: [*one_way(f, g), *one_way(g, f)])


@Result
def sub_le_span(X: Axes) -> Declaration:
    """g[x] - g[y] <= span(g)"""
    [g], x, y = functions("g", X), points(X), points(X, "y")
    goal = g(*x) - g(*y) <= span(g)
    return declare([g, *x, *y], [], goal, lambda: [cite(le_largest, g, *x), cite(smallest_le, g, *y)])


@Result
def span_nonnegative(X: Axes) -> Declaration:
    """span(g) >= 0"""
    [g] = functions("g", X)
    return declare([g], [], span(g) >= 0, lambda: cite(sub_le_span, g, *points(X), *points(X)))


@Result
def span_le_width(X: Axes) -> Declaration:
    """low <= g <= high gives span(g) <= high - low"""
    [g] = functions("g", X)
    bounded = is_within(low, g, high)

    def proof() -> list[Theorem]:
        ends = [maximiser(g), maximiser(negated(g))]
        return [fact for end, attained in ends for fact in (*attained, use(assume(bounded), *end))]

    return declare([g, low, high], [bounded], span(g) <= high - low, proof)


@Result
def span_le_twice_sup_norm(X: Axes) -> Declaration:
    """span(g) <= 2 * sup_norm(g)"""
    [g] = functions("g", X)

    def proof() -> Theorem:
        bounded = prove(is_within(-sup_norm(g), g, sup_norm(g)), lambda *x: cite(abs_le_sup_norm, g, *x))
        return cite(span_le_width, g, -sup_norm(g), sup_norm(g), bounded)

    return declare([g], [], span(g) <= 2 * sup_norm(g), proof)


def _running_maximum(f: Term, k: Term | None = None, *facts: Theorem) -> Theorem:
    """The equation that starts `largest_below`, or with k the one that takes in f[k + 1]."""
    rule = lam([REAL, REAL], lambda j, so_far: larger(so_far, f(j + 1)))
    if k is None:
        return cite(recursion_start, f(0), rule, over=())
    return cite(recursion_step, f(0), rule, k, *facts, over=())


@Result
def le_largest_below() -> Declaration:
    """i < n gives f[i] <= max(f[j] for j in range(n))"""
    f = Var("f", function(REAL, REAL))

    def proof() -> Theorem:
        return induct(
            lambda k: (i <= k) >> (f(i) <= largest_below(k + 1, f)),
            n - 1,
            lambda: _running_maximum(f),
            lambda k, nat, _: _running_maximum(f, k, nat),
        )

    return declare([f, i, n], [NAT(i), NAT(n), i < n], f(i) <= largest_below(n, f), proof)


@Result
def largest_below_le() -> Declaration:
    """n >= 1 and f[i] <= c for i in range(n) give max(f[i] for i in range(n)) <= c"""
    f = Var("f", function(REAL, REAL))
    bounded = all_below(n, lam([REAL], lambda j: f(j) <= c))

    def proof() -> Theorem:
        return induct(
            lambda k: (k < n) >> (largest_below(k + 1, f) <= c),
            n - 1,
            lambda: [_running_maximum(f), use(assume(bounded), 0)],
            lambda k, nat, _: [_running_maximum(f, k, nat), use(assume(bounded), k + 1)],
        )

    return declare([f, c, n], [NAT(n), n >= 1, bounded], largest_below(n, f) <= c, proof)
