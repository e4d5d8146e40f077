"""The `given=` of Pr, E, Var and Cov: an event, or a list of random values."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING

from fqi_verify.kernel import AND, BOOL, TRUE, Term, Var, abstract, eq, operands, substitute, temporary
from fqi_verify.language.denoting import folds, generators
from fqi_verify.language.denoting.chance import Chance
from fqi_verify.language.denoting.experiment import conditioned
from fqi_verify.language.denoting.values import (
    Item,
    Refusal,
    Truth,
    Value,
    as_value,
    both,
    everywhere,
    provided,
)
from fqi_verify.language.meanings import definitions as defs

if TYPE_CHECKING:
    from fqi_verify.language.denoting.words import Argument, Call
    from fqi_verify.language.reader import Reader


@dataclass(frozen=True)
class Conditional(Chance):
    """A chance whose law is conditioned on an event. Only the outcomes of `within` can then occur."""

    within: Term = TRUE

    def surely(self, condition: Term) -> Term:
        return super().surely(provided(self.within, condition))


@dataclass(frozen=True)
class _Informed(Chance):
    """A chance whose law is conditioned on some values. Only the outcomes that are `alike` can then occur."""

    alike: Term = TRUE

    def surely(self, condition: Term) -> Term:
        v = temporary(self.placeholder.sort)
        parts = ((part, substitute(part, {self.placeholder: v})) for part in operands(AND, condition))
        return everywhere([v], both(*(p if p is q else provided(self.alike(v), q) for p, q in parts)))


def chance_of(c: Call, items: Sequence[Item], given: Argument | None) -> Chance | None:
    """What the items are averaged over, if anything is random. It adds the conditions of `given`."""
    chances = c.reader.chances
    if given is None:
        return chances.of_all(items)
    reader, node = replace(c.reader, inside=c.reader.inside or "E").written(given.node)
    with given.blamed():
        is_event = not is_list(node) and isinstance(reader.read(node), Truth)
        known = reader.truth(node) if is_event else _same(reader, node, None)
        chances.note_averaged(known)
        chance = chances.of_all([*items, known])
        if chance and chance.size is not None:
            raise Refusal("`given` is for draws and random variables, and not for the sample of `mean`.")
    if chance is None:
        c.conditions.append(known.holds if is_event else known.defined)
        return None
    w = chance.placeholder
    c.conditions.append(chance.surely(known.defined))
    if is_event:
        c.conditions.append(chance.mean(defs.indicator(known.plain)) > 0)
        inside = abstract([w], defs.indicator(known.plain))
        return Conditional(conditioned(chance.law, inside), None, w, known.plain)
    v = temporary(w.sort)
    alike = _same(reader, node, (w, v)).plain
    inside = abstract([v], defs.indicator(alike))
    return _Informed(conditioned(chance.law, inside), None, w, abstract([v], alike))


def is_list(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return is_list(left) or is_list(right)
    return isinstance(node, (ast.List, ast.Tuple, *generators.GENERATORS))


def _same(reader: Reader, node: ast.expr, outcomes: tuple[Var, Var] | None) -> Truth:
    """That each listed value is the same at two outcomes. It is defined if every one of them is."""
    reader, node = reader.written(node)
    moved: dict[Var, Term] = dict([outcomes] if outcomes else [])
    match node:
        case ast.List(parts) | ast.Tuple(parts):
            return reduce(_both, (_same(reader, part, outcomes) for part in parts), Truth.of(TRUE))
        case ast.BinOp(left, ast.Add(), right) if is_list(node):
            return _both(_same(reader, left, outcomes), _same(reader, right, outcomes))
        case ast.Starred(inner):
            return _same(reader, inner, outcomes)
        case ast.GeneratorExp(element) | ast.ListComp(element):
            each: Callable[[folds.Loop, Truth], Truth] = partial(_each, moved)
            return generators.fold(reader, node, lambda inner: (_same(inner, element, outcomes),) * 2, each)
    with reader.blaming(node):
        item = reader.read(node)
        value = Value(defs.indicator(item.plain), item.defined) if isinstance(item, Truth) else as_value(item)
    point = [temporary(axis) for axis in value.axes]
    here = value.at(*point)
    # A table of draws has only the entries that are drawn.
    is_partial = value.defined.sort != BOOL and not reader.chances.of(Truth.of(here.defined))
    there = substitute(here.term, moved)
    same = everywhere(point, provided(here.defined if is_partial else TRUE, eq(here.term, there)))
    return Truth.of(same, everywhere(point, here.finite) if is_partial else value.usable())


def _both(p: Truth, q: Truth) -> Truth:
    return Truth.of(both(p.plain, q.plain), both(p.defined, q.defined))


def _each(moved: dict[Var, Term], loop: folds.Loop, element: Truth) -> Truth:
    """Where it is random which entries a list has, the list tells that too."""
    if not loop.domain.is_finite:
        raise Refusal("this list runs over a set or a range.")
    test, length = loop.test.plain, loop.domain.length
    same = provided(test, element.plain)
    if (other := substitute(test, moved)) is not test:
        same = both(test >> other, other >> test, same)
    same = loop.each(same)
    if length is not None and (other := substitute(length, moved)) is not length:
        same = both(eq(defs.larger(length, 0), defs.larger(other, 0)), same)
    return Truth.of(same, loop.defined(element.defined))
