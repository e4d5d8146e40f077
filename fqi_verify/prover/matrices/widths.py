"""What a text about least squares knows of widths: they bound errors, and add up to a logarithm."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product

from fqi_verify.inspection import arguments, subterms, word_of
from fqi_verify.kernel import (
    AND,
    REAL,
    Num,
    Term,
    Var,
    abstract,
    bind,
    from_polynomial,
    normal,
    operands,
    substitute,
)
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
    facts = facts or list(islice(_gains(goal, algebra, prove), 1))
    richer = context.extend(facts)
    richer.memo["widths"] = None
    return prove(goal, richer) if facts else None


def _confidence(goal: Term, algebra: Algebra) -> Iterator[Fact]:
    """An error in an ellipsoid is within its width along each vector of a family, such as all features."""
    stated = algebra.context.hypotheses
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
        for rule, given in _wordings(moving[0], t, n, context) if len(moving) == 1 else ():
            is_likely = all(
                algebra.host.oracle.holds(p, context, insist=True) is not False for p in rule.premises
            )
            if is_likely and (plan := by_premises(rule, partial(prove, context=context))):
                facts = [
                    Fact(rule.formula, plan, role="hypothesis"),
                    *islice(_growth(given, gap, algebra, prove), 1),
                ]
                has_det = any(word_of(u) == "det" for u in subterms(gap))
                yield from facts if has_det else _joined(facts, n, algebra) or facts
                return


def _joined(facts: Sequence[Fact], n: Term, algebra: Algebra) -> list[Fact]:
    """A bound by the root of the logarithms, with their own bound in their place."""
    (total, bound), ends = arguments(operands(AND, facts[0].formula)[0]), operands(AND, facts[-1].formula)
    factor, root = arguments(bound) if word_of(bound) == "mul" else (Num(1), bound)
    if not facts[1:] or word_of(root) != "sqrt":
        return []
    rule = law("_larger_gain", total, factor, n, *arguments(ends[-1]))
    richer = algebra.context.extend(facts)
    plan = by_premises(rule, lambda premise: algebra.host.establish(premise, richer, 1))
    return [Fact(rule.formula, plan, role="hypothesis")] if plan else []


def _wordings(w: Term, t: Var, n: Term, context: Context) -> Iterator[tuple[Fact, tuple[Term, Term, Term]]]:
    """The lemma for terms that are forms or widths, or that a hypothesis bounds by multiples of widths."""
    stated = (f for f in context.clauses if f.role == "hypothesis" and word_of(f.formula) == "le")
    sides = (
        arguments(substitute(f.formula, {f.needed[0]: t}))
        for f in stated
        if [x.sort for x in f.needed] == [REAL]
    )
    for high in (w, *(high for low, high in sides if low is w)):
        inverses = [arguments(u)[0] for u in subterms(high) if word_of(u) == "inv"]
        if not inverses or t not in (M := inverses[0]).free or M.loose:
            continue
        vectors = [
            v for v in written_in(high) if side(v) == side(M) and t in v.free and v.height < M.height + 2
        ]
        factor = from_polynomial(
            {tuple(x for x in m if t not in x.free): c for m, c in surface(high).items()}
        )
        ways = [
            (M, "_capped_terms"),
            (M, "_capped_roots"),
            (normal(substitute(M, {t: t - 1})), "_updated_terms"),
        ]
        ways, more = (ways, []) if high is w else ([(M, "_below_widths")], [factor])
        for x, (G, name) in product(sorted(vectors, key=lambda v: v.height)[:MAX_VECTORS], ways):
            given = (abstract([t], G), abstract([t], x), n)
            yield law(name, *given, abstract([t], w), *more, sorts=(side(M),)), given


def _gains(goal: Term, algebra: Algebra, prove: Reducer) -> Iterator[Fact]:
    """The bound on the logarithm of the determinant of a Gram matrix."""
    t = eigenvariable(REAL, goal, algebra.context)
    for M in (arguments(u)[0] for u in subterms(goal) if word_of(u) == "det" and not u.loose):
        for total in (u for u in subterms(M(*points(M))) if word_of(u) == "range_sum"):
            n, f = arguments(total)
            rows = [x for m in surface(f(t)) for x in m if points(M)[0] in x.free]
            if isinstance(n, Var) and len(rows) == 1:
                yield from _growth(
                    (abstract([n], M), abstract([t, points(M)[0]], rows[0]), n), goal, algebra, prove
                )


def _growth(given: tuple[Term, Term, Term], goal: Term, algebra: Algebra, prove: Reducer) -> Iterator[Fact]:
    """From a multiple of the identity, by vectors whose length a hypothesis bounds."""
    context: Context = algebra.context
    first = given[0](0)
    i = points(first)[0]
    ridge = normal(algebra.rewriter([first(i, i)]).simplified(first(i, i))[0])
    stated = (
        arguments(f.formula) for f in context.clauses if f.role == "hypothesis" and word_of(f.formula) == "le"
    )
    for length in (high for low, high in stated if word_of(low) == "euclidean_norm" and i not in ridge.free):
        logarithms = (arguments(u)[0] for u in subterms(goal) if word_of(u) == "log" and not u.loose)
        ratios = [x for x in logarithms if given[2].free <= x.free and all(y.sort == REAL for y in x.free)]
        for ratio in (ratios[:1], []) if ratios else ([],):
            name = "_gain_at_most" if ratio else "_gain_from_a_ridge"
            rule = law(name, *given, ridge, length, *ratio, sorts=(side(first),))
            if plan := by_premises(rule, partial(prove, context=context)):
                yield Fact(rule.formula, plan, role="hypothesis")
