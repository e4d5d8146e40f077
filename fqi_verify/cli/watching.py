"""`check --watch`: check again on each save, and show what has changed."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from os.path import dirname, isdir, realpath
from pathlib import Path

from fqi_verify import checking, garbage
from fqi_verify.checking import description
from fqi_verify.checking.cache import Cache
from fqi_verify.checking.findings import Finding, Outcome
from fqi_verify.errors import InputError
from fqi_verify.report import terminal

QUIET = 100  # milliseconds without a change, since an editor saves in several steps
LOOK = 500  # milliseconds after which the files are looked at again, once watching has begun


def watch(
    paths: Sequence[Path],
    names: Sequence[str],
    settings: checking.Settings,
    jobs: int | None,
    show: Callable[[Outcome], None],
) -> None:
    """It ends only on an interrupt."""
    garbage.before_long_run()
    recent: dict[str, Finding] = {}
    shown: dict[object, Outcome] | None = None
    sources = checking.Sources(paths, cache=settings.cache)
    if not any(map(isdir, _folders(paths, sources))):
        raise InputError("--watch: there is no such folder to watch.")
    while True:
        folders, is_watching = _folders(paths, sources), True
        with closing(_saves(folders, is_recursive=any(map(isdir, paths)))) as saves:
            while is_watching and _folders(paths, sources) == folders:
                try:
                    tasks = checking.select(sources.tasks, names) if names else sources.tasks
                except InputError as error:
                    tasks = [checking.Rejection(None, str(error))]
                with closing(checking.check_tasks(tasks, settings, jobs, Cache(settings, recent))) as pending:
                    shown = _show_changes(terminal.progress(pending, len(tasks), "checking"), shown, show)
                is_watching = next(saves, False)
                sources = checking.Sources(paths, cache=settings.cache)


def _show_changes(
    outcomes: Iterable[Outcome], before: dict[object, Outcome] | None, show: Callable[[Outcome], None]
) -> dict[object, Outcome]:
    now: dict[object, Outcome] = {}
    for outcome in outcomes:
        key = (outcome.claim.origin.file, outcome.name) if isinstance(outcome, Finding) else outcome
        now[key] = outcome
        if (before or {}).get(key) != outcome:
            show(outcome)
    if now != before:
        summary = description.summary(checking.Findings.of(list(now.values())))
        terminal.show(f"{summary}. Watching for changes; Ctrl-C stops.")
    return now


def _folders(paths: Sequence[Path], sources: checking.Sources) -> set[str]:
    """An editor may replace a file to save it, so it is the folder that is watched."""
    folders = {dirname(file) for file in sources.files if not isdir(file)}
    return folders | {realpath(path) for path in paths}


def _saves(folders: set[str], *, is_recursive: bool) -> Generator[bool, None, None]:
    """The first comes once watching has begun, so that a save during the first check is not missed.

    They end when one of the folders comes, goes or is replaced, as by a checkout, which needs a new watch.
    """
    from watchfiles import watch as changes

    present = set(filter(isdir, folders))
    found = changes(*present, step=QUIET, rust_timeout=LOOK, yield_on_timeout=True, recursive=is_recursive)
    with suppress(FileNotFoundError), closing(found):
        for i, changed in enumerate(found):
            if present != set(filter(isdir, folders)) or any(path in present for _, path in changed):
                return
            if changed or not i:
                yield True
