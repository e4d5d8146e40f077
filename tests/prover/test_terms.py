"""The prover's own views of terms, against the kernel's normal form."""

from itertools import combinations

import pytest

from fqi_verify.kernel import Var, normal, substitute
from fqi_verify.language import Claim, expression
from fqi_verify.prover.auto.terms.division import divide
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.auto.terms.products import expand, hole, multiply

GIVEN = {"pi": "Policy", "q": "QFunction", "u": "VFunction", "v": "VFunction", "rho": "StateDist", "M": "MDP"}
GIVEN |= {"s": "State", "a": "Action", "x": "Real", "y": "Real", "n": "Nat", "X": "RandomVariable"}

# The spellings in one group are equal by the ring laws and linearity. Those of different groups are not.
GROUPS = [
    ["T(v, pi)[s]", "avg(pi, r)[s] + gamma * sum(pi[s, b] * P[s, b, t] * v[t] for t in S for b in A)"],
    ["E(rho, u - v) ** 2", "(E(rho, u) - E(rho, v)) * sum((u[t] - v[t]) * rho[t] for t in S)"],
    ["E(rho, (u - v) ** 2)"],
    ["E(pairs(rho, pi), P @ v)", "E(step(pairs(rho, pi)), v)"],
    ["sup_norm(u - v)", "max(abs(v[t] - u[t]) for t in S)"],
    ["sup_norm(u + v)"],
    ["sum(gamma**i * (x + y) for i in range(n))", "(y + x) * sum(gamma**j for j in range(n))"],
    ["x / (2 * y)", "x / y / 2"],
    ["T(q)[s, a]", "r[s, a] + gamma * E(P[s, a], max_a(q))"],
    ["M.T(q)[s, a]"],
    ["Pr(X >= x)", "1 - Pr(X < x)"],
]
SPELLINGS = [(n, text) for n, group in enumerate(GROUPS) for text in group]


def term(text):
    return expression(Claim(given=GIVEN, show="True"), text)


@pytest.mark.parametrize("text", [text for _, text in SPELLINGS])
def test_flat_products_add_up_to_the_term(text):
    t = term(text)
    assert normal(sum(c * p.term for p, c in expand(t).items())) is normal(t)


def test_fingerprints_agree_with_normal_forms():
    for (_, first), (_, second) in combinations(SPELLINGS, 2):
        a, b = term(first), term(second)
        assert is_same(a, b) == (normal(a) is normal(b)), (first, second)


@pytest.mark.parametrize(
    ("target", "pattern", "ways"),
    [
        ("gamma * avg(pi, P @ v)[s]", "v[s]", 1),
        ("gamma * avg(pi, P @ v)[s]", "(P @ v)[s, a]", 1),
        ("gamma * avg(pi, P @ v)[s]", "sum(P[s, a, t] for t in S)", 0),
        ("E(rho, v) ** 2", "v[s]", 2),
        ("E(pairs(rho, pi), P @ max_a(q))", "max_a(q)[s]", 1),
        ("E(pairs(rho, pi), v)", "sum(pi[s, b] for b in A)", 1),
    ],
)
def test_each_quotient_multiplies_back_to_the_target(target, pattern, ways):
    general = normal(substitute(term(pattern), {x: hole(x.sort, []) for x in (term("s"), term("a"))}))
    [whole], [part] = expand(term(target)), expand(general)
    quotients = divide(whole, part)
    assert len(quotients) == ways
    for values, atoms, indices in quotients:
        assert multiply([(general, values)], atoms, indices) == {whole: 1}


@pytest.mark.parametrize(
    ("pattern", "unknown", "target"),
    [
        ("sup_norm(u - V_star)", "u", "sup_norm(V_star - T(v))"),
        ("E(rho, u * v)", "u v", "E(rho, max_a(q) * V(pi))"),
        ("gamma ** (n + 1)", "n", "gamma ** (2 * n)"),
        ("exp(-2 * x * n)", "x", "exp(n * (y - 1))"),
        ("tv(rho, d0)", "rho", "tv(d0, d(pi))"),
        ("T(v)[s]", "v s", "max_a(r + gamma * (P @ V(pi)))[s]"),
    ],
)
def test_a_match_makes_the_pattern_equal_to_the_target(pattern, unknown, target):
    renamed = {term(name): Var(f"!{name}", term(name).sort) for name in unknown.split()}
    general = substitute(term(pattern), renamed)
    found = match(general, term(target))
    assert found
    assert all(normal(substitute(general, values)) is normal(term(target)) for values in found)
