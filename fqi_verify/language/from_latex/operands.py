"""One operand: a name, a piece of notation or a bracket, with its scripts and its arguments."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from fqi_verify.errors import suggestion
from fqi_verify.language.denoting.values import Bundle, describe
from fqi_verify.language.from_latex import names, notation, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, inside, positions, split, walk
from fqi_verify.language.from_latex.faults import Ambiguous, Misfit, Unknown, either, most_telling
from fqi_verify.language.from_latex.notation import Captures, Rule
from fqi_verify.language.from_latex.phrases import Phrase, Role, holes
from fqi_verify.language.from_latex.scripts import (
    Step,
    indexed,
    is_dot,
    is_transposition,
    scripted,
    takes_index,
    the_only,
)

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser


GROUPING = ("(", "[", r"\{")
_ADVICE = {
    r"\dots": r"dots are read as in (x_1 + \dots + x_n) only. Write a sum or a product with both ends.",
    r"\infty": "infinity is not a number. It is read at the end of a sum, in a limit and in a norm.",
    r"\int": "an integral cannot be stated. Everything summed is finite, or a series.",
    r"\pm": "write the two statements apart.",
    r"\mid": "this bar is neither closed nor inside the brackets of a distribution, a mean or a chance.",
    "*": "a star that marks an optimum is a script, as in V^*.",
}


def operand(p: Parser, row: Row, i: int) -> Step:
    return applied(p, *primary(p, row, i), row)


def primary(p: Parser, row: Row, i: int) -> Step:
    """An operand without the arguments that follow it."""
    try:
        return _primary(p, row, i)
    except Unknown as unknown:
        if unknown.start == row[i].start and row[i + 1 :] and row[i + 1].bracket == "(":
            unknown.arguments = tuple(map(names.spelt, split(row[i + 1].parts[0], (",", r"\mid"))))
        raise


def _primary(p: Parser, row: Row, i: int) -> Step:
    atom, failures = row[i], []
    if found := own_notation(p, row, i):
        return found
    for way in (_lettered, _declared, partial(noted, p.notation.field), _built_in):
        try:
            if found := way(p, row, i):
                return found
        except Misfit as failure:
            failures.append(failure)
    if atom.bracket == r"\|" and not any(isinstance(failure, Unknown) for failure in failures):
        raise failures[-1]
    # A symbol that no notation fits may just lack its declaration.
    is_named = atom.is_symbol and any(_matching(p, atom, sub, False) for sub in {False, bool(atom.sub)})
    if failures and (is_named or not atom.is_symbol or isinstance(most_telling(failures), Unknown)):
        raise most_telling(failures)
    unknown = _unknown(p, atom)
    if failures:
        unknown.cause = f"{most_telling(failures).cause} Or declare {names.name_of(replace(atom, sub=()))}."
    raise unknown


def own_notation(p: Parser, row: Row, i: int) -> Step | None:
    """The author's notation, which gives way to a name only where that spells the same symbol."""
    is_name = row[i].is_symbol and bool(_matching(p, row[i], bool(row[i].sub), bool(row[i].sup)))
    rules = [rule for rule in p.notation.own if not (is_name and len(rule.pattern) == 1)]
    return noted(rules, p, row, i)


