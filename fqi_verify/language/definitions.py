"""What the words of the language mean, as closed kernel terms.

A definition takes everything that it depends on as an argument, `gamma`, `P` and `r` included, so a second
MDP needs no second theory. It has one kernel constant for each choice of argument sorts: `expect` averages
over states, pairs or outcomes alike.
"""

from collections.abc import Callable
from functools import cache, update_wrapper

from fqi_verify.kernel import (
    EXP,
    ITE,
    LOG,
    NAT,
    REAL,
    SQRT,
    App,
    Defined,
    Operand,
    Sort,
    Term,
    argmax,
    conjunction,
    eq,
    exists,
    finite,
    forall,
    function,
    lam,
    maximum,
    term,
    total,
)

S, A = finite("S"), finite("A")
U = finite("U")  # what a random reward depends on, beside the pair
PAIR = (S, A)
TRANSITION = (S, A, U, S)  # one row of a dataset
VFUNCTION, QFUNCTION, KERNEL = function(S, REAL), function(S, A, REAL), function(S, A, S, REAL)


class Definition:
    """A Python function of terms, turned into a named constant. Calling it applies that constant."""

    def __init__(self, body: Callable[..., Operand]) -> None:
        update_wrapper(self, body)
        self.name = body.__name__.lstrip("_")
        self.arity = body.__code__.co_argcount
        self._constant = cache(lambda sorts: Defined(self.name, lam(sorts, body)))

    def __call__(self, *arguments: Operand) -> Term:
        terms = [term(argument) for argument in arguments]
        return self._constant(tuple(t.sort for t in terms[: self.arity]))(*terms)

    def match(self, t: Term) -> tuple[Term, ...] | None:
        """The arguments of `t`, and then the point that it is taken at, if it applies this definition."""
        applies = isinstance(t, App) and isinstance(t.head, Defined) and t.head.name == self.name
        return t.args if isinstance(t, App) and applies and len(t.args) >= self.arity else None


def pointwise(operation: Callable[..., Operand], *functions: Term) -> Term:
    """Apply an operation on numbers at each point of functions that have the same axes."""
    return lam(functions[0].sort.axes, lambda *x: operation(*(f(*x) for f in functions)))


def difference(f: Term, g: Term) -> Term:
    return pointwise(lambda x, y: x - y, f, g)


def square(f: Term) -> Term:
    return pointwise(lambda x: x**2, f)


def constant(axes: tuple[Sort, ...], value: Operand) -> Term:
    return lam(axes, lambda *_: value)


def below(f: Term, g: Term) -> Term:
    """f <= g at every point."""
    return forall(f.sort.axes, lambda *x: f(*x) <= g(*x))


def indicator(p: Term) -> Term:
    return ITE(p, 1, 0)


def size(X: Sort) -> Term:
    return total([X], lambda _: 1)


def partition(g: Term) -> Term:
    return total(g.sort.axes, lambda *x: EXP(g(*x)))


def point(*at: Term) -> Term:
    """The distribution with all its mass on one point."""

    def mass(*x: Term) -> Term:
        factors = [indicator(eq(here, there)) for here, there in zip(x, at, strict=True)]
        while len(factors) > 1:
            factors[:2] = [factors[0] * factors[1]]
        return factors[0]

    return lam([t.sort for t in at], mass)


# Numbers and sequences


@Definition
def larger(x: Term, y: Term) -> Term:
    return ITE(x <= y, y, x)


@Definition
def smaller(x: Term, y: Term) -> Term:
    return ITE(x <= y, x, y)


@Definition
def repeated(x: Term) -> Term:
    """The sequence x, x, ... Under a name, it still looks like a sequence to a result about one."""
    return lam([REAL], lambda _: x)


@Definition
def always(p: Term) -> Term:
    """p(i) for every natural i."""
    return forall([REAL], lambda i: NAT(i) >> p(i))


@Definition
def all_below(n: Term, p: Term) -> Term:
    """p(i) for every natural i < n."""
    return forall([REAL], lambda i: (NAT(i) & (i < n)) >> p(i))


# Functions on a finite set, or on a product of finite sets


@Definition
def largest(g: Term) -> Term:
    return maximum(g.sort.axes, g)


@Definition
def smallest(g: Term) -> Term:
    return -maximum(g.sort.axes, lambda *x: -g(*x))


