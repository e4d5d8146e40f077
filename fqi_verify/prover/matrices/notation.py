"""Telling the terms that are about matrices."""

from functools import cache

from fqi_verify.kernel import App, Bound, Defined, Lam, Primitive, Sort, Term, Var
from fqi_verify.language.meanings import matrices
from fqi_verify.prover.matrices.letters import argument_of

_WORDS = frozenset(
    "eye det inv trace matrix_power min_eig max_eig op_norm euclidean_norm weighted_norm "  # noqa: SIM905
    "is_symmetric is_psd is_pd".split()
)


@cache
def dimensions(t: Term) -> frozenset[Sort]:
    """The sets of its words of linear algebra, its squares of vectors, and its products down a column."""
    own: tuple[Term, ...] = ()
    match t:
        case Defined(name) if name in _WORDS:
            return frozenset(X for sort in t.sort.axes for X in (sort, *sort.axes) if X.is_finite)
        case App(Primitive("choose"), (_, *rest)):
            own = tuple(rest[:1]) if folded(t) is not None else ()
        case App(Defined("expect"), (u, v)) if u is v or _is_column(u) or _is_column(v):
            own = (u,)
        case App(Defined("expect"), (Lam(_, App(Defined("expect"), _)) as u, _)):
            own = (u,)
    parts = (t.head, *t.args) if isinstance(t, App) else (t.body,) if isinstance(t, Lam) else ()
    return frozenset(X for x in own for X in x.sort.axes).union(*map(dimensions, parts))


def _is_column(f: Term) -> bool:
    match f:
        case Lam(_, App(Var(), (*_, Bound(0), _))):
            return True
    return False


def folded(t: Term) -> Term | None:
    """An atom of a normal form as the word that it came from."""
    for word in (matrices.det, matrices.inv, matrices.min_eig):
        if isinstance(t, App) and (M := argument_of(word, t)) is not None:
            return word(M)(*t.args[2:])
    return None
