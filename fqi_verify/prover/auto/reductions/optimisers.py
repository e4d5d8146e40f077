"""Guesses at where an optimum over a sort is attained, and at its value, from the form of the claim."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product, starmap

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import (
    ADD,
    INVERSE,
    ITE,
    MUL,
    REAL,
    SQRT,
    App,
    KernelError,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    argmax,
    from_polynomial,
    joined,
    lam,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings import optima
from fqi_verify.language.meanings.definitions import indicator, point
from fqi_verify.language.meanings.matrices import inv, scaled, times
from fqi_verify.prover.auto.knowledge.facts import Kind, relation
from fqi_verify.prover.auto.reductions.strategies import weights
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.products import expand, movable, summed
from fqi_verify.prover.auto.terms.words import elements, subterms


def targets(top: Term, whole: Term) -> Iterator[tuple[Kind, Term]]:
    """Each c of which the whole formula says that it is the supremum `top`, or at least that."""
    at_hand = [*elements(top), *(x for x in top.free if x.sort == REAL and x.name[0] == "~")]
    for t, depth in subterms(whole).items():
        if not depth and name_of(t.head) in ("le", "lt", "eq") and t.args[0].sort == REAL:
            if not any(map(optima.supremum.match, subterms(t))):
                continue
            for values in product(*([y for y in at_hand if y.sort == x.sort] for x in movable(t))):
                low, high = (substitute(x, dict(zip(movable(t), values, strict=True))) for x in t.args)
                for (own, *others), slope in ((m, c) for m, c in surface(high - low).items() if m):
                    if not others and is_same(own, top) and (slope < 0 or name_of(t.head) == "eq"):
                        c = from_polynomial(surface(own - (high - low) / slope))
                        yield "==" if name_of(t.head) == "eq" else ">=", c


def _measured(t: App, word: str) -> Term | None:
    """The gap of a comparison, or the argument of the word."""
    said = relation(t)
    return t.args[0] if name_of(t.head) == word else said and said.gap


def _linear_parts(p: Term, *, with_squares: bool = False) -> Iterator[Term]:
    """Each g such that a comparison in p(x), or an absolute value there, has the sum of g * x."""
    x = Var("~sought", p.sort.parts[0])
    at = [Var(f"~point{n}", axis) for n, axis in enumerate(x.sort.axes)]
    for t in (t for t in subterms(p(x)) if x in t.free and not movable(t)):
        gap = _measured(t, "abs")
        parts = ((c, dict(weights(q))) for q, c in expand(gap).items()) if gap is not None else ()
        terms = [c * g(*at) for c, options in parts for w, g in options.items() if is_same(w, x)]
        linear = [term for term in terms if x not in term.free]
        if linear and (with_squares or len(linear) == len(terms)):
            yield abstract(at, joined(ADD, linear, Num(0)))


def _stationary(p: Term, whole: Term) -> Iterator[Term]:
    """A quadratic is best at a multiple of its linear part, solved for a matrix that the formula inverts."""
    inverted = (t.args[0] for t in subterms(whole) if name_of(t.head) == "inv" and not movable(t.args[0]))
    for M in dict.fromkeys(M for M in inverted if M.sort.axes[:1] == p.sort.parts[0].axes):
        for g, c in product(list(_linear_parts(p, with_squares=True))[:1], (2, -2, 1, -1)):
            yield scaled(1 / Num(c), times(inv(M), g))


def _maximisers(whole: Term, given: tuple[Sort, ...], chosen: Sort) -> Iterator[Term]:
    """For each maximum over `chosen` in the formula, where it is attained, as a function of the rest."""
    for t in subterms(whole):
        if name_of(t.head) == "max" and t.args[0].sort.axes[0] == chosen:
            holes = movable(t)
            if tuple(x.sort for x in holes) == given:
                yield abstract(holes, argmax(t.args[0]))
            elif not holes:
                yield lam(given, lambda *_, t=t: argmax(t.args[0]))


def _term_by_term(p: Term) -> Iterator[Term]:
    """Where a comparison has a sum of terms that each read a choice function once, the best for each term."""
    x = Var("~sought", p.sort.parts[0])
    for t in (t for t in subterms(p(x)) if x in t.free and x.sort.axes[1:] == () and name_of(t.head) == "le"):
        at, choice, terms = Var("~point", x.sort.axes[0]), Var("~choice", x.sort.result), []
        for q, c in expand(t.args[1] - t.args[0]).items():
            body = joined(MUL, q.atoms, Num(1))
            for i in (i for i in q.indices if i.sort == at.sort and x(i) in subterms(body)):
                own = substitute(replaced(body, x(i), choice), {i: at})
                terms.append(c * summed([y for y in q.indices if y is not i], own))
        if terms and x not in (g := joined(ADD, terms, Num(0))).free:
            yield abstract([at], argmax(abstract([choice], g)))


def _vertices(p: Term) -> Iterator[Term]:
    """Where a comparison or an exponent that is quadratic in x, or linear in x and 1 / x, has most room."""
    x = Var("~sought")
    for t, depth in subterms(p(x)).items():
        if not depth and x in t.free and (gap := _measured(t, "exp")) is not None:
            parts = [(m.count(x), tuple(y for y in m if y is not x), c) for m, c in polynomial(gap).items()]
            a, b = (from_polynomial({m: c for n, m, c in parts if n == power}) for power in (2, 1))
            if a is not Num(0) and x not in (a + b).free and not movable(a + b):
                yield normal(-b / (2 * a))
            over = from_polynomial(
                {tuple(y for y in m if y is not INVERSE(x)): c for _, m, c in parts if INVERSE(x) in m}
            )
            if over is not Num(0) and b is not Num(0) and x not in (over + b).free and not movable(over + b):
                yield SQRT(normal(over / b))


def guesses(p: Term, whole: Term) -> Iterator[Term]:
    """Values that may be best for the comparisons in p."""
    with suppress(KernelError):  # a comparison is too large to expand
        yield from _guesses(p, whole)


def _guesses(p: Term, whole: Term) -> Iterator[Term]:
    sort = p.sort.parts[0]
    if sort == REAL:
        yield from _vertices(p)
    elif not all(axis.is_finite for axis in sort.axes):
        return
    elif sort.result.is_finite:
        yield from _maximisers(whole, sort.axes, sort.result)
        yield from _term_by_term(p)
    elif sort.result == REAL:
        *rows, last = sort.axes
        yield from _stationary(p, whole)
        words = {name_of(t.head) for t in subterms(p)}
        is_law, is_subset = "is_distribution" in words, "is_boolean" in words
        for best in _maximisers(whole, tuple(rows), last) if is_law else ():
            yield lam(rows, lambda *x, best=best: point(best(*x)))
        for g in dict.fromkeys(_linear_parts(p)):
            if is_law:
                yield lam(rows, lambda *x, g=g: point(argmax(g(*x))))
            else:
                yield from [] if is_subset else [lam(sort.axes, lambda *x, g=g: ITE(g(*x) >= 0, 1, -1))]
                yield lam(sort.axes, lambda *x, g=g: indicator(g(*x) > 0))
        if is_law:
            yield from starmap(point, product(*([x for x in elements(p) if x.sort == X] for X in sort.axes)))
            yield lam(rows, lambda *_: point(argmax(lam([last], lambda _: 0))))
