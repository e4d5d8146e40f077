"""What the reports on the lecture say, in no format yet. A whole audit leaves it in the cache.

The audit has the lecture loaded and its findings at hand, so a report after it only has to set the text.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.auditing import Audit
    from fqi_verify.checking.findings import Outcome

HOME = Path(__file__).parents[1] / "lecture"  # To import it would load sympy.


def report(settings: Settings, jobs: int | None, form: str, title: str) -> Printout:
    from fqi_verify.report import document

    said = _contents(lambda: whole_audit(settings, jobs, for_reports=True), settings, as_data=form == "json")
    return Printout(document.written(said.content, form, title), said.status, said.is_repeatable)


def prepare_reports(audit: Audit, settings: Settings, jobs: int | None) -> None:
    from fqi_verify.checking.head_start import beside, can_fork

    page, data = (partial(_contents, lambda: audit, settings, as_data=as_data) for as_data in (False, True))
    if can_fork(jobs):
        with beside(data):
            page()
    else:
        page()
        data()


def whole_audit(settings: Settings, jobs: int | None, *, for_reports: bool) -> Audit:
    """This process derives what reports need, while others prove the library and then judge the claims."""
    from fqi_verify.checking.head_start import can_fork, head_start
    from fqi_verify.report import terminal

    chores = _chores(settings.seed) if for_reports else iter(())

    def progress(pending: Iterable[Outcome], total: int) -> Iterator[Outcome]:
        for outcome in terminal.progress(pending, total, "auditing claim"):
            yield outcome
            next(chores, None)

    def run() -> Audit:
        from fqi_verify import audit

        seed, effort, certify, cache = settings.seed, settings.effort, settings.certify, settings.cache
        return audit(seed=seed, effort=effort, jobs=jobs, certify=certify, cache=cache, progress=progress)

    if not can_fork(jobs):
        return run()
    with head_start(_theory()):
        deque(chores, maxlen=0)
        return run()


def _theory() -> Iterator[Callable[[], object]]:
    """The last results rest on what most others do."""
    from fqi_verify.checking.recalling import citations
    from fqi_verify.prover.stored import read_evidence

    for text in reversed(read_evidence(HOME / "evidence.proofs").values()):
        yield from citations(text)


def _chores(seed: int) -> Iterator[object]:
    """What the reports need and no finding decides. Each value is kept by the function that makes it."""
    from fqi_verify import lecture
    from fqi_verify.auditing.builtin.curves import rates
    from fqi_verify.auditing.constant_table import constant_row

    yield from (constant_row(x, c, True) for x in lecture.results().values() for c in x.constants)
    yield rates(seed)


def _contents(audited: Callable[[], Audit], settings: Settings, *, as_data: bool) -> Printout:
    from fqi_verify.report import document

    def make() -> Printout:
        audit = audited()
        said = document.course_contents(audit, as_data=as_data)
        return Printout.of(said, audit.exit_status(), (part.finding for part in audit.parts))

    return Printout.cached(("contents", as_data), settings, make)
