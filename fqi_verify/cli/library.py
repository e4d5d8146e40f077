"""`fqi-verify library`."""

from typing import Annotated

import typer

from fqi_verify.cli.options import Json


def library(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD...]", help="A result's name, or words that it must mention."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Show each exact statement, with its premises.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the results that `using` can name."""
    from fqi_verify.checking.reference import listing, look_up
    from fqi_verify.report import terminal

    entries = look_up(words or ())
    if as_json:
        terminal.print_json({"schema": 1, "results": [entry.json() for entry in entries]})
    else:
        terminal.show(listing(entries, full=full or len(entries) == 1))
