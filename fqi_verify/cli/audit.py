"""`fqi-verify audit`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.options import Annotate, Certificates, Effort, Force, Jobs, Json, NoCache, Seed, Strict
from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings


def audit(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FOLDER] [NAME...]", help="Your course, and results to show in full."),
    ] = None,
    strict: Strict = False,
    annotate: Annotate = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
    force: Force = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Prove or refute each statement of your course, or of the lecture on Fitted Q-Iteration."""
    from fqi_verify.checking import Finding, Rejection, save_certificates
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
        raise typer.Exit(own.exit_status())
    findings: list[Finding] = []

    def audited() -> Printout:
        from fqi_verify import audit as run

        found = run(
            *names or (),
            seed=seed,
            effort=effort,
            jobs=jobs,
            certify=bool(certificates),
            cache=not no_cache,
            progress=progress,
        )
        findings.extend(part.finding for part in found.parts)
        return Printout.of(found.json() if as_json else str(found), found.exit_status(), findings)

    settings = Settings(seed, effort, cache=not no_cache)
    printout = audited() if certificates else Printout.cached(("audit", names, as_json), settings, audited)
    printout.show()
    if certificates:
        save_certificates(certificates, findings, force=force)
    raise typer.Exit(printout.status)


def _is_path(name: str) -> bool:
    """A result of the lecture keeps its name beside a folder that has it too, which is then ./NAME."""
    if not name.isidentifier():
        return os.path.exists(name) or "/" in name
    return os.path.isdir(name) and not (Path(__file__).parents[1] / f"lecture/results/{name}.py").exists()
