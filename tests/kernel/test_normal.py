"""Which terms share a normal form, and which must not."""

from fractions import Fraction
from itertools import pairwise, permutations

import pytest

from fqi_verify.kernel import (
    BOOL,
    EXP,
    FALSE,
    INVERSE,
    ITE,
    RANGE_SUM,
    REAL,
    SQRT,
    TRUE,
    Defined,
    KernelError,
    Num,
    Var,
    abstract,
    bind,
    eq,
    finite,
    from_polynomial,
    function,
    normal,
    polynomial,
    substitute,
    term,
    variables,
)

K, L = finite("K"), finite("L")
x, y, z, m, n = variables("x y z m n")
p, q = variables("p q", BOOL)
i, j, k = variables("i j k", K)
a, stem = Var("a", L), Var("#", K)
f, g = variables("f g", function(K, REAL))
h, w = Var("h", function(K, K, REAL)), Var("w", function(K, L, REAL))
u, v = variables("u v", function(REAL, REAL))
real_stem = Var("#")


def add(*parts):
    return bind("sum", parts[:-1], parts[-1])


def below(length, index, body):
    return RANGE_SUM(length, abstract([index], body))


SAME = [
    ((x + y) * (x - y), x**2 - y * y),
    (x - x + 0 * y, 0),
    (x**0, 1),
    (x ** (Num(1) + 1), x * x),
    (x**32, (x**16) ** 2),
    (Num(3) / 6, Fraction(1, 2)),
    (INVERSE(0), 0),
    (INVERSE(x - x), 0),
    (1 / (x * (y + z)), (1 / x) * (1 / (z + y))),
    (1 / (x + x), INVERSE(x) / 2),
    (1 / (x + y) ** 2, (1 / (x + y)) ** 2),
    (INVERSE(INVERSE(x + y)), x + y),
    (INVERSE(INVERSE(x) + 0), x),
    (abs(x - y), abs(y - x)),
    (abs(Num(-2)) + abs(Num(3)) + abs(x - x) + abs(Num(Fraction(1, 2))), Fraction(11, 2)),
    (ITE(p, x, y), y + ITE(p, 1, 0) * (x - y)),
    (ITE(~p, x, y), ITE(p, y, x)),
    (ITE(x <= x, y, z), y),
    (ITE(x < x, y, z), z),
    (EXP(x + y), EXP(y + x)),
    (Defined("twice", abstract([x], 2 * x))(y), y + y),
    (add(i, 2 * x * f(i) + g(i)), 2 * x * add(i, f(i)) + add(j, g(j))),
    (add(i, x), x * add(i, 1)),
    (add(i, a, w(i, a)), add(a, i, w(i, a))),
    (add(i, f(i) * add(j, h(i, j) * g(j))), add(j, g(j) * add(i, f(i) * h(i, j)))),
    (add(i, h(i, stem)), substitute(add(i, h(i, j)), {j: stem})),
    (below(n + m, x, u(x) + y * v(x)), below(m + n, x, u(x)) + y * below(n + m, x, v(x))),
    (below(n, x, add(i, u(x * f(i)))), add(i, below(n, x, u(x * f(i))))),
    (below(n, x, below(m, y, u(x * y))), below(m, y, below(n, x, u(x * y)))),
    (x < y, ~(y - x <= 0)),
    (x <= y, x + 1 <= y + 1),
    (x <= x, TRUE),
    (x + Fraction(1, 2) <= x, FALSE),
    (x < x + 1, TRUE),
    (eq(x, y), eq(y + 1, x + 1)),
    (eq(x, x), TRUE),
    (eq(x, x + 1), FALSE),
    (eq(i, j), eq(j, i)),
    (eq(i, i), TRUE),
    (eq(x < y, p), eq(p, y - x > 0)),
    (~~p, p),
    (abstract([i], f(i) + 0), f),
    (bind("max", [i], f(i) + g(i)), bind("max", [j], g(j) + f(j))),
]

