"""The rows that a search has made, and the choice of those that cancel."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cache

from fqi_verify.kernel import FALSE, Term, Theorem, discharge
from fqi_verify.prover.auto.comparisons.multipliers import Weighing
from fqi_verify.prover.auto.comparisons.parameters import Point
from fqi_verify.prover.auto.comparisons.rows import Row, surviving
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, Host
from fqi_verify.prover.auto.comparisons.solver import Atom, Tree, signs
from fqi_verify.prover.auto.knowledge.context import Context, lookup
from fqi_verify.prover.auto.knowledge.facts import Plan, relation
from fqi_verify.prover.auto.terms.division import divide
from fqi_verify.prover.auto.terms.products import Combination, Product, add, movable, multiply
from fqi_verify.prover.tactics import arith, use
from fqi_verify.prover.theory import automation

LINEAR_LIMIT = 600_000
MAX_RETRIES = 12  # after a premise of a chosen row has failed

Simplified = tuple[Combination, tuple[Row, ...]]  # with the equations that were used


@cache
def multiple(gap: Term, target: Product, pattern: Product, n: int) -> Combination:
    """The multiple of a gap in which one of its products becomes the target, in the nth way."""
    values, atoms, indices = divide(target, pattern)[n]
    return multiply([(gap, values)], atoms, indices)


def simplified(combination: Combination, context: Context, host: Host) -> Simplified:
    """A combination after the equations that always help, such as that a distribution sums to 1."""
    simple: Combination = {}
    supports: tuple[Row, ...] = ()
    for p, c in combination.items():
        if p not in context.memo:
            context.memo[p] = None  # so that a premise of the equation cannot ask for it
            context.memo[p] = _reduced(p, context, host)
        if (found := context.memo[p]) is None:
            add(simple, p, c)
        else:
            supports += found[1]
            for q, d in found[0].items():
                add(simple, q, c * d)
    return simple, supports


def _reduced(p: Product, context: Context, host: Host) -> Simplified | None:
    for trigger in lookup(context.simplifiers, p):
        for n, (values, atoms, indices) in enumerate(divide(p, trigger.product)):
            if not trigger.fact.is_settled_by(values):
                continue
            equation = multiple(trigger.gap, p, trigger.product, n)
            row = Row(Atom("=", equation), ((trigger.fact, values),), atoms, indices)
            if p in equation and all(host.establish(t, context, _glance(t)) for t in row.premises):
                scale = -equation[p] if equation[p] in (1, -1) else Fraction(-1) / equation[p]
                rest = {q: c * scale for q, c in equation.items() if q is not p}
                simple, supports = simplified(rest, context, host)
                return simple, (row, *supports)
    return None


def _glance(premise: Term) -> int:
    """That a function is nowhere 0 is either evident or false."""
    said = relation(premise)
    return EVIDENT if said is not None and said.kind == "!=" and movable(premise) else 0


class Table:
    """Rows, of which the first `seeds` deny the goal or are its hypotheses. A proof needs one of those.

    With a point, the rows are chosen for their values there.
    """

    def __init__(self, goal: Term, context: Context, host: Host, point: Point | None) -> None:
        self.goal, self.context, self.host, self.point = goal, context, host, point
        self._trees: list[Tree] = []
        self.rows: list[Row] = []
        self.seeds = 0
        self.stuck: dict[Term, list[int]] = {}  # a fact about the parameters, and rows that lack only that
        self._signs: list[tuple[bool, list[tuple[Product, int]]]] = []
        self._positions: dict[Hashable, int] = {}
        self._asked: dict[int, list[int]] = {}  # the rows last given to the solver, by level
        self._denied: dict[int, int] = {}  # rows with a premise that failed, and at which level

    def record(self, row: Row, content: Hashable) -> int:
        """The position of the row, which may be there already."""
        if (key := (content, *row.premises)) not in self._positions:
            self._positions[key] = len(self.rows)
            self.rows.append(row)
            self._view(row.tree)
        return self._positions[key]

    def entries(self, position: int) -> list[tuple[Product, int]]:
        """The signed products of a row."""
        return self._signs[position][1]

    def _view(self, tree: Tree) -> None:
        self._trees.append(tree := self.point.tree(tree) if self.point else tree)
        self._signs.append((isinstance(tree, Atom), list(dict.fromkeys(signs(tree)))))

    def solve(self, level: int) -> Plan | None:
        """A plan from rows that contradict each other, and whose premises can be proved at `level`."""
        for _ in range(MAX_RETRIES // 4 if level else MAX_RETRIES):
            usable = [n for n in range(len(self.rows)) if self._denied.get(n, -1) < level]
            if level and not any(n in self._denied for n in usable):
                return None
            alive = [usable[n] for n in surviving([self._signs[n] for n in usable])]
            if not alive or alive[0] >= self.seeds or self._asked.get(level) == alive:
                return None
            self._asked[level] = alive
            if (core := self._outright(alive) or self._core(alive)) is None:
                return None
            plans = self._premises(core, level)
            if plans is not None and (lemmas := self._weighed(core, level)) is not None:
                return refutation(self.goal, [self.rows[n] for n in core], plans, lemmas)
        return None

    def finish(self, level: int) -> Plan | None:
        """Work harder on the first fact about the parameters that would complete a proof."""
        for sign, core in list(self.stuck.items())[:1]:
            if (
                self.host.establish(sign, self.context, level)
                and (plans := self._premises(core, 1)) is not None
            ):
                lemmas = self._weighed(core, level)
                return (
                    None
                    if lemmas is None
                    else refutation(self.goal, [self.rows[n] for n in core], plans, lemmas)
                )
        return None

    def _weighed(self, core: Sequence[int], level: int) -> list[Plan] | None:
        """What makes the rows cancel for all values of the parameters. Failing that, choose anew."""
        if self.point is None:
            return []
        weighing = Weighing(self.point, self.context, self.host)
        if (lemmas := weighing.lemmas([self.rows[n].tree for n in core])) is not None:
            return lemmas
        if self.point.move(weighing.doubts):
            self._trees, self._signs, self._asked = [], [], {}
            for row in self.rows:
                self._view(row.tree)
        else:
            self._denied[core[-1]] = level
            self.stuck |= {} if weighing.stuck is None else {weighing.stuck: list(core)}
        return None

    def _outright(self, alive: Sequence[int]) -> list[int] | None:
        """The denial of the goal, and a row that is the goal itself."""
        denial = self.rows[0].tree
        if isinstance(denial, Atom) and denial.operator != "=" and alive[0] == 0:
            opposite = {p: -c for p, c in denial.combination.items()}
            for n in alive:
                match self.rows[n].tree:
                    case Atom(operator, own) if ">" in (operator, denial.operator) and own == opposite:
                        return sorted({0, n})
        return None

    def _core(self, alive: Sequence[int]) -> list[int] | None:
        self.host.spend(2 + len(alive) / 8)
        core = self.host.solver.linear_core([self._trees[n] for n in alive], LINEAR_LIMIT)
        return None if core is None else [alive[n] for n in core]

    def _premises(self, core: Sequence[int], level: int) -> dict[Term, Plan] | None:
        plans: dict[Term, Plan] = {}
        for premise in dict.fromkeys(premise for n in core for premise in self.rows[n].premises):
            if (plan := self.host.establish(premise, self.context, level)) is None:
                self._denied.update((n, level) for n, row in enumerate(self.rows) if premise in row.premises)
                return None
            plans[premise] = plan
        return plans


def refutation(goal: Term, rows: list[Row], premises: dict[Term, Plan], lemmas: list[Plan]) -> Plan:
    def plan() -> Theorem:
        derived = (theorem for row in rows for theorem in row.theorems(lambda t: premises[t]()))
        theorems, denial = list(dict.fromkeys([*derived, *(lemma() for lemma in lemmas)])), ~goal
        others = [theorem for theorem in theorems if theorem.conclusion is not denial]
        if not any(denial in theorem.hypotheses for theorem in others):
            return arith(goal, *others)
        return use(automation.by_contradiction(), goal, discharge(arith(FALSE, *theorems), denial))

    return plan
