"""How the errors of approximate backups add up, under admissible distributions, to the loss of a policy.

`q` is a sequence of QFunctions, and its residual at i is q[i + 1] - T(q[i]).
"""

# Tried with: norm, peak

from fqi_verify.discounted import (
    PAIR,
    avg,
    greedy,
    is_greedy,
    is_kernel,
    is_policy,
    max_a,
    next_value,
    pairs,
    stationary,
    step,
)
from fqi_verify.kernel import (
    NAT,
    REAL,
    SQRT,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    function,
    lam,
    range_sum,
    term,
)
from fqi_verify.language.definitions import (
    all_below,
    below,
    constant,
    difference,
    expect,
    is_distribution,
    larger,
    norm,
    pointwise,
    square,
    sup_norm,
)
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory.admissible import (
    AT_A_STEP,
    admissible,
    at_worst,
    bound_worst_norm,
    norm_le_worst_norm,
    propagated_le_peak,
    worst_norm,
    worst_norm_le_sup_norm,
)
from fqi_verify.prover.theory.coverage import COVERED, worst_norm_le_covered
from fqi_verify.prover.theory.expectations import averaged, expect_constant, expect_monotone_on_support
from fqi_verify.prover.theory.maxima import le_max_a, maximiser
from fqi_verify.prover.theory.moments import expect_square_nonnegative, jensen_square, minkowski, norm_scale
from fqi_verify.prover.theory.occupancy import RUNNING, occupancy_mean_le
from fqi_verify.prover.theory.performance import (
    SHORTFALL,
    greedy_shortfall_le_norms,
    suboptimality_identity,
)
from fqi_verify.prover.theory.ranges import for_naturals, power_nonnegative, within_range
from fqi_verify.prover.theory.reals import (
    divided,
    sqrt_monotone,
    square_monotone,
    times,
)
from fqi_verify.prover.theory.series import recursion_unrolled
from fqi_verify.prover.theory.setting import (
    DISCOUNTED,
    MODEL,
    REWARDS_BOUNDED,
    STARTED,
    M,
    P,
    a,
    c,
    d0,
    f,
    g,
    gamma,
    h,
    high,
    horizon,
    k,
    low,
    mu,
    nu,
    pi,
    pis,
    q,
    rho,
    s,
    v,
)
from fqi_verify.prover.theory.values import optimal_value_bounded, optimality_equation
from fqi_verify.prover.theory.writing import cite, declare, hence, inside

FROM_ZERO = eq(q(0), constant(PAIR, 0))
SIZED = [REWARDS_BOUNDED, -high <= low]


def residual(i: Term) -> Term:
    return difference(q(i + 1), M.T(q(i)))


def error(x: Term) -> Term:
    return difference(x, M.Q_star)


def _value_gap(x: Term, y: Term) -> Term:
    return difference(max_a(x), max_a(y))


def _higher(x: Term, y: Term) -> Term:
    return pointwise(larger, x, y)


@Result
def maxima_differ_less() -> Declaration:
    """where max(f, g) peaks, (max_a(f) - max_a(g))**2 <= (f - g)**2"""
    peaks = _higher(f, g)(s, a) >= max_a(_higher(f, g))(s)

    def proof() -> Theorem:
        facts = []
        for x in (f, g):
            [best], attained = maximiser(x(s))
            facts += [*attained, cite(le_max_a, _higher(f, g), s, best), cite(le_max_a, x, s, a)]
        return cite(square_monotone, _value_gap(f, g)(s), f(s, a) - g(s, a), *facts)

    return declare([f, g, s, a], [peaks], _value_gap(f, g)(s) ** 2 <= (f(s, a) - g(s, a)) ** 2, proof)


@Result
def value_gap_square_le() -> Declaration:
    """is_greedy(pi, max(f, g)) gives (max_a(f) - max_a(g))**2 <= avg(pi, (f - g)**2)"""
    chosen, gaps, errors = is_greedy(pi, _higher(f, g)), square(_value_gap(f, g)), square(difference(f, g))

    def proof(t: Term) -> list[Theorem]:
        def played(b: Term) -> Theorem:
            return suppose(
                pi(t, b) > 0,
                lambda some: cite(maxima_differ_less, f, g, t, b, use(assume(chosen), t, b, some)),
            )

        mean = cite(expect_monotone_on_support, pi(t), lambda _: gaps(t), errors(t), every([a.sort], played))
        return [mean, cite(expect_constant, pi(t), gaps(t))]

    return declare([f, g, pi], [is_policy(pi), chosen], below(gaps, avg(pi, errors)), proof)


