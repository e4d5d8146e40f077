"""Limits and derivatives"""

import ast
from functools import cache

from fqi_verify.inspection import inside
from fqi_verify.kernel import AND, REAL, TRUE, Term, Var, abstract, operands, substitute, temporary
from fqi_verify.language.denoting import generators, operators
from fqi_verify.language.denoting.folds import Loop
from fqi_verify.language.denoting.values import Refusal, Truth, Value, both, describe, everywhere, spread
from fqi_verify.language.denoting.words import Argument, Call, word
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.vocabulary.elementary import fold_generator


def _check_naturals(loop: Loop) -> None:
    if not loop.domain.is_naturals or loop.test.holds is not TRUE:
        raise Refusal("a limit runs over all of Nat, as in lim(y for n in Nat), with no `if`.")


def _in_the_end(loop: Loop, condition: Term) -> Term:
    _check_naturals(loop)
    if loop.x not in condition.free:
        return condition
    return analysis.eventually(abstract([loop.x], condition))


def _limit(loop: Loop, element: Value) -> Value:
    def at(*point: Term) -> Value:
        here = element.at(*point)
        terms = abstract([loop.x], here.term)
        return Value(analysis.limit(terms), both(_in_the_end(loop, here.usable()), analysis.converges(terms)))

    return spread(element.axes, at)


def _one_index(x: Argument) -> Argument:
    if isinstance(x.node, generators.GENERATORS) and len(x.node.generators) > 1:
        with x.blamed():
            raise Refusal("a limit has one `for`. Nest two limits in the order that you mean.")
    return x


@word(
    "lim(y for n in Nat)",
    "the finite limit, point by point; y need be defined only from some n on",
)
def _lim(_: Call, generator: Argument, /) -> Value:
    return fold_generator(_one_index(generator), Argument.numeric, _limit)


@word("converges(y for n in Nat)", "that `lim(y for n in Nat)` is defined at every point")
def _converges(c: Call, generator: Argument, /) -> Term:
    return _lim(c, generator).usable()


@word("eventually(p for n in Nat)", "that p is defined and true from some n on")
def _eventually(_: Call, generator: Argument, /) -> Truth:
    def late(loop: Loop, p: Truth) -> Truth:
        _check_naturals(loop)
        return Truth.of(analysis.eventually(abstract([loop.x], p.holds)))

    return fold_generator(_one_index(generator), Argument.truth, late)


def _sequence(x: Argument) -> Value:
    with x.blamed():
        if x.value().axes[:1] != (REAL,) or not operators.index(x.value(), Value(temporary(REAL))).is_numeric:
            raise Refusal(f"this is {describe(x.value())}, but a Seq of numbers or of functions is needed.")
    return x.value()


def _compared(x: Argument, *targets: Argument) -> tuple[list[Var], Term, list[Term]]:
    """A point, and there the sequence and the numbers that it is compared with."""
    sequence, n = _sequence(x), temporary(REAL)
    point = [temporary(axis) for axis in sequence.axes[1:]]
    here = sequence.at(n, *point)
    if (defined := here.usable()) is not TRUE:
        x.call.conditions.append(everywhere(point, analysis.eventually(abstract([n], defined))))
    return point, abstract([n], here.term), [each.function(sequence.axes[1:])(*point) for each in targets]


@word("tends_to(x, v)", "that the Seq x has the limit v, which is false if it has none", r"#1 \to #2")
def _tends_to(_: Call, x: Argument, v: Argument, /) -> Truth:
    point, terms, [target] = _compared(x, v)
    return Truth.of(analysis.tends_to(terms, target)).throughout(point)


@word(
    "has_rate(x, v, d, scale)",
    "that the Seq x tends to v, and scale[n] * (x[n] - v) to d: the form of a rule of differentiation",
)
def _has_rate(_: Call, x: Argument, v: Argument, d: Argument, scale: Argument, /) -> Truth:
    point, terms, targets = _compared(x, v, d)
    others, factors, _none = _compared(scale)
    if others:
        with scale.blamed():
            raise Refusal("the scale is a Seq of numbers.")
    return Truth.of(analysis.has_rate(terms, *targets, factors)).throughout(point)


def _variable(c: Call, theta: Argument) -> tuple[Var, list[Term]]:
    """The variable that `theta` names, and the indices at which it is taken."""
    reader, node = c.reader.written(theta.node)
    indices: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        indices[:0] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    root = reader.value(node)
    own = {x for variable in reader.model.variables.values() for x in variable.parts} | {reader.bound}
    with theta.blamed():
        if not isinstance(root.term, Var) or root.term in own or root.term.sort.result != REAL:
            raise Refusal("a derivative is taken in a real variable or a real function of `given`.")
        if root.mass_axes or root.integer or root.is_boolean or root.is_class:
            raise Refusal(
                "an entry of this cannot move freely, so there is no derivative in it. Declare a real "
                "variable, and write this in terms of it, as in softmax(theta)."
            )
        at = [reader.value(index).term for index in indices]
        if any(root.term in index.free for index in at):
            raise Refusal("this index depends on the variable itself.")
    return root.term, at


@cache
def _spans_outcomes(t: Term) -> bool:
    """Whether a term speaks of all outcomes of the draws, as a mean or a maximum over them does."""
    if t.sort.axes == (OUTCOMES,):
        return True
    return any(map(_spans_outcomes, inside(t)))


@word(
    "grad(y, theta)",
    "the partial derivatives of the number y in a real variable or function, or in a part such as theta[h]",
    r"\nabla_{#2} #1",
)
def _grad(c: Call, y: Argument, theta: Argument, /) -> Value:
    with y.blamed():
        if (number := y.numeric()).axes:
            raise Refusal(f"this is {describe(number)}, but a number is needed. Take one entry, as in v[s].")
    entries, (x, indices) = theta.value(), _variable(c, theta)
    conditions = operands(AND, number.usable())
    fixed, domain = [p for p in conditions if x not in p.free], both(*(p for p in conditions if x in p.free))
    if x in c.reader.chances.steering and any(map(_spans_outcomes, number.terms)):
        raise Refusal(
            f"the draws themselves depend on {x.name}, so a mean over them cannot be differentiated. "
            "Write that mean with its distribution, as in E(pi, g)."
        )

    def at(*point: Term) -> Value:
        t, direction = temporary(REAL), [temporary(axis) for axis in x.sort.axes]
        step = t * defs.point(*indices, *point)(*direction) if direction else t
        moved = {x: abstract(direction, x(*direction) + step)}
        p, f = (abstract([t], substitute(part, moved)) for part in (domain, number.term))
        return Value(
            analysis.slope(p, f), both(entries.at(*point).defined, *fixed, analysis.differentiable(p, f))
        )

    return spread(entries.axes, at)
