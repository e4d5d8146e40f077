"""The laws that link two determinants or two inverses, found by what their matrices reduce to."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product

from fqi_verify.inspection import size_of
from fqi_verify.kernel import Term, Var, abstract, normal, substitute
from fqi_verify.language.meanings.definitions import difference
from fqi_verify.language.meanings.matrices import det, eye, inv, scaled, side, times, transposed
from fqi_verify.prover.auto.knowledge.facts import Fact, law
from fqi_verify.prover.library import may_cite, results
from fqi_verify.prover.matrices.letters import argument_of, is_alike
from fqi_verify.prover.matrices.networks import (
    UNIT,
    Combination,
    Network,
    canonical,
    networks_of,
    points,
    term_of,
)
from fqi_verify.prover.matrices.rewriting import Rewriter

MAX_LINKED = 4


def linking_laws(atoms: Sequence[Term], rewriter: Rewriter) -> Iterator[Fact]:
    def entries(M: Term) -> Combination:
        return rewriter.reduce(networks_of(M(*points(M))))[0]

    for word, links in ((det, _of_determinant), (inv, _of_inverse)):
        found = (argument_of(word, atom) for atom in atoms)
        squares = list(dict.fromkeys(M for M in found if M is not None))[:MAX_LINKED]
        for M in squares:
            others = [N for N in squares if side(N) == side(M) and N is not M]
            for name, *arguments in links(M, others, entries):
                if may_cite(name):
                    yield law(results()[name], *arguments, sorts=(side(M),))


Entries = Callable[[Term], Combination]
Link = tuple[str, *tuple[Term, ...]]


def _of_determinant(M: Term, others: Sequence[Term], entries: Entries) -> Iterator[Link]:
    i, j = points(M)
    diagonal = normal(substitute(term_of(entries(M)), {j: i}))
    if i not in diagonal.free and entries(scaled(diagonal, eye(side(M)))) == entries(M):
        yield "det_scaled_identity", diagonal
    for N in others:
        if entries(transposed(N)) == entries(M):
            yield "det_transposed", N
        elif is_alike(inv(N), M):
            yield "det_inverse", N
        elif size_of(M) > size_of(N) and (parts := _rank_one(entries(difference(M, N)), i, j)):
            yield "determinant_lemma", N, *parts
    for pair in product(others, repeat=2):
        if entries(times(*pair)) == entries(M):
            yield "det_product", *pair


def _of_inverse(M: Term, others: Sequence[Term], entries: Entries) -> Iterator[Link]:
    for N in others:
        if size_of(M) > size_of(N) and (parts := _rank_one(entries(difference(M, N)), *points(M))):
            yield "_sherman_morrison_at", M, N, *parts


def _rank_one(entries: Combination, i: Var, j: Var) -> tuple[Term, Term] | None:
    """The u and v, if these are the entries of outer(u, v)."""
    table: dict[tuple[Network, Network], Fraction] = {}
    for p, c in entries.items():
        parts = p.components()
        if any(i in part.elements and j in part.elements for part in parts):
            return None
        left, right = (
            reduce(Network.times, (x for x in parts if (j in x.elements) == wanted), UNIT)
            for wanted in (False, True)
        )
        table[canonical(left, frozenset())[0], canonical(right, frozenset())[0]] = c
    if not table:
        return None
    (row, column), pivot = next(iter(table.items()))
    u = {p: c for (p, q), c in table.items() if q == column}
    v = {q: c / pivot for (p, q), c in table.items() if p == row}
    is_product = table == {(p, q): a * b for p, a in u.items() for q, b in v.items()}
    return (abstract([i], term_of(u)), abstract([j], term_of(v))) if is_product else None
