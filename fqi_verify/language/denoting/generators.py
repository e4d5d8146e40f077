"""The `for` clauses of a formula, and the functions and sets that they make."""

from __future__ import annotations

import ast
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from fqi_verify.errors import InputError
from fqi_verify.kernel import BOOL, NAT, REAL, TRUE, Term, Var, substitute, temporary
from fqi_verify.kernel import function as function_sort
from fqi_verify.language import sorts
from fqi_verify.language.denoting.folds import Loop
from fqi_verify.language.denoting.values import (
    Domain,
    Item,
    Refusal,
    Truth,
    Value,
    as_value,
    bound,
    describe,
    item_of,
    truth_of,
)
from fqi_verify.language.kinds import Bool, Element, Number, Subset, Variable, is_private
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.source import canonical

if TYPE_CHECKING:
    from fqi_verify.language.reader import Reader

Folded = TypeVar("Folded")

GENERATORS = (ast.GeneratorExp, ast.ListComp)


def domain(reader: Reader, node: ast.expr) -> Domain:
    """What `for x in node` runs over."""
    if is_sort(node, reader.scope):
        return _sort_domain(reader, node)
    item = reader.read(node)
    if isinstance(item, Value) and item.is_class:
        return Domain(item.axes[0], lambda k: Value(item.term(k)))
    if isinstance(item, Value) and item.is_subset:
        return Domain(item.axes[0], Value, defined=item.usable(), visits=lambda x: truth_of(item.at(x)).plain)
    if not isinstance(item, Domain):
        cause = f"this is {describe(item)}, but a set, range(...), a {sorts.CLASS} or a sort is needed."
        raise reader.source.error(node, cause)
    return item


def is_sort(node: ast.expr, hidden: Container[str]) -> bool:
    match node:
        case ast.Name(name) | ast.Subscript(ast.Name(name)):
            return name in sorts.WORDS and name not in hidden
        case ast.BinOp(_, ast.RShift()) | ast.Tuple([*_, ast.BinOp(_, ast.RShift())]):
            return True
    return False


def _sort_domain(reader: Reader, node: ast.expr) -> Domain:
    try:
        variable = Variable("%", sorts.parse(reader.source.segment(node), reader.sets(), "%"))
    except InputError as error:
        raise reader.source.error(node, str(error)) from None
    if isinstance(variable.sort, Element):
        return Domain(variable.sort.of, Value)
    leaf, *others = variable.leaves
    if others or any(map(is_private, leaf.indices)) or "uses" in sorts.about(variable.sort):
        raise reader.source.error(node, "a generator cannot run over this sort. Declare it in `given`.")
    if variable.sort == Number.NATURAL:
        return Domain(REAL, lambda n: Value(n, natural=True, integer=True), kind=variable.sort)
    is_boolean = isinstance(leaf.end, Bool | Subset)
    fact = defs.is_boolean(leaf.var) if is_boolean else sorts.standing_fact(variable, (TRUE, TRUE))

    def element(x: Term) -> Item:
        return item_of(variable.sort, [substitute(part, {leaf.var: x}) for part in sorts.as_typed(variable)])

    return Domain(
        leaf.var.sort, element, visits=lambda x: substitute(fact, {leaf.var: x}), kind=variable.sort
    )


def membership(reader: Reader, member: ast.expr, sort: ast.expr) -> Truth:
    """`x in Nat`, `p in Dist[X]`: that a number or a function has what the sort asks of it."""
    over, value = _sort_domain(reader, sort), reader.value(member)
    typical = over.element(x := temporary(over.sort))
    with reader.blaming(member):
        if not isinstance(typical, Value) or typical.term is not x or typical.is_boolean:
            raise Refusal("`in` cannot test for this sort.")
        value = value if value.term.sort == over.sort else value.as_distributions()
        if value.term.sort != over.sort or value.is_boolean:
            raise Refusal(f"this is {describe(value)}, but {describe(typical)} is needed.")
    return Truth.of(NAT(value.term) if over.is_naturals else over.visits(value.term), value.usable())


def _target(reader: Reader, clause: ast.comprehension) -> str:
    if not isinstance(clause.target, ast.Name) or clause.is_async:
        raise reader.source.error(clause.target, "bind one name at a time: `for s in S for a in A`.")
    return clause.target.id


