"""Every name of the vocabulary, in every arithmetic, against code that shares nothing with the evaluator."""

import re
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import comb, entr, factorial, logsumexp, rel_entr, softmax

from fqi_verify.discounted import A, S
from fqi_verify.kernel import BOOL, finite
from fqi_verify.language import VOCABULARY
from tests.evaluation import test_draws, test_limits, test_matrices, test_optima
from tests.evaluation.support import as_floats, batch, exact, formula, symbolic, term

GIVEN = {
    "Rmax": "Real",
    "x": "Real",
    "k": "Nat",
    "s": "State",
    "a": "Action",
    "v": "VFunction",
    "q": "QFunction",
    "g": "QFunction",
    "rho": "StateDist",
    "mu": "PairDist",
    "nu": "PairDist",
    "pi": "Policy",
    "M": "MDP",
    "X": "RandomVariable",
    "F": "FunctionClass",
    "D": "Dataset",
    "f": "Seq[QFunction]",
    "pis": "Seq[Policy]",
}
STATES, ACTIONS, INSTANCES = 3, 2, 6


def draw(seed):
    """An instance with ties and zeros. P leads to higher states only, so that C has a finite horizon."""
    rng = np.random.default_rng(seed)

    def numbers(*shape):
        return rng.integers(-2, 3, shape).astype(object) * Fraction(1, 2)

    def rows(*shape, least=0, mask=1):
        weights = rng.integers(least, 3, shape) * mask
        weights[..., -1] += weights.sum(-1) == 0
        return weights.astype(object) * Fraction(1) / weights.sum(-1, keepdims=True).astype(object)

    n, m = STATES, ACTIONS
    noise = {"noise.values": abs(numbers(n, m, 2)), "noise.probs": rows(n, m, 2)}
    return {
        "sizes": {S: n, A: m, finite("#F"): 3},
        "gamma": Fraction(seed % 4 * 3, 10),
        "Rmax": Fraction(3, 2),
        "x": Fraction(seed + 1, 3),
        "k": seed % 4,
        "s": seed % n,
        "a": seed % m,
        "v": numbers(n),
        "q": numbers(n, m),
        "g": numbers(n, m),
        "P": rows(n, m, n, mask=np.triu(np.ones((n, n), int), 1)[:, None]) if seed % 2 else rows(n, m, n),
        "r": (noise["noise.values"] * noise["noise.probs"]).sum(-1),
        "d0": rows(n),
        "rho": rows(n),
        **noise,
        "mu": rows(n * m, least=1).reshape(n, m),
        "nu": rows(n * m).reshape(n, m),
        "pi": rows(n, m),
        "M.P": rows(n, m, n),
        "M.r": abs(numbers(n, m)),
        "X.values": numbers(3),
        "X.probs": rows(3, least=1),
        "F": numbers(3, n, m),
        "D": rows(n * m * 2 * n).reshape(n, m, 2, n),
        "f": numbers(3, n, m),
        "pis": rows(3, n, m),
    }


def plain(values):
    named = {name.replace(".", "_"): value for name, value in values.items() if name != "sizes"}
    return SimpleNamespace(**{k: v if isinstance(v, int) else as_floats(v) for k, v in named.items()})


def at(sequence, i):
    return sequence[min(i, len(sequence) - 1)]


def chain(P, pi):
    return np.einsum("sa,sat->st", pi, P)


def value(m, pi, r=None, P=None):
    r, P = m.r if r is None else r, m.P if P is None else P
    return np.linalg.solve(np.eye(STATES) - m.gamma * chain(P, pi), (pi * r).sum(1))


def action_value(m, pi, r=None):
    return (m.r if r is None else r) + m.gamma * m.P @ value(m, pi, r)


def optimal(m, r=None, P=None):
    r, P = m.r if r is None else r, m.P if P is None else P
    return np.max(
        [value(m, np.eye(ACTIONS)[list(rule)], r, P) for rule in product(range(ACTIONS), repeat=STATES)], 0
    )


def backup(m, q):
    return m.r + m.gamma * m.P @ q.max(1)


