"""What a text about least squares knows of widths: they bound errors, and add up to a logarithm."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice, product

from fqi_verify.inspection import arguments, subterms, word_of
from fqi_verify.kernel import REAL, Term, abstract, bind, from_polynomial, normal, substitute
from fqi_verify.language.meanings.matrices import inv, side
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, generalised, law
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import index
from fqi_verify.prover.matrices.algebra import Algebra
from fqi_verify.prover.matrices.letters import is_alike
from fqi_verify.prover.matrices.networks import points
from fqi_verify.prover.matrices.pieces import assumed_pieces, cited
from fqi_verify.prover.matrices.vectors import written_in

MAX_VECTORS = 2  # of a summand, that are tried for the one that the matrix grows by


def by_widths(goal: Term, gap: Term, algebra: Algebra, prove: Reducer) -> Plan | None:
    context = algebra.context
    if "widths" in context.memo:
        return None
    facts = [*_confidence(goal, algebra), *_potentials(gap, algebra, prove)]
    richer = context.extend(facts)
    richer.memo["widths"] = None
    return prove(goal, richer) if facts else None


def _confidence(goal: Term, algebra: Algebra) -> Iterator[Fact]:
    """An error in an ellipsoid is within its width along each vector of a family, such as all features."""
    stated = [fact.formula for fact in algebra.context.stated if fact.role == "hypothesis"]
    widths = [u for u in subterms(goal, *stated) if word_of(u) == "weighted_norm" and not u.loose]
    for error, width in product(assumed_pieces(algebra, goal), widths):
        (u, N), M = arguments(width), error.weight
        if M is not None and N.sort == M.sort and is_alike(inv(M), N) and (pd := algebra.is_pd(M)):
            named = sorted((x for x in u.free - (error.x.free | M.free) if x.sort.is_finite), key=hash)
            at = [index(x.sort, None, f"w{n}") for n, x in enumerate(named)]
            u = substitute(u, dict(zip(named, at, strict=True)))
            rule = law("_within_the_width", M, u, error.x, error.bound, sorts=(side(M),))
            plan = cited("_within_the_width", [side(M)], M, u, error.x, error.bound, pd, error.plan)
            yield Fact(bind("forall", at, rule.formula), partial(generalised, at, plan), role="hypothesis")


def _potentials(gap: Term, algebra: Algebra, prove: Reducer) -> Iterator[Fact]:
    """The elliptical potential lemma for a sum on the smaller side, and then the bound on its logarithms."""
    context, t = algebra.context, eigenvariable(REAL, gap, algebra.context)
    for total in (x for m, c in surface(gap).items() if c < 0 for x in m if word_of(x) == "range_sum"):
        n, terms = arguments(total)[0], surface(arguments(total)[1](t))
        moving = [from_polynomial({tuple(x for x in m if t in x.free): Fraction(1)}) for m in terms]
        inverses = [arguments(u)[0] for u in subterms(*moving) if word_of(u) == "inv"]
        if len(moving) != 1 or not inverses or t not in (M := inverses[0]).free or M.loose:
            continue
        w, X = moving[0], side(M)
        vectors = [v for v in written_in(w) if side(v) == X and t in v.free and v.height < M.height + 2]
        earlier = normal(substitute(M, {t: t - 1}))
        ways = [(M, "_capped_terms"), (M, "_capped_roots"), (earlier, "_updated_terms")]
        for x, (G, name) in product(sorted(vectors, key=lambda v: v.height)[:MAX_VECTORS], ways):
            given = (abstract([t], G), abstract([t], x), n)
            rule = law(name, *given, abstract([t], w), sorts=(X,))
            is_likely = all(
                algebra.host.oracle.holds(p, context, insist=True) is not False for p in rule.premises
            )
            if is_likely and (plan := by_premises(rule, partial(prove, context=context))):
                yield Fact(rule.formula, plan, role="hypothesis")
                yield from islice(_growth(given, algebra, prove), 1)
                return


def _growth(given: tuple[Term, Term, Term], algebra: Algebra, prove: Reducer) -> Iterator[Fact]:
    """From a multiple of the identity, by vectors whose length a hypothesis bounds."""
    context: Context = algebra.context
    first = given[0](0)
    i = points(first)[0]
    ridge = normal(algebra.rewriter([first(i, i)]).simplified(first(i, i))[0])
    stated = (
        arguments(f.formula) for f in context.clauses if f.role == "hypothesis" and word_of(f.formula) == "le"
    )
    for length in (high for low, high in stated if word_of(low) == "euclidean_norm" and i not in ridge.free):
        rule = law("_gain_from_a_ridge", *given, ridge, length, sorts=(side(first),))
        if plan := by_premises(rule, partial(prove, context=context)):
            yield Fact(rule.formula, plan, role="hypothesis")
