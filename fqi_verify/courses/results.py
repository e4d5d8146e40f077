"""One result of a text: its claims in each form and reading, its derivation and its constants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from fqi_verify.language import Claim
from fqi_verify.texts.pages import Passage

if TYPE_CHECKING:
    import sympy as sp

FormName = Literal["printed", "corrected", "sharpened"]
Instance = Mapping[str, Any]  # laid out like a witness; its numbers may be sympy expressions


@dataclass(frozen=True)
class Reading:
    """One answer to what a text leaves open."""

    name: str
    meaning: str
    assumption: str = ""  # the line that the text would add to be read this way


@dataclass(frozen=True)
class Form:
    """One claim of a result. Several with the same form and reading are the parts of a conjunction."""

    form: FormName
    reading: Reading
    claim: Claim  # its `expect` says whether it is a known error
    witnesses: tuple[Instance, ...] = ()  # constructions to replay, where no search could find one


@dataclass(frozen=True)
class Line:
    """One line of a derivation."""

    caption: str
    math: sp.Basic

    def __post_init__(self) -> None:
        from fqi_verify.courses.algebra import tidy  # A folder has no derivation, and need not load sympy.

        object.__setattr__(self, "math", tidy(self.math))


@dataclass(frozen=True)
class Family:
    """Instances that meet a claim's hypotheses for all small t > 0, and are most extreme as t goes to 0.

    A family for a tail bound has the frequencies `seen` in a long sample, laid out like the law of one draw.
    Its ratio is taken at that sample, and `rate` there stands for log(1 / delta) / n at the level delta that
    is the sample's probability.
    """

    description: str
    instance: Instance
    ratio: str = ""  # the formula whose limit the constant must reach; by default (left side - rest) / unit
    seen: Sequence[Any] | None = None


@dataclass(frozen=True, eq=False)
class Constant:
    """A constant of a result. Its printed and proved values are read off the claims, never typed again.

    With a `unit`, the right side of `show` is the constant times the unit, plus `rest`. Without one, the
    constant is the formula `value` in the claim's own names.
    """

    label: str
    _: KW_ONLY
    proved: Claim
    printed: Claim | None = None  # None where the text hides it in O(.)
    family: Family | None = None
    unit: str = ""
    rest: str = "0"
    value: str = "c"


@dataclass(frozen=True)
class Flaw:
    """Words for a printed form that fails. The audit shows them only if it is not proved."""

    severity: Literal["error", "slip"]
    what: str
    repair: str


@dataclass(frozen=True)
class Location:
    """Where the text has a result, or the remark that it makes precise."""

    section: str
    heading: str
    equations: tuple[int, ...] = ()

    def __str__(self) -> str:
        numbers = ", ".join(f"({number})" for number in self.equations)
        noun = "equations" if len(self.equations) > 1 else "equation"
        return f"Section {self.section}, {self.heading}" + f", {noun} {numbers}" * bool(numbers)

    def json(self) -> dict[str, Any]:
        return {"section": self.section, "heading": self.heading, "equations": list(self.equations)}


@dataclass(frozen=True)
class Result:
    name: str
    _: KW_ONLY
    forms: tuple[Form, ...]
    label: str = ""  # what the text calls it
    title: str = ""
    place: int = 0  # its order in the text
    location: Location | None = None
    added: bool = False  # the text does not state it, so its printed form is in our words
    derivation: tuple[Line, ...] = ()
    constants: tuple[Constant, ...] = ()
    theory: tuple[str, ...] = ()  # its names in the library: a proof that uses one rests on it
    flaw: Flaw | None = None
    main: bool = False
    note: str = ""
    chapter: str = ""
    passage: Passage | None = None  # the statement as the text has it
    is_own: bool = False  # its words are a user's, and its claims have names that the user knows

    def claim(self, name: str) -> Claim:
        return next(form.claim for form in self.forms if form.claim.name == name)

    def joined(self, other: Result) -> Result:
        """With the claims of a second module added. The one that has a title leads."""
        first, second = (self, other) if self.title else (other, self)
        parts = ("forms", "derivation", "constants", "theory")
        return replace(first, **{part: getattr(first, part) + getattr(second, part) for part in parts})
