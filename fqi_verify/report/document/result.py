"""One result of a course: its forms side by side, and the evidence on each."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from fqi_verify.auditing import Audit, Entry, Outcome, Part
from fqi_verify.courses.results import Reading
from fqi_verify.language import Claim
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document import evidence
from fqi_verify.report.document.prose import expression, prose
from fqi_verify.report.document.statement import statement

_TITLES = {"printed": "As printed", "corrected": "Corrected", "sharpened": "Sharpened"}


def label(outcome: Outcome) -> str:
    given = outcome.result.label or outcome.name
    return f"Display {given}" if given.startswith("(") else given


def link(outcome: Outcome) -> b.Link:
    return b.Link(outcome.name, label(outcome))


def badge(outcome: Outcome) -> b.Badge:
    """The verdict on the printed form, in the first reading in which it is not proved."""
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
    if not (flaw and outcome.failures):
        return "", ""
    return prose(flaw.what), prose("; or ".join(outcome.repairs))


def consequences(audit: Audit, outcome: Outcome) -> b.Text:
    """What rests on an error, and whether its repair reaches that far."""
    dependents = audit.dependents(outcome.name)
    if not dependents:
        return "Nothing."
    fallen = [link(other) for other in dependents if not other.stands]
    fate: b.Text = [". Not proved: ", b.joined(fallen), "."] if fallen else ": proved after the repair."
    return [b.joined([link(other) for other in dependents]), fate]


def result_section(audit: Audit, outcome: Outcome) -> b.Section:
    result = outcome.result
    reading = (*outcome.failures, outcome.printed)[0].reading
    shown = _in_reading(outcome, reading)
    uses = [link(audit[name]) for name in audit.uses(outcome.name)]
    about: list[b.Text] = [
        b.Code(result.name),
        f" · {outcome.where}" * bool(outcome.where),
        *[[" · rests on ", b.joined(uses)]] * bool(uses),
    ]
    flaw, repair = flaw_and_repair(outcome)
    words = [[flaw, " ", b.Strong("Repair:"), " ", repair, "."]] * bool(flaw) + [prose(result.note)] * bool(
        result.note
    )
    blocks = [
        b.Paragraph(about, "note"),
        *[b.Paragraph([[part, " "] for part in words])] * bool(words),
        b.Panels([_panel(entry, shown) for entry in shown]),
        *caveats(outcome.parts),
        *_readings(outcome),
        *_refutations(shown[0]),
        *(block for entry in shown for block in _steps(entry)),
        *_other_readings(outcome, shown),
    ]
    if result.derivation:
        lines = [b.Paragraph([prose(x.caption), ": ", expression(x.math, True)]) for x in result.derivation]
        # For an error with no witness to show, the derivation is the evidence.
        is_evidence = bool(outcome.failures) and not shown[0].deciding.witness
        blocks.append(b.Details("Derivation, by sympy", lines, unfolded=is_evidence))
    searched = [entry for entry in shown if evidence.search(entry.deciding)]
    if searched:
        form = f"{_TITLES[searched[0].form]}: " * (len(shown) > 1)
        blocks.append(b.Paragraph(form + evidence.search(searched[0].deciding), "note"))
    title: b.Text = [label(outcome), ": " * bool(result.title), prose(result.title), " ", badge(outcome)]
    return b.Section(result.name, title, blocks)


def _refutations(entry: Entry) -> Iterator[b.Block]:
    for i, part in enumerate(entry.parts, 1):
        yield from evidence.refutation(
            part.finding, "Counterexample" + f" to part {i}" * (len(entry.parts) > 1)
        )


def _in_reading(outcome: Outcome, reading: Reading) -> list[Entry]:
    """One entry for each form: that of `reading`, or else the first."""
    entries = sorted(outcome.all_entries, key=lambda entry: entry.reading != reading)
    return [found[0] for form in _TITLES if (found := [entry for entry in entries if entry.form == form])]


def _claims(entry: Entry) -> list[Claim]:
    return [part.finding.claim for part in entry.parts]


def _panel(entry: Entry, row: Sequence[Entry]) -> b.Panel:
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
        if len(claims) > 1:
            blocks.append(b.Paragraph([f"Part {i} ", *[b.Badge(part.finding.verdict)] * is_mixed], "note"))
        blocks.append(statement(part.finding.claim, others.get(part.finding.claim), before))
    reading = f", in the {entry.reading.name} reading" * (not entry.is_headline)
    title: b.Text = [b.Strong(_TITLES[entry.form] + reading), " ", b.Badge(entry.verdict)]
    return b.Panel(title if len(row) > 1 or reading else "", blocks, entry.verdict)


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


def _steps(entry: Entry) -> Iterator[b.Block]:
    for i, part in enumerate(entry.parts, 1):
        finding = part.finding
        title = f"{'Steps' if finding.steps else 'Proof'} of the {entry.form} form"
        title += f", part {i}" * (len(entry.parts) > 1)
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
            blocks.append(b.Panels([b.Panel(title, [statement(entry.deciding.claim)], entry.verdict)]))
            blocks += evidence.refutation(entry.deciding)
    if blocks:
        yield b.Details("In other readings", blocks)
