"""`fqi-verify constants`."""

from functools import partial

import typer

from fqi_verify.cli.options import Effort, Jobs, Json, NoCache, Seed
from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings


def constants(
    as_json: Json = False, seed: Seed = 0, effort: Effort = 1.0, jobs: Jobs = None, no_cache: NoCache = False
) -> None:
    """List the lecture's constants: printed, proved, and forced by an exact instance."""
    from fqi_verify.report import terminal

    def listed() -> Printout:
        from fqi_verify import constants as run

        progress = partial(terminal.progress, label="proving claim")
        table = run(seed=seed, effort=effort, jobs=jobs, cache=not no_cache, progress=progress)
        return Printout.of(table.json() if as_json else str(table), table.exit_status())

    printout = Printout.cached(("constants", as_json), Settings(seed, effort, cache=not no_cache), listed)
    printout.show()
    raise typer.Exit(printout.status)
