"""Episodic MDPs and costs, against sums over trajectories and minima over policies."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from fqi_verify import Claim, InputError, check
from fqi_verify.checking.findings import Scope
from fqi_verify.language import expression, translate
from fqi_verify.report.document.statement import statement
from tests.evaluation.support import as_floats, exact, floats

N, M, H = 2, 2, 3
GIVEN = {"pi": "Seq[Policy]", "p": "Policy", "v": "VFunction", "q": "QFunction", "h": "Nat", "M": "MDP"}
RULES = [np.eye(M)[list(rule)] for rule in product(range(M), repeat=N)]


def instance(seed, *steps):
    rng = np.random.default_rng(seed)

    def numbers(*shape):
        return rng.integers(-4, 5, shape).astype(object) * Fraction(1, 4)

    def rows(*shape):
        weights = rng.integers(0, 3, shape).astype(object) + Fraction(1, 3)
        return weights / weights.sum(-1, keepdims=True)

    model = {"P": rows(*steps, N, M, N), "r": numbers(*steps, N, M), "d0": rows(N)}
    other = {"M.P": rows(*steps, N, M, N), "M.r": numbers(*steps, N, M)}
    given = {"pi": rows(H, N, M), "p": rows(N, M), "v": numbers(N), "q": numbers(N, M), "h": seed % H}
    return model | other | given | {"H": H, "gamma": Fraction(1, 2)}


def paths(x, pi, start, s, length):
    """Each way to go on from s, with its chance: the pairs, and the state at the end."""
    for rest in product(*[range(M), range(N)] * length):
        states, actions = (s, *rest[1::2]), rest[::2]
        moves = list(zip(range(start, H), states, actions, states[1:], strict=False))
        yield np.prod([pi[k][u, a] * x["P"][k][u, a, t] for k, u, a, t in moves]), moves, states[-1]


def value(x, pi, h):
    def of(s):
        return sum(w * sum(x["r"][k][u, a] for k, u, a, _ in way) for w, way, _ in paths(x, pi, h, s, H - h))

    return np.array([of(s) for s in range(N)], float)


def best(x, h, pick):
    return pick([value(x, pi, h) for pi in product(RULES, repeat=H)], 0)


def visits(x, h):
    ends = ((x["d0"][s] * w, end) for s in range(N) for w, _, end in paths(x, x["pi"], 0, s, h))
    return sum(w * np.eye(N)[end] for w, end in ends)


def ahead(x, v):
    return x["r"][x["h"]] + x["P"][x["h"]] @ v


EPISODIC = {
    "V(pi, h) + V(pi, H)": lambda x, _: value(x, x["pi"], x["h"]),
    "V(p, h)": lambda x, _: value(x, [x["p"]] * H, x["h"]),
    "Q(pi, h) + Q(pi, H)": lambda x, _: ahead(x, value(x, x["pi"], x["h"] + 1)),
    "advantage(pi, h)": lambda x, _: (
        ahead(x, value(x, x["pi"], x["h"] + 1)) - value(x, x["pi"], x["h"])[:, None]
    ),
    "J(pi)": lambda x, _: x["d0"] @ value(x, x["pi"], 0),
    "V_star[h] + V_star[H]": lambda x, pick: best(x, x["h"], pick),
    "Q_star[h] + Q_star[H]": lambda x, pick: ahead(x, best(x, x["h"] + 1, pick)),
    "J_star": lambda x, pick: x["d0"] @ best(x, 0, pick),
    "M.J_star": lambda x, pick: x["d0"] @ best({"P": x["M.P"], "r": x["M.r"]}, 0, pick),
    "mdp(P, q).V(pi, h)": lambda x, _: value(x | {"r": [x["q"]] * H}, x["pi"], x["h"]),
    "d(pi, h)": lambda x, _: visits(x, x["h"]),
    "T(v, h)": lambda x, pick: pick(ahead(x, x["v"]), 1),
    "T(q, h)": lambda x, pick: ahead(x, pick(x["q"], 1)),
    "T(v, p, h)": lambda x, _: (x["p"] * ahead(x, x["v"])).sum(1),
    "T(q, p, h)": lambda x, _: ahead(x, (x["p"] * x["q"]).sum(1)),
    "chain(p, h)": lambda x, _: np.einsum("sa,sat->st", x["p"], x["P"][x["h"]]),
    "indicator(is_optimal({k: greedy(Q_star[k]) for k in range(H)}) and not is_optimal(pi))": lambda *_: 1,
}


def discounted(x, pi, r=None):
    chain = np.einsum("sa,sat->st", pi, x["P"])
    return np.linalg.solve(np.eye(N) - chain / 2, (pi * (x["r"] if r is None else r)).sum(1))


def cheapest(x):
    return np.min([discounted(x, rule) for rule in RULES], 0)


COSTS = {
    "V(p) + 3 * V(p, reward=q)": lambda x, _: discounted(x, x["p"]) + 3 * discounted(x, x["p"], x["q"]),
    "advantage(p) + V(p) + Q(p)": lambda x, _: 2 * x["r"] + x["P"] @ discounted(x, x["p"]),
    "Q_star + V_star": lambda x, _: x["r"] + x["P"] @ cheapest(x) / 2 + cheapest(x)[:, None],
    "J_star + 3 * J(p)": lambda x, _: x["d0"] @ (cheapest(x) + 3 * discounted(x, x["p"])),
    "iterate(T, v, 1) + T(v)": lambda x, _: 2 * (x["r"] + x["P"] @ x["v"] / 2).min(1),
    "avg(greedy(q), q)": lambda x, _: x["q"].min(1),
    "indicator(is_optimal(greedy(Q_star)) and is_greedy(greedy(q), q))": lambda *_: 1,
}
CASES = [
    *(("episodic", objective, text) for text in EPISODIC for objective in ("reward", "cost")),
    *(("discounted", "cost", text) for text in COSTS),
]


@pytest.mark.parametrize(("mdp", "objective", "text"), CASES)
def test_each_word_against_a_reference(mdp, objective, text):
    claim = Claim(given=GIVEN, mdp=mdp, objective=objective, rewards="any", show=f"{text} <= 0")
    t, reference = expression(claim, text), (EPISODIC if mdp == "episodic" else COSTS)[text]
    for seed in range(3):
        values = instance(seed, *[H] * (mdp == "episodic"))
        plain = {name: x if isinstance(x, int) else as_floats(x) for name, x in values.items()}
        expected = reference(plain, np.max if objective == "reward" else np.min)
        np.testing.assert_allclose(as_floats(exact(t, values)), expected, atol=1e-12)
        np.testing.assert_allclose(floats(t, values), expected, atol=1e-9)
    assert statement(claim, Scope.of(translate(claim)))


@pytest.mark.parametrize(
    ("show", "verdict"),
    [
        ("V(pi, H) == 0 and Q_star[H] == 0", "proved"),
        ("all(V(pi, k) == T(V(pi, k + 1), pi[k], k) for k in range(H))", "proved"),
        ("all(V(pi, k) == T(V(pi, k), pi[k], k) for k in range(H))", "refuted"),
        ("J(pi) <= 3", "refuted"),
        ("Vmax == H and H >= 1", "proved"),
        *(
            (f"{x} == {x}", "ill-defined")
            for x in ["V(pi, H + 1)", "r[H]", "P[H]", "d(pi, H)", "V_star[H + 1]"]
        ),
        ("J({k: r[k] for k in range(H)}) <= H", "ill-defined"),
        ("mdp({k: 2 * P[k] for k in range(H)}, r).J_star >= 0", "ill-defined"),
    ],
)
def test_verdicts_on_episodic_claims(show, verdict):
    assert check(Claim(given={"pi": "Seq[Policy]"}, mdp="episodic", show=show), effort=0.2).verdict == verdict


@pytest.mark.parametrize(
    ("keys", "show", "cause"),
    [
        ({"mdp": "episodic"}, "gamma < 1", 'gamma belongs to claims with mdp = "discounted"'),
        ({}, "H > 0", 'H belongs to claims with mdp = "episodic"'),
        ({"mdp": "episodic"}, "T(0, 0) > 0", "either kind of function"),
        ({"mdp": "episodic"}, "T(d0) > 0", r"do not fit T\(x, h\)"),
        ({"mdp": "episodic"}, "_best_action_value(0) > 0", "unknown name"),
        ({"mdp": "episodic", "given": {"H": "Nat"}}, "J_star <= H", "already the MDP's"),
        ({"mdp": "episodic", "given": {"D": "Dataset"}}, "True", "a Dataset belongs"),
        ({"mdp": "finite"}, "True", '"discounted" or "episodic"'),
        ({"rewards": "any"}, "V_star <= Vmax", r"(?s)V_star <= Vmax\n +\^{4}\n.*no Rmax or Vmax"),
        ({"objective": "cost", "given": {"F": "FunctionClass"}}, "is_complete(F)", "about rewards"),
        ({}, "clip(S, 0, 1) > 0", r"(?s)claim claim, show:.*a value is needed"),
    ],
)
def test_a_word_of_another_model_is_refused(keys, show, cause):
    with pytest.raises(InputError, match=cause):
        translate(Claim(show=show, **keys))
