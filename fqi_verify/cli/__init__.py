"""The `fqi-verify` command. Each command is a function in the module of its name, and imports late."""

import atexit
import gc
import os
import sys
from importlib import import_module

import click

from fqi_verify import garbage
from fqi_verify.cli.interrupts import STATUS, ending_on_interrupt
from fqi_verify.errors import BAD_INPUT, INTERNAL, InputError, bug_report
from fqi_verify.files import printable
from fqi_verify.stack import roomy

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


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would print a line, and exit with 1.
            sys.exit(STATUS)


@click.group(cls=_Commands, commands=[getattr(import_module(f"{__name__}.{x}"), x) for x in COMMANDS])
@click.version_option(
    package_name="fqi-verify", message="%(package)s %(version)s", help="Print the version and exit."
)
def app() -> None:
    """Prove or refute the mathematics of reinforcement-learning theory, for all finite MDPs."""


@roomy
def main() -> None:
    # Nearly all that a short run makes stays in use, so looking for garbage early or at exit is wasted.
    garbage.collect_seldom()
    atexit.register(gc.freeze)
    if sys.argv[1:2] not in (["coverage"], ["guarantee"]):  # Only those have matrices that are worth threads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with ending_on_interrupt():
            app(prog_name="fqi-verify")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception as error:  # Python would exit with 1, which says that a claim is false.
        print(printable(bug_report(error)), file=sys.stderr)
        sys.exit(INTERNAL)
