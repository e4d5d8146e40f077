"""`fqi-verify report`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fqi_verify.cli import lecture, options
from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.printouts import Printout
from fqi_verify.errors import InputError
from fqi_verify.files import write_atomically
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.checking import Sources
    from fqi_verify.checking.findings import Outcome


@click.command
@click.option(
    "-o", "--output", required=True, type=Path, metavar="PATH", help="Ends in .html, .md, .tex or .json."
)
@click.argument(
    "files",
    nargs=-1,
    type=Path,
    metavar="[PATH...]",
    help="Your course's folder, or claim files. Without any, the lecture.",
)
@click.option("--title", default="", metavar="TEXT", help="The report's heading.")
@options.strict
@options.annotate
@options.force
@options.seed
@options.effort
@options.jobs
@options.no_cache
def report(
    output: Path,
    files: tuple[Path, ...],
    title: str,
    strict: bool,
    annotate: str | None,
    force: bool,
    seed: int,
    effort: float,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Write a report on the lecture, on your course, or on the claims in your files."""
    from fqi_verify.checking import Sources
    from fqi_verify.outputs import Output, check_outputs
    from fqi_verify.report import document, terminal
    from fqi_verify.report.document.seal import is_report

    form = document.format_of(output)
    sources = Sources(files, cache=not no_cache)
    if sources.folders[1:]:
        raise InputError("a report is on one course. Name one folder, which may hold the others.")
    check_outputs([Output(output, "the report", is_report)], sources.files, force=force)
    settings = Settings(seed, effort, cache=not no_cache)
    if files:
        text, status = _on_own(sources, settings, jobs, form, title, strict, annotate)
    else:
        make = partial(lecture.report, settings, jobs, form, title)
        printout = Printout.cached(("report", form, title), settings, make)
        text, status = printout.content, printout.status
    write_atomically(output, text)
    terminal.show(f"Wrote {output}." + " Some results are not as expected." * status)
    sys.exit(status)


def _on_own(
    sources: "Sources",
    settings: Settings,
    jobs: int | None,
    form: str,
    title: str,
    strict: bool,
    style: str | None,
) -> tuple[str, int]:
    from fqi_verify import checking
    from fqi_verify.report import document, terminal

    def refuse(outcomes: "Sequence[Outcome]") -> None:
        """A report that left a claim out would pass for a complete one."""
        show_failures(outcomes, style, strict=strict)
        if (found := checking.Findings.of(outcomes)).rejections:
            terminal.show_error("No report was written.")
            sys.exit(found.exit_status())

    refuse([task for task in sources.tasks if isinstance(task, checking.Rejection)])
    progress = partial(terminal.progress, label="checking")
    if sources.folders:
        from fqi_verify.auditing.folders import audit_folder

        audit = audit_folder(sources, (), settings, strict=strict, jobs=jobs, progress=progress)
        refuse([*audit.findings, *audit.findings.rejections])
        return document.course_report(audit, form, title=title), audit.exit_status()
    with closing(checking.check_tasks(sources.tasks, settings, jobs)) as pending:
        outcomes = list(progress(pending, len(sources.tasks)))
    refuse(outcomes)
    findings = checking.Findings.of(outcomes)
    text = document.claims_report(findings, settings, form, title=title, strict=strict)
    return text, findings.exit_status(strict=strict)
