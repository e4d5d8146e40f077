"""Limits, series and derivatives, against closed forms, long runs and difference quotients."""

from fractions import Fraction as F

import numpy as np
import pytest

from fqi_verify.evaluation import Interval
from fqi_verify.language import Claim, translate
from tests.evaluation.support import exact, floats

GIVEN = {
    **dict.fromkeys(["x", "y"], "Real"),
    **dict.fromkeys(["theta", "q"], "QFunction"),
    **dict.fromkeys(["pi", "other"], "Policy"),
    "v": "VFunction",
    "u": "Seq[Real]",
    "pis": "Seq[Policy]",
    "s": "State",
    "a": "Action",
}
VALUES = {
    "x": F(1, 3),
    "y": F(-2),
    "gamma": F(1, 2),
    "P": [[[F(1, 4), F(3, 4)], [1, 0]], [[F(1, 2), F(1, 2)], [0, 1]]],
    "r": [[1, F(1, 4)], [0, F(1, 3)]],
    "d0": [F(1, 3), F(2, 3)],
    "theta": [[F(1, 2), -1], [F(1, 4), 2]],
    "q": [[1, 1], [0, 3]],
    "pi": [[F(1, 5), F(4, 5)], [1, 0]],
    "other": [[F(1, 2), F(1, 2)], [1, 0]],
    "pis": [[[1, 0], [0, 1]], [[F(1, 5), F(4, 5)], [1, 0]]],
    "v": [5, -3],
    "u": [4, -1, 2],
    "s": 0,
    "a": 1,
}


def parts(text, **keys):
    """The value of a number, and that it is defined."""
    show = translate(Claim(given=GIVEN, show=f"({text}) <= 0", **keys)).show
    return show.plain.args[0], show.defined


def encloses(value, expected, slack=1e-9):
    low, high = (value.lower, value.upper) if isinstance(value, Interval) else (value, value)
    return low - slack <= expected <= high + slack and high - low < 0.05


RATIONAL = {
    "sum(x ** n for n in Nat)": "1 / (1 - x)",
    "sum(n * x ** (2 * n) for n in Nat if n >= 2)": "x ** 2 / (1 - x ** 2) ** 2 - x ** 2",
    "sum(u[n] / y ** n for n in Nat)": "4 + 1 / 2 + 2 / 6",
    "lim(u[n] for n in Nat)": "2",
    "lim((2 * n + x) / (n - 3) for n in Nat)": "2",
    "lim(n ** 2 * x ** n for n in Nat)": "0",
    "lim(log(n) / sqrt(n) for n in Nat)": "0",
    "lim(sum(u[i] for i in range(n)) / n for n in Nat)": "2",
    "lim(iterate(T, v, n) for n in Nat)[s]": "V_star[s]",
    "lim(sup_norm(iterate(T, q, n) - Q_star) for n in Nat)": "0",
    "lim(iterate(lambda w: T(w, pi), v, n)[s] for n in Nat)": "V(pi)[s]",
    "sum(gamma ** n * d(pi, n) for n in Nat)[s]": "d(pi)[s] / (1 - gamma)",
    "sum(gamma ** n * E(pairs(d(pis, n), pis[n]), r) for n in Nat)": "J(pis)",
    "lim(J((1 - x ** n) * pi + x ** n * other) for n in Nat)": "J(pi)",
    "lim(max(x ** n, 1 - 1 / n) for n in Nat)": "1",
    "grad(x ** 3 / y, x)": "3 * x ** 2 / y",
    "grad(grad(x ** 3 * y, x), x)": "6 * x * y",
    "grad(abs(x) + max(x, y), y)": "0",
    "grad(max(q[s]) - q[s, a] + min(q[s]), q)[s, a]": "0",
    "grad(J(x * pi + (1 - x) * other), x)": (
        "E(d(x * pi + (1 - x) * other), avg(pi, Q(x * pi + (1 - x) * other))"
        " - avg(other, Q(x * pi + (1 - x) * other))) / (1 - gamma)"
    ),
}


@pytest.mark.parametrize("text", RATIONAL)
def test_a_rational_value_is_found_exactly(text):
    value, defined = parts(text)
    expected = exact(parts(RATIONAL[text])[0], VALUES)
    assert exact(defined, VALUES) is True
    assert exact(value, VALUES) == expected
    assert floats(defined, VALUES) > 0
    assert floats(value, VALUES) == pytest.approx(float(expected), abs=1e-8)


def soft_values():
    P, r, v = np.array(VALUES["P"], float), np.array(VALUES["r"], float), np.zeros(2)
    for _ in range(200):
        v = np.log(np.exp(r + P @ v / 2).sum(1))
    return v


