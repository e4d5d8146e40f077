"""The class of all functions within [bottom, top] that are linear in d features.

The features `phi` are given in a basis that interpolates at d anchor pairs: a function is linear just when it
is the sum of its values at the anchors times the features. Every span has such a basis. So the weights of a
member are among its values, and need no bound of their own. With one feature for each pair, the class is that
of all bounded tables.
"""

from functools import partial

from fqi_verify.discounted import PAIR, QFUNCTION, A, S, max_a
from fqi_verify.kernel import (
    ITE,
    NAT,
    REAL,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    forall,
    function,
    lam,
    range_sum,
    total,
    variables,
)
from fqi_verify.language.definitions import all_below, difference, is_within, pointwise
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import suppose, use
from fqi_verify.prover.theory.maxima import le_max_a, max_a_le, max_a_within
from fqi_verify.prover.theory.ranges import range_summed, within_range
from fqi_verify.prover.theory.reals import abs_mul, cancelled, divided, times
from fqi_verify.prover.theory.setting import MODEL, M, P, a, c, f, g, gamma, r
from fqi_verify.prover.theory.sums import summed
from fqi_verify.prover.theory.writing import cite, declare, hence, prove

d, eps, top, leverage = variables("d eps top leverage")
phi = Var("phi", function(REAL, QFUNCTION))
states, actions = Var("states", function(REAL, S)), Var("actions", function(REAL, A))
FEATURES = [phi, states, actions, d]


def at_anchor(x: Term, i: Term) -> Term:
    return x(states(i), actions(i))


def interpolant(x: Term) -> Term:
    return lam(PAIR, lambda s, a: range_sum(d, lambda i: at_anchor(x, i) * phi(i, s, a)))


def is_linear(x: Term) -> Term:
    return eq(x, interpolant(x))


def length(*pair: Term) -> Term:
    return range_sum(d, lambda i: abs(phi(i, *pair)))


def at_most_in_size(x: Term, most: Term) -> Term:
    return forall(x.sort.axes, lambda *at: abs(x(*at)) <= most)


def _is_void(t: Term) -> Term:
    """That every feature is 0 at this state, as it is where an episode has ended."""
    return forall([A], lambda action: length(t, action) <= 0)


def _off_span(x: Term) -> Term:
    return difference(x, interpolant(x))


def _into(t: Term) -> Term:
    return lam(PAIR, lambda s, a: P(s, a, t))


def _misfit_at(t: Term, *pair: Term) -> Term:
    return ITE(_is_void(t), 0, abs(_off_span(_into(t))(*pair)))


def nearly_linear_mdp(most: Term | int) -> Term:
    """That r and the columns of P are so near the span as to put every backup within `most` of it."""

    def misfit(*pair: Term) -> Term:
        return abs(_off_span(r)(*pair)) + gamma * top * total([S], lambda t: _misfit_at(t, *pair))

    return forall(PAIR, lambda *pair: misfit(*pair) <= most)


SHORT = forall(PAIR, lambda *pair: length(*pair) <= leverage)
INTERPOLATES = all_below(d, lam([REAL], lambda i: is_linear(phi(i))))


def _product_le(x: Term, y: Term, small: Theorem) -> list[Theorem]:
    """Facts that give abs(x * y) <= c * abs(y), from |- abs(x) <= c."""
    return [cite(abs_mul, x, y), times(small, abs(y))]


@Result
def interpolant_le() -> Declaration:
    """abs(f) <= c at the anchors bounds its interpolant by c times the l1 norm of the features"""
    small = all_below(d, lam([REAL], lambda i: abs(at_anchor(f, i)) <= c))

    def proof(*pair: Term) -> list[Theorem]:
        def term(sign: int, i: Term, bounds: Theorem) -> Theorem:
            x, y = at_anchor(f, i), phi(i, *pair)
            return hence(sign * x * y <= c * abs(y), *_product_le(x, y, use(assume(small), i, bounds)))

        return [range_summed(d, partial(term, sign)) for sign in (1, -1)]

    goal = forall(PAIR, lambda *pair: abs(interpolant(f)(*pair)) <= c * length(*pair))
    return declare([f, c, *FEATURES], [NAT(d), small], goal, proof)


