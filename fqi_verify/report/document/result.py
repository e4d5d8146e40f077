"""One result of a course: its forms side by side, and the evidence on each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from zlib import crc32

from fqi_verify.auditing import Audit, Entry, Outcome, Part
from fqi_verify.auditing.outcomes import Standing
from fqi_verify.checking import Finding
from fqi_verify.courses.results import Reading
from fqi_verify.language import Claim
from fqi_verify.language.latex import Notation
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document import evidence
from fqi_verify.report.document.claims import gist
from fqi_verify.report.document.prose import expression, prose
from fqi_verify.report.document.quotes import quotation, typeset
from fqi_verify.report.document.statement import formula, statement
from fqi_verify.texts.pages import Passage

MAX_LINKS = 12

_TITLES = {"printed": "As printed", "corrected": "Corrected", "sharpened": "Sharpened"}


def label(outcome: Outcome) -> str:
    given = outcome.result.label or outcome.name
    return f"Display {given}" if given.startswith("(") else given


def anchor(of: Outcome | Standing) -> str:
    """A user's name may hold any character, or be that of a section of the report."""
    if not (
        of.result.is_own
        if isinstance(of, Outcome)
        else of.passage or (of.outcome and of.outcome.result.is_own)
    ):
        return of.name
    slug = "-".join(re.findall(r"[a-z0-9_]+", of.name.lower()))[:60]
    return f"s-{slug}" + f"--{crc32(of.name.encode(errors='replace')):x}" * (slug != of.name)


def link(outcome: Outcome) -> b.Link:
    return b.Link(anchor(outcome), label(outcome))


def links(outcomes: Sequence[Outcome]) -> b.Text:
    rest = [f"{len(outcomes) - MAX_LINKS} more"] * bool(outcomes[MAX_LINKS:])
    return b.joined([*map(link, outcomes[:MAX_LINKS]), *rest])


def badge(outcome: Outcome) -> b.Badge:
    """The verdict on the printed form, in the first reading in which it is not proved.

    A user's statement has its status, since each of its claims has a verdict of its own.
    """
    if outcome.result.is_own:
        return b.Badge(outcome.status)
    entry = (*outcome.failures, outcome.printed)[0]
    return b.Badge(entry.verdict, entry.verdict + f" if {entry.reading.name}" * (not entry.is_headline))


def caveats(parts: Sequence[Part]) -> list[b.Block]:
    return [
        b.Paragraph([b.Code(finding.name), f" is {finding.verdict}, {finding.caveat}."], "warning")
        for finding in (part.finding for part in parts)
        if finding.caveat
    ]


def flaw_and_repair(outcome: Outcome) -> tuple[b.Text, b.Text]:
    flaw = outcome.result.flaw
    if outcome.result.is_own:
        faults = [x for x in outcome.faults if not x.claim.corrects] or outcome.faults
        named: b.Text = [
            [f"{x.name}: " * bool(faults[1:]), gist(replace(x, repairs=())), " "] for x in faults
        ]
        return named, [[_repair(outcome, finding), " "] for finding in faults]
    if not (flaw and outcome.failures):
        return "", ""
    return prose(flaw.what), prose("; or ".join(outcome.repairs))


def _repair(outcome: Outcome, false: Finding) -> b.Text:
    """What the first proved repair assumes beyond the claim, and what it concludes in its place."""
    claim = next((p.finding.claim for p in outcome.parts if p.finding.name in false.repairs), None)
    if claim is None:
        return "None is proved." * bool(false.witness)
    notation = Notation(claim)
    added = [formula(notation, text) for text in claim.assume if text not in false.claim.assume]
    shown = [formula(notation, claim.show, false.claim.show)] * (claim.show != false.claim.show)
    return [["Assume ", b.joined(added), ". "] * bool(added), shown] if added or shown else b.Code(claim.name)


def consequences(audit: Audit, outcome: Outcome) -> b.Text:
    """What rests on an error, and whether its repair reaches that far."""
    dependents = audit.dependents(outcome.name)
    if not dependents:
        return "Nothing."
    fallen = [other for other in dependents if not other.stands]
    after = " without the error" if outcome.result.is_own else " after the repair"
    return [links(dependents), [". Not proved: ", links(fallen), "."] if fallen else f": proved{after}."]