def states(m, policies, h, start):
    for step in range(h):
        start = start @ chain(m.P, at(policies, step))
    return start


def value_from(m, policies, h=0):
    v = np.zeros(STATES)
    for step in reversed(range(h, 400)):
        v = (at(policies, step) * (m.r + m.gamma * m.P @ v)).sum(1)
    return v


def greedy(q, ties=None):
    best = q == q.max(1, keepdims=True)
    if ties is not None:
        best &= ties == np.where(best, ties, -np.inf).max(1, keepdims=True)
    return best / best.sum(1, keepdims=True)


def plays_only(pi, q):
    return all(pi[s, a] == 0 or q[s, a] > q[s].max() - 1e-9 for s, a in np.ndindex(q.shape))


def peak(m, g):
    best = -np.inf
    for _ in range(400):
        best, g = max(best, m.d0 @ g.max(1)), m.P @ g.max(1)
    return best


def coefficient(m, targets):
    return max((peak(m, g) / (m.mu * g).sum() for g in targets if np.abs(g).max() > 1e-12), default=0)


def pair_coefficient(m):
    return coefficient(m, np.eye(STATES * ACTIONS).reshape(-1, STATES, ACTIONS))


def target(m, g):
    return m.noise_values[..., None] + m.gamma * g.max(1)


def loss(m, D, f, g):
    return (D * (f[..., None, None] - target(m, g)) ** 2).sum()


def fit(m, D, g):
    return m.F[np.argmin([round(loss(m, D, f, g), 10) for f in m.F])]


def iterated(step, x, k):
    for _ in range(k):
        x = step(x)
    return x


def rows_law(m):
    return np.einsum("sa,sau,sat->saut", m.mu, m.noise_probs, m.P)


def over_draws(law, n, statistic):
    """A mean over all sequences of n draws."""
    total = 0
    for draws in product(zip(*np.nonzero(law), strict=True), repeat=n):
        D = np.zeros(law.shape)
        for row in draws:
            D[row] += 1 / n
        total += np.prod([law[row] for row in draws]) * statistic(D)
    return total


