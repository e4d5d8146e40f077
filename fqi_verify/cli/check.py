"""`fqi-verify check`."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click

from fqi_verify.cli import options
from fqi_verify.cli.failures import show_failures
from fqi_verify.errors import InputError

SCREEN = 20  # lines, among which an error is seen without a summary


@click.command
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=Path,
    metavar="PATH...",
    help="*.claims.toml, Markdown with claim blocks, or folders.",
)
@click.option(
    "-k",
    "names",
    multiple=True,
    metavar="NAME",
    help="Only this claim. Wildcards work, and so does repeating -k.",
)
@options.strict
@click.option("--brief", is_flag=True, help="Print one line for each claim.")
@click.option("--watch", is_flag=True, help="Check what changed, on each save.")
@click.option("--suggest", is_flag=True, help="Print the steps and hints that make each proof quick.")
@options.annotate
@options.as_json
@options.seed
@options.effort
@options.certificates
@options.force
@options.jobs
@options.no_cache
def check(
    files: tuple[Path, ...],
    names: tuple[str, ...],
    strict: bool,
    brief: bool,
    watch: bool,
    suggest: bool,
    annotate: str | None,
    as_json: bool,
    seed: int,
    effort: float,
    certificates: Path | None,
    force: bool,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Prove or refute the claims in your files and folders."""
    from fqi_verify import checking
    from fqi_verify.checking import description
    from fqi_verify.outputs import check_outputs
    from fqi_verify.report import terminal

    begun: list[str] = []

    def begin(finding: checking.Finding) -> None:
        """A refutation, up to where its repair will stand."""
        begun.append(str(replace(finding, warnings=())))
        terminal.show(begun[-1])

    def show(outcome: checking.Finding | checking.Rejection) -> None:
        if isinstance(outcome, checking.Finding) and not as_json:
            gist = description.under(description.in_brief(outcome), description.hint_lines(outcome))
            terminal.show(gist if brief else f"{outcome}\n".removeprefix(f"{begun.pop()}\n" if begun else ""))
        show_failures([outcome], annotate, strict=strict)

    settings = checking.Settings(
        seed, effort, certify=certificates is not None, cache=not no_cache, suggest=suggest
    )
    if watch:
        from fqi_verify.cli import watching

        if as_json or certificates:
            raise InputError("--watch: it goes with neither --json nor --certificates.")
        watching.watch(files, names, settings, jobs, show)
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
    is_watched = sys.stdout.isatty()
    early = begin if is_watched and not (as_json or brief) else None
    with closing(checking.as_ready(tasks, settings, jobs, ordered=not is_watched, early=early)) as pending:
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
    if certificates:
        checking.save_certificates(certificates, outcomes, force=force)
    sys.exit(findings.exit_status(strict=strict))
