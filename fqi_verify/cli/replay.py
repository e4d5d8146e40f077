"""`fqi-verify replay`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from fqi_verify.cli import options
from fqi_verify.errors import InputError


@click.command
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=Path,
    metavar="CERTIFICATE...",
    help="Certificates, or directories of them.",
)
@click.option(
    "--solver",
    default="z3",
    metavar="z3|cvc5",
    help="With cvc5, a second solver rechecks the arithmetic.",
    show_default=True,
)
@options.as_json
def replay(paths: tuple[Path, ...], solver: str, as_json: bool) -> None:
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
    sys.exit(2 if errors else int(invalid > 0))