NUMBERS = {
    "len(S) + 10 * len(A) + 100 * len(F) + len(range(k))": lambda m: 323 + m.k,
    "Vmax - Rmax * gamma": lambda m: 1.5 / (1 - m.gamma) - 1.5 * m.gamma,
    "r * d0 + P[s, a] - M.r": lambda m: m.r * m.d0[:, None] + m.P[m.s, m.a][:, None] - m.M_r,
    "(P - M.P) @ v": lambda m: (m.P - m.M_P) @ m.v,
    "max_a(q) - avg(pi, g)": lambda m: m.q.max(1) - (m.pi * m.g).sum(1),
    "where(q >= g and v > 0, q, v)": lambda m: np.where((m.q >= m.g) & (m.v[:, None] > 0), m.q, m.v[:, None]),
    "rank(s) + sum(v[t] for t in S if t < s)": lambda m: m.s + m.v[: m.s].sum(),
    "E(pi[s], P[s])": lambda m: m.pi[m.s] @ m.P[m.s],
    "indicator(q > v) + 3 * sign(g) + 9 * clip(q, -1/2, 0)": lambda m: (
        (m.q > m.v[:, None]) + 3 * np.sign(m.g) + 9 * np.clip(m.q, -0.5, 0)
    ),
    "ln(x) + 3 * log2(x)": lambda m: np.log(m.x) + 3 * np.log2(m.x),
    "factorial(k + 1) + binomial(k + 3, 2) + binomial(1, k)": lambda m: (
        factorial(m.k + 1) + comb(m.k + 3, 2) + comb(1, m.k)
    ),
    "prod(q[t] + 2 for t in S if t != s) + prod(v[s] + i for i in range(1, k))": lambda m: (
        np.delete(m.q + 2, m.s, 0).prod(0) + np.prod(m.v[m.s] + np.arange(1, m.k))
    ),
    "min_a(q)": lambda m: m.q.min(1),
    "g[argmax(v), argmin(q[s])] + 9 * rank(argmin(v[t] for t in S if t != s))": lambda m: (
        m.g[m.v.argmax(), m.q[m.s].argmin()] + 9 * np.where(np.arange(STATES) == m.s, np.inf, m.v).argmin()
    ),
    "softmax(q) + logsumexp(g) + entropy(pi)": lambda m: (
        softmax(m.q, 1) + (logsumexp(m.g, 1) + entr(m.pi).sum(1))[:, None]
    ),
    "chain(pi)": lambda m: chain(m.P, m.pi),
    "mdp(M.P, q).V(pi)": lambda m: value(m, m.pi, m.q, m.M_P),
    "recurrence(v, lambda t, u: t + u / 2)[k]": lambda m: reduce(lambda u, t: t + u / 2, range(m.k), m.v),
    "T(q)": lambda m: backup(m, m.q),
    "T(v)": lambda m: (m.r + m.gamma * m.P @ m.v).max(1),
    "T(q, pi)": lambda m: m.r + m.gamma * m.P @ (m.pi * m.q).sum(1),
    "M.T(v, pi)": lambda m: (m.pi * (m.M_r + m.gamma * m.M_P @ m.v)).sum(1),
    "iterate(T, q, k)": lambda m: iterated(lambda q: backup(m, q), m.q, m.k),
    "iterate(lambda y: y * y / 2 - x, 1, k + 1)": lambda m: iterated(lambda y: y * y / 2 - m.x, 1, m.k + 1),
    "V(pi)": lambda m: value(m, m.pi),
    "M.V(pi)": lambda m: value(m, m.pi, m.M_r, m.M_P),
    "Q(pi)": lambda m: action_value(m, m.pi),
    "Q(pi, reward=g)": lambda m: action_value(m, m.pi, m.g),
    "J(pi)": lambda m: m.d0 @ value(m, m.pi),
    "J(pis)": lambda m: m.d0 @ value_from(m, m.pis),
    "V(pis, k)": lambda m: value_from(m, m.pis, m.k),
    "sum(J(pis[i]) * i for i in range(k + 1))": lambda m: sum(
        m.d0 @ value(m, at(m.pis, i)) * i for i in range(m.k + 1)
    ),
    "V_star": optimal,
    "M.Q_star": lambda m: m.M_r + m.gamma * m.M_P @ optimal(m, m.M_r, m.M_P),
    "J_star": lambda m: m.d0 @ optimal(m),
    "advantage(pi)": lambda m: action_value(m, m.pi) - value(m, m.pi)[:, None],
    "d(pi)": lambda m: sum(
        (1 - m.gamma) * m.gamma**h * m.d0 @ np.linalg.matrix_power(chain(m.P, m.pi), h) for h in range(300)
    ),
    "d(pi, k)": lambda m: states(m, [m.pi], m.k, m.d0),
    "d(pis, k + 2, start=rho)": lambda m: states(m, m.pis, m.k + 2, m.rho),
    "step(pairs(rho, pi))": lambda m: m.rho @ chain(m.P, m.pi),
    "greedy(q)": lambda m: greedy(m.q),
    "greedy(q, g)": lambda m: greedy(m.q, m.g),
    "V(nonstationary(f, k, pi))": lambda m: value_from(
        m, [*(greedy(at(m.f, m.k - h)) for h in range(m.k + 1)), m.pi]
    ),
    "J(nonstationary(f, k, pis, g))": lambda m: (
        m.d0 @ value_from(m, [greedy(at(m.f, m.k - h), m.g) if h <= m.k else at(m.pis, h) for h in range(9)])
    ),
    "E(mu, q) + Var(rho, v)": lambda m: (m.mu * m.q).sum() + m.rho @ m.v**2 - (m.rho @ m.v) ** 2,
    "norm(q, nu)": lambda m: np.sqrt((m.nu * m.q**2).sum()),
    "sup_norm(q) + 3 * l1(g) + 7 * span(v)": lambda m: abs(m.q).max() + 3 * abs(m.g).sum() + 7 * np.ptp(m.v),
    "tv(mu, nu)": lambda m: abs(m.mu - m.nu).sum() / 2,
    "kl(nu, mu)": lambda m: rel_entr(m.nu, m.mu).sum(),
    "E(point(s, a), q) + 3 * E(point(s), v)": lambda m: m.q[m.s, m.a] + 3 * m.v[m.s],
    "E(X**2) - 3 * Var(X)": lambda m: 3 * (m.X_probs @ m.X_values) ** 2 - 2 * m.X_probs @ m.X_values**2,
    "Pr(X >= 1/2)": lambda m: m.X_probs @ (m.X_values >= 0.5),
    "Pr(mean(X, k + 1) >= 1/4)": lambda m: over_draws(m.X_probs, m.k + 1, lambda D: D @ m.X_values > 0.2499),
    "sum(Pr(mean(X, n) > v[s] or mean(X**2, n) == 1) for n in range(1, 4) for s in S)": lambda m: sum(
        over_draws(m.X_probs, n, lambda D, y=y: D @ m.X_values > y + 1e-9 or D @ m.X_values**2 > 0.999)
        for n in range(1, 4)
        for y in m.v
    ),
    "sqrt(x) + log(x) * exp(-x) + abs(v[s]) + x**gamma": lambda m: (
        np.sqrt(m.x) + np.log(m.x) * np.exp(-m.x) + abs(m.v[m.s]) + m.x**m.gamma
    ),
    "max(v[t] * i for t in S for i in range(k + 1)) - min(q, g)": lambda m: (
        max(m.v.max() * m.k, 0) - np.minimum(m.q, m.g)
    ),
    "sum(f[i] * gamma**j for i in range(k + 2) for j in range(i) if j != 1)": lambda m: sum(
        at(m.f, i) * m.gamma**j for i in range(m.k + 2) for j in range(i) if j != 1
    ),
    "lambda t, b: q[t, a] - g[s, b] if t == s else sum(h[t, b] for h in F)": lambda m: np.where(
        np.arange(STATES)[:, None] == m.s, m.q[:, [m.a]] - m.g[m.s], m.F.sum(0)
    ),
    "transitions(mu)": rows_law,
    "target(g)": lambda m: target(m, m.g),
    "loss(D, q, g)": lambda m: loss(m, m.D, m.q, m.g),
    "E(D, excess(q, g))": lambda m: loss(m, m.D, m.q, m.g) - loss(m, m.D, backup(m, m.g), m.g),
    "fit(F, D, g)": lambda m: fit(m, m.D, m.g),
    "fqi(F, D)[k]": lambda m: iterated(lambda g: fit(m, m.D, g), 0 * m.g, m.k),
    "E(fqi(F, sample(mu, 1))[2][s, a])": lambda m: over_draws(
        rows_law(m), 1, lambda D: fit(m, D, fit(m, D, 0 * m.g))[m.s, m.a]
    ),
    "Pr(any(loss(sample(mu, 1), h, g) <= 1/8 for h in F))": lambda m: over_draws(
        rows_law(m), 1, lambda D: any(loss(m, D, h, m.g) < 0.12501 for h in m.F)
    ),
}

