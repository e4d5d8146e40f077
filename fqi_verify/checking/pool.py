"""Judge several claims at once: each from the cache, in this process or in a worker."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from fqi_verify import garbage
from fqi_verify.checking.cache import Cache
from fqi_verify.checking.citing import cited
from fqi_verify.checking.findings import Finding, Outcome, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError, bug_report
from fqi_verify.files import printable
from fqi_verify.settings import Settings, processes

Early = Callable[[Finding], None] | None

_DIED = "internal error: the process that checked it died. It may have run out of memory."


def check_tasks(
    tasks: Sequence[Task | Rejection], settings: Settings, jobs: int | None = 1, cache: Cache | None = None
) -> Generator[Outcome, None, None]:
    """The outcome of each task, in order. `jobs` is the number of processes; None is one for each core.

    No outcome depends on that number. Closing the generator, or an interrupt, ends every worker at once.
    The repairs of a claim are judged with it, as they decide whether it is expected to be false.
    """
    with closing(as_ready(tasks, settings, jobs, cache, ordered=True)) as pending:
        yield from (outcome for _, outcome in pending)


def as_ready(
    tasks: Sequence[Task | Rejection],
    settings: Settings,
    jobs: int | None = 1,
    cache: Cache | None = None,
    *,
    ordered: bool = False,
    early: Early = None,
) -> Generator[tuple[int, Outcome], None, None]:
    """The same with their positions, each as soon as it is known, and if `ordered` those before it too.

    `early` gets each refutation that is found in this process, before its repair is sought.
    """
    ready: dict[int, Outcome] = {}
    due = 0
    with closing(_outcomes(tasks, settings, jobs, cache or Cache(settings), early)) as pending:
        for position, outcome in pending:
            ready[position if ordered else due] = outcome
            while due in ready:
                yield due if ordered else position, ready.pop(due)
                due += 1


def _outcomes(
    tasks: Sequence[Task | Rejection], settings: Settings, jobs: int | None, cache: Cache, early: Early
) -> Generator[tuple[int, Outcome], None, None]:
    repairs = {task: _repairs(task) for task in tasks if isinstance(task, Task)}
    outcomes: dict[Task, Outcome] = {}
    waiting: dict[int, Task] = {}
    for position, task in enumerate(dict.fromkeys(x for own in repairs for x in (own, *repairs[own]))):
        if finding := cache.finding(task):
            outcomes[task] = finding
        else:
            waiting[position] = task
    blocked: defaultdict[Task, list[int]] = defaultdict(list)

    def completed(positions: Iterable[int]) -> Iterator[tuple[int, Outcome]]:
        for i in positions:
            if isinstance(each := tasks[i], Rejection):
                yield i, each
            elif needed := next((x for x in (each, *repairs[each]) if x not in outcomes), None):
                blocked[needed].append(i)
            else:
                yield i, _linked(each, outcomes[each], [outcomes[x] for x in repairs[each]])

    yield from completed(range(len(tasks)))
    with closing(_judged(waiting, settings, jobs, early)) as finished, cache.in_batches():
        for i, outcome in finished:
            outcomes[waiting[i]] = outcome or _failure(waiting[i], _DIED)
            if isinstance(outcome, Finding):
                cache.keep(waiting[i], outcome)
            yield from completed(blocked.pop(waiting[i], ()))


def _linked(task: Task, outcome: Outcome, repairs: Sequence[Outcome]) -> Outcome:
    if isinstance(outcome, Rejection):
        return outcome
    proved = tuple(x.name for x in repairs if isinstance(x, Finding) and x.verdict == "proved")
    files = {name: x.claim.origin.file for name, x in cited(task).items() if isinstance(x, Task)}
    return replace(outcome, cites=files, repairs=proved)


def _repairs(task: Task) -> list[Task]:
    """With the repairs of those, since a first attempt at one may be false too."""
    found = list(task.repairs)
    for repair in found:
        found += repair.repairs
    return found


def _judged(
    tasks: Mapping[int, Task], settings: Settings, jobs: int | None, early: Early
) -> Generator[tuple[int, Outcome | None], None, None]:
    count = min(processes(jobs), len(tasks))
    if count < 2:
        return ((i, _outcome(task, settings, early)) for i, task in tasks.items())
    from fqi_verify.checking.head_start import in_workers

    return in_workers(tasks, partial(_outcome, settings=settings), count)


def _outcome(task: Task, settings: Settings, early: Early = None) -> Outcome:
    garbage.before_claim(will_search=not task.evidence)
    try:
        finding = judge(task, settings, early)
        str(finding)  # A finding that cannot be shown would otherwise end the whole run.
    except InputError as error:
        return Rejection(task.name, str(error), task.claim.origin.file, states=task.claim.states)
    except Exception as error:
        return _failure(task, bug_report(error))
    return finding


def _failure(task: Task, cause: str) -> Rejection:
    origin = task.claim.origin
    message = printable(f"{origin.place(task.name)}: {cause}")
    return Rejection(task.name, message, origin.file, internal=True, states=task.claim.states)
