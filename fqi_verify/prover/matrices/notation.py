"""Vectors and matrices as a claim would have them, from the functions that they are to the kernel."""

from functools import cache

from fqi_verify.kernel import App, Bound, Defined, Lam, Primitive, Term, Var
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
