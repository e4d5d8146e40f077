"""Polynomials whose monomials are flat multiple sums.

The kernel nests its sums. Here c * sum_y p(x, y) sum_z q(x, y, z) f(z) is one `Product`, with indices
y and z and four atoms, so that any part of it can be replaced by a bound. An index is a variable whose name
starts with "§". The free variables of a general fact are holes, and their names start with "?".
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, groupby, permutations, product
from math import factorial, prod
from operator import attrgetter
from typing import TypeAlias

from fqi_verify.kernel import (
    MUL,
    NAT,
    RANGE_SUM,
    REAL,
    App,
    Monomial,
    Num,
    Operand,
    Primitive,
    Sort,
    Term,
    Var,
    abstract,
    bind,
    joined,
    normal,
    polynomial,
    substitute,
    term,
)

Number: TypeAlias = int | Fraction
Values: TypeAlias = Mapping[Var, Term]
Combination: TypeAlias = "dict[Product, Number]"

MAX_ORDERS = 24  # of indices that play the same part, tried for the canonical one

LENGTHS: dict[Var, Term] = {}  # an index of a range sum is named after its length, so this never changes

digest = attrgetter("digest")


class Product:
    """The sum, over all indices, of the product of the atoms. Equal products are one object."""

    __slots__ = ("atoms", "indices", "size")

    def __init__(self, indices: tuple[Var, ...], atoms: tuple[Term, ...]) -> None:
        self.indices, self.atoms = indices, atoms
        self.size = len(indices) + len(atoms)

    @property
    def term(self) -> Term:
        return summed(self.indices, joined(MUL, self.atoms, Num(1)))

    def __repr__(self) -> str:
        return f"{''.join(f'Σ{x} ' for x in self.indices)}{' '.join(map(repr, self.atoms)) or 1}"


_interned = cache(Product)
ONE = _interned((), ())


def summed(indices: Sequence[Var], each: Operand) -> Term:
    body = term(each)
    for x in reversed(indices):
        body = RANGE_SUM(LENGTHS[x], abstract([x], body)) if x in LENGTHS else bind("sum", [x], body)
    return body


def is_finite(indices: Iterable[Var]) -> bool:
    """Whether all indices range over finite sorts, and so a sum over them has a term."""
    return not any(x in LENGTHS for x in indices)


def guard(x: Var) -> Term:
    """What is known of the index of a range sum."""
    return NAT(x) & (x < LENGTHS[x])


@cache
def index(sort: Sort, length: Term | None, label: str) -> Var:
    x = Var(f"§{label}{sort}" if length is None else f"§{label}<{length.digest:x}", sort)
    if length is not None:
        LENGTHS[x] = length
    return x


def hole(sort: Sort, taken: Iterable[Var]) -> Var:
    """The first hole of a sort that is not taken."""
    used = set(taken)
    return next(x for n in range(len(used) + 1) if (x := Var(f"?{n}{sort}", sort)) not in used)


@cache
def movable(t: Term) -> tuple[Var, ...]:
    """The indices and holes that are free in `t`."""
    return tuple(sorted((x for x in t.free if x.name[0] in "§?"), key=attrgetter("name")))


@cache
def _moved(t: Term, values: tuple[Term, ...]) -> Term:
    return normal(substitute(t, dict(zip(movable(t), values, strict=True))))


def moved(t: Term, values: Values) -> Term:
    """The normal form of `t`, itself in normal form, at other indices and with its holes filled."""
    old = movable(t)
    if not old:
        return t
    new = tuple([values.get(x, x) for x in old])
    return t if new == old else _moved(t, new)


def make(indices: Sequence[Var], atoms: Iterable[Term]) -> Product:
    """The product, with its indices renamed by the part that each plays."""
    ordered = tuple(sorted(atoms, key=digest))
    return _canonical(tuple(indices), ordered) if indices else _interned((), ordered)


@cache
def _kind(x: Var) -> int:
    return index(x.sort, LENGTHS.get(x), "").digest


@cache
def _role(atom: Term, x: Var) -> int:
    blank = {
        y: index(y.sort, LENGTHS.get(y), "!" if y is x else "") for y in movable(atom) if y.name[0] == "§"
    }
    return moved(atom, blank).digest


@cache
def _canonical(indices: tuple[Var, ...], atoms: tuple[Term, ...]) -> Product:
    roles = dict.fromkeys(indices, 0)
    for atom in atoms:
        for x in movable(atom):
            if x in roles:
                roles[x] += _role(atom, x)
    rank = {x: (_kind(x), role) for x, role in roles.items()}
    ordered = sorted(indices, key=rank.__getitem__)
    names = tuple(
        index(x.sort, LENGTHS.get(x), str(n))
        for _, alike in groupby(ordered, _kind)
        for n, x in enumerate(alike)
    )
    ties = [list(group) for _, group in groupby(ordered, rank.__getitem__)]
    orders: Iterable[Iterable[Var]] = [ordered]
    if 1 < prod(factorial(len(group)) for group in ties) <= MAX_ORDERS:
        orders = map(chain.from_iterable, product(*map(permutations, ties)))
    renamings = (dict(zip(order, names, strict=True)) for order in orders)
    options = [sorted([moved(atom, renaming) for atom in atoms], key=digest) for renaming in renamings]
    return _interned(names, tuple(min(options, key=lambda option: list(map(digest, option)))))


def _number(c: Number) -> Number:
    return c.numerator if c.denominator == 1 else c


def add(total: Combination, p: Product, c: Number) -> None:
    if value := total.get(p, 0) + c:
        total[p] = value
    else:
        total.pop(p, None)


def summand(f: Term, x: Var) -> Monomial:
    """The factors of what a sum in normal form adds up, at an index.

    A multiple sum is opened to the bottom first, which spares a normal form for each of its inner sums.
    """
    match body := f(x):
        case App(Primitive("sum"), _):
            return (body,)
    return next(iter(polynomial(body)))


@cache
def _opened(monomial: Monomial, label: str) -> tuple[tuple[Var, ...], tuple[Term, ...]]:
    """The indices and atoms of a monomial of the kernel. A sum whose length has an index stays an atom."""
    indices: list[Var] = []
    atoms, pending = [], list(monomial)
    while pending:
        match atom := pending.pop():
            case App(Primitive("sum", over), (f,)):
                x = index(over, None, f"{label}{len(indices)}")
            case App(Primitive("range_sum"), (length, f)) if not any(y.name[0] == "§" for y in length.free):
                x = index(REAL, length, f"{label}{len(indices)}")
            case _:
                atoms.append(atom)
                continue
        indices.append(x)
        pending += summand(f, x)
    return tuple(indices), tuple(atoms)


@cache
def expand(t: Term) -> Mapping[Product, Number]:
    """A real term without free indices, as a combination of products."""
    total: Combination = {}
    for monomial, c in sorted(polynomial(t).items(), key=lambda part: hash(part[0])):
        add(total, make(*_opened(monomial, "t")), _number(c))
    return total


Part: TypeAlias = tuple[Number, tuple[Var, ...], tuple[Term, ...]]


@cache
def _parts(t: Term, values: tuple[Term, ...], label: str) -> list[Part]:
    filled = dict(zip(movable(t), values, strict=True))
    parts: list[Part] = []
    for p, c in expand(t).items():
        lengths = [moved(LENGTHS[x], filled) if x in LENGTHS else None for x in p.indices]
        own = tuple(index(x.sort, lengths[n], f"{label}{n}") for n, x in enumerate(p.indices))
        renaming = {**filled, **dict(zip(p.indices, own, strict=True))}
        atoms = tuple(moved(atom, renaming) for atom in p.atoms)
        if all(map(_is_plain, atoms)) and not any(n is not None and movable(n) for n in lengths):
            parts.append((c, own, atoms))
        else:
            for monomial, d in polynomial(substitute(p.term, filled)).items():
                parts.append((_number(c * d), *_opened(monomial, label)))
    return parts


@cache
def _is_plain(t: Term) -> bool:
    """Whether a normal form is one atom, and no sum."""
    return dict(polynomial(t)) == {(t,): 1} and not _opened((t,), "t")[0]


def multiply(
    factors: Iterable[tuple[Term, Values]], atoms: Sequence[Term], over: Sequence[Var]
) -> Combination:
    """The sum over `over` of the product of `atoms` and the factors, each with its holes filled."""
    parts: list[Part] = [(1, tuple(over), tuple(atoms))]
    for (t, values), label in zip(factors, "pqr", strict=False):
        more = _parts(t, tuple([values.get(x, x) for x in movable(t)]), label)
        parts = [(c * d, xs + ys, ts + us) for c, xs, ts in parts for d, ys, us in more]
    total: Combination = {}
    for c, indices, all_atoms in parts:
        add(total, make(indices, all_atoms), c)
    return total