@Result
def value_gap_norm_le() -> Declaration:
    """is_greedy(pi, max(f, g)) gives norm(max_a(f) - max_a(g), rho) <= norm(f - g, pairs(rho, pi))"""
    gap, law = _value_gap(f, g), pairs(rho, pi)

    def proof() -> Theorem:
        facts = [
            averaged(rho, lambda t: use(cite(value_gap_square_le), t)),
            cite(expect_square_nonnegative, rho, gap),
        ]
        return cite(sqrt_monotone, expect(rho, square(gap)), expect(law, square(difference(f, g))), *facts)

    premises = [is_distribution(rho), is_policy(pi), is_greedy(pi, _higher(f, g))]
    return declare([f, g, pi, rho], premises, norm(gap, rho) <= norm(difference(f, g), law), proof)


@Result
def next_value_norm_le() -> Declaration:
    """norm(P @ v, nu) <= norm(v, step(nu))"""
    ahead = next_value(P, v)

    def proof() -> Theorem:
        facts = [
            averaged(nu, lambda t, b: cite(jensen_square, P(t, b), v)),
            cite(expect_square_nonnegative, nu, ahead),
        ]
        return cite(sqrt_monotone, expect(nu, square(ahead)), expect(step(P, nu), square(v)), *facts)

    return declare(
        [v, nu, P], [is_kernel(P), is_distribution(nu)], norm(ahead, nu) <= norm(v, step(P, nu)), proof
    )


@Result
def backup_norm_contracts() -> Declaration:
    """norm(T(f) - T(g), nu) <= gamma * norm(max_a(f) - max_a(g), step(nu))"""
    gap = _value_gap(f, g)

    def proof() -> list[Theorem]:
        return [cite(norm_scale, next_value(P, gap), nu, gamma), times(cite(next_value_norm_le, gap), gamma)]

    goal = norm(difference(M.T(f), M.T(g)), nu) <= gamma * norm(gap, step(P, nu))
    return declare([f, g, nu, *MODEL], [*DISCOUNTED, is_distribution(nu)], goal, proof)


@Result
def policy_backup_norm_contracts() -> Declaration:
    """norm(T(u, pi) - T(v, pi), rho) <= gamma * norm(u - v, step(pairs(rho, pi)))"""
    u = Var("u", v.sort)
    gap, law = difference(u, v), pairs(rho, pi)
    ahead = next_value(P, gap)

    def proof() -> list[Theorem]:
        facts = [
            averaged(rho, lambda t: cite(jensen_square, pi(t), ahead(t))),
            cite(expect_square_nonnegative, rho, avg(pi, ahead)),
        ]
        chain = [
            cite(sqrt_monotone, expect(rho, square(avg(pi, ahead))), expect(law, square(ahead)), *facts),
            cite(next_value_norm_le, gap, law),
        ]
        return [cite(norm_scale, avg(pi, ahead), rho, gamma), *(times(link, gamma) for link in chain)]

    goal = norm(difference(M.T(u, pi), M.T(v, pi)), rho) <= gamma * norm(gap, step(P, law))
    return declare([u, v, pi, rho, *MODEL], [*DISCOUNTED, is_distribution(rho), is_policy(pi)], goal, proof)


@Result
def error_triangle() -> Declaration:
    """norm(f - Q_star, nu) <= norm(f - T(g), nu) + norm(T(g) - T(Q_star), nu)"""
    parts = difference(f, M.T(g)), difference(M.T(g), M.T(M.Q_star))
    return declare(
        [f, g, nu, *MODEL],
        [*DISCOUNTED, is_distribution(nu)],
        norm(error(f), nu) <= norm(parts[0], nu) + norm(parts[1], nu),
        lambda: [
            cite(minkowski, *parts),
            inside(lambda x: norm(difference(f, x), nu), cite(optimality_equation, over=PAIR)),
        ],
    )


@Result
def error_step() -> Declaration:
    """norm(f - Q_star, nu) <= norm(f - T(g), nu) + gamma * norm(g - Q_star, pairs(step(nu), pi))

    The policy pi is greedy for max(g, Q_star).
    """

    def proof() -> list[Theorem]:
        by_pairs = cite(value_gap_norm_le, g, M.Q_star, pi, step(P, nu))
        return [cite(error_triangle), cite(backup_norm_contracts, g, M.Q_star), times(by_pairs, gamma)]

    premises = [*DISCOUNTED, is_distribution(nu), is_policy(pi), is_greedy(pi, _higher(g, M.Q_star))]
    bound = norm(difference(f, M.T(g)), nu) + gamma * norm(error(g), pairs(step(P, nu), pi))
    return declare([f, g, nu, pi, *MODEL], premises, norm(error(f), nu) <= bound, proof)


@Result
def worst_error_step() -> Declaration:
    """worst_norm(f - Q_star) <= worst_norm(f - T(g)) + gamma * worst_norm(g - Q_star)"""
    miss, witness = difference(f, M.T(g)), greedy(_higher(g, M.Q_star))
    bound = worst_norm(miss) + gamma * worst_norm(error(g))

    def each(policies: Term, when: Term, *facts: Theorem) -> list[Theorem]:
        law = admissible(policies, when)
        mean = cite(propagated_le_peak, square(error(g)), policies, when, witness, *facts)
        onward = cite(norm_le_worst_norm, error(g), pairs(step(P, law), witness), mean, *facts)
        here = at_worst(miss, policies, when, policies(when), *facts)
        return [cite(error_step, f, g, law, witness, *facts), here, times(onward, gamma)]

    return declare(
        [f, g, *MODEL, d0],
        STARTED,
        worst_norm(error(f)) <= bound,
        lambda: bound_worst_norm(error(f), bound, each),
    )


