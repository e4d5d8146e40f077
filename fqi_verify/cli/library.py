"""`fqi-verify library`."""

import click

from fqi_verify.cli import options
from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings


@click.command
@click.argument(
    "words", nargs=-1, metavar="[WORD...]", help="A result's name, or words that it must mention."
)
@click.option("--full", is_flag=True, help="Show each exact statement, with its premises.")
@options.as_json
def library(words: tuple[str, ...], full: bool, as_json: bool) -> None:
    """List the results that `using` can name."""

    def listed() -> Printout:
        from fqi_verify.checking.reference import listing, look_up

        entries = look_up(words)
        if as_json:
            return Printout.of({"schema": 1, "results": [entry.json() for entry in entries]}, 0)
        return Printout.of(listing(entries, full=full or len(entries) == 1), 0)

    # Each exact statement is written from the kernel's term, which for the whole library takes seconds.
    Printout.cached(("library", words, full, as_json), Settings(cache=full or as_json), listed).show()