def _unknown(p: Parser, atom: Atom) -> Misfit:
    if not atom.is_symbol:
        is_command = re.fullmatch(r"\\[A-Za-z].*", atom.sign) and atom.sign not in (*symbols.INFIX, r"\top")
        unread = f"the command {atom.text} is not known. Define it in `macros` or `notation`."
        return Misfit(
            _ADVICE.get(atom.text, unread if is_command else f"{atom.text} cannot stand here."), atom
        )
    if " " in atom.text or atom.text in ("where", "for", "when", "then"):
        return Misfit(
            "these words are not read. Put a condition in `assume`, and a definition in `let`.", atom
        )
    if atom.text in ("O", "o", r"\Theta", r"\Omega") and not atom.sub:
        advice = ' To state a rate, use a constant: `constants = { c = "?" }`.'
    elif atom.font and p.has(names.name_of(atom)):
        advice = " A name in this font must be a set or a function. Give it a meaning in `notation`."
    else:
        advice = suggestion(names.name_of(atom), p.reader.scope) * (len(names.name_of(atom)) > 2)
    shown = names.name_of(replace(atom, sub=()))
    shown += f" or {names.name_of(atom)}" * bool(names.spelt(atom.sub))
    cause = f"unknown name {shown}.{advice or ' Declare it in `given`, or give it a meaning in `notation`.'}"
    unknown = Unknown(cause, atom)
    unknown.names = tuple(dict.fromkeys([names.name_of(replace(atom, sub=())), names.name_of(atom)]))
    return unknown


def _matching(p: Parser, atom: Atom, with_sub: bool, with_sup: bool) -> list[str]:
    """The claim's names that spell a symbol, with its marks and these of its scripts."""
    suffixes = [*atom.marks, *[names.spelt(atom.sub)] * with_sub, *[names.spelt(atom.sup)] * with_sup]
    is_label = len(atom.sup) == 1 and atom.sup[0].is_symbol and len(atom.sup[0].text) > 1
    if not all(suffixes) or (with_sup and not is_label):
        return []
    for stem in names.stems(atom):
        if found := [*dict.fromkeys(filter(p.has, names.spellings(stem, suffixes)))]:
            return [name for name in found if _suits(p, atom.font, name)]
    return []


def _suits(p: Parser, font: str, name: str) -> bool:
    """A font is no part of a name. But a number is never bold, and only a set or an operator is curly."""
    if not font or p.parameters(name) or name in p.unsorted:
        return True
    found = p.plain(name, ())
    if font == r"\mathbf":
        return bool(found.axes)
    is_whole = isinstance(found.item, Bundle) or len(found.axes) > 3
    return font == r"\mathcal" and (p.fits(found, "Set") or is_whole)


def _lettered(p: Parser, row: Row, i: int) -> Step | None:
    """Letters typed side by side that spell a name, as in KL."""
    end = i + 1
    while end < len(row) and _is_typed(row[end - 1]) and row[end - 1].is_bare and _is_typed(row[end]):
        if row[end].is_spaced or row[end].start != row[end - 1].end:
            break
        end += 1
    word = "".join(atom.text for atom in row[i:end])
    if end == i + 1 or not word.isidentifier() or (i and _is_typed(row[i - 1]) and _runs_on(row, i)):
        return None
    merged = replace(row[end - 1], shape=Shape.WORD, text=word, start=row[i].start)
    is_known = word in p.reader.vocabulary or any(word == rule.pattern[0].text for rule in p.notation.field)
    is_declared = any(_matching(p, merged, with_sub, False) for with_sub in {False, bool(merged.sub)})
    is_product = all(p.has(atom.text) or atom.shape is Shape.NUMBER for atom in row[i:end])
    if (is_declared or "\\" + word in symbols.FUNCTIONS) and is_product and not word[-1].isdigit():
        raise either(f"the name {word}", "a product", *row[i:end])
    if not is_declared and (is_product or not (is_known or "\\" + word in symbols.FUNCTIONS)):
        return None
    phrase, after = (
        p.factor((merged, *row[end:]), 0) if merged.is_operator else primary(p, (merged, *row[end:]), 0)
    )
    return phrase, end - 1 + after


def _is_typed(atom: Atom) -> bool:
    return atom.text.isalnum() and atom.shape in (Shape.LETTER, Shape.NUMBER) and not atom.font


def _runs_on(row: Row, i: int) -> bool:
    return row[i - 1].shape is Shape.LETTER and row[i - 1].is_bare and row[i - 1].end == row[i].start


