"""Coverage results on the terminal."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fqi_verify.mdp import Model
from fqi_verify.report.terminal import print_json, show

SCHEMA = 1
_REFRESH_SECONDS = 0.1


def show_results(model: Model, results: dict[str, Any], as_json: bool) -> None:
    if as_json:
        about = {
            "name": model.name,
            "states": model.states,
            "actions": model.actions,
            "estimated": model.estimated,
        }
        about |= {f"{x.what}_names": x.names for x in (model.space.states, model.space.actions) if x.names}
        horizon = next((result.horizon for result in results.values()), None)
        document = {
            "schema": SCHEMA,
            "model": about,
            "horizon": horizon,
            "terminal": model.rule,
            "notes": model.notes,
        }
        print_json(document | {name: result.to_json() for name, result in results.items()})
    else:
        show("\n\n".join(["\n".join([repr(model), *model.notes]), *map(repr, results.values())]))


class Status:
    """One line on stderr that says how far a long run has come, on a terminal only."""

    def __init__(self) -> None:
        self.visible = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.label, self.width, self.due = "", 0, 0.0

    def say(self, label: str) -> None:
        self.label = label
        self._write(label and f"{label} ...")

    def update(self, lower: float, upper: float, spent: float) -> None:
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + _REFRESH_SECONDS
            self._write(f"{self.label}: between {lower:.9g} and {upper:.9g}, {spent:.0%} of the effort spent")

    def _write(self, line: str) -> None:
        if self.visible:
            print(f"\r{line:<{self.width + 2}}", end="\r", file=sys.stderr, flush=True)
            self.width = len(line)


@contextmanager
def status() -> Iterator[Status]:
    line = Status()
    try:
        yield line
    finally:
        line.say("")
