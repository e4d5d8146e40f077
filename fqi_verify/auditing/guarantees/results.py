"""From a model and a request to a `Guarantee`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq

from fqi_verify.auditing.guarantees.bounds import Bound, footnote_iterations, rates
from fqi_verify.auditing.guarantees.description import describe
from fqi_verify.auditing.guarantees.hypotheses import Hypotheses, hypotheses
from fqi_verify.auditing.guarantees.request import MAX_ITERATIONS, MAX_SAMPLES, ClassName, Number, Request
from fqi_verify.auditing.guarantees.simulation import Simulation, Simulator
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.errors import InputError
from fqi_verify.mdp import Model
from fqi_verify.numerals import decimal


@dataclass(frozen=True)
class Point:
    """`bounds` has "fast" and "nonstationary", and for a finite complete class "slow". It may be empty."""

    samples: int
    iterations: int
    bounds: Mapping[str, Bound]
    simulated: Simulation | None  # None where it is out of reach, or was not wanted

    def json(self) -> dict[str, Any]:
        return {
            "samples": str(self.samples),
            "iterations": self.iterations,
            "bounds": {
                name: asdict(bound) | {"value": decimal(bound.value)} for name, bound in self.bounds.items()
            },
            "simulated": self.simulated and asdict(self.simulated),
        }


@dataclass(frozen=True, repr=False)
class Guarantee:
    """`needed` has, for each rate, the point at which it meets the target, or None if none is in reach.

    `informative` has the same for the largest possible loss, for each rate that says nothing at some point.
    `limits` has what each bound falls to with unlimited samples and iterations, if the class is not complete.
    """

    model: str
    notes: tuple[str, ...]
    request: Request
    hypotheses: Hypotheses
    points: tuple[Point, ...]
    needed: Mapping[str, Point | None]
    informative: Mapping[str, Point | None]
    limits: Mapping[str, Bound]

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
                "class": known.kind,
                "complete": known.complete,
                "inherent_error": _exact(known.inherent_error),
                "backup_distance": _exact(known.distance),
                "missing_backups": [asdict(missing) for missing in known.missing],
                "rewards_may_vary": known.rewards_may_vary,
                "has_zero": known.has_zero,
                "reading": known.reading.name,
                **{name: str(getattr(known, name)) for name in ("gamma", "Rmax", "Vmax")},
                "members": known.members,
                "dimension": known.dimension,
                "leverage": _exact(known.leverage),
            },
            "C": known.C.to_json(),
            "C_F": known.C_F and known.C_F.to_json(),
            "delta": str(self.request.delta),
            "points": [point.json() for point in self.points],
            "target": target and str(target),
            "needed": {name: point and point.json() for name, point in self.needed.items()},
            "informative": {name: point and point.json() for name, point in self.informative.items()},
            "limits": {name: decimal(bound.value) for name, bound in self.limits.items()},
        }


def _exact(number: Fraction | None) -> str | None:
    """Python refuses to print an integer of thousands of digits, and FLINT does not."""
    return None if number is None else str(fmpq(number.numerator, number.denominator))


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
    function_class: str | None = None,
) -> Guarantee:
    """The bounds at each count of `samples`, and what each of them needs to reach `target`.

    `function_class` is "tabular", or by default the model's own: "finite" for F, "linear" for features.
    """
    return answer(
        model, Request.checked(samples, delta, target, iterations, noise, runs, seed, effort, function_class)
    )


def answer(model: Model, request: Request) -> Guarantee:
    kind = _class_of(model, request.function_class)
    for part in ("gamma", "r", "mu"):
        getattr(model, part)  # A missing part is refused before the work starts.
    known = hypotheses(model, kind, request.noise, request.effort)
    simulate, usable = Simulator(model, known, request), rates(known, request.delta)

    def bound(name: str, n: int, k: int) -> Bound:
        return min((rate.at(n, k) for rate in usable[name]), key=lambda found: found.value)

    def point(n: int, k: int, names: Iterable[str], simulated: bool = True) -> Point:
        return Point(n, k, {name: bound(name, n, k) for name in names}, simulate(n, k) if simulated else None)

    def reaching(name: str, target: Fraction, simulated: bool = True) -> Point | None:
        counts = min(filter(None, (rate.needed(target) for rate in usable[name])), default=None)
        return counts and point(*counts, [name], simulated)

    points = [
        point(n, request.iterations or footnote_iterations(n, known.gamma), usable) for n in request.samples
    ]
    silent = [name for name in usable if any(each.bounds[name].says_nothing for each in points)]
    return Guarantee(
        model=repr(model),
        notes=model.notes,
        request=request,
        hypotheses=known,
        points=tuple(points),
        needed={name: reaching(name, request.target) for name in usable} if request.target else {},
        informative={name: reaching(name, known.largest_loss, simulated=False) for name in silent},
        limits={} if known.complete else {name: bound(name, MAX_SAMPLES, MAX_ITERATIONS) for name in usable},
    )


def _class_of(model: Model, asked: ClassName | None) -> ClassName:
    if asked is None and not (model.has("F") or model.has("features")):
        raise InputError(
            f"{model.name}: this needs F or features as the function class, and the model gives neither. "
            'For all bounded tables, add --class tabular, or in Python function_class="tabular".'
        )
    kind = asked or ("finite" if model.has("F") else "linear")
    if kind != "tabular":
        getattr(model, "F" if kind == "finite" else "features")
    return kind
