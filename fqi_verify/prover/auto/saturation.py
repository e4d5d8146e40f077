"""Refuting a formula by a sum of multiples of facts.

A product that one row bounds from one side needs another row that bounds it from the other. The search
meets each need, the cheapest first, with every fact that has a divisor of the product: it multiplies the
fact by the rest and sums it over the other indices. That one step covers linearity, the monotonicity of
sums and means, Bellman equations and products of signed facts. z3 then picks the rows that cancel, and only
their premises are proved.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from heapq import heappop, heappush
from itertools import count, islice, product

from fqi_verify.kernel import FALSE, App, Lam, Term, Theorem, Var, arith, discharge, polynomial, substitute
from fqi_verify.prover.auto.context import Context, Trigger, comparisons, lookup
from fqi_verify.prover.auto.division import Quotient, divide, families, family, holes, match_atom
from fqi_verify.prover.auto.facts import (
    Fact,
    Kind,
    Plan,
    assumed,
    clauses,
    is_quantified,
    is_trivial,
    relation,
)
from fqi_verify.prover.auto.laws import single_terms, unfoldings
from fqi_verify.prover.auto.products import (
    ONE,
    Combination,
    Product,
    Values,
    add,
    expand,
    make,
    movable,
    multiply,
)
from fqi_verify.prover.auto.rows import OPERATORS, Row, Signed, as_tree, cases, surviving
from fqi_verify.prover.auto.signs import EVIDENT, Host, signed
from fqi_verify.prover.auto.solver import Atom, signs
from fqi_verify.prover.auto.variants import applications, variants
from fqi_verify.prover.auto.words import bulky
from fqi_verify.prover.tactics import use
from fqi_verify.prover.theory import automation

Need = tuple[Product, int]  # a row is wanted in which the product has this sign

LINEAR_LIMIT = 600_000
SPECULATION = 2.5  # the extra cost of multiplying two facts, or of guessing a point
MAX_LEADS = 5
MAX_RETRIES = 12
MAX_GROWTH = 6  # how much larger than those of the goal a product may become


@cache
def _multiple(gap: Term, target: Product, pattern: Product, n: int) -> Combination:
    values, atoms, indices = divide(target, pattern)[n]
    return multiply([(gap, values)], atoms, indices)


@cache
def elements(t: Term) -> tuple[Term, ...]:
    """The elements of finite sorts that a term names."""
    if t.sort.is_finite and not t.loose and not movable(t):
        return (t,)
    parts = t.args if isinstance(t, App) else [t.body] if isinstance(t, Lam) else []
    return tuple(dict.fromkeys(x for part in parts for x in elements(part)))


class Search:
    """The search for one goal. `run` may be called again with more room."""

    def __init__(self, goal: Term, context: Context, host: Host, stage: int) -> None:
        self.goal, self.context, self.host = goal, context, host
        self._stage = stage
        self._sign_level = 0 if stage else EVIDENT
        self._local = context.extend([])  # with the denial of the goal, which no premise may rest on
        self._rows: list[Row] = []
        self._signs: list[tuple[bool, list[Need]]] = []
        self._costs: list[float] = []
        self._positions: dict[Hashable, int] = {}
        self._supplied: set[Need] = set()
        self._agenda: list[tuple[float, int, Need, bool, int]] = []
        self._best: dict[Need, float] = {}
        self._met: dict[Need, float] = {}
        self._by_family: dict[Hashable, list[Need]] = {}
        self._serial = count()
        self._steps = 0
        self._asked: dict[int, list[int]] = {}
        self._denied: dict[int, int] = {}  # rows with a premise that failed, and at which level
        self._split: set[Product] = set()
        self._elements = dict.fromkeys(elements(goal))
        self._largest = 0
        self._postponed: set[Product] = set()
        said = relation(goal)
        self._strict = said is None or said.kind in (">", "!=")  # otherwise the denial is strict enough
        self._seed()

    def _seed(self) -> None:
        if self.goal is FALSE:
            seeds = [fact for fact in reversed(self.context.clauses) if fact.role == "hypothesis"]
            self._elements = dict.fromkeys(x for fact in seeds for x in elements(fact.formula))
            for rank, fact in enumerate(seeds):
                self._start_from(fact, 3 * rank / len(seeds))
        else:
            for fact in clauses(assumed(~self.goal)):
                self._deny(fact)
            for fact in self.context.supposed:
                if not fact.variables and not fact.premises and fact.formula.free.isdisjoint(self.context.naturals):
                    self._start_from(fact, 1.5)
        self._seeds = len(self._rows)
        self._largest = max((p.size for p, _ in self._supplied), default=0)
        if self._stage:  # the instances that fit best are searched from too, so that the two ends meet
            cited = [fact for fact in self.context.stated if fact.role == "cited" and not fact.variables]
            for fact in sorted(cited, key=lambda fact: fact.cost)[:MAX_LEADS]:
                self._start_from(fact, fact.cost + 0.3)

    def _deny(self, fact: Fact) -> None:
        said = relation(fact.formula)
        forms = [] if said is None else list(variants(fact, said, self.context.naturals))
        for form in (fact, *forms):
            self._local.add(form, varied=False)
        if said is None and fact.premises:
            return
        self._start_from(fact, 0)
        for form in forms if said is not None else ():
            self._postponed = _multiplied_up(said.gap, form.formula)
            self._start_from(form, 0)
        self._postponed = set()

    def _start_from(self, fact: Fact, cost: float) -> None:
        if is_quantified(fact.formula) or any(x.sort.parts for x in fact.variables):
            return
        if bulky(fact.formula) <= bulky(self.goal):
            for values in self._guesses(fact, {}):
                self._add_instance(fact, values, cost, None)

    def run(self, steps: int, level: int) -> Plan | None:
        """Meet up to `steps` needs in all. Premises are proved at `level`."""
        checkpoint = self._steps
        while True:
            finished = not self._agenda or self._steps >= steps
            if finished or self._steps >= checkpoint:
                for effort in range(level + 1) if finished else [0]:
                    if (plan := self._solve(effort)) is not None:
                        return plan
                checkpoint = self._steps + 1 + self._steps // 2
            if finished:
                return None
            cost, _, need, speculative, origin = heappop(self._agenda)
            if speculative:
                self._steps += 1
                self._speculate(need, cost)
            elif need not in self._met:
                self._steps += 1
                self._meet(need, cost, origin)

    # Making rows

    def _meet(self, need: Need, cost: float, origin: int) -> None:
        p, _ = need
        self.host.spend(1)
        self._learn([*unfoldings(p), *(single_terms(p) if cost < 1 or not p.atoms else ())])
        self._met[need] = cost
        for key in families(p):
            self._by_family.setdefault(key, []).append(need)
        if p not in self._split and (formula := cases(p)) is not None:
            self._split.add(p)
            self._add_formula(formula, (), cost + 0.5, need)
        if p.atoms and (found := self._signed(p.atoms, strict=not p.indices)) and found[0] == need[1]:
            self._add_sign(p, found, cost, need)
        for trigger in lookup(self._local.triggers, p):
            self._apply(trigger, need, cost, origin)
        heappush(self._agenda, (cost + SPECULATION, next(self._serial), need, True, origin))

    def _learn(self, facts: Iterable[Fact]) -> None:
        """Take in more facts, and offer them to the needs that have been met already."""
        for trigger in self._local.add_all(facts):
            for need in list(self._by_family.get(families(trigger.product)[0], ())):
                self._apply(trigger, need, self._met[need], -1)

    def _apply(self, trigger: Trigger, need: Need, cost: float, origin: int) -> None:
        p, sign = need
        fact, kind = trigger.fact, trigger.kind
        if self._stage > 1 and fact.role == "structure" and kind == "==":
            cost += 1  # the search without the library is the one that unfolds fixed points
        for n, (values, atoms, indices) in enumerate(divide(p, trigger.product)):
            if not self._is_complete(fact, values) or (
                fact.role == "single" and any(map(movable, values.values()))
            ):
                continue
            if kind is None:
                if not atoms and not indices:
                    self._add_instance(fact, values, cost + fact.cost, need)
                continue
            factors: Sequence[Term | Signed] = atoms
            scale = 1
            if kind != "==":
                found = self._signed(atoms, strict=kind == ">" and not indices)
                if found is None or found[0] * trigger.coefficient * sign < 0:
                    continue
                scale, factors = found
            if self._is_plausible(fact, values):
                combination = _multiple(trigger.gap, p, trigger.product, n)
                instances = ((fact, values),)
                self._add_linear(
                    kind, combination, scale, instances, factors, indices, cost + fact.cost, need, origin
                )

    def _speculate(self, need: Need, cost: float) -> None:
        """Meet a need by a fact at a guessed point, or by the product of two facts."""
        p, _ = need
        self.host.spend(1)
        for trigger in lookup(self._local.triggers, p):
            if trigger.kind is None or trigger.fact.role == "single":
                continue
            for quotient in divide(p, trigger.product):
                if self._is_complete(trigger.fact, quotient.values):
                    if trigger.kind != "==":
                        self._multiply(trigger, quotient, need, cost)
                elif len(quotient.atoms) + len(quotient.indices) <= 2:
                    for values in self._guesses(trigger.fact, quotient.values):
                        self._scale([(trigger, values)], quotient.atoms, quotient.indices, need, cost)

    def _multiply(self, first: Trigger, quotient: Quotient, need: Need, cost: float) -> None:
        values, atoms, indices = quotient
        width = len(expand(first.gap))
        for n, atom in enumerate(atoms):
            for second in self._local.triggers.get(family(atom), ()) if width > 1 else ():
                size = len(expand(second.gap))
                if (
                    second.kind in (">=", ">")
                    and second.product.size == 1
                    and 1 < size <= 4
                    and size * width <= 24
                ):
                    for more in match_atom(second.product.atoms[0], atom):
                        if self._is_complete(second.fact, more) and second.fact.role != "single":
                            both = [(first, values), (second, more)]
                            self._scale(both, atoms[:n] + atoms[n + 1 :], indices, need, cost)

    def _scale(
        self,
        parts: list[tuple[Trigger, Values]],
        atoms: tuple[Term, ...],
        indices: tuple[Var, ...],
        need: Need,
        cost: float,
    ) -> None:
        kind: Kind = (
            "==" if parts[0][0].kind == "==" else ">" if all(t.kind == ">" for t, _ in parts) else ">="
        )
        found = (1, atoms) if kind == "==" else self._signed(atoms, strict=kind == ">" and not indices)
        if found is None:
            return
        direction = found[0] * need[1]
        for trigger, _ in parts:
            direction *= 1 if trigger.coefficient > 0 else -1
        if (kind != "==" and direction < 0) or not all(
            self._is_plausible(t.fact, values) for t, values in parts
        ):
            return
        self.host.spend(1)
        combination = multiply([(trigger.gap, values) for trigger, values in parts], atoms, indices)
        if len(parts) > 1:
            simple, _ = self._simplified(combination)
            present = sum(
                (q, 1) in self._supplied or (q, -1) in self._supplied for q in simple if q is not ONE
            )
            if 2 * present < len(simple) - (ONE in simple) or present < 2:
                return
        instances = tuple((trigger.fact, values) for trigger, values in parts)
        extra = max(trigger.fact.cost for trigger, _ in parts)
        self._add_linear(kind, combination, found[0], instances, found[1], indices, cost + extra, need, -1)

    @staticmethod
    def _is_complete(fact: Fact, values: Values) -> bool:
        return len(values) >= len(fact.variables) or all(x in values for x in _needed(fact))

    def _guesses(self, fact: Fact, values: Values) -> Iterator[Values]:
        missing = [x for x in _needed(fact) if x not in values]
        choices = [
            [e for e in self._elements if e.sort == x.sort] or [Var("~any", x.sort)]
            if x.sort.is_finite
            else list(self.context.naturals)
            for x in missing
        ]
        for chosen in islice(product(*choices), 6):
            yield {**values, **dict(zip(missing, chosen, strict=True))}

    def _is_plausible(self, fact: Fact, values: Values) -> bool:
        """Comparisons are proved only once they are used. Other premises are cheap to settle at once."""
        for premise in fact.premises:
            premise = substitute(premise, values)
            if is_trivial(premise) is False:
                return False
            if fact.role == "law" and relation(premise) is not None:
                level = 0 if fact.cost < 2 and not movable(premise) else EVIDENT
            elif fact.role != "cited" and relation(premise) is None:
                level = 0
            else:
                continue
            if self.host.establish(premise, self.context, level) is None:
                return False
        return True

    def _signed(self, atoms: Sequence[Term], *, strict: bool) -> tuple[int, list[Signed]] | None:
        return signed(atoms, self.context, self.host, strict=strict and self._strict, level=self._sign_level)

    def _add_sign(self, p: Product, found: tuple[int, list[Signed]], cost: float, need: Need) -> None:
        self._add_linear(">", {p: 1}, found[0], (), found[1], p.indices, cost, need, -1)

    def _add_linear(
        self,
        kind: Kind,
        combination: Combination,
        scale: int,
        instances: tuple[tuple[Fact, Values], ...],
        factors: Sequence[Term | Signed],
        indices: tuple[Var, ...],
        cost: float,
        need: Need,
        origin: int,
    ) -> None:
        self.host.spend(0.2)
        if kind == ">" and (indices or any(isinstance(f, Signed) and f.kind != ">" for f in factors)):
            kind = ">="
        simple, supports = self._simplified(combination)
        if need[0] not in simple:
            return
        if scale < 0:
            simple = {p: -c for p, c in simple.items()}
        row = Row(Atom(OPERATORS[kind], simple), instances, tuple(factors), indices, supports)
        position = self._record(row, (kind, frozenset(simple.items()), *row.premises), cost)
        turned = 1 if kind != "==" or simple[need[0]] * need[1] > 0 else -1
        entries = [
            (p, turned if c > 0 else -turned) for p, c in simple.items() if p is not ONE and p is not need[0]
        ]
        self._want(entries, cost + (3 if position == origin else 0), need, position)

    def _add_instance(self, fact: Fact, values: Values, cost: float, need: Need | None) -> None:
        if self._is_plausible(fact, values):
            self._add_formula(substitute(fact.formula, values), ((fact, values),), cost, need)

    def _add_formula(
        self, formula: Term, instances: tuple[tuple[Fact, Values], ...], cost: float, need: Need | None
    ) -> None:
        supports: list[Row] = []

        def simplify(combination: Combination) -> Combination:
            simple, used = self._simplified(combination)
            supports.extend(used)
            return simple

        tree = as_tree(formula, simplify)
        row = Row(tree, instances, supports=tuple(supports))
        position = self._record(row, (formula, *row.premises), cost)
        self._want([e for e in signs(tree) if need is None or e[0] is not need[0]], cost, need, position)

    def _record(self, row: Row, key: Hashable, cost: float) -> int:
        if key not in self._positions:
            self._positions[key] = len(self._rows)
            self._rows.append(row)
            self._costs.append(cost)
            self._signs.append((isinstance(row.tree, Atom), list(dict.fromkeys(signs(row.tree)))))
        return self._positions[key]

    def _want(self, entries: list[Need], cost: float, parent: Need | None, origin: int) -> None:
        """A row that brings few products that nothing else bounds is the more likely to matter."""
        if parent is not None:
            novel = {p for p, sign in entries if (p, -sign) not in self._supplied}
            cost += 0.5 * max(len(novel) - 1, 0) - (0.4 if not novel else 0)
        self._supplied.update(entries)
        if parent is not None:
            self._supplied.add(parent)
        for p, sign in entries:
            growth = 0 if parent is None else max(p.size - max(parent[0].size, self._largest), 0)
            need, total = (p, -sign), cost + 0.4 * growth + SPECULATION * (p in self._postponed)
            if total < self._best.get(need, total + 1) and (
                parent is None or p.size <= self._largest + MAX_GROWTH + 2
            ):
                self._best[need] = total
                heappush(self._agenda, (total, next(self._serial), need, False, origin))

    # Simplifying

    def _simplified(self, combination: Combination) -> tuple[Combination, tuple[Row, ...]]:
        simple: Combination = {}
        supports: tuple[Row, ...] = ()
        for p, c in combination.items():
            if (found := self._reduced(p)) is None:
                add(simple, p, c)
            else:
                supports += found[1]
                for q, d in found[0].items():
                    add(simple, q, c * d)
        return simple, supports

    def _reduced(self, p: Product) -> tuple[Combination, tuple[Row, ...]] | None:
        memo = self.context.memo
        if p not in memo:
            memo[p] = None
            memo[p] = self._reduce(p)
        reduced: tuple[Combination, tuple[Row, ...]] | None = memo[p]
        return reduced

    def _reduce(self, p: Product) -> tuple[Combination, tuple[Row, ...]] | None:
        for trigger in lookup(self.context.simplifiers, p):
            for n, (values, atoms, indices) in enumerate(divide(p, trigger.product)):
                if not self._is_complete(trigger.fact, values):
                    continue
                equation = _multiple(trigger.gap, p, trigger.product, n)
                row = Row(Atom("=", equation), ((trigger.fact, values),), atoms, indices)
                if p in equation and all(
                    self.host.establish(t, self.context, _glance(t)) for t in row.premises
                ):
                    lead = equation[p]
                    rest = {
                        q: -c * lead if lead in (1, -1) else -Fraction(c) / lead
                        for q, c in equation.items()
                        if q is not p
                    }
                    simple, supports = self._simplified(rest)
                    return simple, (row, *supports)
        return None

    # Solving

    def _solve(self, level: int) -> Plan | None:
        for _ in range(MAX_RETRIES if not level else MAX_RETRIES // 3):
            usable = [n for n in range(len(self._rows)) if self._denied.get(n, -1) < level]
            if level and not any(n in self._denied for n in usable):
                return None
            alive = [usable[n] for n in surviving([self._signs[n] for n in usable])]
            if not alive or alive[0] >= self._seeds or self._asked.get(level) == alive:
                return None
            self._asked[level] = alive
            if (core := self._core(alive)) is None:
                return None
            plans = self._premises(core, level)
            if plans is not None:
                return self._plan([self._rows[n] for n in core], plans)
        return None

    def _core(self, alive: list[int]) -> list[int] | None:
        first = self._rows[0].tree
        if isinstance(first, Atom) and first.operator != "=" and alive[0] == 0:
            opposite = {p: -c for p, c in first.combination.items()}
            for n in alive:
                tree = self._rows[n].tree
                if (
                    isinstance(tree, Atom)
                    and ">" in (first.operator, tree.operator)
                    and tree.combination == opposite
                ):
                    return sorted({0, n})
        self.host.spend(2 + len(alive) / 8)
        core = self.host.solver.linear_core([self._rows[n].tree for n in alive], LINEAR_LIMIT)
        return None if core is None else [alive[n] for n in core]

    def _premises(self, core: list[int], level: int) -> dict[Term, Plan] | None:
        plans: dict[Term, Plan] = {}
        for premise in dict.fromkeys(premise for n in core for premise in self._rows[n].premises):
            if (plan := self.host.establish(premise, self.context, level)) is None:
                for n, row in enumerate(self._rows):
                    if premise in row.premises:
                        self._denied[n] = level
                return None
            plans[premise] = plan
        return plans

    def _plan(self, rows: list[Row], plans: dict[Term, Plan]) -> Plan:
        goal, denial = self.goal, ~self.goal

        @cache
        def plan() -> Theorem:
            theorems = list(
                dict.fromkeys(t for row in rows for t in row.theorems(lambda premise: plans[premise]()))
            )
            others = [theorem for theorem in theorems if theorem.conclusion is not denial]
            if not any(denial in theorem.hypotheses for theorem in others):
                return arith(goal, *others)
            return use(automation.by_contradiction(), goal, discharge(arith(FALSE, *theorems), denial))

        return plan


def _multiplied_up(gap: Term, cleared: Term) -> set[Product]:
    """The products, such as gamma * x from x <= y / (1 - gamma), that clearing has made of others.

    They wait to be met by chance, since a search from each would only repeat that from its original.
    """
    denominators = [inverse.args[0] for inverse in applications(polynomial(gap), "inverse")]
    factors = {atom for t in denominators for m in polynomial(t) for atom in m}

    def core(p: Product) -> Product:
        return make(p.indices, [atom for atom in p.atoms if atom not in factors])

    cores = set(map(core, expand(gap)))
    return {p for t in comparisons(cleared) for p in expand(t) if p not in expand(gap) and core(p) in cores}


def _glance(premise: Term) -> int:
    said = relation(premise)
    return EVIDENT if said is not None and said.kind == "!=" and movable(premise) else 0


@cache
def _needed(fact: Fact) -> tuple[Var, ...]:
    """The variables of a fact that matter to it."""
    return tuple(x for x in fact.variables if any(x in holes(t) for t in (fact.formula, *fact.premises)))