def unstated_section(audit: Audit, standing: Standing) -> b.Section:
    assert standing.passage
    about = b.Paragraph([b.Code(standing.name), f" · {_place(audit, standing.passage)}"], "note")
    title = [_title(audit, standing.label, standing.passage), " ", b.Badge(standing.status)]
    return b.Section(anchor(standing), title, [about, quotation(standing.passage, audit.book)])


def _place(audit: Audit, passage: Passage) -> str:
    """A report is published, so it says nothing of where the folder lies."""
    return f"{audit.book.relative(passage.file) if audit.book else passage.file}, line {passage.line}"


def _title(audit: Audit, label: str, passage: Passage) -> b.Text:
    name = typeset(passage.title, passage, audit.book)
    if passage.title and (passage.title == passage.label or label != passage.label):
        return [f"{passage.kind.title()}: ", name]
    return [label, ": " * bool(passage.title), name]


def result_section(audit: Audit, outcome: Outcome) -> b.Section:
    result = outcome.result
    reading = (*outcome.failures, outcome.printed)[0].reading
    shown = _in_reading(outcome, reading)
    uses = [link(audit[name]) for name in audit.uses(outcome.name)]
    where = _place(audit, result.passage) if result.passage else outcome.where
    about: list[b.Text] = [
        b.Code(result.name),
        f" · {where}" * bool(where),
        *[[" · rests on ", b.joined(uses)]] * bool(uses),
    ]
    flaw, repair = ("", "") if result.is_own else flaw_and_repair(outcome)
    quoted = [quotation(result.passage, audit.book)] if result.passage else []
    panels = [b.Panel(b.Strong("The text"), quoted)] * bool(quoted) + [
        _panel(outcome, x, shown) for x in shown
    ]
    words = [[flaw, " ", b.Strong("Repair:"), " ", repair, "."]] * bool(flaw) + [prose(result.note)] * bool(
        result.note
    )
    blocks = [
        b.Paragraph(about, "note"),
        *[b.Paragraph([[part, " "] for part in words])] * bool(words),
        # A claim stands beside the text, unless it has a repair to stand beside.
        *([*quoted, b.Panels(panels[len(quoted) :])] if shown[1:] else [b.Panels(panels)]),
        *caveats(outcome.parts),
        *_readings(outcome),
        *(block for entry in shown[: None if result.is_own else 1] for block in _refutations(outcome, entry)),
        *(block for entry in shown for block in _steps(outcome, entry)),
        *_other_readings(outcome, shown),
    ]
    if result.derivation:
        lines = [b.Paragraph([prose(x.caption), ": ", expression(x.math, True)]) for x in result.derivation]
        # For an error with no witness to show, the derivation is the evidence.
        is_evidence = bool(outcome.failures) and not shown[0].deciding.witness
        blocks.append(b.Details("Derivation, by sympy", lines, unfolded=is_evidence))
    searched = [entry for entry in shown if evidence.search(entry.deciding)]
    if searched and not result.is_own:
        form = f"{_TITLES[searched[0].form]}: " * (len(shown) > 1)
        blocks.append(b.Paragraph(form + evidence.search(searched[0].deciding), "note"))
    name = result.title if result.is_own else prose(result.title)
    title: b.Text = [label(outcome), ": " * bool(result.title), name]
    title = _title(audit, result.label, result.passage) if result.passage else title
    return b.Section(anchor(outcome), [title, " ", badge(outcome)], blocks)


def _refutations(outcome: Outcome, entry: Entry) -> Iterator[b.Block]:
    for i, part in enumerate(entry.parts, 1):
        which = (
            f" to {part.finding.name}" if outcome.result.is_own else f" to part {i}" * bool(entry.parts[1:])
        )
        yield from evidence.refutation(part.finding, f"Counterexample{which}")


def _in_reading(outcome: Outcome, reading: Reading) -> list[Entry]:
    """One entry for each form: that of `reading`, or else the first."""
    entries = sorted(outcome.all_entries, key=lambda entry: entry.reading != reading)
    return [found[0] for form in _TITLES if (found := [entry for entry in entries if entry.form == form])]


def _claims(entry: Entry) -> list[Claim]:
    return [part.finding.claim for part in entry.parts]


