"""`fqi-verify audit`."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fqi_verify.cli import lecture, options
from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit


@click.command
@click.argument(
    "names", nargs=-1, metavar="[FOLDER] [NAME...]", help="Your course, and results to show in full."
)
@options.strict
@options.annotate
@options.as_json
@options.seed
@options.effort
@options.certificates
@options.force
@options.jobs
@options.no_cache
def audit(
    names: tuple[str, ...],
    strict: bool,
    annotate: str | None,
    as_json: bool,
    seed: int,
    effort: float,
    certificates: Path | None,
    force: bool,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Prove or refute each statement of your course, or of the lecture on Fitted Q-Iteration."""
    from fqi_verify.checking import Finding, Rejection, save_certificates
    from fqi_verify.checking.cache import Cache
    from fqi_verify.report import terminal

    progress = partial(terminal.progress, label="auditing claim")
    if names and _is_path(names[0]):
        from fqi_verify.auditing.folders import audit_folder

        settings = Settings(seed, effort, certify=bool(certificates), cache=not no_cache)
        own = audit_folder(Path(names[0]), names[1:], settings, strict=strict, jobs=jobs, progress=progress)
        (terminal.print_json if as_json else terminal.show)(own.json() if as_json else own)
        for note in own.book.notes:
            terminal.show_error(f"warning: {note}")
        outcomes: list[Finding | Rejection] = [*own.findings, *own.findings.rejections]
        show_failures(outcomes, annotate, strict=strict)
        if certificates:
            save_certificates(certificates, outcomes, force=force)
        sys.exit(own.exit_status())
    settings = Settings(seed, effort, cache=not no_cache)
    prepares = not names and Cache(settings).is_on
    done: list[Audit] = []

    def audited() -> Printout:
        if names:
            from fqi_verify import audit as run

            found = run(
                *names,
                seed=seed,
                effort=effort,
                jobs=jobs,
                certify=bool(certificates),
                cache=not no_cache,
                progress=progress,
            )
        else:
            found = lecture.whole_audit(
                replace(settings, certify=bool(certificates)), jobs, for_reports=prepares
            )
        done.append(found)
        findings = (part.finding for part in found.parts)
        return Printout.of(found.json() if as_json else str(found), found.exit_status(), findings)

    printout = audited() if certificates else Printout.cached(("audit", names, as_json), settings, audited)
    printout.show()
    if certificates:
        save_certificates(certificates, [part.finding for part in done[0].parts], force=force)
    if prepares and done and printout.is_repeatable:
        lecture.prepare_reports(done[0], settings, jobs)
    sys.exit(printout.status)


def _is_path(name: str) -> bool:
    """A result of the lecture keeps its name beside a folder that has it too, which is then ./NAME."""
    if not name.isidentifier():
        return os.path.exists(name) or "/" in name
    return os.path.isdir(name) and not (lecture.HOME / "results" / f"{name}.py").exists()