@Definition
def sup_norm(g: Term) -> Term:
    return maximum(g.sort.axes, lambda *x: abs(g(*x)))


@Definition
def span(g: Term) -> Term:
    return largest(g) - smallest(g)


@Definition
def l1(g: Term) -> Term:
    return total(g.sort.axes, lambda *x: abs(g(*x)))


@Definition
def worst_ratio(top: Term, bottom: Term) -> Term:
    """The largest ratio, with 0/0 = 0. It is the true one where `is_dominated(top, bottom)`."""
    return maximum(top.sort.axes, lambda *x: top(*x) / bottom(*x))


@Definition
def is_dominated(top: Term, bottom: Term) -> Term:
    return forall(top.sort.axes, lambda *x: eq(bottom(*x), 0) >> eq(top(*x), 0))


@Definition
def is_boolean(g: Term) -> Term:
    """Each entry is 0 or 1, so that there is one such table for each table of truth values."""
    return forall(g.sort.axes, lambda *x: eq(g(*x), 0) | eq(g(*x), 1))


# Distributions


@Definition
def is_distribution(p: Term) -> Term:
    return forall(p.sort.axes, lambda *x: p(*x) >= 0) & eq(total(p.sort.axes, p), 1)


@Definition
def expect(nu: Term, g: Term) -> Term:
    return total(nu.sort.axes, lambda *x: nu(*x) * g(*x))


@Definition
def variance(nu: Term, g: Term) -> Term:
    return expect(nu, pointwise(lambda x: (x - expect(nu, g)) ** 2, g))


@Definition
def norm(g: Term, nu: Term) -> Term:
    return SQRT(expect(nu, square(g)))


@Definition
def tv(p: Term, q: Term) -> Term:
    return l1(difference(p, q)) / 2


@Definition
def kl(p: Term, q: Term) -> Term:
    """The divergence, where `is_dominated(p, q)`. A point with p = 0 adds 0, whatever log 0 is."""
    return expect(p, pointwise(lambda x, y: LOG(x / y), p, q))


# Policies


@Definition
def is_policy(pi: Term) -> Term:
    return forall([S], lambda s: is_distribution(pi(s)))


@Definition
def is_policy_sequence(pis: Term) -> Term:
    return always(lam([REAL], lambda h: is_policy(pis(h))))


@Definition
def max_a(q: Term) -> Term:
    return lam([S], lambda s: maximum([A], q(s)))


@Definition
def avg(pi: Term, q: Term) -> Term:
    return lam([S], lambda s: expect(pi(s), q(s)))


@Definition
def pairs(rho: Term, pi: Term) -> Term:
    return lam(PAIR, lambda s, a: rho(s) * pi(s, a))


@Definition
def is_greedy(pi: Term, q: Term) -> Term:
    return forall(PAIR, lambda s, a: (pi(s, a) > 0) >> (q(s, a) >= max_a(q)(s)))


@Definition
def is_deterministic(pi: Term) -> Term:
    return forall(PAIR, lambda s, a: eq(pi(s, a), 0) | eq(pi(s, a), 1))


@Definition
def greedy(q: Term) -> Term:
    """The policy that is uniform on the maximisers of q."""
    best = lam(PAIR, lambda s, a: indicator(q(s, a) >= max_a(q)(s)))
    return lam(PAIR, lambda s, a: best(s, a) / total([A], best(s)))


@Definition
def preferred(q: Term, ties: Term) -> Term:
    """A QFunction whose maximisers are those maximisers of q at which `ties` is largest."""
    return lam(PAIR, lambda s, a: ITE(q(s, a) >= max_a(q)(s), ties(s, a), smallest(ties) - 1))


@Definition
def countdown(policies: Term, k: Term, rest: Term) -> Term:
    """Play policies(k), policies(k - 1), ..., policies(0), and from then on rest(h) at step h."""
    return lam([REAL, S, A], lambda h, s, a: ITE(h <= k, policies(k - h, s, a), rest(h, s, a)))


# Transitions and Bellman operators


@Definition
def is_kernel(P: Term) -> Term:
    return forall(PAIR, lambda s, a: is_distribution(P(s, a)))


def is_discount(gamma: Term) -> Term:
    return (gamma >= 0) & (gamma < 1)


