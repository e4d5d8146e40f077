"""Costs by symmetry: to minimise r is to maximise -r."""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.kernel import MUL, REAL, App, Num, Term, lam
from fqi_verify.language.denoting.values import Item, Refusal, Value, describe
from fqi_verify.language.denoting.words import Argument, Call, Word


def opposite(t: Term) -> Term:
    """-t at every point. Two signs cancel, so that words of words keep the shape that results speak of."""

    def at(*point: Term) -> Term:
        x = t(*point)
        return x.args[1] if isinstance(x, App) and x.head is MUL and x.args[0] is Num(-1) else -x

    return lam(t.sort.axes, at)


def _negated(value: Value) -> Value:
    if value.term.sort.result != REAL or value.is_boolean or value.is_class:
        raise Refusal(f"this is {describe(value)}, but a real function is needed.")
    return Value(opposite(value.term), value.defined, value.finite)


def mirrored(word: Word) -> Callable[..., Item | Term]:
    """The word for costs: itself on the opposite costs, with the signs of its values changed."""
    negated = word.negated_for_costs or ()

    def flipped(name: str, argument: Argument) -> Argument:
        with argument.blamed():
            return argument.holding(_negated(argument.value())) if name in negated else argument

    def build(c: Call, *listed: Argument, **named: Argument) -> Item | Term:
        if word.per_model:
            c.parts = {**c.parts, "r": opposite(c.part("r"))}
        positional = [*map(flipped, word.parameters, listed), *listed[len(word.parameters) :]]
        result = word.build(c, *positional, **{name: flipped(name, x) for name, x in named.items()})
        if word.name not in negated:
            return result
        assert isinstance(result, Term | Value)
        return opposite(result) if isinstance(result, Term) else replace(result, term=opposite(result.term))

    return build
