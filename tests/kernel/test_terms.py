"""Terms are well sorted, unique, immutable, and safe from capture."""

import pickle
from fractions import Fraction

import pytest

from fqi_verify.kernel import (
    ABS,
    ADD,
    AND,
    BOOL,
    IMPLIES,
    INVERSE,
    ITE,
    LE,
    LT,
    MUL,
    NOT,
    OR,
    POWER,
    RANGE_SUM,
    REAL,
    TRUE,
    App,
    Bound,
    Defined,
    KernelError,
    Lam,
    Num,
    Primitive,
    Var,
    abstract,
    argmax,
    bind,
    choose,
    conjunction,
    eq,
    exists,
    finite,
    forall,
    function,
    joined,
    lam,
    maximum,
    operands,
    range_sum,
    substitute,
    temporary,
    total,
    unfold,
    unused,
    variables,
)

K, L = finite("K"), finite("L")
x, y, z = variables("x y z")
p, q = variables("p q", BOOL)
i, j = variables("i j", K)
f, h = Var("f", function(K, REAL)), Var("h", function(K, K, REAL))
u = Var("u", function(REAL, REAL))


def test_sorts():
    sort = function(K, function(L, REAL), BOOL)
    assert (sort.axes, sort.result) == ((K, function(L, REAL)), BOOL)
    assert repr(sort) == "(K -> ((L -> Real) -> Bool))"
    assert [X.is_finite for X in (K, REAL, BOOL, function(K, K))] == [True, False, False, False]
    assert function(K) == K and K.axes == ()


@pytest.mark.parametrize(
    "build",
    [
        lambda: finite("Real"),
        lambda: finite("Bool"),
        lambda: Num(0.5),
        lambda: x + 0.1,
        lambda: x + p,
        lambda: p & x,
        lambda: x(y),
        lambda: f(x),
        lambda: f(i, i),
        lambda: f(Var("i", L)),
        lambda: abstract([x], 0)(i),
        lambda: eq(x, i),
        lambda: Bound(-1, REAL),
        lambda: Lam(K, Bound(0, REAL)),
        lambda: Lam(K, Lam(REAL, Bound(0, REAL) + Bound(1, REAL))),
        lambda: Lam(K, Bound(0, function(K, REAL))(i)),
        lambda: App(f, ()),
        lambda: App(h(i), (j,)),
        lambda: App(abstract([x], x + 1), (y,)),
        lambda: Primitive("sin"),
        lambda: Primitive("add", K),
        lambda: Primitive("eq", f.sort),
        *(
            lambda name=name, X=X: Primitive(name, X)
            for name in ("sum", "max", "argmax")
            for X in (REAL, BOOL, f.sort)
        ),
        lambda: Defined("open", x + 1),
        lambda: Defined("loose", Bound(0, REAL)),
        lambda: abstract([x], Bound(0, REAL)),
        lambda: substitute(x, {x: i}),
        lambda: substitute(x, {x: Bound(0, REAL)}),
        lambda: substitute(x + Bound(0, REAL), {x: y}),
        lambda: substitute(x + y, {x: z, y: Bound(0, REAL)}),
        lambda: bool(p),
    ],
)
def test_what_is_ill_formed_is_refused(build):
    with pytest.raises(KernelError):
        build()


def test_operators():
    built = [x + y, 1 + x, x * y, 2 * x, -x, -Num(2), x - y, 1 - x, x / y, 1 / x, x**y, abs(x)]
    assert built == [
        *[ADD(x, y), ADD(1, x), MUL(x, y), MUL(2, x), MUL(-1, x), Num(-2), ADD(x, MUL(-1, y))],
        *[ADD(1, MUL(-1, x)), MUL(x, INVERSE(y)), MUL(1, INVERSE(x)), POWER(x, y), ABS(x)],
    ]
    assert [x <= y, x >= y, x < y, x > y] == [LE(x, y), LE(y, x), LT(x, y), LT(y, x)]
    assert [p & q, p | q, ~p, p >> q] == [AND(p, q), OR(p, q), NOT(p), IMPLIES(p, q)]


