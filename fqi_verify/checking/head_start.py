"""Work for a second core, while the command itself has other things to do.

Theorems stay in their process, so workers that start together each prove the theory that they share. A
process with a head start proves some of it while the command gets its claims ready, and is then the one to
fork the workers. It changes no outcome, and if it dies they are forked in the usual way.
"""

import multiprocessing
import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from fqi_verify.checking import workers
from fqi_verify.checking.findings import Outcome
from fqi_verify.checking.tasks import Task
from fqi_verify.settings import processes

Work = Callable[[], object]

_LINE: ContextVar[Connection | None] = ContextVar("line", default=None)  # to a process that awaits its tasks
_BROKEN = (EOFError, OSError)


def can_fork(jobs: int | None) -> bool:
    return processes(jobs) > 1 and workers.START == "fork"


@contextmanager
def beside(work: Work) -> Iterator[BaseProcess]:
    """A fork does the work meanwhile. It may only save time, as nothing comes back, not even an error."""
    process = multiprocessing.get_context("fork").Process(target=_quietly, args=[work])
    process.start()
    try:
        yield process
        process.join()
    finally:
        process.kill()
        process.join()


def _quietly(work: Work) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception):
        work()


@contextmanager
def head_start(errands: Iterable[Work]) -> Iterator[None]:
    """The first workers within this come from a process that has run as many errands as it had time for."""
    ours, theirs = multiprocessing.Pipe()
    with beside(partial(_serve, errands, theirs, ours)) as process, ours:
        theirs.close()
        token = _LINE.set(ours)
        try:
            yield
        finally:
            _LINE.reset(token)
        if not ours.closed:  # No workers were needed.
            process.kill()


def _serve(errands: Iterable[Work], line: Connection, far_end: Connection) -> None:
    """It ends when the far end is closed, which it also is by the death of the command."""
    far_end.close()
    for errand in errands:
        if line.poll():
            break
        errand()
    with closing(workers.in_workers(*line.recv())) as outcomes:
        for outcome in outcomes:
            line.send(outcome)


def in_workers(
    tasks: Mapping[int, Task], judge: workers.Judge, count: int
) -> Generator[tuple[int, Outcome | None], None, None]:
    """As in `workers`."""
    left = dict(tasks)
    if line := _LINE.get():
        with suppress(*_BROKEN), line:
            line.send((left, judge, count))
            while left:
                position, outcome = line.recv()
                del left[position]
                yield position, outcome
    yield from workers.in_workers(left, judge, count)
