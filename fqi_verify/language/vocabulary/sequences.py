"""Recursions and products"""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.kernel import REAL, TRUE, Term, Var, abstract, lam, substitute, temporary
from fqi_verify.language.denoting import folds, sort_folds
from fqi_verify.language.denoting.values import Refusal, Value, bound, describe
from fqi_verify.language.denoting.words import Argument, Call, word
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from fqi_verify.language.vocabulary.elementary import fold_generator


def _orbit(
    c: Call, first: Term, i: Var, y: Var, following: Term, defined: Term, rule: Argument
) -> tuple[Term, Callable[[Term], Term]]:
    """The sequence that goes from y at i to `following`, and the condition that it reaches an index."""
    chances = c.reader.chances
    for x in (i, y):
        chances.check_unbound(Value(following, defined), x)
    orbit = symbols.recursion(first.sort)(first, abstract([i, y], following))
    if y in chances.averaged and chances.sources(Value(orbit)):
        with rule.blamed():
            raise Refusal("a random iterate cannot be averaged inside the lambda that makes it.")
    each = lam([REAL], lambda k: substitute(defined, {i: k, y: orbit(k)}))
    return orbit, lambda count: TRUE if defined is TRUE else defs.all_below(count, each)


@word(
    "iterate(T, x, k)",
    "T applied k times to x; for T write `T`, `M.T`, `lambda v: ...` or a `let` of one parameter",
    r"{#1}^{#3}\left(#2\right)",
)
def _iterate(c: Call, operator: Argument, x: Argument, k: Argument) -> Term:
    reader, node = c.reader.written(operator.node)
    first = x.function(x.value().axes)
    y = temporary(first.sort)
    if rule := reader.operator(node, 1):
        body = Argument(Call(rule[0].binding(rule[1][0], Value(y))), rule[2])
    elif (found := reader.word(node)) and found[0].is_operator:
        inner = replace(found[1], reader=c.reader)
        body = operator.holding(
            c.reader.applied(found[0], inner, TRUE, [replace(x, call=inner).holding(Value(y))], {})
        )
        body = replace(body, call=Call(c.reader))
        c.conditions.append(found[2])
    else:
        raise reader.source.error(node, "what is iterated is `T`, `M.T`, or a lambda or `let` of one name.")
    following = body.function(first.sort.axes)
    orbit, reaches = _orbit(c, first, temporary(REAL), y, following, body.value().usable(), operator)
    count = k.natural()
    c.conditions.append(reaches(count))
    return orbit(count)


@word(
    "recurrence(first, next)",
    "the Seq that starts at `first` and goes from element x at index t to next(t, x), for `lambda t, x: ...`",
)
def _recurrence(c: Call, first: Argument, following: Argument, /) -> Value:
    reader, node = c.reader.written(following.node)
    if not (rule := reader.operator(node, 2)):
        raise reader.source.error(node, "the rule is `lambda t, x: ...`, or a `let` of two parameters.")
    start, t = first.value(), temporary(REAL)
    if not start.is_table or start.is_boolean:
        with first.blamed():
            raise Refusal(f"this is {describe(start)}, but a number, an element or a function is needed.")
    y = temporary(start.term.sort)
    inner = rule[0].binding(rule[1][0], Value(t, natural=True, integer=True)).binding(rule[1][1], Value(y))
    body = Argument(Call(inner), rule[2])
    step = body.value()
    with body.blamed():
        if (step.term.sort, step.is_boolean) != (y.sort, False):
            step = step.extended(start.axes) if start.is_numeric else step
        if (step.term.sort, step.is_boolean) != (y.sort, False):
            raise Refusal(f"this is {describe(step)}, but the first element is {describe(start)}.")
    orbit, reaches = _orbit(c, first.whole(start), t, y, step.term, step.usable(), following)
    point = [temporary(REAL), *map(temporary, start.axes)]
    return bound(point, Value(orbit(*point), reaches(point[0])))


@word("prod(y for x in X)", "the product over a generator, which is 1 if that is empty")
def _product(_: Call, generator: Argument, /) -> Value:
    return fold_generator(generator, Argument.numeric, sort_folds.listed(folds.product))