# Floats only approach a supremum, and symbolic evaluation needs it to be reached.
SUPREMA = {
    "concentrability(mu)": pair_coefficient,
    "peak(q ** 2)": lambda m: peak(m, m.q**2),
    "relaxed_concentrability(mu, F)": lambda m: coefficient(
        m, [(f - backup(m, g)) ** 2 for f in m.F for g in m.F]
    ),
}

FORMULAS = {
    "is_greedy(greedy(g), q + g)": lambda m: plays_only(greedy(m.g), m.q + m.g),
    "is_optimal(greedy(r))": lambda m: plays_only(greedy(m.r), m.r + m.gamma * m.P @ optimal(m)),
    "is_deterministic(greedy(q))": lambda m: greedy(m.q).max(1).min() == 1,
    "implies(k > 1, all(v[t] <= 1/2 for t in S))": lambda m: m.k <= 1 or m.v.max() <= 0.5,
    "any(f[i][s, a] == 1/2 for i in range(k + 1))": lambda m: any(
        at(m.f, i)[m.s, m.a] == 0.5 for i in range(m.k + 1)
    ),
    "any(1 / v[t] > 0 for t in S)": lambda m: next((y > 0 for y in m.v if y >= 0), False),
    "is_finite(kl(mu, nu))": lambda m: m.nu.min() > 0,
    "covers(mu, 8.1)": lambda m: pair_coefficient(m) <= 8.1,
    "is_fit(fit(F, D, q), F, D, g)": lambda m: np.isclose(
        loss(m, m.D, fit(m, m.D, m.q), m.g), loss(m, m.D, fit(m, m.D, m.g), m.g)
    ),
    "k * fit(F, D, g) in F": lambda m: any((m.k * fit(m, m.D, m.g) == h).all() for h in m.F),
}
ELSEWHERE = {"is_attained", "is_complete"}  # random instances give one answer only: see the tests below


