"""The formulas of a claim in their plain form."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.kernel import finite
from fqi_verify.language import draw_lists, sorts
from fqi_verify.language.claim import Claim, is_latex
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.from_latex import draws, formulas, notation
from fqi_verify.language.from_latex.atoms import Row
from fqi_verify.language.from_latex.faults import Fault
from fqi_verify.language.from_latex.formulas import atoms_of, blaming, read, read_with_parameters
from fqi_verify.language.from_latex.grammar import Parser
from fqi_verify.language.from_latex.notation import Notation
from fqi_verify.language.from_latex.scope import Work
from fqi_verify.language.from_latex.tokens import Macros, Token, define
from fqi_verify.language.shapes import SETS
from fqi_verify.language.source import Source, canonical, free_names
from fqi_verify.language.steps import Step
from fqi_verify.language.translation import names_of
from fqi_verify.language.unnamed import at_any_value

# What a backslash and this letter become inside double quotes.
_ESCAPES = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\t": "t", "\n": "n", "\r": "r"}
_EATEN = re.compile(
    r"\\(t(au|heta|op|o|imes|ilde|ext\w*|frac|ag|riangleq)|n(u|eq?|eg|abla|ot|otin|o\w{3,}|ewcommand)"
    r"|r(ho|ight\w*|angle|[vV]ert|ceil|floor|brace|enewcommand|m))"
)
_CLASSES = ("Any", "Function", "Matrix", "Vector", "Euclidean", "Dist", "Table", "Law", "Set")
_LISTS = ("assume", "cases", "take", "unfold")
_DOLLARS = re.compile(r"\$[^$]+\$")


def plain_entries(claim: Claim) -> dict[str, Any]:
    """New values for the fields of a claim that has LaTeX."""
    macros = dict(formulas.macros_of(tuple(claim.origin.macros)))
    for i, text in enumerate(claim.macros, 1):
        with blaming(text, claim.origin.place(claim.name, f"macros {i}")):
            _check_escapes(text, macros)
            define(macros, text, is_strict=True)
    return _Conversion(claim, macros, _notation(claim, macros)).entries()


def _check_escapes(text: str, macros: Macros) -> None:
    for found in re.finditer(r"([\a\x08\f\v\t\n\r])([A-Za-z]*)", text):
        command = f"\\{_ESCAPES[found[1]]}{found[2]}"
        if found[1] not in "\t\n\r" or _EATEN.fullmatch(command) or command in macros:
            cause = f"double quotes may have eaten the backslash of {command}. Put LaTeX in 'single quotes'"
            advice = f", or if {found[2]} is meant, a space before it." if found[1] in "\t\n" else "."
            raise Fault(cause + advice, Token("", *found.span()))


def _notation(claim: Claim, macros: Macros) -> Notation:
    rules = []
    for pattern, meaning in claim.notation.items():
        place = claim.origin.place(claim.name, f"notation {pattern}")
        with blaming(pattern, place):
            _check_escapes(pattern, macros)
            try:
                rules.append(notation.rule(pattern, meaning, macros, is_own=True))
                sets = {
                    **SETS,
                    **{
                        canonical(name): finite(name) for name, x in claim.given.items() if x.strip() == "Set"
                    },
                }
                listed = "&".join(guard for guards in rules[-1].guards for guard in guards).split("&")
                for guard in {each.strip().removeprefix("not ") for each in listed} - {"", *_CLASSES}:
                    sorts.parse(guard, sets, "%")
            except InputError as error:
                raise Fault(str(error).rpartition("\n")[2].removeprefix("formula: ")) from None
    return replace(notation.field_notation(claim.model_name), own=rules)


def parser_for(claim: Claim, rules: Notation) -> Parser:
    """A parser that knows the names of a claim which has no LaTeX."""
    reader = names_of(at_any_value(claim))
    return Parser(reader, rules, {canonical(x): sort for x, sort in claim.given.items()}, Work())


class _Conversion:
    """A `let` or a draw is read with the names that are `known` by then, and the other formulas with all."""

    def __init__(self, claim: Claim, macros: Macros, rules: Notation) -> None:
        self.claim, self.macros, self.rules = claim, macros, rules
        self.places = dict(claim.origin.places)
        blank: dict[str, Any] = {
            "assume": (),
            "steps": (),
            "using": (),
            "draw": (),
            "constants": {},
            "let": {},
        }
        self.known = replace(claim, show="True", variables="", **blank)

    def entries(self) -> dict[str, Any]:
        claim = self.claim
        for key in ("constants", "let"):
            for declaration, text in getattr(claim, key).items():
                if is_latex(text):
                    with suppress(InputError):
                        self._draw()
                    parameters = tuple(map(canonical, heading(declaration)[1]))
                    text = self._lines(self._parser(), f"{key} {declaration}", text, parameters)[0]
                changes: dict[str, Any] = {key: {**getattr(self.known, key), declaration: text}}
                self.known = replace(self.known, **changes)
        self._draw()
        known, p = self.known, self._parser()
        steps, last = self._steps(p, "steps", claim.steps)
        return {
            "constants": known.constants,
            "let": known.let,
            "draw": known.draw,
            "assume": self._each(p, "assume", claim.assume),
            "steps": steps,
            "show": self._lines(p, "show", claim.show)[0],
            "using": self._hints(last, "using", claim.using),
            "origin": replace(claim.origin, places=self.places),
        }

    def _parser(self, *more: str, later: Iterable[str] = ()) -> Parser:
        """It knows `more` draws. It refuses the names that are still to be drawn, and those of `later`."""
        known = replace(self.known, draw=(*self.known.draw, *filter(None, more)))
        if len(self.known.draw) == len(self.claim.draw):
            return parser_for(known, self.rules)
        given = {name: sort.replace("Adapted", "Seq") for name, sort in known.given.items()}
        missing = self._drawn(self.claim.draw) - self._drawn(known.draw)
        lets = {}
        for declaration, text in known.let.items():
            name, parameters = heading(declaration)
            tree = Source(text, self.claim.origin.place(self.claim.name, f"let {declaration}")).tree
            if missing.isdisjoint(free_names(tree, frozenset(map(canonical, parameters)))):
                lets[declaration] = text
            else:
                missing.add(canonical(name))
        p = parser_for(replace(known, given=given, let=lets), self.rules)
        return replace(p, unsorted=frozenset({*missing, *later} - p.reader.scope.keys()))

    def _drawn(self, entries: Sequence[str]) -> set[str]:
        found: set[str] = set()
        for i, text in enumerate(entries, 1):
            with blaming(text, place := self.claim.origin.place(self.claim.name, f"draw {i}")):
                if is_latex(text):
                    listed = draws.choices(self._atoms(text))[0]
                    found |= {draws.name_of(x) for targets, _ in listed for x in targets}
                else:
                    targets = (x for choice in draw_lists.parse(text, place).choices for x in choice.targets)
                    found |= {canonical(ast.unparse(x).partition("[")[0]) for x in targets}
        return found

    def _draw(self) -> None:
        """Add the draws that are left. One may need a `let` that has not been read yet."""
        lets = [canonical(heading(key)[0]) for key in (*self.claim.constants, *self.claim.let)]
        for text in self.claim.draw[len(self.known.draw) :]:
            if is_latex(text):
                with blaming(
                    text, self.claim.origin.place(self.claim.name, f"draw {len(self.known.draw) + 1}")
                ):
                    text = draws.entry(self._atoms(text), lambda part: self._parser(part, later=lets))
            self._parser(text)
            self.known = replace(self.known, draw=(*self.known.draw, text))

    def _atoms(self, text: str) -> Row:
        _check_escapes(text, self.macros)
        return atoms_of(text, self.macros)

    def _steps(self, p: Parser, key: str, steps: Sequence[str | Step]) -> tuple[list[str | Step], Parser]:
        """The steps, and a parser that also knows the values that they obtain."""
        found: list[str | Step] = []
        for i, step in enumerate(steps, 1):
            own, before = f"{key} {i}", len(found)
            if isinstance(step, str):
                found += self._lines(p, own, step, as_steps=True)
            else:
                inner = self._declared(p, f"{own} given", step.given)
                p = self._declared(p, f"{own} obtain", step.obtain)
                below, last = self._steps(inner, f"{own} steps", step.steps)
                listed = {name: self._each(last, f"{own} {name}", getattr(step, name)) for name in _LISTS}
                show = self._lines(p if step.obtain else inner, own, step.show)[0]
                hints = self._hints(last, f"{own} using", step.using)
                found.append(replace(step, show=show, steps=(*below,), using=hints, **listed))  # type: ignore[arg-type]
            for k in range(before, len(found)):
                self.places[f"{key} {k + 1}"] = self.claim.origin.place(self.claim.name, own)
        return found, p

    def _declared(self, p: Parser, key: str, given: Mapping[str, str]) -> Parser:
        for name, sort in given.items():
            try:
                p = replace(p.of_sort(canonical(name), sort), given={**p.given, canonical(name): sort})
            except InputError as error:
                raise self.claim.error(f"{key} {name}", str(error)) from None
        return p

    def _each(self, p: Parser, key: str, texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._lines(p, f"{key} {i}", text)[0] for i, text in enumerate(texts, 1))

    def _hints(self, p: Parser, key: str, texts: Sequence[str]) -> tuple[str, ...]:
        """The arguments of a hint may be LaTeX."""
        return tuple(
            _DOLLARS.sub(lambda found, own=f"{key} {i}": self._lines(p, own, found[0])[0], text)  # type: ignore[misc]
            for i, text in enumerate(texts, 1)
        )

    def _lines(
        self, p: Parser, key: str, text: str, parameters: Sequence[str] = (), *, as_steps: bool = False
    ) -> list[str]:
        if not is_latex(text):
            return [text]
        p = replace(p, work=Work(), readings={})
        with blaming(text, self.claim.origin.place(self.claim.name, key)):
            row = self._atoms(text)
            if parameters:
                return [read_with_parameters(p, row, parameters)]
            return [phrase.text for phrase in read(p, row, as_steps=as_steps)]