def _declared(p: Parser, row: Row, i: int) -> Step | None:
    atom = row[i]
    if not atom.is_symbol or atom.sign:
        return None
    attempts = [
        partial(_named, p, row, i, name, with_sub, with_sup)
        for with_sub, with_sup in product({False, bool(atom.sub)}, {False, bool(atom.sup)})
        for name in _matching(p, atom, with_sub, with_sup)
    ]
    return the_only(attempts, (atom,)) if attempts else None


def _named(p: Parser, row: Row, i: int, name: str, with_sub: bool, with_sup: bool) -> Step:
    atom = row[i]
    varying = [each for each in walk(atom.sub * with_sub + atom.sup * with_sup) if each.shape is Shape.LETTER]
    if name not in p.bound and len(varying) < 3 and (bound := {*map(names.name_of, varying)} & p.bound):
        raise Ambiguous(f"{name} is one name, so it would not vary with {min(bound)}. Declare a Seq.", atom)
    rest = replace(atom, sub=() if with_sub else atom.sub, sup=() if with_sup else atom.sup)
    found = _called(p, (*row[:i], rest, *row[i + 1 :]), i, name) if p.parameters(name) else None
    found = found or (scripted(p, p.plain(name, (atom,)), rest), i + 1)
    if (first := p.work.symbols.setdefault(name, atom)).font != atom.font and name not in p.reader.sets():
        raise Ambiguous(f"two symbols in different fonts would both be {name}. Use `notation`.", first, atom)
    return found


def _called(p: Parser, row: Row, i: int, name: str) -> Step:
    """A `let` with parameters. They are in its subscript, its superscript or its brackets."""
    atom, count = row[i], len(p.parameters(name))

    def call(arguments: Sequence[Phrase], rest: Atom, end: int) -> Step:
        if len(arguments) != count:
            raise Misfit(f"this does not fit {name}({', '.join(p.parameters(name))}).", *row[i:end])
        made = p.make(f"{name}({holes(count)})", row[i:end], *arguments, is_own=True)
        return scripted(p, made, rest), end

    def listed(part: Row) -> list[Phrase]:
        return [p.formula(each, atom) for each in split(part, ",;")]

    following = row[i + 1] if row[i + 1 :] and row[i + 1].bracket in ("(", "[") else None
    if atom.sub and following and len(split(atom.sub, ",;")) < count and not atom.sup:
        return call(listed(atom.sub) + listed(following.parts[0]), following, i + 2)
    if atom.sub:
        return call(listed(atom.sub), replace(atom, sub=()), i + 1)
    if atom.sup:
        is_power = following and atom.sup[-1].shape is Shape.NUMBER
        if is_power or (following and p.formula(atom.sup, atom).is_whole):
            raise either("a power", "an iterate or an argument", atom)
        return call(listed(inside(atom.sup)), atom.unscripted, i + 1)
    if following:
        return call(listed(following.parts[0]), following, i + 2)
    made = Rule((atom,), f"{name}({holes(count)})", (("Function",),), is_own=True)
    if count > 1 or not row[i + 1 :]:
        raise Misfit(f"{name} needs arguments.", atom)
    return _operated(p, made, 1, {}, row, i, i + 1)


def noted(rules: Sequence[Rule], p: Parser, row: Row, i: int) -> Step | None:
    """The reading by the rules that account for most of what stands here."""
    tiers: dict[tuple[int, int, bool], list[Callable[[], Step]]] = {}
    for rule in rules:
        if rule.head not in (row[i].text, ""):
            continue
        for captures, spare, used in notation.at_start(rule, row[i:]):
            reach = (used + bool(rule.operand), -bool(spare.sub) - bool(spare.sup), not _is_shadowed(p, rule))
            tiers.setdefault(reach, []).append(partial(_ruled, p, rule, captures, spare, row, i, i + used))
    failures = []
    for reach in sorted(tiers, reverse=True):
        try:
            return the_only(tiers[reach], row[i : i + reach[0]])
        except Misfit as failure:
            failures.append(failure)
    if failures:
        raise most_telling(failures)
    return None


