"""Judge several claims at once.

Neighbouring claims tend to need the same part of the theory, which each process proves for itself. So half
of the processes take claims from the front of the list and half from the back, until they meet.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from typing import Any, cast

from fqi_verify.checking.findings import Finding, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError, bug_report
from fqi_verify.files import printable
from fqi_verify.settings import Settings

MAX_DEFAULT_JOBS = 8  # each process proves its own copy of the theory, so more gain little

FRONT, BACK, STARTED = range(3)  # the shared counts: of claims taken from each end, and of workers

Outcome = Finding | Rejection

_work: tuple[Sequence[tuple[int, Task]], Settings, Any, int]  # in a worker only: these, the counts, its end


def check_tasks(
    tasks: Sequence[Task | Rejection], settings: Settings, jobs: int | None = 1
) -> Generator[Outcome, None, None]:
    """The outcome of each task, in order. `jobs` is the number of processes; None is one for each core.

    No outcome depends on that number. Closing the generator, or an interrupt, ends every worker at once.
    """
    outcomes: dict[int, Outcome] = {i: task for i, task in enumerate(tasks) if isinstance(task, Rejection)}
    waiting = {i: task for i, task in enumerate(tasks) if isinstance(task, Task)}
    count = min(jobs or min(_cores(), MAX_DEFAULT_JOBS), len(waiting))
    here = ((i, _outcome(task, settings)) for i, task in waiting.items())
    with closing(here if count < 2 else _in_workers(waiting, settings, count)) as finished:
        for position in range(len(tasks)):
            while position not in outcomes:
                outcomes.update([next(finished)])
            yield outcomes.pop(position)


def _in_workers(
    tasks: Mapping[int, Task], settings: Settings, count: int
) -> Generator[tuple[int, Outcome], None, None]:
    """Each outcome with its position. A worker that dies breaks the pool, so the rest get a new one."""
    # A forked worker starts with everything imported. Only Linux's system libraries are safe to fork.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    left = dict(tasks)
    while left:
        listed, counts = list(left.items()), context.Array("i", 3)
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(min(count, len(left)), context, _start_worker, (listed, settings, counts))
        try:
            with suppress(BrokenProcessPool):
                for future in as_completed([pool.submit(_run_next) for _ in listed]):
                    position, outcome = future.result()
                    del left[position]
                    yield position, outcome
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            pool.shutdown()
        front, back, _ = cast(Any, counts.get_obj())  # without the lock, which the dead may hold
        begun = [i for i, _ in [*listed[:front], *listed[len(listed) - back :]] if i in left]
        # Any of the claims that were under way may be the cause, so each runs again alone.
        for position in begun or list(left)[:1]:
            task = left.pop(position)
            if len(listed) > 1:
                yield from _in_workers({position: task}, settings, 1)
            else:
                cause = "internal error: the process that checked it died. It may have run out of memory."
                yield position, _failure(task, cause)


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


def _start_worker(tasks: Sequence[tuple[int, Task]], settings: Settings, counts: Any) -> None:
    global _work
    _work = tasks, settings, counts, (FRONT, BACK)[_take(counts, STARTED) % 2]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _take(counts: Any, which: int) -> int:
    with counts.get_lock():
        counts[which] += 1
        return int(counts[which]) - 1


def _run_next() -> tuple[int, Outcome]:
    """It is called once for each task, so the two ends never cross."""
    tasks, settings, counts, end = _work
    taken = _take(counts, end)
    position, task = tasks[taken if end == FRONT else len(tasks) - 1 - taken]
    return position, _outcome(task, settings)
