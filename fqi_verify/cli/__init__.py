"""The `fqi-verify` command. Each command is a function in the module of its name, and imports late."""

import sys
from importlib import import_module

import typer

from fqi_verify.cli.interrupts import ending_on_interrupt
from fqi_verify.errors import InputError

COMMANDS = ("audit", "constants", "check", "tighten", "library", "coverage", "guarantee", "report", "replay")

app = typer.Typer(
    help="Prove or refute the mathematics of reinforcement-learning theory, for all finite MDPs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    try:
        with ending_on_interrupt():
            app(prog_name="fqi-verify")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
