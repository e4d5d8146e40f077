"""Which column of a log weights its rows. One that might is used or refused, never dropped unseen."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt
from fqi_verify.mdp.cells import MAX_COUNT, is_absent, number, readings, whole_number
from fqi_verify.mdp.headings import NAMES, is_no_weight, normal
from fqi_verify.mdp.tables import SAMPLE, Table

_KINDS = ("count", "weight", "share")
_ROUNDED_SUM = Fraction(1, 50)


@dataclass(frozen=True)
class Weighting:
    table: Table
    column: int | None
    kind: str | None
    """A "count" is a whole number, a "weight" any number, and a "share" a part of 1 or of 100."""
    suspects: tuple[int, ...]
    """The other columns of numbers that are not known to be something else."""

    @staticmethod
    def of(table: Table) -> "Weighting":
        headings = [normal(heading) for heading in table.headings]
        samples = {c: table.sample(c) for c, heading in enumerate(headings) if not is_no_weight(heading)}
        pairs = _sampled_pairs(table, headings)
        # Counts of 1, 2, 3 and so on are possible, but only with a row for each pair.
        distinct = len(set(pairs)) == len(pairs)
        found = [
            (column, kind)
            for kind in _KINDS
            for name in NAMES[kind]
            for column, heading in enumerate(headings)
            if heading == name and (name not in ("n", "size") or distinct or not _counts_up(samples[column]))
        ]
        chosen, kind = found[0] if found else (None, None)
        if chosen is not None and headings.count(headings[chosen]) > 1:
            raise InputError(f"{table.name}: there are two {excerpt(table.headings[chosen])} columns.")
        if chosen is not None and headings[chosen] == "n" and _counts_up(samples[chosen]):
            raise InputError(
                f"{table.name}: the column {excerpt(table.headings[chosen])} goes up by 1 in each row, so it "
                "could be a count or a row index. Call it count or index."
            )
        for other, _ in found[1:]:
            if _disagree(samples[found[0][0]], samples[other]):
                raise InputError(
                    f"{table.name}: the column {excerpt(table.headings[found[0][0]])} and the column "
                    f"{excerpt(table.headings[other])} weight the rows differently. Rename or remove one."
                )
        suspects = [
            column
            for column, cells in samples.items()
            if column != chosen and _could_weight(cells) and (column or headings[0])
        ]
        return Weighting(table, chosen, kind, tuple(suspects))

    def _heading(self, column: int) -> str:
        return (
            excerpt(self.table.headings[column].strip())
            if self.table.headings[column].strip()
            else f"number {column + 1}"
        )

    def read(self, text: str) -> int | Fraction:
        if self.kind == "count":
            return whole_number(text, "count", MAX_COUNT)
        weight = number(text, "weight", self.table.decimal_comma)
        if weight < 0:
            raise ValueError(f"the weight {excerpt(text)} is negative")
        return int(weight) if weight.denominator == 1 and weight < MAX_COUNT else weight

    def checked(self, total: Fraction, is_summary: bool) -> str:
        """Return where mu comes from, in words. `is_summary` says that no two rows are for the same thing."""
        name = self.table.name
        if self.column is None and is_summary and self.suspects:
            raise InputError(
                f"{name}: no pair has two rows for one move, so the column "
                f"{self._heading(self.suspects[0])} may be "
                "its weight. If so, call that column count or weight; if not, "
                "remove it or add a count column."
            )
        unused = ", ".join(map(self._heading, self.suspects[:5]))
        unused = unused and f"; rows are not weighted by {unused}"
        if self.column is None:
            return f"the frequency of each pair among the {int(total):,} transitions in {name}{unused}"
        if self.kind == "share" and all(abs(total / whole - 1) > _ROUNDED_SUM for whole in (1, 100)):
            raise InputError(
                f"{name}: the column {self._heading(self.column)} sums to {float(total):.6g}, so it is not a "
                "distribution over the rows. If it weights them, call that column weight; if it is the "
                "probability of the action or of the move, call it propensity."
            )
        size = f"{int(total):,}" if total.denominator == 1 else f"{float(total):.10g}"
        return (
            f"the share of each pair in {name}, with rows weighted by the column "
            f"{self._heading(self.column)}, which sums to {size}{unused}"
        )


def _sampled_pairs(table: Table, headings: list[str]) -> list[tuple[str, ...]]:
    keys = (*NAMES["state"], *NAMES["action"])
    return list(
        zip(*(table.sample(c) for c, heading in enumerate(headings) if heading in keys), strict=False)
    )


def _disagree(one: list[str], other: list[str]) -> bool:
    """Tell whether two columns of numbers are out of proportion by more than rounding would explain."""
    rows = [[_rough(cell) for cell in row] for row in zip(one, other, strict=False)]
    totals = [sum(column) for column in zip(*rows, strict=True)]
    return all(totals) and sum(abs(x / totals[0] - y / totals[1]) for x, y in rows) > 2 * _ROUNDED_SUM


def _rough(cell: str) -> Fraction:
    return max(readings(cell.removesuffix("%").strip()), default=Fraction(0))


def _could_weight(cells: list[str]) -> bool:
    """A row index could not, nor a column that is the same all the way down a short table."""
    present = [cell for cell in cells if not is_absent(cell)]
    numeric = 2 * sum(bool(readings(cell.removesuffix("%").strip())) for cell in present) > len(present)
    constant = len(set(cells)) == 1 and len(cells) < SAMPLE // 2
    return numeric and not (constant or _counts_up(cells))


def _counts_up(cells: list[str]) -> bool:
    """Tell whether a column is 0, 1, 2, ... or 1, 2, 3, ..., as a row index is."""
    if len(cells) < 3 or not all(cell.isascii() and cell.isdigit() and len(cell) < 19 for cell in cells):
        return False
    return int(cells[0]) <= 1 and all(int(after) == int(before) + 1 for before, after in pairwise(cells))
