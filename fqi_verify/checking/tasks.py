"""What there is to check: each claim, with the claims that it may cite."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase

from fqi_verify.checking.findings import Rejection
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.language import Claim
from fqi_verify.language.loading.claim_files import MAX_REPAIRS

FIRST_LOOK = 0.1


@dataclass(frozen=True, eq=False)
class Task:
    """A claim to judge. Tasks compare by identity, and a process proves each at most once.

    `lemmas` are the claims that `using` may name. `witnesses`, in their JSON form, are replayed before any
    search. `search` scales every search, and `first_look` is the part of a full one that comes before the
    prover; without `steps_first_look`, that is on the conclusion only. `proof_effort` scales the prover's
    work on the conclusion. `repairs` are the tasks whose claims correct this one. `evidence` is what an
    earlier search found, to be checked again: see `recalling`.
    """

    claim: Claim
    lemmas: Mapping[str, Task | Rejection] = field(default_factory=dict, repr=False)
    _: KW_ONLY
    witnesses: Sequence[Mapping[str, object]] = ()
    first_look: float = FIRST_LOOK
    search: float = 1.0
    steps_first_look: bool = True
    proof_effort: float = 1.0
    evidence: str = field(default="", repr=False)
    repairs: list[Task] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.claim.name


Lemmas = Mapping[str, Task | Rejection]


def in_order(claims: Iterable[Claim | Rejection], imported: Lemmas | None = None) -> list[Task | Rejection]:
    """A task for each claim, in which it may cite those before it, and the `imported` that none hides."""
    earlier: dict[str, tuple[int, Task | Rejection]] = {}
    tasks: list[Task | Rejection] = []
    for claim in claims:
        if isinstance(claim, Rejection):
            task: Task | Rejection = claim
        else:
            task = Task(claim, _Earlier(earlier, len(tasks), imported or {}))
        if task.name is not None:
            earlier.setdefault(task.name, (len(tasks), task))
        tasks.append(task)
    return tasks


@dataclass(frozen=True, eq=False)
class _Earlier(Mapping[str, Task | Rejection]):
    """The claims before a position, as a view: a copy for each claim would take quadratic space."""

    own: Mapping[str, tuple[int, Task | Rejection]]
    position: int
    imported: Lemmas

    def __getitem__(self, name: str) -> Task | Rejection:
        is_earlier = name in self.own and self.own[name][0] < self.position
        return self.own[name][1] if is_earlier else self.imported[name]

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, {**self.imported, **self.own})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def with_repairs(tasks: Sequence[Task | Rejection], named: Lemmas) -> Iterator[Task | Rejection]:
    """Tell each of `named` which of the tasks correct it. One that can correct none is rejected."""
    for task in tasks:
        try:
            if isinstance(task, Task) and isinstance(false := _corrected(task.claim, named), Task):
                false.repairs.append(task)
            yield task
        except InputError as error:
            assert isinstance(task, Task)
            yield Rejection(task.name, str(error), task.claim.origin.file, states=task.claim.states)


def _corrected(claim: Claim, named: Lemmas) -> Task | Rejection | None:
    if not claim.corrects:
        return None
    if claim.corrects not in named:
        cause = f"there is no claim {excerpt(claim.corrects)}.{suggestion(claim.corrects, named)}"
        raise claim.error("corrects", cause)
    chain = [claim]
    while chain[-1].corrects and isinstance(false := named.get(chain[-1].corrects), Task):
        if any(false.claim is each for each in chain):
            raise claim.error("corrects", cycle(chain[-1], "corrects", false.claim))
        if len(chain) > MAX_REPAIRS:
            raise claim.error("corrects", f"more than the limit of {MAX_REPAIRS} repairs of repairs.")
        chain.append(false.claim)
    return named[claim.corrects]


def cycle(claim: Claim, verb: str, other: Claim) -> str:
    first, second = (f"{x.name} ({x.origin.file}, line {x.origin.line})" for x in (claim, other))
    return printable(f"this is a cycle: {first} {verb} {second}, which leads back to it.")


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
