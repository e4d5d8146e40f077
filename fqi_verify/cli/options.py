"""The options that several commands share, each checked before any work starts."""

from pathlib import Path
from typing import Annotated

import typer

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


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on not-refuted and proved-if too.")]
Annotate = Annotated[
    str | None,
    typer.Option(
        metavar="editor|github", callback=_style, help="Give each failure with its line and column."
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that fqi-verify did not write.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep earlier findings.")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", callback=_seed, help="The seed of the search.")]
Effort = Annotated[
    float, typer.Option("--effort", metavar="X", callback=_effort, help="Do X times the usual work.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", callback=_jobs, help="Use N processes.  [default: one for each core]"
    ),
]
Certificates = Annotated[
    Path | None,
    typer.Option(
        "--certificates", metavar="DIR", callback=_directory, help="Save certificates here, for `replay`."
    ),
]
