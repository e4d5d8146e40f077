"""The rules of the language, checked by evaluating formulas exactly on one small instance."""

import pytest

from fqi_verify import Claim
from fqi_verify.language import translate
from fqi_verify.search import replay

GIVEN = {
    "zero": "Real",
    "n": "Nat",
    "s": "State",
    "t": "State",
    "v": "VFunction",
    "pi": "Policy",
    "x": "Seq[Real]",
    "X": "RandomVariable",
    "sure": "StateDist",
    "mu": "PairDist",
}
INSTANCE = {
    "gamma": "1/2",
    "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]],
    "r": [[1, 0], [0, 0]],
    "d0": ["1/2", "1/2"],
    "zero": 0,
    "n": 3,
    "s": 0,
    "t": 1,
    "v": [2, 0],
    "pi": [[1, 0], [1, 0]],
    "x": [5, 7, 1, 0],
    "X": {"values": [0, 2], "probs": ["1/4", "3/4"]},
    "sure": [1, 0],
    "mu": [[1, 0], [0, 0]],
}
LET = {
    "undefined": "1 / zero",
    "inverse": "1 / v",
    "positive": "X > 0",
    "infinite": "kl(d0, sure)",
    "centred": "X - mean(X, 2)",
}


def truth(text):
    def outcome(formula):
        statement = translate(Claim(given=GIVEN, let={**LET, "unused": "gamma"}, show=formula))
        witness = replay(statement, statement.show, INSTANCE)
        return witness and witness.verdict

    return {(None, "refuted"): True, ("refuted", None): False, ("ill-defined", "ill-defined"): None}[
        outcome(text), outcome(f"not ({text})")
    ]


TRUE = [
    "zero ** zero == 1",
    "(zero - 2) ** (zero - 1) == -1/2",
    "0.1 + 0.2 == 0.3",
    "zero == 0 or undefined > 0",
    "implies(zero != 0, undefined > 0)",
    "(undefined if zero != 0 else 4) == 4",
    "inverse[s] == 1/2",
    "all(inverse[u] > 0 for u in S if v[u] > 0)",
    "any(inverse[u] > 0 for u in S)",
    "v != 0",
    "not v > 0 and not v <= 0",
    "all((v + r)[s, a] == 2 + r[s, a] for a in A)",
    "sum(x[i] for i in range(1, n)) == 8",
    "sum(x[i] for i in range(-1)) == 0",
    "max(x[i] for i in range(n)) == 7 and min(x[i] for i in range(n)) == 1",
    "max(x[i] for i in range(n) if x[i] < 6) == 5",
    "min(x[j] for i in range(n) for j in range(i)) == 5",
    "min(v[u] for u in S if u != t) == 2",
    "v[s if zero > 0 else t] == 0",
    "sum(i * v for i in range(n)) == 3 * v",
    "d0 @ v == 1",
    "iterate(T, v, 2) == T(T(v))",
    "iterate(lambda u: T(u, pi), r, 2) == T(T(r, pi), pi)",
    "J(pi) == 1 and J((pi + greedy(r)) / 2) == 1",
    "infinite > 10 ** 100 and not is_finite(infinite) and infinite == infinite",
    "min(infinite, 5) == 5 and max(infinite, 5) > 6",
    "max(kl(d0, point(u)) for u in S) > 9",
    "concentrability(mu) > 10 ** 100",
    "X >= 0 and X != 0 and not positive",
    "Pr(positive) == 3/4 and Pr(X != 0) == 3/4",
    "E(1 / X if X > 0 else 0) == 3/8",
    "Var(X) == 3/4 and sup_norm(X) == 2",
    "Pr(mean(X, 2) == 1) == 3/8",
    "Pr(mean(X ** 2, n) == 2 * mean(X, n)) == 1",
    "Pr(mean((X - mean(X, n)) ** 2, n) == mean(X ** 2, n) - mean(X, n) ** 2) == 1",
    "Pr(mean(centred ** 2, 2) == 1) == 3/8",
    "Pr(mean(1 / (X + mean(X, 1) - 2), 1) > 0) == 3/4",
    "Pr(mean(1 if X > mean(X, 2) else 0, 2) > 0) == 3/8",
    "iterate(lambda y: y + X - E(X), 0, 2) == 2 * X - 3",
    "x[Rmax] == 7 and sum(1 for i in range(Rmax)) == 1",
    "sum(x[i] for i in range(0, n, 2)) == 6 and sum(i for i in range(1, 8, 3)) == 12",
    "sum(i * x[i] for i in range(n - 1, -1, -1)) == 9 and min(i for i in range(n, -4, -2)) == -3",
    "len(range(0, n, 2)) == 2 and len(range(n, 0, -1)) == 3 and len(range(0, n, -2)) == 0",
    "all(1 / (i - 1) != 0 for i in range(0, n, 2)) and any(1 / i == 1 for i in range(n, -1, -1))",
    "E(pi[s], lambda a: r[s, a]) == 1 and tv(pi[s], lambda a: 1 / len(A)) == 1/2",
]
FALSE = [
    "zero != 0 and undefined > 0",
    "1 < zero < undefined",
    "all(inverse[u] > 1 for u in S)",
    "all(1 / x[i] < 1 for i in range(n + 1))",
    "infinite <= 10 ** 100",
    "0 < v <= 2",
]
UNDEFINED = [
    "undefined > 0 or zero == 0",
    "0 * undefined == 0",
    "zero / zero == 1",
    "inverse >= 0",
    "all(inverse[u] > 0 for u in S)",
    "any(inverse[u] > 1 for u in S)",
    "sqrt(zero - 1) >= 0",
    "log(zero) < 0",
    "zero ** -1 > 0",
    "(zero - 8) ** (1/3) < 0",
    "x[n - 4] > 0",
    "x[n / 2] > 0",
    "sum(1 for i in range(n / 2)) > 0",
    "max(x[i] for i in range(zero)) > 0",
    "max(v[u] for u in S if v[u] > 2) > 0",
    "E(v, v) > 0",
    "V(2 * pi) >= 0",
    "infinite + 1 > 0",
    "E(1 / X) > 0",
    "Pr(mean(X, zero) > 0) >= 0",
    "Pr(1 / mean(X, n) > 0) >= 0",
    "Pr(mean(1 / (X - mean(X, 2)), 2) > 0) >= 0",
    "sum(x[i] for i in range(n, -2, -1)) > 0",
    "iterate(lambda y: 1 / y - 1, 1, 2) > 0",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [(text, value) for texts, value in [(TRUE, True), (FALSE, False), (UNDEFINED, None)] for text in texts],
)
def test_a_formula_is_true_false_or_undefined(text, expected):
    assert truth(text) is expected