def _tested(reader: Reader, clause: ast.comprehension, first: Term) -> Truth:
    return reduce(Truth.and_then, map(reader.test, clause.ifs), Truth.of(first))


def fold(
    reader: Reader,
    node: ast.GeneratorExp | ast.ListComp,
    element: Callable[[Reader], tuple[Item, Folded]],
    combine: Callable[[Loop, Folded], Folded],
) -> Folded:
    """Read a generator expression, and combine over its variables from the innermost out."""
    loops = []
    for clause in node.generators:
        name, over = _target(reader, clause), domain(reader, clause.iter)
        variable = temporary(over.sort)
        mark = None
        if over.kind:
            reader.uses.add("quantifier")
        if over.kind and reader.marks is not None:
            mark = temporary(function_sort(BOOL, BOOL))
            reader.marks[mark] = Variable(name, over.kind)
        reader = reader.binding(name, over.element(variable))
        loops.append(Loop(over, variable, _tested(reader, clause, over.visits(variable)), mark))
    body, result = element(reader)
    parts = [body, *(part for loop in loops for part in (loop.test, loop.domain))]
    for loop in reversed(loops):
        for part in parts:
            reader.chances.check_unbound(part, loop.x)
        if loop.x in reader.chances.averaged and reader.chances.of(loop.domain.element(loop.x)):
            raise Refusal(
                "this range starts at a random number, so its variable cannot stand inside Pr, E, Var or "
                "Cov. Run over a fixed range, and choose its elements with `if`."
            )
        result = combine(loop, result)
    return result


def _keys(
    reader: Reader, key: ast.expr, clauses: Sequence[ast.comprehension]
) -> tuple[Reader, list[Var], Truth]:
    """A reader inside the braces, the variables in the order of `key`, and that they make a key."""
    variables: dict[str, Var] = {}
    inside = Truth.of(TRUE)
    for clause in clauses:
        name, over = _target(reader, clause), domain(reader, clause.iter)
        if is_private(over.sort) or not (over.sort.is_finite or over.contains or over.is_naturals):
            raise reader.source.error(clause.iter, "a function is made over a set, a range or Nat.")
        x = variables[canonical(name)] = temporary(over.sort)
        reader = reader.binding(name, Value(x, natural=x.sort == REAL, integer=x.sort == REAL))
        is_key = (over.contains or over.visits)(x)
        inside = inside.and_then(_tested(reader, clause, is_key).given(over.defined))
    listed = key.elts if isinstance(key, ast.Tuple) else [key]
    names = [canonical(part.id) if isinstance(part, ast.Name) else "" for part in listed]
    if sorted(names) != sorted(variables) or len(variables) < len(clauses):
        raise reader.source.error(key, "this must be the names that `for` binds, each once.")
    return reader, [variables[name] for name in names], inside


def _abstracted(reader: Reader, keys: list[Var], entry: Value) -> Value:
    for x in keys:
        reader.chances.check_unbound(entry, x)
    rest = [temporary(axis) for axis in entry.axes]
    return replace(bound([*keys, *rest], entry.at(*rest)), mass_axes=entry.mass_axes)


def function(reader: Reader, node: ast.DictComp) -> Value:
    """{x: y for x in X}, which is undefined where the `for` clauses give no key."""
    reader, keys, inside = _keys(reader, node.key, node.generators)
    with reader.blaming(node.value):
        item = reader.read(node.value)
        if isinstance(item, Truth):
            item = reader.test(node.value)
            if item.compared:
                raise Refusal("this compares functions. Bind their indices too, or write all(c).")
        entry = _stored(item) if isinstance(item, Truth) else as_value(item)
        if entry.is_class or entry.term.sort.result == BOOL:
            raise Refusal(f"a function cannot hold {describe(entry)}.")
    return _abstracted(reader, keys, entry.given(inside.holds))


def subset(reader: Reader, node: ast.SetComp) -> Value:
    """{x for x in X if p}"""
    reader, keys, inside = _keys(reader, node.elt, node.generators)
    if len(keys) > 1 or not keys[0].sort.is_finite:
        raise Refusal("a Subset is a part of one finite set: {x for x in X if p}.")
    return _abstracted(reader, keys, _stored(inside))


def _stored(truth: Truth) -> Value:
    return Value(defs.indicator(truth.plain), truth.defined, is_boolean=True)
