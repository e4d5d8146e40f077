"""Each rule gives exactly its conclusion and hypotheses, and refuses what it must."""

import copy
import pickle
from fractions import Fraction
from types import SimpleNamespace

import pytest

from fqi_verify.kernel import (
    AXIOMS,
    BOOL,
    EXP,
    FALSE,
    INVERSE,
    LOG,
    REAL,
    SQRT,
    TRUE,
    Bound,
    Case,
    Defined,
    KernelError,
    Lam,
    Num,
    Sum,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    bind,
    conjunction,
    deduce,
    detach,
    discharge,
    eq,
    finite,
    function,
    generalise,
    instantiate,
    monotone,
    normal,
    specialise,
    variables,
)
from fqi_verify.kernel.calculus import derivative

K = finite("K")
x, y, z = variables("x y z")
p, q, r = variables("p q r", BOOL)
i, f, u = Var("i", K), Var("f", function(K, REAL)), Var("u", function(REAL, REAL))
forged = SimpleNamespace(conclusion=FALSE, hypotheses=frozenset())


def sequent(theorem):
    return theorem.hypotheses, theorem.conclusion


def test_assume_discharge_and_detach():
    both = detach(assume(p >> q), assume(p))
    assert sequent(assume(p)) == ({p}, p)
    assert sequent(both) == ({p >> q, p}, q)
    assert sequent(discharge(both, p)) == ({p >> q}, p >> q)
    assert sequent(discharge(both, r)) == ({p >> q, p}, r >> q)


def test_detach_and_specialise_see_through_definitions_and_normal_forms():
    assert detach(assume((x < y) >> q), assume(y - x > 0)).conclusion is q
    implies = Defined("then", abstract([p, q], p >> q))
    assert detach(assume(implies(q, r)), assume(q)).conclusion is r
    everywhere = Defined("everywhere", abstract([f], bind("forall", [i], f(i) >= 0)))
    assert sequent(specialise(assume(everywhere(f)), i)) == ({everywhere(f)}, f(i) >= 0)


def test_generalise_and_specialise():
    law = generalise(deduce(x <= x + y, assume(y >= 0)), x)
    assert sequent(law) == ({y >= 0}, bind("forall", [x], x <= x + y))
    assert specialise(law, 3).conclusion is (Num(3) <= 3 + y)


def test_specialising_to_a_bound_name_captures_nothing():
    exceeded = assume(bind("forall", [x], ~bind("forall", [y], y <= x)))
    assert specialise(exceeded, y).conclusion is ~bind("forall", [z], z <= y)


def test_instantiate_replaces_finite_sorts_all_at_once_and_everywhere():
    def stated(X, Y):
        g, a = Var("g", function(X, Y, REAL)), Var("a", X)
        mean = Defined("mean", abstract([g, a], bind("sum", [b := Var("b", Y)], 2 * g(a, b))))
        return bind("forall", [a], mean(g, a) >= x) & eq(a, Var("c", X))

    L, M = finite("L"), finite("M")
    for sets, expected in [({K: L, L: K}, stated(L, K)), ({K: L}, stated(L, L)), ({L: M}, stated(K, M))]:
        assert sequent(instantiate(assume(stated(K, L)), sets)) == ({expected}, expected)


def test_a_theorem_records_its_last_step():
    premise, law = assume(p), assume(bind("forall", [x], x <= y))
    implication = discharge(premise, q)
    other = assume(q)
    steps = {
        premise: ("assume", (), (p,)),
        implication: ("discharge", (premise,), (q,)),
        detach(implication, other): ("detach", (implication, other), ()),
        generalise(premise, x): ("generalise", (premise,), (x,)),
        specialise(law, 2): ("specialise", (law,), (Num(2),)),
        deduce(p | q, premise, evidence=(Case((~p,)),)): ("deduce", (premise,), (p | q, Case((~p,)))),
        instantiate(premise, {K: finite("L")}): ("instantiate", (premise,), (K, finite("L"))),
        monotone(EXP): ("monotone", (), (EXP,)),
        axiom("maximum", K): ("axiom", (), ("maximum", K)),
    }
    assert {theorem: (theorem.rule, theorem.premises, theorem.arguments) for theorem in steps} == steps
    assert repr(implication) == "[1 hypotheses] |- (q => p)"


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: assume(x),
        lambda: assume(Bound(0, BOOL)),
        lambda: discharge(assume(p), x),
        lambda: discharge(assume(p), Bound(0, BOOL)),
        lambda: discharge(forged, TRUE),
        lambda: detach(assume(p >> q), assume(q)),
        lambda: detach(assume(p | q), assume(p)),
        lambda: detach(assume((x < y) >> q), assume(x <= y)),
        lambda: detach(assume(FALSE >> q), forged),
        lambda: generalise(assume(x >= 0), x),
        lambda: generalise(deduce(p & (x >= 0), assume(p), assume(x >= 0)), x),
        lambda: generalise(assume(p), x + 1),
        lambda: specialise(assume(~p), q),
        lambda: specialise(assume(bind("forall", [x], x <= y)), i),
        lambda: specialise(assume(bind("forall", [x], x <= y)), Bound(0, REAL)),
        lambda: deduce(FALSE, forged),
        lambda: deduce(q, assume(p)),
        lambda: deduce(p, assume(p), evidence=(Sum(()),)),
        lambda: instantiate(assume(p), {K: REAL}),
        lambda: instantiate(assume(p), {K: f.sort}),
        lambda: instantiate(assume(p), {REAL: K}),
        lambda: instantiate(assume(p), {BOOL: K}),
        lambda: instantiate(forged, {}),
        lambda: axiom("oracle"),
        lambda: axiom("sum_delta", REAL),
        lambda: Theorem(),
        lambda: type("Forged", (Theorem,), {}),
        lambda: setattr(assume(p), "hypotheses", frozenset()),
        lambda: pickle.dumps(assume(p)),
        lambda: copy.copy(assume(p)),
    ],
)
def test_refused(attempt):
    with pytest.raises(KernelError):
        attempt()