def _is_shadowed(p: Parser, rule: Rule) -> bool:
    """Whether a script of the field's notation spells one of the claim's names, which then comes first."""
    inner = (x for atom in rule.pattern for part in (*atom.parts, atom.sub, atom.sup) for x in part)
    return not rule.is_own and any(x.is_symbol and p.has(names.name_of(x)) for x in inner)


def _ruled(p: Parser, rule: Rule, captures: Captures, spare: Atom, row: Row, i: int, end: int) -> Step:
    parts = {hole: p.formula(part) for hole, part in captures.items()}
    if rule.operand:
        return _operated(p, rule, rule.operand, parts, row, i, end)
    return scripted(p, instance(p, rule, parts, row[i:end]), replace(spare, marks=())), end


def instance(p: Parser, rule: Rule, parts: dict[int, Phrase], at: Row) -> Phrase:
    ordered = [parts[hole] for hole in sorted(parts)]
    for part, guards in zip(ordered, rule.guards, strict=True):
        if not any(p.fits(part, guard) for guard in guards):
            cause = f"`{part.text[:60]}` is {describe(part.item)}, and this notation is not read for that."
            raise Misfit(f"{cause} Write the plain form, or give it a meaning in `notation`.", *at)
    made = p.make(rule.template, at, *ordered, is_own=rule.is_own)
    if rule.guess:
        p.work.guesses[rule.guess] = None
    return made


def _operated(p: Parser, rule: Rule, hole: int, parts: dict[int, Phrase], row: Row, i: int, j: int) -> Step:
    """An operator and its operand. In T v(s), the argument may be v's or that of T v."""
    if row[j].bracket in GROUPING:
        inner, end = bracketed(p, row[j]), j + 1
        made = instance(p, rule, {**parts, hole: inner}, row[i:end])
        if row[j].sup and not is_transposition(p, row[j].sup):
            raise either("a power of the result", "one of the operand", *row[i:end])
        return scripted(p, made, row[j]), end
    inner, end = primary(p, row, j)

    def outer_first() -> Step:
        return applied(p, instance(p, rule, {**parts, hole: inner}, row[i:end]), end, row)

    def inner_first() -> Step:
        whole, after = applied(p, inner, end, row)
        made = instance(p, rule, {**parts, hole: whole}, row[i:after])
        if after > end and whole.is_number and not made.is_number:
            raise Misfit("an operator takes a function.", *row[i:after])
        return made, after

    phrase, after = the_only([outer_first, inner_first], row[i:end])
    if p.goes_on(row, after):
        raise either("an operator on one factor", "on the whole product", *row[i : after + 1])
    return phrase, after


def _built_in(p: Parser, row: Row, i: int) -> Step | None:
    atom = row[i]
    if atom.shape is Shape.NUMBER:
        if atom.font and atom.text == "1" and atom.is_bare:
            return replace(p.plain("1", (atom,)), role=Role.ONES), i + 1
        if atom.font or atom.sub or atom.text.count(".") > 1 or re.match(r"0\d", atom.text):
            raise Misfit("this is not a number. Write a thousand as 1000.", atom)
        return scripted(p, p.plain(atom.text, (atom,)), atom), i + 1
    if atom.bracket in GROUPING:
        return scripted(p, bracketed(p, atom), atom), i + 1
    if atom.bracket == r"\|":
        inner = p.formula(atom.parts[0], atom)
        if atom.sub:
            cause = f"`{inner.text[:60]}` is {describe(inner.item)}, and this norm is not read for that."
            raise Misfit(f"{cause} Write its sums and maxima out, or give it a meaning in `notation`.", atom)
        choices = r"\|x\|_\infty, \|x\|_1, \|x\|_2 or \|x\|_{2,\mu}"
        raise Misfit(f"which norm is this? Write {choices}, or give it a meaning in `notation`.", atom)
    if atom.shape is Shape.STACK:
        return scripted(p, p.stack(atom), atom), i + 1
    is_sized = not atom.sub or (len(atom.sub) == 1 and (atom.sub[0].is_symbol or atom.sub[0].bracket == "|"))
    if atom.text == "I" and is_sized and not (atom.marks or atom.sup or p.has("I")):
        return replace(p.plain("1", (atom,)), role=Role.IDENTITY), i + 1
    word = p.reader.vocabulary.get(atom.text) if atom.shape is Shape.WORD and not atom.marks else None
    if word and not word.takes_arguments:
        return scripted(p, p.make(atom.text, (atom,)), replace(atom, marks=())), i + 1
    if (
        word
        and atom.is_bare
        and row[i + 1 :]
        and row[i + 1].bracket in GROUPING
        and not keyword.iskeyword(atom.text)
    ):
        parts = [p.formula(each, row[i + 1]) for each in split(row[i + 1].parts[0], ",")]
        return scripted(
            p, p.make(f"{atom.text}({holes(len(parts))})", row[i : i + 2], *parts), row[i + 1]
        ), i + 2
    return None


