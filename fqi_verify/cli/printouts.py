"""What a command on the lecture gives. It is cached whole, as it takes seconds to make."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.checking import Finding


@dataclass(frozen=True)
class Printout:
    """`content` is text, a JSON document, or the blocks of a report."""

    content: Any
    status: int
    is_repeatable: bool

    @classmethod
    def of(cls, content: Any, status: int, findings: Iterable[Finding] = ()) -> Printout:
        """Only a run in which all is as expected is kept: anything else may come from a passing fault."""
        return cls(content, status, not status and all(finding.is_repeatable for finding in findings))

    @classmethod
    def cached(
        cls, request: tuple[object, ...], settings: Settings, make: Callable[[], Printout]
    ) -> Printout:
        """`request` is the command with each option that bears on the content, apart from the settings."""
        from fqi_verify.checking.cache import Cache

        return Cache(settings).value(request, make, keep_if=lambda printout: printout.is_repeatable)

    def show(self) -> None:
        from fqi_verify.report import terminal

        (terminal.show if isinstance(self.content, str) else terminal.print_json)(self.content)