def _panel(outcome: Outcome, entry: Entry, row: Sequence[Entry]) -> b.Panel:
    """The printed form is marked against the next, and each later form against the one before it."""
    place, claims = row.index(entry), _claims(entry)
    if place:
        others = {claim: _nearest(claim, row[place - 1]) for claim in claims}
    else:
        others = {_nearest(later, entry): later for after in row[1:2] for later in reversed(_claims(after))}
    blocks: list[b.Block] = []
    is_mixed = any(part.finding.verdict != entry.verdict for part in entry.parts)
    # A third panel stands below the others, so it need not repeat what they say.
    first = others[claims[0]] if place > 1 else None
    for i, (part, before) in enumerate(zip(entry.parts, [first, *claims], strict=False), 1):
        if outcome.result.is_own:
            before = None
            blocks.append(b.Paragraph(_about(part.finding, is_mixed), "note"))
        elif len(claims) > 1:
            blocks.append(b.Paragraph([f"Part {i} ", *[b.Badge(part.finding.verdict)] * is_mixed], "note"))
        claim = part.finding.claim
        blocks.append(statement(claim, part.finding.scope, others.get(claim), before))
    reading = f", in the {entry.reading.name} reading" * (not entry.is_headline)
    form = "As understood" if outcome.result.is_own and not place else _TITLES[entry.form]
    title: b.Text = [b.Strong(form + reading), " ", b.Badge(entry.verdict)]
    return b.Panel(title if len(row) > 1 or reading or outcome.result.is_own else "", blocks, entry.verdict)


def _about(finding: Finding, with_verdict: bool) -> b.Text:
    """What a reader must know before a user's claim: its name, and how it falls short of the statement."""
    claim = finding.claim
    remarks = {
        "leaves out": claim.partial,
        "cited from": claim.cited,
        "takes on trust": ", ".join(finding.conditions),
    }
    verdict: b.Text = [" ", b.Badge(finding.verdict)] if with_verdict else ""
    return [b.Code(claim.name), verdict, [[" · ", b.Strong(key), f" {x}"] for key, x in remarks.items() if x]]


def _nearest(claim: Claim, entry: Entry) -> Claim:
    """The part of `entry` that a claim revises. Where some parts fail, it is one of those."""

    def likeness(other: Claim) -> float:
        ours, theirs = (" ".join([*c.assume, c.show]).split() for c in (claim, other))
        return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()

    return max((p.finding.claim for p in entry.parts if p.finding.verdict == entry.verdict), key=likeness)


def _readings(outcome: Outcome) -> Iterator[b.Block]:
    printed = [entry for entry in outcome.all_entries if entry.form == "printed"]
    if len({entry.verdict for entry in printed}) > 1:
        verdicts: b.Text = [
            ["\u2003", b.Badge(entry.verdict, f"{entry.reading.name}: {entry.verdict}")] for entry in printed
        ]
        yield b.Paragraph(
            ["As printed, it depends on the ", b.Link("readings", "reading"), ":", verdicts], "note"
        )


def _steps(outcome: Outcome, entry: Entry) -> Iterator[b.Block]:
    for i, part in enumerate(entry.parts, 1):
        finding = part.finding
        title = f"{'Steps' if finding.steps else 'Proof'} of the {entry.form} form"
        title += f", part {i}" * (len(entry.parts) > 1)
        if outcome.result.is_own:
            title = f"{'Steps of' if finding.steps else 'Evidence on'} {finding.name}"
        yield from evidence.steps(finding, title, evidence.grounds(finding, {}))


def _other_readings(outcome: Outcome, shown: Sequence[Entry]) -> Iterator[b.Block]:
    """The entries that have a counterexample or a conclusion of their own."""
    conclusions = {claim.show for entry in shown for claim in _claims(entry)}
    blocks: list[b.Block] = []
    for entry in outcome.all_entries:
        is_new = any(claim.show not in conclusions for claim in _claims(entry))
        if entry not in shown and (is_new or entry.verdict != "proved"):
            title: b.Text = [
                b.Strong(f"{_TITLES[entry.form]}, in the {entry.reading.name} reading"),
                " ",
                b.Badge(entry.verdict),
            ]
            lines = statement(entry.deciding.claim, entry.deciding.scope)
            blocks.append(b.Panels([b.Panel(title, [lines], entry.verdict)]))
            blocks += evidence.refutation(entry.deciding)
    if blocks:
        yield b.Details("In other readings", blocks)