def bracketed(p: Parser, atom: Atom) -> Phrase:
    is_set = atom.bracket == r"\{" and positions(atom.parts[0], (":", r"\mid"))
    content = atom.parts[0]
    is_ended = bool(content) and content[-1].sign == "." and content[-1].is_bare
    return p.subset(atom) if is_set else p.formula(content[: len(content) - is_ended], atom)


def applied(p: Parser, phrase: Phrase, j: int, row: Row) -> Step:
    """An operand with the arguments, and the factorial sign, that follow it."""
    while j < len(row) and row[j].bracket in ("(", "[") and takes_index(phrase) and not phrase.role:
        try:
            found = _at_arguments(p, phrase, row[j])
        except Misfit:
            if phrase.is_numeric and _is_factor(p, row[j]):
                break
            raise
        phrase, j = scripted(p, found, row[j]), j + 1
    if j < len(row) and row[j].sign == "!":
        if row[j + 1 :] and row[j + 1].sign == "!":
            raise either("a factorial", "another sign", *row[j : j + 2])
        return scripted(p, p.make("factorial(#1)", row[j : j + 1], phrase), row[j]), j + 1
    return phrase, j


def _is_factor(p: Parser, bracket: Atom) -> bool:
    with suppress(Misfit):
        return p.formula(bracket.parts[0], bracket).is_numeric
    return False


def _at_arguments(p: Parser, function: Phrase, bracket: Atom) -> Phrase:
    """f(x | y) is f[y, x]."""
    outcome, *conditions = split(bracket.parts[0], (r"\mid",))
    if conditions[1:]:
        raise Misfit("there is more than one bar here.", bracket)
    listed = [each for part in (*conditions, outcome) for each in split(inside(part), ",")]
    indices = [None if is_dot(each) else p.formula(each, bracket) for each in listed]
    *first, last = indices
    if last and not first and p.fits(last, "Set") and p.fits(function, "Law") and last.axes == function.axes:
        x = p.fresh("x", [function, last])
        return p.make(f"sum(#1[{x}] for {x} in #2)", (bracket,), function, last)
    if (
        last
        and len(indices) == len(function.axes)
        and p.mass(last) == 1
        and not (conditions or p.mass(function))
    ):
        # A distribution in the place of an element, as in f(x, p), is averaged over.
        law = p.indexed(last, first, (bracket,)) if last.axes == function.axes else last
        if law.axes == function.axes[-1:] and all(first) and not p.is_matrix(function):
            return p.make("E(#1, #2)", (bracket,), law, p.indexed(function, first, (bracket,)))
    if any(index and index.is_number and not index.is_whole for index in indices):
        raise Misfit("this is a real number, but an index is a whole one.", bracket)
    if conditions and len(indices) != len(function.axes):
        raise Misfit(f"`{function.text[:60]}` takes {len(function.axes)} arguments.", bracket)
    return indexed(p, function, indices, bracket)
