"""What the reports on the lecture say, in no format yet. A whole audit leaves it in the cache.

The audit has the lecture loaded and its findings at hand, so a report after it only has to set the text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit
    from fqi_verify.checking.findings import Outcome


def report(settings: Settings, jobs: int | None, form: str, title: str) -> Printout:
    from fqi_verify.report import document

    def audited() -> Audit:
        from fqi_verify import audit

        return audit(
            seed=settings.seed, effort=settings.effort, jobs=jobs, cache=settings.cache, progress=deriving
        )

    said = _contents(audited, settings, as_data=form == "json")
    return Printout(document.written(said.content, form, title), said.status, said.is_repeatable)


def prepare_reports(audit: Audit, settings: Settings) -> None:
    for as_data in (False, True):
        _contents(lambda: audit, settings, as_data=as_data)


def deriving(pending: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    """Show the progress of an audit, and derive the constants while other processes judge the claims."""
    from fqi_verify import lecture
    from fqi_verify.auditing.constant_table import constant_row
    from fqi_verify.report import terminal

    rows = (constant_row(x, c, True) for x in lecture.results().values() for c in x.constants)
    for outcome in terminal.progress(pending, total, "auditing claim"):
        yield outcome
        next(rows, None)


def _contents(audited: Callable[[], Audit], settings: Settings, *, as_data: bool) -> Printout:
    from fqi_verify.report import document

    def make() -> Printout:
        audit = audited()
        said = document.course_contents(audit, as_data=as_data)
        return Printout.of(said, audit.exit_status(), (part.finding for part in audit.parts))

    return Printout.cached(("contents", as_data), settings, make)