b = Var("b", function(REAL, REAL))


@Result
def worst_error_unrolled() -> Declaration:
    """residuals of worst norm b[i], from q[0] == 0, leave sum(gamma**j * b[k - 1 - j]) + gamma**k * Vmax"""
    small = all_below(k, lam([REAL], lambda i: worst_norm(residual(i)) <= b(i)))

    def size(i: Term) -> Term:
        return worst_norm(error(q(i)))

    def one_step(i: Term, bounds: Theorem) -> Theorem:
        facts = [cite(worst_error_step, q(i + 1), q(i)), use(assume(small), i, bounds)]
        return hence(size(i + 1) <= b(i) + gamma * size(i), *facts)

    def proof() -> list[Theorem]:
        zero = inside(lambda x: sup_norm(error(x)), assume(FROM_ZERO))
        facts = [zero, cite(worst_norm_le_sup_norm, error(q(0))), cite(optimal_value_bounded, over=PAIR)]
        first = times(hence(size(term(0)) <= horizon(high), *facts), cite(power_nonnegative, gamma, k))
        return [cite(recursion_unrolled, size, b, k, within_range(k, one_step)), first]

    bound = range_sum(k, lambda j: gamma**j * b(k - 1 - j)) + gamma**k * horizon(high)
    return declare(
        [q, k, b, low, high, *MODEL, d0],
        [*STARTED, *SIZED, NAT(k), FROM_ZERO, small],
        size(k) <= bound,
        proof,
    )


@Result
def error_propagation() -> Declaration:
    """norm(q[k] - Q_star, nu) <= sqrt(c) * errors + gamma**k * Vmax, for an admissible nu

    Here q[0] == 0, concentrability(mu) <= c, and `errors` adds up gamma**j times the norm under mu of
    q[k - j] - T(q[k - j - 1]), for j < k.
    """

    def proof() -> list[Theorem]:
        small = within_range(k, lambda i, _: cite(worst_norm_le_covered, residual(i)))
        unrolled = cite(worst_error_unrolled, q, k, lambda i: SQRT(c) * norm(residual(i), mu), small)
        return [unrolled, at_worst(error(q(k)), pis, h, pis(h))]

    errors = range_sum(k, lambda j: gamma**j * norm(residual(k - j - 1), mu))
    return declare(
        [q, k, mu, c, pis, h, low, high, *MODEL, d0],
        [DISCOUNTED[0], *AT_A_STEP, is_distribution(mu), *COVERED, *SIZED, NAT(k), FROM_ZERO],
        norm(error(q(k)), admissible(pis, h)) <= SQRT(c) * errors + gamma**k * horizon(high),
        proof,
    )


@Result
def greedy_loss_le_norms() -> Declaration:
    """J_star - J(pi) is at most greedy_shortfall_le_norms at the occupancy d(pi), over 1 - gamma"""
    best = Var("best", pi.sort)
    norms = sum(norm(difference(M.Q_star, f), pairs(M.d(pi), policy)) for policy in (best, pi))
    return declare(
        [pi, f, best, *MODEL, d0],
        [*RUNNING, is_greedy(pi, f), is_policy(best), is_greedy(best, M.Q_star)],
        M.J_star - M.J(pi) <= horizon(term(norms)),
        lambda: [
            cite(suboptimality_identity),
            divided(cite(greedy_shortfall_le_norms, pi, f, best, M.d(pi)), 1 - gamma),
        ],
    )


@Result
def greedy_loss_le_worst_norm() -> Declaration:
    """is_greedy(pi, f) gives J_star - J(pi) <= 2 * worst_norm(f - Q_star) / (1 - gamma)"""
    best, most = greedy(M.Q_star), 2 * worst_norm(error(f))

    def at(i: Term, nat: Theorem) -> Theorem:
        norms = [at_worst(error(f), stationary(pi), i, policy, nat) for policy in (best, pi)]
        return hence(
            expect(M.d(pi, i), SHORTFALL) <= most,
            cite(greedy_shortfall_le_norms, pi, f, best, M.d(pi, i), nat),
            *norms,
        )

    return declare(
        [pi, f, *MODEL, d0],
        [*RUNNING, is_greedy(pi, f)],
        M.J_star - M.J(pi) <= horizon(most),
        lambda: [
            cite(suboptimality_identity),
            divided(cite(occupancy_mean_le, pi, SHORTFALL, most, for_naturals(at)), 1 - gamma),
        ],
    )
