"""Short ways to write terms. Nothing here is a rule."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from fqi_verify.kernel.sorts import REAL, Sort
from fqi_verify.kernel.terms import (
    AND,
    RANGE_SUM,
    TRUE,
    App,
    Operand,
    Primitive,
    Term,
    Var,
    abstract,
    term,
)

_SERIAL = count()


def variables(names: str, sort: Sort = REAL) -> list[Var]:
    return [Var(name, sort) for name in names.split()]


def temporary(sort: Sort) -> Var:
    """A variable that occurs nowhere yet. Bind it soon: its name differs from run to run."""
    return Var(f"%{next(_SERIAL)}", sort)


def lam(axes: Sequence[Sort], body: Callable[..., Operand]) -> Term:
    """The function of arguments of the sorts `axes` that the Python function `body` describes."""
    arguments = [temporary(sort) for sort in axes]
    return abstract(arguments, body(*arguments))


def bind(binder: str, bound: Iterable[Var], body: Operand) -> Term:
    """Put one "forall", "sum" or "max" for each variable in front of `body`."""
    result = term(body)
    for x in reversed(list(bound)):
        result = Primitive(binder, x.sort)(abstract([x], result))
    return result


def _over(binder: str) -> Callable[[Sequence[Sort], Callable[..., Operand]], Term]:
    def build(axes: Sequence[Sort], body: Callable[..., Operand]) -> Term:
        bound = [temporary(sort) for sort in axes]
        return bind(binder, bound, body(*bound))

    return build


forall, total, maximum = _over("forall"), _over("sum"), _over("max")


def exists(axes: Sequence[Sort], body: Callable[..., Term]) -> Term:
    return ~forall(axes, lambda *xs: ~body(*xs))


def argmax(f: Term) -> Term:
    return Primitive("argmax", f.sort.parts[0])(f)


def choose(X: Sort, body: Callable[[Term], Term]) -> Term:
    """Something of which `body` holds, if anything does. Nothing else is known of it."""
    return Primitive("choose", X)(lam([X], body))


def range_sum(n: Operand, body: Callable[[Term], Operand]) -> Term:
    return RANGE_SUM(n, lam([REAL], body))


def eq(left: Operand, right: Operand) -> Term:
    """Equality, which for functions is equality at every point."""
    a, b = term(left), term(right)
    return forall(a.sort.axes, lambda *xs: Primitive("eq", a.sort.result)(a(*xs), b(*xs)))


def conjunction(parts: Iterable[Term]) -> Term:
    """The conjunction of `parts`, without repeats and without `true`."""
    kept = dict.fromkeys(piece for part in parts for piece in operands(AND, part) if piece is not TRUE)
    return joined(AND, list(kept), TRUE)


def joined(operation: Term, parts: Sequence[Term], empty: Term) -> Term:
    """Combine `parts` by an associative operation, as a balanced tree so that long lists stay shallow."""
    if len(parts) < 2:
        return parts[0] if parts else empty
    half = len(parts) // 2
    return operation(joined(operation, parts[:half], empty), joined(operation, parts[half:], empty))


def operands(operation: Term, t: Term) -> list[Term]:
    """The inverse of `joined`."""
    if isinstance(t, App) and t.head is operation:
        return [piece for argument in t.args for piece in operands(operation, argument)]
    return [t]
