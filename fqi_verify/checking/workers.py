"""Judge claims in several processes.

Neighbouring claims tend to need the same part of the theory, which each process proves for itself. So half
of the processes take claims from the front of the list and half from the back, until they meet.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, cast

from fqi_verify import garbage
from fqi_verify.checking.findings import Outcome
from fqi_verify.checking.tasks import Task

FRONT, BACK, STARTED = range(3)  # the shared counts: of claims taken from each end, and of workers
# A forked worker starts with everything imported. Only Linux's system libraries are safe to fork.
START = "fork" if sys.platform == "linux" else "spawn"

Judge = Callable[[Task], Outcome]

_work: tuple[Sequence[tuple[int, Task]], Judge, Any, int]  # in a worker only: these, the counts, its end


def in_workers(
    tasks: Mapping[int, Task], judge: Judge, count: int
) -> Generator[tuple[int, Outcome | None], None, None]:
    """Each outcome with its position, or None if the process died that judged that task alone.

    A worker that dies breaks the pool, so the rest get a new one.
    """
    context = multiprocessing.get_context(START)
    left = dict(tasks)
    garbage.before_claim(will_search=False)  # or a collection would copy all that the processes share
    while left:
        listed, counts = list(left.items()), context.Array("i", 3)
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(min(count, len(left)), context, _start_worker, (listed, judge, counts))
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
                yield from in_workers({position: task}, judge, 1)
            else:
                yield position, None


def _start_worker(tasks: Sequence[tuple[int, Task]], judge: Judge, counts: Any) -> None:
    global _work
    _work = tasks, judge, counts, (FRONT, BACK)[_take(counts, STARTED) % 2]
    garbage.collect_seldom()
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
    tasks, judge, counts, end = _work
    taken = _take(counts, end)
    position, task = tasks[taken if end == FRONT else len(tasks) - 1 - taken]
    return position, judge(task)
