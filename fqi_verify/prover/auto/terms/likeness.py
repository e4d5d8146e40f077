"""Two cheap views of a term as it was written, which spare matching the cost of normal forms."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any

from fqi_verify.kernel import (
    INVERSE,
    REAL,
    App,
    Bound,
    Defined,
    Lam,
    Monomial,
    Num,
    Polynomial,
    Primitive,
    Sort,
    Term,
    Var,
    from_polynomial,
    function,
    normal,
)
from fqi_verify.kernel.normal import MAX_POWER, times
from fqi_verify.prover.auto.terms.words import is_arithmetic

PRIME = 2**61 - 1

Value = Any  # a residue, or a function from values to values


def _mix(*parts: int) -> int:
    return hash(parts) % PRIME


def _opaque(seed: int, sort: Sort) -> Value:
    """A value that depends on nothing but the seed and its arguments."""
    if not sort.parts:
        return seed
    return lambda x: _opaque(_mix(seed, _residue(x, sort.parts[0])), sort.parts[1])


@cache
def _point(sort: Sort) -> list[Value]:
    return [_opaque(Bound(n * (not X.is_finite), X).digest % PRIME, X) for n, X in enumerate(sort.axes)]


def _residue(value: Value, sort: Sort) -> int:
    for x in _point(sort):
        value = value(x)
    return int(value)


def _power(x: int, n: int) -> int:
    return pow(x, n, PRIME) if n <= MAX_POWER else _mix(1, x, n)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": lambda x: lambda y: (x + y) % PRIME,
    "mul": lambda x: lambda y: x * y % PRIME,
    "power": lambda x: lambda n: _power(x, n),
    "inverse": lambda x: x and pow(x, -1, PRIME),
    "abs": lambda x: _mix(2, x * x % PRIME),
    "le": lambda x: lambda y: _mix(3, (y - x) % PRIME),
    "lt": lambda x: lambda y: (1 - _mix(3, (x - y) % PRIME)) % PRIME,
    "eq": lambda x: lambda y: _mix(4, (x - y) ** 2 % PRIME),
    "not": lambda p: (1 - p) % PRIME,
    "ite": lambda p: lambda x: lambda y: (y + p * (x - y)) % PRIME,
}


@cache
def _closed_value(t: Term) -> Value:
    match t:
        case Num(value):
            return value.numerator * pow(value.denominator, PRIME - 2, PRIME) % PRIME
        case Defined(_, body):
            return _closed_value(body)
        case Primitive("sum", over):
            summand = function(over, REAL)
            return lambda f: t.digest * _residue(f, summand) % PRIME
        case Primitive("range_sum"):
            return lambda n: lambda f: _mix(5, n) * _residue(f, function(REAL, REAL)) % PRIME
        case Primitive(name) if name in _OPERATIONS:
            return _OPERATIONS[name]
        case App() | Lam():
            return _compound(t, ())
    return _opaque(t.digest % PRIME, t.sort)


@lru_cache(maxsize=2**15)
def _compound(t: App | Lam, bound: tuple[Value, ...]) -> Value:
    if isinstance(t, Lam):
        return lambda x: _value(t.body, (x, *bound))
    value = _value(t.head, bound)
    for argument in t.args:
        value = value(_value(argument, bound))
    return value


def _value(t: Term, bound: tuple[Value, ...]) -> Value:
    if not t.loose:
        return _closed_value(t)
    if isinstance(t, Bound):
        return bound[t.index]
    assert isinstance(t, App | Lam)
    return _compound(t, bound[: t.loose])


@cache
def fingerprint(t: Term) -> int:
    """A number that terms with one normal form share, and others hardly ever.

    It is the value of the term modulo a prime, where each finite sort has one element, and each operation
    that normal forms leave alone is a hash function.
    """
    return _residue(_closed_value(t), t.sort)


def is_same(a: Term, b: Term) -> bool:
    """A guess. It takes x / x for 1, and a matrix under two binders for its transpose."""
    return a is b or (a.sort == b.sort and fingerprint(a) == fingerprint(b))


def is_equal(a: Term, b: Term) -> bool:
    """Whether the kernel takes one for the other. A plan may rest on this."""
    return a is b or (is_same(a, b) and normal(a) is normal(b))


@cache
def surface(t: Term) -> Polynomial:
    """A real term as a polynomial in the words and variables that it was written with."""
    match t:
        case Num(value):
            return {(): value} if value else {}
        case App(Primitive("add"), (a, b)):
            total: dict[Monomial, Fraction] = dict(surface(a))
            for m, c in surface(b).items():
                total[m] = total.get(m, 0) + c
            return {m: c for m, c in total.items() if c}
        case App(Primitive("mul"), (a, b)):
            return times(surface(a), surface(b))
        case App(Primitive("power"), (a, Num(n))) if is_arithmetic(t) and n <= MAX_POWER:
            return reduce(times, [surface(a)] * int(n), {(): Fraction(1)})
        case App(Primitive("inverse"), (Num(value),)):
            return {(): 1 / value} if value else {}
        case App(Primitive("inverse"), (App(Primitive("mul"), (a, b)),)):
            return surface(INVERSE(a) * INVERSE(b))
        case App(Primitive("inverse"), (App(Primitive("power"), (a, n)) as power,)) if is_arithmetic(power):
            return surface(INVERSE(a) ** n)
    return {(t,): Fraction(1)}


def line(t: Term, x: Var) -> tuple[Term, Term] | None:
    """(a, b), if t was written as a * x + b."""
    parts = surface(t)
    rest = {m: c for m, c in parts.items() if x not in m}
    slope = {tuple(y for y in m if y is not x): c for m, c in parts.items() if m.count(x) == 1}
    a, b = from_polynomial(slope), from_polynomial(rest)
    return (a, b) if len(rest) + len(slope) == len(parts) and x not in a.free | b.free else None
