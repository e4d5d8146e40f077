"""A guarantee in words and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from fqi_verify.auditing.guarantees.bounds import Bound
from fqi_verify.auditing.guarantees.hypotheses import Hypotheses
from fqi_verify.auditing.guarantees.request import MAX_ITERATIONS, MAX_SAMPLES
from fqi_verify.auditing.guarantees.simulation import Losses
from fqi_verify.mdp.fitting import MAX_SAMPLES as MAX_DRAWN
from fqi_verify.numerals import decimal

if TYPE_CHECKING:
    from fqi_verify.auditing.guarantees.results import Guarantee, Point

LISTED = 5
NAMES = {"slow": "slow", "fast": "fast", "nonstationary": "non-stationary"}


def describe(found: Guarantee) -> Iterator[str]:
    known, request = found.hypotheses, found.request
    yield from (found.model, *found.notes, "", *_hypotheses(known))
    level = f"with probability at least 1 - {decimal(request.delta)}"
    if not known.hold:
        yield from ("", "A hypothesis fails, so no bound applies.")
    if found.points:
        yield from ("", f"The loss J* - J(output), {level}:" if known.hold else "The loss J* - J(output):")
        yield from _table([*_header(found.points[0]), *map(_row, found.points)])
    if found.informative:
        yield from ("", *_cures(found))
    if found.limits:
        limits = ", ".join(f"{NAMES[name]} {decimal(bound.value, 3)}" for name, bound in found.limits.items())
        yield from ("", f"With ever more samples and iterations, the bounds tend to: {limits}.")
    if found.needed and request.target:
        yield from ("", f"For a loss of at most {decimal(request.target)}, {level}:")
        yield from _needs(found)
    points = [*found.points, *filter(None, found.needed.values())]
    if points:
        yield from ("", *_legend(known, request.noise, points))


def _line(holds: bool, text: str) -> str:
    return f"{'holds' if holds else 'fails'}  {text}"


def _hypotheses(known: Hypotheses) -> Iterator[str]:
    yield from _finite_class(known) if known.kind == "finite" else _linear_class(known)
    numbers = ", ".join(f"{name} = {decimal(getattr(known, name))}" for name in ("gamma", "Rmax", "Vmax"))
    yield _line(True, f"{known.reading.meaning}, with {numbers}")
    if known.rewards_may_vary:
        yield "       Rmax holds every observed reward. If those of one pair vary, the proofs assume"
        yield "       that they do so independently of the next state, which is not checked."
    coefficients = "; ".join(repr(each).splitlines()[0] for each in (known.C, known.C_F) if each)
    yield _line(bool(known.coverage), f"mu covers: {coefficients}")
    if not known.coverage:
        yield "       `fqi-verify coverage` says where the data is missing."


def _finite_class(known: Hypotheses) -> Iterator[str]:
    if known.complete:
        yield _line(True, f"F is complete: it holds T f for each of its {known.members:,} members f")
    else:
        lacking = f"{len(known.missing):,} of its {known.members:,} members f"
        yield f"costs  F is not complete: it lacks T f for {lacking}"
        mean = decimal(known.inherent_error or Fraction(0))
        yield (
            f"       The bounds include its inherent error: {mean} in mean square, "
            f"{decimal(known.distance)} in the sup norm."
        )
    for missing in sorted(known.missing, key=lambda missing: -missing.distance)[:LISTED]:
        yield (
            f"       T F[{missing.member}] is not in F. The nearest member, F[{missing.nearest}], "
            f"is {missing.distance:.3g} away."
        )
    if len(known.missing) > LISTED:
        yield f"       {len(known.missing) - LISTED:,} more are missing, and none is further away."
    yield from _rounding(known)
    yield _line(known.has_zero, "F holds 0, where FQI starts")
    if not known.has_zero:
        yield "       Add the table of zeros to F."


def _linear_class(known: Hypotheses) -> Iterator[str]:
    if known.kind == "tabular":
        yield _line(True, f"F is complete: it holds every bounded table, of dimension {known.dimension:,}")
        return
    span = f"the span of the features, of dimension {known.dimension:,}"
    if known.complete:
        yield _line(True, f"F is complete: r and P lie in {span}")
    else:
        yield f"costs  F may not be complete: r or P lies outside {span}"
        yield f"       The bounds allow for backups as far as {_upwards(known.distance)} from F."
        yield from _rounding(known)


def _rounding(known: Hypotheses) -> Iterator[str]:
    if 0 < known.distance < known.Vmax / 10**9:
        yield '       That may be rounding. The check is exact, so write such numbers as fractions: "1/3".'


def _cures(found: Guarantee) -> Iterator[str]:
    known = found.hypotheses
    most = "Vmax" if known.largest_loss == known.Vmax else "2 Vmax"
    yield f"* This bound exceeds {most} = {decimal(known.largest_loss)}, so it says nothing."
    for name, point in found.informative.items():
        if point:
            counts = f"{_count(point.samples)} samples, with k = {point.iterations:,}"
            yield f"  The {NAMES[name]} bound says something from {counts}."
        else:
            yield f"  {_out_of_reach(found, name, known.largest_loss)}"


def _out_of_reach(found: Guarantee, name: str, target: Fraction) -> str:
    if name in found.limits and found.limits[name].value >= target:
        return (
            f"More samples do not bring the {NAMES[name]} bound to {decimal(target)}: the class is too poor."
        )
    limits = f"{_count(MAX_SAMPLES)} samples or {MAX_ITERATIONS:,} iterations"
    return f"The {NAMES[name]} bound needs more than {limits}."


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
        *(_losses(each, point) for each in losses),
    ]


def _needs(found: Guarantee) -> Iterator[str]:
    rows = [["bound", "samples", "k", "simulated"]]
    for name, point in found.needed.items():
        if point:
            output = "nonstationary" if name == "nonstationary" else "stationary"
            losses = getattr(point.simulated, output) if point.simulated else None
            rows.append([NAMES[name], _count(point.samples), f"{point.iterations:,}", _losses(losses, point)])
    yield from _table(rows) if rows[1:] else ()
    for name, point in found.needed.items():
        if not point and found.request.target:
            yield _out_of_reach(found, name, found.request.target)


def _legend(known: Hypotheses, noise: Fraction, points: Sequence[Point]) -> Iterator[str]:
    reward = f"r(s, a) +- {decimal(noise)}" if noise else "the mean reward r(s, a)"
    if known.rewards_may_vary:
        yield "The samples are independent draws from mu."
        yield f"The simulation pays {reward}, and leaves out how rewards vary."
    else:
        yield f"The samples are independent draws from mu, each with {reward}."
    if runs := sorted({point.simulated.runs for point in points if point.simulated}):
        span = f"{runs[0]:,}" + (f" to {runs[-1]:,}" if runs[1:] else "")
        yield f"A simulated loss is the mean (and the 1 - delta quantile) over {span} datasets."
    if any(not point.simulated and point.samples <= MAX_DRAWN for point in points):
        yield "A simulation is not run if it is beyond floats, or would take minutes and has no --runs."
    used = {bound.claim: None for point in points for bound in point.bounds.values()}
    if used:
        yield (
            "`fqi-verify audit` proves these bounds, as the claims:"
            if known.kind == "finite"
            else "The kernel proves these bounds, as the results of `fqi-verify library`:"
        )
        yield from (f"  {name}" for name in used)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)


def _upwards(value: Decimal | Fraction | int) -> str:
    """Three digits, rounded up so that a bound stays one."""
    return decimal(value, 3, ROUND_CEILING, places=6)


def _bound(bound: Bound) -> str:
    return _upwards(bound.value) + "*" * bound.says_nothing


def _losses(losses: Losses | None, point: Point) -> str:
    if not losses:
        return "too many to draw" if point.samples > MAX_DRAWN else "not run"
    return f"{losses.mean:.2g} ({losses.quantile:.2g})"


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else _upwards(count)
