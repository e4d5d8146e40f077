"""`fqi-verify replay`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fqi_verify.cli.options import Json
from fqi_verify.errors import InputError


def replay(
    paths: Annotated[
        list[Path], typer.Argument(metavar="CERTIFICATE...", help="Certificates, or directories of them.")
    ],
    solver: Annotated[
        str, typer.Option(metavar="z3|cvc5", help="With cvc5, a second solver rechecks the arithmetic.")
    ] = "z3",
    as_json: Json = False,
) -> None:
    """Recheck saved certificates, with no search."""
    from fqi_verify.checking.certificates.replaying import (
        certificate_files,
        checked_solver,
        replay_certificate,
    )
    from fqi_verify.checking.certificates.second_solver import Opinions
    from fqi_verify.report import terminal

    checked_solver(solver)
    files = [file for path in paths for file in certificate_files(path)]
    replays, errors = [], []
    for file in terminal.progress(files, len(files), "replaying"):
        try:
            replays.append(replay_certificate(file, solver=solver))
        except InputError as error:
            errors.append({"file": str(file), "message": str(error)})
            terminal.show_error(error)
        else:
            if not as_json:
                terminal.show(replays[-1])
    invalid = sum(not outcome.ok for outcome in replays)
    opinions = sum((outcome.cvc5 for outcome in replays if outcome.cvc5), Opinions())
    if as_json:
        second = asdict(opinions) if solver == "cvc5" else None
        entries = [outcome.json() for outcome in replays]
        terminal.print_json({"schema": 1, "certificates": entries, "errors": errors, "cvc5": second})
    elif len(files) > 1:
        unread = f", {len(errors)} not understood" if errors else ""
        terminal.show(f"\n{len(replays) - invalid} valid, {invalid} invalid{unread}")
        if solver == "cvc5":
            terminal.show(f"cvc5: {opinions}")
    raise typer.Exit(2 if errors else int(invalid > 0))
