"""Simply typed terms: immutable, hash-consed and locally nameless.

Equal terms are one object, so `is` and `==` both mean "the same up to the names of bound variables".
Applying a lambda reduces it at once, and `lambda x: f(x)` is `f`. The Python operators build terms:
arithmetic and order as usual, `&`, `|`, `~`, and `>>` for implication. An equation is `eq(a, b)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NoReturn, Self, TypeAlias
from zlib import crc32

from fqi_verify.kernel.sorts import BOOL, REAL, KernelError, Sort, function

Operand: TypeAlias = "Term | int | Fraction"
Indices: TypeAlias = frozenset[tuple[int, Sort]]

_INTERNED: dict[tuple[object, ...], Any] = {}
_APPLICATIONS: dict[int, App] = {}  # each under the first free key from its digest on
_NO_VARIABLES: frozenset[Var] = frozenset()
_NO_INDICES: Indices = frozenset()
_SETS: dict[frozenset[Any], frozenset[Any]] = {}  # so that terms share their sets of variables and indices

_fix = object.__setattr__
_recent = lru_cache(maxsize=2**15)
_function = cache(function)


def _union(a: frozenset[Any], b: frozenset[Any]) -> frozenset[Any]:
    return a if b <= a else b if a <= b else _SETS.setdefault(both := a | b, both)


@cache
def _code(label: object) -> int:
    return crc32(str(label).encode())


class Term:
    """The base of Var, Bound, Num, Primitive, Defined, App and Lam."""

    __slots__ = ("digest", "free", "height", "indices", "loose", "sort")
    __match_args__: tuple[str, ...] = ()

    sort: Sort
    free: frozenset[Var]
    indices: Indices  # each de Bruijn index that is loose in the term, with each sort at which it is used
    loose: int  # how many enclosing binders the term refers to
    height: int
    digest: int  # a hash that is the same in every process, so that orders and proofs are repeatable

    @classmethod
    def _blank(
        cls, sort: Sort, digest: int, free: frozenset[Var], indices: Indices, loose: int, below: int
    ) -> Self:
        self = object.__new__(cls)
        _fix(self, "sort", sort)
        _fix(self, "digest", digest)
        _fix(self, "free", free)
        _fix(self, "indices", indices)
        _fix(self, "loose", loose)
        _fix(self, "height", below + 1)
        return self

    @classmethod
    def _leaf(cls, fields: tuple[object, ...], sort: Sort, label: str, loose: int = 0) -> Self:
        indices = frozenset([(loose - 1, sort)]) if loose else _NO_INDICES
        self = cls._blank(sort, hash((crc32(label.encode()),)), _NO_VARIABLES, indices, loose, 0)
        for name, value in zip(cls.__match_args__, fields, strict=True):
            _fix(self, name, value)
        if cls is Var:
            _fix(self, "free", frozenset([self]))
        made: Self = _INTERNED.setdefault((cls, *fields), self)
        return made

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("terms are immutable")

    def __hash__(self) -> int:
        return self.digest

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)

    def __bool__(self) -> NoReturn:
        raise KernelError("a term has no truth value in Python: use &, |, ~ and `is`")

    def __repr__(self) -> str:
        return _text(self, 0, 14)

    def __call__(self, *arguments: Operand) -> Term:
        result, rest = self, tuple([x if isinstance(x, Term) else Num(x) for x in arguments])
        while rest and type(result) is Lam:
            if rest[0].sort != result.domain:
                raise KernelError(f"{result} needs an argument of sort {result.domain}, not {rest[0]}")
            result, rest = _instantiate(result.body, rest[0], 0), rest[1:]
        if not rest:
            return result
        return App(result.head, result.args + rest) if type(result) is App else App(result, rest)

    def __add__(self, other: Operand) -> Term:
        return ADD(self, other)

    def __radd__(self, other: Operand) -> Term:
        return ADD(other, self)

    def __mul__(self, other: Operand) -> Term:
        return MUL(self, other)

    def __rmul__(self, other: Operand) -> Term:
        return MUL(other, self)

    def __neg__(self) -> Term:
        return Num(-self.value) if isinstance(self, Num) else MUL(-1, self)

    def __sub__(self, other: Operand) -> Term:
        return self + -term(other)

    def __rsub__(self, other: Operand) -> Term:
        return other + -self

    def __truediv__(self, other: Operand) -> Term:
        return self * INVERSE(other)

    def __rtruediv__(self, other: Operand) -> Term:
        return other * INVERSE(self)

    def __pow__(self, other: Operand) -> Term:
        return POWER(self, other)

    def __le__(self, other: Operand) -> Term:
        return LE(self, other)

    def __ge__(self, other: Operand) -> Term:
        return LE(other, self)

    def __lt__(self, other: Operand) -> Term:
        return LT(self, other)

    def __gt__(self, other: Operand) -> Term:
        return LT(other, self)

    def __abs__(self) -> Term:
        return ABS(self)

    def __and__(self, other: Term) -> Term:
        return AND(self, other)

    def __or__(self, other: Term) -> Term:
        return OR(self, other)

    def __invert__(self) -> Term:
        return NOT(self)

    def __rshift__(self, other: Term) -> Term:
        return IMPLIES(self, other)


class Var(Term):
    """A free variable. The same name at two sorts is two variables."""

    __slots__ = ("name",)
    __match_args__ = ("name", "sort")
    name: str

    def __new__(cls, name: str, sort: Sort = REAL) -> Self:
        old: Self | None = _INTERNED.get((cls, name, sort))
        return cls._leaf((name, sort), sort, f"{name}: {sort}") if old is None else old


class Bound(Term):
    """A de Bruijn index. It occurs only inside a Lam: open that by applying it to a variable."""

    __slots__ = ("index",)
    __match_args__ = ("index", "sort")
    index: int

    def __new__(cls, index: int, sort: Sort) -> Self:
        if index < 0:
            raise KernelError(f"negative index {index}")
        old: Self | None = _INTERNED.get((cls, index, sort))
        return cls._leaf((index, sort), sort, f"{index} {sort}", loose=index + 1) if old is None else old


class Num(Term):
    """A rational number."""

    __slots__ = ("value",)
    __match_args__ = ("value",)
    value: Fraction

    def __new__(cls, value: int | Fraction) -> Self:
        if not isinstance(value, (int, Fraction)):
            raise KernelError(f"{value!r} is not an exact number")
        made: Self = _number(*value.as_integer_ratio())
        return made


@cache  # Two integers are hashed far faster than their fraction.
def _number(numerator: int, denominator: int) -> Any:
    return Num._leaf((Fraction(numerator, denominator),), REAL, f"{numerator:x}/{denominator:x}")


class Primitive(Term):
    """An operation of `SIGNATURE`. `over` is the sort that a binder ranges over, or that `eq` compares."""

    __slots__ = ("name", "over")
    __match_args__ = ("name", "over")
    name: str
    over: Sort

    def __new__(cls, name: str, over: Sort = REAL) -> Self:
        old: Self | None = _INTERNED.get((cls, name, over))
        if old is not None:
            return old
        if name not in SIGNATURE or not SIGNATURE[name][0](over):
            raise KernelError(f"there is no operation {name} over {over}")
        return cls._leaf((name, over), SIGNATURE[name][1](over), f"{name} over {over}")


class Defined(Term):
    """A name for a closed term. It means its body and nothing more, so no definition can be unsound."""

    __slots__ = ("body", "name")
    __match_args__ = ("name", "body")
    name: str
    body: Term

    def __new__(cls, name: str, body: Term) -> Self:
        old: Self | None = _INTERNED.get((cls, name, body))
        if old is not None:
            return old
        if body.free or body.loose:
            raise KernelError(f"the definition of {name} is not closed: {body}")
        return cls._leaf((name, body), body.sort, f"{name} = {body.digest}")


class App(Term):
    """An application whose head is neither an application nor a lambda. Build it by calling the head."""

    __slots__ = ("args", "head")
    __match_args__ = ("head", "args")
    head: Term
    args: tuple[Term, ...]

    def __new__(cls, head: Term, args: tuple[Term, ...]) -> App:
        # Nearly every term is one of these, so it is looked up by the digest that it needs anyway.
        key = digest = hash((0, head, *args))
        while (old := _APPLICATIONS.get(key)) is not None:
            if old.head is head and old.args == args:
                return old
            key += 1
        sort, free, indices, loose, height = head.sort, head.free, head.indices, head.loose, head.height
        for argument in args:
            if not (parts := sort.parts) or parts[0] != argument.sort:
                raise KernelError(f"cannot apply {head}: {head.sort} to {argument}: {argument.sort}")
            sort = parts[1]
            if argument.free and argument.free is not free:
                free = _union(free, argument.free) if free else argument.free
            if argument.loose:
                indices = _union(indices, argument.indices) if loose else argument.indices
                loose = argument.loose if argument.loose > loose else loose
            height = argument.height if argument.height > height else height
        if isinstance(head, (App, Lam)) or not args or type(args) is not tuple:
            raise KernelError(f"malformed application of {head}")
        self = App._blank(sort, digest, free, indices, loose, height)
        _fix(self, "head", head)
        _fix(self, "args", args)
        return self if _APPLICATIONS.setdefault(key, self) is self else cls(head, args)


class Lam(Term):
    """A function. Build it with `abstract`."""

    __slots__ = ("body", "domain")
    __match_args__ = ("domain", "body")
    domain: Sort
    body: Term

    def __new__(cls, domain: Sort, body: Term) -> Self:
        old: Self | None = _INTERNED.get((cls, domain, body))
        if old is not None:
            return old
        if _innermost(body.indices) - {domain}:
            raise KernelError(f"a variable bound at {domain} is used at another sort in {body}")
        sort, digest = _function(domain, body.sort), hash((_code(domain), body))
        self = cls._blank(sort, digest, body.free, _outer(body.indices), max(body.loose - 1, 0), body.height)
        _fix(self, "domain", domain)
        _fix(self, "body", body)
        made: Self = _INTERNED.setdefault((cls, domain, body), self)
        return made


@cache
def _innermost(indices: Indices) -> frozenset[Sort]:
    """The sorts at which the index 0 is used."""
    return frozenset(sort for index, sort in indices if not index)


@cache
def _outer(indices: Indices) -> Indices:
    """The other indices, as they are seen from outside the innermost binder."""
    return frozenset((index - 1, sort) for index, sort in indices if index)


def _fixed(*sorts: Sort) -> tuple[Callable[[Sort], bool], Callable[[Sort], Sort]]:
    return (lambda over: over == REAL), (lambda over: function(*sorts))


# name: (which sorts `over` may be, the sort of the operation)
SIGNATURE: Mapping[str, tuple[Callable[[Sort], bool], Callable[[Sort], Sort]]] = {
    **dict.fromkeys(["true", "false"], _fixed(BOOL)),
    "not": _fixed(BOOL, BOOL),
    **dict.fromkeys(["and", "or", "implies"], _fixed(BOOL, BOOL, BOOL)),
    **dict.fromkeys(["le", "lt"], _fixed(REAL, REAL, BOOL)),
    "nat": _fixed(REAL, BOOL),
    **dict.fromkeys(["add", "mul", "power"], _fixed(REAL, REAL, REAL)),
    **dict.fromkeys(["inverse", "abs", "sqrt", "exp", "log"], _fixed(REAL, REAL)),
    "ite": _fixed(BOOL, REAL, REAL, REAL),
    "range_sum": _fixed(REAL, function(REAL, REAL), REAL),  # range_sum(n, f) adds f(i) over naturals i < n
    "eq": (lambda over: not over.parts, lambda over: function(over, over, BOOL)),
    "forall": (lambda over: True, lambda over: function(function(over, BOOL), BOOL)),
    "choose": (lambda over: True, lambda over: function(function(over, BOOL), over)),
    "sum": (lambda over: over.is_finite, lambda over: function(function(over, REAL), REAL)),
    "max": (lambda over: over.is_finite, lambda over: function(function(over, REAL), REAL)),
    "argmax": (lambda over: over.is_finite, lambda over: function(function(over, REAL), over)),
}

TRUE, FALSE, NOT, AND, OR, IMPLIES = map(Primitive, ["true", "false", "not", "and", "or", "implies"])
LE, LT, NAT, ADD, MUL, POWER = map(Primitive, ["le", "lt", "nat", "add", "mul", "power"])
INVERSE, ABS, SQRT, EXP, LOG = map(Primitive, ["inverse", "abs", "sqrt", "exp", "log"])
ITE, RANGE_SUM = map(Primitive, ["ite", "range_sum"])


def term(operand: Operand) -> Term:
    return operand if isinstance(operand, Term) else Num(operand)


def _lambda(domain: Sort, body: Term) -> Term:
    if type(body) is App and body.args[-1].loose == 1 and body.args[-1] is Bound(0, domain):
        rest = body.head(*body.args[:-1])
        if not _innermost(rest.indices):
            return _shift(rest, -1, 0)
    return Lam(domain, body)


@_recent
def _shift(t: Term, by: int, depth: int) -> Term:
    if t.loose <= depth or not by:
        return t
    if type(t) is App:
        return App(_shift(t.head, by, depth), tuple([_shift(x, by, depth) for x in t.args]))
    if type(t) is Lam:
        return _lambda(t.domain, _shift(t.body, by, depth + 1))
    assert isinstance(t, Bound)
    return Bound(t.index + by, t.sort)


@_recent
def _instantiate(t: Term, value: Term, depth: int) -> Term:
    if t.loose <= depth:
        return t
    if type(t) is App:
        args = tuple([_instantiate(x, value, depth) if x.loose > depth else x for x in t.args])
        return _instantiate(t.head, value, depth)(*args) if t.head.loose > depth else App(t.head, args)
    if type(t) is Lam:
        return _lambda(t.domain, _instantiate(t.body, value, depth + 1))
    assert isinstance(t, Bound)
    return _shift(value, depth, 0) if t.index == depth else Bound(t.index - 1, t.sort)


@_recent
def _close(t: Term, x: Var, depth: int) -> Term:
    """x is free in t."""
    if type(t) is App:
        args = tuple([_close(part, x, depth) if x in part.free else part for part in t.args])
        return App(Bound(depth, x.sort) if t.head is x else t.head, args)
    if type(t) is Lam:
        return _lambda(t.domain, _close(t.body, x, depth + 1))
    return Bound(depth, x.sort)


def abstract(variables: Iterable[Var], body: Operand) -> Term:
    """The function that maps `variables` to `body`."""
    result = term(body)
    if result.loose:
        raise KernelError(f"{result} has a loose bound variable")
    for x in reversed(list(variables)):
        result = _lambda(x.sort, _close(result, x, 0) if x in result.free else result)
    return result


def substitute(t: Term, values: Mapping[Var, Term]) -> Term:
    """Replace free variables, all at once. Nothing can be captured, as bound variables have no names."""
    if t.loose:
        raise KernelError(f"{t} has a loose bound variable")
    present = tuple([(x, term(value)) for x, value in values.items() if x in t.free])
    return _substituted(*_substitution(present), t) if present else t


@lru_cache(maxsize=2**12)
def _substitution(pairs: tuple[tuple[Term, Term], ...]) -> tuple[frozenset[Term], dict[Term, Term]]:
    """Its variables, and what it has made of each term so far."""
    if any(value.loose or value.sort != x.sort for x, value in pairs):
        raise KernelError(f"cannot substitute {dict(pairs)}")
    return frozenset(done := dict(pairs)), done


def _substituted(xs: frozenset[Term], done: dict[Term, Term], t: Term) -> Term:
    """One of the variables is free in t."""
    if (new := done.get(t)) is not None:
        return new
    if type(t) is App:
        args = tuple([x if xs.isdisjoint(x.free) else _substituted(xs, done, x) for x in t.args])
        new = App(t.head, args) if xs.isdisjoint(t.head.free) else done[t.head](*args)
    else:
        assert isinstance(t, Lam)
        new = _lambda(t.domain, _substituted(xs, done, t.body))
    done[t] = new
    return new


def at_sets(t: Term, sets: Mapping[Sort, Sort]) -> Term:
    """Put finite sorts in the place of finite sorts, all at once, in definitions too."""
    if not all(sort.is_finite for pair in sets.items() for sort in pair):
        raise KernelError(f"cannot replace {dict(sets)}: only a finite sort stands for any other")

    @cache
    def changed(part: Term) -> Term:
        match part:
            case Var(name, sort):
                return Var(name, sort.at(sets))
            case Bound(index, sort):
                return Bound(index, sort.at(sets))
            case Primitive(name, over):
                return Primitive(name, over.at(sets))
            case Defined(name, body):
                return Defined(name, changed(body))
            case Lam(domain, body):
                return Lam(domain.at(sets), changed(body))
            case App(head, args):
                return App(changed(head), tuple(map(changed, args)))
        return part

    return changed(t)


def unused(sort: Sort, taken: Iterable[Var], stem: str = "#") -> Var:
    """The first of the variables stem, stem', stem'', ... that is not taken."""
    names = {x.name for x in taken}
    while stem in names:
        stem += "'"
    return Var(stem, sort)


def unfold(t: Term) -> Term:
    """Replace the defined name at the head of `t` by its body, until the head is not a defined name."""
    while True:
        head, args = (t.head, t.args) if type(t) is App else (t, ())
        if type(head) is not Defined:
            return t
        t = head.body(*args)


_INFIX = {"add": "+", "mul": "*", "power": "**", "le": "<=", "lt": "<", "eq": "==", "implies": "=>"}


def _text(t: Term, binders: int, room: int) -> str:
    if isinstance(t, Var | Primitive | Defined):
        return t.name
    if isinstance(t, Num):
        return str(t.value)
    if isinstance(t, Bound):
        return f"_{binders - 1 - t.index}"
    if not room:
        return "..."
    if isinstance(t, Lam):
        return f"(_{binders}: {_text(t.body, binders + 1, room - 1)})"
    assert isinstance(t, App)
    parts = [_text(argument, binders, room - 1) for argument in t.args]
    head = _text(t.head, binders, room)
    if isinstance(t.head, Primitive) and len(parts) == 2 and head in (*_INFIX, "and", "or"):
        return f"({parts[0]} {_INFIX.get(head, head)} {parts[1]})"
    return f"{head}({', '.join(parts)})"
