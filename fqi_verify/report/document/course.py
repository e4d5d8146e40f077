"""The report on a course: the answer, the errata, the constants, the graph, and then each chapter."""

import os
from collections import Counter
from collections.abc import Sequence

import sympy as sp

from fqi_verify.auditing import Audit, Outcome
from fqi_verify.auditing.constant_table import ConstantRow, ConstantTable
from fqi_verify.checking.description import VERDICTS
from fqi_verify.courses.plots import Plot
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document import chapters
from fqi_verify.report.document.glossary import glossary
from fqi_verify.report.document.numbers import measured
from fqi_verify.report.document.prose import expression, prose
from fqi_verify.report.document.result import (
    badge,
    caveats,
    consequences,
    flaw_and_repair,
    link,
    result_section,
)
from fqi_verify.report.document.trust import made_with, trust
from fqi_verify.settings import Settings

FIRST_ERRORS = 10  # The rest are folded away, so that the chapters stay in sight.


def default_title(audit: Audit) -> str:
    if audit.book:
        return f"An audit of {audit.course.subject}"
    return f"An audit of the {audit.course.kind} on {audit.course.subject}"


def course_document(audit: Audit, table: ConstantTable, plots: Sequence[Plot], title: str) -> b.Document:
    settings = Settings(audit.seed, audit.effort)
    errors = [*audit.errors, *audit.errors_elsewhere]
    panels = [b.Panel(b.Strong(plot.title), [b.Figure(plot, prose(plot.caption))]) for plot in plots]
    sections = [
        b.Section("errors", "The errors", [result_section(audit, outcome) for outcome in errors]),
        b.Section("constants", "Constants", _constants(audit, table)),
        b.Section("graph", "What rests on what", chapters.graphs(audit), in_handout=False),
        b.Section("plots", "Plots", [b.Panels(panels)] if panels else [], in_handout=False),
        b.Section("results", "Chapter by chapter", chapters.sections(audit, errors), in_handout=False),
        b.Section("readings", f"How the {audit.course.kind} was read", _readings(audit)),
        trust(settings),
    ]
    return b.Document(
        title,
        made_with(settings),
        _summary(audit),
        [section for section in sections if section.blocks],
    )


def _headline(audit: Audit) -> list[b.Block]:
    counts: Counter[str] = Counter(outcome.verdict for outcome in audit.outcomes)
    tally = [
        (counts[verdict], verdict, verdict + " as printed" * (verdict == "proved"))
        for verdict in VERDICTS
        if counts[verdict]
    ]
    repaired = sum(outcome.is_proved("corrected") for outcome in audit.errors)
    sharpened = sum(outcome.is_proved("sharpened") for outcome in audit.outcomes)
    tally += [(repaired, "proved", "of those repaired")] * bool(repaired)
    tally += [(sharpened, "proved", "sharper forms proved")] * bool(sharpened)
    verb = "is" if counts["proved"] == 1 else "are"
    lead = f"{counts['proved']} of the {len(audit)} results {verb} proved as printed, for all finite MDPs. "
    return [b.Paragraph([lead, _main_theorems(audit)], "lead"), b.Tally(tally)]


def _summary(audit: Audit) -> list[b.Block]:
    blocks = chapters.headline(audit) if audit.book else _headline(audit)
    for assumption, rescued in audit.rescues.items():
        repaired = ["One line repairs ", b.joined(list(map(link, rescued)))]
        blocks.append(b.Paragraph([repaired, ": assume ", prose(assumption), "."]))
    blocks += _errors(audit, audit.errors[:FIRST_ERRORS])
    if more := audit.errors[FIRST_ERRORS:]:
        blocks.append(b.Details(b.counted(len(more), "more error"), _errors(audit, more)))
    if audit.errors_elsewhere:
        blocks.append(
            b.Paragraph(["Counted as proved, but not in every ", b.Link("readings", "reading"), ":"])
        )
        blocks += _errors(audit, audit.errors_elsewhere)
    if remarks := [
        [prose(text), " See ", b.joined(list(map(link, grounds))), ". "]
        for text, grounds in audit.remarks.items()
    ]:
        blocks.append(b.Paragraph(remarks))
    if added := [link(outcome) for outcome in audit.outcomes if outcome.result.added]:
        blocks.append(b.Paragraph(["Added by the audit, and counted above: ", b.joined(added), "."], "note"))
    blocks += caveats(audit.parts)
    if unexpected := [b.Code(finding.name) for finding in audit.unexpected]:
        opening = "Not as the author expects: " if audit.book else "This run left some work undone, on "
        blocks.append(b.Paragraph([opening, b.joined(unexpected), "."], "warning"))
    if audit.book and audit.book.notes:
        notes = [note.removeprefix(f"{audit.book.folder}{os.sep}") for note in audit.book.notes]
        blocks.append(b.Details(f"{b.counted(len(notes), 'file')} could not be read", [b.Items(notes)]))
    return [*blocks, *chapters.overview(audit)]