@cache
def instances():
    return [draw(seed) for seed in range(INSTANCES)]


def test_every_name_is_held_against_a_reference():
    used = set(
        re.findall(
            r"\w+",
            " ".join(
                [
                    *NUMBERS,
                    *SUPREMA,
                    *FORMULAS,
                    *test_matrices.REFERENCES,
                    *test_limits.REFERENCES,
                    *test_draws.REFERENCES,
                    *test_optima.REFERENCES,
                ]
            ),
        )
    )
    assert set(VOCABULARY) - used == ELSEWHERE


@pytest.mark.parametrize("text", [*NUMBERS, *SUPREMA])
def test_numbers(text):
    t = term(text, **GIVEN)
    expected = [{**NUMBERS, **SUPREMA}[text](plain(values)) for values in instances()]
    np.testing.assert_allclose([as_floats(exact(t, values)) for values in instances()], expected, 1e-8, 1e-11)
    np.testing.assert_allclose(batch(t, instances()), expected, 1e-4 if text in SUPREMA else 1e-9, 1e-11)
    np.testing.assert_allclose(as_floats(symbolic(t, instances()[3])), expected[3], 1e-9, 1e-11)


@pytest.mark.parametrize("text", FORMULAS)
def test_formulas(text):
    t = formula(text, **GIVEN)
    cases = [*instances(), *map(draw, range(INSTANCES, 16))]
    expected = [bool(FORMULAS[text](plain(values))) for values in cases]
    assert t.sort == BOOL and len(set(expected)) == 2
    assert [exact(t, values) for values in cases] == expected
    assert list(np.sign(batch(t, cases))) == [1 if truth else -1 for truth in expected]
    assert symbolic(t, cases[3]) == expected[3]


def test_optimal_values_agree_with_quantecon():
    markov = pytest.importorskip("quantecon.markov")
    for values in instances()[1:4]:
        m = plain(values)
        solved = markov.DiscreteDP(m.r, m.P, float(m.gamma)).solve("policy_iteration")
        np.testing.assert_allclose(as_floats(exact(term("V_star"), values)), solved.v, atol=1e-12)


@pytest.mark.parametrize(("stay", "attained"), [(Fraction(1, 2), False), (Fraction(0), True)])
def test_a_leak_approaches_its_supremum_without_reaching_it(stay, attained):
    half = Fraction(1, 2)
    values = {"P": [[[stay, 1 - stay]], [[0, 1]]], "d0": [half, half], "mu": [[half], [half]]}
    t = formula("is_attained(mu)", mu="PairDist")
    assert exact(t, values) is attained
    assert (batch(t, [values])[0] > 0) == attained
    assert exact(term("concentrability(mu)", mu="PairDist"), values) == 2


@pytest.mark.parametrize(("members", "complete"), [([0, 1], False), ([0, 2], False), ([2], True)])
def test_completeness(members, complete):
    values = {"gamma": Fraction(1, 2), "P": [[[1]]], "r": [[1]], "F": [[[y]] for y in members]}
    t = formula("is_complete(F)", F="FunctionClass")
    assert exact(t, values) is symbolic(t, values) is complete
    assert (batch(t, [values])[0] > 0) == complete
