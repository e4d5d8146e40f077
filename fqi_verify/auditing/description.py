"""The audit in words: the plain text that a terminal and a notebook both show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import TYPE_CHECKING

from fqi_verify.checking.description import MARGIN, VERDICTS

if TYPE_CHECKING:
    import sympy as sp

    from fqi_verify.auditing.outcomes import Audit, Outcome

WIDTH = 100
_NAME = 25


def table(audit: Audit) -> str:
    counts = Counter[str](outcome.verdict for outcome in audit.outcomes)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    lines = [f"{audit.course.subject}, {len(audit)} result{'s' * (len(audit) != 1)}: {tally}."]
    lines += wrap(_main_theorems(audit), WIDTH)
    for assumption, rescued in audit.rescues.items():
        lines += wrap(f"One line repairs {_names(rescued)}: assume {assumption}.", WIDTH)
    lines.append("")
    for outcome in audit.errors:
        lines += _error(audit, outcome, outcome.verdict)
    lines += ["", *_row("proved", _names(o for o in audit.outcomes if o.verdict == "proved"))]
    for outcome in audit.errors_elsewhere:
        lines += _error(audit, outcome, f"if {outcome.failures[0].reading.name}")
    lines += _row("added", _names(o for o in audit.outcomes if o.result.added))
    lines += _row("sharpened", _names(o for o in audit.outcomes if o.is_proved("sharpened")))
    lines += _row(
        "scope", " ".join(f"{text} See {_names(grounds)}." for text, grounds in audit.remarks.items())
    )
    lines += _row("informal", " ".join(audit.informal))
    for finding in (part.finding for part in audit.parts if part.finding.caveat):
        lines += _row("caveat", f"{finding.name} is {finding.verdict}, {finding.caveat}.")
    lines += _row("unexpected", ", ".join(finding.name for finding in audit.unexpected))
    return "\n".join(
        [*lines, "", "`fqi-verify audit NAME` shows a statement, its proof and its counterexample."]
    )


def _main_theorems(audit: Audit) -> str:
    main = [outcome for outcome in audit.outcomes if outcome.result.main]
    names = " and ".join(outcome.result.label or outcome.name for outcome in main if not outcome.failures)
    missing = " and ".join(outcome.result.label or outcome.name for outcome in main if outcome.failures)
    if missing or not main:
        return f"Not proved: {missing}." * bool(missing)
    fate = "are proved, so they survive" if len(main) > 1 else "is proved, so it survives"
    return f"{names} {fate} every error."


def _row(label: str, text: str, margin: int = MARGIN) -> list[str]:
    return wrap(text, WIDTH, initial_indent=label.ljust(margin), subsequent_indent=" " * margin)


def _names(outcomes: Iterable[Outcome]) -> str:
    return ", ".join(outcome.name for outcome in outcomes)


def _error(audit: Audit, outcome: Outcome, label: str) -> Iterator[str]:
    first, repairs = outcome.failures[0], outcome.repairs
    heading = f"{label:{MARGIN - 1}} {outcome.name} "
    yield from _row(heading, f"repair: {repairs[0]}" if repairs else "-", MARGIN + _NAME)
    for repair in repairs[1:]:
        yield from _row("", f"or: {repair}", MARGIN + _NAME)
    notes = [f"{first.verdict} only in the {first.reading.name} reading"] * (outcome.verdict == "proved")
    if first.deciding.first_false_step is not None and first.verdict != "refuted":
        notes.append(f"step {first.deciding.first_false_step + 1} is refuted")
    if dependents := audit.dependents(outcome.name):
        fate = "all proved after the repair" if all(o.stands for o in dependents) else "not all proved"
        notes.append(f"used by {_names(dependents)}: {fate}")
    yield from _row("", "; ".join(notes or ["nothing rests on it"]), MARGIN + 2)


def in_full(outcome: Outcome) -> str:
    result = outcome.result
    heading = f"{result.name}   {': '.join(filter(None, [result.label, result.title]))}".rstrip()
    flaw = result.flaw if outcome.failures else None
    about = [f"{flaw.what} Repair: {'; or '.join(outcome.repairs)}." if flaw else "", result.note]
    about.append(f"Its proofs pass through {', '.join(outcome.rests_on)}." * bool(outcome.rests_on))
    opening = [*wrap(outcome.where, WIDTH), *wrap(" ".join(filter(None, about)), WIDTH)]
    blocks = ["\n".join([heading, "=" * len(heading), *opening])]
    for entry in outcome.entries:
        alike = [
            e.reading.name for e in outcome.all_entries if e.form == entry.form and e not in outcome.entries
        ]
        same = f" (the same verdict in {', '.join(alike)})" * bool(alike and entry.is_headline)
        blocks.append(
            f"{entry.form.capitalize()}, with {entry.reading.meaning}: the {entry.reading.name} reading{same}"
        )
        blocks += [repr(part.finding) for part in entry.parts]
    if result.derivation:
        blocks.append("\n".join(["Derivation, by sympy", *_derivation(outcome)]))
    return "\n\n".join(blocks)


def _derivation(outcome: Outcome) -> Iterable[str]:
    for line in outcome.result.derivation:
        yield from _row("", f"{line.caption}:", 2)
        yield from _row("", mathematics(line.math), 6)


def mathematics(math: sp.Basic) -> str:
    from fqi_verify.courses.algebra import formula

    if math.is_Relational:
        return f"{formula(math.lhs)} {math.rel_op.replace('==', '=')} {formula(math.rhs)}"
    return formula(math)
