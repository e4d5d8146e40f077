"""The `fqi-verify` command. Each command is a function in the module of its name, and imports late."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from fqi_verify import garbage
from fqi_verify.cli.interrupts import ending_on_interrupt
from fqi_verify.errors import BAD_INPUT, INTERNAL, InputError, bug_report
from fqi_verify.files import printable

COMMANDS = (
    "audit",
    "constants",
    "check",
    "draft",
    "tighten",
    "library",
    "coverage",
    "guarantee",
    "report",
    "replay",
)

app = typer.Typer(
    help="Prove or refute the mathematics of reinforcement-learning theory, for all finite MDPs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fqi-verify {version('fqi-verify')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    # Nearly all that a short run makes stays in use, so looking for garbage early or at exit is wasted.
    garbage.collect_seldom()
    atexit.register(gc.freeze)
    try:
        with ending_on_interrupt():
            app(prog_name="fqi-verify")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception as error:  # Python would exit with 1, which says that a claim is false.
        print(printable(bug_report(error)), file=sys.stderr)
        sys.exit(INTERNAL)
