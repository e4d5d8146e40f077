"""A text as a whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from fqi_verify.courses.plots import Plot
from fqi_verify.courses.results import Reading, Result

AS_WRITTEN = Reading("literal", "each claim's own hypotheses")


@dataclass(frozen=True)
class Remark:
    """Something that the audit says of the whole text, provided that it has proved these claims."""

    text: str
    claims: tuple[str, ...]


@dataclass(frozen=True)
class Course:
    """`results` are by name, in the order of the text. Each has a printed form in the first of `readings`."""

    subject: str
    results: Mapping[str, Result]
    _: KW_ONLY
    kind: str = "course"  # what to call the text
    readings: tuple[Reading, ...] = (AS_WRITTEN,)  # the first is the headline
    how_read: str = ""  # what the text leaves open
    informal: tuple[str, ...] = ()  # what it says that is not precise enough to be true or false
    remarks: tuple[Remark, ...] = ()
    evidence: Mapping[str, str] = field(default_factory=dict, repr=False)  # for a claim's task, by its name
    plots: Callable[[Any], Sequence[Plot]] | None = None  # from an audit of it

    def __post_init__(self) -> None:
        for name, result in self.results.items():
            stated = {(form.form, form.reading) for form in result.forms}
            if name != result.name or ("printed", self.readings[0]) not in stated:
                raise ValueError(f"{name} needs a result of that name, printed in the headline reading")
            if unknown := sorted(reading.name for _, reading in stated if reading not in self.readings):
                raise ValueError(f"{name} has a form in the reading {unknown[0]}, which the course lacks")
