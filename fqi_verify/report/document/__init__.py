"""Reports to publish, as text in one of FORMATS. The same findings always give the same text.

`claims` and `course` say what a report holds, as `blocks`, and each format has one writer of those.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import FilePath, excerpt, printable
from fqi_verify.report.document.seal import sealed

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit
    from fqi_verify.checking import Findings
    from fqi_verify.report.document.blocks import Document
    from fqi_verify.settings import Settings

FORMATS = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "tex",
    ".json": "json",
}


def format_of(path: FilePath) -> str:
    suffix = PurePath(path).suffix.lower()
    if suffix not in FORMATS:
        cause = f"no format has the suffix {excerpt(suffix)}" if suffix else "the name has no suffix"
        advice = (
            " For a PDF, compile the .tex or print the .html."
            if suffix == ".pdf"
            else suggestion(suffix, FORMATS)
        )
        raise InputError(f"{printable(path)}: {cause}. Use .html, .md, .tex or .json.{advice}")
    return FORMATS[suffix]


def claims_report(
    findings: Findings, settings: Settings, form: str, *, title: str = "", strict: bool = False
) -> str:
    from fqi_verify.report.document import claims, data

    title = title or claims.default_title(findings)
    if form == "json":
        return data.claims_json(findings, settings, title, strict=strict)
    return _written(claims.claims_document(findings, settings, title), form)


def course_report(audit: Audit, form: str, *, title: str = "") -> str:
    from fqi_verify.auditing.constant_table import audited_constants
    from fqi_verify.report.document import course, data

    title, table = title or course.default_title(audit), audited_constants(audit)
    plots = [] if form == "tex" else audit.plots()
    if form == "json":
        return data.course_json(audit, table, plots, title)
    return _written(course.course_document(audit, table, plots, title), form)


def _written(document: Document, form: str) -> str:
    text: str = getattr(import_module(f"{__name__}.{form}"), form)(document)
    return sealed(text, form)
