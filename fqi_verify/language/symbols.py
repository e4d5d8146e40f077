"""The names that are characterised instead of defined, and what is built from them.

A symbol is a kernel variable whose name starts with "@", which no user's name can. Its fact says that it
solves an equation wherever a guard holds. The facts are the only hypotheses that the theorem behind a
`proved` may have. Each needs a proof in `prover/existence.py` that something satisfies it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from fqi_verify.kernel import (
    NAT,
    REAL,
    Operand,
    Sort,
    Term,
    Var,
    bind,
    conjunction,
    eq,
    exists,
    forall,
    function,
    lam,
    term,
    total,
)
from fqi_verify.language import definitions as defs
from fqi_verify.language.definitions import KERNEL, PAIR, QFUNCTION, VFUNCTION, Definition

POLICIES = function(REAL, QFUNCTION)

Q_STAR = Var("@Q_star", function(REAL, KERNEL, QFUNCTION, QFUNCTION))  # gamma, P, r
VALUE = Var("@V", function(REAL, KERNEL, QFUNCTION, QFUNCTION, VFUNCTION))  # gamma, P, r, pi
VALUE_FROM = Var("@V_from", function(REAL, KERNEL, QFUNCTION, POLICIES, REAL, VFUNCTION))  # ..., pis, h
OCCUPANCY = Var("@d", function(REAL, KERNEL, VFUNCTION, QFUNCTION, VFUNCTION))  # gamma, P, start, pi
PEAK = Var("@peak", function(KERNEL, VFUNCTION, QFUNCTION, REAL))  # P, start, g
SPECIFIED = (Q_STAR, VALUE, VALUE_FROM, OCCUPANCY, PEAK)  # and `recursion` at each sort


def recursion(X: Sort) -> Var:
    """recursion(X)(first, following, n) is x[n], where x[0] = first and x[i + 1] = following(i, x[i])."""
    return Var("@recurse", function(X, function(REAL, X, X), REAL, X))


def position(X: Sort) -> Var:
    """Where an element comes in its set, which has no fact of its own: proofs cover every order."""
    return Var("@position", function(X, REAL))


def rank(x: Term) -> Term:
    place = position(x.sort)
    return total([x.sort], lambda y: defs.indicator(place(y) < place(x)))


def is_ordered(X: Sort) -> Term:
    """That no two elements have one position. It is a hypothesis of each claim that compares them."""
    return forall([X, X], lambda x, y: eq(position(X)(x), position(X)(y)) >> eq(x, y))


def is_symbol(x: Var) -> bool:
    return x.name.startswith("@")


def recurse(first: Operand, following: Callable[[Term, Term], Operand]) -> Term:
    """The sequence that starts at `first` and goes from x at index i to following(i, x)."""
    X = term(first).sort
    return recursion(X)(first, lam([REAL, X], following))


def stationary(pi: Term) -> Term:
    return lam([REAL], lambda _: pi)


def states_at(P: Term, start: Term, pis: Term, h: Operand) -> Term:
    """The state distribution at step h."""
    return recursion(VFUNCTION)(start, defs.advance(P, pis), h)


def largest_below(n: Operand, f: Term) -> Term:
    """The largest of f(0), ..., f(n - 1), for n >= 1."""
    return recurse(f(0), lambda i, so_far: defs.larger(so_far, f(i + 1)))(term(n) - 1)


# A definition must be closed, so each of the next three takes the symbol for recursion as an argument.


def _of_admissible(recur: Term, P: Term, start: Term, p: Callable[[Term], Term]) -> Callable[..., Term]:
    def body(pis: Term, h: Term) -> Term:
        nu = defs.pairs(recur(start, defs.advance(P, pis), h), pis(h))
        return (defs.is_policy_sequence(pis) & NAT(h)) >> p(nu)

    return body


@Definition
def _bounds_admissible(recur: Term, P: Term, start: Term, g: Term, c: Term) -> Term:
    return forall([POLICIES, REAL], _of_admissible(recur, P, start, lambda nu: defs.expect(nu, g) <= c))


@Definition
def _reaches(recur: Term, P: Term, start: Term, g: Term, c: Term) -> Term:
    return ~forall([POLICIES, REAL], _of_admissible(recur, P, start, lambda nu: defs.expect(nu, g) < c))


@Definition
def _over_samples(recur: Term, law: Term, n: Term, statistic: Term) -> Term:
    axes, counts = law.sort.axes, law.sort

    def one_more(_: Term, rest: Term, seen: Term) -> Term:
        def after(*x: Term) -> Term:
            return rest(defs.pointwise(lambda old, new: old + new, seen, defs.point(*x)))

        return defs.expect(law, lam(axes, after))

    at_the_end = lam([counts], lambda seen: statistic(defs.pointwise(lambda count: count / n, seen)))
    return recur(at_the_end, lam([REAL, at_the_end.sort, counts], one_more), n, defs.constant(axes, 0))


def bounds_admissible(P: Term, start: Term, g: Term, c: Operand) -> Term:
    """The mean of g is at most c under every admissible distribution."""
    return _bounds_admissible(recursion(VFUNCTION), P, start, g, c)


def reaches(P: Term, start: Term, g: Term, c: Operand) -> Term:
    """The mean of g is at least c under some admissible distribution."""
    return _reaches(recursion(VFUNCTION), P, start, g, c)


def over_samples(law: Term, n: Operand, statistic: Term) -> Term:
    """The mean of statistic(D), where D is the empirical distribution of n independent draws from `law`.

    It is the n-fold iterated expectation, which keeps the count of each outcome so far. So nothing about
    independence is assumed: that expectations factorise is a theorem.
    """
    return _over_samples(recursion(function(law.sort, REAL)), law, n, statistic)


def reach(P: Term, start: Term) -> Term:
    """For each pair, the supremum of its mass over the admissible distributions. C compares it with mu."""
    return lam(PAIR, lambda s, a: PEAK(P, start, defs.point(s, a)))


def covers(P: Term, start: Term, mu: Term, c: Operand) -> Term:
    """Every admissible distribution is at most c * mu."""
    return forall(PAIR, lambda s, a: bounds_admissible(P, start, defs.point(s, a), c * mu(s, a)))


def is_attained(P: Term, start: Term, mu: Term) -> Term:
    """Some admissible distribution has, at some pair, the ratio to mu that C is the supremum of."""
    top = reach(P, start)
    C, finite = defs.worst_ratio(top, mu), defs.is_dominated(top, mu)
    return finite >> exists(
        PAIR, lambda s, a: (mu(s, a) > 0) & reaches(P, start, defs.point(s, a), C * mu(s, a))
    )


def residual_means(gamma: Term, P: Term, r: Term, start: Term, mu: Term, F: Term) -> tuple[Term, Term]:
    """For each f and f' in F, the mean of (f - T f')^2: its supremum if admissible, and under mu."""

    def residual(j: Term, k: Term) -> Term:
        return defs.square(defs.difference(F(j), defs.backup(gamma, P, r, F(k))))

    both = [defs.members(F)] * 2
    return (
        lam(both, lambda j, k: PEAK(P, start, residual(j, k))),
        lam(both, lambda j, k: defs.expect(mu, residual(j, k))),
    )


def fqi(gamma: Term, rewards: Term, F: Term, D: Term) -> Term:
    """The iterates of Fitted Q-Iteration, from 0."""
    return recurse(defs.constant(PAIR, 0), lambda _, g: defs.fit(gamma, rewards, F, D, g))


_gamma, _c, _P = Var("gamma"), Var("c"), Var("P", KERNEL)
_r, _pi, _g = Var("r", QFUNCTION), Var("pi", QFUNCTION), Var("g", QFUNCTION)
_start, _pis = Var("start", VFUNCTION), Var("pis", POLICIES)
_discounted = [defs.is_discount(_gamma), defs.is_kernel(_P)]


def _guarded(bound: list[Var], guards: list[Term], fact: Term) -> Term:
    return bind("forall", bound, conjunction(guards) >> fact)


def _recursion(symbol: Var) -> Term:
    """A sequence is given by its first element and its rule."""
    first, following = Var("first", symbol.sort.axes[0]), Var("following", symbol.sort.axes[1])
    x = symbol(first, following)
    goes_on = defs.always(lam([REAL], lambda i: eq(x(i + 1), following(i, x(i)))))
    return bind("forall", [first, following], eq(x(0), first) & goes_on)


def _optimal_value(symbol: Var) -> Term:
    """Q* = T Q*."""
    q = symbol(_gamma, _P, _r)
    return _guarded([_gamma, _P, _r], _discounted, eq(q, defs.backup(_gamma, _P, _r, q)))


def _value(symbol: Var) -> Term:
    """V(pi) = T(V(pi), pi)."""
    v = symbol(_gamma, _P, _r, _pi)
    fixed = eq(v, defs.policy_backup(_gamma, _P, _r, _pi, v))
    return _guarded([_gamma, _P, _r, _pi], [*_discounted, defs.is_policy(_pi)], fixed)


def _value_from(symbol: Var) -> Term:
    """The values from step h on satisfy v[h] = T(v[h + 1], pi[h]), and |v[h]| <= sup|r| / (1 - gamma)."""
    v = symbol(_gamma, _P, _r, _pis)

    def at(h: Term) -> Term:
        bounded = (1 - _gamma) * defs.sup_norm(v(h)) <= defs.sup_norm(_r)
        return eq(v(h), defs.policy_backup(_gamma, _P, _r, _pis(h), v(h + 1))) & bounded

    guards = [*_discounted, defs.is_policy_sequence(_pis)]
    return _guarded([_gamma, _P, _r, _pis], guards, defs.always(lam([REAL], at)))


def _occupancy(symbol: Var) -> Term:
    """d(pi) = (1 - gamma) d0 + gamma step(pairs(d(pi), pi))."""
    d = symbol(_gamma, _P, _start, _pi)
    onward = defs.step(_P, defs.pairs(d, _pi))
    flow = eq(d, defs.pointwise(lambda x, y: (1 - _gamma) * x + _gamma * y, _start, onward))
    return _guarded([_gamma, _P, _start, _pi], [*_discounted, defs.is_policy(_pi)], flow)


def _peak(symbol: Var) -> Term:
    """The means of g under the admissible distributions have a least upper bound."""
    peak = symbol(_P, _start, _g)
    least = bind("forall", [_c], bounds_admissible(_P, _start, _g, _c) >> (peak <= _c))
    guards = [defs.is_kernel(_P), defs.is_distribution(_start)]
    return _guarded([_P, _start, _g], guards, bounds_admissible(_P, _start, _g, peak) & least)


FACTS: Mapping[str, Callable[[Var], Term]] = {
    "@recurse": _recursion,
    "@Q_star": _optimal_value,
    "@V": _value,
    "@V_from": _value_from,
    "@d": _occupancy,
    "@peak": _peak,
}


@cache
def fact(symbol: Var) -> Term:
    """All that is assumed of a symbol."""
    return FACTS[symbol.name](symbol)


def is_fact(hypothesis: Term) -> bool:
    """At another sort than its own, the name of a symbol is just a variable."""
    own = (x for x in hypothesis.free if x in SPECIFIED or (x.sort.parts and x is recursion(x.sort.parts[0])))
    return any(fact(x) is hypothesis for x in own)


@dataclass(frozen=True)
class Mdp:
    """The terms of one MDP, and its values as the language writes them."""

    gamma: Term = _gamma
    P: Term = _P
    r: Term = _r
    d0: Term = Var("d0", VFUNCTION)  # noqa: RUF009 (terms are immutable)

    def lookahead(self, v: Term) -> Term:
        return defs.lookahead(self.gamma, self.P, self.r, v)

    def T(self, x: Term, pi: Term | None = None) -> Term:
        if pi is None:
            return defs.backup(self.gamma, self.P, self.r, x)
        return defs.policy_backup(self.gamma, self.P, self.r, pi, x)

    def V(self, pi: Term, h: Operand = 0) -> Term:
        """The value of a policy, or that of a sequence of policies from step h on."""
        if pi.sort == POLICIES:
            return VALUE_FROM(self.gamma, self.P, self.r, pi, h)
        return VALUE(self.gamma, self.P, self.r, pi)

    def Q(self, pi: Term) -> Term:
        return self.lookahead(self.V(pi, 1))

    def J(self, pi: Term) -> Term:
        return defs.expect(self.d0, self.V(pi))

    def d(self, pi: Term, h: Operand | None = None) -> Term:
        if h is None:
            return OCCUPANCY(self.gamma, self.P, self.d0, pi)
        return states_at(self.P, self.d0, pi if pi.sort == POLICIES else stationary(pi), h)

    @property
    def Q_star(self) -> Term:
        return Q_STAR(self.gamma, self.P, self.r)

    @property
    def V_star(self) -> Term:
        return defs.max_a(self.Q_star)

    @property
    def J_star(self) -> Term:
        return defs.expect(self.d0, self.V_star)


# The reward noise of a claim's own MDP: see `definitions.is_noise`.
CHANCES = Var("noise.probs", function(*PAIR, defs.U, REAL))
REWARDS = Var("noise.values", function(*PAIR, defs.U, REAL))
