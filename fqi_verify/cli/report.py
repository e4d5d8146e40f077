"""`fqi-verify report`."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.options import Effort, Force, Jobs, NoCache, Seed
from fqi_verify.cli.printouts import Printout
from fqi_verify.errors import InputError, InternalError
from fqi_verify.files import write_atomically
from fqi_verify.settings import Settings


def report(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="PATH", help="Ends in .html, .md, .tex or .json.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Your claim files. Without any, the lecture."),
    ] = None,
    title: Annotated[str, typer.Option("--title", metavar="TEXT", help="The report's heading.")] = "",
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on not-refuted too.")] = False,
    force: Force = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Write a report on the lecture, or on the claims in your files."""
    from fqi_verify.language.claim_files import files_read
    from fqi_verify.outputs import Output, check_outputs
    from fqi_verify.report import document, terminal
    from fqi_verify.report.document.seal import is_report

    form = document.format_of(output)
    check_outputs([Output(output, "the report", is_report)], files_read(files or []), force=force)
    settings = Settings(seed, effort, cache=not no_cache)
    if files:
        text, status = _on_claims(files, settings, jobs, form, title, strict)
    else:
        make = partial(_on_lecture, settings, jobs, form, title)
        printout = Printout.cached(("report", form, title), settings, make)
        text, status = printout.content, printout.status
    write_atomically(output, text)
    terminal.show(f"Wrote {output}." + " Some results are not as expected." * status)
    raise typer.Exit(status)


def _on_lecture(settings: Settings, jobs: int | None, form: str, title: str) -> Printout:
    from fqi_verify import audit
    from fqi_verify.report import document, terminal

    progress = partial(terminal.progress, label="auditing claim")
    found = audit(
        seed=settings.seed, effort=settings.effort, jobs=jobs, cache=settings.cache, progress=progress
    )
    text = document.course_report(found, form, title=title)
    return Printout.of(text, found.exit_status(), (part.finding for part in found.parts))


def _on_claims(
    files: Sequence[Path], settings: Settings, jobs: int | None, form: str, title: str, strict: bool
) -> tuple[str, int]:
    from fqi_verify import checking
    from fqi_verify.report import document, terminal

    def refuse(outcomes: Sequence[object]) -> None:
        """A report that left a claim out would pass for a complete one."""
        if faults := [outcome for outcome in outcomes if isinstance(outcome, checking.Rejection)]:
            error = InternalError if any(fault.internal for fault in faults) else InputError
            raise error("\n\n".join([*map(str, faults), "No report was written."]))

    tasks = checking.read_tasks(files)
    refuse(tasks)
    with closing(checking.check_tasks(tasks, settings, jobs)) as pending:
        outcomes = list(terminal.progress(pending, len(tasks), "checking"))
    refuse(outcomes)
    findings = checking.Findings.of(outcomes)
    text = document.claims_report(findings, settings, form, title=title, strict=strict)
    return text, findings.exit_status(strict=strict)