def is_within(low: Operand, f: Term, high: Operand) -> Term:
    return forall(f.sort.axes, lambda *x: (f(*x) >= low) & (f(*x) <= high))


@Definition
def next_value(P: Term, v: Term) -> Term:
    return lam(PAIR, lambda s, a: expect(P(s, a), v))


@Definition
def step(P: Term, nu: Term) -> Term:
    return lam([S], lambda t: total(PAIR, lambda s, a: nu(s, a) * P(s, a, t)))


@Definition
def advance(P: Term, pis: Term) -> Term:
    """The map from h and the state distribution at step h to the state distribution at step h + 1."""
    return lam([REAL, VFUNCTION], lambda h, rho: step(P, pairs(rho, pis(h))))


@Definition
def lookahead(gamma: Term, P: Term, r: Term, v: Term) -> Term:
    return lam(PAIR, lambda s, a: r(s, a) + gamma * next_value(P, v)(s, a))


@Definition
def backup(gamma: Term, P: Term, r: Term, x: Term) -> Term:
    """The optimality operator, on a VFunction or a QFunction."""
    return max_a(lookahead(gamma, P, r, x)) if x.sort == VFUNCTION else lookahead(gamma, P, r, max_a(x))


@Definition
def policy_backup(gamma: Term, P: Term, r: Term, pi: Term, x: Term) -> Term:
    """The operator of a policy, on a VFunction or a QFunction."""
    return avg(pi, lookahead(gamma, P, r, x)) if x.sort == VFUNCTION else lookahead(gamma, P, r, avg(pi, x))


# Function classes and data. A class F lists its members: F(k) is a QFunction for each k of a finite sort.


def members(F: Term) -> Sort:
    return F.sort.axes[0]


@Definition
def is_member(F: Term, f: Term) -> Term:
    return exists([members(F)], lambda k: eq(F(k), f))


@Definition
def is_complete(gamma: Term, P: Term, r: Term, F: Term) -> Term:
    return forall([members(F)], lambda k: is_member(F, backup(gamma, P, r, F(k))))


@Definition
def is_noise(chances: Term, rewards: Term, r: Term) -> Term:
    """At (s, a) the reward is rewards(s, a, u) with probability chances(s, a, u), and its mean is r(s, a)."""
    return forall(
        PAIR,
        lambda s, a: is_distribution(chances(s, a)) & eq(expect(chances(s, a), rewards(s, a)), r(s, a)),
    )


@Definition
def transitions(P: Term, chances: Term, mu: Term) -> Term:
    """The law of one row of data."""
    return lam(TRANSITION, lambda s, a, u, t: mu(s, a) * chances(s, a, u) * P(s, a, t))


@Definition
def target(gamma: Term, rewards: Term, g: Term) -> Term:
    """What the regression on g is asked to predict, for each row of data."""
    return lam(TRANSITION, lambda s, a, u, t: rewards(s, a, u) + gamma * max_a(g)(t))


@Definition
def squared_error(f: Term, y: Term) -> Term:
    return lam(TRANSITION, lambda s, a, u, t: (f(s, a) - y(s, a, u, t)) ** 2)


@Definition
def loss(gamma: Term, rewards: Term, D: Term, f: Term, g: Term) -> Term:
    return expect(D, squared_error(f, target(gamma, rewards, g)))


@Definition
def excess(gamma: Term, P: Term, r: Term, rewards: Term, f: Term, g: Term) -> Term:
    """The squared error of f less that of T g, for each row of data."""
    y = target(gamma, rewards, g)
    return difference(squared_error(f, y), squared_error(backup(gamma, P, r, g), y))


@Definition
def is_fit(gamma: Term, rewards: Term, F: Term, D: Term, f: Term, g: Term) -> Term:
    """f is a member of F with the least loss on D against g."""
    least = forall([members(F)], lambda k: loss(gamma, rewards, D, f, g) <= loss(gamma, rewards, D, F(k), g))
    return conjunction([is_member(F, f), least])


@Definition
def fit(gamma: Term, rewards: Term, F: Term, D: Term, g: Term) -> Term:
    """Some member of F with the least loss. The kernel does not know which, so theorems cover any choice."""
    return F(argmax(lam([members(F)], lambda k: -loss(gamma, rewards, D, F(k), g))))
