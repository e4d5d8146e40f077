"""The exact search: targets advance together, in rounds that double the steps, until each is decided."""

import heapq
import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from fqi_verify.coverage.backups.chain import Chain
from fqi_verify.coverage.bounding.planner import Planner, Request
from fqi_verify.coverage.bounding.proposals import MATRIX_STATES, propose
from fqi_verify.coverage.bounding.tails import check_tail, waiting_limit
from fqi_verify.coverage.evidence import Bounds, Lower, OutOfWork, Tail, Upper, Wait
from fqi_verify.coverage.targets import Targets
from fqi_verify.mdp.numbers import Array

_FIRST_PROPOSAL = 4


class Trace:
    """The steps of one target, by the LP while a planner has them and else by induction; and its bounds."""

    def __init__(
        self, chain: Chain, targets: Targets, index: int, horizon: int | None, planner: Planner | None = None
    ) -> None:
        self.chain, self.horizon, self.weight = chain, horizon, targets.weight(index)
        self.index, self.planner = index, planner
        self.planned: tuple[Array, ...] | None = None if planner is None else ()
        self.u, self.step, self.period = chain.target(targets, index), 0, 1
        self.head = chain.value(self.u)
        """The largest value up to `step`."""
        self.lower = Lower(self.head * self.weight, 0, self.planned)
        self.upper = self.bound(Tail(0), Fraction(1), Fraction(1))

    def bound(self, tail: Tail, rest: Fraction, later: Fraction) -> Upper:
        """Return the upper bound from the steps so far and from what `check_tail` says of the rest."""
        if self.step == self.horizon:
            rest = later = Fraction(0)
        return Upper(max(self.head, rest) * self.weight, later * self.weight, tail, self.planned is not None)

    def take_step(self) -> None:
        planned = self.planned
        if (
            self.planner
            and planned is not None
            and (layer := self.planner.step(self.chain, self.index, self.u))
        ):
            self.u, self.planned = layer[0], (*planned, layer[1])
        else:
            self.u, self.planned = self.chain.backup(self.u), None
        self.step += 1
        value = self.chain.value(self.u)
        if value > self.head:
            self.head = value
            self._raise(Lower(value * self.weight, self.step, self.planned))

    def request(self) -> Request:
        """Return what `advance` will ask of the planner."""
        most = math.inf if self.horizon is None else self.horizon - self.step
        return Request(self.u, int(min(max(self.step, 1), most)), most)

    def advance(self) -> None:
        """Double the number of steps, watching for a return to or below where the round began."""
        anchor, first, nearest = self.u, self.step, None
        while self.step < max(2 * first, 1) and self.step != self.horizon:
            self.take_step()
            change = self.u - anchor
            if change.tops.max() <= 0:
                self._lower(self.bound(Tail(first, self.step - first), Fraction(0), Fraction(0)))
                return
            # The period is only a guess, so floats will do.
            distance = int(abs(change.tops).max()) / change.bottom
            if nearest is None or distance < nearest:
                nearest, self.period = distance, self.step - first
        self._lower(self.bound(Tail(self.step), self.u.peak(), self.u.peak()))

    def try_out(self, evidence: Tail | Wait) -> None:
        if isinstance(evidence, Wait):
            if self.horizon is None:
                limit = waiting_limit(self.chain, self.u, evidence)
                self._raise(Lower(limit * self.weight, evidence, self.planned))
        elif checked := check_tail(self.chain, self.u, evidence):
            self._lower(self.bound(evidence, *checked))

    def _raise(self, lower: Lower) -> None:
        if lower.merit > self.lower.merit:
            self.lower = lower

    def _lower(self, upper: Upper) -> None:
        if (upper.value, upper.later) < (self.upper.value, self.upper.later):
            self.upper = upper


class ExactSearch:
    def __init__(
        self,
        chain: Chain,
        targets: Targets,
        indices: Iterable[int],
        horizon: int | None,
        planner: Planner | None = None,
    ) -> None:
        self.chain, self.planner = chain, planner
        self.traces = {index: Trace(chain, targets, index, horizon, planner) for index in indices}

    def bounds(self) -> dict[int, Bounds]:
        return {index: Bounds(trace.lower, trace.upper) for index, trace in self.traces.items()}

    def refine(self, rank: int, tolerance: Fraction) -> None:
        """Close the gaps of the `rank` largest targets to `tolerance`, or stop when the budget is spent."""
        racing = list(self.traces.values())
        with suppress(OutOfWork):
            while True:
                lowers = (trace.lower for trace in self.traces.values())
                bar = heapq.nlargest(rank, lowers, key=lambda lower: lower.merit)[-1]
                racing = [trace for trace in racing if _open(trace, bar, tolerance)]
                if not racing:
                    return
                racing.sort(key=lambda trace: trace.upper.value, reverse=True)
                if self.planner:
                    self.planner.prepare({t.index: t.request() for t in racing if t.planned is not None})
                for trace in racing:
                    if _open(trace, bar, tolerance):
                        self._improve(trace, bar, tolerance)
                    if rank == 1 and trace.lower.merit > bar.merit:
                        bar = trace.lower

    def _improve(self, trace: Trace, bar: Lower, tolerance: Fraction) -> None:
        trace.advance()

        def wide() -> bool:
            return trace.upper.value > max(bar.value, trace.lower.value)

        # Solving systems pays only once plain steps have had the time to cross the model.
        due = (
            trace.step >= max(_FIRST_PROPOSAL, min(self.chain.size // 2, 128))
            and self.chain.size <= MATRIX_STATES
        )
        # With no chance in the model u repeats, which `advance` sees by itself.
        if not (due and wide()) or trace.step == trace.horizon or self.chain.deterministic:
            return
        budget, tried = self.chain.budget, set()
        reserve = budget.left // 2 if len(self.traces) > 1 else 0  # The other targets need their turn.
        budget.left -= reserve
        with suppress(OutOfWork):
            for evidence in propose(self.chain, trace.u, trace.step, trace.period):
                if evidence not in tried:
                    trace.try_out(evidence)
                tried.add(evidence)
                if not wide():
                    break
        budget.left += reserve


def _open(trace: Trace, bar: Lower, tolerance: Fraction) -> bool:
    """Tell whether a target could still pass the bar, or meet it at an earlier step."""
    upper = trace.upper.value
    if upper <= trace.lower.value or upper < bar.value:
        return False
    if bar.step is not None and trace.step < bar.step:
        return True
    # A gap that is small only because a probability is small can often be closed altogether.
    young = trace.step < _FIRST_PROPOSAL
    return upper > max(bar.value, trace.lower.value) * (1 if young else 1 + tolerance)