ENCLOSED = {
    "sum(1 / (n + 1) ** 2 for n in Nat)": np.pi**2 / 6,
    "sum(x / ((n + 1) * (n + 2)) for n in Nat)": 1 / 3,
    "sum(exp(-n) for n in Nat)": 1 / (1 - np.exp(-1)),
    "sum(x ** n / (n + 1) for n in Nat)": 3 * np.log(3 / 2),
    "lim(exp(x + 1 / n) for n in Nat)": np.exp(1 / 3),
    "lim(iterate(lambda w: logsumexp(r + gamma * (P @ w)), v, n)[s] for n in Nat)": soft_values()[0],
}


@pytest.mark.parametrize("text", ENCLOSED)
def test_an_irrational_value_is_enclosed(text):
    value, defined = parts(text)
    assert exact(defined, VALUES) is True
    assert encloses(exact(value, VALUES), ENCLOSED[text])
    assert floats(value, VALUES) == pytest.approx(ENCLOSED[text], abs=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "lim((-1) ** n for n in Nat)",
        "lim(sqrt(n) for n in Nat)",
        "lim(abs(u[n] + (-1) ** n) for n in Nat)",
        "sum(y ** n for n in Nat)",
        "sum(1 / (n + 1) for n in Nat)",
        "sum(1 / (n - 3) ** 2 for n in Nat)",
        "lim(recurrence(v, lambda k, w: T(w) + (-1) ** k)[n][s] for n in Nat)",
        "grad(abs(y + 2), y)",
        "grad(max(q[s]), q)[s, a]",
        "grad(sqrt(y + 2), y)",
        "grad(J((y + 2) * pi + (1 - y) * other), y)",
    ],
)
def test_what_does_not_exist_is_undefined(text):
    defined = parts(text)[1]
    assert exact(defined, VALUES) is False
    assert floats(defined, VALUES) < 0


def test_what_no_argument_settles_is_undecided():
    value, defined = parts("lim(recurrence(x, lambda k, z: 4 * z * (1 - z))[n] for n in Nat)")
    assert exact(defined, VALUES) is None and exact(value, VALUES) is None


SOFT = "softmax(theta)"
EPISODE = {**VALUES, "H": 3, "P": [VALUES["P"], VALUES["P"][::-1]], "r": [VALUES["r"], VALUES["q"]]}


@pytest.mark.parametrize(
    ("text", "mdp"),
    [
        (f"log({SOFT}[s, a]) + logsumexp(theta)[s] * entropy({SOFT})[s]", "discounted"),
        (f"kl(pi[s], {SOFT}[s]) + sup_norm(theta) ** x + sqrt(sum(theta ** 2))", "discounted"),
        (f"J({SOFT}) + Q({SOFT})[s, a] * d({SOFT})[s]", "discounted"),
        (f"V({SOFT}, reward=theta ** 2)[s] + mdp(P, theta).J_star", "discounted"),
        ("iterate(T, theta, 3)[s, a] + sum(theta[s, a] ** i for i in range(4))", "discounted"),
        (f"J({SOFT}) + advantage({SOFT}, 1)[s, a] * d({SOFT}, 2)[s]", "episodic"),
    ],
)
def test_a_gradient_agrees_with_difference_quotients(text, mdp):
    values, step = EPISODE if mdp == "episodic" else VALUES, F(1, 10**12)
    y = parts(text, mdp=mdp)[0]
    value, defined = parts(f"sum(q * grad({text}, theta))", mdp=mdp)
    ends = [np.array(values["theta"], object) + sign * step * np.array(values["q"]) for sign in (1, -1)]
    above, below = (exact(y, {**values, "theta": end}) for end in ends)
    quotient = float((getattr(above, "lower", above) - getattr(below, "lower", below)) / (2 * step))
    assert exact(defined, values) is True
    assert encloses(exact(value, values), quotient)
    assert floats(value, values) == pytest.approx(quotient, abs=1e-8)


STATEMENTS = [
    ("converges(x ** n * v for n in Nat)", True),
    ("converges(y ** n * v for n in Nat)", False),
    ("eventually(n * x ** n < 1 / 100 for n in Nat)", True),
    ("eventually((-1) ** n > x ** n for n in Nat)", False),
    ("tends_to(u, 2)", True),
    ("tends_to({n: y ** n for n in Nat}, 0)", False),
    ("has_rate({n: x * 2 ** -n + 4 ** -n for n in Nat}, 0, x, {n: 2 ** n for n in Nat})", True),
    ("has_rate({n: 2 ** -n for n in Nat}, 0, 2, {n: 2 ** n for n in Nat})", False),
]
REFERENCES = [*RATIONAL, *ENCLOSED, *dict(STATEMENTS)]


@pytest.mark.parametrize(("text", "expected"), STATEMENTS)
def test_a_statement_about_a_limit_is_true_or_false(text, expected):
    holds = translate(Claim(given=GIVEN, show=text)).show.holds
    assert exact(holds, VALUES) is expected
    assert (floats(holds, VALUES) > 0) == expected
