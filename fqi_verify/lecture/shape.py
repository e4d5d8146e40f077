"""What a module of the lecture is written with: the parts of a result, and the lecture's readings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fqi_verify.courses import results
from fqi_verify.courses.algebra import formula, t
from fqi_verify.courses.results import Constant, Family, Flaw, Form, FormName, Instance, Line, Result
from fqi_verify.language import Claim

__all__ = ["Constant", "Family", "Flaw", "Form", "Instance", "Line", "Result", "forms", "formula", "t"]


@dataclass(frozen=True, kw_only=True)
class Reading(results.Reading):
    """One answer to what the lecture leaves open: whether rewards and members of F may be negative."""

    rewards: str
    low: str  # the least value of a member of F
    width: str  # W, of the interval that holds the members and the regression targets

    @property
    def bounded(self) -> str:
        return f"all({self.low} <= u <= Vmax for u in F)"


LITERAL = Reading(
    "literal", "r in [0, Rmax], F in [-Vmax, Vmax]", rewards="nonnegative", low="-Vmax", width="2 * Vmax"
)
NONNEGATIVE = Reading(
    "nonnegative",
    "r in [0, Rmax], F in [0, Vmax]",
    "0 <= f <= Vmax",
    rewards="nonnegative",
    low="0",
    width="Vmax",
)
SIGNED = Reading(
    "signed", "r in [-Rmax, Rmax], F in [-Vmax, Vmax]", rewards="signed", low="-Vmax", width="2 * Vmax"
)
READINGS = (LITERAL, NONNEGATIVE, SIGNED)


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
