"""Judge several claims at once.

Neighbouring claims tend to need the same part of the theory, which each process proves for itself. So half
of the processes take claims from the front of the list and half from the back, until they meet.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

from fqi_verify.checking.findings import Finding, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.settings import Settings

MAX_DEFAULT_JOBS = 8  # each process proves its own copy of the theory, so more gain little

FRONT, BACK, STARTED = range(3)  # the shared counts: of claims taken from each end, and of workers

_work: tuple[Sequence[Task | Rejection], Settings, Any, int]  # in a worker only: these, the counts, its end


def check_tasks(
    tasks: Sequence[Task | Rejection], settings: Settings, jobs: int | None = 1
) -> Generator[Finding | Rejection, None, None]:
    """The outcome of each task, in order. `jobs` is the number of processes; None is one for each core.

    No outcome depends on that number. Closing the generator, or an interrupt, ends every worker at once.
    """
    count = min(jobs or min(_cores(), MAX_DEFAULT_JOBS), sum(isinstance(task, Task) for task in tasks))
    if count < 2:
        yield from (_outcome(task, settings) for task in tasks)
        return
    # A forked worker starts with everything imported. Only Linux's system libraries are safe to fork.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, context, _start_worker, (tasks, settings, context.Array("i", 3)))
    try:
        finished = as_completed([pool.submit(_run_next) for _ in tasks])
        outcomes: dict[int, Finding | Rejection] = {}
        for position in range(len(tasks)):
            while position not in outcomes:
                outcomes.update([next(finished).result()])
            yield outcomes.pop(position)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _outcome(task: Task | Rejection, settings: Settings) -> Finding | Rejection:
    if isinstance(task, Rejection):
        return task
    try:
        return judge(task, settings)
    except InputError as error:
        return Rejection(task.name, str(error), task.claim.origin.file)


def _start_worker(tasks: Sequence[Task | Rejection], settings: Settings, counts: Any) -> None:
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


def _run_next() -> tuple[int, Finding | Rejection]:
    """It is called once for each task, so the two ends never cross."""
    tasks, settings, counts, end = _work
    taken = _take(counts, end)
    position = taken if end == FRONT else len(tasks) - 1 - taken
    return position, _outcome(tasks[position], settings)
