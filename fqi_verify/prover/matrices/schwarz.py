"""What nonlinear arithmetic is told of forms: their signs, and the inequality of Cauchy and Schwarz."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

from fqi_verify.kernel import (
    REAL,
    SQRT,
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    eq,
    lam,
    normal,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.matrices import form, side
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, law
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.library import may_cite, results
from fqi_verify.prover.matrices.algebra import Bound, atoms_in, by
from fqi_verify.prover.matrices.forms import Forms
from fqi_verify.prover.matrices.networks import Combination, Network, canonical, networks_of, term_of
from fqi_verify.prover.matrices.vectors import numbers_in
from fqi_verify.prover.tactics import arith, transport

MAX_SCHWARZ = 6


def form_facts(forms: Forms) -> Iterator[Fact]:
    """For nonlinear arithmetic: the signs of the factors at hand, and Cauchy-Schwarz among them."""
    inside = [x for atom in atoms_in(term_of(forms.reduced)) for x in numbers_in(atom) if not movable(x)]
    own = _factors(forms, [forms.reduced, *(dict(networks_of(x)) for x in inside)])
    hypotheses = [fact for fact in forms.hypotheses() if len(fact.combination) < 8]
    stated = [
        x
        for fact in hypotheses
        for atom in atoms_in(term_of(fact.combination))
        for x in numbers_in(atom)
        if not movable(x)
    ]
    near = own | _factors(
        forms, [*(fact.combination for fact in hypotheses), *(dict(networks_of(x)) for x in stated)]
    )
    yield from (fact.fact for fact in hypotheses if len(fact.steps) > 1)
    yield from _squared_norms(forms)
    yield from (known.fact for p in near if (known := forms.sign(p, strict=True)))
    for atom in dict.fromkeys([*atoms_in(term_of(forms.reduced)), *atoms_in(forms.gap)]):
        match atom:
            case App(Primitive("sqrt"), (x,)) if plan := forms.algebra.establish(x >= 0, 1):
                yield from [Fact(x >= 0, plan, role="cited", cost=0.7)] * (not movable(x))
    has_roots = any(
        getattr(x, "head", None) is SQRT
        for t in (forms.gap, *(term_of(h.combination) for h in hypotheses))
        for x in atoms_in(t)
    )
    found: list[tuple[int, Iterable[Fact]]] = []
    for bound, vectors in forms.pairs():
        for v in vectors:
            square = forms.shifted(bound, v, v)
            if (
                len(square) > 1
                and (new := _factors(forms, [square])).keys() & own
                and len(new.keys() - near) < 2
            ):
                found.append((len(new.keys() - near), [forms.square(bound, v, square).fact]))
        if bound.low is Num(0) and (symmetric := forms.algebra.symmetric(bound.matrix)):
            for u, v in combinations(vectors, 2):
                cross = _factors(forms, [forms.product(u, bound.matrix, v)])
                if cross and cross.keys() <= near.keys():
                    ends = _factors(forms, [forms.product(x, bound.matrix, x) for x in (u, v)])
                    if (cross | ends).keys() & own and len(missing := ends.keys() - near) < 2:
                        found.append((len(missing), _schwarz(forms, u, bound, v, symmetric, has_roots)))
    for _, facts in sorted(found, key=lambda pair: pair[0])[:MAX_SCHWARZ]:
        yield from facts


def _squared_norms(forms: Forms) -> Iterator[Fact]:
    """Each hypothesis that bounds a root, as a bound on what is under it."""
    for fact, _ in forms.algebra.stated if may_cite("_square_of_root_le") else ():
        match fact.formula:
            case App(Primitive("le"), (low, high)) if fact.role == "hypothesis":
                root = normal(low)
                if isinstance(root, App) and root.head is SQRT and not root.free.isdisjoint(forms.gap.free):
                    squared = law(results()["_square_of_root_le"], root.args[0], high)
                    yield fact.hence(squared.premises[-1]).then(
                        replace(squared, premises=squared.premises[::-1])
                    )


def _is_form(p: Network) -> bool:
    """An entry of a matrix is its form in two unit vectors."""
    return bool(p.ranges) or any(len(slots) == 2 for _, slots in p.nodes)


def _factors(forms: Forms, combinations: Iterable[Combination]) -> dict[Network, None]:
    parts = (part for c in combinations for p in c for part in p.components() if _is_form(part))
    return dict.fromkeys(canonical(part, forms.rewriter.symmetric)[0] for part in parts)


def _schwarz(
    forms: Forms, u: Term, bound: Bound, v: Term, symmetric: Plan, has_roots: bool
) -> Iterator[Fact]:
    M = bound.matrix
    written = [form(u, M, v), form(u, M, u), form(v, M, v)]
    simple = [term_of(forms.product(x, M, y)) for x, y in ((u, v), (u, u), (v, v))]
    psd = cache(lambda: arith(matrices.is_psd(M), symmetric(), bound.plan()))
    for x in (u, v):
        yield forms.square(bound, x, forms.product(x, M, x)).fact

    def fact(name: str, statement: Term) -> Iterator[Fact]:
        if plan := by(name, side(M), u, v, M, psd):

            def proof() -> Theorem:
                theorem = plan()
                for n, (old, new) in enumerate(zip(written, simple, strict=True)):
                    same = forms.rewriter.vanishing(old - new, completes=True, is_free=True)
                    assert same is not None
                    context = abstract([z := Var("§form")], statement(*simple[:n], z, *written[n + 1 :]))
                    theorem = transport(context, old, new, arith(eq(old, new), same()), theorem)
                return theorem

            yield Fact(statement(*simple), proof, role="cited", cost=0.7)

    yield from fact("form_cauchy_schwarz", lam([REAL] * 3, lambda x, a, b: x**2 <= a * b))
    if has_roots:
        yield from fact("norm_cauchy_schwarz", lam([REAL] * 3, lambda x, a, b: abs(x) <= SQRT(a) * SQRT(b)))
