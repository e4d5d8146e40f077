"""`fqi-verify check`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.options import Certificates, Effort, Force, Jobs, Json, NoCache, Seed


def check(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="*.claims.toml, or Markdown with claim blocks.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Option("-k", metavar="NAME", help="Only this claim. Wildcards work, and so does repeating -k."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on not-refuted too.")] = False,
    brief: Annotated[bool, typer.Option("--brief", help="Print one line for each claim.")] = False,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
    force: Force = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Prove or refute the claims in your files."""
    from fqi_verify import checking
    from fqi_verify.checking import description
    from fqi_verify.outputs import check_outputs
    from fqi_verify.report import terminal

    tasks = checking.read_tasks(files)
    if names:
        tasks = checking.select(tasks, names)
    if certificates:
        named = [task.name for task in tasks if task.name is not None]
        check_outputs(checking.certificate_outputs(certificates, named), files, force=force)
    settings = checking.Settings(seed, effort, certify=certificates is not None, cache=not no_cache)
    outcomes = []
    with closing(checking.check_tasks(tasks, settings, jobs)) as pending:
        for outcome in terminal.progress(pending, len(tasks), "checking"):
            outcomes.append(outcome)
            if isinstance(outcome, checking.Rejection):
                terminal.show_error(f"{outcome}\n")
            elif not as_json:
                terminal.show(description.in_brief(outcome) if brief else f"{outcome}\n")
    findings = checking.Findings.of(outcomes)
    if as_json:
        terminal.print_json(findings.json(strict=strict))
    elif findings and len(outcomes) > 1:
        terminal.show(description.summary(findings))
    if certificates:
        checking.save_certificates(certificates, outcomes, force=force)
    raise typer.Exit(findings.exit_status(strict=strict))
