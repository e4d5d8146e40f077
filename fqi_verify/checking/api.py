"""`check`, for Python and notebooks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, overload

from fqi_verify.checking.cache import Cache
from fqi_verify.checking.findings import Finding, Findings, Rejection
from fqi_verify.checking.judging import judge
from fqi_verify.checking.pool import check_tasks
from fqi_verify.checking.sources import read_tasks
from fqi_verify.checking.tasks import Task, in_order, with_repairs
from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, excerpt
from fqi_verify.language import Claim
from fqi_verify.settings import Settings


@overload
def check(
    claims: Claim,
    /,
    *,
    seed: int = ...,
    effort: float = ...,
    lemmas: Iterable[Claim] = ...,
    witnesses: Iterable[Mapping[str, object]] = ...,
    certify: bool = ...,
    cache: bool = ...,
    suggest: bool = ...,
) -> Finding: ...
@overload
def check(
    claims: FilePath | Iterable[Claim],
    /,
    *,
    seed: int = ...,
    effort: float = ...,
    lemmas: Iterable[Claim] = ...,
    certify: bool = ...,
    cache: bool = ...,
    suggest: bool = ...,
    jobs: int | None = ...,
) -> Findings: ...
def check(
    claims: Claim | FilePath | Iterable[Claim],
    /,
    *,
    seed: int = 0,
    effort: float = 1.0,
    lemmas: Iterable[Claim] = (),
    witnesses: Iterable[Mapping[str, object]] = (),
    certify: bool = False,
    cache: bool = True,
    suggest: bool = False,
    jobs: int | None = 1,
) -> Finding | Findings:
    """Prove or refute a claim, several claims, or those of a file or a folder.

    One claim gives a `Finding`, or raises `InputError`. Several give `Findings`, which lists those that could
    not be understood under `rejections`. `using` may name earlier claims and `lemmas`. `witnesses`, in their
    JSON form, are tried before any search. `jobs` is the number of processes, or None for one for each core.
    Without `cache`, no finding of an earlier run is used, and none is kept. `suggest` asks for `hints`.
    """
    settings, known, tried = (
        Settings(seed, effort, certify, cache, suggest),
        _claims(lemmas),
        tuple(witnesses),
    )
    if isinstance(claims, Claim):
        task, earlier = replace(task_after(known, claims), witnesses=tried), Cache(settings)
        if (finding := earlier.finding(task)) is None:
            finding = judge(task, settings)
            earlier.keep(task, finding)
        return finding
    if tried:
        raise InputError("witnesses: a witness belongs to one claim, so check that claim alone.")
    if isinstance(claims, str | PathLike):
        tasks = read_tasks([claims], known, cache=cache)
        if len(tasks) == 1 and isinstance(tasks[0], Rejection) and tasks[0].name is None:
            raise InputError(tasks[0].message)
    else:
        every = in_order([*known, *_claims(claims)])
        tasks = list(with_repairs(every[len(known) :], {x.name or "": x for x in reversed(every)}))
    return Findings.of(list(check_tasks(tasks, settings, jobs)))


def task_after(lemmas: Iterable[Claim], claim: Claim) -> Task:
    """The task of a claim that may cite `lemmas`. If it is one of them, it may cite those before it."""
    known = _claims(lemmas)
    task = in_order([*known[: known.index(claim) if claim in known else None], claim])[-1]
    assert isinstance(task, Task)
    return task


def _claims(given: object) -> list[Claim]:
    entries: list[Any] = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for entry in entries:
        if not isinstance(entry, Claim):
            raise InputError(f'expected a claim, such as Claim(show="gamma < 1"), not {excerpt(entry)}.')
    return entries
