"""`fqi-verify constants`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.options import Effort, Jobs, Json, NoCache, Seed
from fqi_verify.cli.printouts import Printout
from fqi_verify.errors import BAD_INPUT
from fqi_verify.settings import Settings


def constants(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Your claim files or folders. Without any, the lecture."),
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """List your constants, or the lecture's: printed, proved, and forced by an exact instance."""
    from fqi_verify.report import terminal

    if paths:
        raise typer.Exit(_of_claims(paths, Settings(seed, effort, cache=not no_cache), as_json))

    def listed() -> Printout:
        from fqi_verify import constants as run

        progress = partial(terminal.progress, label="proving claim")
        table = run(seed=seed, effort=effort, jobs=jobs, cache=not no_cache, progress=progress)
        return Printout.of(table.json() if as_json else str(table), table.exit_status())

    printout = Printout.cached(("constants", as_json), Settings(seed, effort, cache=not no_cache), listed)
    printout.show()
    raise typer.Exit(printout.status)


def _of_claims(paths: list[Path], settings: Settings, as_json: bool) -> int:
    from fqi_verify.auditing.constant_table import ConstantRow, ConstantTable
    from fqi_verify.auditing.own_constants import constant_rows, with_constants
    from fqi_verify.checking import Rejection, read_tasks
    from fqi_verify.report import terminal

    tasks = with_constants(read_tasks(paths))
    pending = terminal.progress(tasks, len(tasks), "tightening")
    found = [row for task in pending for row in constant_rows(task, settings)]
    table = ConstantTable(tuple(row for row in found if isinstance(row, ConstantRow)))
    faults = [row for row in found if isinstance(row, Rejection)]
    if as_json:
        terminal.print_json(table.json() | {"errors": [fault.json() for fault in faults]})
    else:
        terminal.show(table or "No claim has `constants`.")
    show_failures(faults, None)
    return BAD_INPUT if faults else table.exit_status()
