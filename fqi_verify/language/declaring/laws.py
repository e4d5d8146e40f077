"""What may stand after `~`: a Dist, a RandomVariable, `uniform` on a range, or `bernoulli`."""

import ast
from dataclasses import replace

from fqi_verify.kernel import (
    FALSE,
    ITE,
    NAT,
    REAL,
    TRUE,
    App,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    eq,
    exists,
    function,
    lam,
    normal,
    range_sum,
)
from fqi_verify.language.denoting import generators
from fqi_verify.language.denoting.experiment import OUTCOME, Law, either
from fqi_verify.language.denoting.values import Domain, Refusal, Value, as_value, both, describe, provided
from fqi_verify.language.denoting.words import Argument, Call
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.reader import Reader
from fqi_verify.language.source import canonical

_STATISTIC = function(REAL, REAL)
_DRAWN = Var("%drawn")  # A normal form is ordered by names, and that of a temporary differs from run to run.


def law_of(reader: Reader) -> Law:
    """The reader is at the law, and takes the OUTCOME for a plain variable."""
    with reader.blaming(reader.source.tree):
        law = _law(*reader.written(reader.source.tree))
        if OUTCOME in reader.chances.averaged:
            raise Refusal("a distribution cannot use Pr, E, Var or Cov over the draws.")
        if (defined := _folded(law.defined)) is FALSE:
            raise Refusal("this is never defined. It may use only what has been drawn before it.")
    return replace(law, defined=defined)


def _law(reader: Reader, node: ast.expr) -> Law:
    match node:
        case ast.Call(ast.Name("bernoulli" as name), [share], []) if name not in reader.scope:
            p = Argument(call := Call(reader), share).number()
            return _not_random(reader, _bernoulli(p, both(*call.conditions)))
        case ast.Call(ast.Name(name), [over], []) if (
            canonical(name) == "uniform" and name not in reader.scope
        ):
            if (domain := generators.domain(reader, over)).length is not None:
                return _not_random(reader, _uniform(domain))
    value = reader.value(node)
    if (chance := reader.chances.of(value)) and value.term.sort == REAL and chance.size is None:
        values = abstract([chance.placeholder], value.term)
        return _real(chance.law, values, chance.surely(value.usable()))
    if value.term.sort.is_finite:  # what a function such as `S -> A` gives
        value = Value(defs.point(value.term), value.defined, mass_axes=1)
    if not (value.is_numeric and value.axes):
        raise Refusal(
            f"this is {describe(value)}, but a Dist, a RandomVariable, uniform(X) or bernoulli(p) is needed."
        )
    p = Argument(call := Call(reader), node).holding(value).distribution()
    mean, support = lam([p.sort], lambda f: defs.expect(p, f)), lam(p.sort.axes, lambda *x: p(*x) > 0)
    return _not_random(reader, Law(p, mean, support, both(*call.conditions)))


def _not_random(reader: Reader, law: Law) -> Law:
    if reader.chances.of(Value(law.weights, law.defined)):
        raise Refusal("this uses a RandomVariable that is not drawn. Draw it first, as in x ~ X.")
    return law


def _bernoulli(p: Term, defined: Term) -> Law:
    return Law(
        lam([REAL], lambda x: ITE(eq(x, 1), p, 1 - p)),
        lam([_STATISTIC], lambda f: p * f(1) + (1 - p) * f(0)),
        lam([REAL], lambda x: NAT(x) & (x <= 1) & ((eq(x, 0) & (p < 1)) | (eq(x, 1) & (p > 0)))),
        both(defined, p >= 0, p <= 1),
        Num(2),
        lam([REAL], lambda x: x),
    )


def _uniform(over: Domain) -> Law:
    n, values = over.length, lam([REAL], lambda i: as_value(over.element(i)).term)
    assert n is not None
    if over.visits(n) is not TRUE:
        raise Refusal("this range must go in steps of 1. Scale what is drawn instead.")
    slope = normal(values(1) - values(0))
    index = normal(slope * (_DRAWN - values(0)))
    support = abstract([_DRAWN], NAT(index) & (index + 1 <= n))
    mean = lam([_STATISTIC], lambda f: range_sum(n, lambda i: f(values(i))) / n)
    return Law(lam([REAL], lambda _: 1 / n), mean, support, both(over.defined, n >= 1), n, values)


def _real(probs: Term, values: Term, defined: Term) -> Law:
    mean = lam([_STATISTIC], lambda f: defs.expect(probs, lam(probs.sort.axes, lambda u: f(values(u)))))
    support = lam([REAL], lambda x: exists(probs.sort.axes, lambda u: eq(x, values(u))))
    return Law(probs, mean, support, defined, values=values)


def _folded(p: Term) -> Term:
    """Without the comparisons of indices, such as h - 1 < h, whose truth is plain."""
    match p:
        case App(Primitive("and"), parts):
            return both(*map(_folded, parts))
        case App(Primitive("or"), parts):
            return either(*map(_folded, parts))
        case App(Primitive("implies"), (a, b)):
            return provided(a, _folded(b))
        case App(Primitive("le" | "lt" | "eq"), (a, _)) if a.sort == REAL and p.height < 6:
            return normal(p) if normal(p) in (TRUE, FALSE) else p
    return p
