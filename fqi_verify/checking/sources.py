"""The tasks in the files and folders that a user names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os import PathLike, fspath
from os.path import isdir, realpath
from pathlib import Path
from typing import TYPE_CHECKING

from fqi_verify.checking.cache import Cache
from fqi_verify.checking.citing import cited
from fqi_verify.checking.findings import Rejection
from fqi_verify.checking.tasks import Lemmas, Task, cycle, in_order, with_repairs
from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, excerpt
from fqi_verify.language import Claim
from fqi_verify.language.loading.claim_files import ClaimFile, Files
from fqi_verify.language.loading.readings import Memory
from fqi_verify.settings import Settings

if TYPE_CHECKING:
    from fqi_verify.language.loading.folders import Folder


def read_tasks(
    paths: Iterable[FilePath], lemmas: Sequence[Claim] = (), *, cache: bool = False
) -> list[Task | Rejection]:
    return Sources(paths, lemmas, cache=cache).tasks


def readings(cache: bool) -> Memory:
    """The user's cache, for what the LaTeX of a claim was read as."""
    earlier = Cache(Settings(cache=cache))
    return lambda subject, read: earlier.value(subject, read, keep_if=bool)


class Sources:
    """What cannot be read, be it a claim or a file, hides none of the rest. Each folder is one course."""

    def __init__(
        self, paths: Iterable[FilePath | Folder], lemmas: Sequence[Claim] = (), *, cache: bool = False
    ) -> None:
        self._memory = readings(cache)
        self.tasks: list[Task | Rejection] = []
        self.folders: list[Folder] = []
        self._lemmas, self._files, self._linked = lemmas, Files(), lru_cache(None)(self._link)
        distinct: dict[object, FilePath | Folder] = {}
        for path in paths:
            distinct.setdefault(realpath(path) if isinstance(path, str | PathLike) else path, path)
        members: set[str] = set()
        for key, path in sorted(distinct.items(), key=lambda item: not _is_folder(item[1])):
            try:
                if _is_folder(path):
                    self.folders.append(folder := self._opened(path))
                    self.tasks += self._of_folder(folder)
                    members.update(folder.book.texts)
                elif key not in members and isinstance(path, str | PathLike):
                    self.tasks += self._linked(self._files.read(path))[0]
            except InputError as error:
                self.tasks.append(
                    Rejection(None, str(error), fspath(path) if isinstance(path, str | PathLike) else "")
                )
        self._named = [key for key in distinct if isinstance(key, str)]

    @property
    def files(self) -> list[str]:
        """The real path of all that was named, imported or read, but for earlier reports."""
        texts = (
            path for folder in self.folders for path, text in folder.book.texts.items() if text is not None
        )
        imported = (path for folder in self.folders for path in folder.files.wanted)
        return [*self._named, *self._files.wanted, *texts, *imported]

    @property
    def notes(self) -> list[str]:
        return [note for folder in self.folders for note in folder.book.notes]

    def _opened(self, path: FilePath | Folder) -> Folder:
        from fqi_verify.language.loading.folders import (
            Folder,
        )  # with the readers of notes, which a file never needs

        return path if isinstance(path, Folder) else Folder(Path(path), memory=self._memory)

    def _link(self, file: ClaimFile) -> tuple[list[Task | Rejection], Lemmas]:
        """The tasks of a file on its own, and what a file that imports it may cite."""
        imported = self._imported(file, file.imports)
        own = [_entry(entry, file) for entry in file.entries(memory=self._memory)]
        tasks = in_order([*self._lemmas, *own], imported)[len(self._lemmas) :]
        named = imported | {task.name: task for task in reversed(tasks) if task.name is not None}
        return list(with_repairs(tasks, named)), named

    def _imported(self, file: ClaimFile, others: Iterable[ClaimFile]) -> dict[str, Task | Rejection]:
        imported: dict[str, Task | Rejection] = {}
        for name, task in (item for other in others for item in self._linked(other)[1].items()):
            if imported.setdefault(name, task) is not task:
                imported[name] = Rejection(
                    name, f"two imported files have a claim {excerpt(name)}.", file.name
                )
        return imported

    def _of_folder(self, folder: Folder) -> list[Task | Rejection]:
        named: dict[str, Task | Rejection] = {}
        given = {task.name or "": task for task in reversed(in_order(self._lemmas))}
        tasks: list[Task | Rejection] = [Rejection(None, str(fault)) for fault in folder.faults]
        for file, entries in folder.entries.items():
            outside = given | self._imported(file, (x for x in file.imports if x not in folder.entries))
            for entry in (_entry(each, file) for each in entries):
                task = Task(entry, _Others(entry.name, named, outside)) if isinstance(entry, Claim) else entry
                tasks.append(task)
                if task.name is not None:
                    named.setdefault(task.name, task)
        cyclic = dict(_cyclic([task for task in tasks if isinstance(task, Task)]))
        named.update({task.name: fault for task, fault in cyclic.items()})
        return list(with_repairs([cyclic.get(x, x) if isinstance(x, Task) else x for x in tasks], named))


def _is_folder(path: FilePath | Folder) -> bool:
    return not isinstance(path, str | PathLike) or isdir(path)


def _entry(entry: Claim | InputError, file: ClaimFile) -> Claim | Rejection:
    if isinstance(entry, InputError):
        return Rejection(entry.name, str(entry), file.name, states=entry.states)
    return entry


class _Others(Mapping[str, Task | Rejection]):
    """What a claim of a folder may cite, as a view. Its own name is left for a result of the library."""

    def __init__(self, name: str, inside: Lemmas, outside: Lemmas) -> None:
        self._name, self._inside, self._outside = name, inside, outside

    def __getitem__(self, name: str) -> Task | Rejection:
        return (self._inside if name != self._name and name in self._inside else self._outside)[name]

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, {**self._outside, **self._inside})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _cyclic(tasks: Sequence[Task]) -> Iterator[tuple[Task, Rejection]]:
    """A task of each cycle of `using`. There is no recursion, as a chain may be as long as the course."""
    is_open: dict[Task, bool] = {}
    pending = [(task, False) for task in reversed(tasks)]
    while pending:
        task, is_done = pending.pop()
        if is_done or task in is_open:
            is_open[task] &= not is_done
            continue
        is_open[task] = True
        lemmas = [lemma for lemma in cited(task).values() if isinstance(lemma, Task)]
        pending.append((task, True))
        if back := next(filter(is_open.get, lemmas), None):
            error = task.claim.error("using", cycle(task.claim, "uses", back.claim))
            yield task, Rejection(task.name, str(error), task.claim.origin.file, states=task.claim.states)
        else:
            pending += [(lemma, False) for lemma in lemmas]
