"""Following a sequence of policies for k steps: an equation that looks one step ahead unrolls into a sum."""

# Tried with: V_from, advance

from fqi_verify.discounted import (
    VALUE_FROM,
    VFUNCTION,
    S,
    avg,
    is_policy,
    is_policy_sequence,
    next_value,
    pairs,
    states_at,
    stationary,
)
from fqi_verify.kernel import NAT, REAL, Term, Theorem, Var, assume, eq, function, lam, range_sum, variables
from fqi_verify.language.definitions import (
    all_below,
    always,
    below,
    difference,
    expect,
    is_distribution,
    is_within,
    largest,
    point,
    pointwise,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import characterised, every, split, use
from fqi_verify.prover.theory.distributions import states_at_start, states_at_step
from fqi_verify.prover.theory.expectations import expect_within
from fqi_verify.prover.theory.maxima import abs_le_sup_norm, at_most, largest_le, le_largest
from fqi_verify.prover.theory.operators import exceeds_by, policy_backup_dominated, policy_backup_le_backup
from fqi_verify.prover.theory.ranges import (
    for_naturals,
    power_nonnegative,
    power_successor,
    range_sum_telescopes,
    range_summed,
    within_range,
)
from fqi_verify.prover.theory.reals import cancelled, le_div, times
from fqi_verify.prover.theory.series import le_zero_of_discounted
from fqi_verify.prover.theory.setting import (
    DISCOUNTED,
    MODEL,
    REWARDS_BOUNDED,
    M,
    P,
    c,
    d0,
    gamma,
    h,
    high,
    horizon,
    k,
    low,
    pi,
    pis,
    r,
    s,
    v,
)
from fqi_verify.prover.theory.sums import expect_point
from fqi_verify.prover.theory.values import bellman_equation, optimality_equation, value_within
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

u = Var("u", VFUNCTION)
us, vs = variables("us vs", function(REAL, VFUNCTION))
PLAYED = [*DISCOUNTED, is_policy_sequence(pis)]


def solves(value: Term, gain: Term, policy: Term, following: Term) -> Term:
    """value == gain + gamma * avg(policy, P @ following)"""
    return eq(value, pointwise(lambda x, y: x + gamma * y, gain, avg(policy, next_value(P, following))))


def _repeated(x: Term) -> Term:
    return lam([REAL], lambda _: x)


def _unrolling(start: Term, policies: Term, values: Term, gains: Term) -> Term:
    def at(i: Term, x: Term) -> Term:
        return gamma**i * expect(states_at(P, start, policies, i), x)

    return range_sum(k, lambda i: at(i, gains(i))) + at(k, values(k))


@Result
def sequence_unrolled() -> Declaration:
    """vs[h] == us[h] + gamma * avg(pis[h], P @ vs[h + 1]) unrolls E(d0, vs[0]) over k steps"""
    equations = all_below(k, lam([REAL], lambda i: solves(vs(i), us(i), pis(i), vs(i + 1))))

    def worth(i: Term) -> Term:
        return gamma**i * expect(M.d(pis, i), vs(i))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        here = inside(lambda x: gamma**i * expect(M.d(pis, i), x), use(assume(equations), i, bounds))
        moved = inside(
            lambda x: gamma**i * gamma * expect(x, vs(i + 1)), cite(states_at_step, pis, i, bounds)
        )
        power = times(cite(power_successor, gamma, i, bounds), expect(M.d(pis, i + 1), vs(i + 1)))
        return hence(eq(worth(i), gamma**i * expect(M.d(pis, i), us(i)) + worth(i + 1)), here, moved, power)

    def proof() -> list[Theorem]:
        start = inside(lambda x: expect(x, vs(0)), cite(states_at_start))
        return [range_summed(k, one_step), cite(range_sum_telescopes, worth, k), start]

    goal = eq(expect(d0, vs(0)), _unrolling(d0, pis, vs, us))
    return declare([vs, us, pis, k, d0, gamma, P], [NAT(k), equations], goal, proof)


@Result
def unrolled() -> Declaration:
    """v == u + gamma * avg(pi, P @ v) gives E(d0, v) as the discounted u of k steps, and then v"""
    equation, always_ = solves(v, u, pi, v), [_repeated(x) for x in (v, u, pi)]
    return declare(
        [v, u, pi, k, d0, gamma, P],
        [NAT(k), equation],
        eq(expect(d0, v), _unrolling(d0, always_[2], *always_[:2])),
        lambda: cite(sequence_unrolled, *always_, within_range(k, lambda _, __: assume(equation))),
    )


@Result
def unrolled_from_state() -> Declaration:
    """v == u + gamma * avg(pi, P @ v) gives v[s] as the discounted u of k steps from s, and then v"""
    return declare(
        [v, u, pi, k, s, gamma, P],
        [NAT(k), solves(v, u, pi, v)],
        eq(v(s), _unrolling(point(s), *map(_repeated, (pi, v, u)))),
        lambda: [cite(unrolled, d0=point(s)), cite(expect_point, v, s)],
    )


def _sequence_fact() -> list[Theorem]:
    return split(use(characterised(VALUE_FROM), *MODEL, pis, list(map(assume, PLAYED)), h, assume(NAT(h))))


@Result
def sequence_bellman_equation() -> Declaration:
    """V(pis, h) == T(V(pis, h + 1), pis[h])"""
    goal = eq(M.V(pis, h), M.T(M.V(pis, h + 1), pis(h)))
    return declare([pis, h, *MODEL], [*PLAYED, NAT(h)], goal, lambda: _sequence_fact()[0])


@Result
def sequence_value_bounded() -> Declaration:
    """sup_norm(V(pis, h)) <= sup_norm(r) / (1 - gamma)"""
    size = sup_norm(M.V(pis, h))
    return declare(
        [pis, h, *MODEL],
        [*PLAYED, NAT(h)],
        size <= horizon(sup_norm(r)),
        lambda: cite(le_div, size, sup_norm(r), 1 - gamma, _sequence_fact()[1]),
    )


def _comparison(*, from_below: bool) -> Declaration:
    def ordered(mine: Term, value: Term) -> tuple[Term, Term]:
        return (mine, value) if from_below else (value, mine)

    premise = always(lam([REAL], lambda i: exceeds_by(*ordered(v, M.T(v, pis(i))), c)))

    def gap(i: Term) -> Term:
        return difference(*ordered(v, M.V(pis, i)))

    def bounded(i: Term, nat: Theorem) -> Theorem:
        most, size = sup_norm(v) + horizon(sup_norm(r)), cite(sequence_value_bounded, pis, i, nat)
        each = prove(
            at_most(gap(i), most), lambda t: [size, *(cite(abs_le_sup_norm, x, t) for x in (v, M.V(pis, i)))]
        )
        return cite(largest_le, gap(i), most, each)

    def shrinks(i: Term, nat: Theorem) -> Theorem:
        later, most = ordered(v, M.V(pis, i + 1)), largest(gap(i + 1))
        widest = prove(exceeds_by(*later, most), lambda t: cite(le_largest, gap(i + 1), t))
        facts = [
            cite(policy_backup_dominated, pis(i), *later, most, widest, nat, over=(S,)),
            cite(sequence_bellman_equation, pis, i, nat),
            use(assume(premise), i, nat),
        ]
        bound = horizon(c) + gamma * (most - horizon(c))
        each = prove(
            at_most(gap(i), bound), lambda t: [cancelled(1 - gamma, c), *(use(fact, t) for fact in facts)]
        )
        return cite(largest_le, gap(i), bound, each)

    def proof(t: Term) -> list[Theorem]:
        ceiling = sup_norm(v) + horizon(sup_norm(r) - c)
        facts = [for_naturals(bounded), for_naturals(shrinks)]
        excess = cite(le_zero_of_discounted, lambda i: largest(gap(i)) - horizon(c), ceiling, h, *facts)
        return [excess, cite(le_largest, gap(h), t)]

    goal = exceeds_by(*ordered(v, M.V(pis, h)), horizon(c))
    return declare([pis, h, v, c, *MODEL], [*PLAYED, NAT(h), premise], goal, proof)


@Result
def le_sequence_value() -> Declaration:
    """v <= T(v, pis[i]) + c for every i gives v <= V(pis, h) + c / (1 - gamma)"""
    return _comparison(from_below=True)


@Result
def sequence_value_le() -> Declaration:
    """T(v, pis[i]) <= v + c for every i gives V(pis, h) <= v + c / (1 - gamma)"""
    return _comparison(from_below=False)


@Result
def sequence_value_le_optimal() -> Declaration:
    """V(pis, h) <= V_star: no non-stationary policy does better"""

    def at(i: Term, nat: Theorem) -> Theorem:
        facts = [
            cite(policy_backup_le_backup, pis(i), M.V_star, nat, over=(S,)),
            cite(optimality_equation, over=(S,)),
        ]
        return prove(below(M.T(M.V_star, pis(i)), M.V_star), lambda t: [use(fact, t) for fact in facts])

    goal = below(M.V(pis, h), M.V_star)
    return declare(
        [pis, h, *MODEL],
        [*PLAYED, NAT(h)],
        goal,
        lambda: cite(sequence_value_le, pis, h, M.V_star, 0, for_naturals(at)),
    )


@Result
def sequence_value_within() -> Declaration:
    """low <= r <= high gives low / (1 - gamma) <= V(pis, h) <= high / (1 - gamma)"""

    def side(result: Result, end: int, most: Term) -> Theorem:
        def at(i: Term, nat: Theorem) -> Theorem:
            return every(
                [S],
                lambda t: split(cite(expect_within, pis(i, t), r(t), use(assume(REWARDS_BOUNDED), t), nat))[
                    end
                ],
            )

        return cite(result, pis, h, lambda _: 0, most, for_naturals(at))

    return declare(
        [pis, h, low, high, *MODEL],
        [*PLAYED, NAT(h), REWARDS_BOUNDED],
        is_within(horizon(low), M.V(pis, h), horizon(high)),
        lambda t: [use(side(le_sequence_value, 0, -low), t), use(side(sequence_value_le, 1, high), t)],
    )


@Result
def stationary_sequence_value() -> Declaration:
    """the sequence that plays pi at every step has the value V(pi)"""
    value, ahead = M.V(pi), M.T(M.V(pi), pi)

    def side(result: Result, ordered: Term) -> Theorem:
        fixed = prove(ordered, lambda t: use(cite(bellman_equation, over=(S,)), t))
        return cite(result, stationary(pi), h, value, 0, for_naturals(lambda _, __: fixed))

    return declare(
        [pi, h, *MODEL],
        [*DISCOUNTED, is_policy(pi), NAT(h)],
        eq(M.V(stationary(pi), h), value),
        lambda t: [
            use(side(le_sequence_value, below(value, ahead)), t),
            use(side(sequence_value_le, below(ahead, value)), t),
        ],
    )


@Result
def sequence_residual_identity() -> Declaration:
    """J(pis) - E(d0, vs[0]) is the discounted T(vs[h + 1], pis[h]) - vs[h] of k steps, and then V - vs[k]"""
    errors = lam([REAL], lambda i: difference(M.V(pis, i), vs(i)))
    residuals = lam([REAL], lambda i: difference(M.T(vs(i + 1), pis(i)), vs(i)))

    def proof() -> Theorem:
        equations = within_range(k, lambda i, bounds: cite(sequence_bellman_equation, pis, i, bounds))
        return cite(sequence_unrolled, errors, residuals, equations)

    goal = eq(M.J(pis) - expect(d0, vs(0)), _unrolling(d0, pis, errors, residuals))
    return declare([pis, vs, k, *MODEL, d0], [*PLAYED, NAT(k)], goal, proof)


@Result
def return_series() -> Declaration:
    """J(pis) is the discounted reward of its first k steps, plus gamma**k * E(d(pis, k), V(pis, k))"""
    series = range_sum(k, lambda i: gamma**i * expect(pairs(M.d(pis, i), pis(i)), r))
    goal = eq(M.J(pis), series + gamma**k * expect(M.d(pis, k), M.V(pis, k)))
    return declare(
        [pis, k, *MODEL, d0],
        [*PLAYED, NAT(k)],
        goal,
        lambda: cite(sequence_residual_identity, pis, lambda _i, _s: 0),
    )


@Result
def truncated_return() -> Declaration:
    """J(pi) less its first k discounted rewards lies in gamma**k / (1 - gamma) * [low, high]"""
    rest = M.J(pi) - range_sum(k, lambda i: gamma**i * expect(pairs(M.d(pi, i), pi), r))

    def proof() -> list[Theorem]:
        last = cite(
            expect_within, M.d(pi, k), M.V(pi), horizon(low), horizon(high), cite(value_within, over=(S,))
        )
        series = cite(unrolled, M.V(pi), avg(pi, r), cite(bellman_equation, over=(S,)))
        return [series, *(times(side, cite(power_nonnegative, gamma, k)) for side in split(last))]

    return declare(
        [pi, k, low, high, *MODEL, d0],
        [*DISCOUNTED, is_distribution(d0), is_policy(pi), NAT(k), REWARDS_BOUNDED],
        (gamma**k * horizon(low) <= rest) & (rest <= gamma**k * horizon(high)),
        proof,
    )
