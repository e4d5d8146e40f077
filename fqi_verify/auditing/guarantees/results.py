"""From a model and a request to a `Guarantee`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from fqi_verify.auditing.guarantees.bounds import RATES, Bound, footnote_iterations, rates
from fqi_verify.auditing.guarantees.description import describe
from fqi_verify.auditing.guarantees.hypotheses import Hypotheses, hypotheses
from fqi_verify.auditing.guarantees.request import Number, Request
from fqi_verify.auditing.guarantees.simulation import Simulation, Simulator
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.mdp import Model
from fqi_verify.mdp.fitting import MAX_SAMPLES


@dataclass(frozen=True)
class Point:
    """`bounds` has the keys "slow", "fast" and "nonstationary", or none if a hypothesis fails."""

    samples: int
    iterations: int
    bounds: Mapping[str, Bound]
    simulated: Simulation | None  # None where there are too many samples to draw

    def json(self) -> dict[str, Any]:
        return {
            "samples": str(self.samples),
            "iterations": self.iterations,
            "bounds": {
                name: asdict(bound) | {"value": str(bound.value)} for name, bound in self.bounds.items()
            },
            "simulated": self.simulated and asdict(self.simulated),
        }


@dataclass(frozen=True, repr=False)
class Guarantee:
    """`needed` has, for each rate, the point at which it meets the target, or None if none is in reach."""

    model: str
    notes: tuple[str, ...]
    request: Request
    hypotheses: Hypotheses
    points: tuple[Point, ...]
    needed: Mapping[str, Point | None]

    def __repr__(self) -> str:
        return "\n".join(describe(self))

    def exit_status(self) -> int:
        return int(not self.hypotheses.hold)

    def json(self) -> dict[str, Any]:
        known, target = self.hypotheses, self.request.target
        return {
            "schema": SCHEMA,
            "notes": list(self.notes),
            "hypotheses": {
                "hold": known.hold,
                "complete": not known.missing,
                "missing_backups": [asdict(missing) for missing in known.missing],
                "has_zero": known.has_zero,
                "reading": known.reading.name,
                **{name: str(getattr(known, name)) for name in ("gamma", "Rmax", "Vmax")},
                "members": known.members,
            },
            "C": known.C.to_json(),
            "C_F": known.C_F.to_json(),
            "delta": str(self.request.delta),
            "points": [point.json() for point in self.points],
            "target": target and str(target),
            "needed": {name: point and point.json() for name, point in self.needed.items()},
        }


def guarantee(
    model: Model,
    *,
    samples: Number | Iterable[Number] | None = None,
    delta: Number = Fraction(1, 20),
    target: Number | None = None,
    iterations: Number | None = None,
    noise: Number = 0,
    runs: Number | None = None,
    seed: int = 0,
    effort: float = 1.0,
) -> Guarantee:
    """The bounds at each count of `samples`, and what each of them needs to reach `target`."""
    return answer(model, Request.checked(samples, delta, target, iterations, noise, runs, seed, effort))


def answer(model: Model, request: Request) -> Guarantee:
    for part in ("F", "gamma", "r", "mu"):
        getattr(model, part)  # A missing part is refused before the work starts.
    known = hypotheses(model, request.noise, request.effort)
    simulate = Simulator(model, request.delta, request.noise, request.seed, request.runs)
    usable = {name: found for name in RATES if (found := rates(name, known, request.delta))}

    def point(n: int, k: int, names: Iterable[str]) -> Point:
        best = {name: min(usable[name], key=lambda rate: rate.upper(n, k)).at(n, k) for name in names}
        return Point(n, k, best, simulate(n, k) if n <= MAX_SAMPLES else None)

    def reaching(name: str, target: Fraction) -> Point | None:
        counts = min(filter(None, (rate.needed(target) for rate in usable[name])), default=None)
        return counts and point(*counts, [name])

    points = [
        point(n, request.iterations or footnote_iterations(n, known.gamma), usable) for n in request.samples
    ]
    needed = {name: reaching(name, request.target) for name in usable} if request.target else {}
    return Guarantee(repr(model), model.notes, request, known, tuple(points), needed)
