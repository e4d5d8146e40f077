"""What the audit found: of one claim, of one form of a result, of a result, and of a course."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fqi_verify.auditing import description
from fqi_verify.checking import Finding, Verdict
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.courses.course import Course
from fqi_verify.courses.plots import Plot
from fqi_verify.courses.results import Form, FormName, Reading, Result
from fqi_verify.texts.book import Book
from fqi_verify.texts.pages import Passage

STATUSES = ("proved", "partly", "open", "corrected", "refuted", "unstated")
_FORMS: tuple[FormName, ...] = ("printed", "corrected", "sharpened")
_WORST_FIRST: tuple[Verdict, ...] = (
    "refuted",
    "ill-defined",
    "vacuous",
    "not-refuted",
    "proved-if",
    "proved",
)


@dataclass(frozen=True)
class Part:
    form: Form
    finding: Finding

    @property
    def is_expected(self) -> bool:
        """A true claim is proved with all its steps, and a known error is refuted."""
        return self.finding.is_expected(strict=True)


@dataclass(frozen=True)
class Entry:
    """One form of a result in one reading: the conjunction of its parts."""

    name: str
    form: FormName
    reading: Reading
    parts: tuple[Part, ...]
    is_headline: bool  # whether its reading is the one that the counts are of

    @property
    def deciding(self) -> Finding:
        """The part whose verdict is that of the conjunction.

        Among equals it is the one that is named after the result, or else the last.
        """
        main = (self.name, f"{self.name}_{self.form}")

        def rank(finding: Finding) -> tuple[int, bool]:
            is_main = finding.name.removesuffix(f"_{self.reading.name}") in main
            return _WORST_FIRST.index(finding.verdict), not is_main

        return min((part.finding for part in reversed(self.parts)), key=rank)

    @property
    def verdict(self) -> Verdict:
        return self.deciding.verdict

    @property
    def is_expected(self) -> bool:
        return all(part.is_expected for part in self.parts)

    def json(self) -> dict[str, Any]:
        parts = [{**part.finding.json(), "as_expected": part.is_expected} for part in self.parts]
        own = {"name": self.name, "form": self.form, "reading": self.reading.name}
        return {
            **own,
            **self.deciding.json(),
            **own,
            "warnings": list(dict.fromkeys(warning for part in parts for warning in part["warnings"])),
            "steps": [step for part in parts for step in part["steps"]],
            "instances": {
                key: sum(part["instances"][key] for part in parts) for key in parts[0]["instances"]
            },
            "as_expected": self.is_expected,
            "parts": parts if len(parts) > 1 else [],
        }


@dataclass(frozen=True, repr=False)
class Outcome:
    """One result. `rests_on` names the others that its proofs pass through, in any form.

    `cites` names those whose claims its own name in `using`.
    """

    result: Result
    parts: tuple[Part, ...]
    rests_on: tuple[str, ...]
    readings: tuple[Reading, ...]
    cites: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def where(self) -> str:
        """Its place in the text, in words."""
        location = self.result.location
        if self.result.passage:
            return self.result.passage.place
        if self.result.added:
            return "Not stated in the text" + f"; compare {location}" * bool(location)
        return str(location or "")

    @property
    def chapter(self) -> str:
        location = self.result.location
        return self.result.chapter or (f"Section {location.section.partition('.')[0]}" if location else "")

    @cached_property
    def status(self) -> str:
        """One of STATUSES, in the headline reading."""
        entries = (entry for entry in self.all_entries if entry.is_headline and entry.form != "sharpened")
        findings = [part.finding for entry in entries for part in entry.parts]
        if refuted := [finding for finding in findings if finding.verdict == "refuted"]:
            is_repaired = (
                any(x.repairs for x in refuted) if self.result.is_own else self.is_proved("corrected")
            )
            return "corrected" if is_repaired else "refuted"
        if any(finding.verdict != "proved" for finding in findings):
            return "open"
        return "partly" if all(finding.claim.partial for finding in findings) else "proved"

    @property
    def faults(self) -> tuple[Finding, ...]:
        """The findings that are false, say nothing, or have a false step."""
        findings = (part.finding for part in self.parts)
        return tuple(
            x for x in findings if x.witness or x.verdict == "vacuous" or x.first_false_step is not None
        )

    @cached_property
    def all_entries(self) -> tuple[Entry, ...]:
        def parts(form: FormName, reading: Reading) -> tuple[Part, ...]:
            return tuple(p for p in self.parts if (p.form.form, p.form.reading) == (form, reading))

        entries = (
            Entry(self.name, form, r, parts(form, r), r == self.readings[0])
            for form in _FORMS
            for r in self.readings
        )
        return tuple(entry for entry in entries if entry.parts)

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The headline reading of each form, and another only where it changes the verdict."""
        usual = {entry.form: entry.verdict for entry in self.all_entries if entry.is_headline}
        return tuple(
            entry
            for entry in self.all_entries
            if entry.is_headline or entry.verdict != usual.get(entry.form) or not entry.is_expected
        )

    @property
    def printed(self) -> Entry:
        return self.all_entries[0]

    @property
    def verdict(self) -> Verdict:
        """That of the printed form in the headline reading."""
        return self.printed.verdict

    @property
    def failures(self) -> tuple[Entry, ...]:
        """The readings in which the printed form is not proved."""
        return tuple(e for e in self.all_entries if e.form == "printed" and e.verdict != "proved")

    @property
    def rescues(self) -> tuple[str, ...]:
        """The assumptions of one line under which an error is proved as printed."""
        holds = (e.reading for e in self.all_entries if e.form == "printed" and e.verdict == "proved")
        return tuple(r.assumption for r in holds if r.assumption and self.verdict != "proved")

    @property
    def repairs(self) -> tuple[str, ...]:
        """The alternatives, smallest first: an added assumption, and then a change to the statement."""
        flaw = self.result.flaw if self.failures else None
        changes = [flaw.repair + " (not proved)" * (not self.is_proved("corrected"))] if flaw else []
        return (*(f"assume {line}" for line in self.rescues), *changes)

    def is_proved(self, form: FormName) -> bool:
        """Whether it has this form, and that is proved in every reading in which it is stated."""
        verdicts = {entry.verdict for entry in self.all_entries if entry.form == form}
        return verdicts == {"proved"}

    @property
    def stands(self) -> bool:
        """Whether it is proved, as printed or as corrected."""
        if self.result.is_own:
            return all(part.finding.verdict == "proved" or part.finding.repairs for part in self.parts)
        return self.is_proved("printed") or self.is_proved("corrected")

    def __repr__(self) -> str:
        return description.in_full(self)


