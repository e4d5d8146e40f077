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
from functools import cache, reduce
from operator import attrgetter
from types import MappingProxyType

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
_UNCOLOURED: dict[Term, int] = {}  # the shapes of terms with no index, which are the same in every sum


@cache
def normal(t: Term) -> Term:
    """The normal form of a term of any sort."""
    if t.sort == REAL:
        return from_polynomial(polynomial(t))
    if t.sort.parts:
        x = unused(t.sort.parts[0], t.free)
        return abstract([x], normal(t(x)))
    match t := unfold(t):
        case App(Primitive("le"), (a, b)):
            gap = normal(b - a)
            return (TRUE if gap.value >= 0 else FALSE) if isinstance(gap, Num) else LE(0, gap)
        case App(Primitive("lt"), (a, b)):
            return normal(~(b <= a))
        case App(Primitive("eq", over) as equal, (a, b)):
            a, b = (Num(0), _unsigned(b - a)) if over == REAL else sorted(map(normal, (a, b)), key=_by_digest)
            return TRUE if a is b else FALSE if isinstance(b, Num) else equal(a, b)
        case App(Primitive("not"), (a,)):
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
    match t:
        case Num(value):
            return {(): value} if value else {}
        case App(Primitive("add"), (a, b)):
            return collect([*polynomial(a).items(), *polynomial(b).items()])
        case App(Primitive("mul"), (a, b)):
            return times(polynomial(a), polynomial(b))
        case App(Primitive("power"), (a, b)) if (n := _small_natural(b)) is not None:
            return reduce(times, [polynomial(a)] * n, {(): _ONE})
        case App(Primitive("inverse"), (a,)):
            return _inverse(a)
        case App(Primitive("abs"), (a,)):
            a = _unsigned(a)
            return polynomial(a) if isinstance(a, Num) else {(ABS(a),): _ONE}
        case App(Primitive("ite"), (condition, a, b)):
            jump = times(_indicator(normal(condition)), polynomial(a - b))
            return collect([*polynomial(b).items(), *jump.items()])
        case App(Primitive("sum", over), (f,)):
            return _sum(unused(over, t.free), None, f)
        case App(Primitive("range_sum"), (n, f)):
            return _sum(unused(REAL, t.free), normal(n), f)
    return {(_atom(t),): _ONE}


def from_polynomial(p: Polynomial) -> Term:
    parts = [joined(MUL, m if p[m] == 1 else (Num(p[m]), *m), Num(1)) for m in sorted(p, key=hash)]
    return joined(ADD, parts, Num(0))


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) * len(q) > MAX_PRODUCTS:
        raise KernelError("a product is too large to expand")
    product = collect((_monomial(m + n), c * d) for m, c in p.items() for n, d in q.items())
    if any(len(m) > MAX_DEGREE or abs(c.numerator * c.denominator) >> MAX_BITS for m, c in product.items()):
        raise KernelError("a product is too large to expand")
    return product


def _monomial(atoms: Iterable[Term]) -> Monomial:
    return tuple(sorted(atoms, key=_by_digest))


def collect(parts: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    result: dict[Monomial, Fraction] = {}
    for m, c in parts:
        result[m] = result[m] + c if m in result else c
    return {m: c for m, c in result.items() if c}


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
    match unfold(t):
        case App(Primitive("mul"), (a, b)):
            return polynomial(INVERSE(a) * INVERSE(b))
        case App(Primitive("power"), (a, b)) if _small_natural(b) is not None:
            return polynomial(INVERSE(a) ** b)
        case App(Primitive("inverse"), (a,)):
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
        match pending.pop():
            case App(Primitive("sum"), (f,)):
                length = None
            case App(Primitive("range_sum"), (length, f)) if length.free.isdisjoint(lengths):
                pass
            case factor:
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

    def part(y: Var, colours: Mapping[Var, int]) -> int:
        marked = {**colours, y: colours[y] + 1}
        return sum(_shape(factor, marked, {}) for factor in factors if y in factor.free) + colours[y]

    while len(rest := [y for y in lengths if y not in chosen]) > 1:
        role = {y: part(y, colour) for y in rest}
        while min((ties := Counter(role.values())).values()) > 1 and len(rest) > 2:
            further = {y: part(y, colour | role) for y in rest}  # by the parts of its neighbours too
            if len(set(further.values())) <= len(ties):
                break
            role = further
        chosen.append(min(rest, key=lambda y: (ties[role[y]], role[y])))
        colour[chosen[-1]] = len(chosen)
    return chosen + rest


def _shape(t: Term, colour: Mapping[Var, int], seen: dict[Term, int]) -> int:
    """A hash of `t` that is blind to the names of indices and to every order that depends on them."""
    if colour and t.free.isdisjoint(colour):
        return _shape(t, {}, _UNCOLOURED)
    if t not in seen:
        match t:
            case Var():
                seen[t] = colour.get(t, t.digest)
            case Num(value):
                seen[t] = hash(abs(value))
            case App(Primitive("add" | "mul") as head):
                parts = [part for part in operands(head, t) if not isinstance(part, Num)]
                shapes = sorted(_shape(part, colour, seen) for part in parts)
                seen[t] = shapes[0] if len(shapes) == 1 else hash((head, *shapes))
            case App(head, args):
                shapes = [_shape(part, colour, seen) for part in args]
                symmetric = t.sort == BOOL and isinstance(head, Primitive)
                seen[t] = hash((_shape(head, colour, seen), *(sorted(shapes) if symmetric else shapes)))
            case Lam(_, body):
                seen[t] = _shape(body, colour, seen)
            case _:
                seen[t] = 0 if isinstance(t, Bound) else t.digest
    return seen[t]
