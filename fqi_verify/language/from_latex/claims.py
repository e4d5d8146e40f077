"""The formulas of a claim in their plain form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fqi_verify.errors import InputError
from fqi_verify.kernel import finite
from fqi_verify.language import sorts
from fqi_verify.language.abbreviations import heading
from fqi_verify.language.claim import Claim, is_latex
from fqi_verify.language.from_latex import formulas, notation
from fqi_verify.language.from_latex.faults import Fault
from fqi_verify.language.from_latex.formulas import atoms_of, blaming, read, read_with_parameters
from fqi_verify.language.from_latex.grammar import Parser
from fqi_verify.language.from_latex.notation import Notation
from fqi_verify.language.from_latex.scope import Work
from fqi_verify.language.from_latex.tokens import Macros, Token, define
from fqi_verify.language.shapes import SETS
from fqi_verify.language.source import canonical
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
    return replace(notation.field_notation(claim.mdp), own=rules)


def parser_for(claim: Claim, rules: Notation) -> Parser:
    """A parser that knows the names of a claim which has no LaTeX."""
    reader = names_of(at_any_value(claim))
    return Parser(reader, rules, {canonical(x): sort for x, sort in claim.given.items()}, Work())


class _Conversion:
    """Each `let` is read with the names before it, and the other formulas with all."""

    def __init__(self, claim: Claim, macros: Macros, rules: Notation) -> None:
        self.claim, self.macros, self.rules = claim, macros, rules
        self.places = dict(claim.origin.places)

    def entries(self) -> dict[str, Any]:
        claim = self.claim
        known = replace(claim, show="True", assume=(), steps=(), using=(), constants={}, let={}, variables="")
        for key in ("constants", "let"):
            for declaration, text in getattr(claim, key).items():
                if is_latex(text):
                    parameters = tuple(map(canonical, heading(declaration)[1]))
                    text = self._lines(
                        parser_for(known, self.rules), f"{key} {declaration}", text, parameters
                    )[0]
                changes: dict[str, Any] = {key: {**getattr(known, key), declaration: text}}
                known = replace(known, **changes)
        p = parser_for(known, self.rules)
        steps, last = self._steps(p, "steps", claim.steps)
        return {
            "constants": known.constants,
            "let": known.let,
            "assume": self._each(p, "assume", claim.assume),
            "steps": steps,
            "show": self._lines(p, "show", claim.show)[0],
            "using": self._hints(last, "using", claim.using),
            "origin": replace(claim.origin, places=self.places),
        }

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
            _check_escapes(text, self.macros)
            row = atoms_of(text, self.macros)
            if parameters:
                return [read_with_parameters(p, row, parameters)]
            return [phrase.text for phrase in read(p, row, as_steps=as_steps)]
