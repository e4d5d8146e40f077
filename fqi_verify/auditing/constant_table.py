"""Each constant of a course: as printed, as proved, and as forced by an exact family."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import isclose
from typing import Any, overload

import sympy as sp

from fqi_verify.auditing.families import Specimen, limit, sides
from fqi_verify.auditing.outcomes import Audit, Part
from fqi_verify.auditing.running import Progress, judge_all
from fqi_verify.checking import Settings
from fqi_verify.checking.findings import SCHEMA
from fqi_verify.courses.algebra import formula
from fqi_verify.courses.course import Course
from fqi_verify.courses.results import Constant, Result
from fqi_verify.language import Claim


@dataclass(frozen=True)
class ConstantRow:
    """`proved` is None unless the kernel proved its claim. `ratio` is what `forced` is the limit of, in t."""

    result: str
    label: str
    printed: sp.Expr | None
    proved: sp.Expr | None
    forced: sp.Expr | None
    ratio: sp.Expr | None = None
    family: str = ""
    is_upper: bool = False  # no value above `forced` can hold, where usually none below it can

    @property
    def is_sharp(self) -> bool:
        if self.proved is None or self.forced is None:
            return False
        # Simplifying a sum of logarithms can take hours, so a gap is looked for in floats first.
        return isclose(self.proved, self.forced) and sp.simplify(self.proved - self.forced) == 0

    @property
    def is_too_small(self) -> bool:
        """Whether the family shows that the printed constant cannot hold."""
        if self.printed is None or self.forced is None:
            return False
        return bool(self.printed > self.forced if self.is_upper else self.printed < self.forced)

    @property
    def at_least(self) -> str:
        """The forced value, rounded outwards so that it is still forced."""
        rounded = sp.ceiling if self.is_upper else sp.floor
        return "" if self.forced is None else f"{float(rounded(self.forced * 10**4)) / 10**4:.4f}"

    def json(self) -> dict[str, Any]:
        values = {"printed": self.printed, "proved": self.proved, "forced": self.forced}
        return {
            "name": self.result,
            "constant": self.label,
            **{key: None if x is None else formula(x) for key, x in values.items()},
            "approximately": {
                key: None if x is None else float(f"{float(x):.9g}") for key, x in values.items()
            },
            "sharp": self.is_sharp,
            **({"upper": True} if self.is_upper else {}),
            "family": (self.ratio is not None and {"description": self.family, "ratio": formula(self.ratio)})
            or None,
        }


@dataclass(frozen=True, repr=False)
class ConstantTable(Sequence[ConstantRow]):
    rows: tuple[ConstantRow, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> ConstantRow: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ConstantRow]: ...
    def __getitem__(self, index: int | slice) -> ConstantRow | Sequence[ConstantRow]:
        return self.rows[index]

    def exit_status(self) -> int:
        return int(any(row.proved is None for row in self.rows))

    def json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "constants": [row.json() for row in self.rows]}

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in self._lines())

    def _lines(self) -> Iterator[str]:
        closed_forms: dict[str, str] = {}

        def cell(value: sp.Expr | None) -> str:
            if value is None or len(formula(value)) <= 7:
                return "-" if value is None else formula(value)
            if (value * 10**4).is_Integer:
                return str(float(value))
            closed_forms[f"{float(value):.4f}"] = formula(value)
            return f"{float(value):.4f}"

        grid = [["result", "constant c", "printed", "proved", "forced", ""]]
        for row in self.rows:
            remarks = ["sharp"] * row.is_sharp + ["upper limit"] * row.is_upper
            remarks += [f"printed too {'large' if row.is_upper else 'small'}"] * row.is_too_small
            forced = cell(row.forced) if row.is_sharp else row.at_least or "-"
            grid.append(
                [row.result, row.label, cell(row.printed), cell(row.proved), forced, "; ".join(remarks)]
            )
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        yield from ("  ".join(map(str.ljust, cells, widths)) for cells in grid)
        yield ""
        yield from (f"{rounded} is {exact}" for rounded, exact in closed_forms.items())
        yield "forced: no smaller constant can hold, by an exact instance or the limit of a family of them."


def audited_constants(audit: Audit) -> ConstantTable:
    return _table([outcome.result for outcome in audit.outcomes], audit.parts)


def course_constants(
    course: Course, settings: Settings, *, jobs: int | None = None, progress: Progress | None = None
) -> ConstantTable:
    """The table without an audit: only the claims that it needs are judged."""
    results = list(course.results.values())
    wanted = [_same(constant.proved) for result in results for constant in result.constants]
    forms = [form for result in results for form in result.forms if _same(form.claim) in wanted]
    forms = list({_same(form.claim): form for form in reversed(forms)}.values())[::-1]
    return _table(results, judge_all(forms, course.evidence, settings, jobs, progress))


def _table(results: Sequence[Result], parts: Sequence[Part]) -> ConstantTable:
    proved = [_same(part.finding.claim) for part in parts if part.finding.verdict == "proved"]
    listed = ((result, constant) for result in results for constant in result.constants)
    return ConstantTable(tuple(constant_row(result, c, _same(c.proved) in proved) for result, c in listed))


def _same(claim: Claim) -> Claim:
    """A claim without what `forms` changes for the sake of display."""
    return replace(claim, name="", expect="true")


def constant_row(result: Result, constant: Constant, is_proved: bool) -> ConstantRow:
    return _row(result.name, constant, is_proved)


@lru_cache(maxsize=256)
def _row(name: str, constant: Constant, is_proved: bool) -> ConstantRow:
    family = constant.family

    def per_unit(side: str) -> str:
        return f"(({side}) - ({constant.rest})) / ({constant.unit})"

    def stated(claim: Claim) -> sp.Expr:
        specimen = Specimen(claim, family.instance if family else {})
        return limit(specimen.value(per_unit(sides(claim)[1]) if constant.unit else constant.value))

    printed = stated(constant.printed) if constant.printed else None
    row = ConstantRow(name, constant.label, printed, stated(constant.proved) if is_proved else None, None)
    if not family:
        return row
    specimen = Specimen(constant.proved, family.instance, family.seen)
    if not specimen.meets_hypotheses():
        raise ValueError(f"the family of {name} does not meet its hypotheses")
    ratio = specimen.value(family.ratio or per_unit(sides(constant.proved)[0]))
    return replace(row, forced=limit(ratio), ratio=ratio, family=family.description)
