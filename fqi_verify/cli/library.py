"""`fqi-verify library`."""

import click

from fqi_verify.cli import options


@click.command
@click.argument(
    "words", nargs=-1, metavar="[WORD...]", help="A result's name, or words that it must mention."
)
@click.option("--full", is_flag=True, help="Show each exact statement, with its premises.")
@options.as_json
def library(words: tuple[str, ...], full: bool, as_json: bool) -> None:
    """List the results that `using` can name."""
    from fqi_verify.checking.reference import listing, look_up
    from fqi_verify.report import terminal

    entries = look_up(words)
    if as_json:
        terminal.print_json({"schema": 1, "results": [entry.json() for entry in entries]})
    else:
        terminal.show(listing(entries, full=full or len(entries) == 1))
