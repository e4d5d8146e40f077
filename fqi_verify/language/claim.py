"""A claim as its author wrote it: text, not yet understood."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.language.choosing import narrowed
from fqi_verify.language.models import DEFAULT, Model, model, model_names
from fqi_verify.language.steps import LISTS, TABLES, Step, lines, listed, nested, step_of

MAX_ENTRIES = 200

_FORMULAS = ("show", "draw", "assume", "let", "constants", "steps", "using")
_MISPLACED = {
    "import": " It goes at the top of the file, before any table.",
    "within": " Settings belong to claim files.",
}
_CHOICES = {
    "mdp": model_names(),
    "objective": ("reward", "cost"),
    "rewards": ("nonnegative", "signed", "any"),
    "expect": ("true", "false"),
}


@dataclass(frozen=True)
class Origin:
    """Where a claim was read: its file, the line of its header, and the line of each key.

    `places` has those of the entries that stand elsewhere, or at another position, because of a setting.
    `macros` are those of the text round it. A table that `is_partial` still lacks its settings' entries.
    """

    file: str = ""
    line: int | None = None
    key_lines: Mapping[str, int] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    noun: str = "claim"
    macros: tuple[str, ...] = ()
    is_partial: bool = False

    def place(self, name: str, key: str = "") -> str:
        """The start of an error message. `key` may go on after a space, as "assume 2" does."""
        if key in self.places:
            return self.places[key]
        line = self.key_lines.get(key, self.key_lines.get(key.partition(" ")[0], self.line))
        parts = [self.file, f"{self.noun} {name}", key]
        return printable(", ".join(filter(None, parts)) + (f" (line {line})" if line else ""))


@dataclass(frozen=True)
class Claim:
    """For every model and every value of each `given`: if all of `assume` hold, then `show` holds.

    LaTeX is read when the claim is made. It then holds plain formulas only, and no `macros` or `notation`.
    """

    name: str = "claim"
    _: KW_ONLY
    show: str
    given: Mapping[str, str] = field(default_factory=dict)
    variables: str = ""
    draw: Sequence[str] = ()
    assume: Sequence[str] = ()
    let: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, str] = field(default_factory=dict)
    mdp: str = DEFAULT
    objective: str = "reward"
    rewards: str = "nonnegative"
    steps: Sequence[str | Step] = ()
    using: Sequence[str] = ()
    expect: str = "true"
    title: str = ""
    source: str = ""
    states: str = ""
    partial: str = ""
    corrects: str = ""
    cited: str = ""
    macros: Sequence[str] = ()
    notation: Mapping[str, str] = field(default_factory=dict)
    origin: Origin = field(default=Origin(), compare=False, repr=False)

    def __post_init__(self) -> None:
        for key in ("name", *KEYS):
            object.__setattr__(self, key, self._tidied(key, getattr(self, key)))
        if self.origin.is_partial:
            return
        entries: dict[str, Any] = {}
        if _has_latex([getattr(self, key) for key in _FORMULAS]):
            # Reading needs the sorts of this claim's names, and a claim with no LaTeX loads none of it.
            from fqi_verify.language.from_latex.claims import plain_entries

            entries = plain_entries(self)
        for key, value in {**entries, "macros": (), "notation": {}}.items():
            object.__setattr__(self, key, value if key == "origin" else self._tidied(key, value))
        if self.variables and not self.origin.is_partial:
            self._narrow()

    def _narrow(self) -> None:
        formulas = [self.show, self.draw, self.assume, self.steps, self.using]
        try:
            entries = narrowed(self.variables, self.given, self.let, formulas, model_of(self).variables)
        except ValueError as error:
            raise self.error("variables", str(error)) from None
        for key, value in entries.items():
            object.__setattr__(self, key, value)

    def __hash__(self) -> int:
        return hash((self.name, self.show, self.assume))

    @classmethod
    def from_table(cls, name: str, table: object, origin: Origin | None = None) -> Claim:
        """The claim that a TOML table or a JSON object describes."""
        origin = origin or Origin()
        if not isinstance(table, Mapping):
            raise InputError(
                f"{origin.place(name)}: a claim is a table. Put a line such as [my_claim] first."
            )
        if "todo" in table:
            cause = f"this is a draft. Remove its `todo` once that is done: {excerpt(table['todo'], 300)}"
            raise InputError(f"{origin.place(name, 'todo')}: {cause}")
        for key, value in table.items():
            if key not in KEYS and isinstance(value, Mapping) and "show" in value:
                header = printable(f'["{name}.{key}"]')
                raise InputError(f"{origin.place(name, key)}: a name with a dot goes in quotes: {header}.")
            if key not in KEYS:
                advice = suggestion(key, [*KEYS, "within"]) or f" The keys are within, {', '.join(KEYS)}."
                advice = _MISPLACED.get(key, advice)
                raise InputError(f"{origin.place(name, key)}: unknown key {key!r}.{advice}")
        if "show" not in table:
            raise InputError(f"{origin.place(name)}: there is no `show`, the conclusion.")
        return cls(name, **table, origin=origin)

    @property
    def model_name(self) -> str:
        return self.mdp

    @property
    def is_signed(self) -> bool:
        """Whether its bounded numbers may be negative."""
        return self.rewards == "signed"

    def table(self) -> dict[str, Any]:
        """The inverse of `from_table`, without the keys that are at their default."""
        blank = Claim(show="")
        kept = {key: getattr(self, key) for key in KEYS if getattr(self, key) != getattr(blank, key)}
        return {key: listed(value) for key, value in kept.items()}

    @property
    def lines(self) -> tuple[str, ...]:
        """The formula of each step."""
        return lines(self.steps)

    @property
    def hints(self) -> tuple[str, ...]:
        """The entries of `using`, with those of the steps."""
        return (*self.using, *(hint for step in nested(self.steps) for hint in step.using))

    def error(self, key: str, cause: str) -> InputError:
        error = InputError(f"{self.origin.place(str(self.name), key)}: {cause}")
        error.name = str(self.name)
        return error

    def _tidied(self, key: str, value: object) -> object:
        if isinstance(value, list | tuple | Mapping) and len(value) > MAX_ENTRIES:
            raise self.error(key, f"more than {MAX_ENTRIES} entries.")
        own = key.rpartition(" ")[2]  # the key of a step comes after the place of that step
        if own in ("let", "constants", "notation", *TABLES):
            if not isinstance(value, Mapping):
                raise self.error(key, f'expected a table, such as {own} = {{ x = "..." }}.')
            return {str(k): self._text(f"{key} {k}", v, number=own not in TABLES) for k, v in value.items()}
        if own in (*LISTS, "draw", "macros"):
            entries = value if isinstance(value, list | tuple) else [value]
            tidy = self._step if own == "steps" else self._text
            return tuple(tidy(f"{key} {i}", entry) for i, entry in enumerate(entries, 1))
        if key in _CHOICES:
            choice = str(value).strip().lower() if isinstance(value, str | bool) else ""
            if choice not in _CHOICES[key]:
                listed = " or ".join(f'"{each}"' for each in _CHOICES[key])
                raise self.error(key, f"expected {listed}.{suggestion(choice, _CHOICES[key])}")
            return choice
        return self._text(key, value)

    def _step(self, key: str, value: object) -> str | Step:
        table = value.table() if isinstance(value, Step) else value
        return (
            step_of(table, key, self._tidied, self.error)
            if isinstance(table, Mapping)
            else self._text(key, table)
        )

    def _text(self, key: str, value: object, *, number: bool = False) -> str:
        if isinstance(value, str):
            return value
        if number and isinstance(value, int | float | Decimal | Fraction) and not isinstance(value, bool):
            return str(value)
        raise self.error(key, "expected text in quotes.")


def is_latex(text: str) -> bool:
    return text.lstrip().startswith(("$", r"\(", r"\[", r"\begin"))


def _has_latex(value: object) -> bool:
    if isinstance(value, str):
        return "$" in value or is_latex(value)
    value = vars(value) if isinstance(value, Step) else value
    entries = value.values() if isinstance(value, Mapping) else value
    return isinstance(entries, Iterable) and any(map(_has_latex, entries))


def model_of(claim: Claim) -> Model:
    return model(claim.mdp, claim.rewards != "any")


KEYS = tuple(f.name for f in fields(Claim) if f.name not in ("name", "origin"))
