"""The audit of a folder in words: every statement with its standing, errors first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fqi_verify.auditing.outcomes import STATUSES, Outcome, Standing
from fqi_verify.checking.description import MARGIN, in_brief, mend_lines, one_line, under, wrapped

if TYPE_CHECKING:
    from fqi_verify.auditing.folders import FolderAudit

_WORST_FIRST = ("refuted", "corrected", "open", "partly", "proved", "unstated")
MAX_NAMES = 12


def table(audit: FolderAudit) -> str:
    counts = Counter(standing.status for standing in audit.standings)
    tally = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
    total = len(audit.standings)
    lines = [f"{audit.course.subject}, {total} statement{'s' * (total != 1)}{': ' * bool(total)}{tally}."]
    for status in (status for status in _WORST_FIRST if counts[status]):
        lines.append("")
        for standing in (x for x in audit.standings if x.status == status):
            lines.append(under(_heading(standing), _remarks(audit, standing)))
    if others := [part.finding for o in audit.outcomes if not o.result.passage for part in o.parts]:
        lines += ["", "Claims that name no statement:", *map(in_brief, others)]
    lines += ["", "`fqi-verify audit FOLDER LABEL` shows a statement, its claims and their evidence."]
    if counts["unstated"]:
        lines.append("`fqi-verify draft FOLDER` drafts a claim for each statement that has none.")
    return "\n".join(lines)


def _heading(standing: Standing) -> str:
    passage = standing.passage
    assert passage
    title = one_line(passage.title)[:60] * (passage.title != passage.label)
    return f"{standing.status:{MARGIN}}{standing.name}   {passage.file}:{passage.line}   {title}".rstrip()


def _remarks(audit: FolderAudit, standing: Standing) -> Iterator[str]:
    findings = [part.finding for part in standing.outcome.parts] if standing.outcome else []
    for finding in sorted(findings, key=lambda finding: bool(finding.claim.corrects)):
        claim = finding.claim
        gist = in_brief(finding)[MARGIN + len(one_line(finding.name)) :].strip()
        if claim.corrects:
            false = next((x.claim for x in findings if x.name == claim.corrects), claim)
            added = " and ".join(text for text in claim.assume if text not in false.assume)
            change = [f"assume {added}"] * bool(added) + [claim.show] * (claim.show != false.show)
            yield from wrapped(one_line(f"repair {finding.name}, {finding.verdict}: {'; '.join(change)}"))
        elif gist or finding.verdict != "proved":
            gist = gist.partition("; repaired by")[0]
            yield from wrapped(f"{finding.name} is {finding.verdict}: {gist}".rstrip(": "))
        yield from mend_lines(finding)
        if claim.partial:
            yield from wrapped(one_line(f"{finding.name} leaves out: {claim.partial}"))
    for name in (name for name in standing.claims if all(name != x.name for x in findings)):
        yield f"{one_line(name)} was not checked, because of an error in the input"
    if standing.outcome and standing.outcome.faults:
        yield from wrapped(_consequences(audit, standing.outcome))


def _consequences(audit: FolderAudit, outcome: Outcome) -> str:
    if not (dependents := audit.dependents(outcome.name)):
        return f"nothing{' in this file' * (len(audit.passages) < len(audit.book.passages))} rests on it"
    dependents = tuple(sorted(dependents, key=lambda other: other.stands))
    more = f", and {len(dependents) - MAX_NAMES} more" * bool(dependents[MAX_NAMES:])
    return f"used by {', '.join(f'{o.name} ({o.status})' for o in dependents[:MAX_NAMES])}{more}"


def in_full(audit: FolderAudit) -> str:
    blocks = []
    for standing in audit.standings:
        assert standing.passage
        blocks.append(under(_heading(standing), (f"| {x}" for x in standing.passage.body.split("\n"))))
        blocks += (repr(part.finding) for part in standing.outcome.parts) if standing.outcome else ()
    blocks += (repr(part.finding) for o in audit.outcomes if not o.result.passage for part in o.parts)
    return "\n\n".join(blocks)
