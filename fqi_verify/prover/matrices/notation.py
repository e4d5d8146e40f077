"""Vectors and matrices as a claim would have them, from the functions that they are to the kernel."""

from collections.abc import Sequence
from functools import cache

from fqi_verify.kernel import App, Bound, Defined, Lam, Primitive, Term, Var, abstract
from fqi_verify.language import matrices
from fqi_verify.prover.matrices.rewriting import argument_of

_WORDS = frozenset(
    "eye det inv trace matrix_power min_eig max_eig op_norm euclidean_norm weighted_norm "  # noqa: SIM905
    "is_symmetric is_psd is_pd".split()
)


@cache
def is_written_in_matrices(t: Term) -> bool:
    """Whether it has a word of linear algebra, the square of a vector, or a product down a column."""
    match t:
        case Defined(name):
            return name in _WORDS
        case App(Primitive("choose"), _) if folded(t) is not None:
            return True
        case App(Defined("expect"), (u, v)) if u is v:
            return True
        case App(Defined("expect"), (_, Lam(_, App(Var(), (*_, Bound(0), _))))):
            return True
        case App(Defined("expect"), (Lam(_, App(Var(), (*_, Bound(0), _)) | App(Defined("expect"), _)), _)):
            return True
        case App(head, arguments):
            return any(map(is_written_in_matrices, (head, *arguments)))
    return isinstance(t, Lam) and is_written_in_matrices(t.body)


def folded(t: Term) -> Term | None:
    """An atom of a normal form as the word that it came from."""
    for word in (matrices.det, matrices.inv, matrices.min_eig):
        if isinstance(t, App) and (M := argument_of(word, t)) is not None:
            return word(M)(*t.args[2:])
    return None


def as_operation(t: Term, point: Sequence[Term]) -> tuple[str, tuple[Term, ...]] | None:
    """A template and its parts, if `t` is a product, an outer product or a transpose at this point."""
    at = [x for x in point if isinstance(x, Var)]
    match t:
        case App(Defined("expect"), (u, v)) if len(u.sort.axes) == 1:
            left, right = ([x for x in at if x in side.free] for side in (u, v))
            z = Var("%inner", u.sort.axes[0])
            if left + right in (at, []):
                return "{} @ {}", (abstract(left, u), abstract([z, *right], v(z)))
            if right + left == at:
                return "{}.T", (abstract(at[::-1], t),)
        case App(Primitive("mul"), (a, b)) if len(at) == 2:
            if at[0] in a.free - b.free and at[1] in b.free - a.free:
                return "outer({}, {})", (abstract(at[:1], a), abstract(at[1:], b))
        case App(Var() | Defined(), (*_, j, i)) if [i, j] == at and getattr(t.head, "name", "") != "eye":
            return "{}.T", (abstract(at[::-1], t),)
    return None


def is_product(x: Term) -> bool:
    while isinstance(x, Lam):
        x = x.body
    return isinstance(x, App) and getattr(x.head, "name", "") == "expect"


def as_column(f: Term) -> tuple[Term, Term] | None:
    """M and j, if f is the column j of M."""
    if isinstance(f, Lam) and len(f.sort.axes) == 1:
        i = Var("%row", f.domain)
        match f(i):
            case App(head, (*before, first, j)) if first is i and i not in j.free:
                M = head(*before)
                return (M, j) if i not in M.free and not isinstance(head, Primitive) else None
    return None
