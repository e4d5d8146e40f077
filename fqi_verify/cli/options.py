"""The options that several commands share, each checked before any work starts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, make_directory
from fqi_verify.settings import checked_effort, checked_seed


def _seed(value: int) -> int:
    return checked_seed(value, "--seed")


def _effort(value: float) -> float:
    return checked_effort(value, "--effort")


def _jobs(value: int | None) -> int | None:
    if value is not None and value < 1:
        raise InputError(f"--jobs: expected 1 or more, not {value}.")
    return value


def _style(value: str | None) -> str | None:
    if value not in (None, "editor", "github"):
        raise InputError(f"--annotate: expected editor or github, not {excerpt(value)}.")
    return value


def _directory(path: Path | None) -> Path | None:
    return path and make_directory(path)


def _checked(check: Callable[[Any], object]) -> Callable[..., object]:
    return lambda _context, _option, value: check(value)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
strict = click.option("--strict", is_flag=True, help="Fail on not-refuted and proved-if too.")
annotate = click.option(
    "--annotate",
    metavar="editor|github",
    callback=_checked(_style),
    help="Give each failure with its line and column.",
)
force = click.option("--force", is_flag=True, help="Replace a file that fqi-verify did not write.")
no_cache = click.option("--no-cache", is_flag=True, help="Neither use nor keep earlier findings.")
seed = click.option(
    "--seed", default=0, metavar="N", callback=_checked(_seed), help="The seed of the search.  [default: 0]"
)
effort = click.option(
    "--effort",
    default=1.0,
    metavar="X",
    callback=_checked(_effort),
    help="Do X times the usual work.  [default: 1.0]",
)
jobs = click.option(
    "--jobs",
    type=int,
    metavar="N",
    callback=_checked(_jobs),
    help="Use N processes.  [default: one for each core]",
)
certificates = click.option(
    "--certificates",
    type=Path,
    metavar="DIR",
    callback=_checked(_directory),
    help="Save certificates here, for `replay`.",
)
