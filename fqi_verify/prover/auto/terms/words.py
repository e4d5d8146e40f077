"""The words of a formula as it was written: each mean, norm or fixed point in it, however deep."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import product

from fqi_verify.inspection import inside, name_of
from fqi_verify.kernel import (
    ADD,
    BOOL,
    MUL,
    POWER,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    abstract,
)
from fqi_verify.language.meanings.analysis import SEALED
from fqi_verify.language.meanings.definitions import expect, l1, largest, sup_norm, tv
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import hole, movable

MAX_UNFOLDINGS = 4

_BULKY = {
    word: frozenset([subject]) for word, subject in {**guidance.BULKY, "over_samples": "samples"}.items()
}


def opened(t: Term) -> Term | None:
    """`t` with the definition at its head unfolded once, unless it is one that has methods of its own."""
    if isinstance(t, App) and isinstance(t.head, Defined) and t.head.name not in SEALED:
        return t.head.body(*t.args)
    return None


def is_arithmetic(t: Term) -> bool:
    """Whether the operation at the head is one that normal forms multiply out."""
    if not isinstance(t, App):
        return False
    if t.head is POWER and len(t.args) == 2:
        return isinstance(t.args[1], Num) and t.args[1].value.denominator == 1 and t.args[1].value >= 0
    return t.head is ADD or t.head is MUL


def word(t: Term) -> App | None:
    """The word that `t` applies, without the point at which it is taken."""
    if not isinstance(t, App) or is_arithmetic(t):
        return None
    if isinstance(t.head, Primitive):
        return t if t.sort != BOOL or t.head.name == "nat" else None
    if isinstance(t.head, Var) and not is_symbol(t.head):
        return None
    arguments = list(t.args)
    while len(arguments) > 1 and arguments[-1].sort.is_finite:
        arguments.pop()
    return App(t.head, tuple(arguments))


def spellings(w: App) -> Iterator[App]:
    """The words of the library that say the same as a sum, a maximum or a distance that was written out."""
    name = name_of(w.head)
    at: list[Var] = []
    body: Term = w
    while isinstance(body, App) and name in ("sum", "max") and name_of(body.head) == name:
        at.append(Var(f"~axis{len(at)}", body.args[0].sort.parts[0]))
        body = body.args[0](at[-1])
    found = []
    match name, body:
        case "sum" | "max", App(Primitive("abs"), (x,)):
            found.append((l1 if name == "sum" else sup_norm)(abstract(at, x)))
        case "max", _:
            found.append(largest(abstract(at, body)))
        case "sum", App(Primitive("mul"), factors):
            found += [expect(abstract(at, a), abstract(at, b)) for a, b in (factors, factors[::-1])]
        case "l1", App(_, (f,)):
            at = [Var(f"~axis{n}", sort) for n, sort in enumerate(f.sort.axes)]
            match f(*at):
                case App(Primitive("add"), (a, App(Primitive("mul"), (Num(c), b)))) if c == -1:
                    found.append(tv(abstract(at, a), abstract(at, b)))
    for t in found:
        assert isinstance(t, App)
        yield from (t, *(spellings(t) if name_of(t.head) == "l1" else ()))


def parts(t: Term, taken: tuple[Var, ...] = ()) -> Iterator[Term]:
    """The arguments of an application, or the body of a function with a hole for its argument."""
    if isinstance(t, Lam):
        yield t(hole(t.domain, [*taken, *movable(t)]))
    elif isinstance(t, App):
        yield from t.args


@cache
def subterms(t: Term) -> dict[App, int]:
    """Each application in `t`, with the number of definitions that must be unfolded to see it."""
    found: dict[App, int] = {t: 0} if isinstance(t, App) else {}
    inner = [(part, 0) for part in parts(t)]
    if (body := opened(t)) is not None:
        inner.append((body, 1))
    for part, extra in inner:
        for u, depth in subterms(part).items():
            if depth + extra < found.get(u, MAX_UNFOLDINGS + 1):
                found[u] = depth + extra
    return found


@cache
def squared(t: Term) -> tuple[Term, ...]:
    """The sums that are squared in `t`."""
    found = []
    for u in subterms(t):
        match u:
            case App(Primitive("power"), (base, Num(n))) if n > 0 and n % 2 == 0:
                found.append(base)
            case App(Primitive("mul"), (base, other)) if base is other:
                found.append(base)
    return tuple(base for base in dict.fromkeys(found) if is_arithmetic(base) or opened(base) is not None)


@cache
def elements(t: Term) -> tuple[Term, ...]:
    """The elements of finite sorts that a term names."""
    if t.sort.is_finite and not t.loose and not movable(t):
        return (t,)
    return tuple(dict.fromkeys(x for part in inside(t) for x in elements(part)))


@cache
def bulky(t: Term) -> frozenset[str]:
    """The words in `t` whose normal forms are so large that they are better left folded."""
    if isinstance(t, Lam):
        return bulky(t.body)
    if isinstance(t, App):
        return bulky(t.head).union(*map(bulky, t.args))
    return _BULKY.get(name_of(t), frozenset())


def choices(sorts: Iterable[Sort], named: Collection[Term]) -> Iterator[tuple[Term, ...]]:
    """Each way to take one of the named terms for every sort."""
    return product(*([t for t in named if t.sort == sort] for sort in sorts))
