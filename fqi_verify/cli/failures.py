"""Showing what went wrong, in full or as annotations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fqi_verify.checking.findings import Outcome


def show_failures(outcomes: Iterable[Outcome], style: str | None, *, strict: bool = False) -> None:
    """Each fault of the input goes to stderr. With a `style`, so does each unexpected finding."""
    from fqi_verify.checking import Rejection
    from fqi_verify.report import annotations, terminal

    for outcome in outcomes:
        if style and (found := annotations.annotation(outcome, strict=strict)):
            terminal.show_error(found.written(style))
        elif isinstance(outcome, Rejection):
            terminal.show_error(f"{outcome}\n")
