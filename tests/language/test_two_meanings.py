"""What could mean two things is read as a mathematician would read it, or refused with both spellings."""

import re

import pytest

from fqi_verify import Claim, InputError, check, tighten
from fqi_verify.language import translate
from fqi_verify.language.editions import FIRST
from fqi_verify.language.latex import Notation

SORTS = {
    **dict.fromkeys(["x", "y", "z", "x1", "x_1"], "Real"),
    **dict.fromkeys(["p", "rho"], "StateDist"),
    **dict.fromkeys(["pi", "other"], "Policy"),
    "q": "QFunction",
    "v": "VFunction",
    "mu": "PairDist",
    "s": "State",
    "n": "Nat",
    "M": "MDP",
    "X": "RandomVariable",
}


def claim(show, **keys):
    words = set(re.findall(r"[A-Za-z_][A-Za-z0-9_]*", f"{show} {keys}"))
    given = {name: sort for name, sort in SORTS.items() if name in words} | keys.pop("given", {})
    return Claim(show=show, given=given, **keys)


def verdict(show, **keys):
    return check(claim(show, **keys), effort=0.3).verdict


DOUBTFUL = [
    ("(q if q >= 0 else 0) <= q", {}, ["where(c, x, y)", "all(c)"]),
    ("(1 if x > 0 and not 0 <= v <= 1 else 0) <= 1", {}, ["where(", "all("]),
    ("(1 if implies(v > 0, x > 0) else 0) <= 1", {}, ["where(", "all("]),
    ("(1 if up else 0) <= 1", {"let": {"up": "v == 0"}}, ["where(", "all("]),
    ("Pr(v > 0) <= 1", {}, ["where(", "all("]),
    ("sum(lambda a: 1) == len(A)", {}, ["for a in A", "name it s"]),
    ("sum(lambda s, t: 1) == len(S) ** 2", {}, ["for t in S", "name it a"]),
    ("is_greedy(pi, V_star)", {}, ["r + gamma * (P @ v)", "lambda s, a"]),
    ("V(greedy(v)) <= V_star", {}, ["r + gamma * (P @ v)"]),
    ("norm(v, 1) <= 1", {}, ["l1(g)", "distribution"]),
    ("norm(v, x) <= 1", {}, ["l1(g)", "distribution"]),
    ("kl(pi, other) >= 0", {}, ["pi[s]", "pairs("]),
    ("E(pi, q) >= 0", {}, ["avg(pi, q)"]),
    ("tv(P, M.P) <= 1", {}, ["P[s, a]"]),
    ("concentrability(pi) >= 1", {}, ["pairs("]),
    ("V(mu) >= 0", {}, ["a Policy is needed"]),
    ("T(v, n) >= 0", {}, ["a Policy is needed"]),
    ("Q(pi, n) >= 0", {}, ["reward=x", "V(pi, h + 1)"]),
    ("sup_norm(P - M.P) <= 1", {}, ["max(abs(g))", "l1(g[s, a])"]),
    ("l1(P - M.P) <= 2", {}, ["sum(abs(g))", "l1(g[s, a])"]),
    ("sup_norm(chain(pi)) == 1", {}, ["max(abs(g))", "l1(g[s])"]),
    ("value(0) == value(1 / 2)", {"let": {"value(gamma)": "V(pi)"}}, ["Bind another name"]),
    ("all(V(pi) <= Vmax for r in QFunction)", {}, ["MDP's own r"]),
    ("all(V(pi, 0) <= H for H in range(1, 5))", {"mdp": "episodic"}, ["MDP's own H"]),
    ("V(pi) <= V_max", {"given": {"V_max": "Real"}}, ["write Vmax"]),
    ("sum(lambda x: 1) == len(X)", {"given": {"X": "Set"}}, ["for x in X"]),
    ("x != y != z", {}, ["x != y and y != z", "and x != z"]),
    ("all(i < 0 for i in range(1,000))", {}, ["1000"]),
    ("v* - v <= 0", {}, ["v_star", "v * (-x)"]),
    ("all(here > 0 for s in S)", {"let": {"there": "v[s]", "here": "there"}}, ["`given`", "bound here"]),
    ("r <= R_max", {"given": {"R_max": "Real"}}, ["Spell it Rmax", "rename"]),
    ("r <= 1", {"constants": {"r_max": "10"}}, ["Spell it Rmax"]),
    ("r <= Rmax", {"given": {"Rmax": "QFunction"}}, ["a number"]),
    ("V(pi) <= Vmax", {"given": {"Vmax": "Real"}}, ["Remove it", "another name"]),
    ("l1(v) <= S * sup_norm(v)", {"given": {"S": "Nat"}}, ["len(S)", "another name"]),
    ("x > 0", {"let": {"assume": "x > 1"}}, ["inside `let`"]),
]


@pytest.mark.parametrize(("show", "keys", "offers"), DOUBTFUL, ids=[row[0] for row in DOUBTFUL])
def test_a_doubtful_formula_is_refused_and_was_once_guessed(show, keys, offers):
    with pytest.raises(InputError) as refusal:
        translate(claim(show, **keys))
    assert [offer for offer in offers if offer not in str(refusal.value)] == []
    assert translate(claim(show, **keys), FIRST).notes


