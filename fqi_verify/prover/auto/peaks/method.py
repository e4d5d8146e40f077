"""From the solutions of the linear program to a proof, or to a bound that is worth proving."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from fqi_verify.kernel import Term, Var
from fqi_verify.prover.auto.comparisons.multipliers import Weighing, remainder
from fqi_verify.prover.auto.comparisons.parameters import Point, coefficient_variables
from fqi_verify.prover.auto.comparisons.rows import Row
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.comparisons.table import refutation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, relation
from fqi_verify.prover.auto.peaks.program import Column, Line, Program
from fqi_verify.prover.auto.peaks.survey import Survey
from fqi_verify.prover.auto.peaks.weights import Case, Weights
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import ONE, make
from fqi_verify.prover.auto.terms.words import bulky

MAX_COLUMNS = 15_000
MAX_AGGREGATES = 30
MAX_CASES, MAX_CHOICES = 40, 10  # that a proof may rest on
MAX_RETRIES = 6  # after a premise has failed, or the weights at a sample
MAIN_PRICE, PRICE = 1e-2, 1e-4  # constants cost 1


def _posed(goal: Term, context: Context, host: Host) -> tuple[Program, Point] | None:
    said = None if bulky(goal) or is_scalar(goal) else relation(goal)
    if said is None or said.kind == "!=":
        return None
    survey = Survey(goal, context, host)
    host.spend(len(survey.facts) / 4)
    if not 1 < len(survey.aggregates) + len(survey.peaks) <= MAX_AGGREGATES:
        return None
    if len((program := Program(goal, said, survey)).columns) > MAX_COLUMNS:
        return None
    point = Point(coefficient_variables(program.products), context)
    point.prefer_moderate(program.products)
    return program, point


def by_peaks(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    """The premises of the facts that are used are proved at `level`."""
    posed = _posed(goal, context, host)
    return posed and _Cover(*posed, context, level, host).plan(goal)


def best_bound(top: Term, main: Var, context: Context, host: Host) -> Term | None:
    """A bound on a maximum, in the number variables, with as little of `main` as can be."""
    if (posed := _posed(top <= 0, context, host)) is None:
        return None
    program, point = posed
    numbers = {x for p in program.products for atom in p.atoms if is_scalar(atom) for x in atom.free}
    prices = {make((), [x]): 1 if x.name in guidance.CONSTANTS else PRICE for x in numbers}
    prices[make((), [main])] = MAIN_PRICE
    columns = Weights(program, point, host, {**prices, ONE: 1}).support({})
    return remainder([column.atom() for column in columns], frozenset(numbers)) if columns else None


def _uncovered(covered: Sequence[Case], program: Program) -> Case | None:
    choices = sorted({n for case in covered for n in case})
    options = product(*(range(len(program.choices[n])) for n in choices))
    cases = (dict(zip(choices, sides, strict=True)) for sides in options)
    return next((case for case in cases if not any(done.items() <= case.items() for done in covered)), None)


class _Cover:
    """Falsehoods that between them cover all cases."""

    def __init__(self, program: Program, point: Point, context: Context, level: int, host: Host) -> None:
        self.program, self.point, self.context, self.level, self.host = program, point, context, level, host
        self._weights = Weights(program, point, host)
        self._forbidden: list[Line] = []
        self._has_insisted = False  # on a fact about the parameters
        self.rows: list[Row] = []
        self.premises: dict[Term, Plan] = {}
        self.lemmas: list[Plan] = []

    def plan(self, goal: Term) -> Plan | None:
        covered: list[Case] = []
        while (case := _uncovered(covered, self.program)) is not None:
            if (used := self._refuted(case)) is None:
                return None
            taken = ((n, case.get(n, 0), choice) for n, choice in enumerate(self.program.choices))
            covered.append({n: k for n, k, choice in taken if choice[1:] and not used.isdisjoint(choice[k])})
            if len(covered) > MAX_CASES or len({n for done in covered for n in done}) > MAX_CHOICES:
                return None
        return refutation(goal, self.rows, self.premises, self.lemmas)

    def _refuted(self, case: Case) -> set[Column] | None:
        for _ in range(MAX_RETRIES):
            if (columns := self._weights.support(case)) is None:
                return None
            rows = [Row(column.atom(), ((column.line.fact(), column.values),)) for column in columns]
            if failed := [c.line for c, row in zip(columns, rows, strict=True) if not self._is_granted(row)]:
                self._forbidden += failed
            else:
                weighing = Weighing(self.point, self.context, self.host)
                if (lemmas := weighing.lemmas([row.tree for row in rows])) is not None:
                    self.rows += rows
                    self.lemmas += lemmas
                    return set(columns)
                if weighing.stuck is not None and self.level and not self._has_insisted:
                    self._has_insisted = True
                    if self._insist(weighing.stuck):
                        continue
                if not self.point.move(weighing.doubts):
                    return None
                self._weights = Weights(self.program, self.point, self.host)
            for line in self._forbidden:
                self._weights.forbid(line)
        return None

    def _insist(self, sign: Term) -> bool:
        """Facts about functions hinder the search for one about numbers, so they are first left out."""
        numbers = Context().extend(fact for fact in self.context.stated if is_scalar(fact.formula))
        if (plan := self.host.establish(sign, numbers, 2)) is not None:
            self.context.proved[sign] = plan
        return self.host.establish(sign, self.context, 2) is not None

    def _is_granted(self, row: Row) -> bool:
        for premise in row.premises:
            if (plan := self.host.establish(premise, self.context, self.level)) is None:
                return False
            self.premises[premise] = plan
        return True
