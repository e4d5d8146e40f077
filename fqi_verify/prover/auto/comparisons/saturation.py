"""Refuting a formula by a sum of multiples of facts.

A product that one row bounds from one side needs another row that bounds it from the other. The search
meets each need, the cheapest first, with every fact that has a divisor of the product: it multiplies the
fact by the rest and sums it over the other indices. That one step covers linearity, the monotonicity of
sums and means, fixed points and products of signed facts. z3 then picks the rows that cancel, and only
their premises are proved.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from math import prod
from typing import NamedTuple

from fqi_verify.kernel import FALSE, NOT, App, Term, Var, polynomial, substitute
from fqi_verify.prover.auto.comparisons.agenda import Agenda, Need, Task
from fqi_verify.prover.auto.comparisons.parameters import Point, split
from fqi_verify.prover.auto.comparisons.rows import OPERATORS, Row, Signed, as_tree, cases
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, Host, anything, signed
from fqi_verify.prover.auto.comparisons.solver import Atom
from fqi_verify.prover.auto.comparisons.table import Table, multiple, simplified
from fqi_verify.prover.auto.knowledge.context import Context, Index, Trigger, comparisons, file, lookup
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Kind,
    Plan,
    assumed,
    clauses,
    is_quantified,
    is_trivial,
    relation,
)
from fqi_verify.prover.auto.knowledge.laws import single_terms, unfoldings
from fqi_verify.prover.auto.knowledge.variants import applications, variants
from fqi_verify.prover.auto.terms.division import Quotient, divide, families, family, match_atom
from fqi_verify.prover.auto.terms.products import (
    ONE,
    Combination,
    Product,
    Values,
    expand,
    is_finite,
    make,
    movable,
    multiply,
)
from fqi_verify.prover.auto.terms.words import bulky, elements

MAX_LEADS = 5  # instances of rules that the search starts from too, so that the two ends meet
MAX_GUESSES = 6
MAX_WIDTH = 24  # the terms of a product of two facts

Factor = tuple[Trigger, Values]


class Recipe(NamedTuple):
    """How a row is made."""

    instances: tuple[tuple[Fact, Values], ...]
    factors: tuple[Term | Signed, ...]
    indices: tuple[Var, ...]


class Search:
    """The search for one goal, at one stage of the library. `run` may be called again with more room."""

    def __init__(self, goal: Term, context: Context, host: Host, stage: int, point: Point | None) -> None:
        self.goal, self.context, self.host, self.stage = goal, context, host, stage
        self.table, self.agenda, self.point = Table(goal, context, host, point), Agenda(), point
        self.steps = 0
        self._local = context.extend([])  # with the denial of the goal, which no premise may rest on
        self._index: Index = self._local.triggers if point is None else {}
        self._cores: set[Hashable] = set()
        self._filed([trigger for filed in self._local.triggers.values() for trigger in filed])
        self._by_family: dict[Hashable, list[Need]] = {}  # the needs that have been met
        self._split: set[Product] = set()
        unequal = [t for f in context.known.values() if isinstance(t := f.formula, App) and t.head is NOT]
        named = [x for t in unequal if not is_quantified(t) and not bulky(t) for x in elements(t)]
        self._elements = list(dict.fromkeys([*elements(goal), *named]))
        said = relation(goal)
        self._strict = said is None or said.kind in (">", "!=")  # otherwise the denial is strict enough
        self._seed()

    def run(self, steps: int, level: int) -> Plan | None:
        """Meet up to `steps` needs in all. Premises are proved at `level`."""
        checkpoint = self.steps
        while True:
            finished = not self.agenda or self.steps >= steps
            if finished or self.steps >= checkpoint:
                for effort in range(level + 1) if finished else [0]:
                    if (plan := self.table.solve(effort)) is not None:
                        return plan
                checkpoint = self.steps + 1 + self.steps // 2
            if finished or not self.agenda:  # a side condition may have resumed this same search
                return None
            task = self.agenda.pop()
            if task.is_speculative or task.need not in self.agenda.met:
                self.steps += 1
                self.host.spend(1)
                (self._speculate if task.is_speculative else self._meet)(task)

    def _filed(self, triggers: list[Trigger]) -> list[Trigger]:
        """New triggers, as this search sees them: at a point, without their parameters."""
        if self.point is None:
            return triggers
        found = []
        for trigger in (trigger for trigger in triggers if not trigger.fact.is_cleared):
            core = split(trigger.product, self.point.variables)[0]
            if core is not ONE and (key := (trigger.fact, trigger.gap, core)) not in self._cores:
                self._cores.add(key)
                alike = {
                    p: c for p, c in expand(trigger.gap).items() if split(p, self.point.variables)[0] is core
                }
                if c := self.point.combination(alike or {trigger.product: trigger.coefficient}).get(core):
                    found.append(
                        trigger._replace(product=core, coefficient=c, families=frozenset(families(core)))
                    )
                    file(self._index, found[-1])
        return found

    def _seed(self) -> None:
        context = self.context
        if self.goal is FALSE:
            seeds = [fact for fact in reversed(context.clauses) if fact.role == "hypothesis"]
            self._elements = list(dict.fromkeys(x for fact in seeds for x in elements(fact.formula)))
            for rank, fact in enumerate(seeds):
                self._start_from(fact, 3 * rank / len(seeds))
        else:
            for fact in clauses(assumed(~self.goal)):
                self._deny(fact)
            for fact in context.supposed:
                if (
                    not fact.variables
                    and not fact.premises
                    and fact.formula.free.isdisjoint(context.naturals)
                ):
                    self._start_from(fact, 1.5)
        self.table.seeds = len(self.table.rows)
        cited = [fact for fact in context.stated if fact.role == "cited" and not fact.variables]
        for fact in sorted(cited, key=lambda fact: fact.cost)[: MAX_LEADS if self.stage else 0]:
            self._start_from(fact, fact.cost + 0.3)

    def _deny(self, fact: Fact) -> None:
        self._filed(self._local.add(fact, varied=False))
        said = relation(fact.formula)
        if said is not None or not fact.premises:
            self._start_from(fact, 0)
        if said is not None:
            for form in variants(fact, said, self.context.naturals):
                if not (self.point and form.is_cleared):
                    self._filed(self._local.add(form, varied=False))
                    self._start_from(form, 0, _multiplied_up(said.gap, form.formula))

    def _start_from(self, fact: Fact, cost: float, postponed: Collection[Product] = ()) -> None:
        is_general = is_quantified(fact.formula) or any(x.sort.parts for x in fact.variables)
        if not is_general and bulky(fact.formula) <= bulky(self.goal):
            for values in self._guesses(fact, {}):
                if self._is_plausible(fact, values):
                    entries, position = self._formula(substitute(fact.formula, values), ((fact, values),))
                    self.agenda.start(entries, cost, position, postponed)

    def _meet(self, task: Task) -> None:
        p, sign = task.need
        self._learn([*unfoldings(p), *(single_terms(p) if task.cost < 1 or not p.atoms else ())])
        self.agenda.met[task.need] = task.cost
        if task.cost < 1.5 and not p.indices:
            self._elements = list(
                dict.fromkeys([*self._elements, *(x for atom in p.atoms for x in elements(atom))])
            )
        for key in families(p):
            self._by_family.setdefault(key, []).append(task.need)
        if p not in self._split and (formula := cases(p)) is not None:
            self._split.add(p)
            self._follow_formula(formula, (), task.cost + (0.5 if p.size == 1 else -0.3), task.need)
        if p.atoms and (found := self._signed(p.atoms, strict=is_finite(p.indices))) and found[0] == sign:
            self._linear(">", {p: sign}, Recipe((), tuple(found[1]), p.indices), task)
        for trigger in lookup(self._index, p):
            self._apply(trigger, task)
        self.agenda.revisit(task)

    def _learn(self, facts: Iterable[Fact]) -> None:
        """Take in more facts, and offer them to the needs that have been met already."""
        for trigger in self._filed(self._local.add_all(facts)):
            for need in list(self._by_family.get(families(trigger.product)[0], ())):
                self._apply(trigger, Task(self.agenda.met[need], 0, need, -1, False))

    def _apply(self, trigger: Trigger, task: Task) -> None:
        """Meet a need by each multiple of one fact that has its product."""
        fact, p = trigger.fact, task.need[0]
        if self.stage > 1 and fact.role == "structure" and trigger.kind == "==":
            task = task._replace(cost=task.cost + 1)  # the search without the library unfolds fixed points
        for n, (values, atoms, indices) in enumerate(divide(p, trigger.product)):
            if not fact.is_settled_by(values) or (
                fact.role == "single" and any(map(movable, values.values()))
            ):
                continue
            if trigger.kind is not None:
                product_of = partial(multiple, trigger.gap, p, trigger.product, n)
                self._scale([(trigger, values)], atoms, indices, task, product_of)
            elif not atoms and not indices and self._is_plausible(fact, values):
                formula = substitute(fact.formula, values)
                self._follow_formula(formula, ((fact, values),), task.cost + fact.cost, task.need)

    def _speculate(self, task: Task) -> None:
        """Meet a need by a fact at a guessed point, or by the product of two facts."""
        p = task.need[0]
        for trigger in lookup(self._index, p):
            if trigger.kind is not None and trigger.fact.role != "single":
                for quotient in divide(p, trigger.product):
                    for factors, atoms in self._speculations(trigger, quotient):
                        product_of = partial(self._product, factors, atoms, quotient.indices)
                        is_far = len(factors) == 1 and bool(atoms)  # a guessed point, and a multiple too
                        later = task._replace(origin=-1, cost=task.cost + 1.5 * is_far)
                        self._scale(factors, atoms, quotient.indices, later, product_of)

    def _speculations(
        self, first: Trigger, quotient: Quotient
    ) -> Iterator[tuple[list[Factor], tuple[Term, ...]]]:
        values, atoms, indices = quotient
        if not first.fact.is_settled_by(values):
            if len(atoms) + len(indices) <= 2:
                yield from (([(first, guess)], atoms) for guess in self._guesses(first.fact, values))
        elif first.kind != "==" and (width := len(expand(first.gap))) > 1:
            for n, atom in enumerate(atoms):
                for second in self._index.get(family(atom), ()):
                    is_bound = second.kind in (">=", ">") and second.product.size == 1
                    if is_bound and 1 < len(expand(second.gap)) <= min(4, MAX_WIDTH // width):
                        for more in match_atom(second.product.atoms[0], atom):
                            if second.fact.is_settled_by(more) and second.fact.role != "single":
                                yield [(first, values), (second, more)], atoms[:n] + atoms[n + 1 :]

    def _product(self, factors: list[Factor], atoms: Sequence[Term], indices: Sequence[Var]) -> Combination:
        """A speculative row. That of two facts is kept only if most of its products are there already."""
        self.host.spend(1)
        combination = multiply([(trigger.gap, values) for trigger, values in factors], atoms, indices)
        simple, _ = simplified(combination, self.context, self.host)
        return combination if len(factors) == 1 or self.agenda.is_familiar(self._seen(simple)) else {}

    def _seen(self, combination: Combination) -> Combination:
        return self.point.combination(combination) if self.point else combination

    def _scale(
        self,
        factors: list[Factor],
        atoms: tuple[Term, ...],
        indices: tuple[Var, ...],
        task: Task,
        product_of: Callable[[], Combination],
    ) -> None:
        """Add the sum of the product of some facts and atoms, if its signs are known and are as needed."""
        kinds = {trigger.kind for trigger, _ in factors}
        kind: Kind = "==" if "==" in kinds else ">=" if ">=" in kinds else ">"
        scale = 1
        others: Sequence[Term | Signed] = atoms
        if kind != "==":
            found = self._signed(atoms, strict=kind == ">" and is_finite(indices))
            if found is None or found[0] * task.need[1] * prod(t.coefficient for t, _ in factors) < 0:
                return
            scale, others = found
        if all(self._is_plausible(trigger.fact, values) for trigger, values in factors):
            combination = product_of() if scale > 0 else {p: -c for p, c in product_of().items()}
            instances = tuple((trigger.fact, values) for trigger, values in factors)
            cost = task.cost + max(fact.cost for fact, _ in instances)
            self._linear(
                kind, combination, Recipe(instances, tuple(others), indices), task._replace(cost=cost)
            )

    def _linear(self, kind: Kind, combination: Combination, recipe: Recipe, task: Task) -> None:
        self.host.spend(0.2)
        if kind == ">" and (
            not is_finite(recipe.indices)
            or any(isinstance(f, Signed) and f.kind != ">" for f in recipe.factors)
        ):
            kind = ">="
        simple, supports = simplified(combination, self.context, self.host)
        wanted, sign = task.need
        if wanted not in (seen := self._seen(simple)):
            return
        row = Row(Atom(OPERATORS[kind], simple), *recipe, supports)
        position = self.table.record(row, (kind, frozenset(simple.items())))
        turned = 1 if kind != "==" or seen[wanted] * sign > 0 else -1
        entries = [(p, turned if c > 0 else -turned) for p, c in seen.items() if p not in (ONE, wanted)]
        self.agenda.follow(entries, task.cost + 3 * (position == task.origin), position, task.need)

    def _formula(self, formula: Term, instances: tuple[tuple[Fact, Values], ...]) -> tuple[list[Need], int]:
        """Add a formula as it is. Return its signed products and its position."""
        supports: list[Row] = []

        def simplify(combination: Combination) -> Combination:
            simple, used = simplified(combination, self.context, self.host)
            supports.extend(used)
            return simple

        tree = as_tree(formula, simplify)
        position = self.table.record(Row(tree, instances, supports=tuple(supports)), formula)
        return self.table.entries(position), position

    def _follow_formula(
        self, formula: Term, instances: tuple[tuple[Fact, Values], ...], cost: float, need: Need
    ) -> None:
        entries, position = self._formula(formula, instances)
        self.agenda.follow([entry for entry in entries if entry[0] is not need[0]], cost, position, need)

    def _guesses(self, fact: Fact, values: Values) -> Iterator[Values]:
        missing = [x for x in fact.needed if x not in values]
        choices = [
            [e for e in self._elements if e.sort == x.sort] or [anything(x.sort)]
            if x.sort.is_finite
            else list(self.context.naturals)
            for x in missing
        ]
        for chosen in islice(product(*choices), MAX_GUESSES):
            yield {**values, **dict(zip(missing, chosen, strict=True))}

    def _is_plausible(self, fact: Fact, values: Values) -> bool:
        """Settle the premises that are cheap to settle. The others are proved only if the row is used."""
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
        level = 0 if self.stage else EVIDENT
        return signed(atoms, self.context, self.host, strict=strict and self._strict, level=level)


def _multiplied_up(gap: Term, cleared: Term) -> set[Product]:
    """The products, such as c * x from x <= y / (1 - c), that clearing has made of others.

    They wait to be met by chance, since a search from each would only repeat that from its original.
    """
    denominators = [inverse.args[0] for inverse in applications(polynomial(gap), "inverse")]
    factors = {atom for t in denominators for m in polynomial(t) for atom in m}

    def core(p: Product) -> Product:
        return make(p.indices, [atom for atom in p.atoms if atom not in factors])

    cores = set(map(core, expand(gap)))
    return {p for t in comparisons(cleared) for p in expand(t) if p not in expand(gap) and core(p) in cores}
