"""`fqi-verify audit`."""

from functools import partial
from typing import Annotated

import typer

from fqi_verify.cli.options import Certificates, Effort, Force, Jobs, Json, Seed


def audit(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="Results to show in full, such as lemma_8."),
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
    force: Force = False,
    jobs: Jobs = None,
) -> None:
    """Prove or refute each result of the lecture on Fitted Q-Iteration."""
    from fqi_verify.auditing.builtin import audit as run
    from fqi_verify.checking import save_certificates
    from fqi_verify.report import terminal

    progress = partial(terminal.progress, label="auditing claim")
    found = run(
        *names or (), seed=seed, effort=effort, jobs=jobs, certify=bool(certificates), progress=progress
    )
    if as_json:
        terminal.print_json(found.json())
    else:
        terminal.show(found)
    if certificates:
        save_certificates(certificates, [part.finding for part in found.parts], force=force)
    raise typer.Exit(found.exit_status())
