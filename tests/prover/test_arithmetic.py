"""What `arith` finds evidence for, and the near misses that it must refuse."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
import z3

from fqi_verify.kernel import (
    BOOL,
    EXP,
    FALSE,
    ITE,
    NAT,
    REAL,
    SQRT,
    TRUE,
    KernelError,
    Var,
    assume,
    bind,
    eq,
    finite,
    function,
    variables,
)
from fqi_verify.language import load_claims, translate
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.claims import prove
from fqi_verify.prover.smtlib import script
from fqi_verify.prover.tactics import arith
from tests.soundness.derivations import consistent_set

INEQUALITIES = Path(__file__).with_name("inequalities.claims.toml")

K, L = finite("K"), finite("Int")
x, y, z, m, n = variables("x y z m n")
p, q = variables("p q", BOOL)
i, j, k = variables("i j k", K)
a, b = variables("a b", L)
f, g = variables("f g", function(K, REAL))
u, v = variables("u v", function(REAL, REAL))
mixed = Var("mixed", function(f.sort, REAL, K, REAL))
half = Fraction(1, 2)

LINEAR = [
    ((x <= y) & (y < z)) >> (x < z),
    (x * -half <= Fraction(-1, 3)) >> (3 * x >= 2),
    (p | q) >> (~p >> q),
    eq(p, q) >> (p >> q),
    TRUE | p,
    FALSE >> p,
    (x * y >= 1) >> (y * x > 0),
    eq(x, y) >> eq(u(x), u(y)),
    eq(x, y) >> eq(EXP(x + 1), EXP(1 + y)),
    (eq(i, j) & eq(j, k)) >> eq(f(i), f(k)),
    (eq(a, b) & eq(i, j)) >> eq(b, a),
    (eq(x, y) & eq(i, j)) >> eq(mixed(f, x, i), mixed(f, y, j)),
    abs(x + y) <= abs(x) + abs(y),
    (x <= 0) >> eq(abs(x), -x),
    (x >= 0) >> eq(abs(x) * y, x * y),
    eq(abs(x) ** 2, x**2),
    (x < 0) >> eq(abs(x) ** 3 * y, -(x**3) * y),
    ITE(x <= y, y, x) >= x,
    eq(ITE(p, 1, 0) ** 2, ITE(p, 1, 0)),
    ~p >> eq(ITE(p, x * y, 0), 0),
    (abs(x) <= 0) >> NAT(x),
    (eq(x, n) & NAT(n)) >> NAT(x + 1),
    (eq(0, abs(x)) & eq(y, n) & NAT(n)) >> (abs(y + 1) >= abs(x + 1)),
    NAT(0),
    NAT(3),
    ~NAT(-1),
    ~NAT(half),
    NAT(n) >> (n >= 0),
    NAT(n) >> NAT(n + 1),
    (NAT(n) & (n > 0)) >> (n >= 1),
    (NAT(n) & (n > 0)) >> NAT(n - 1),
    (NAT(n) & NAT(m) & (m < n)) >> (m + 1 <= n),
    (NAT(n) & NAT(m) & (m * n >= 0)) >> NAT(2 * m * n + n),
    (NAT(n) & NAT(m) & (m <= n)) >> NAT(n - m),
]

NONLINEAR = [
    x * x >= 0,
    2 * x * y <= x**2 + y**2,
    ((x >= 0) & (y >= 0)) >> (x * y >= 0),
    eq(abs(x * y), abs(x) * abs(y)),
    eq(x, y) >> eq(x * u(z), y * u(z)),
    (NAT(n) & NAT(m) & (m < n)) >> (m**2 + 1 <= n**2),
    NAT(n) >> (n <= n**2),
    eq(i, j) >> (eq(j, i) & (f(i) ** 2 >= 0)),
]

FALSEHOODS = [
    FALSE,
    p,
    (p | q) >> p,
    (p >> q) >> (q >> p),
    (x <= y) >> (x < y),
    (x * half <= 1) >> (x <= 1),
    (x >= -1) >> (x >= 0),
    eq(x / x, 1),
    eq(SQRT(x) ** 2, x),
    x * y >= 0,
    eq(x * y, x * z),
    eq(x * y, x),
    eq(x * y, 1),
    eq(i, j),
    ~eq(i, j),
    eq(f(i), f(j)),
    eq(f(i), g(i)),
    eq(u(x), v(x)),
    eq(u(x), u(y)),
    eq(x, Var("x", function(K, REAL))(i)),
    eq(mixed(f, x, i), mixed(g, x, i)),
    eq(bind("sum", [i], f(i)), bind("sum", [i], g(i))),
    eq(bind("sum", [i], f(i)), bind("max", [i], f(i))),
    bind("forall", [i], f(i) >= 0) >> bind("forall", [i], g(i) >= 0),
    eq(abs(x), x),
    eq(abs(x), -x),
    eq(abs(x) ** 3, x**3),
    (x >= half) >> eq(abs(x), -x),
    abs(x) * y >= 0,
    eq(ITE(p, x, 0), x),
    eq(ITE(p, x, 0), 0),
    eq(ITE(p, x, 0), ITE(p, 1, 0)),
    NAT(-1),
    NAT(half),
    ~NAT(0),
    ~NAT(1),
    (n >= 0) >> NAT(n),
    NAT(n) >> (n >= 1),
    NAT(n) >> NAT(n - 1),
    NAT(n) >> NAT(n * half),
    NAT(n) >> NAT(n + half),
    (NAT(n) & NAT(m)) >> NAT(n + m * half),
    (NAT(n) & (x >= 0)) >> NAT(n + x),
    (NAT(n) & (x >= 0)) >> NAT(n * x),
    (x >= 0) >> NAT(x + 1),
    (NAT(n) & NAT(m) & (m < n)) >> (m + 2 <= n),
    (NAT(n) & NAT(m) & (m <= n)) >> (m + 1 <= n),
    (NAT(n) & (x < n)) >> (NAT(x) | (x + 1 <= n)),
    (NAT(n) & (n < x)) >> (NAT(x) | (n + 1 <= x)),
]


@pytest.mark.parametrize("goal", LINEAR)
def test_linear(goal):
    theorem = arith(goal)
    assert theorem.conclusion is goal and not theorem.hypotheses


@pytest.mark.parametrize("goal", NONLINEAR)
def test_products_are_understood_only_on_request(goal):
    assert arith(goal, nonlinear=True).conclusion is goal
    with pytest.raises(KernelError):
        arith(goal)


@pytest.mark.parametrize("nonlinear", [False, True])
@pytest.mark.parametrize("goal", FALSEHOODS)
def test_falsehoods(goal, nonlinear):
    with pytest.raises(KernelError):
        arith(goal, nonlinear=nonlinear)


def test_the_hypotheses_of_all_facts_are_kept():
    assert arith(x <= z, assume(x <= y), assume(y <= z), assume(p)).hypotheses == {x <= y, y <= z, p}


def test_a_failure_names_the_goal_and_the_facts():
    with pytest.raises(KernelError, match=r"give q from\n  p"):
        arith(q, assume(p))
    with pytest.raises(KernelError, match="give q from nothing"):
        arith(q)


def test_running_out_of_work_is_failure():
    assert find(2 * x * y <= x**2 + y**2, (), True, 100) is None


def test_evidence_holds_only_what_the_contradiction_needs():
    noise = [(abs(z) <= 3) | p, NAT(n), ITE(q, m, n) >= 0]
    evidence = find((x <= y) | (y <= x), tuple(noise), False)
    assert (len(evidence.laws), len(evidence.steps)) == (0, 1)


MANY = [Var(f"x{n}") for n in range(30)]


@pytest.mark.parametrize(
    "goal",
    [
        abs(sum(MANY)) <= sum(map(abs, MANY)),
        sum(ITE(NAT(t), 1, 0) for t in MANY) <= len(MANY),
        sum(ITE(t <= y, y, t) for t in MANY) >= sum(MANY),
        eq(sum(abs(t) ** 2 for t in MANY), sum(t**2 for t in MANY)),
    ],
    ids=["triangle", "indicators", "maxima", "squares"],
)
def test_a_long_sum_needs_no_case_for_each_term(goal):
    assert len(arith(goal).arguments) < 10


@pytest.mark.parametrize("claim", load_claims(INEQUALITIES), ids=lambda claim: claim.name)
def test_inequalities_of_a_few_numbers_need_no_hints(claim):
    statement = translate(claim)
    assert statement.is_proved_by(prove(statement, statement.show).theorem, statement.show)


@pytest.mark.parametrize("seed", range(4))
def test_evidence_is_found_for_whatever_z3_refutes_linearly(seed):
    rng, refuted = random.Random(seed), 0
    for _ in range(25):
        formulas = consistent_set(rng)
        formulas[0] = ~formulas[0]
        solver = z3.SimpleSolver()
        solver.from_string(script(formulas, nonlinear=False))
        if solver.check() == z3.unsat:
            refuted += arith(FALSE, *map(assume, formulas)).conclusion is FALSE
    assert refuted


def test_no_name_reaches_the_solver():
    hostile = Var("x 0.0)) (assert false) ;", function(finite("(assert false)"), REAL))
    claim = hostile(Var("true", hostile.sort.axes[0])) >= 0
    assert "false" not in script([claim], nonlinear=False)
    with pytest.raises(KernelError):
        arith(claim)


def test_a_nonlinear_query_has_numbers_and_truths_only():
    assert "declare-sort" not in script([eq(i, j), f(i) >= 0], nonlinear=True)
    assert script([x >= 0], nonlinear=False).count("assert") == 1
