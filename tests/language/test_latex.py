import random
import re
from fractions import Fraction

import pytest

from fqi_verify.language import VOCABULARY, Claim
from fqi_verify.language.latex import Notation

GIVEN = {
    **dict.fromkeys(["x", "y", "z"], "Real"),
    **dict.fromkeys(["f", "g"], "QFunction"),
    "k": "Nat",
    "s": "State",
    "a": "Action",
    "v": "VFunction",
    "pi": "Policy",
    "mu": "PairDist",
    "M": "MDP",
    "q": "Seq[QFunction]",
    "pis": "Seq[Policy]",
    "F": "FunctionClass",
    "X": "RandomVariable",
}


def latex(text, unlike=None, given=GIVEN):
    full = Notation(Claim(show=text, given=given)).latex(text, unlike)
    return " ".join(re.sub(r"\\left(?=\W)|\\right(?=\W)|\\,", "", full).split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x - (y - z)", "x - (y - z)"),
        ("(x - y) - z", "x - y - z"),
        ("x - -y", "x - (-y)"),
        ("-x ** 2", "-x^{2}"),
        ("(-x) ** 2", "(-x)^{2}"),
        ("(x ** y) ** z", "(x^{y})^{z}"),
        ("(x / y) ** 2", r"(\frac{x}{y})^{2}"),
        ("x ** (1 / 4)", "x^{1/4}"),
        ("(x / 2 + y) / z", r"\frac{1}{z} (\frac{x}{2} + y)"),
        ("x ** (-1 / 2) - -x / y", r"x^{-1/2} - (-\frac{x}{y})"),
        ("-2 * x * y", "-2 x y"),
        ("2 * 3", r"2 \cdot 3"),
        ("2 * (1 / 3)", r"2 \cdot \frac{1}{3}"),
        ("x * (y + z)", r"x \cdot (y + z)"),
        ("1e-3 ** 2", "(10^{-3})^{2}"),
        ("0.10", "0.10"),
        ("V(pi) ** 2", r"(V^{\pi})^{2}"),
        ("norm(f, mu) ** 2", r"\|f\|_{\mu}^{2}"),
        ("T(f - g)", r"\mathcal{T} (f - g)"),
        ("T(f) * g", r"(\mathcal{T} f) g"),
        ("T(T(f))[s, a]", r"(\mathcal{T} (\mathcal{T} f))(s, a)"),
        ("(P - M.P) @ v", "(P - P_{M}) v"),
        ("P @ (v * v)", "P (v v)"),
        ("P * v", r"P \cdot v"),
        ("d0 @ v", r"\langle d_0, v\rangle"),
        ("P[s, a]", r"P(\cdot \mid s, a)"),
        ("pis[k][s, a]", r"\mathrm{pis}_{k}(a \mid s)"),
        ("q[k + 1][s, a]", "q_{k + 1}(s, a)"),
        ("M.d(pi, k)", r"d^{\pi}_{k, M}"),
        ("M.is_optimal(pi)", r"\pi \text{ is optimal}\text{ in } M"),
        ("V(pi, reward=f)", r"V^{\pi}[\mathrm{reward} = f]"),
        ("norm(nu=mu, g=f)", r"\|f\|_{\mu}"),
        ("iterate(M.T, f, k)", r"\mathcal{T}_{M}^{k}(f)"),
        ("pairs(d0, x * pi + y * pi)", r"d_0 \times (x \pi + y \pi)"),
        ("sum(x + i for i in range(k))", r"\sum_{i = 0}^{k - 1} (x + i)"),
        ("sum(i for i in range(1, k + 1)) * x", r"(\sum_{i = 1}^{k} i) x"),
        ("x * max(v[t] for t in S) * y", r"(x \max_{t \in \mathcal{S}} v(t)) y"),
        ("max(x, y) ** 2", r"(\max\{x, y\})^{2}"),
        (
            "(1 if x > 0 else 0) + (x if x > y else y)",
            r"\mathbf{1}[x > 0] + (x \text{ if } x > y \text{ else } y)",
        ),
        ("nonstationary(q, k + 1, pi)", r"\pi_{q_{(k + 1):0};\pi}"),
        ("not x <= y", r"\neg (x \le y)"),
        ("(x < y) == (y < z)", "(x < y) = (y < z)"),
        ("x < 0 or y < 0 and z < 0", r"x < 0 \text{ or } (y < 0 \text{ and } z < 0)"),
        ("implies(implies(x < 0, y < 0), z < 0)", r"(x < 0 \Rightarrow y < 0) \Rightarrow z < 0"),
        ("all(h >= 0 for h in F) and x < 0", r"(\forall h \in \mathcal{F} : h \ge 0) \text{ and } x < 0"),
        ("γ ≤ 1", r"\gamma \le 1"),
    ],
)
def test_a_formula_is_set_as_a_mathematician_would_read_it(text, expected):
    assert latex(text) == expected


