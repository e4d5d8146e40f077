"""The audit in words: the plain text that a terminal and a notebook both show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import TYPE_CHECKING

import sympy as sp

from fqi_verify.checking.description import MARGIN, VERDICTS
from fqi_verify.lecture.shape import LITERAL, formula

if TYPE_CHECKING:
    from fqi_verify.auditing.outcomes import Audit, Outcome

WIDTH = 100
_NAME = 25


def table(audit: Audit) -> str:
    counts = Counter[str](outcome.verdict for outcome in audit.outcomes)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    lines = [f"Fitted Q-Iteration, {len(audit)} results as printed: {tally}.", _main_theorems(audit), ""]
    for outcome in audit.errors:
        lines += _error(audit, outcome)
    sound = [outcome for outcome in audit.outcomes if not outcome.failures]
    lines += ["", *_row("proved", ", ".join(outcome.name for outcome in sound))]
    lines += _row("sharpened", ", ".join(o.name for o in audit.outcomes if o.is_proved("sharpened")))
    lines += _row("informal", " ".join(audit.informal))
    lines += _row("unexpected", ", ".join(part.finding.name for part in audit.parts if not part.is_expected))
    return "\n".join(
        [*lines, "", "`fqi-verify audit NAME` shows a statement, its proof and its counterexample."]
    )


def _main_theorems(audit: Audit) -> str:
    main = [outcome for outcome in audit.outcomes if outcome.result.main]
    names = " and ".join(outcome.result.label for outcome in main if not outcome.failures)
    missing = " and ".join(outcome.result.label for outcome in main if outcome.failures)
    return f"Not proved: {missing}." if missing else f"{names} are proved, so they survive every error."


def _row(label: str, text: str, margin: int = MARGIN) -> list[str]:
    return wrap(text, WIDTH, initial_indent=label.ljust(margin), subsequent_indent=" " * margin)


def _error(audit: Audit, outcome: Outcome) -> Iterator[str]:
    first, flaw = outcome.failures[0], outcome.result.flaw
    repair = (
        f"{'repair' if outcome.is_proved('corrected') else 'unproved repair'}: {flaw.repair}" if flaw else ""
    )
    yield from _row(f"{first.verdict:{MARGIN}}{outcome.name}", repair or "-", MARGIN + _NAME)
    notes = [] if first.reading == LITERAL else [f"only in the {first.reading.name} reading"]
    notes += [
        f"true in the {e.reading.name} reading" for e in outcome.entries[1:] if _is_rescued(e.form, e.verdict)
    ]
    if first.deciding.first_false_step is not None and first.verdict != "refuted":
        notes.append(f"step {first.deciding.first_false_step + 1} is refuted")
    if dependents := audit.dependents(outcome.name):
        fate = "all proved after the repair" if all(o.stands for o in dependents) else "not all proved"
        notes.append(f"used by {', '.join(o.name for o in dependents)}: {fate}")
    yield from _row("", "; ".join(notes or ["nothing rests on it"]), MARGIN + 2)


def _is_rescued(form: str, verdict: str) -> bool:
    return form == "printed" and verdict == "proved"


def in_full(outcome: Outcome) -> str:
    result = outcome.result
    heading = f"{result.name}   {result.label}: {result.title}"
    flaw = result.flaw if outcome.failures else None
    about = [f"{flaw.what} Repair: {flaw.repair}." if flaw else "", result.note]
    about.append(f"Its proofs pass through {', '.join(outcome.rests_on)}." * bool(outcome.rests_on))
    opening = [*wrap(outcome.where, WIDTH), *wrap(" ".join(filter(None, about)), WIDTH)]
    blocks = ["\n".join([heading, "=" * len(heading), *opening])]
    for entry in outcome.entries:
        alike = [
            e.reading.name for e in outcome.all_entries if e.form == entry.form and e not in outcome.entries
        ]
        same = f" (the same verdict in {', '.join(alike)})" * bool(alike and entry.reading == LITERAL)
        blocks.append(
            f"{entry.form.capitalize()}, with {entry.reading.meaning}: the {entry.reading.name} reading{same}"
        )
        blocks += [repr(part.finding) for part in entry.parts]
    blocks.append("\n".join(["Derivation, by sympy", *_derivation(outcome)]))
    return "\n\n".join(blocks)


def _derivation(outcome: Outcome) -> Iterable[str]:
    for line in outcome.result.derivation:
        yield from _row("", f"{line.caption}:", 2)
        yield from _row("", mathematics(line.math), 6)


def mathematics(math: sp.Basic) -> str:
    if isinstance(math, sp.Rel):
        return f"{formula(math.lhs)} {math.rel_op.replace('==', '=')} {formula(math.rhs)}"
    return formula(math)
