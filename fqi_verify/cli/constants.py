"""`fqi-verify constants`."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from fqi_verify.cli import options
from fqi_verify.cli.failures import show_failures
from fqi_verify.cli.printouts import Printout
from fqi_verify.errors import BAD_INPUT
from fqi_verify.settings import Settings


@click.command
@click.argument(
    "paths",
    nargs=-1,
    type=Path,
    metavar="[PATH...]",
    help="Your claim files or folders. Without any, the lecture.",
)
@options.as_json
@options.seed
@options.effort
@options.jobs
@options.no_cache
def constants(
    paths: tuple[Path, ...], as_json: bool, seed: int, effort: float, jobs: int | None, no_cache: bool
) -> None:
    """List your constants, or the lecture's: printed, proved, and forced by an exact instance."""
    from fqi_verify.report import terminal

    if paths:
        sys.exit(_of_claims(paths, Settings(seed, effort, cache=not no_cache), as_json))

    def listed() -> Printout:
        from fqi_verify import constants as run

        progress = partial(terminal.progress, label="proving claim")
        table = run(seed=seed, effort=effort, jobs=jobs, cache=not no_cache, progress=progress)
        return Printout.of(table.json() if as_json else str(table), table.exit_status())

    printout = Printout.cached(("constants", as_json), Settings(seed, effort, cache=not no_cache), listed)
    printout.show()
    sys.exit(printout.status)


def _of_claims(paths: Sequence[Path], settings: Settings, as_json: bool) -> int:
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
