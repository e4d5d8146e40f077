"""Where more data would help most."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import SETTLED, Solution, is_closed
from fqi_verify.coverage.targets import StateTargets

RANKED = 5


@dataclass(frozen=True)
class Row:
    """Actions of one state, and bounds on a figure that they share."""

    state: int
    actions: tuple[int, ...]
    lower: Fraction
    upper: Fraction


@dataclass(frozen=True)
class Ranking:
    """The rows with the largest lower bounds, the largest first. No pair off the list is above `rest`."""

    rows: tuple[Row, ...] = ()
    rest: Fraction = Fraction(0)

    @staticmethod
    def of(rows: Sequence[Row], rest: Fraction) -> "Ranking":
        ordered = sorted(rows, key=lambda row: -row.lower)
        return Ranking(tuple(ordered[:RANKED]), max([rest, *(row.upper for row in ordered[RANKED:])]))

    @property
    def settled(self) -> bool:
        """Whether each figure, and so the order, is known to within 1%."""
        narrow = all(is_closed(row.lower, row.upper, SETTLED) for row in self.rows)
        return narrow and (not self.rows or is_closed(self.rows[-1].lower, self.rest, SETTLED))

    def scaled(self, low: Fraction, high: Fraction, added: Fraction = Fraction(0)) -> "Ranking":
        """Return the ranking with the two ends times `low` and `high`, and then moved apart by `added`."""
        rows = (
            Row(
                r.state,
                r.actions,
                *digits.tidy(max(r.lower * low - added, Fraction(0)), r.upper * high + added),
            )
            for r in self.rows
        )
        return Ranking(tuple(rows), self.rest and self.rest * high + added)

    def __or__(self, other: "Ranking") -> "Ranking":
        """Return the ranking by the larger of two figures."""
        mine, theirs = ({(r.state, a): r for r in side.rows for a in r.actions} for side in (self, other))
        groups: dict[tuple[int, Fraction, Fraction], list[int]] = {}
        for pair in mine | theirs:
            lower = max(side[pair].lower for side in (mine, theirs) if pair in side)
            upper = max(
                mine[pair].upper if pair in mine else self.rest,
                theirs[pair].upper if pair in theirs else other.rest,
            )
            groups.setdefault((pair[0], lower, upper), []).append(pair[1])
        rows = [Row(state, tuple(sorted(actions)), *ends) for (state, *ends), actions in groups.items()]
        return Ranking.of(rows, max(self.rest, other.rest))


def ranking(targets: StateTargets, solution: Solution) -> Ranking:
    """Return the pairs with the largest ratios. They lie in the states with the largest ratios."""
    bounds, rows = solution.bounds, []
    order = sorted(
        bounds, key=lambda i: (i != solution.worst, -bounds[i].lower.value, -bounds[i].upper.value)
    )
    for index in order[:RANKED]:
        weights = targets.pair_weights(index)
        for weight in sorted(set(weights.values()), reverse=True)[: RANKED + 1]:
            share = weight / max(weights.values())
            actions = tuple(action for action in weights if weights[action] == weight)
            ends = digits.tidy(bounds[index].lower.value * share, bounds[index].upper.value * share)
            rows.append(Row(int(targets.in_model[index]), actions, *ends))
    return Ranking.of(rows, max([solution.rest, *(bounds[i].upper.value for i in order[RANKED:])]))
