"""What stands under a sum or after a quantifier: the variables, and what each could run over."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fqi_verify.language import sorts
from fqi_verify.language.denoting.values import Domain
from fqi_verify.language.from_latex import names, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, inside, positions, split
from fqi_verify.language.from_latex.faults import Ambiguous, Misfit, most_telling
from fqi_verify.language.from_latex.phrases import Phrase
from fqi_verify.language.kinds import Element
from fqi_verify.language.shapes import SETS

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser

_NUMBERS = {"R": "Real", "N": "Nat", "Z": "Int"}
_UPWARD = ("<", r"\le")


@dataclass(frozen=True)
class Bound:
    """A variable. It runs over `within`, or from `low` to `high`, or else over what its uses show."""

    atom: Atom
    within: Row = ()
    low: Row = ()
    high: Row = ()
    is_strict: tuple[bool, bool] = (False, False)
    is_counted: bool = False  # it is whole, as in i = 1

    @property
    def name(self) -> str:
        return names.name_of(self.atom)


@dataclass(frozen=True)
class Loops:
    """`text` is the `for` clauses, and `inner` reads what stands under them."""

    inner: Parser
    text: str
    domains: tuple[str, ...]
    tested: frozenset[str] = frozenset()


def is_variable(row: Row) -> bool:
    if len(row) != 1 or not row[0].is_symbol or row[0].sup or row[0].font not in ("", r"\mathbf"):
        return False
    name = names.name_of(row[0])
    return (
        name.isidentifier()
        and not keyword.iskeyword(name)
        and bool(names.spelt(row[0].sub) or not row[0].sub)
    )


def variables(row: Row) -> list[Atom]:
    """x, or (x, y). It is empty if the row is neither."""
    parts = split(inside(row), ",")
    return [part[0] for part in parts] if all(map(is_variable, parts)) else []


def heading(p: Parser, row: Row, top: Row = ()) -> tuple[list[Bound], list[Row]]:
    """The variables, and the conditions on them. `top` is what stands over a sum."""
    listed, *conditions = split(row, (":", r"\mid"))
    listed = _as_set(listed)
    found: list[Bound] = []
    waiting: list[Atom] = []
    for part in split(listed, (",", symbols.GAP)):
        cuts = positions(part, symbols.COMPARISONS)
        signs, sides = [part[i].sign for i in cuts], split(part, symbols.COMPARISONS)
        own = variables(sides[len(cuts) == 2])
        if not own or any(names.name_of(own[0]) == bound.name for bound in found):
            if not found and not waiting:
                raise Misfit("expected a variable here, as in i = 1, or s \\in \\mathcal{S}.", *(part or row))
            conditions.append(part)
            continue
        own, waiting = waiting + own, []
        if not cuts:
            waiting = own
        elif signs == [r"\in"]:
            spaces = split(sides[1], (r"\times",))
            if len(spaces) not in (1, len(own)):
                raise Misfit("the variables and the sets differ in number.", *part)
            found += [Bound(x, spaces[i % len(spaces)]) for i, x in enumerate(own)]
        elif signs == ["="] and top:
            found += [Bound(x, low=sides[1], high=top, is_counted=True) for x in own]
            top = ()
        elif len(signs) == 2 and all(sign in _UPWARD for sign in signs):
            strict = (signs[0] == "<", signs[1] == "<")
            found += [Bound(x, low=sides[0], high=sides[2], is_strict=strict) for x in own]
        elif len(own) == len(signs) == 1 and not top and _is_test(p, signs[0], sides[1]):
            found.append(Bound(own[0]))
            conditions.append(part)
        elif signs in ([">"], [r"\ge"]) and not top:
            found += [Bound(x, low=sides[1], is_strict=(signs == [">"], False)) for x in own]
        elif signs == [r"\ne"] and len(own) == 1 and names.name_of(own[0]) not in p.bound:
            found.append(Bound(own[0]))
            conditions.append(part)
        else:
            raise Misfit(r"give both ends of this range, as in 0 \le i < n.", *part)
    if top:
        raise Misfit("give both ends of this range, as in _{i=1}^n.", *top)
    found += map(Bound, waiting)
    if len({bound.name for bound in found}) < len(found):
        raise Misfit("a variable is bound twice.", *row)
    return found, conditions


def _is_test(p: Parser, sign: str, other: Row) -> bool:
    """Whether x, this sign and `other` pick some of the elements of a set, which has its own ends."""
    with suppress(Misfit):
        return sign == r"\notin" or (sign in (*_UPWARD, ">", r"\ge") and p.formula(other).is_element)
    return False


def _as_set(row: Row) -> Row:
    """k = 1, ..., n says that k is in {1, ..., n}."""
    if not (positions(row, (r"\dots",)) and len(cuts := positions(row, "=")) == 1):
        return row
    sign = row[cuts[0]]
    listed = replace(sign, shape=Shape.BRACKET, text=r"\{", parts=(row[cuts[0] + 1 :],), end=row[-1].end)
    return (*row[: cuts[0]], replace(sign, text=r"\in"), listed)


def looped(
    p: Parser, bounds: Sequence[Bound], conditions: Sequence[Row], word: str, body: Callable[[Loops], Phrase]
) -> Phrase:
    """The one reading of a body, over all that its variables could run over."""
    found: list[tuple[Loops, Phrase]] = []
    failures: list[Misfit] = []

    def extend(loops: Loops, rest: Sequence[Bound]) -> None:
        try:
            if not rest:
                tests = [loops.inner.statement(row, bounds[0].atom) for row in conditions]
                text = loops.text + "".join(f" if {test.text}" for test in tests)
                loops = replace(loops, text=text, tested=frozenset().union(*(test.names for test in tests)))
                found.append((loops, body(loops)))
                return
            for domain, test in list(_options(loops.inner, rest[0], word)):
                inner = loops.inner.over(rest[0].name, domain, (rest[0].atom,))
                text = f"{loops.text} for {rest[0].name} in {domain}" + f" if {test}" * bool(test)
                extend(Loops(inner, text, (*loops.domains, domain)), rest[1:])
        except Misfit as failure:
            failures.append(failure)

    extend(Loops(p, "", ()), bounds)
    for k, bound in enumerate(bounds):
        domains = [*dict.fromkeys(loops.domains[k] for loops, _ in found)]
        if len(domains) > 1:
            # Only between whole and real numbers does the letter decide.
            usual = _usual(p, bound)
            kept = [d for d in domains if ["Nat" if d.startswith("range") else d] == usual]
            if not (bound.low and kept):
                cause = f"{bound.name} could run over {domains[0]} or {domains[1]}. Say which, with \\in."
                raise Ambiguous(cause, bound.atom)
            found = [entry for entry in found if entry[0].domains[k] == kept[0]]
    if not found:
        raise most_telling(failures or [Misfit("say what this runs over.", bounds[0].atom)])
    return found[0][1]


def _usual(p: Parser, bound: Bound) -> list[str]:
    """The sort that the claim gives to this name, or else those that the field gives to its letter."""
    own = p.given.get(bound.name, "").strip()
    return [own] if own else list(p.notation.usual.get(names.usual_stem(bound.atom), ()))


def _options(p: Parser, bound: Bound, word: str) -> Iterator[tuple[str, str]]:
    """What could follow `in`, each with the condition that goes with it."""
    is_counted = bound.is_counted or word in ("sum", "prod")
    if bound.within:
        yield _within(p, bound)
    elif bound.low:
        low = p.number(bound.low)
        high = None if not bound.high or bound.high[0].sign == r"\infty" else p.number(bound.high)
        if is_counted or (low.is_whole and (not high or high.is_whole)):
            yield _counted(p, bound, low, high)
        if not is_counted:
            yield "Real", _condition(bound, low, high)
    else:
        sets = p.reader.sets()
        yield from ((name, "") for name in {sort: name for name, sort in reversed(sets.items())}.values())
        for sort in _usual(p, bound) * (not is_counted):
            is_number = sort in _NUMBERS.values()
            is_element = sort == "Set" or isinstance(sorts.parse(sort, {**SETS, **sets}, "%"), Element)
            # max_k x_k leaves its range unsaid, and so does "for all h" where the steps end.
            if not (is_element or (is_number and (word not in ("all", "any") or p.reader.model.length))):
                yield f"({sort})" if "->" in sort and "[" not in sort.partition("->")[0] else sort, ""


def _condition(bound: Bound, low: Phrase, high: Phrase | None) -> str:
    first, second = ("<" if is_strict else "<=" for is_strict in bound.is_strict)
    if any(bound.name in end.names for end in (low, high) if end):
        raise Ambiguous(f"{bound.name} is both the variable and a part of its range.", bound.atom)
    return f"{low.text} {first} {bound.name}" + (f" {second} {high.text}" if high else "")


def _counted(p: Parser, bound: Bound, low: Phrase, high: Phrase | None) -> tuple[str, str]:
    at = (bound.atom,)
    if not high:
        if not (low.is_whole and not low.text.startswith("-")):
            raise Misfit("a series starts at a natural number.", *bound.low)
        return "Nat", "" if low.text == "0" and not bound.is_strict[0] else _condition(bound, low, None)
    if bound.name in low.names | high.names:
        raise Ambiguous(f"{bound.name} is both the variable and a part of its range.", bound.atom)
    first = _next(p, low, at) if bound.is_strict[0] else low
    end = high if bound.is_strict[1] else _next(p, high, at)
    return _range(p, first, end, at), ""


def between(p: Parser, first: Phrase, last: Phrase, at: Row) -> str:
    """The whole numbers from `first` to `last`."""
    return _range(p, first, _next(p, last, at), at)


def _range(p: Parser, first: Phrase, end: Phrase, at: Row) -> str:
    return p.make("range(#2)" if first.text == "0" else "range(#1, #2)", at, first, end).text


def _next(p: Parser, n: Phrase, at: Row) -> Phrase:
    match n.tree:
        case ast.BinOp(_, ast.Sub(), ast.Constant(1)) if n.text.endswith(" - 1"):
            return p.plain(n.text.removesuffix(" - 1"), at)
    return p.plain(str(int(n.text) + 1), at) if n.text.isdigit() else p.make("#1 + 1", at, n)


def _within(p: Parser, bound: Bound) -> tuple[str, str]:
    row = bound.within
    if ends := interval(row):
        low, high = p.number(ends[0]), None if ends[1][0].sign == r"\infty" else p.number(ends[1])
        return "Real", _condition(replace(bound, is_strict=ends[2]), low, high)
    if counted := whole_numbers(p, row):
        return _counted(p, bound, *counted)
    if signed := half_line(row):
        return space(p, signed[0]).replace("Int", "Nat"), f"{bound.name} {signed[1]} 0"
    return space(p, row), ""


def half_line(row: Row) -> tuple[Row, str] | None:
    """The numbers, and how those of them that are meant compare with 0. A plus may or may not let 0 in."""
    if len(row) == 1 and row[0].font == r"\mathbb" and row[0].text in _NUMBERS and not row[0].sup:
        script = [atom.text for atom in row[0].sub]
        if script in ([">", "0"], [r"\ge", "0"]):
            return (row[0].unscripted,), symbols.RELATIONS[script[0]]
    return None


def interval(row: Row) -> tuple[Row, Row, tuple[bool, bool]] | None:
    if len(row) == 1 and row[0].bracket in ("(", "[", "(]", "[)") and row[0].is_bare:
        ends = split(row[0].parts[0], ",")
        if len(ends) == 2 and all(ends):
            return ends[0], ends[1], (row[0].text[0] == "(", row[0].text[-1] in "()")
    return None


def whole_numbers(p: Parser, row: Row) -> tuple[Phrase, Phrase | None] | None:
    """The first and the last of [n], or of a list with dots."""
    if len(row) != 1 or not row[0].is_bare:
        return None
    listed = split(row[0].parts[0], ",") if row[0].bracket in ("[", r"\{") else []
    if row[0].bracket == "[" and len(listed) == 1:
        last = p.number(listed[0], row[0])
        if p.reader.model.length in last.names:
            raise Ambiguous(r"this could start at 0 or at 1. Write both ends, as in 0 \le h < H.", *row)
        return p.plain("1", row), last
    dots = [i for i, part in enumerate(listed) if len(part) == 1 and part[0].sign == r"\dots"]
    if row[0].bracket != r"\{" or len(dots) != 1 or not dots[0] or len(listed) > dots[0] + 2:
        return None
    first, *others = (p.number(part, row[0]) for part in listed[: dots[0]])
    if others and not (
        first.text.isdigit()
        and [x.text for x in others] == [str(int(first.text) + i + 1) for i in range(len(others))]
    ):
        raise Misfit("a list with dots must go up by one.", *row)
    return first, p.number(listed[-1], row[0]) if listed[dots[0] + 1 :] else None


def space(p: Parser, row: Row) -> str:
    """A set or a sort, in plain text."""
    atom = row[0]
    base = ""
    if atom.font == r"\mathbb" and atom.text in _NUMBERS and len(row) == 1 and not (atom.sub or atom.marks):
        base = _NUMBERS[atom.text]
    elif atom.text == r"\Delta" and not atom.marks and (row[1].bracket == "(" if row[1:] else atom.sub):
        base = f"Dist[{_sets(p, row[1].parts[0] if row[1:] else atom.sub)}]" * (len(row) < 3)
    if not base:
        found = p.formula(row)
        if not p.fits(found, "Set"):
            raise Misfit(f"`{found.text[:60]}` is not a set.", *row)
        return found.text
    p.check_words(row, *(word for word in sorts.WORDS if word in base))
    return f"({_sets(p, row[-1].sup)} -> {base})" if row[-1].sup else base


def _sets(p: Parser, row: Row) -> str:
    if len(row) > 1 and all(atom.bracket == "|" or atom.shape is Shape.LETTER for atom in row):
        parts: list[Row] = [(atom,) for atom in row]
    else:
        parts = split(row, (r"\times",))
    found = [p.formula(inside(part, ("|",)), *row) for part in parts]
    for each in found:
        if not isinstance(each.item, Domain):
            raise Misfit(f"`{each.text[:60]}` is not a set. A dimension is a `Set` too.", *row)
    return ", ".join(each.text for each in found)


def is_unbounded(p: Parser, row: Row) -> bool:
    """Whether it is a whole set or sort, so that to be in it says nothing."""
    try:
        text = space(p, row)
    except Misfit:
        return False
    return text in p.reader.sets() or bool({*re.findall(r"\w+", text)} & {*sorts.WORDS})
