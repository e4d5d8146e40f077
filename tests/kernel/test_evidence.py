"""The evidence that `deduce` accepts, written out in full, and the near misses that it must refuse."""

from fractions import Fraction
from itertools import product

import pytest

from fqi_verify.kernel import (
    BOOL,
    FALSE,
    NAT,
    REAL,
    TRUE,
    Bound,
    Case,
    KernelError,
    Sum,
    Var,
    bind,
    eq,
    finite,
    function,
    normal,
    term,
    variables,
)
from fqi_verify.kernel.evidence import as_literal, check, meaning

x, y, z = variables("x y z")
p, q, r = variables("p q r", BOOL)
i, j = variables("i j", finite("K"))


def positive(t):
    return ~(-t >= 0)


def zero(t):
    return eq(0, t)


def added(*summands):
    return Sum(tuple(tuple(map(term, summand)) for summand in summands))


def is_accepted(formulas, *evidence):
    try:
        check(formulas, evidence)
    except KernelError:
        return False
    return True


CONNECTIVES = {
    p & q: lambda a, b: a and b,
    p | q: lambda a, b: a or b,
    p >> q: lambda a, b: b or not a,
    eq(p, q): lambda a, b: a == b,
}


@pytest.mark.parametrize("formula", CONNECTIVES)
def test_each_connective_has_its_truth_table(formula):
    for a, b, whole in product([False, True], repeat=3):
        formulas = [t if truth else ~t for t, truth in [(formula, whole), (p, a), (q, b)]]
        assert is_accepted(formulas) == (CONNECTIVES[formula](a, b) != whole)


@pytest.mark.parametrize("n", [-1, 0, 1, 7, Fraction(1, 2), Fraction(-1, 2)])
def test_a_literal_number_is_natural_or_not(n):
    assert (is_accepted([~NAT(n)]), is_accepted([NAT(n)])) == (n in (0, 1, 7), n not in (0, 1, 7))


@pytest.mark.parametrize("literal", [p, eq(i, j), NAT(x), x >= 0, bind("forall", [x], x >= y)])
def test_the_rest_is_opaque(literal):
    assert meaning(normal(literal)) == meaning(normal(~literal)) == meaning(normal(zero(x))) == ()


@pytest.mark.parametrize(
    ("formulas", "clash"),
    [
        ([], False),
        ([TRUE], False),
        ([FALSE], True),
        ([p, p], False),
        ([p, ~p], True),
        ([x < y, y - x <= 0], True),
        ([p | q, ~p], False),
        ([p | q, ~q], False),
        ([p | p, ~p | ~p], True),
        ([q >> r, p >> q, ~(r & p), z >= 0, (z >= 0) >> p], True),
        ([p & (q & r), ~((r & q) & p)], True),
        ([~eq(x, y), x <= y, y <= x], True),
        ([~eq(x, y), x <= y], False),
        ([~eq(x, y), y <= x], False),
    ],
)
def test_propagation(formulas, clash):
    assert is_accepted(formulas) == clash


def test_a_case_must_itself_clash_and_then_serves_as_a_clause():
    formulas = [p | q, p | ~q, ~p | r, ~p | ~r]
    assert not is_accepted(formulas)
    assert is_accepted(formulas, Case((p,)))
    assert is_accepted(formulas, Case((p, q)), Case((q,)))
    assert not is_accepted(formulas, Case(()))
    assert not is_accepted(formulas[:3], Case((~p,)))
    assert not is_accepted(formulas[:3], Case((p,)), Case((~p,)))


SUMS = [
    [(1, positive(x)), (1, -x >= 0)],
    [(2, x - 1 >= 0), (1, -2 * x >= 0), (2,)],
    [(-1, zero(x)), (1, positive(x))],
    [(-y, zero(x)), (1, positive(x * y))],
    [(-1, zero(x), y >= 0), (1, positive(x * y))],
    [(1, x >= 0, y >= 0), (1, positive(-x * y))],
    [(1, positive(x), positive(y)), (1, -x * y >= 0)],
    [(1, x - y), (1, positive(2 * x * y - x**2 - y**2))],
    [(Fraction(1, 2), z >= 0, x), (Fraction(1, 2), positive(-z * x**2))],
]

NEAR_MISSES = [
    [],
    [(1,)],
    [(0,)],
    [(1,), (-1,)],
    [(1, x >= 0), (1, -x >= 0)],
    [(0, positive(x))],
    [(1, positive(x)), (-1, x >= 0)],
    [(1, positive(x)), (1, x >= 0)],
    [(1, positive(x)), (1, 1 - x >= 0)],
    [(1, positive(x)), (1, ~(-x >= 0))],
    [(y, x >= 0), (1, positive(-x * y))],
    [(1, zero(x)), (-1, zero(x))],
    [(1, zero(x), positive(y)), (-y, zero(x))],
    [(1, x >= 0, positive(y)), (1, -x * y >= 0)],
    [(1, x), (1, -(x**2) >= 0)],
    [(-1, x), (1, positive(x**2))],
    [(1, x), (1, positive(-x))],
    [(1, x), (1, positive(-2 * x))],
    [(1, x >= -1), (1, positive(-x))],
    [(-1, eq(1, x)), (1, positive(x))],
    [(1, ~(x >= 1)), (1, x >= 0)],
    [(1, ~zero(x)), (1, x >= 0)],
    [(1, p), (1, ~p)],
    [(1, Var("f", function(REAL, REAL)))],
    [(p, zero(x)), (1, positive(x)), (1, -x >= 0)],
    [(Bound(0, REAL), zero(x)), (-Bound(0, REAL), zero(x)), (1, positive(x)), (1, -x >= 0)],
]


def comparisons(summands):
    return [t for _, *factors in summands for t in factors if t.sort == BOOL]


@pytest.mark.parametrize("summands", SUMS)
def test_a_sum_refutes_its_comparisons_and_no_fewer(summands):
    formulas = comparisons(summands)
    assert is_accepted(formulas, added(*summands))
    assert not is_accepted(formulas[1:], added(*summands))
    assert not is_accepted(formulas[:-1], added(*summands))


@pytest.mark.parametrize("summands", NEAR_MISSES)
def test_a_wrong_sum_is_refused_even_if_it_is_not_needed(summands):
    assert not is_accepted([FALSE], added(*summands))


@pytest.mark.parametrize(("summand", "cause"), [((p, zero(x)), "not a summand"), ((1, p), "neither")])
def test_a_formula_is_no_number(summand, cause):
    with pytest.raises(KernelError, match=cause):
        check([FALSE], [added(summand)])


@pytest.mark.parametrize("t", [x, Bound(0, BOOL)])
def test_a_literal_is_a_closed_formula(t):
    with pytest.raises(KernelError, match="not a formula"):
        as_literal(t)
    assert not is_accepted([FALSE], Case((t,)))