@pytest.mark.parametrize(
    "show", ["x²3 > 0", "x²e1 > 0", "x²**3 > 0", "x₁₊₁ > 0", "x₋₁ > 0", "10₂ > 0", "(x)²₁ > 0"]
)
def test_what_cannot_simply_be_put_on_the_line_is_refused(show):
    with pytest.raises(InputError, match=r"brackets|belongs to a name"):
        translate(Claim(given={"x": "Real", "x1": "Real"}, show=show))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x²₁ > 0", "x1 ** 2 > 0"),
        ("x₁² > 0", "x1 ** 2 > 0"),
        ("x⁻²_1 > 0", "x_1 ** -2 > 0"),
        ("x²³ + x²·x > 0", "x ** 23 + x ** 2 * x > 0"),
        ("x * -1 < x*-2", "x * (-1) < x * (-2)"),
        ("all(q >= v)", "q >= v"),
        ("sum(lambda a: v[a]) > 0", "sum(v) > 0"),
    ],
)
def test_two_spellings_give_one_term(typed, meant):
    first, second = (translate(Claim(given=SORTS, show=show)).show for show in (typed, meant))
    assert first.holds is second.holds


@pytest.mark.parametrize(
    ("show", "keys", "expected"),
    [
        ("plus == q or plus == 0", {"let": {"plus": "where(q >= 0, q, 0)"}}, "refuted"),
        ("plus == q or plus == 0", {"let": {"plus": "q if all(q >= 0) else 0"}}, "proved"),
        ("where(q >= 0, q, 0) == max(q, 0)", {}, "proved"),
        ("where(v != 0, 1, v) >= 0", {}, "proved"),
        ("where(v > 0 and not q > 0, q, 0) <= 0", {}, "proved"),
        ("where(v >= 0, 1 / v, 0) >= 0", {}, "ill-defined"),
        ("where(X > 0, X, 0) >= 0", {}, "proved"),
        ("all(v >= 0 or v < 0)", {}, "proved"),
        ("v >= 0 or v < 0", {}, "refuted"),
        ("any(v >= max(v))", {}, "proved"),
        ("any(v > min(v))", {}, "refuted"),
        ("V(pi) <= 1 / (1 - gamma)", {"constants": {"Rmax": "10"}}, "refuted"),
        ("V(pi) <= 10 / (1 - gamma) and Vmax * (1 - gamma) == 10", {"constants": {"Rmax": "10"}}, "proved"),
        ("r <= Rmax / 2", {"let": {"Rmax": "10"}}, "refuted"),
        ("r >= -1", {"let": {"Rmax": "3/2"}, "rewards": "signed"}, "refuted"),
        ("r <= Rmax / 2", {"given": {"Rmax": "Nat"}, "assume": ["Rmax >= 2"]}, "refuted"),
        ("r <= Rmax * Rmax", {"given": {"Rmax": "Nat"}}, "proved"),
        ("r <= 1", {"let": {"Rmax": "2 * x"}, "assume": ["x >= 1"]}, "refuted"),
        ("r <= 2 * x", {"let": {"Rmax": "2 * x"}}, "proved"),
        ("Rmax >= 1", {"given": {"Rmax": "Nat"}}, "refuted"),  # no MDP, so it bounds nothing
        ("V(pi) <= Vmax", {"given": {"Vmax": "Real"}, "assume": ["V_star <= Vmax"]}, "proved"),
        ("E(p, log(p / rho)) == kl(p, rho)", {"assume": ["rho > 0"]}, "proved"),
        ("E(p, log(rho)) <= 0", {}, "ill-defined"),
        ("E(p, log(p)) >= 0", {}, "refuted"),
        ("Var(p, 1 / p) == 0", {}, "refuted"),
        ("avg(pi, log(pi)) >= 0", {}, "refuted"),
        ("p @ (1 / p) == len(S)", {}, "refuted"),
        ("step(2 * r) == 2 * r + gamma", {"let": {"step(r)": "r + gamma"}}, "proved"),
        ("r <= Rmax and Rmax >= 1", {"given": {"Rmax": "(Real)"}}, "refuted"),
        (
            "indicator(U <= W) + indicator(W <= U) >= 1",
            {"given": dict.fromkeys("UW", "Subset[S]")},
            "refuted",
        ),
        ("b[X]", {"given": {"b": "Seq[Bool]"}}, "refuted"),
        ("ap(abs, y) >= 0", {"let": {"ap(g, u)": "g(u)"}}, "proved"),
        ("V(1 / len(A)) <= V_star + 1", {}, "proved"),
    ],
)
def test_the_verdict_is_on_what_was_meant(show, keys, expected):
    assert verdict(show, **keys) == expected
    assert Notation(claim(show, **keys)).latex(show)


def test_a_mean_over_states_of_a_qfunction_is_refused():
    with pytest.raises(InputError, match=r"E\(pairs\(rho, pi\), q\)"):
        translate(claim("E(d(pi), advantage(pi)) == 0"))


def test_the_bound_on_rewards_is_read_back_and_is_not_tightened():
    bounded = claim("r <= c * Rmax", constants={"Rmax": "10", "c": "2"})
    assert "rewards in [0, 10]" in str(check(bounded, effort=0.1))
    assert [(b.name, b.proved_at) for b in tighten(bounded, effort=0.3).brackets] == [("c", "1")]
    with pytest.raises(InputError, match="positive"):
        translate(claim("r <= 1", constants={"Rmax": "0"}))
