"""Saving an interval with its evidence.

A certificate holds the model, the claimed interval, one reason for the lower end, and for every target a
reason for the upper end.
"""

from __future__ import annotations

import hashlib
import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fqi_verify.coverage import digits
from fqi_verify.coverage.evidence import Leaps, Rounded, Tail, Wait
from fqi_verify.errors import InputError
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.rows import Rows

if TYPE_CHECKING:
    from fqi_verify.coverage.result import Coverage

SCHEMA = 1
KIND = "coverage"


def digest(value: Any) -> str:
    """Return the SHA-256 of a JSON value, whatever its layout and the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def sealed(document: dict[str, Any]) -> dict[str, Any]:
    """Return a certificate with the digests of its model and of all the rest."""
    body = {key: value for key, value in document.items() if key not in ("model", "checksum")}
    body["model_digest"] = digest(document["model"])
    return body | {"checksum": digest(body), "model": document["model"]}


def is_certifiable(coverage: Coverage) -> bool:
    problem = coverage.problem
    return problem is not None and (
        problem.name in ("C", "C_pi") or (problem.name == "C_F" and problem.model.has("F"))
    )


def certify(coverage: Coverage) -> dict[str, Any]:
    problem, solution = coverage.problem, coverage.solution
    if problem is None or not is_certifiable(coverage):
        raise InputError(
            "certificates are for C, for C_F of a finite class, and for the coverage of one policy."
        )
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "kind": KIND,
        "coefficient": problem.name,
        "horizon": coverage.horizon,
    }
    lead = problem.lead
    document |= {"result": coverage.summary(), "model": (lead or problem).model.to_json()}
    if lead is not None:
        rules = lead.schedule.rules[: lead.steps + 1]
        certain = all(len(rule.columns) == len(rule) for rule in rules)
        document["rules"] = [rule.columns.tolist() if certain else _table(rule, lead.model) for rule in rules]
        document["walked"] = lead.steps
    elif problem.policy is not None:
        document["policy"] = _table(problem.policy, problem.model)
    if solution is not None:
        document["effort"] = math.ceil(solution.effort)
        document["lower"] = {"target": solution.worst} | _write(solution.lower.reason)
        document["upper"] = [
            {"target": i} | _write(bounds.upper.reason) for i, bounds in solution.bounds.items()
        ]
        document["depths"] = solution.table and solution.table.depth.tolist()
        document["forward"] = solution.table is not None and solution.table.forward
        ceilings = solution.table.ceilings if solution.table else {}
        document["upper"] += [
            {"target": i} | _write(plan) for i, plan in ceilings.items() if i not in solution.bounds
        ]
    return sealed(document)


def _table(rule: Rows, model: Model) -> Any:
    table = np.full(model.mu.shape, "0", dtype=object)
    table[rule.owners, rule.columns] = rule.weights.spelt()
    return table.tolist()


def _write(reason: int | Tail | Wait | Rounded | Leaps) -> dict[str, Any]:
    if isinstance(reason, Tail):
        ceiling = reason.ceiling and [digits.spell(entry) for entry in reason.ceiling]
        return {
            "by": "tail",
            "step": reason.step,
            "period": reason.period,
            "ceiling": ceiling,
            "decay": digits.spell(reason.decay),
        }
    if isinstance(reason, Wait):
        return {
            "by": "waiting",
            "step": reason.step,
            "rules": [[list(a) for a in rule] for rule in reason.rules],
        }
    if isinstance(reason, Rounded):
        return {
            "by": "floats",
            "step": int(reason.step),
            "period": reason.period,
            "sweeps": int(reason.sweeps),
        }
    if isinstance(reason, Leaps):
        return {"by": "leaps", "step": reason.step, "powers": list(reason.powers)}
    return {"by": "step", "step": reason}
