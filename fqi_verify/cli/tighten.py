"""`fqi-verify tighten`."""

from pathlib import Path

import click

from fqi_verify.cli import options
from fqi_verify.errors import InputError


@click.command
@click.argument("file", type=Path, metavar="FILE", help="A claim file.")
@click.argument("name", metavar="NAME", help="A claim in it that has `constants`.")
@options.as_json
@options.seed
@options.effort
def tighten(file: Path, name: str, as_json: bool, seed: int, effort: float) -> None:
    """Bracket the best value of each constant of a claim."""
    from fqi_verify import checking
    from fqi_verify.checking.tightening import brackets, tightened
    from fqi_verify.files import excerpt
    from fqi_verify.report import terminal

    chosen = checking.select(checking.read_tasks([file]), [name])
    named = [task for task in chosen if task.name is not None]
    if len({task.name for task in named}) > 1:
        raise InputError(f"{excerpt(name)} matches {len(named)} claims. Name one of them.")
    task, *_ = sorted(named or chosen, key=lambda task: isinstance(task, checking.Task))
    if isinstance(task, checking.Rejection):
        raise InputError(task.message)
    pending = brackets(task, checking.Settings(seed, effort))
    found = checking.Tightening(
        task.claim, tuple(terminal.progress(pending, len(tightened(task.claim)), "tightening"))
    )
    if as_json:
        terminal.print_json(found.json())
    else:
        terminal.show(found)
