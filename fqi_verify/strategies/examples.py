"""One exact instance of a claim, as a property test receives it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.language import Statement, expression
from fqi_verify.search import Approach, Witness
from fqi_verify.search.climb.goals import Goal
from fqi_verify.search.witness.replaying import describe, failure, meets_hypotheses
from fqi_verify.search.worlds import ExactWorld, FloatWorld


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """One exact instance of a claim. `example["gamma"]` is the value of a variable."""

    statement: Statement
    _world: ExactWorld = field(compare=False)

    @cached_property
    def meets_hypotheses(self) -> bool:
        return meets_hypotheses(self.statement, self._world)

    @cached_property
    def holds(self) -> bool | None:
        """Whether the conclusion is defined and true, or None if intervals cannot decide."""
        return self._world.exact.truth(self.statement.show.holds)

    @property
    def refutes(self) -> bool:
        """Whether it meets the hypotheses and makes the conclusion false or undefined."""
        return self.meets_hypotheses and self.holds is False

    @cached_property
    def approach(self) -> Approach | None:
        """The two sides of the comparison that is nearest to failing, in floats. None if there is none."""
        world = FloatWorld(self._world.shape, 1)
        for x, value in self._world.values.items():
            world.assign(x, value.astype(int if x.sort.result.is_finite else float))
        world.draw_like(self._world)
        with np.errstate(all="ignore"):
            return Goal(self.statement.show, "refuted").approach(world, self.statement)

    @cached_property
    def witness(self) -> Witness:
        show = self.statement.show
        return describe(self.statement, self._world, show, failure(self.statement, show, self._world))

    def value(self, text: str) -> Any:
        """An expression in the claim's names: a Fraction, an Interval if irrational, or nested lists."""
        t = expression(self.statement.claim, text)
        drawn = {*self.statement.experiment.variables} if self.statement.experiment else set()
        if missing := sorted(x.name for x in t.free - self._world.values.keys() - drawn if x.name[0] != "@"):
            raise InputError(f"{text!r} needs {', '.join(missing)}, which this claim does not use.")
        return self._world.exact.value(t, length=self._world.shape.length)

    def __getitem__(self, name: str) -> Any:
        return self.witness.values[name]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise report a dataclass by its fields, which here are kernel terms."""
        printer.text(repr(self))

    def __repr__(self) -> str:
        verdict = f", {self.witness.verdict}" if self.witness.verdict else ""
        lines = "".join(f"\n    {line}" for line in str(self.witness).splitlines())
        return f"<an instance of {self.statement.claim.name}{verdict}{lines}\n>"