@pytest.mark.parametrize("goal", [x, Bound(0, BOOL)])
def test_a_goal_is_a_closed_formula(goal):
    with pytest.raises(KernelError, match="not a formula"):
        deduce(goal)


@pytest.mark.parametrize("g", [f, x, Lam(REAL, Bound(1, REAL))])
def test_only_a_closed_real_function_is_differentiated(g):
    with pytest.raises(KernelError, match="not a real function"):
        monotone(g)


def test_the_axioms_are_sealed():
    with pytest.raises(TypeError):
        AXIOMS["oracle"] = lambda _: FALSE


def test_deduce_keeps_the_hypotheses_of_all_facts():
    assert sequent(deduce(q, assume(p), assume(p >> q), assume(r))) == ({p, p >> q, r}, q)


def test_a_fact_gives_itself_even_if_it_is_too_large_to_expand():
    huge = (x + y + z + 1) ** 32 * (x - y + z + 1) ** 32 >= 0
    assert deduce(huge, assume(huge)).conclusion is huge
    assert detach(assume(huge >> p), assume(huge)).conclusion is p


def test_monotone():
    """The names that the rule would like for its own variables are taken."""
    c, d, e = variables("# #' #''")
    t = LOG(x) * (c + d + e)
    slope, _ = derivative(t, x)
    throughout = bind("forall", [x], ((y <= x) & (x <= z)) >> ((x > 0) & (slope >= 0)))
    g = abstract([x], t)
    assert sequent(monotone(g)) == (set(), bind("forall", [y, z], (y <= z) >> (throughout >> (g(y) <= g(z)))))


@pytest.mark.parametrize(
    ("t", "slope", "conditions"),
    [
        (u(y), 0, []),
        (x, 1, []),
        (LOG(x) + 1 / x, 1 / x - 1 / x**2, [x > 0, ~eq(x, 0)]),
        (LOG(x) * LOG(x + y), LOG(x + y) / x + LOG(x) / (x + y), [x > 0, x + y > 0]),
        (LOG(x) ** 3, 3 * LOG(x) ** 2 / x, [x > 0]),
        (x**1, 1, []),
        (EXP(LOG(x)), EXP(LOG(x)) / x, [x > 0]),
        (LOG(LOG(x)), 1 / (x * LOG(x)), [x > 0, LOG(x) > 0]),
        (INVERSE(LOG(x)), -1 / (x * LOG(x) ** 2), [x > 0, ~eq(LOG(x), 0)]),
        (bind("sum", [i], f(i) * x), bind("sum", [i], f(i)), []),
        (bind("sum", [i], f(i) * x * f(Var("#", K))), bind("sum", [i], f(i)) * f(Var("#", K)), []),
        (
            bind("sum", [i], LOG(x + f(i))),
            bind("sum", [i], 1 / (x + f(i))),
            [bind("forall", [i], x + f(i) > 0)],
        ),
        (Defined("twice", abstract([y], 2 * y))(x), 2, []),
    ],
)
def test_derivative(t, slope, conditions):
    found, condition = derivative(t, x)
    assert normal(found - slope) is Num(0) and condition is conjunction(conditions)


@pytest.mark.parametrize(
    "t",
    [abs(x), SQRT(x), u(x), x**0, x**-1, x ** Fraction(3, 2), x**y, y**x, bind("max", [i], f(i) * x)],
)
def test_what_may_have_no_derivative_is_refused(t):
    with pytest.raises(KernelError):
        derivative(t, x)
