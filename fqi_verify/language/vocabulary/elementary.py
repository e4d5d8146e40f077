"""Numbers, functions and logic"""

import ast
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from typing import TYPE_CHECKING, TypeVar

from fqi_verify.kernel import EXP, LOG, NAT, REAL, TRUE, Num, Term, abstract, argmax, lam, temporary, total
from fqi_verify.language import shapes
from fqi_verify.language.denoting import folds, generators, operators, sort_folds
from fqi_verify.language.denoting.folds import Loop
from fqi_verify.language.denoting.values import (
    Domain,
    Item,
    Refusal,
    Truth,
    Value,
    both,
    connected,
    everywhere,
    pointwise,
    widest_axes,
)
from fqi_verify.language.denoting.words import Argument, Call, word
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import optima, symbols

if TYPE_CHECKING:
    from fqi_verify.language.reader import Reader

Folded = TypeVar("Folded")


def _elementwise(x: Argument, function: Callable[[Term], Term], needs: Callable[[Term], Term]) -> Value:
    return pointwise(lambda v: Value(function(v.term), both(v.defined, v.finite, needs(v.term))), x.numeric())


@word("sqrt(x)", "the square root, where x >= 0", r"\sqrt{#1}")
def _sqrt(_: Call, x: Argument) -> Value:
    return pointwise(operators.square_root, x.numeric())


@word("log(x)", "the natural logarithm, where x > 0", r"\log\left(#1\right)")
def _log(_: Call, x: Argument) -> Value:
    return _elementwise(x, LOG, lambda t: operators.decided(t > 0, t))


@word("exp(x)", "the exponential", r"\exp\left(#1\right)")
def _exp(_: Call, x: Argument) -> Value:
    return _elementwise(x, EXP, lambda _: TRUE)


@word("abs(x)", "the absolute value", r"\left|#1\right|")
def _abs(_: Call, x: Argument) -> Value:
    return replace(_elementwise(x, abs, lambda _: TRUE), natural=x.value().integer, integer=x.value().integer)


