"""What there is to check: each claim, with the claims that it may cite."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from os import fspath
from os.path import realpath

from fqi_verify.checking.findings import Rejection
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import FilePath, excerpt, printable
from fqi_verify.language import Claim
from fqi_verify.language.claim_files import ClaimFile, Files

FIRST_LOOK = 0.1


@dataclass(frozen=True, eq=False)
class Task:
    """A claim to judge. Tasks compare by identity, and a process proves each at most once.

    `lemmas` are the claims that `using` may name. `witnesses`, in their JSON form, are replayed before any
    search. `search` scales every search, and `first_look` is the part of a full one that comes before the
    prover; without `steps_first_look`, that is on the conclusion only. `proof_effort` scales the prover's
    work on the conclusion.
    """

    claim: Claim
    lemmas: Mapping[str, Task | Rejection] = field(default_factory=dict, repr=False)
    _: KW_ONLY
    witnesses: Sequence[Mapping[str, object]] = ()
    first_look: float = FIRST_LOOK
    search: float = 1.0
    steps_first_look: bool = True
    proof_effort: float = 1.0

    @property
    def name(self) -> str:
        return self.claim.name


Lemmas = Mapping[str, Task | Rejection]


def in_order(claims: Iterable[Claim | Rejection], imported: Lemmas | None = None) -> list[Task | Rejection]:
    """A task for each claim, in which it may cite those before it, and the `imported` that none hides."""
    earlier: dict[str, Task | Rejection] = {}
    tasks: list[Task | Rejection] = []
    for claim in claims:
        if isinstance(claim, Rejection):
            task: Task | Rejection = claim
        else:
            task = Task(claim, {**(imported or {}), **earlier} if claim.hints else {})
        tasks.append(task)
        if task.name is not None:
            earlier.setdefault(task.name, task)
    return tasks


def read_tasks(paths: Iterable[FilePath], lemmas: Sequence[Claim] = ()) -> list[Task | Rejection]:
    """The claims of some files. What cannot be read, be it a claim or a file, hides none of the rest."""
    distinct: dict[str, FilePath] = {}
    for path in paths:
        distinct.setdefault(realpath(path), path)

    @cache
    def linked(file: ClaimFile) -> tuple[list[Task | Rejection], Lemmas]:
        """The tasks of a file, and what a file that imports it may cite."""
        imported: dict[str, Task | Rejection] = {}
        for name, task in (item for other in file.imports for item in linked(other)[1].items()):
            if imported.setdefault(name, task) is not task:
                imported[name] = Rejection(
                    name, f"two imported files have a claim {excerpt(name)}.", file.name
                )
        own = [Rejection(x.name, str(x), file.name) if isinstance(x, InputError) else x for x in file.entries]
        tasks = in_order([*lemmas, *own], imported)[len(lemmas) :]
        return tasks, imported | {task.name: task for task in reversed(tasks) if task.name is not None}

    files = Files()
    found: list[Task | Rejection] = []
    for path in distinct.values():
        try:
            found += linked(files.read(path))[0]
        except InputError as error:
            found.append(Rejection(None, str(error), fspath(path)))
    return found


def select(tasks: Sequence[Task | Rejection], patterns: Sequence[str]) -> list[Task | Rejection]:
    """The tasks that a name or a wildcard picks. A fault with no name stays, as it may hide one of them."""
    names = [task.name for task in tasks if task.name is not None]
    chosen: set[str | None] = {None}
    for pattern in patterns:
        matches = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not matches and len(names) == len(tasks):
            listed = printable(", ".join(names[:20]) + (", ..." if names[20:] else ""))
            advice = suggestion(pattern, names) or f" The claims are {listed}."
            raise InputError(f"there is no claim {excerpt(pattern)}.{advice}")
        chosen.update(matches)
    return [task for task in tasks if task.name in chosen]