def test_equal_terms_are_one_object():
    assert Num(2) is Num(Fraction(4, 2)) and Num(2).value == 2 and type(Num(7).value) is Fraction
    assert bind("sum", [i], h(i, i)) is bind("sum", [j], h(j, j))
    assert h(i)(j) is h(i, j)
    assert Var("x", K) is not x and Bound(0, K) is not Bound(0, REAL)
    assert Defined("c", Num(1)) is not Defined("c", Num(2))
    t = Defined("twice", abstract([x], x * 2))(bind("sum", [i], h(i, i)))
    assert pickle.loads(pickle.dumps(t)) is t


def test_a_term_is_immutable():
    with pytest.raises(AttributeError):
        x.name = "y"


def test_what_a_term_knows_of_itself():
    t = bind("sum", [i], h(i, j) * x)
    body = t.args[0].body
    assert (t.free, t.loose, body.loose, x.free) == ({h, j, x}, 0, 1, {x})
    assert (x.height, (x + y).height, t.height) == (1, 2, 5)
    assert [Bound(2, K).loose, Lam(K, Bound(2, K)).loose, Lam(K, x).loose] == [3, 2, 0]
    assert len({hash(t) for t in (x, y, Var("x", K), x + y, y + x, Num(1), Num(Fraction(1, 2)))}) == 7


def test_application_reduces_and_abstraction_contracts():
    assert abstract([x, y], x - y)(y, x) is y - x
    assert abstract([x, y], x - y)(z) is abstract([y], z - y)
    assert abstract([i], f(i)) is f and abstract([i, j], h(i, j)) is h
    assert abstract([j], h(i, j)) is h(i)
    assert isinstance(abstract([i], h(i, i)), Lam) and isinstance(abstract([i], h(i, j)), Lam)
    assert abstract([i, j], h(j, i))(i, j) is h(j, i)
    assert abstract([i], total([K], lambda b: h(i, b)))(j) is Primitive("sum", K)(h(j))
    assert substitute(bind("sum", [i, j], f(i) * u(f(j))), {u: abstract([x], x)}) is bind(
        "sum", [i, j], f(i) * f(j)
    )
    swapped = abstract([h], bind("sum", [i, j], h(j, i)))
    assert swapped(abstract([i, j], h(j, i))) is bind("sum", [i, j], h(i, j))
    assert abstract([x], u)(y, z) is u(z)


def test_substitution_captures_nothing():
    assert substitute(bind("sum", [i], h(i, j)), {j: i}) is bind("sum", [j], h(j, i))
    assert substitute(x - y, {x: y, y: x}) is y - x
    assert substitute(bind("sum", [i], f(i)), {i: j}) is bind("sum", [i], f(i))
    inner = abstract([x], bind("forall", [y], x <= y))
    property_ = Var("property", function(REAL, BOOL))
    found = substitute(bind("forall", [y, z], property_(y) | property_(z)), {property_: inner})
    assert found is bind("forall", [x, z], bind("forall", [y], x <= y) | bind("forall", [y], z <= y))


def test_a_substitution_depends_on_its_own_values_only():
    assert substitute(x, {y: i}) is x
    assert [substitute(u(x) + y, {x: value}) for value in (z, y, z)] == [u(z) + y, u(y) + y, u(z) + y]
    assert substitute(u(x) + y, {x: z, y: x}) is u(z) + x


def test_outer_variables_keep_their_binders_when_an_inner_one_goes():
    g = Var("g", function(REAL, function(REAL, REAL), REAL))
    t = bind("forall", [y, z], g(z, abstract([x], x * y + z)) <= 0)
    found = substitute(t, {g: abstract([x, u], bind("sum", [i], u(f(i) + x)))})
    assert found is bind("forall", [y, z], bind("sum", [i], (f(i) + z) * y + z) <= 0)