def _rounded(sign: int, x: Argument) -> Value:
    def at(v: Value) -> Value:
        whole = optima.floor(v.term) if sign > 0 else -optima.floor(-v.term)
        if isinstance(v.term, Num):
            return Value.number(Num(sign * (sign * v.term.value // 1)), v.defined)
        return Value(
            v.term if v.integer else whole, both(v.defined, v.finite), natural=v.natural, integer=True
        )

    return pointwise(at, x.numeric())


@word("floor(x)", "the largest integer that is at most x", r"\left\lfloor #1\right\rfloor ")
def _floor(_: Call, x: Argument) -> Value:
    return _rounded(1, x)


@word("ceil(x)", "the smallest integer that is at least x", r"\left\lceil #1\right\rceil ")
def _ceil(_: Call, x: Argument) -> Value:
    return _rounded(-1, x)


def _over_points(c: Call, g: Argument) -> Term:
    """A function, or a random variable as a function of its outcome, or else a number as a constant one."""
    value = g.numeric()
    chance = c.reader.chances.of(value)
    if not value.axes:
        c.reader.chances.note_averaged(value)
    if value.axes or not chance or chance.size is not None:
        return g.function(value.axes or shapes.USUAL[:1])
    c.conditions.append(everywhere([chance.placeholder], value.usable()))
    return abstract([chance.placeholder], value.term)


def _check_entrywise(g: Argument, fold: str) -> None:
    if rows := shapes.about(g.numeric().axes).get("rows"):
        g.doubt(
            f"a norm of transitions could be by entries or by rows. Write {fold}(abs(g)), or max(l1({rows}).",
            "is measured entry by entry, not as an operator",
        )


@word("sup_norm(g)", "the largest absolute value of g", r"\left\|#1\right\|_\infty")
def _sup_norm(c: Call, g: Argument) -> Term:
    _check_entrywise(g, "max")
    return defs.sup_norm(_over_points(c, g))


@word("l1(g)", "the sum of the absolute values of g", r"\left\|#1\right\|_1")
def _l1(_: Call, g: Argument) -> Term:
    _check_entrywise(g, "sum")
    return defs.l1(g.function())


@word("span(g)", "the largest value of g less the smallest", r"\operatorname{span}\left(#1\right)")
def _span(c: Call, g: Argument) -> Term:
    return defs.span(_over_points(c, g))


@word("is_finite(x)", "that a coefficient or a divergence is not infinite", r"#1 < \infty")
def _is_finite(c: Call, x: Argument) -> Term:
    with x.blamed():
        value = x.value().extended(())
    c.conditions.append(value.defined)
    return value.finite


@word(
    "implies(p, q)", "that p is false or q is true; q need be defined only if p is true", r"#1 \Rightarrow #2"
)
def _implies(_: Call, p: Argument, q: Argument) -> Truth:
    return connected(Truth.implies, p.truth(), q.truth())


@word(
    "where(c, x, y)", "at each point, x if c holds there and otherwise y; only the one taken need be defined"
)
def _where(c: Call, test: Argument, yes: Argument, no: Argument, /) -> Value:
    one_outcome = replace(c.reader, inside=c.reader.inside or "E")
    return operators.choose_at_each_point(one_outcome.truth(test.node), yes.value(), no.value())


def _stride(step: Argument) -> int:
    value = step.value()
    if not (isinstance(value.term, Num) and value.term.value.denominator == 1 and value.term.value):
        with step.blamed():
            raise Refusal("the step of a range is a plain whole number other than 0, such as 2 or -1.")
    return int(value.term.value)


@word(
    "range(n), range(m, n), range(m, n, step)",
    "the integers from 0, or from m, up to but without n, for a generator; the step is a number such as -1",
)
def _range(_: Call, first: Argument, last: Argument | None = None, step: Argument | None = None, /) -> Domain:
    for end in filter(None, (first, last)):
        end.number()
    start, stop = (first.value(), last.value()) if last else (operators.literal(Fraction(0)), first.value())
    stride, shifted = _stride(step) if step else 1, start.term is not Num(0)
    defined = both(
        operators.is_integer(start), operators.is_integer(stop), step.value().usable() if step else TRUE
    )
    length = operators.subtract(*((start, stop) if stride < 0 else (stop, start))).term
    count = length if shifted or stride < 0 else stop.term
    natural = stop.natural or stop.term is Num(-1) if stride < 0 else start.natural

    def element(i: Term) -> Value:
        value = start.term - i if stride < 0 else start.term + i if shifted else i
        return Value(value, natural=natural, integer=True)

    def visits(i: Term) -> Term:
        return TRUE if abs(stride) == 1 else NAT(i / abs(stride))

    def contains(n: Term) -> Term:
        i = start.term - n if stride < 0 else n - start.term if shifted else n
        return both(TRUE if i is n else i >= 0, i < count, visits(i))

    return Domain(REAL, element, count, defined, visits, contains)


@word(
    "len(X)",
    "the size of a set, a Subset or a FunctionClass, which may list a function twice",
    r"\left|#1\right|",
)
def _len(c: Call, x: Argument) -> Value:
    over = generators.domain(c.reader, x.node)
    i = temporary(over.sort)
    if not over.is_finite:
        raise Refusal("a sort has no `len`.")
    if over.visits(i) is not TRUE:
        count = folds.total(Loop(over, i, Truth.of(over.visits(i))), Value(Num(1))).term
    else:
        count = defs.size(over.sort) if over.length is None else defs.larger(over.length, 0)
    return Value(count, over.defined, natural=True, integer=True)


@word("rank(x)", "how many elements come before x in its set, whose order is fixed; elements compare with <")
def _rank(_: Call, x: Argument) -> Value:
    element = x.element()
    return Value(symbols.rank(element), natural=True, integer=True)


def _is_generator(x: Argument) -> bool:
    return isinstance(x.node, generators.GENERATORS)


def fold_generator(
    x: Argument, element: Callable[[Argument], Folded], combine: Callable[[Loop, Folded], Folded]
) -> Folded:
    node = x.node
    if not isinstance(node, generators.GENERATORS):
        with x.blamed():
            raise Refusal("a generator is needed here, such as `... for s in S`.")

    def body(reader: "Reader") -> tuple[Item, Folded]:
        inner = Argument(Call(reader), node.elt)
        return inner.item(), element(inner)

    return generators.fold(x.call.reader, node, body, combine)


def _at_every_point(c: Truth) -> Truth:
    point = [temporary(axis) for axis in widest_axes(*c.compared)] if c.compared else []
    return c.at(*point).throughout(point)


@word(
    "all(p for x in X), all(c)",
    "that p holds for every x, where the elements after a false one need not be defined; "
    "that c holds at every point",
)
def _all(c: Call, x: Argument, /) -> Truth:
    if _is_generator(x):
        return fold_generator(x, Argument.truth, folds.for_all)
    return _at_every_point(c.reader.test(x.node))


@word(
    "any(p for x in X), any(c)",
    "that p holds for some x, where the elements after a true one need not be defined; "
    "that c holds at some point",
)
def _any(c: Call, x: Argument, /) -> Truth:
    if _is_generator(x):
        return fold_generator(x, Argument.truth, folds.for_some)
    return _at_every_point(connected(Truth.negation, c.reader.test(x.node))).negation()


@word("sum(y for x in X), sum(g)", "the sum over a generator, or over all points of a function", r"\sum #1")
def _sum(_: Call, x: Argument, /) -> Value | Term:
    if _is_generator(x):
        return fold_generator(x, Argument.numeric, sort_folds.listed(folds.total))
    g = x.function()
    return total(g.sort.axes, g)


def _extreme(
    largest: bool, c: Call, first: Argument, *rest: Argument, is_bound: bool = False
) -> Value | Term:
    if rest or (isinstance(first.node, ast.List | ast.Tuple) and first.node.elts):
        listed = [first, *rest] if rest else [Argument(c, node) for node in getattr(first.node, "elts", [])]
        pair = partial(pointwise, partial(operators.extreme, largest))
        return reduce(pair, [argument.numeric() for argument in listed])
    if not isinstance(first.node, generators.GENERATORS):
        return (defs.largest if largest else defs.smallest)(_over_points(c, first))
    clauses, combine = len(first.node.generators), partial(sort_folds.extreme, largest, not is_bound)
    whole: sort_folds.Extreme = fold_generator(
        first, lambda y: sort_folds.Extreme(y.numeric(), clauses), combine
    )
    return whole.value


@word(
    "max(y for x in X), max(x, y, ...), max(g)", "the largest; it is undefined if there is none", r"\max #1"
)
def _max(c: Call, first: Argument, /, *rest: Argument) -> Value | Term:
    return _extreme(True, c, first, *rest)


@word(
    "min(y for x in X), min(x, y, ...), min(g)", "the smallest; it is undefined if there is none", r"\min #1"
)
def _min(c: Call, first: Argument, /, *rest: Argument) -> Value | Term:
    return _extreme(False, c, first, *rest)


@word("sup(y for x in X), sup(g)", "the least upper bound; it is undefined unless that is finite", r"\sup #1")
def _sup(c: Call, x: Argument, /) -> Value | Term:
    return _extreme(True, c, x, is_bound=True)


@word(
    "inf(y for x in X), inf(g)", "the greatest lower bound; it is undefined unless that is finite", r"\inf #1"
)
def _inf(c: Call, x: Argument, /) -> Value | Term:
    return _extreme(False, c, x, is_bound=True)


def _best(sign: int, x: Argument) -> Item:
    if isinstance(x.node, generators.GENERATORS) and len(x.node.generators) == 1:
        found: Item = fold_generator(x, Argument.numeric, partial(sort_folds.best, sign))
        return found
    with x.blamed():
        if _is_generator(x) or len(x.numeric().axes) != 1:
            raise Refusal(
                "a function of one index is needed here, such as q[s], or a generator with one `for`."
            )
    g = x.function()
    return Value(argmax(g if sign > 0 else lam(g.sort.axes, lambda i: -g(i))))


@word(
    "argmax(g), argmax(y for x in X)",
    "an element at which it is largest: any one in a proof, the first in a witness",
)
def _argmax(_: Call, x: Argument, /) -> Item:
    return _best(1, x)


@word("argmin(g), argmin(y for x in X)", "the same, where it is smallest")
def _argmin(_: Call, x: Argument, /) -> Item:
    return _best(-1, x)
