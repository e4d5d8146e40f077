"""Comparisons, connectives and quantifiers."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from fqi_verify.language.from_latex import names, notation, operands, products, ranges
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, inside, positions, split, walk
from fqi_verify.language.from_latex.faults import Ambiguous, Misfit, either
from fqi_verify.language.from_latex.phrases import Phrase, holes
from fqi_verify.language.from_latex.ranges import Loops
from fqi_verify.language.from_latex.scripts import Step, the_only
from fqi_verify.language.from_latex.symbols import COMPARISONS, GAP, QUANTIFIERS, RELATIONS

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser

_AND, _OR = (",", ";", GAP, "and", r"\wedge"), ("or", r"\vee")
_ARROWS = (r"\implies", r"\iff", "if")
_PAUSES = (",", ";", GAP, ":", ".")
_ORDER = ("<", ">", r"\le", r"\ge")
_FOR = ("for", "where", "when", "whenever")
_INEXACT = (r"\approx", r"\lesssim", r"\gtrsim", r"\propto")


def trimmed(row: Row) -> Row:
    while row and row[-1].sign in _PAUSES and row[-1].is_bare:
        row = row[:-1]
    while row and row[0].sign in (GAP, ","):
        row = row[1:]
    return row


def displayed(p: Parser, row: Row) -> Phrase:
    """A whole formula. In `x_k <= 1, k >= 0`, what follows the comma says for which k it holds."""
    pauses = [i for i, atom in enumerate(row) if atom.sign in (",", GAP) or atom.text in _FOR]
    for i in pauses if not positions(row, QUANTIFIERS) else ():
        body, tail = trimmed(row[:i]), inside(trimmed(row[i + 1 :]))
        tail = tail[bool(tail) and tail[0].text in _FOR :]
        try:
            bounds = ranges.heading(p, tail)[0] if positions(tail, COMPARISONS) else []
        except Misfit:
            continue
        used = {names.name_of(x) for atom in walk(body) if atom.is_symbol for x in (atom, atom.unscripted)}
        if not (bounds and positions(body, COMPARISONS) and {bound.name for bound in bounds} <= used):
            continue
        is_whole = all(bound.within and ranges.is_unbounded(p, bound.within) for bound in bounds)
        if is_whole or positions(tail, (r"\dots",)) or not any(p.has(bound.name) for bound in bounds):
            return _quantified(
                p, replace(row[i], text=r"\forall", shape=Shape.SIGN), tail, body, is_before=False
            )
        cause = r"this could be a second statement or a condition on the first. Write \text{and} or \forall."
        raise Ambiguous(cause, *tail)
    return p.formula(row)


def formula(p: Parser, row: Row) -> Phrase:
    if row[0].sign in QUANTIFIERS:
        return _quantified_before(p, row)
    arrows = positions(row, _ARROWS)
    for i in positions(row, QUANTIFIERS)[:1]:
        if trimmed(row[:i]) and trimmed(row[:i])[-1].sign not in (*_ARROWS, *_OR, "and", r"\wedge", r"\neg"):
            return _quantified_after(p, trimmed(row[:i]), row[i:])
        arrows = [j for j in arrows if j < i]
    if arrows:
        return _implication(p, row, arrows)
    first = next(iter(positions(row, QUANTIFIERS)), len(row))
    if joints := [i for i in positions(row, (*_AND, *_OR)) if i < first]:
        try:
            return _joined(p, row, joints)
        except Misfit:
            if not all(row[i].sign in (r"\wedge", r"\vee") for i in joints):
                raise
    if row[0].sign == r"\neg":
        return p.make("not #1", row, p.statement(row[1:], row[0]))
    return _comparison(p, row)


def _implication(p: Parser, row: Row, arrows: list[int]) -> Phrase:
    i = arrows[0]
    if arrows[1:]:
        raise either("a chain of implications", "one nested in another", row[i], row[arrows[1]])
    if row[i].sign == "if" and len(branches := split(row[i + 1 :], ("else",))) == 2:
        test, values = (
            p.statement(branches[0], row[i]),
            [p.formula(x, row[i]) for x in (row[:i], branches[1])],
        )
        if values[0].is_statement:
            raise either("a choice of statements", "one of values", *row)
        return p.make("#2 if #1 else #3", row, test, *values)
    sides = [p.statement(trimmed(side), row[i]) for side in (row[:i], row[i + 1 :])]
    template = {r"\implies": "implies(#1, #2)", "if": "implies(#2, #1)", r"\iff": "#1 == #2"}[row[i].sign]
    return p.make(template, row, *sides)


def _joined(p: Parser, row: Row, joints: list[int]) -> Phrase:
    cuts = [-1, *joints, len(row)]
    parts = [row[a + 1 : b] for a, b in pairwise(cuts) if b > a + 1]
    signs = {row[i].sign for i in joints if row[i].sign not in _PAUSES}
    is_or = bool(signs & {*_OR})
    if is_or and (signs - {*_OR} or len(parts) > len([i for i in joints if row[i].sign in _OR]) + 1):
        raise either("an `and` inside an `or`", "an `or` inside an `and`", *row)
    for left, right in pairwise(parts):
        # 0 <= x, y <= 1 mostly bounds both on both sides.
        ends = left[-2:-1] + right[1:2]
        is_repeated = right[0] in left or left[-1] in right
        are_names = left[-1].is_symbol and right[0].is_symbol and not is_repeated
        is_listed = any(row[i].sign == "," and row[i - 1] is left[-1] for i in joints)
        if are_names and is_listed and len(ends) == 2 and all(x.sign in _ORDER for x in ends):
            raise either("two statements", "bounds on both names", *left, *right)
    if (
        len(parts) > 1
        and any(not positions(part, {*COMPARISONS, r"\neg", *QUANTIFIERS}) for part in parts)
        and not signs
    ):
        with suppress(Misfit):
            return p.make(holes(len(parts), 1, " and "), row, *(p.statement(part) for part in parts))
        raise Misfit("a comma cannot stand here. Write each statement in full.", row[joints[0]])
    found = [p.statement(part) for part in parts]
    if len(found) < 2:
        raise Misfit("a statement is missing beside this.", row[joints[0]])
    return p.make(holes(len(found), 1, " or " if is_or else " and "), row, *found)


def _quantified_before(p: Parser, row: Row) -> Phrase:
    """The variables end at a colon or a gap, or else at the first comma after which none follows."""
    ends = positions(row, (":", GAP, ".", *QUANTIFIERS))[1:2]
    colons = [i for i in positions(row, ":") if not positions(row[1:i], QUANTIFIERS)]
    ends = colons[1:2] or ends  # The first of two colons starts a condition.
    ends += reversed([i for i in positions(row, ",") if not ends or i < ends[0]])
    failures = []
    for end in ends:
        head, body = trimmed(row[1:end]), trimmed(row[end + (row[end].sign not in QUANTIFIERS) :])
        try:
            if row[end].sign == "," and positions(body, ","):
                break
            return _quantified(p, row[0], head, body, is_before=True)
        except Misfit as failure:
            failures.append(failure)
    raise (
        failures[0] if failures else Misfit("put a colon between the variables and the statement.", *row[:2])
    )


def _quantified_after(p: Parser, body: Row, tail: Row) -> Phrase:
    if positions(tail, (r"\exists",)) and len(positions(tail, QUANTIFIERS)) > 1:
        raise Ambiguous("the order of these quantifiers is not clear. Put them first.", *tail)
    head = [replace(x, text=",") if x.sign in (r"\forall", "and", GAP) else x for x in tail[1:]]
    kept = [x for i, x in enumerate(head) if not (x.sign == "," and i and head[i - 1].sign == ",")]
    return _quantified(p, tail[0], trimmed(tuple(kept)), body, is_before=False)


def _quantified(p: Parser, sign: Atom, head: Row, body: Row, *, is_before: bool) -> Phrase:
    if not (head and body and sign.is_bare):
        raise Misfit("a quantifier needs a variable and a statement.", sign)
    word = "all" if sign.sign == r"\forall" else "any"
    bounds, conditions = ranges.heading(p, head)
    own = {bound.name for bound in bounds}
    p.check_words((sign,), word)

    def read(loops: Loops) -> Phrase:
        found = loops.inner.statement(body)
        for bound in bounds:
            if not (bound.within or bound.low or bound.name in found.names | loops.tested):
                raise Misfit(f"nothing shows what {bound.name} runs over. Say so, with \\in.", bound.atom)
        far = _halves(found.tree)[:: 1 if is_before else -1][1:]
        for part in far if positions(body, (*_ARROWS, *_AND, *_OR)) else ():
            used = replace(found, tree=part).names & own
            is_arrow = bool(positions(body, _ARROWS))
            if (used & loops.inner.hidden and not is_before) or (is_arrow and bool(used) != is_before):
                raise either("about the whole statement", "about its nearest part", sign, *head)
        return p.plain(f"{word}({found.text}{loops.text})", (sign, *head, *body))

    return ranges.looped(p, bounds, conditions, word, read)


def _halves(tree: ast.expr) -> Sequence[ast.expr]:
    match tree:
        case ast.BoolOp(_, parts) | ast.Call(ast.Name("implies"), parts):
            return parts
        case ast.Compare(left, [ast.Eq()], [right]):
            return left, right
    return [tree]


def infix(p: Parser, row: Row, *, is_statement: bool) -> Phrase | None:
    """The reading of a whole row by notation that starts with a hole."""

    def read(rule: notation.Rule, captures: notation.Captures) -> Step:
        for part in captures.values():
            if positions(part, COMPARISONS) if is_statement else not p.is_operand(part):
                raise Misfit("it is not clear how far this notation reaches. Add brackets.", *row)
        parts = products.agreed(p, [p.formula(captures[hole]) for hole in sorted(captures)], row)[0]
        found = operands.instance(p, rule, dict(enumerate(parts, 1)), row)
        if found.is_statement != is_statement:
            raise Misfit("it is not clear how far this notation reaches. Add brackets.", *row)
        return found, 0

    texts = {atom.text for atom in row}
    for rules in (p.notation.own, p.notation.field):
        candidates = [rule for rule in rules if rule.is_infix and rule.landmarks <= texts]
        attempts = [
            partial(read, rule, found) for rule in candidates for found in notation.matches(rule.pattern, row)
        ]
        if attempts:
            try:
                return the_only(attempts, row)[0]
            except Misfit:
                if any(" " in text for rule in candidates for text in rule.landmarks):
                    raise
    return None


def _comparison(p: Parser, row: Row) -> Phrase:
    if found := infix(p, row, is_statement=True):
        return found
    cuts = positions(row, COMPARISONS)
    if not cuts and positions(row, (r"\to",)):
        return _convergence(p, row)
    if not cuts:
        return p.sum(row)
    ends = [-1, *cuts, len(row)]
    sides = [row[a + 1 : b] for a, b in pairwise(ends)]
    for k, i in enumerate(cuts):
        if not (sides[k] and sides[k + 1]):
            raise Misfit("a side of this relation is missing.", row[i])
        if not row[i].is_bare:
            raise Misfit("a relation with a script is not read. Give it a meaning in `notation`.", row[i])
        if row[i].sign in _INEXACT:
            raise Misfit('this is no exact statement. For a rate, use `constants = { c = "?" }`.', row[i])
    signs = [row[i].sign for i in cuts]
    if len(cuts) > 1 and not all(sign in (*_ORDER, "=", r"\ne") for sign in signs):
        links = [_comparison(p, row[a + 1 : b]) for a, b in zip(ends, ends[2:], strict=False)]
        return p.make(holes(len(links), 1, " and "), row, *links)
    tuples = [split(inside(side), ",") for side in sides if inside(side) is not side]
    if signs == ["="] and len(tuples) == 2 and len(tuples[0]) == len(tuples[1]) > 1:
        links = [_comparison(p, (*x, row[cuts[0]], *y)) for x, y in zip(*tuples, strict=True)]
        return p.make(holes(len(links), 1, " and "), row, *links)
    if signs[0] in (r"\in", r"\notin"):
        found = _membership(p, p.sum(sides[0]), sides[1], row)
        return found if signs[0] == r"\in" else p.make("not #1", row, found)
    parts = products.agreed(p, [p.sum(side) for side in sides], row)[0]
    if signs[0] not in RELATIONS or (signs[0].endswith("seteq") and not p.fits(parts[0], "Set")):
        raise Misfit(
            "this relation is not read for these sides. Give it a meaning in `notation`.", row[cuts[0]]
        )
    if {*signs} & {*_ORDER} and any(
        p.is_matrix(x) and x.axes[0] == x.axes[1] and p.is_euclidean(x.axes[0]) for x in parts
    ):
        raise Ambiguous(
            r"matrices could compare by entries or as quadratic forms. For the second, write \preceq.", *row
        )
    return p.make("#1" + "".join(f" {RELATIONS[sign]} #{k}" for k, sign in enumerate(signs, 2)), row, *parts)


def _convergence(p: Parser, row: Row) -> Phrase:
    """y -> v as n -> infinity."""
    cuts = [i for i, atom in enumerate(row) if atom.text == "as"]
    sides = split(trimmed(row[: cuts[0]]), (r"\to",)) if len(cuts) == 1 else []
    if len(sides) != 2 or not all(sides):
        raise Misfit(r"say what grows, as in x_n \to 0 \text{ as } n \to \infty.", *row)
    word = replace(row[cuts[0]], text="lim", sub=row[cuts[0] + 1 :])
    terms = replace(word.unscripted, shape=Shape.BRACKET, text="(", parts=(sides[0],))
    limit, value = p.formula((word, terms)), p.formula(sides[1])
    if {names.name_of(x) for x in word.sub[:1]} & value.names:
        raise Misfit("a limit cannot depend on what grows.", *sides[1])
    p.check_words(row, "converges")
    return p.make(f"converges{limit.text.removeprefix('lim')} and #1 == #2", row, limit, value, is_own=True)


def _membership(p: Parser, x: Phrase, among: Row, at: Row) -> Phrase:
    if ends := ranges.interval(among):
        first, second = ("<" if is_strict else "<=" for is_strict in ends[2])
        if ends[1][0].sign == r"\infty":
            return p.make(f"#1 {first} #2", at, p.number(ends[0]), x)
        return p.make(f"#1 {first} #2 {second} #3", at, p.number(ends[0]), x, p.number(ends[1]))
    if counted := ranges.whole_numbers(p, among):
        if not x.is_whole:
            raise Misfit(f"`{x.text[:60]}` is not declared to be a whole number.", *at)
        low, high = counted
        return p.make("#1 <= #2 <= #3", at, low, x, high) if high else p.make("#1 <= #2", at, low, x)
    if (
        len(among) == 1
        and among[0].bracket == r"\{"
        and among[0].is_bare
        and not positions(among[0].parts[0], (":", r"\mid"))
    ):
        listed = [p.formula(each, among[0]) for each in split(among[0].parts[0], ",")]
        if x.axes:
            raise either("true at each point", "of the whole function", *at)
        return p.make(" or ".join(f"#1 == #{k + 2}" for k in range(len(listed))), at, x, *listed)
    if signed := ranges.half_line(among):
        is_sure = x.is_whole or (x.is_number and signed[0][0].text == "R")
        test = "" if is_sure else f"#1 in {ranges.space(p, signed[0])} and "
        return p.make(f"{test}#1 {signed[1]} 0", at, x, is_own=True)
    if among[0].font == r"\mathbb" or among[0].text == r"\Delta":
        with suppress(Misfit):
            return p.make(f"#1 in {ranges.space(p, among)}", at, x, is_own=True)
    found = p.sum(among)
    match found.tree:
        case ast.Call(ast.Name("argmax" | "argmin" as word), [ast.GeneratorExp(body, [loop])]):
            # It is one of the best elements, which need not be the one that argmax picks.
            y = found.text[body.col_offset : body.end_col_offset]
            clause = found.text[found.text.index(" for ", body.end_col_offset) : -1]
            if (
                isinstance(loop.target, ast.Name)
                and x.is_element
                and not loop.ifs
                and isinstance(loop.iter, ast.Name)
                and loop.iter.id in p.reader.sets()
            ):
                p.check_words(at, word[3:])
                return p.plain(f"{{{loop.target.id}: {y}{clause}}}[{x.text}] == {word[3:]}({y}{clause})", at)
    return p.make("#1 in #2", at, x, found)
