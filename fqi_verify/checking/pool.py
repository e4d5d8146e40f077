"""Judge several claims at once, each in whichever process is free."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor

from fqi_verify.checking.findings import Finding, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.settings import Settings

MAX_DEFAULT_JOBS = 8  # each process proves its own copy of the theory, so more gain little

_work: tuple[Sequence[Task | Rejection], Settings]  # in a worker only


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
    pool = ProcessPoolExecutor(count, context, _start_worker, (tasks, settings))
    try:
        for future in [pool.submit(_run, position) for position in range(len(tasks))]:
            yield future.result()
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


def _start_worker(tasks: Sequence[Task | Rejection], settings: Settings) -> None:
    global _work
    _work = tasks, settings
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(position: int) -> Finding | Rejection:
    tasks, settings = _work
    return _outcome(tasks[position], settings)
