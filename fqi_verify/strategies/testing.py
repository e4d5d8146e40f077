"""A whole property test, and the record of what its examples tested."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from operator import add
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from fqi_verify.language import Claim
from fqi_verify.strategies.claims import instances
from fqi_verify.strategies.examples import Example


class Counterexample(AssertionError):
    """An example meets the hypotheses of a claim, and breaks its conclusion."""

    def __init__(self, example: Example) -> None:
        claim = example.statement.claim
        constants = "".join(f" ({name} = {value})" for name, value in claim.constants.items())
        super().__init__(f"{claim.show}{constants} fails on {example!r}")
        self.example = example


@dataclass
class Record:
    """Of the examples `drawn`, those that `met` the hypotheses and had the conclusion `decided`.

    Of those, the `tight` ones have equal sides, and `ratios` has the others' smaller side over the larger.
    """

    drawn: int = 0
    met: int = 0
    decided: int = 0
    tight: int = 0
    ratios: list[float] = field(default_factory=list)

    def add(self, example: Example) -> None:
        self.drawn += 1
        self.met += example.meets_hypotheses
        if not example.meets_hypotheses or example.holds is None:
            return
        self.decided += 1
        if (sides := example.approach) and (sides.left or sides.right or sides.relation == "=="):
            if not sides.slack:
                self.tight += 1
            elif sides.left * sides.right >= 0:
                smaller, larger = sorted(map(abs, (sides.left, sides.right)))
                self.ratios.append(smaller / larger)

    def __add__(self, other: Record) -> Record:
        return Record(*map(add, astuple(self), astuple(other)))

    def __str__(self) -> str:
        nearest = f", the nearest other at {100 * max(self.ratios):.4g}% of the bound" if self.ratios else ""
        return f"{self.met} of {self.drawn} examples met the hypotheses, {self.tight} with equality{nearest}"


def holds_on_examples(
    claim: Claim,
    examples: int = 60,
    least_met: float = 0.5,
    *,
    around: st.SearchStrategy[Mapping[str, Any]] | None = None,
    climb: bool = True,
    shrink: bool = True,
    random_seed: int = 0,
) -> Record:
    """A seeded property test. It fails on a counterexample, or if too few examples met the hypotheses."""
    record = Record()

    @seed(random_seed)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.target, *[Phase.shrink] * shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(instances(claim, around=around, climb=climb))
    def test(example: Example) -> None:
        if example.refutes:
            raise Counterexample(example)
        record.add(example)

    test()
    if record.met < least_met * record.drawn:
        raise AssertionError(
            f"only {record.met} of {record.drawn} examples met the hypotheses of {claim.name}"
        )
    return record
