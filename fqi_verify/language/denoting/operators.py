"""Arithmetic, comparison, choice and indexing, each with its condition of definedness."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction

from fqi_verify.kernel import (
    FALSE,
    INVERSE,
    ITE,
    NAT,
    REAL,
    SQRT,
    TRUE,
    Num,
    Term,
    argmax,
    eq,
    lam,
    normal,
    temporary,
)
from fqi_verify.language import shapes
from fqi_verify.language.denoting.values import (
    Refusal,
    Truth,
    Value,
    alike,
    both,
    common_axes,
    describe,
    negated,
    pointwise,
    provided,
    spread,
    truth_of,
    widest_axes,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from fqi_verify.language.sorts import MODEL

MAX_BITS = 4000
MAX_EXPONENT = 10_000

_TOO_LARGE = f"this number is past the limit of {MAX_BITS * 3 // 10} digits."


def literal(value: Fraction, defined: Term = TRUE) -> Value:
    if _bits(value) > MAX_BITS:
        raise Refusal(_TOO_LARGE)
    return Value.number(Num(value), defined)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def decided(condition: Term, *about: Term) -> Term:
    """A comparison of plain numbers as `true` or `false`, and any other as it is."""
    return normal(condition) if all(isinstance(t, Num) for t in about) else condition


def _usable(*values: Value) -> Term:
    return both(*(p for value in values for p in (value.defined, value.finite)))


def _ring(operation: Callable[..., Term | Fraction], keeps_sign: bool) -> Callable[[Value, Value], Value]:
    def apply(x: Value, y: Value) -> Value:
        numbers = isinstance(x.term, Num) and isinstance(y.term, Num)
        result = operation(*(v.term.value if numbers and isinstance(v.term, Num) else v.term for v in (x, y)))
        if isinstance(result, Fraction):
            return literal(result, _usable(x, y))
        natural = keeps_sign and x.natural and y.natural
        return Value(result, _usable(x, y), natural=natural, integer=x.integer and y.integer)

    return apply


add = _ring(lambda x, y: x + y, True)
subtract = _ring(lambda x, y: x - y, False)
multiply = _ring(lambda x, y: x * y, True)


def negate(x: Value) -> Value:
    if isinstance(x.term, Num):
        return literal(-x.term.value, _usable(x))
    return Value(-x.term, _usable(x), integer=x.integer)


def divide(x: Value, y: Value) -> Value:
    defined = both(_usable(x, y), decided(~eq(y.term, 0), y.term))
    if isinstance(x.term, Num) and isinstance(y.term, Num) and y.term.value:
        return literal(x.term.value / y.term.value, defined)
    return Value(x.term / y.term, defined)


def square_root(x: Value) -> Value:
    return Value(SQRT(x.term), both(_usable(x), TRUE if x.natural else decided(x.term >= 0, x.term)))


def power(x: Value, y: Value) -> Value:
    base, defined = x.term, _usable(x, y)
    if not isinstance(y.term, Num):
        whole = NAT(y.term) | (~eq(base, 0) & NAT(-y.term))
        anywhere = y.natural or decided(base > 0, base) is TRUE
        allowed = TRUE if anywhere else (base > 0) | whole | (eq(base, 0) & (y.term > 0))
        return _raised(x, y, both(defined, allowed))
    n = y.term.value
    if abs(n) > MAX_EXPONENT:
        raise Refusal(f"this exponent is past the limit of {MAX_EXPONENT:,}.")
    if n == Fraction(1, 2):
        return square_root(x).given(defined)
    if n.denominator != 1:
        return Value(base**n, both(defined, decided(base >= 0 if n > 0 else base > 0, base)))
    if isinstance(base, Num) and (base.value or n >= 0):
        if (_bits(base.value) - 1) * abs(n) > MAX_BITS:
            raise Refusal(_TOO_LARGE)
        return literal(base.value ** int(n), defined)
    if n < 0:
        return Value(INVERSE(base) ** -n, both(defined, decided(~eq(base, 0), base)))
    return _raised(x, y, defined)


def _raised(x: Value, y: Value, defined: Term) -> Value:
    return Value(x.term**y.term, defined, natural=x.natural and y.natural, integer=x.integer and y.natural)


def contract(left: Value, right: Value, needed: Callable[[Value, Value], Term]) -> Value:
    """left @ right: the sum over the last axis of `left` and the first of `right`.

    Under a distribution, `needed` says where `right` must be defined.
    """
    if not (left.is_numeric and left.axes):
        raise Refusal(f"the left of @ is {describe(left)}, but a function such as P is needed.")
    if right.is_numeric and right.axes and right.axes[0] != left.axes[-1]:
        raise Refusal(
            f"@ sums over the last index of its left, in {left.axes[-1]}, and the first of its right, in "
            f"{right.axes[0]}. These must be one set."
        )
    if right.is_numeric and right.axes[1:]:
        rank = len(left.axes) - 1

        def entry(*x: Term) -> Value:
            return contract(left, spread(right.axes[:1], lambda t: right.at(t, *x[rank:])), needed).at(
                *x[:rank]
            )

        return spread((*left.axes[:-1], *right.axes[1:]), entry)
    right = right.extended(left.axes[-1:])
    times = shapes.about(left.axes).get("times")
    product = defs.DEFINITIONS[times](left.term, right.term) if times else None

    def at(*x: Term) -> Value:
        row = spread(left.axes[-1:], lambda t: left.at(*x, t))
        value = defs.expect(row.term, right.term) if product is None else product(*x)
        return Value(value, both(row.usable(), needed(row, right) if left.mass_axes == 1 else right.usable()))

    return spread(left.axes[:-1], at)


def transpose(M: Value, *, before_product: bool) -> Value:
    """M.T, where a vector is its own transpose on the left of @."""
    if M.is_numeric and len(M.axes) == 1:
        if before_product:
            return M
        raise Refusal("a vector is neither a row nor a column. Write u @ v, or outer(u, v) for the matrix.")
    if not M.is_numeric or len(M.axes) != 2:
        raise Refusal(f"this is {describe(M)}, but only a matrix or an {MODEL} has .T.")
    return spread(M.axes[::-1], lambda j, i: M.at(i, j))


ARITHMETIC: Mapping[type[ast.operator], Callable[[Value, Value], Value]] = {
    ast.Add: add,
    ast.Sub: subtract,
    ast.Mult: multiply,
    ast.Div: divide,
    ast.Pow: power,
}


def _at_most(x: Value, y: Value) -> Term:
    return provided(y.finite, both(x.finite, x.term <= y.term))


def _less(x: Value, y: Value) -> Term:
    return both(x.finite, provided(y.finite, x.term < y.term))


def _equal(x: Value, y: Value) -> Term:
    alike = provided(x.finite, y.finite), provided(y.finite, x.finite)
    if TRUE in (x.finite, y.finite):
        return both(*alike, eq(x.term, y.term))
    return both(*alike, x.finite >> eq(x.term, y.term))


ORDER: Mapping[type[ast.cmpop], Callable[[Value, Value], Term]] = {
    ast.LtE: _at_most,
    ast.Lt: _less,
    ast.GtE: lambda x, y: _at_most(y, x),
    ast.Gt: lambda x, y: _less(y, x),
    ast.Eq: _equal,
}


def _related(relation: type[ast.cmpop], x: Value, y: Value) -> Term:
    if x.is_boolean:
        p, q = truth_of(x).plain, truth_of(y).plain
        return both(p >> q if relation is not ast.GtE else TRUE, q >> p if relation is not ast.LtE else TRUE)
    if x.term.sort.is_finite and relation is not ast.Eq:
        x, y = (Value(symbols.position(side.term.sort)(side.term)) for side in (x, y))
    return ORDER[relation](x, y)


def compare(relation: type[ast.cmpop], left: Value, right: Value) -> Truth:
    """A comparison at every point: of numbers, of elements in the order of their set, or of subsets."""
    left, right = alike(left, right)
    if left.is_boolean and right.is_boolean and left.axes == right.axes:
        if relation not in (ast.Eq, ast.LtE, ast.GtE):
            raise Refusal("subsets compare by ==, !=, and <= or >= for inclusion.")
    elif (results := {side.term.sort.result for side in (left, right)}) == {REAL}:
        common_axes(left, right)
    elif len(results) > 1:
        raise Refusal(f"{describe(left)} and {describe(right)} cannot be compared. Elements are not numbers.")

    def locally(*point: Term) -> Truth:
        x, y = (side.at(*point[: len(side.axes)]) for side in (left, right))
        return Truth.of(_related(relation, x, y), both(x.defined, y.defined))

    point = [temporary(axis) for axis in widest_axes(left, right)]
    whole = locally(*point).throughout(point)
    is_of_sets = left.is_boolean and right.is_boolean  # which are compared as wholes
    return replace(whole, compared=(left, right), locally=locally) if point and not is_of_sets else whole


def extreme(largest: bool, x: Value, y: Value) -> Value:
    """The larger or the smaller of two numbers, either of which may be infinite."""
    if largest:
        value, finite = defs.larger(x.term, y.term), both(x.finite, y.finite)
    else:
        value, finite = defs.smaller(x.term, y.term), provided(negated(x.finite), y.finite)
        for infinite, other in ((x, y), (y, x)):
            value = value if infinite.finite is TRUE else ITE(infinite.finite, value, other.term)
    natural, integer = x.natural and y.natural, x.integer and y.integer
    return Value(value, both(x.defined, y.defined), finite, natural=natural, integer=integer)


def choose(test: Truth, yes: Value, no: Value) -> Value:
    """yes if test else no"""

    def either(p: Term, q: Term) -> Term:
        return both(provided(test.plain, p), provided(negated(test.plain), q))

    def pick(x: Value, y: Value) -> Value:
        if x.term.sort == REAL:
            value = ITE(test.plain, x.term, y.term)
        else:
            value = argmax(lam([x.term.sort], lambda z: ITE(either(eq(z, x.term), eq(z, y.term)), 1, 0)))
        defined, finite = both(test.defined, either(x.defined, y.defined)), either(x.finite, y.finite)
        whole = {"natural": x.natural and y.natural, "integer": x.integer and y.integer}
        return Value(value, defined, finite, 0, **whole, is_boolean=x.is_boolean)

    is_same_sort = (yes.term.sort, yes.is_boolean) == (no.term.sort, no.is_boolean)
    if is_same_sort and yes.is_table and not yes.is_numeric:
        return spread(yes.axes, lambda *x: pick(yes.at(*x), no.at(*x)))
    same_mass = yes.mass_axes == no.mass_axes and yes.axes == no.axes
    return replace(pointwise(pick, yes, no), mass_axes=yes.mass_axes * same_mass)


def choose_at_each_point(test: Truth, yes: Value, no: Value) -> Value:
    if not test.compared:
        return choose(test, yes, no)
    axes = widest_axes(*test.compared, yes, no)
    return spread(axes, lambda *x: choose(test.at(*x), *(v.at(*x[: len(v.axes)]) for v in (yes, no))))


def is_natural(x: Value) -> Term:
    """The condition that a number is defined and one of 0, 1, 2, ..."""
    if isinstance(x.term, Num):
        return _usable(x) if Value.number(x.term).natural else FALSE
    return both(_usable(x), TRUE if x.natural else NAT(x.term))


def is_integer(x: Value) -> Term:
    if isinstance(x.term, Num):
        return _usable(x) if Value.number(x.term).integer else FALSE
    return both(_usable(x), TRUE if x.integer else NAT(x.term) | NAT(-x.term))


def index(function: Value, at: Value) -> Value:
    """function[at]"""
    if not function.axes or function.is_class:
        raise Refusal(f"{describe(function)} takes no further index.")
    axis = function.axes[0]
    if at.term.sort != axis:
        wanted = describe(Value(temporary(axis)))
        raise Refusal(f"this index is {describe(at)}, but {wanted} is needed.")
    rest = spread(function.axes[1:], lambda *x: function.at(at.term, *x))
    mass_axes = function.mass_axes if function.mass_axes <= len(rest.axes) else 0
    return replace(rest, mass_axes=mass_axes).given(is_natural(at) if axis == REAL else at.defined)