DIFFERENT = [
    (x / x, 1),
    (SQRT(x) ** 2, x),
    (x**-1 * x, 1),
    (x**-1, 1),
    (x ** Fraction(1, 2), 1),
    (x ** Fraction(3, 2), x),
    (1 / (x + y), 1 / x + 1 / y),
    (INVERSE(x**y), INVERSE(x) ** y),
    (abs(x), x),
    (abs(x), -x),
    (abs(x + y), abs(x - y)),
    (ITE(p, x, y), ITE(p, y, x)),
    (ITE(p & q, x, y), ITE(p, y, x)),
    (add(i, 1), 1),
    (add(i, 1), add(a, 1)),
    (add(i, f(i) * g(i)), add(i, f(i)) * add(i, g(i))),
    (add(i, f(i) * add(j, h(i, j))), add(i, f(i) * add(j, h(j, i)))),
    (add(i, j, h(i, j)), add(i, j, h(i, i))),
    (add(i, h(i, stem)), add(i, h(i, i))),
    (add(i, j, h(i, j) * h(j, stem)), add(i, j, h(i, j) * h(j, i))),
    (add(i, j, h(i, j) * h(j, stem)), add(i, j, h(i, j) * h(j, j))),
    (abstract([i], h(stem, i) + 0), abstract([i], h(i, i))),
    (add(i, bind("max", [j], h(i, j))), bind("max", [j], add(i, h(i, j)))),
    (bind("max", [i], -f(i)), -bind("max", [i], f(i))),
    (below(n, x, u(x)), below(m, x, u(x))),
    (below(n, x, below(m, y, u(x) * v(x * y))), below(m, x, below(n, y, u(x) * v(x * y)))),
    (below(n, x, u(x * real_stem)), below(n, x, u(x * x))),
    (x < y, x <= y),
    (x <= y, y <= x),
    (eq(i, j), TRUE),
    (eq(i, j), FALSE),
    (eq(x, y), eq(x, -y)),
    (~(p & q), p),
]


@pytest.mark.parametrize(("s", "t"), SAME)
def test_same(s, t):
    assert normal(s) is normal(term(t))


@pytest.mark.parametrize(("s", "t"), DIFFERENT)
def test_different(s, t):
    assert normal(s) is not normal(term(t))


def test_forms():
    assert [normal(t) for t in (x + 0, x * 1, Num(1), x - x, Num(-2), x + x)] == [
        x,
        x,
        Num(1),
        Num(0),
        Num(-2),
        2 * x,
    ]
    assert [normal(t) for t in (x >= 0, x < 0, ~TRUE, ~FALSE, ~p)] == [x >= 0, ~(x >= 0), FALSE, TRUE, ~p]
    assert [normal(t) for t in (eq(x, 0), abs(-x), ITE(p, 1, 0), 1 / x)] == [
        eq(0, x),
        abs(x),
        ITE(p, 1, 0),
        INVERSE(x),
    ]
    assert normal(add(i, f(i))) is add(i, f(i)) and normal(add(i, 1)) is add(i, 1)
    assert dict(polynomial(3 * x * x + 2)) == {(x, x): 3, (): 2} and not polynomial(Num(0))
    assert from_polynomial({(x,): Fraction(2)}) is 2 * x


@pytest.mark.parametrize(
    "t",
    [
        below(n, x, below(x, y, u(x * y))),
        below(n, z, below(m, x, below(x + z, y, u(x * y * z)))),
        add(i, below(f(i), y, u(y))),
        below(real_stem, x, below(Var("#'"), y, u(x * y))),
        add(i, below(real_stem, x, u(x * f(i)))),
        below(real_stem, x, add(i, u(x * f(i)))),
    ],
)
def test_sums_neither_free_an_index_nor_capture_a_length(t):
    assert normal(t).free == t.free
    renaming = {old: Var(f"{old.name}2", old.sort) for old in t.free}
    assert normal(substitute(normal(t), renaming)) is normal(substitute(t, renaming))


@pytest.mark.parametrize(
    "body",
    [
        h(i, j) * h(j, k) * f(k),
        h(i, j) * h(j, k) * h(k, i) * g(i),
        abs(f(i) - 2 * g(j)) * h(j, k) * h(i, k),
        ITE(eq(i, j), 1, 0) * h(j, k) * h(i, k) * f(i),
        EXP(h(i, j) + h(j, k) * g(k)),
        bind("max", [a], w(i, a) * w(j, a) * w(j, a) + w(k, a)),
    ],
)
def test_the_order_of_sums_does_not_matter(body):
    assert len({normal(add(*order, body)) for order in permutations([i, j, k])}) == 1


def test_the_trace_of_a_product_commutes_whatever_the_names():
    for M, N in permutations(variables("A B C G K M N P Q R W", h.sort), 2):
        assert normal(add(i, j, M(i, j) * N(j, i))) is normal(add(j, i, M(i, j) * N(j, i)))


def test_indices_with_the_same_part_are_told_apart_by_their_neighbours():
    indices = variables("a b c d e", K)
    path = f(indices[0]) * g(indices[-1])
    for here, there in pairwise(indices):
        path *= h(here, there)
    assert len({normal(add(*order, path)) for order in permutations(indices)}) == 1


def test_a_variable_with_the_name_of_an_operation_is_not_that_operation():
    assert normal(Var("add", function(REAL, REAL, REAL))(x, y)) is not normal(x + y)


def test_high_powers_stay_atoms():
    assert dict(polynomial(x**33)) == {(x**33,): 1}


many = sum(Var(f"x{index}") for index in range(230))


@pytest.mark.parametrize("t", [many * many, (x**32) ** 4 * x + 1, ((Num(2**12) ** 32) ** 32 + x) * y])
def test_a_huge_expansion_is_refused(t):
    with pytest.raises(KernelError, match="too large"):
        normal(t)
