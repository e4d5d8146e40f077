"""Induction, with what is defined by it: sums over `range(n)`, and natural powers."""

# Tried with: range_sum, power

from collections.abc import Callable

from fqi_verify.kernel import (
    NAT,
    RANGE_SUM,
    REAL,
    Operand,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    discharge,
    eq,
    function,
    lam,
    range_sum,
    term,
    variables,
)
from fqi_verify.language.definitions import all_below, always
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, for_all, fresh, induction, suppose, use
from fqi_verify.prover.theory.reals import (
    mul_positive,
    times,
)
from fqi_verify.prover.theory.writing import Facts, cite, declare, establish, hence, inside, prove, slack

x, y, c, m, n = variables("x y c m n")
f, g = variables("f g", function(REAL, REAL))


def induct(
    p: Callable[[Term], Term],
    at: Operand,
    base: Callable[..., Facts],
    step: Callable[[Term, Theorem, Theorem], Facts],
    *facts: Theorem,
) -> Theorem:
    """|- p(at). `base` is as for `prove`. `step` gets i, |- nat(i) and |- p(i), and gives p(i + 1)."""

    def passes(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        found = step(i, nat, known)
        return hence(p(i + 1), nat, known, *([found] if isinstance(found, Theorem) else found))

    return use(induction(p, prove(p(term(0)), base), passes), at, establish(NAT(at), *facts))


def for_naturals(proof: Callable[[Term, Theorem], Theorem]) -> Theorem:
    """|- always(p), from a proof of p(i) that is handed i and |- nat(i)."""
    with fresh(REAL) as [i]:
        return for_all([i], suppose(NAT(i), lambda nat: proof(i, nat)))


def within_range(length: Operand, proof: Callable[[Term, Theorem], Theorem]) -> Theorem:
    """|- all_below(length, p), from a proof of p(i) that is handed i and |- nat(i) and i < length."""
    with fresh(REAL) as [i]:
        return for_all([i], suppose(NAT(i) & (i < length), lambda bounds: proof(i, bounds)))


@Result
def _archimedes() -> Declaration:
    """any(x <= n for n in Nat)"""
    below = always(lam([REAL], lambda i: ~(x <= i)))
    goal = ~below

    def proof() -> Theorem:
        never = suppose(
            ~goal, lambda h: every([REAL], lambda i: hence(~(NAT(i) & (x <= i)), use(hence(below, h), i)))
        )
        return hence(goal, never, use(axiom("archimedes"), x))

    return declare([x], [], goal, proof)


@Result
def range_sum_empty() -> Declaration:
    """n <= 0 gives sum(f[i] for i in range(n)) == 0"""
    return declare([f, n], [n <= 0], eq(RANGE_SUM(n, f), 0), lambda: use(axiom("range_sum"), f, n))


@Result
def range_sum_successor() -> Declaration:
    """sum(f[i] for i in range(n + 1)) == sum(f[i] for i in range(n)) + f[n]"""
    goal = eq(RANGE_SUM(n + 1, f), RANGE_SUM(n, f) + f(n))
    return declare([f, n], [NAT(n)], goal, lambda: use(axiom("range_sum"), f, n))


@Result
def range_sum_monotone() -> Declaration:
    """f[i] <= g[i] for i in range(n) gives the same of their sums"""
    ordered = all_below(n, lam([REAL], lambda i: f(i) <= g(i)))

    def proof() -> Theorem:
        return induct(
            lambda i: (i <= n) >> (RANGE_SUM(i, f) <= RANGE_SUM(i, g)),
            n,
            lambda: [cite(range_sum_empty, h, 0) for h in (f, g)],
            lambda i, nat, _: [
                use(assume(ordered), i),
                *(cite(range_sum_successor, h, i, nat) for h in (f, g)),
            ],
        )

    return declare([f, g, n], [NAT(n), ordered], RANGE_SUM(n, f) <= RANGE_SUM(n, g), proof)


@Result
def range_sum_congruence() -> Declaration:
    """f[i] == g[i] for i in range(n) gives the same of their sums"""
    same = all_below(n, lam([REAL], lambda i: eq(f(i), g(i))))

    def one_way(low: Term, high: Term) -> Theorem:
        ordered = within_range(n, lambda i, bounds: hence(low(i) <= high(i), use(assume(same), i, bounds)))
        return cite(range_sum_monotone, low, high, n, ordered)

    goal = eq(RANGE_SUM(n, f), RANGE_SUM(n, g))
    return declare([f, g, n], [NAT(n), same], goal, lambda: [one_way(f, g), one_way(g, f)])


def range_summed(length: Operand, proof: Callable[[Term, Theorem], Theorem], *facts: Theorem) -> Theorem:
    """Add up a comparison that `proof` gives from i and |- nat(i) and i < length."""
    with fresh(REAL) as [i]:
        bounds = NAT(i) & (i < length)
        local = proof(i, assume(bounds))
        gap, is_zero = slack(local)
        result = range_sum_congruence if is_zero else range_sum_monotone
        return cite(
            result, lambda _: 0, abstract([i], gap), length, for_all([i], discharge(local, bounds)), *facts
        )


@Result
def range_sum_telescopes() -> Declaration:
    """sum(f[i + 1] - f[i] for i in range(n)) == f[n] - f[0]"""
    rise = lam([REAL], lambda i: f(i + 1) - f(i))

    def claim(k: Term) -> Term:
        return eq(RANGE_SUM(k, rise), f(k) - f(0))

    def proof() -> Theorem:
        return induct(
            claim,
            n,
            lambda: cite(range_sum_empty, rise, 0),
            lambda i, nat, _: cite(range_sum_successor, rise, i, nat),
        )

    return declare([f, n], [NAT(n)], claim(n), proof)


@Result
def range_sum_constant() -> Declaration:
    """sum(c for i in range(n)) == n * c"""
    goal = eq(range_sum(n, lambda _: c), n * c)
    return declare([c, n], [NAT(n)], goal, lambda: cite(range_sum_telescopes, lambda i: i * c, n))


@Result
def range_sum_first() -> Declaration:
    """sum(f[i] for i in range(n + 1)) == f[0] + sum(f[i + 1] for i in range(n))"""
    goal = eq(RANGE_SUM(n + 1, f), f(0) + range_sum(n, lambda i: f(i + 1)))
    return declare([f, n], [NAT(n)], goal, lambda: [cite(range_sum_telescopes), cite(range_sum_successor)])


@Result
def range_sum_reversed() -> Declaration:
    """sum(f[n - 1 - i] for i in range(n)) == sum(f[i] for i in range(n))"""

    def claim(k: Term) -> Term:
        return eq(range_sum(k, lambda i: f(k - 1 - i)), RANGE_SUM(k, f))

    def proof() -> Theorem:
        return induct(
            claim,
            n,
            lambda: [cite(range_sum_empty, lambda i: f(-1 - i), 0), cite(range_sum_empty, f, 0)],
            lambda k, nat, _: [
                cite(range_sum_first, lambda i: f(k - i), k, nat),
                cite(range_sum_successor, f, k, nat),
            ],
        )

    return declare([f, n], [NAT(n)], claim(n), proof)


@Result
def power_successor() -> Declaration:
    """x**(n + 1) == x * x**n"""
    return declare([x, n], [NAT(n)], eq(x ** (n + 1), x * x**n), lambda: use(axiom("natural_power"), x, n))


@Result
def power_zero() -> Declaration:
    """n == 0 gives x**n == 1"""
    return declare([x, n], [eq(n, 0)], eq(x**n, 1), lambda: inside(lambda k: x**k, assume(eq(n, 0))))


def _by_induction(
    over: list[Var],
    premises: list[Term],
    p: Callable[[Term], Term],
    step: Callable[[Term, Theorem, Theorem], list[Theorem]],
) -> Declaration:
    """A fact about x**n, whose step has the next power at hand."""

    def proof() -> Theorem:
        return induct(
            p, n, lambda: (), lambda i, nat, h: [cite(power_successor, x, i, nat), *step(i, nat, h)]
        )

    return declare([*over, n], [*premises, NAT(n)], p(n), proof)


@Result
def power_nonnegative() -> Declaration:
    """x >= 0 gives x**n >= 0"""
    return _by_induction([x], [x >= 0], lambda i: x**i >= 0, lambda _, __, h: [times(h, x)])


@Result
def power_positive() -> Declaration:
    """x > 0 gives x**n > 0"""
    return _by_induction([x], [x > 0], lambda i: x**i > 0, lambda i, _, h: [cite(mul_positive, x, x**i, h)])


@Result
def power_at_most_one() -> Declaration:
    """0 <= x <= 1 gives x**n <= 1"""
    return _by_induction([x], [x >= 0, x <= 1], lambda i: x**i <= 1, lambda _, __, h: [times(h, x)])


@Result
def power_monotone() -> Declaration:
    """0 <= x <= y gives x**n <= y**n"""

    def step(i: Term, nat: Theorem, known: Theorem) -> list[Theorem]:
        sign = cite(power_nonnegative, x, i, nat)
        return [cite(power_successor, y, i, nat), times(known, y), times(sign, y - x)]

    return _by_induction([x, y], [x >= 0, x <= y], lambda i: x**i <= y**i, step)


@Result
def power_add() -> Declaration:
    """x**(m + n) == x**m * x**n"""

    def step(i: Term, nat: Theorem, known: Theorem) -> list[Theorem]:
        return [
            cite(power_successor, x, m + i, nat),
            times(known, x),
            times(cite(power_successor, x, i, nat), x**m),
        ]

    return _by_induction([x, m], [NAT(m)], lambda i: eq(x ** (m + i), x**m * x**i), step)


@Result
def power_mul() -> Declaration:
    """(x * y)**n == x**n * y**n"""

    def step(i: Term, nat: Theorem, known: Theorem) -> list[Theorem]:
        of_x, of_y, of_both = (cite(power_successor, base, i, nat) for base in (x, y, x * y))
        return [of_both, times(known, x * y), times(of_x, y ** (i + 1)), times(of_y, x * x**i)]

    return _by_induction([x, y], [], lambda i: eq((x * y) ** i, x**i * y**i), step)


@Result
def power_antitone() -> Declaration:
    """0 <= x <= 1 and m <= n give x**n <= x**m"""

    def proof() -> list[Theorem]:
        rest = cite(power_at_most_one, x, n - m)
        return [cite(power_add, x, m, n - m), times(rest, cite(power_nonnegative, x, m))]

    return declare([x, m, n], [x >= 0, x <= 1, NAT(m), NAT(n), m <= n], x**n <= x**m, proof)
