"""The limits and slopes inside a term, each as a function of the variables that are bound round it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from fqi_verify.inspection import word_of
from fqi_verify.kernel import (
    App,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
)
from fqi_verify.language.meanings.analysis import SEALED
from fqi_verify.prover.analysis.sequences import new
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.terms.words import opened

_VALUES = ("limit", "slope")


@cache
def is_about(t: Term) -> bool:
    if isinstance(t, Lam):
        return is_about(t.body)
    return isinstance(t, App) and (word_of(t) in SEALED or any(map(is_about, t.args)))


def mapped(t: Term, change: Callable[[App, list[Var]], Term], bound: tuple[Var, ...] = ()) -> Term:
    """t with each limit and slope changed, from the inside out. `change` is told its bound variables."""
    if not is_about(t):
        return t
    if isinstance(t, Lam):
        x = Var(f"~b{len(bound)}", t.domain)
        while x in t.free:
            x = Var(f"{x.name}'", x.sort)
        return abstract([x], mapped(t(x), change, (*bound, x)))
    assert isinstance(t, App)
    u = t.head(*(mapped(part, change, bound) for part in t.args))
    return change(u, [x for x in bound if x in u.free]) if word_of(u) in _VALUES and isinstance(u, App) else u


def families_in(t: Term) -> dict[Term, list[Var]]:
    """Each limit and slope in t, as a function of the bound variables in it."""
    found: dict[Term, list[Var]] = {}

    def note(u: App, bound: list[Var]) -> Term:
        found.setdefault(abstract(bound, u), bound)
        return u

    mapped(t, note)
    return found


def around_family(t: Term, family: Term) -> Term:
    """The function that gives t at this family."""
    z = Var("~family", family.sort)
    return abstract([z], mapped(t, lambda u, bound: z(*bound) if abstract(bound, u) is family else u))


def new_point(family: Term, count: int, context: Context) -> list[Var]:
    point: list[Var] = []
    for sort in family.sort.axes[:count]:
        point.append(new(sort, context, family, *point))
    return point


@cache
def expansion(t: Term) -> int:
    """About how many products the largest polynomial in the normal form of t has."""
    if isinstance(t, Lam):
        return expansion(t.body)
    if not isinstance(t, App):
        return 1
    inner = expansion(body) if (body := opened(t)) is not None else max(map(expansion, t.args))
    return max(inner, _products(t))


@cache
def _products(t: Term) -> int:
    match t:
        case App(Primitive("add" | "mul" as name), (a, b)):
            return _products(a) + _products(b) if name == "add" else _products(a) * _products(b)
        case App(Primitive("power"), (a, Num(k))) if k in range(9):
            return int(_products(a) ** int(k))
        case App(Primitive("sum" | "range_sum"), (*_, body)) | Lam(_, body):
            return _products(body)
    return 1 if (inner := opened(t)) is None else _products(inner)
