"""`fqi-verify draft`."""

import sys
from pathlib import Path

import click

from fqi_verify.errors import BAD_INPUT


@click.command
@click.argument("path", type=Path, metavar="FILE_OR_FOLDER", help="Notes in Markdown or LaTeX.")
def draft(path: Path) -> None:
    """Print a first claim for each statement of your notes that has none."""
    from fqi_verify.courses.drafts import drafts
    from fqi_verify.language.loading.folders import course_at
    from fqi_verify.report import terminal

    folder, passages = course_at(path)
    entries = [entry for entries in folder.entries.values() for entry in entries]
    stated = {entry.states for entry in entries}
    missing = [passage for passage in passages if folder.book.references[passage] not in stated]
    for text in drafts(folder.book, missing, {entry.name or "" for entry in entries}):
        terminal.show_file(f"{text}\n")
    for problem in (*folder.book.notes, *folder.faults):
        terminal.show_error(problem)
    if not missing:
        terminal.show_error("Every statement has a claim." if passages else "No statement was found.")
    sys.exit(BAD_INPUT if folder.faults else 0)
