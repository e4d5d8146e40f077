"""What a module of the lecture consists of. It holds no verdict: the audit computes those."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import sympy as sp

from fqi_verify.language import Claim

FormName = Literal["printed", "corrected", "sharpened"]
Instance = Mapping[str, Any]  # laid out like a witness; its numbers may be sympy expressions


@dataclass(frozen=True)
class Reading:
    """One answer to what the lecture leaves open: whether rewards and members of F may be negative."""

    name: str
    rewards: str
    low: str  # the least value of a member of F
    width: str  # W, of the interval that holds the members and the regression targets
    meaning: str
    assumption: str = ""  # the line that a text would add to be read this way

    @property
    def bounded(self) -> str:
        return f"all({self.low} <= u <= Vmax for u in F)"


LITERAL = Reading("literal", "nonnegative", "-Vmax", "2 * Vmax", "r in [0, Rmax], F in [-Vmax, Vmax]")
NONNEGATIVE = Reading(
    "nonnegative", "nonnegative", "0", "Vmax", "r in [0, Rmax], F in [0, Vmax]", "0 <= f <= Vmax"
)
SIGNED = Reading("signed", "signed", "-Vmax", "2 * Vmax", "r in [-Rmax, Rmax], F in [-Vmax, Vmax]")
READINGS = (LITERAL, NONNEGATIVE, SIGNED)


@dataclass(frozen=True)
class Form:
    """One claim of a result. Several with the same form and reading are the parts of a conjunction."""

    form: FormName
    reading: Reading
    claim: Claim  # its `expect` says whether it is a known error
    witnesses: tuple[Instance, ...] = ()  # constructions to replay, where no search could find one


def forms(
    form: FormName,
    claim: Claim | Callable[[Reading], Claim],
    *,
    readings: Sequence[Reading] = (LITERAL, SIGNED),
    false_in: Sequence[Reading] = (),
    witnesses: Sequence[Instance] = (),
) -> tuple[Form, ...]:
    """A claim in each of `readings`. What holds in `literal` holds in `nonnegative`, its special case."""

    def read(reading: Reading) -> Form:
        stated, false = claim if isinstance(claim, Claim) else claim(reading), reading in false_in
        name = stated.name if reading is LITERAL else f"{stated.name}_{reading.name}"
        stated = replace(stated, name=name, rewards=reading.rewards, expect="false" if false else "true")
        return Form(form, reading, stated, tuple(witnesses) * false)

    return tuple(map(read, readings))


@dataclass(frozen=True)
class Line:
    """One line of a derivation."""

    caption: str
    math: sp.Basic

    def __post_init__(self) -> None:
        object.__setattr__(self, "math", tidy(self.math))


t = sp.Symbol("t", positive=True)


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


@dataclass(frozen=True)
class Constant:
    """A constant of a result. Its printed and proved values are read off the claims, never typed again.

    With a `unit`, the right side of `show` is the constant times the unit, plus `rest`. Without one, the
    constant is the formula `value` in the claim's own names.
    """

    label: str
    _: KW_ONLY
    proved: Claim
    printed: Claim | None = None  # None where the lecture hides it in O(.)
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
class Remark:
    """Something that the audit says of the whole text, provided that it has proved these claims."""

    text: str
    claims: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    name: str
    _: KW_ONLY
    forms: tuple[Form, ...]
    label: str = ""  # what the lecture calls it
    title: str = ""
    place: int = 0  # its order in the lecture
    location: Location | None = None
    added: bool = False  # the lecture does not state it, so its printed form is in our words
    derivation: tuple[Line, ...] = ()
    constants: tuple[Constant, ...] = ()
    theory: tuple[str, ...] = ()  # its names in the library: a proof that uses one rests on it
    flaw: Flaw | None = None
    main: bool = False
    note: str = ""

    def claim(self, name: str) -> Claim:
        return next(form.claim for form in self.forms if form.claim.name == name)

    def joined(self, other: Result) -> Result:
        """With the claims of a second module added. The one that has a title leads."""
        first, second = (self, other) if self.title else (other, self)
        parts = ("forms", "derivation", "constants", "theory")
        return replace(first, **{part: getattr(first, part) + getattr(second, part) for part in parts})


def tidy(expression: sp.Basic) -> sp.Basic:
    """Move the minus sign of a product into a factor, so that -x / (gamma - 1) reads x / (1 - gamma)."""

    def flipped(product: sp.Expr) -> sp.Expr:
        sign, factors = product.as_coeff_mul()
        powers = [factor.as_base_exp() for factor in factors]
        sums = [(base, n) for base, n in powers if base.is_Add and n.is_odd]
        if sign > 0 or not sums:
            return product
        worst = max(sums, key=lambda power: (sp.S.NegativeOne in power[0].args, str(power[0]).count("-")))
        return sp.Mul(-sign, *((-base if (base, n) == worst else base) ** n for base, n in powers))

    if isinstance(expression, sp.Rel):
        return type(expression)(*map(tidy, expression.args), evaluate=False)
    return expression.replace(lambda part: part.is_Mul, flipped)


def formula(expression: sp.Expr, **meanings: str) -> str:
    """A sympy expression as the text of a claim. `meanings` gives the text that a symbol stands for."""
    spelt = {x: sp.Symbol(meanings.get(x.name, x.name)) for x in expression.free_symbols}
    return str(tidy(expression).xreplace({**spelt, sp.E: sp.Symbol("exp(1)")})).replace("Abs(", "abs(")
