"""`fqi-verify constants`."""

from functools import partial

import typer

from fqi_verify.cli.options import Effort, Jobs, Json, Seed


def constants(as_json: Json = False, seed: Seed = 0, effort: Effort = 1.0, jobs: Jobs = None) -> None:
    """List the lecture's constants: printed, proved, and forced by an exact instance."""
    from fqi_verify.auditing.builtin import constants as run
    from fqi_verify.report import terminal

    table = run(
        seed=seed, effort=effort, jobs=jobs, progress=partial(terminal.progress, label="proving claim")
    )
    if as_json:
        terminal.print_json(table.json())
    else:
        terminal.show(table)
    raise typer.Exit(table.exit_status())