def test_contraction_under_a_binder_renumbers_the_variables_outside_it():
    c = Var("c", function(K, K, K, REAL))
    k = Var("k", K)
    assert bind("max", [i, j], bind("sum", [k], c(i, j, k))).args[0](j).args[0](i).args[0] is c(j, i)
    t = bind("max", [i, j], bind("sum", [k], u(c(i, j, k))))
    assert substitute(t, {u: abstract([x], x)}) is bind("max", [i, j], bind("sum", [k], c(i, j, k)))


def test_fresh_variables():
    assert unused(K, [Var("#"), Var("#'", L), x]) is Var("#''", K)
    assert unused(K, [y], "x") is Var("x", K)
    assert temporary(K) is not temporary(K)


def test_unfolding_stops_at_the_head():
    twice = Defined("twice", abstract([x], x * 2))
    again = Defined("again", twice)
    assert unfold(again(twice(y))) is twice(y) * 2
    assert unfold(Defined("one", Num(1))) is Num(1)


def test_notation():
    assert forall([K, REAL], lambda a, b: f(a) <= b) is bind("forall", [i], bind("forall", [x], f(i) <= x))
    assert total([K], f) is Primitive("sum", K)(f) and maximum([K], f) is Primitive("max", K)(f)
    assert exists([K], lambda a: f(a) <= 0) is ~bind("forall", [i], ~(f(i) <= 0))
    assert range_sum(x, lambda n: u(n)) is RANGE_SUM(x, u)
    assert argmax(f) is Primitive("argmax", K)(f) and argmax(f).sort == K
    assert lam([K, K], lambda a, b: h(b, a)) is abstract([i, j], h(j, i))
    assert eq(f, h(j)) is bind("forall", [i], Primitive("eq")(f(i), h(j, i)))
    assert conjunction([p & TRUE, q, p]) is p & q and conjunction([]) is TRUE and conjunction([p]) is p
    assert operands(ADD, joined(ADD, [x, y, z, x * y], Num(0))) == [x, y, z, x * y]
    assert joined(ADD, [x] * 1024, Num(0)).height == 11


def test_text():
    t = bind("forall", [i, j], ((h(i, j) + Fraction(1, 2) <= x) & p) >> ~eq(i, j))
    assert repr(t) == "forall((_0: forall((_1: ((((h(_0, _1) + 1/2) <= x) and p) => not((_0 == _1)))))))"
    assert repr(ADD(x)) == "add(x)" and repr(Var("add", ADD.sort)(x, y)) == "add(x, y)"
    deep, nested = x, x
    for _ in range(20):
        deep, nested = u(deep), Lam(K, nested)
    assert repr(deep) == "u(" * 14 + "..." + ")" * 14 and repr(nested).count(":") == 14


def test_terms_with_one_digest_stay_apart():
    names = "plumless", "buckeroo"  # they have one CRC
    (a, b), (f, g) = ([Var(name, sort) for name in names] for sort in (REAL, function(REAL, REAL)))
    built = [(head, x) for head in (f, g) for x in (a, b)]
    applications = [head(x) for head, x in built]
    assert len({t.digest for t in applications}) == 1
    for (head, x), t in zip(built, applications, strict=True):
        assert t.head is head and t.args[0] is x
        assert head(x) is t


def test_a_choice_has_the_sort_that_it_is_made_from():
    assert choose(REAL, lambda t: t > 0) is Primitive("choose")(lam([REAL], lambda t: t > 0))


def test_the_arguments_of_an_application_cannot_change():
    with pytest.raises(KernelError, match="malformed"):
        App(ABS, [Var("never applied before")])


def test_every_use_of_a_bound_variable_must_have_its_sort():
    wrong, other = ITE(Bound(0, BOOL), 1, 0), Bound(1, REAL)
    for body in (wrong + other, other + wrong, wrong + Bound(0, REAL), Bound(0, REAL) + wrong):
        with pytest.raises(KernelError, match="another sort"):
            Lam(REAL, body)


def test_an_inner_bound_variable_is_not_an_outer_one():
    inner = Lam(BOOL, ITE(Bound(0, BOOL), Bound(1, REAL), 0))
    assert inner.indices == {(0, REAL)}
    assert Lam(REAL, inner).indices == Num(1).indices == frozenset()
