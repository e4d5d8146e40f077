"""Judge several claims at once: each from the cache, in this process or in a worker."""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial

from fqi_verify.checking.cache import Cache
from fqi_verify.checking.findings import Finding, Outcome, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError, bug_report
from fqi_verify.files import printable
from fqi_verify.settings import Settings

MAX_DEFAULT_JOBS = 8  # each process proves its own copy of the theory, so more gain little

_DIED = "internal error: the process that checked it died. It may have run out of memory."


def check_tasks(
    tasks: Sequence[Task | Rejection], settings: Settings, jobs: int | None = 1
) -> Generator[Outcome, None, None]:
    """The outcome of each task, in order. `jobs` is the number of processes; None is one for each core.

    No outcome depends on that number. Closing the generator, or an interrupt, ends every worker at once.
    """
    cache = Cache(settings)
    outcomes: dict[int, Outcome] = {}
    waiting: dict[int, Task] = {}
    for position, task in enumerate(tasks):
        if isinstance(task, Rejection):
            outcomes[position] = task
        elif finding := cache.finding(task):
            outcomes[position] = finding
        else:
            waiting[position] = task
    with closing(_judged(waiting, settings, jobs)) as finished:
        for position in range(len(tasks)):
            while position not in outcomes:
                i, outcome = next(finished)
                outcomes[i] = outcome or _failure(waiting[i], _DIED)
                if isinstance(outcome, Finding):
                    cache.keep(waiting[i], outcome)
            yield outcomes.pop(position)


def _judged(
    tasks: Mapping[int, Task], settings: Settings, jobs: int | None
) -> Generator[tuple[int, Outcome | None], None, None]:
    count = min(jobs or min(_cores(), MAX_DEFAULT_JOBS), len(tasks))
    if count < 2:
        return ((i, _outcome(task, settings)) for i, task in tasks.items())
    from fqi_verify.checking.workers import in_workers

    return in_workers(tasks, partial(_outcome, settings=settings), count)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _outcome(task: Task, settings: Settings) -> Outcome:
    try:
        finding = judge(task, settings)
        str(finding)  # A finding that cannot be shown would otherwise end the whole run.
    except InputError as error:
        return Rejection(task.name, str(error), task.claim.origin.file)
    except Exception as error:
        return _failure(task, bug_report(error))
    return finding


def _failure(task: Task, cause: str) -> Rejection:
    origin = task.claim.origin
    return Rejection(task.name, printable(f"{origin.place(task.name)}: {cause}"), origin.file, internal=True)
