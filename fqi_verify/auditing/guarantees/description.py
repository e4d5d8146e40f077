"""A guarantee in words and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from fqi_verify.auditing.guarantees.bounds import Bound
from fqi_verify.auditing.guarantees.hypotheses import Hypotheses
from fqi_verify.auditing.guarantees.request import MAX_ITERATIONS, MAX_SAMPLES
from fqi_verify.auditing.guarantees.simulation import Losses

if TYPE_CHECKING:
    from fqi_verify.auditing.guarantees.results import Guarantee, Point

LISTED = 5
NAMES = {"slow": "slow", "fast": "fast", "nonstationary": "non-stationary"}


def describe(found: Guarantee) -> Iterator[str]:
    known, request = found.hypotheses, found.request
    yield from (found.model, *found.notes, "", *_hypotheses(known))
    level = f"with probability at least 1 - {_number(request.delta)}"
    if not known.hold:
        yield from ("", "A hypothesis fails, so no bound applies.")
    if found.points:
        yield from ("", f"The loss J* - J(output), {level}:" if known.hold else "The loss J* - J(output):")
        yield from _table([*_header(found.points[0]), *map(_row, found.points)])
    if found.needed and request.target:
        yield from ("", f"For a loss of at most {_number(request.target)}, {level}:")
        yield from _needs(found.needed)
    points = [*found.points, *filter(None, found.needed.values())]
    if points:
        yield from ("", *_legend(known, points))


def _hypotheses(known: Hypotheses) -> Iterator[str]:
    def line(holds: bool, text: str) -> str:
        return f"{'holds' if holds else 'fails'}  {text}"

    yield line(not known.missing, f"F is complete: it holds T f for each of its {known.members:,} members f")
    for missing in known.missing[:LISTED]:
        yield (
            f"       T F[{missing.member}] is not in F. The nearest member, F[{missing.nearest}], "
            f"is {missing.distance:.3g} away."
        )
    if len(known.missing) > LISTED:
        yield f"       {len(known.missing) - LISTED:,} more are missing."
    if known.missing and max(missing.distance for missing in known.missing) < known.Vmax / 10**9:
        yield '       That may be rounding. The check is exact, so write such numbers as fractions: "1/3".'
    yield line(known.has_zero, "F holds 0, where FQI starts")
    numbers = ", ".join(f"{name} = {_number(getattr(known, name))}" for name in ("gamma", "Rmax", "Vmax"))
    yield line(True, f"{known.reading.meaning}, with {numbers}")
    coefficients = "; ".join(next(iter(repr(each).splitlines())) for each in (known.C, known.C_F))
    yield line(bool(known.coverage), f"mu covers: {coefficients}")


def _header(point: Point) -> list[list[str]]:
    return [
        ["", "", *(NAMES[name] for name in point.bounds), "simulated", "simulated"],
        ["samples", "k", *["bound"] * len(point.bounds), "stationary", "non-stationary"],
    ]


def _row(point: Point) -> list[str]:
    simulated = point.simulated
    losses = [simulated.stationary, simulated.nonstationary] if simulated else [None, None]
    return [
        _count(point.samples),
        f"{point.iterations:,}",
        *map(_bound, point.bounds.values()),
        *map(_losses, losses),
    ]


def _needs(needed: Mapping[str, Point | None]) -> Iterator[str]:
    rows = [["bound", "samples", "k", "simulated"]]
    for name, point in needed.items():
        if point:
            output = "nonstationary" if name == "nonstationary" else "stationary"
            losses = getattr(point.simulated, output) if point.simulated else None
            rows.append([NAMES[name], _count(point.samples), f"{point.iterations:,}", _losses(losses)])
    yield from _table(rows) if rows[1:] else ()
    for name in (name for name, point in needed.items() if not point):
        limits = f"{_count(MAX_SAMPLES)} samples or {MAX_ITERATIONS:,} iterations"
        yield f"The {NAMES[name]} bound needs more than {limits}."


def _legend(known: Hypotheses, points: Sequence[Point]) -> Iterator[str]:
    if any(bound.says_nothing for point in points for bound in point.bounds.values()):
        most = "Vmax" if known.largest_loss == known.Vmax else "2 Vmax"
        yield f"* This bound exceeds {most} = {_number(known.largest_loss)}, so it says nothing."
    if runs := sorted({point.simulated.runs for point in points if point.simulated}):
        span = f"{runs[0]:,}" + (f" to {runs[-1]:,}" if runs[1:] else "")
        yield f"A simulated loss is the mean (and the 1 - delta quantile) over {span} datasets."
    used = {bound.claim: None for point in points for bound in point.bounds.values()}
    if used:
        yield "`fqi-verify audit` proves these bounds, as the claims:"
        yield from (f"  {name}" for name in used)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)


def _upwards(value: Decimal | int) -> str:
    """Three digits, rounded up so that a bound stays one."""
    rounded = Context(prec=3, rounding=ROUND_CEILING).normalize(Decimal(value))
    return format(rounded, "f" if -4 <= rounded.adjusted() < 6 else "e")


def _bound(bound: Bound) -> str:
    return _upwards(bound.value) + "*" * bound.says_nothing


def _losses(losses: Losses | None) -> str:
    return f"{losses.mean:.2g} ({losses.quantile:.2g})" if losses else "too many to draw"


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else _upwards(count)


def _number(value: Fraction) -> str:
    return f"{Context(prec=6).divide(value.numerator, value.denominator):g}"
