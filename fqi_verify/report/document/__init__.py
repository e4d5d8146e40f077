"""Reports to publish, as text in one of FORMATS. The same findings always give the same text.

`claims` and `course` say what a report holds, as `blocks`, and each format has one writer of those.
"""

from __future__ import annotations

import json
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import FilePath, excerpt, printable
from fqi_verify.report.document.blocks import Document
from fqi_verify.report.document.seal import sealed

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit
    from fqi_verify.checking import Findings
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
    return written(claims.claims_document(findings, settings, title), form)


def course_report(audit: Audit, form: str, *, title: str = "") -> str:
    return written(course_contents(audit, as_data=form == "json"), form, title)


def course_contents(audit: Audit, *, as_data: bool) -> Document | str:
    """The blocks of the report under its usual title, or else its JSON."""
    from fqi_verify.auditing.constant_table import audited_constants
    from fqi_verify.report.document import course, data

    make = data.course_json if as_data else course.course_document
    return make(audit, audited_constants(audit), audit.plots(), course.default_title(audit))


def written(contents: Document | str, form: str, title: str = "") -> str:
    """With a `title`, that replaces its own."""
    if isinstance(contents, str):
        return json.dumps(json.loads(contents) | {"title": title}, indent=2) + "\n" if title else contents
    write = getattr(import_module(f"{__name__}.{form}"), form)
    return sealed(write(replace(contents, title=title or contents.title)), form)
