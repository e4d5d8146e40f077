"""Normal forms. Two terms with the same normal form have the same value.

Definitions are unfolded, and a real term becomes a polynomial in atoms. Only these laws are used:

- the ring laws, and natural powers as repeated products;
- a sum is linear, and sums commute unless the length of one depends on the index of another;
- 1/(xy) = (1/x)(1/y) and 1/(1/x) = x, which hold everywhere since 1/0 = 0;
- |-x| = |x|;
- ite(c, x, y) = y + [c](x - y), where the indicator [c] is ite(c, 1, 0), and [not c] = 1 - [c];
- a comparison is a comparison of the difference with 0, and x < y is not y <= x.

The orders chosen below affect only which equal terms are recognised, never soundness.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache, lru_cache, reduce
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from fqi_verify.kernel.notation import bind, joined, operands
from fqi_verify.kernel.sorts import BOOL, REAL, KernelError
from fqi_verify.kernel.terms import (
    ABS,
    ADD,
    FALSE,
    INVERSE,
    ITE,
    LE,
    MUL,
    NOT,
    RANGE_SUM,
    TRUE,
    App,
    Bound,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    substitute,
    unfold,
    unused,
)

Monomial = tuple[Term, ...]  # atoms in a fixed order, with repeats
Polynomial = Mapping[Monomial, Fraction]

MAX_POWER, MAX_DEGREE, MAX_PRODUCTS, MAX_BITS = 32, 128, 50_000, 12_000

_ONE = Fraction(1)
_by_digest = attrgetter("digest")


def _read(t: Term) -> tuple[Any, ...]:
    """The name of the primitive that a term applies, and its arguments. Empty for any other term."""
    return (t.head.name, *t.args) if type(t) is App and type(t.head) is Primitive else ()


@cache
def normal(t: Term) -> Term:
    """The normal form of a term of any sort."""
    if t.sort == REAL:
        return from_polynomial(polynomial(t))
    if t.sort.parts:
        x = unused(t.sort.parts[0], t.free)
        return abstract([x], normal(t(x)))
    match _read(t := unfold(t)):
        case "le", a, b:
            gap = normal(b - a)
            return (TRUE if gap.value >= 0 else FALSE) if isinstance(gap, Num) else LE(0, gap)
        case "lt", a, b:
            return normal(~(b <= a))
        case "eq", a, b:
            over = a.sort
            a, b = (Num(0), _unsigned(b - a)) if over == REAL else sorted(map(normal, (a, b)), key=_by_digest)
            return TRUE if a is b else FALSE if isinstance(b, Num) else Primitive("eq", over)(a, b)
        case "not", a:
            a = normal(a)
            if isinstance(a, App) and a.head is NOT:
                return a.args[0]
            return FALSE if a is TRUE else TRUE if a is FALSE else ~a
    return _atom(t)


def _atom(t: Term) -> Term:
    return t.head(*map(normal, t.args)) if isinstance(t, App) else t


@cache
def polynomial(t: Term) -> Polynomial:
    """A real term as a polynomial in atoms that are in normal form."""
    return MappingProxyType(dict(_expand(unfold(t))))


def _expand(t: Term) -> Polynomial:
    if type(t) is Num:
        return {(): t.value} if t.value else {}
    match _read(t):
        case "add", a, b:
            return collect([*polynomial(a).items(), *polynomial(b).items()])
        case "mul", a, b:
            return times(polynomial(a), polynomial(b))
        case "power", a, b if (n := _small_natural(b)) is not None:
            return reduce(times, [polynomial(a)] * n, {(): _ONE})
        case "inverse", a:
            return _inverse(a)
        case "abs", a:
            a = _unsigned(a)
            return polynomial(a) if isinstance(a, Num) else {(ABS(a),): _ONE}
        case "ite", condition, a, b:
            jump = times(_indicator(normal(condition)), polynomial(a - b))
            return collect([*polynomial(b).items(), *jump.items()])
        case "sum", f:
            return _sum(unused(f.sort.parts[0], t.free), None, f)
        case "range_sum", n, f:
            return _sum(unused(REAL, t.free), normal(n), f)
    return {(_atom(t),): _ONE}


def from_polynomial(p: Polynomial) -> Term:
    return joined(ADD, [_multiple(Num(p[m]), m) for m in sorted(p, key=hash)], Num(0))


@cache
def _multiple(c: Num, m: Monomial) -> Term:
    return joined(MUL, m if c.value == 1 else (c, *m), Num(1))


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) * len(q) > MAX_PRODUCTS:
        raise KernelError("a product is too large to expand")
    product = collect([(_monomial(m + n), _product(c, d)) for m, c in p.items() for n, d in q.items()])
    if any(len(m) > MAX_DEGREE or abs(c.numerator * c.denominator) >> MAX_BITS for m, c in product.items()):
        raise KernelError("a product is too large to expand")
    return product


def _product(c: Fraction, d: Fraction) -> Fraction:
    return d if c is _ONE else c if d is _ONE else c * d


def _monomial(atoms: Iterable[Term]) -> Monomial:
    return tuple(sorted(atoms, key=_by_digest))


def collect(parts: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    result: dict[Monomial, Fraction] = {}
    for m, c in parts:
        result[m] = result[m] + c if m in result else c
    return result if all(result.values()) else {m: c for m, c in result.items() if c}


def _small_natural(t: Term) -> int | None:
    n = normal(t)
    return int(n.value) if isinstance(n, Num) and n.value in range(MAX_POWER + 1) else None


def _unsigned(t: Term) -> Term:
    """The normal form of t or of -t: the same one for both."""
    p = polynomial(t)
    return normal(-t if p and p[min(p, key=hash)] < 0 else t)


def _indicator(condition: Term) -> Polynomial:
    if condition is TRUE or condition is FALSE:
        return {(): _ONE} if condition is TRUE else {}
    if isinstance(condition, App) and condition.head is NOT:
        return polynomial(1 - ITE(condition.args[0], 1, 0))
    return {(ITE(condition, 1, 0),): _ONE}


def _inverse(t: Term) -> Polynomial:
    match _read(unfold(t)):
        case "mul", a, b:
            return polynomial(INVERSE(a) * INVERSE(b))
        case "power", a, b if _small_natural(b) is not None:
            return polynomial(INVERSE(a) ** b)
        case "inverse", a:
            return polynomial(a)
    match reduced := normal(t):
        case Num(value):
            return {(): 1 / value} if value else {}
        case App(Primitive("mul" | "inverse")):
            return _inverse(reduced)
    return {(INVERSE(reduced),): _ONE}


def _sum(x: Var, length: Term | None, f: Term) -> Polynomial:
    """The sum of f(x) over the sort of x, or over the naturals below `length`."""

    def summed(m: Monomial) -> Monomial:
        inside = tuple(atom for atom in m if x in atom.free)
        return _monomial([*(atom for atom in m if x not in atom.free), _multiple_sum(x, length, inside)])

    return collect((summed(m), c) for m, c in polynomial(f(x)).items())


@cache
def _multiple_sum(x: Var, length: Term | None, factors: Monomial) -> Term:
    """The sum over x of a product, with the sums among its factors pulled out and all put in one order."""
    lengths: dict[Var, Term | None] = {x: length}
    outer = frozenset().union(*(t.free for t in (*factors, length) if t is not None)) - {x}
    pending, flat = list(factors), []
    while pending:
        match _read(factor := pending.pop()):
            case "sum", f:
                length = None
            case "range_sum", length, f if length.free.isdisjoint(lengths):
                pass
            case _:
                flat.append(factor)
                continue
        y = unused(f.sort.parts[0], [*outer, *lengths])
        lengths[y] = length
        pending += operands(MUL, f(y))
    renamed: dict[Var, Var] = {}
    for y in _order(lengths, flat):
        renamed[y] = unused(y.sort, [*outer, *renamed.values()])
    result = normal(joined(MUL, [substitute(factor, renamed) for factor in flat], Num(1)))
    for old, y in reversed(renamed.items()):
        length = lengths[old]
        result = bind("sum", [y], result) if length is None else RANGE_SUM(length, abstract([y], result))
    return result


def _order(lengths: Mapping[Var, Term | None], factors: list[Term]) -> list[Var]:
    """Order the indices of a multiple sum by the part that each plays in the product, not by its name."""
    chosen: list[Var] = []
    colour = {y: hash((Bound(0, y.sort), 0 if n is None else n)) for y, n in lengths.items()}

    def shapes(y: Var, colours: Mapping[Var, int]) -> list[int]:
        marked = {**colours, y: colours[y] + 1}
        return [_shape(factor, marked) for factor in factors if y in factor.free]

    def part(y: Var, colours: Mapping[Var, int]) -> int:
        return sum(shapes(y, colours)) + colours[y]

    while len(rest := [y for y in lengths if y not in chosen]) > 1:
        role = {y: part(y, colour) for y in rest}
        while min((ties := Counter(role.values())).values()) > 1 and len(rest) > 2:
            further = {y: part(y, colour | role) for y in rest}  # by the parts of its neighbours too
            if len(set(further.values())) <= len(ties):
                break
            role = further
        chosen.append(min(rest, key=lambda y: (ties[role[y]], role[y], sorted(shapes(y, colour)))))
        colour[chosen[-1]] = len(chosen)
    return chosen + rest


def _shape(t: Term, colour: Mapping[Var, int]) -> int:
    """A hash of `t` that is blind to the names of indices and to every order that depends on them."""
    return _coloured(t, *[pair for pair in colour.items() if pair[0] in t.free])


@lru_cache(maxsize=2**15)
def _coloured(t: Term, *colours: tuple[Var, int]) -> int:
    colour = dict(colours)
    match t:
        case App(head, _) if head is ADD or head is MUL:
            shapes = sorted(_shape(part, colour) for part in operands(head, t) if not isinstance(part, Num))
            return shapes[0] if len(shapes) == 1 else hash((head, *shapes))
        case App(head, args):
            shapes = [_shape(part, colour) for part in args]
            symmetric = t.sort == BOOL and isinstance(head, Primitive)
            return hash((_shape(head, colour), *(sorted(shapes) if symmetric else shapes)))
        case Var():
            return colour.get(t, t.digest)
        case Num(value):
            return hash(abs(value))
        case Lam(_, body):
            return _shape(body, colour)
    return 0 if isinstance(t, Bound) else t.digest