@dataclass(frozen=True)
class Standing:
    """A statement of the text, which may have no claim. `claims` names those that were not understood too."""

    name: str
    label: str
    chapter: str
    outcome: Outcome | None
    passage: Passage | None = None
    claims: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        status = self.outcome.status if self.outcome else "unstated"
        is_whole = len(self.claims) <= (len(self.outcome.parts) if self.outcome else 0)
        return status if is_whole or status in ("corrected", "refuted") else "open"

    def json(self) -> dict[str, Any]:
        assert self.passage
        own = {key: getattr(self.passage, key) for key in ("label", "kind", "file", "line", "title")}
        return own | {
            "name": self.name,
            "chapter": self.chapter,
            "claims": list(self.claims),
            "status": self.status,
        }


@dataclass(frozen=True, repr=False)
class Audit(Mapping[str, Outcome]):
    """The outcome of each audited result, by name, in the order of the text."""

    course: Course
    outcomes: tuple[Outcome, ...]
    seed: int
    effort: float
    is_whole: bool  # whether every result was audited, without which `dependents` would miss some
    book: Book | None = None  # the text itself, if it is at hand

    def __getitem__(self, name: str) -> Outcome:
        return self.outcomes[self._places[name]]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {outcome.name: i for i, outcome in enumerate(self.outcomes)}

    @cached_property
    def _users(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """For each result: the later ones whose proofs pass through it, and those that cite it."""
        through, citing = defaultdict(list), defaultdict(list)
        for outcome in self.outcomes:
            for name in self._earlier(outcome):
                through[name].append(outcome.name)
            for name in outcome.cites:
                citing[name].append(outcome.name)
        return through, citing

    def _earlier(self, outcome: Outcome) -> list[str]:
        own = self._places[outcome.name]
        return [name for name in outcome.rests_on if self._places.get(name, own) < own]

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        return tuple(Standing(o.name, o.result.label or o.name, o.chapter, o) for o in self.outcomes)

    @property
    def unexpected(self) -> tuple[Finding, ...]:
        return tuple(part.finding for part in self.parts if not part.is_expected)

    def __iter__(self) -> Iterator[str]:
        return (outcome.name for outcome in self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for outcome in self.outcomes for part in outcome.parts)

    @property
    def informal(self) -> Sequence[str]:
        return self.course.informal if self.is_whole else ()

    @property
    def remarks(self) -> dict[str, tuple[Outcome, ...]]:
        """Each remark whose claims were proved, with the results that have them."""
        proved = {
            p.finding.name: o.name for o in self.outcomes for p in o.parts if p.finding.verdict == "proved"
        }
        return {
            remark.text: tuple(self[name] for name in dict.fromkeys(map(proved.__getitem__, remark.claims)))
            for remark in self.course.remarks
            if proved.keys() >= set(remark.claims)
        }

    @cached_property
    def errors(self) -> tuple[Outcome, ...]:
        """The results that are not proved as printed in the headline reading, with slips last."""
        failed = (outcome for outcome in self.outcomes if outcome.verdict != "proved")
        return tuple(sorted(failed, key=lambda o: bool(o.result.flaw and o.result.flaw.severity == "slip")))

    @property
    def errors_elsewhere(self) -> tuple[Outcome, ...]:
        """The results that count as proved, but are not in some other reading."""
        return tuple(outcome for outcome in self.outcomes if outcome.verdict == "proved" and outcome.failures)

    @property
    def rescues(self) -> dict[str, tuple[Outcome, ...]]:
        """For each assumption under which some errors hold as printed, those errors."""
        lines = dict.fromkeys(line for outcome in self.errors for line in outcome.rescues)
        return {line: tuple(o for o in self.errors if line in o.rescues) for line in lines}

    def plots(self) -> Sequence[Plot]:
        return self._plots

    @cached_property
    def _plots(self) -> Sequence[Plot]:
        return self.course.plots(self) if self.course.plots else ()

    def dependents(self, name: str, *, directly: bool = False) -> tuple[Outcome, ...]:
        """The later results whose proofs pass through this one, and those that cite it, at any remove."""
        through, citing = self._users
        found, pending = {name, *through[name]}, [name]
        for each in pending:
            new = [user for user in citing[each] if user not in found]
            found.update(new)
            pending += [] if directly else new
        return tuple(map(self.__getitem__, sorted(found - {name}, key=self._places.__getitem__)))

    def uses(self, name: str) -> tuple[str, ...]:
        """The results that this one rests on directly: its edges in the graph of dependencies."""
        earlier = self._earlier(self[name])
        implied = {a for a in earlier for b in self.dependents(a) if b.name in earlier}
        return (*(other for other in earlier if other not in implied), *self[name].cites)

    def exit_status(self) -> int:
        return int(bool(self.unexpected))

    def claims(self) -> Iterator[tuple[Finding, dict[str, Any]]]:
        """Each entry of the JSON, with the finding that decides it."""
        return ((entry.deciding, entry.json()) for outcome in self.outcomes for entry in outcome.entries)

    def json(self) -> dict[str, Any]:
        def summary(outcome: Outcome) -> dict[str, Any]:
            flaw = outcome.result.flaw if outcome.failures else None
            return {
                "name": outcome.name,
                "label": outcome.result.label,
                "title": outcome.result.title,
                "location": outcome.result.location and outcome.result.location.json(),
                "added": outcome.result.added,
                "flaw": flaw and {"severity": flaw.severity, "what": flaw.what, "repair": flaw.repair},
                "repairs": list(outcome.repairs),
                "rests_on": [*outcome.rests_on, *outcome.cites],
                "derivation": [
                    {"caption": x.caption, "math": str(x.math)} for x in outcome.result.derivation
                ],
            }

        return {
            "schema": SCHEMA,
            "claims": [entry for _, entry in self.claims()],
            "results": [summary(outcome) for outcome in self.outcomes],
            "remarks": [
                {"text": text, "results": [outcome.name for outcome in grounds]}
                for text, grounds in self.remarks.items()
            ],
            "informal": list(self.informal),
        }

    def __repr__(self) -> str:
        return description.table(self) if self.is_whole else "\n\n".join(map(repr, self.outcomes))
