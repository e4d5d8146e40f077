"""Factors side by side. Their sorts tell a product of numbers from one of matrices."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fqi_verify.language.denoting.values import describe
from fqi_verify.language.from_latex import operands, symbols
from fqi_verify.language.from_latex.atoms import Row, Shape, walk
from fqi_verify.language.from_latex.faults import Ambiguous, Misfit, either
from fqi_verify.language.from_latex.phrases import Phrase, Role
from fqi_verify.language.from_latex.scripts import Step

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser


@dataclass(frozen=True)
class Factor:
    """`sign` stands before it, and is empty if nothing does."""

    sign: str
    phrase: Phrase
    at: Row


def factors(p: Parser, row: Row, i: int) -> tuple[list[Factor], int]:
    """The factors from i up to the next plus or minus."""
    found: list[Factor] = []
    while i < len(row) and not (found and row[i].sign in symbols.SIGNS):
        sign = row[i].sign if found and row[i].sign in symbols.PRODUCTS and row[i].is_bare else ""
        if (start := i + bool(sign)) == len(row):
            raise Misfit("an operand is missing after this.", row[i])
        if sign == "*" and row[start].sign in symbols.SIGNS:
            raise either("an optimum, whose star is a script,", "a product", *row[i - 1 : start + 1])
        if found and not sign and (step := _operator_at_point(p, found[-1], row, start)):
            last = found.pop()
            found.append(Factor(last.sign, step[0], last.at + row[start : step[1]]))
            i = step[1]
            continue
        phrase, i = p.factor(row, start)
        factor = Factor(sign, phrase, row[start:i])
        if found:
            _check_neighbours(p, found[-1], factor)
        found.append(factor)
    if not found:
        raise Misfit("an operand is missing after this.", *row[-1:])
    return found, i


def _operator_at_point(p: Parser, left: Factor, row: Row, i: int) -> Step | None:
    """P v(s) is (P v)(s), since a number does not follow a matrix."""
    if len(left.phrase.axes) < 2 or left.sign == "/" or left.phrase.role or row[i].is_operator:
        return None
    with suppress(Misfit):
        right, j = operands.primary(p, row, i)
        if p.fits(right, "Vector") and right.axes == left.phrase.axes[-1:] and row[j:] and row[j].bracket:
            step = operands.applied(p, p.make("#1 @ #2", row[i:j], left.phrase, right), j, row)
            return step if step[1] > j else None
    return None


def _check_neighbours(p: Parser, left: Factor, right: Factor) -> None:
    at, last, first = left.at + right.at, left.at[-1], right.at[0]
    if left.sign == "/" and right.phrase.role not in (Role.ONES, Role.IDENTITY):
        raise either("in the denominator", "a factor of the whole fraction", *right.at)
    if right.sign == "/" and right.phrase.tail is not None:
        raise either("in the denominator", "a factor of the whole fraction", right.at[-1])
    if right.sign:
        return
    runs_on = (last.shape is Shape.NUMBER and last.is_bare) or (last.is_symbol and last.end == first.start)
    if first.shape is Shape.NUMBER and not first.font and runs_on:
        raise either("a product", "one number or name", last, first)
    if last.shape is Shape.NUMBER and last.end == first.start and first.text in "eE" and first.is_bare:
        raise either("a power of ten", "a product with e", last, first)
    is_numeral = first.text == r"\frac" and all(len(x) == 1 and x[0].text.isdigit() for x in first.parts)
    if is_numeral and last.shape is Shape.NUMBER and last.is_bare:
        raise either("a product", "a mixed number", last, first)
    is_moved = p.is_matrix(right.phrase) and p.fits(left.phrase, "Dist")
    is_called = right.phrase.is_number or (len(left.phrase.axes) == 1 and not is_moved)
    if first.bracket in ("(", "[") and last.is_symbol and is_called and not left.phrase.role:
        content = first.parts[0]
        is_lone = len(content) == 1 and (content[0].is_symbol or content[0].shape is Shape.NUMBER)
        if (left.phrase.axes and not _is_row(p, left.phrase)) or (is_lone and not content[0].sup):
            cause = (
                f"`{left.phrase.text[:60]}` is {describe(left.phrase.item)}, and takes no argument like this."
            )
            raise Misfit(cause + r" For a product, write \cdot.", *at)


def multiplied(p: Parser, found: Sequence[Factor]) -> Phrase:
    """Neighbours that are both functions combine first, so that c P v is c * (P @ v)."""
    if len(found) > 1 and not any(factor.phrase.axes for factor in found):
        found = [replace(factor, phrase=p.counted(factor.phrase)) for factor in found]
    runs: list[Factor] = []
    for factor in found:
        is_function = bool(factor.phrase.axes) or factor.phrase.role is Role.ONES
        if runs and not factor.sign and is_function and runs[-1].phrase.axes:
            last = runs.pop()
            factor = Factor(last.sign, _times(p, last, factor), last.at + factor.at)
        runs.append(factor)
    whole = runs[0]
    for factor in runs[1:]:
        whole = Factor("", _times(p, whole, factor), whole.at + factor.at)
    return whole.phrase


def _times(p: Parser, left: Factor, right: Factor) -> Phrase:
    x, y, sign, at = left.phrase, right.phrase, right.sign, left.at + right.at
    for factor in (left, right):
        if not factor.phrase.is_numeric and not factor.phrase.axes:
            is_set = p.fits(factor.phrase, "Set")
            advice = f" For its size, write |{factor.phrase.text[:60]}|." * is_set
            cause = f"`{factor.phrase.text[:60]}` is {describe(factor.phrase.item)}, which is no factor."
            raise Misfit(cause + advice, *factor.at)
    bare = replace(x, role=None), replace(y, role=None)
    if y.role in (Role.ONES, Role.IDENTITY) and x.is_number and not x.role and sign != "/":
        return replace(x if y.text == "1" else p.make("#1 * #2", at, *bare), role=y.role)
    if y.role is Role.ONES and len(x.axes) > 1 and not (sign or x.role):
        name = p.fresh("x", bare)
        return p.make(
            f"#1 @ {{{name}: #2 for {name} in {p.set_name(x.axes[-1], at)}}}", at, *bare, is_own=True
        )
    if y.is_number and not y.role:
        if not sign and len(x.axes) > 1 and x.axes[-1] in x.axes[:-1] and not p.is_euclidean(x.axes[-1]):
            raise Misfit(f"`{x.text[:60]}` acts on a function, and this is a number.", *right.at)
        return replace(p.make("#1 / #2" if sign == "/" else "#1 * #2", at, bare[0], y), role=x.role)
    if sign == "/":
        return quotient(p, x, y, at)
    if x.is_number and not x.role:
        return replace(p.make("#1 * #2", at, x, bare[1]), role=y.role)
    if sign == r"\odot":
        return p.make("#1 * #2", at, x, y)
    if x.role is Role.ROW and not y.role:
        if x.axes == y.axes:
            return p.make("#1 @ #2" if len(x.axes) == 1 else "sum(#1 * #2)", at, bare[0], y)
        if len(x.axes) == 1 and p.is_matrix(y):
            return replace(p.make("#1 @ #2", at, bare[0], y), role=Role.ROW)
    if y.role is Role.ROW and not x.role and len(x.axes) == len(y.axes) == 1:
        return p.make("outer(#1, #2)", at, x, bare[1])
    if x.role or y.role or not (x.is_numeric and y.is_numeric):
        return p.make("#1 * #2", at, x, y)
    return _of_functions(p, left, right)


def _of_functions(p: Parser, left: Factor, right: Factor) -> Phrase:
    x, y, sign, at = left.phrase, right.phrase, right.sign, left.at + right.at
    can_contract = x.axes[-1] == y.axes[0] and (len(y.axes) == 1 or p.is_matrix(y))
    if can_contract and len(x.axes) > 1 and (not sign or p.is_euclidean(y.axes[0])):
        return p.make("#1 @ #2", at, x, y)
    if can_contract and not sign and p.fits(x, "Dist"):
        is_dotted = any(atom.sign == r"\cdot" for atom in walk(left.at))
        if p.is_matrix(y) or _is_contraction(x) or (_is_row(p, x) and not is_dotted):
            return p.make("#1 @ #2", at, x, y)
    if sign == r"\cdot" and p.fits(x, "Euclidean") and p.fits(y, "Euclidean"):
        return p.make("#1 @ #2", at, x, y)
    if not sign and not any(p.mass(f) or p.is_matrix(f) or any(map(p.is_euclidean, f.axes)) for f in (x, y)):
        if _is_contraction(x) and left.at[1:]:
            raise either("inside the matrix product", "outside it", *right.at)
        return p.make("#1 * #2", at, x, y)
    cause = r"this could be a product at each point or a sum over an index. Write \odot, ^\top or \sum."
    raise Misfit(cause, *at)


def _is_contraction(x: Phrase) -> bool:
    return isinstance(x.tree, ast.BinOp) and isinstance(x.tree.op, ast.MatMult)


def _is_row(p: Parser, x: Phrase) -> bool:
    """Whether it is a table at some element, as a row of transitions is."""
    match x.tree:
        case ast.Subscript(_, ast.Tuple([*_, last]) | last):
            return p.plain(ast.unparse(last), ()).is_element
    return False


def quotient(p: Parser, x: Phrase, y: Phrase, at: Row) -> Phrase:
    x, y = p.counted(x), p.counted(y)
    if p.is_matrix(y):
        raise Ambiguous("a division by a matrix could be by entries or by its inverse.", *at)
    return replace(p.make("#1 / #2", at, replace(x, role=None), y), role=x.role)


def agreed(p: Parser, parts: Sequence[Phrase], at: Row) -> tuple[list[Phrase], Role | None]:
    """Terms or sides, with ones and the identity sized by the others; and the role that all share."""
    roles = {part.role for part in parts}
    if len(roles) == 1:
        return [replace(part, role=None) for part in parts], roles.pop()
    other = next((part for part in parts if part.axes and not part.role), None)
    sized = []
    for part in parts:
        if other and part.role is Role.ONES and not p.is_matrix(other):
            part = replace(part, role=None)
        elif other and part.role is Role.IDENTITY and other.axes == other.axes[:1] * 2:
            eye = f"eye({p.set_name(other.axes[0], at)})"
            p.check_words(at, "eye")
            part = p.make(
                eye if part.text == "1" else f"#1 * {eye}", at, replace(part, role=None), is_own=True
            )
        sized.append(part)
    return sized, None
