"""Goals about a whole matrix, as goals about a vector that the rest of the search can work on."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product

from fqi_verify.kernel import Num, Term, Theorem, Var, abstract, assume, total
from fqi_verify.language.meanings.definitions import constant
from fqi_verify.language.meanings.matrices import det, min_eig, side
from fqi_verify.prover.auto.comparisons.rows import Row, Signed
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, law
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, eigenvariable
from fqi_verify.prover.library import may_cite, results
from fqi_verify.prover.matrices.algebra import Algebra, lone_eigenvalue
from fqi_verify.prover.matrices.equations import from_steps
from fqi_verify.prover.matrices.letters import argument_of
from fqi_verify.prover.matrices.networks import Network, canonical, collected, networks_of, term_of

MAX_ALIGNMENTS = 9

Parts = Sequence[tuple[Network, Fraction]]


def by_opening(said: Relation, algebra: Algebra, prove: Reducer) -> Plan | None:
    """An eigenvalue is bounded by the form, and a determinant is 0 or not by the vectors that vanish."""
    for name, M, arguments in _laws(said):
        if may_cite(name):
            rule = law(results()[name], M, *arguments, sorts=(side(M),))
            if plan := by_rule(rule, algebra.context, prove):
                return plan
    return None


def _laws(said: Relation) -> Iterator[tuple[str, Term, list[Term]]]:
    M = argument_of(det, said.gap)
    if said.kind == "!=" and M is not None:
        yield "invertible_of_positive_form", M, []
    elif said.kind == "==" and M is not None:
        yield "singular_of_null_vector", M, [constant((side(M),), 1)]
    elif said.kind == ">=" and (found := lone_eigenvalue(said.gap)):
        yield "le_min_eig", found[0], [found[1]]
    elif said.kind == ">" and (M := argument_of(min_eig, said.gap)) is not None:
        yield "pd_of_positive_form", M, []


def by_summands(gap: Term, algebra: Algebra, prove: Reducer) -> Plan | None:
    """|- gap >= 0, where it is a sum or a mean over one index: of the diagonal, the columns or a design."""
    rewriter = algebra.rewriter([gap])
    parts = networks_of(term_of(rewriter.reduce(networks_of(gap))[0]))
    for weight, summand, x in islice(_alignments(parts, gap, algebra), MAX_ALIGNMENTS * (len(parts) > 1)):
        whole = total([x.sort], abstract([x], weight * summand))
        if algebra.host.oracle.holds(summand >= 0, algebra.context, insist=True) is False:
            continue
        sign = algebra.establish(weight >= 0)
        same = sign and algebra.vanishing(gap - whole)
        if sign and same and (each := prove(summand >= 0, algebra.context)):
            row = Row(Atom(">=", {}), (), (Signed(">=", weight, sign), Signed(">=", summand, each)), (x,))
            return from_steps(gap >= 0, [same, partial(_proved, row)])
    return None


def _proved(row: Row) -> Theorem:
    return row.theorems(assume)[-1]


def _alignments(parts: Parts, gap: Term, algebra: Algebra) -> Iterator[tuple[Term, Term, Var]]:
    """Each way to open one index in every product. A mean need not be in every product."""
    for kind in dict.fromkeys(kind for p, _ in parts for kind in p.ranges if kind.sort.is_finite):
        x = eigenvariable(kind.sort, gap, algebra.context)
        opened = [
            list(
                dict.fromkeys(
                    canonical(p.at({n: x}), frozenset())[0] for n, own in enumerate(p.ranges) if own is kind
                )
            )
            for p, _ in parts
        ]
        absent: list[Network | None] = [None]
        for chosen in product(*(options or absent for options in opened)):
            there = [q for q in chosen if q is not None]
            shared = [
                node for node in there[0].nodes if node[1] == (x,) and all(node in q.nodes for q in there)
            ]
            if len(there) == len(chosen):
                yield Num(1), term_of(collected((q, c) for q, (_, c) in zip(there, parts, strict=True))), x
            elif shared:
                terms = (
                    p if q is None else q.without([q.nodes.index(shared[0])])
                    for q, (p, _) in zip(chosen, parts, strict=True)
                )
                yield (
                    shared[0][0](x),
                    term_of(collected((q, c) for q, (_, c) in zip(terms, parts, strict=True))),
                    x,
                )