def _arithmetic(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "z", "2", "3"])
    left, right = (_arithmetic(rng, rng.randrange(depth)) for _ in range(2))
    forms = ["({}) + ({})", "({}) - ({})", "({}) * ({})", "({}) * ({})", "({}) / ({})", "-({})", "({}) ** 2"]
    return rng.choice(forms).format(left, right)


def _value(python):
    exact = re.sub(r"\d+", r"Fraction(\g<0>)", python)
    return eval(exact, {"Fraction": Fraction, "x": Fraction(5, 7), "y": Fraction(-11, 3), "z": Fraction(13)})


def test_reading_the_latex_back_gives_the_same_number():
    rng, compared = random.Random(0), 0
    notation = Notation(Claim(show="True", given=dict.fromkeys("xyz", "Real")))
    for _ in range(400):
        text = _arithmetic(rng, 5)
        read = notation.latex(text)
        for printed, python in [
            (r"\left", ""),
            (r"\right", ""),
            (r"\,", "*"),
            (r"\cdot", "*"),
            ("^{2}", "**2"),
        ]:
            read = read.replace(printed, python)
        read = read.replace(r"\frac{", "((").replace("}{", ")/(").replace("}", "))")
        try:
            expected = _value(text)
        except ZeroDivisionError:
            continue
        compared += 1
        assert _value(read) == expected, text
    assert compared > 300


def test_names_become_distinct_symbols():
    names = ["eps", "epsilon", "eps_r", "pi_hat", "f0", "d1", "d_1", "q1", "a_b_c", "input", "été", "_x", "α"]
    notation = Notation(Claim(show="True", given=dict.fromkeys(names, "Real") | {"q": "Seq[Real]"}))
    assert list(map(notation.symbol, names)) == [
        *[r"\varepsilon", r"\epsilon", r"\varepsilon_{r}", r"\hat{\pi}", "f_{0}"],
        *[r"\mathrm{d1}", r"\mathrm{d\_1}", r"\mathrm{q1}"],
        *[r"\mathrm{a\_b\_c}", r"\mathrm{input}", r"\mathrm{été}", r"\mathrm{\_x}", r"\alpha"],
    ]


def test_a_name_of_the_claim_hides_the_built_in():
    assert latex("S + V_star", given={"S": "Real"}) == r"S + V^\ast"


def test_a_subscript_is_never_doubled():
    assert latex("q_old[1]", given={"q_old": "Seq[Real]"}) == r"(q_{\mathrm{old}})_{1}"


@pytest.mark.parametrize(
    ("text", "unlike", "expected"),
    [
        ("x <= 4 * y + z", "x <= 2 * y + z", r"x \le \changed{4} y + z"),
        ("x <= 2 * y / 3", "x <= y / 3", r"x \le \frac{\changed{2} y}{3}"),
        ("x <= y * (z + 1)", "x <= y * z", r"x \le y \cdot (z + \changed{1})"),
        ("x <= 28 / 5", "x <= 32 / 3", r"x \le \changed{\frac{28}{5}}"),
        ("x + y <= 4 * z", "x + y <= 2 * z and k > 0", r"x + y \le \changed{4} z"),
        ("x + y", "x - y", r"x + \changed{y}"),
        ("x <= y", "x == y", r"\changed{x \le y}"),
        ("q[k + 1][s, a]", "q[k][s, a]", r"q_{k + \changed{1}}(s, a)"),
        ("x <= y", "x  <=  (y)", r"x \le y"),
    ],
)
def test_only_the_part_that_differs_is_marked(text, unlike, expected):
    assert latex(text, unlike) == expected


def test_a_mark_round_a_range_is_not_lost():
    assert r"\changed" in latex("sum(i for i in range(k + 1))", "sum(i for i in range(k))")


def test_every_template_is_balanced():
    for word in VOCABULARY.values():
        for template in word.latex:
            assert template.count("{") == template.count("}"), word.name
            assert template.count(r"\left") == template.count(r"\right"), word.name


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("P[h][s, a, t]", r"P_{h}\left(t \mid s, a\right)"),
        ("P[h] @ v", "P_{h} v"),
        ("U <= U", r"U \subseteq U"),
        ("H", "H"),
    ],
)
def test_episodes_and_subsets(text, latex):
    given = {"h": "Nat", "s": "S", "t": "S", "a": "A", "v": "VFunction", "U": "Subset[S]"}
    assert Notation(Claim(given=given, mdp="episodic", show="True")).latex(text) == latex


def test_a_best_entry_of_a_policy_is_not_set_as_its_value():
    notation = Notation(Claim(given={"pi": "Policy"}, show="True"))
    assert notation.latex("max_a(pi) - pi") == r"\max_a\left(\pi\right) - \pi"