@Result
def linear_functions_close() -> Declaration:
    """linear f and g within c of each other at the anchors are within c * leverage everywhere"""
    gap = difference(f, g)
    close = all_below(d, lam([REAL], lambda i: abs(at_anchor(gap, i)) <= c))

    def proof(*pair: Term) -> list[Theorem]:
        sums = [use(assume(is_linear(x)), *pair) for x in (f, g)]
        return [*sums, use(cite(interpolant_le, gap, c), *pair), times(use(assume(SHORT), *pair), c)]

    premises = [NAT(d), SHORT, is_linear(f), is_linear(g), c >= 0, close]
    return declare([f, g, c, leverage, *FEATURES], premises, at_most_in_size(gap, c * leverage), proof)


@Result
def backup_near_span() -> Declaration:
    """for a linear g within top, T(g) is as near to its interpolant as r and the columns of P allow"""
    bounded, near, value = is_within(-top, g, top), nearly_linear_mdp(eps), max_a(g)

    def vanishes(t: Term, void: Theorem) -> Theorem:
        def anchor(i: Term, _: Theorem) -> Theorem:
            return hence(abs(at_anchor(g, i)) <= top, use(assume(bounded), states(i), actions(i)))

        def at(action: Term) -> list[Theorem]:
            short = times(use(void, action), top, use(assume(bounded), t, action))
            spanned = use(cite(interpolant_le, g, top, within_range(d, anchor)), t, action)
            return [short, spanned, use(assume(is_linear(g)), t, action)]

        highest = cite(max_a_le, g, t, 0, prove(forall([A], lambda action: g(t, action) <= 0), at))
        return hence(eq(value(t), 0), highest, cite(le_max_a, g, t, a), *at(a))

    def proof(*pair: Term) -> list[Theorem]:
        def term(sign: int, t: Term) -> Theorem:
            off = _off_span(_into(t))(*pair)
            small = hence(abs(value(t)) <= top, use(cite(max_a_within, g, -top, top), t))
            void = suppose(_is_void(t), lambda known: times(vanishes(t, known), off))
            return hence(
                sign * value(t) * off <= top * _misfit_at(t, *pair), void, *_product_le(value(t), off, small)
            )

        sides = [times(summed((S,), partial(term, sign)), gamma) for sign in (1, -1)]
        return [*sides, use(assume(near), *pair)]

    premises = [gamma >= 0, NAT(d), is_linear(g), bounded, near]
    return declare([g, eps, top, *FEATURES, *MODEL], premises, at_most_in_size(_off_span(M.T(g)), eps), proof)


def shrunk(x: Term) -> Term:
    """The interpolant, scaled down so that it stays within top although it strays from x by eps."""
    return pointwise(lambda y: top * y / (top + eps), interpolant(x))


@Result
def shrunk_interpolant() -> Declaration:
    """f within top, and within eps of its interpolant, is within 2 * eps of a linear function within top"""
    bounded, near, member = is_within(-top, f, top), at_most_in_size(_off_span(f), eps), shrunk(f)

    def linear(*pair: Term) -> list[Theorem]:
        def feature(i: Term, bounds: Theorem) -> Theorem:
            return times(use(assume(INTERPOLATES), i, bounds, *pair), top * at_anchor(f, i) / (top + eps))

        return [range_summed(d, feature)]

    def scaled(*pair: Term) -> list[Theorem]:
        y, facts = interpolant(f)(*pair), [use(assume(p), *pair) for p in (bounded, near)]
        ends = [divided(hence(sign * y <= top + eps, *facts), top + eps) for sign in (1, -1)]
        units = [cancelled(top + eps, factor) for factor in (top, eps, y)]
        return [*facts, *units, *(times(end, factor) for end in ends for factor in (top, eps))]

    parts = [is_linear(member), is_within(-top, member, top), at_most_in_size(difference(member, f), 2 * eps)]
    return declare(
        [f, eps, top, *FEATURES],
        [NAT(d), INTERPOLATES, top > 0, eps >= 0, bounded, near],
        parts[0] & parts[1] & parts[2],
        lambda: [prove(part, proof) for part, proof in zip(parts, (linear, scaled, scaled), strict=True)],
    )
