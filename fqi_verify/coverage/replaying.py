"""Rechecking a certificate with no search. The targets are rebuilt from the model, so none is left out."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from fqi_verify.coverage import digits
from fqi_verify.coverage.bounding.solver import Options
from fqi_verify.coverage.certificates import KIND, SCHEMA, digest, sealed
from fqi_verify.coverage.evidence import Leaps, OutOfWork, Rounded, Tail, Wait
from fqi_verify.coverage.problem import Problem
from fqi_verify.coverage.recheck import Evidence, Unsound, recheck
from fqi_verify.coverage.result import Coverage, assemble, without_search
from fqi_verify.coverage.schedules import WALK_WORK, follow, walk_cost
from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.loaders import model_parts
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.policies import Schedule, read_policy
from fqi_verify.settings import MAX_EFFORT

_FRACTION = re.compile(r"\d{1,200000}(/0*[1-9]\d{0,200000})?", re.ASCII)


@dataclass(frozen=True)
class Replay:
    ok: bool
    message: str

    def __bool__(self) -> bool:
        return self.ok


def replay(document: Any, name: str = "certificate") -> Replay:
    """Recheck a certificate. A malformed one raises `InputError`; a wrong one gives a false `Replay`."""
    name = printable(name)
    try:
        return _replay(document, name)
    except Unsound as error:
        return Replay(False, str(error))
    except OutOfWork:
        raise InputError(
            f"{name}: the certificate asks for more work than a search of its effort does."
        ) from None
    except _Malformed as error:
        raise InputError(f"{name}: not a coverage certificate: {error}.") from None


def _replay(document: Any, name: str) -> Replay:
    if _get(document, "schema", int) != SCHEMA or _get(document, "kind", str) != KIND:
        raise _Malformed(f'this version reads schema {SCHEMA} and kind "{KIND}"')
    model = _get(document, "model", dict)
    if digest(model) != _get(document, "model_digest", str):
        raise Unsound("The model does not have the digest that the certificate names.")
    if sealed(document)["checksum"] != _get(document, "checksum", str):
        raise Unsound("The certificate was changed after it was made: its checksum does not match.")
    effort = min(max(_get(document, "effort", int), 1), MAX_EFFORT) if "effort" in document else 1
    options = Options(
        None if document.get("horizon") is None else _get(document, "horizon", int), effort=effort
    )
    found = _rechecked(document, Model(**model_parts(model, name)), options)
    claim = _get(document, "result", dict)
    lower, upper = (
        np.inf if claim.get(end) == "inf" else _fraction(claim.get(end)) for end in ("lower", "upper")
    )
    if found.lower < lower or found.upper > upper:
        raise Unsound(f"The evidence shows only {found.name} {digits.show(found.lower, found.upper)}.")
    if claim.get("attained") is not None and claim["attained"] is not found.attained:
        raise Unsound("The evidence does not show what is claimed about attaining the supremum.")
    if any(claim.get(key) != found.summary()[key] for key in ("step", "state", "action")):
        raise Unsound("The worst step, state or action is not the one that the evidence gives.")
    steps = "" if options.horizon is None else f", over steps 0 to {options.horizon}"
    return Replay(True, f"{found.name} {digits.show(lower, upper)}{steps}")


class _Malformed(Exception):
    pass


def _get(table: Any, key: str, kind: type) -> Any:
    value = table.get(key) if isinstance(table, dict) else None
    if type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**62):
        words = {int: "a whole number", str: "text", dict: "an object", list: "a list"}
        raise _Malformed(f"{key} needs to be {words[kind]}")
    return value


def _fraction(text: Any) -> Fraction:
    if not isinstance(text, str) or not _FRACTION.fullmatch(text):
        raise _Malformed(f"{excerpt(text)} needs to be a fraction in quotes")
    number = fmpq(text)
    return Fraction(int(number.p), int(number.q))


def _whole_numbers(value: Any, limit: int, what: str) -> tuple[int, ...]:
    if not isinstance(value, list) or not value or not all(type(x) is int and 0 <= x < limit for x in value):
        raise _Malformed(f"{what} needs to be a list of whole numbers below {limit}")
    return tuple(value)


def _rechecked(document: dict[str, Any], model: Model, options: Options) -> Coverage:
    def search(problem: Problem, options: Options) -> Coverage:
        found = without_search(problem, options)
        return found or assemble(problem, recheck(problem, _evidence(document, problem), options), options)

    coefficient = _get(document, "coefficient", str)
    if coefficient in ("C", "C_F"):
        return search(Problem.of_pairs(model) if coefficient == "C" else Problem.of_class(model), options)
    if coefficient != "C_pi":
        raise _Malformed(f"there is no coefficient {excerpt(coefficient)}")
    if "rules" not in document:
        return search(
            Problem.of_pairs(model, read_policy(_get(document, "policy", list), model).rules[0]), options
        )
    schedule: Schedule = read_policy({"rules": _get(document, "rules", list)}, model)
    steps, changing = _get(document, "walked", int), len(schedule.rules) - 1
    if steps < changing or (options.horizon is not None and steps > options.horizon):
        raise Unsound("The steps that were walked do not lead to the policy's last rule within the horizon.")
    if walk_cost(model, steps - changing) > 10 * WALK_WORK * options.effort:
        raise OutOfWork
    return follow(model, schedule, steps, options, search)


def _evidence(document: dict[str, Any], problem: Problem) -> Evidence:
    count, depths = len(problem.targets), None

    def target(entry: Any) -> int:
        return _whole_numbers([_get(entry, "target", int)], count, "target")[0]

    if document.get("depths") is not None:
        depths = np.array(_whole_numbers(document["depths"], 2**62, "depths"))
        if len(depths) != count:
            raise _Malformed(f"depths needs an entry for each of the {count} targets")
    entry = _get(document, "lower", dict)
    lower = _read(entry, problem)
    uppers = {target(entry): _read(entry, problem) for entry in _get(document, "upper", list)}
    sound = {index: reason for index, reason in uppers.items() if isinstance(reason, Tail | Rounded | Leaps)}
    if isinstance(lower, Tail) or len(sound) < len(uppers):
        raise _Malformed("a reason is given for the wrong end")
    return Evidence(target(entry), lower, sound, depths, document.get("forward") is True)


def _read(entry: Any, problem: Problem) -> int | Tail | Wait | Rounded | Leaps:
    kind, step, size = _get(entry, "by", str), int(_get(entry, "step", int)), problem.dynamics.size
    if kind == "step":
        return step
    if kind == "leaps":
        return Leaps(_whole_numbers(entry.get("powers"), 62, "powers") if step else ())
    if kind == "floats":
        return Rounded(step, _get(entry, "period", int), _get(entry, "sweeps", int))
    if kind == "tail":
        tail = Tail(step, _get(entry, "period", int), None, _fraction(entry.get("decay")))
        if entry.get("ceiling") is not None and len(_get(entry, "ceiling", list)) != size:
            raise _Malformed(f"a ceiling needs an entry for each of the {size} reachable states")
        return replace(tail, ceiling=entry.get("ceiling") and tuple(map(_fraction, entry["ceiling"])))
    if kind != "waiting":
        raise _Malformed(f"there is no reason {excerpt(kind)}")
    rules = _get(entry, "rules", list)
    if not rules or not all(isinstance(rule, list) and len(rule) == size for rule in rules):
        raise _Malformed(f"each waiting rule needs an entry for each of the {size} reachable states")
    return Wait(
        step,
        tuple(tuple(_whole_numbers(a, problem.dynamics.actions, "a rule") for a in rule) for rule in rules),
    )
