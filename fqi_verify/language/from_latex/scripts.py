"""Subscripts and superscripts: indices, powers and transposes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fqi_verify.language.denoting.values import Bundle, Value, describe
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, inside, split
from fqi_verify.language.from_latex.faults import Ambiguous, Misfit, either, most_telling
from fqi_verify.language.from_latex.phrases import Phrase, Role

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser


Step = tuple[Phrase, int]  # what was read, and where the row goes on


def the_only(attempts: Iterable[Callable[[], Step]], at: Row) -> Step:
    """The reading of those that fit, which must agree."""
    found: dict[tuple[str, int], Step] = {}
    failures: list[Misfit] = []
    for attempt in attempts:
        try:
            phrase, end = attempt()
            found[phrase.text, end] = phrase, end
        except Misfit as failure:
            failures.append(failure)
    if len(found) > 1:
        first, second, *_ = (f"`{text}`" for text, _ in found)
        raise Ambiguous(
            f"this could be {first} or {second}. Say which in `notation`, or write the plain form.", *at
        )
    if not found:
        raise most_telling(failures)
    return next(iter(found.values()))


def takes_index(phrase: Phrase) -> bool:
    return bool(phrase.axes) or (isinstance(phrase.item, Bundle) and phrase.item.depth > 0)


def indexed(p: Parser, function: Phrase, indices: Sequence[Phrase | None], at: Atom) -> Phrase:
    is_square = p.is_matrix(function) and function.axes[0] == function.axes[1]
    if is_square and len(indices) == 1 and indices[0] and indices[0].is_element and not p.mass(function):
        raise either("a row", "a column", at)
    return p.indexed(function, indices, (at,))


def is_dot(row: Row) -> bool:
    return len(row) == 1 and row[0].sign in (r"\cdot", ".", ":")


def scripted(p: Parser, base: Phrase, atom: Atom) -> Phrase:
    """A phrase under the scripts of an atom. The marks of a symbol are a part of its name already."""
    if atom.marks and not atom.is_symbol:
        raise Misfit(r"a prime or a star is read on a name only. For a transpose, write ^\top.", atom)
    if not (atom.sub and atom.sup):
        return _raised(p, _lowered(p, base, atom), atom)
    attempts = [lambda: (_raised(p, _lowered(p, base, atom), atom), 0)]
    if base.axes[1:] and not (atom.sup[-1].shape is Shape.NUMBER and len(atom.sup) == 1):
        attempts.append(lambda: (_lowered(p, p.indexed(base, [p.formula(atom.sup)], (atom,)), atom), 0))
    return the_only(attempts, (atom,))[0]


def _lowered(p: Parser, base: Phrase, atom: Atom) -> Phrase:
    if not atom.sub:
        return base
    if not takes_index(base):
        raise Misfit(f"`{base.text[:60]}` is {describe(base.item)}, and takes no subscript.", atom)
    listed = split(inside(atom.sub), ",")
    if len(listed) == 1 and 1 < len(atom.sub) <= len(base.axes) and all(x.is_symbol for x in atom.sub):
        listed = [(each,) for each in atom.sub]
    indices = [None if is_dot(each) else p.formula(each, atom) for each in listed]
    if len(indices) == 1 and indices[0] and indices[0].is_element and isinstance(indices[0].item, Value):
        # As in f_y(x), it takes the one place that its set fits.
        own = indices[0].item.term.sort
        indices[:0] = [None] * base.axes.index(own) if base.axes.count(own) == 1 else []
    return indexed(p, base, indices, atom)


def is_transposition(p: Parser, sup: Row) -> bool:
    return (
        len(sup) == 1
        and sup[0].is_bare
        and (sup[0].sign == r"\top" or (sup[0].text == "T" and not p.has("T")))
    )


def _raised(p: Parser, base: Phrase, atom: Atom) -> Phrase:
    if not atom.sup:
        return base
    at = (atom,)
    if is_transposition(p, atom.sup):
        if p.is_matrix(base):
            return p.make("#1.T", at, base)
        if not (base.is_numeric and base.axes) or base.role not in (None, Role.ROW):
            raise Misfit(f"`{base.text[:60]}` is {describe(base.item)}, which has no transpose.", atom)
        return replace(base, role=None if base.role else Role.ROW)
    if atom.sup[0].sign == "-" and is_transposition(p, atom.sup[1:]) and p.is_matrix(base):
        return p.make("inv(#1).T", at, base)
    exponent = p.formula(atom.sup, atom)
    is_enclosed = inside(atom.sup) is not atom.sup and len(inside(atom.sup)) == 1
    if base.is_sequence:
        if atom.sup[0].shape is Shape.NUMBER and exponent.text not in "01" and len(atom.sup) == 1:
            raise Misfit("this could be a power or an index. Write an index as a subscript.", atom)
        return p.indexed(base, [exponent], at)
    if not (is_enclosed or base.axes) and (exponent.is_number or p.fits(exponent, "Set")):
        base = p.counted(base)
        exponent = p.counted(exponent) if base.is_number else exponent
    if exponent.is_element and base.axes:
        return indexed(p, base, [exponent], atom)
    if not exponent.is_number or is_enclosed:
        raise Misfit(f"this is no power, and `{base.text[:60]}` is no Seq for it to index.", atom)
    if exponent.text == "T" and base.axes:
        raise either("a transpose", "a power", atom)
    if p.is_matrix(base):
        if exponent.text == "-1":
            return p.make("inv(#1)", at, base)
        if not (exponent.is_whole and isinstance(exponent.item, Value)):
            raise Misfit("a matrix takes a whole power only.", atom)
        if isinstance(exponent.tree, ast.UnaryOp):
            return p.make("matrix_power(inv(#1), -#2)", at, base, exponent)
        return p.make("matrix_power(#1, #2)", at, base, exponent)
    if base.axes[-1:] in [(axis,) for axis in base.axes[:-1]] and atom.is_symbol and p.mass(base):
        raise Misfit("this could be a power of each entry or several steps of the kernel.", atom)
    if base.axes and atom.is_symbol and not exponent.text.isdigit():
        raise Misfit(f"this could be a power or an index, and {base.text} is no Seq. Add brackets.", atom)
    if p.fits(base, "Euclidean"):
        raise either("a power of each entry", "one of the length", atom)
    return p.make("#1 ** #2", at, base, exponent)
