"""The audit of a folder: its statements, with the claims that state them, as a course."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fqi_verify.auditing import standings
from fqi_verify.auditing.outcomes import Audit, Outcome, Part, Standing
from fqi_verify.auditing.running import Progress
from fqi_verify.checking import Finding, Findings, Rejection, Settings, Sources, Task, check_tasks
from fqi_verify.checking.sources import readings
from fqi_verify.courses.course import AS_WRITTEN, Course
from fqi_verify.courses.results import Form, Result
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.language.loading.folders import course_at
from fqi_verify.texts.book import Book
from fqi_verify.texts.pages import Passage

UNPLACED = "Claims that name no statement"


@dataclass(frozen=True, repr=False, kw_only=True)
class FolderAudit(Audit):
    """`findings` has every claim, and what could not be understood. The exit status is that of `check`."""

    book: Book = field()
    findings: Findings
    passages: Sequence[Passage]
    strict: bool = False

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        unread, stated = defaultdict(list), defaultdict(list)
        for rejection in self.findings.rejections:
            unread[rejection.states].append(rejection.name or "")
        for finding in self.findings:
            stated[finding.claim.states].append(finding.name)
        names = ((self.book.references[passage], passage) for passage in self.passages)
        return tuple(
            Standing(
                name,
                _label(passage),
                self.book.chapters[passage],
                self.get(name),
                passage,
                (*stated[name], *unread[name]),
            )
            for name, passage in names
        )

    @cached_property
    def errors(self) -> tuple[Outcome, ...]:
        """The results that have `faults`, those with no repair first. One that is only open is none."""
        return tuple(sorted((o for o in self.outcomes if o.faults), key=lambda o: o.status == "corrected"))

    @property
    def unexpected(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.is_expected(strict=self.strict))

    def exit_status(self) -> int:
        return self.findings.exit_status(strict=self.strict)

    def claims(self) -> Iterator[tuple[Finding, dict[str, Any]]]:
        for finding in self.findings:
            form = {"form": _form(finding).form, "reading": AS_WRITTEN.name, "parts": []}
            yield finding, finding.json(strict=self.strict) | form

    def json(self) -> dict[str, Any]:
        errors = [rejection.json() for rejection in self.findings.rejections]
        statements = [standing.json() for standing in self.standings]
        return super().json() | {"statements": statements, "errors": errors, "notes": self.book.notes}

    def __repr__(self) -> str:
        return standings.table(self) if self.is_whole else standings.in_full(self)


def audit_folder(
    folder: Path | Sources,
    names: Sequence[str] = (),
    settings: Settings | None = None,
    *,
    strict: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> FolderAudit:
    """Judge the statements or claims that are named, or all. With a file for a folder, those of that file."""
    settings = settings or Settings()
    if isinstance(folder, Sources):
        sources, passages, is_part = folder, folder.folders[0].book.passages, False
    else:
        course, passages = course_at(folder, readings(settings.cache))
        sources, is_part = Sources([course], cache=settings.cache), not folder.is_dir()
    book, tasks = sources.folders[0].book, sources.tasks
    loose: set[str] = set()
    if names:
        passages, loose = _chosen(book, tasks, names)
    if names or is_part:
        wanted = {book.references[passage] for passage in passages}
        tasks = [x for x in tasks if x.name is None or x.name in loose or _states(x) in wanted]
    with closing(check_tasks(tasks, settings, jobs)) as pending:
        findings = Findings.of(list(progress(pending, len(tasks)) if progress else pending))
    outcomes = tuple(_outcomes(book, passages, findings))
    subject = " ".join(book.subject.split()) or os.path.basename(os.path.abspath(book.folder))
    text = Course(printable(subject), {outcome.name: outcome.result for outcome in outcomes})
    return FolderAudit(
        text,
        outcomes,
        settings.seed,
        settings.effort,
        not names,
        book=book,
        findings=findings,
        passages=passages,
        strict=strict,
    )


def _states(task: Task | Rejection) -> str:
    return task.states if isinstance(task, Rejection) else task.claim.states


def _chosen(
    book: Book, tasks: Sequence[Task | Rejection], names: Sequence[str]
) -> tuple[list[Passage], set[str]]:
    """The statements that the names pick, and the claims among them that belong to none."""
    claims = {task.name: _states(task) for task in tasks if task.name is not None}
    loose = {name for name in names if claims.get(name) == ""}
    chosen = set()
    for name in (name for name in names if name not in loose):
        try:
            chosen.add(book.passage(claims.get(name, name)))
        except ValueError as error:
            advice = suggestion(name, claims) * ("Did you mean" not in str(error))
            raise InputError(f"{printable(book.folder)}, {excerpt(name)}: {error}{advice}") from None
    return [passage for passage in book.passages if passage in chosen], loose


def _label(passage: Passage) -> str:
    """What a reader would call it: by its number, or else by its title, or else by its label."""
    kind = passage.kind.title()
    if passage.is_counted:
        return f"{kind} on line {passage.line}"
    if " " in passage.label and passage.label != passage.title:
        return passage.label
    if passage.title and not re.search(r"[$\\`*{~]", passage.title):
        return f"{kind} ({passage.title})"
    return f"{kind} {re.sub(r'^(?:thm|lem|prp|prop|cor|theorem|lemma)[-:_]', '', passage.label)}"


def _form(finding: Finding) -> Form:
    return Form("corrected" if finding.claim.corrects else "printed", AS_WRITTEN, finding.claim)


def _outcomes(book: Book, passages: Sequence[Passage], findings: Findings) -> Iterator[Outcome]:
    """One for each statement that has a claim, and then one for each other claim with its repairs."""
    stated = {book.references[passage]: passage for passage in passages}
    groups: dict[str, list[Finding]] = {name: [] for name in stated}
    named = {finding.name: finding for finding in reversed(findings.findings)}
    homes: dict[tuple[str, str], str] = {}
    for finding in findings:
        first = finding
        while first.claim.corrects in named:
            first = named[first.claim.corrects]
        is_taken = first.name in stated or named[first.name] is not first
        name = finding.claim.states or first.name + f" in {first.claim.origin.file}" * is_taken
        groups.setdefault(name, []).append(finding)
        homes[finding.claim.origin.file, finding.name] = name
    for name, group in groups.items():
        parts = tuple(Part(_form(finding), finding) for finding in group)
        if all(part.form.form != "printed" for part in parts):
            continue
        cites = dict.fromkeys(homes.get((file, x), name) for f in group for x, file in f.cites.items())
        passage = stated.get(name)
        result = Result(
            name,
            forms=tuple(part.form for part in parts),
            label=_label(passage) if passage else name,
            title=passage.title if passage else group[0].claim.title,
            chapter=book.chapters[passage] if passage else UNPLACED,
            passage=passage,
            is_own=True,
        )
        known = (x for x in cites if x != name and any(not f.claim.corrects for f in groups[x]))
        yield Outcome(result, parts, (), (AS_WRITTEN,), tuple(known))
