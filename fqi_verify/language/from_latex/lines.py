"""The lines of a display, and the wide spaces in them."""

from dataclasses import replace

from fqi_verify.language.from_latex import remarks, symbols
from fqi_verify.language.from_latex.atoms import Row, Shape, inside, positions, split
from fqi_verify.language.from_latex.faults import either
from fqi_verify.language.from_latex.statements import trimmed
from fqi_verify.language.from_latex.symbols import BREAK, COMPARISONS, GAP, QUANTIFIERS

_LOGIC = (*QUANTIFIERS, r"\implies", r"\iff", ",", ";", GAP, *symbols.CONNECTIVES, r"\wedge", r"\vee")


def whole(row: Row) -> Row:
    """A display as one formula. A line with a left side of its own is another statement."""
    joined: Row = ()
    for line in _lines(row):
        is_new = joined and line[0].sign not in symbols.INFIX - {*symbols.SIGNS} and joined[-1].ends_operand
        joined += (replace(line[0].unscripted, shape=Shape.SIGN, text=";", parts=(), marks=()),) * bool(
            is_new
        ) + line
    return joined


def steps(row: Row) -> list[Row]:
    """A statement for each line. One that starts with a relation takes the last side of the line before."""
    lines = _lines(row)
    is_chain = any(line[0].sign in symbols.INFIX - {*symbols.SIGNS} for line in lines[1:])
    has_logic = any(positions(line, _LOGIC) for line in lines)
    if (is_chain and has_logic) or any(positions(line, QUANTIFIERS) for line in lines):
        return [whole(row)]
    found: list[Row] = []
    for line in lines:
        found.append(
            split(found[-1], COMPARISONS)[-1] + line if found and line[0].sign in COMPARISONS else line
        )
    return found


def _lines(row: Row) -> list[Row]:
    """Each has a relation, if any has: a line that only goes on with a side is joined to the one before."""
    lines: list[Row] = []
    for typed in split(row, (BREAK,)):
        if not (line := _without_gaps(trimmed(_without_remark(trimmed(typed))))):
            continue
        if not lines:
            lines.append(line)
            continue
        has_relation, had_relation = (bool(positions(x, COMPARISONS)) for x in (line, lines[-1]))
        is_continued = line[0].sign in (*symbols.SIGNS, *symbols.PRODUCTS, *QUANTIFIERS)
        if is_continued and has_relation and had_relation and line[0].sign == "-":
            raise either("the rest of the line before", "a new statement", *line)
        if (
            is_continued
            or not lines[-1][-1].ends_operand
            or (not had_relation and line[0].sign in COMPARISONS)
        ):
            lines[-1] += line
        else:
            lines.append(line)
    return lines


def _without_remark(line: Row) -> Row:
    """A reason in words, set apart at the end of a line, says nothing. A condition does."""
    for i in positions(line, (GAP,)):
        tail = line[i + 1 :]
        words = inside(tail)
        if not (
            words
            and words[0].shape is Shape.WORD
            and trimmed(line[:i])
            and trimmed(line[:i])[-1].ends_operand
        ):
            continue
        text = " ".join(atom.text for atom in words)
        is_reason = words is not tail or text.startswith("(") or remarks.is_reason(text)
        is_prose = (" " in words[0].text or line[i - 1].sign == GAP) and not words[0].is_operator
        is_condition = positions(words, (*QUANTIFIERS, ":")) or remarks.is_condition(text)
        if (is_reason or (is_prose and not positions(words, COMPARISONS))) and not is_condition:
            return line[:i]
    return line


def _without_gaps(row: Row, *, is_cases: bool = False) -> Row:
    """A wide space means nothing, except between two statements or after the variables of a quantifier."""
    kept = []
    for i, atom in enumerate(row):
        if atom.sign not in (GAP, BREAK) or is_cases:
            parts = tuple(_without_gaps(part, is_cases=atom.text == r"\begin") for part in atom.parts)
            kept.append(replace(atom, parts=parts, sub=_without_gaps(atom.sub), sup=_without_gaps(atom.sup)))
            continue
        after = tuple(x for x in row[i + 1 :] if x.sign not in (GAP, BREAK))
        if not (kept and after) or not kept[-1].ends_operand:
            continue
        is_quantified = bool(positions(tuple(kept), QUANTIFIERS)) and not positions(tuple(kept), (":", GAP))
        is_between = bool(positions(tuple(kept), COMPARISONS)) and bool(positions(after, COMPARISONS))
        is_label = len(after) == 1 and after[0].bracket == "("
        if after[0].sign == "-" and is_between and not is_quantified:
            raise either("the rest of the side before", "a new statement", *after)
        if (is_quantified and after[0].sign == "-") or (
            after[0].sign not in symbols.INFIX and (is_quantified or is_between or is_label)
        ):
            kept.append(replace(atom, text=GAP))
    return tuple(kept)
