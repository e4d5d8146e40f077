"""A sum with dots, as in x_1 + ... + x_n. Only one that surely goes up by one from 0 or 1 is read."""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, positions, split, walk
from fqi_verify.language.from_latex.symbols import SIGNS


def with_sum_sign(row: Row, is_taken: Callable[[str], bool]) -> Row | None:
    """The row as a sum over a range, if it is one with dots and nothing else."""
    terms = split(row, "+")
    if len(terms) < 3 or [x.sign for x in terms[-2]] != [r"\dots"] or positions(row, "-"):
        return None
    *first, dots, last = terms
    used = {atom.text for atom in walk(row)}
    letter = next((x for x in "ijklmuw" if x not in used and not is_taken(x)), "")
    index = Atom(Shape.LETTER, letter, dots[0].start, dots[0].end)
    for high in dict.fromkeys(atom.sub for atom in walk(last) if letter and _is_end(atom.sub)):
        for start in (0, 1):
            lows = [(replace(index, shape=Shape.NUMBER, text=str(start + i)),) for i in range(len(first))]
            if first == [_reindexed(last, high, low) for low in lows]:
                equals, body = replace(dots[0], text="="), _reindexed(last, high, (index,))
                sign = replace(dots[0], text=r"\sum", sub=(index, equals, *lows[0]), sup=high)
                return sign, Atom(Shape.BRACKET, "(", row[0].start, row[-1].end, (body,))
    return None


def _is_end(row: Row) -> bool:
    """n, or n plus or minus a number. With 2n, the terms could be the even ones."""
    is_shifted = len(row) == 3 and row[1].sign in SIGNS and row[2].shape is Shape.NUMBER
    return (len(row) == 1 or is_shifted) and row[0].is_symbol and not row[0].sup


def _reindexed(row: Row, old: Row, new: Row) -> Row:
    return tuple(
        replace(
            atom,
            sub=new if atom.sub == old else atom.sub,
            parts=tuple(_reindexed(part, old, new) for part in atom.parts),
        )
        for atom in row
    )
