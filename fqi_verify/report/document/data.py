"""A report as JSON: what `check` and `audit` print, and all else that the page shows.

docs/report.schema.json describes it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fqi_verify.checking import Findings
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.courses.plots import Plot
from fqi_verify.language import Claim
from fqi_verify.language.latex import Notation
from fqi_verify.report.document import trust
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit
    from fqi_verify.auditing.constant_table import ConstantTable


def claims_json(findings: Findings, settings: Settings, title: str, *, strict: bool = False) -> str:
    claims = [finding.json(strict=strict) | _stated(finding.claim) for finding in findings]
    return _written("claims", title, settings, {"claims": claims})


def course_json(audit: Audit, table: ConstantTable, plots: Sequence[Plot], title: str) -> str:
    printed = audit.json()
    body: dict[str, Any] = {
        "claims": [entry | _stated(finding.claim) for finding, entry in audit.claims()],
        "results": [
            result | {"dependents": [x.name for x in audit.dependents(result["name"], directly=True)]}
            for result in printed["results"]
        ],
        "constants": table.json()["constants"],
        "plots": list(map(_plot, plots)),
        "remarks": printed["remarks"],
        "informal": printed["informal"],
    }
    body |= {key: printed[key] for key in ("statements", "notes") if key in printed}
    return _written(audit.course.kind, title, Settings(audit.seed, audit.effort), body)


def _stated(claim: Claim) -> dict[str, Any]:
    return {"claim": claim.table(), "latex": Notation(claim).latex(claim.show)}


def _plot(plot: Plot) -> dict[str, Any]:
    def rounded(values: Sequence[float | None]) -> list[float | None]:
        return [None if value is None else float(f"{value:.6g}") for value in values]

    return {
        "name": plot.name,
        "title": plot.title,
        "caption": plot.caption,
        "x_label": plot.x_label,
        "y_label": plot.y_label,
        "x": rounded(plot.x),
        "series": [{"label": series.label, "y": rounded(series.values)} for series in plot.series],
    }


def _written(subject: str, title: str, settings: Settings, body: dict[str, Any]) -> str:
    document = {
        "schema": SCHEMA,
        "subject": subject,
        "title": title,
        "seed": settings.seed,
        "effort": settings.effort,
        **body,
        "trusted": {"versions": trust.versions(), "axioms": trust.axioms(), "facts": trust.facts()},
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"