def _errors(audit: Audit, outcomes: Sequence[Outcome]) -> list[b.Block]:
    rows = [[link(o), badge(o), *flaw_and_repair(o), consequences(audit, o)] for o in outcomes]
    header = [
        "Result",
        "Standing" if audit.book else "As printed",
        "What is wrong",
        "Repair",
        "What rests on it",
    ]
    return [b.Table(header, rows, prose=(0, 2, 3, 4) if audit.book else (2, 3, 4))] if rows else []


def _main_theorems(audit: Audit) -> b.Text:
    main = [outcome for outcome in audit.outcomes if outcome.result.main]
    if fallen := [link(outcome) for outcome in main if outcome.failures]:
        return ["Of the main theorems, ", b.joined(fallen), " could not be proved."]
    if not main:
        return ""
    noun, verb = ("theorems", "survive") if len(main) > 1 else ("theorem", "survives")
    return [
        f"The main {noun}, ",
        b.joined(list(map(link, main))),
        f", {verb}",
        " every error below" * bool(audit.errors),
        ".",
    ]


def _constants(audit: Audit, table: ConstantTable) -> list[b.Block]:
    if not table:
        return []
    rows = [
        [
            link(audit[row.result]),
            prose(row.label),
            *map(_value, (row.printed, row.proved)),
            _value(row.forced) if row.is_sharp else row.at_least or "–",
            _remarks(row),
        ]
        for row in table
    ]
    families: list[list[b.Text]] = [
        [link(audit[row.result]), prose(row.family), expression(row.ratio)]
        for row in table
        if row.ratio is not None
    ]
    return [
        b.Paragraph(
            [
                "Each row is about one constant c. ",
                b.Strong("Proved"),
                " is a value for which the kernel holds a theorem. No value below the ",
                b.Strong("forced"),
                " one can hold, by an exact instance or the limit of a family. Where they meet, c is sharp.",
            ]
        ),
        b.Table(["Result", "Where c stands", "Printed", "Proved", "Forced", ""], rows, prose=(1,)),
        b.Details(
            "The families that force them, as t goes to 0",
            [b.Table(["Result", "Family", "c is at least"], families, prose=(1,))],
        ),
    ]


def _value(value: sp.Expr | None) -> b.Text:
    if value is None:
        return "–"
    if value.is_Integer:
        return str(value)
    if len(rounded := measured(float(value), 5)) < 6 and sp.Rational(rounded) == value:
        return rounded
    return [expression(value), f" ≈ {rounded}"]


def _remarks(row: ConstantRow) -> b.Text:
    small, sharp = b.Badge("refuted", "printed too small"), b.Badge("proved", "sharp")
    return [
        [remark, "\u2003"]
        for remark, applies in ((sharp, row.is_sharp), (small, row.is_too_small))
        if applies
    ]


def _readings(audit: Audit) -> list[b.Block]:
    course = audit.course
    blocks: list[b.Block] = [b.Paragraph(course.how_read)] if course.how_read else []
    if len(course.readings) > 1:
        usual = f"Each verdict is that of the {course.readings[0].name} reading, unless it names another."
        rows = [[reading.name, prose(reading.meaning)] for reading in course.readings]
        blocks += [b.Paragraph(usual), b.Table(["Reading", "Meaning"], rows)]
    blocks += glossary(part.finding.claim for part in audit.parts)
    if audit.informal:
        blocks.append(b.Paragraph("These remarks are too informal to be true or false, and have no verdict:"))
        blocks.append(b.Items(list(map(prose, audit.informal))))
    return blocks
