"""`fqi-verify check`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.options import Annotate, Certificates, Effort, Force, Jobs, Json, NoCache, Seed, Strict
from fqi_verify.errors import InputError

SCREEN = 20  # lines, among which an error is seen without a summary


def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="*.claims.toml, Markdown with claim blocks, or folders."),
    ],
    names: Annotated[
        list[str] | None,
        typer.Option("-k", metavar="NAME", help="Only this claim. Wildcards work, and so does repeating -k."),
    ] = None,
    strict: Strict = False,
    brief: Annotated[bool, typer.Option("--brief", help="Print one line for each claim.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Check what changed, on each save.")] = False,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Print the steps and hints that make each proof quick.")
    ] = False,
    annotate: Annotate = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
    force: Force = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Prove or refute the claims in your files and folders."""
    from fqi_verify import checking
    from fqi_verify.checking import description
    from fqi_verify.outputs import check_outputs
    from fqi_verify.report import terminal

    def show(outcome: checking.Finding | checking.Rejection) -> None:
        if isinstance(outcome, checking.Finding) and not as_json:
            gist = description.under(description.in_brief(outcome), description.hint_lines(outcome))
            terminal.show(gist if brief else f"{outcome}\n")
        show_failures([outcome], annotate, strict=strict)

    settings = checking.Settings(
        seed, effort, certify=certificates is not None, cache=not no_cache, suggest=suggest
    )
    if watch:
        from fqi_verify.cli import watching

        if as_json or certificates:
            raise InputError("--watch: it goes with neither --json nor --certificates.")
        watching.watch(files, names or (), settings, jobs, show)
    sources = checking.Sources(files, cache=settings.cache)
    for note in sources.notes:
        terminal.show_error(f"warning: {note}")
    tasks = sources.tasks
    if names:
        tasks = checking.select(tasks, names)
    if certificates:
        named = [task.name for task in tasks if task.name is not None]
        check_outputs(checking.certificate_outputs(certificates, named), sources.files, force=force)
    found = {}
    # Whoever watches gets each finding at once. A file or a program gets the same text on every run.
    with closing(checking.as_ready(tasks, settings, jobs, ordered=not sys.stdout.isatty())) as pending:
        for position, outcome in terminal.progress(pending, len(tasks), "checking"):
            found[position] = outcome
            show(outcome)
    outcomes = [found[position] for position in range(len(tasks))]
    findings = checking.Findings.of(outcomes)
    if not (sources.folders or annotate) and any(rejection.states for rejection in findings.rejections):
        terminal.show_error(
            "A claim with `states` may need its course's names and macros: run `check FOLDER`."
        )
    if as_json:
        terminal.print_json(findings.json(strict=strict))
    elif (findings and len(outcomes) > 1) or (sources.folders and not outcomes):
        errors = [] if brief and len(outcomes) <= SCREEN else description.errors(findings, strict=strict)
        terminal.show(
            "\n".join([*["Not as expected:"] * bool(errors), *errors, description.summary(findings)])
        )
        if suggest and any(x.verdict == "proved" and not x.hints for x in findings):
            terminal.show("A proof with no suggestion is as quick as any hints that were tried make it.")
    if certificates:
        checking.save_certificates(certificates, outcomes, force=force)
    raise typer.Exit(findings.exit_status(strict=strict))
