"""Reducing networks by equations. It is Buchberger's method, for products that need not commute."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from heapq import heappop, heappush
from itertools import count, islice, permutations

from fqi_verify.kernel import (
    BOOL,
    RANGE_SUM,
    REAL,
    App,
    KernelError,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    eq,
    normal,
    polynomial,
)
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, generalised, relation
from fqi_verify.prover.auto.terms.products import LENGTHS, index
from fqi_verify.prover.library import results
from fqi_verify.prover.matrices.equations import Equation, Steps, Uses, from_steps, over_holes
from fqi_verify.prover.matrices.letters import applied, defined_by, is_inverse, tallest, weight
from fqi_verify.prover.matrices.networks import (
    DELTAS,
    Combination,
    Network,
    Node,
    Occurrence,
    Slot,
    canonical,
    collected,
    flipped,
    like,
    networks_of,
    occurrences,
    overlaps,
    term_of,
)
from fqi_verify.prover.tactics import arith, congruence, for_all, use

MAX_DERIVED, MAX_OVERLAPS = 16, 100  # the equations that completion adds, and the overlaps that it looks at
MAX_LEAD, MAX_LAID = 8, 60  # the nodes of a lead that is overlapped, and the ways to lay one on another
MAX_NODES, MAX_UNROLLED = 24, 3
MAX_REORDERED = 3  # the slots of a letter whose inside is reduced in every order

Parts = Iterable[tuple[Network, Fraction]]
Reduced = tuple[Combination, Steps]


def _symmetry(fact: Fact) -> tuple[Term, Fact] | None:
    """The letter that a fact says is symmetric, and that fact at its slots in their order."""
    said = relation(fact.formula)
    match networks_of(said.gap) if said else ():
        case [(Network((), (node,)), c), (Network((), (other,)), d)] if c == -d and len(node[1]) > 1:
            letter, slots = node
            if flipped(node) == other and len(set(slots)) == len(slots) and {*slots} <= {*fact.variables}:
                variables = [x for x in slots if isinstance(x, Var)]
                formula = eq(letter(*variables), letter(*variables[:-2], variables[-1], variables[-2]))
                return letter, over_holes(formula, variables, lambda: arith(formula, fact.at({})))
    return None


class Rewriter:
    """`facts` are equations whose only premises are that their holes are in their ranges."""

    def __init__(
        self,
        facts: Sequence[Fact],
        natural: Callable[[Term], Plan | None] = lambda _: None,
        spend: Callable[[float], None] = lambda _: None,
    ) -> None:
        symmetries = {fact: _symmetry(fact) for fact in facts}
        self.uses = Uses(dict(filter(None, symmetries.values())), {})
        self._natural = natural
        self.symmetric, self._spend = frozenset(self.uses.symmetries), spend
        self.equations: list[Equation] = []
        self._inner: dict[tuple[Term, tuple[Term, ...]], Equation | None] = {}
        self._defined: dict[Term, int] = {}  # the variables that are written out, the earliest heaviest
        self._named: set[Term] = set()  # the elements that a lead has, other than holes
        self._reduced: dict[Network, Reduced] = {}
        self._open: set[Network] = set()
        self._turned: dict[Network, Plan] = {}
        self._overlaps: list[tuple[int, int, Network, Equation, Equation]] = []
        self._serial, self._paired, self._derived, self._looked = count(), 0, 0, 0
        others = [
            (fact, said.gap) for fact in facts if (said := relation(fact.formula)) and not symmetries[fact]
        ]
        for fact, gap in sorted(others, key=lambda pair: tallest(pair[1])):
            self._add(networks_of(gap), fact.variables, {partial(fact.at, {}): None}, is_given=True)

    def reduce(self, parts: Parts) -> Reduced:
        """A combination that no equation applies to, and the steps that show it equal."""
        steps: Steps = {}
        total: list[tuple[Network, Fraction]] = []
        for p, c in self.oriented(parts, steps).items():
            simple, more = self._reduce(p)
            steps.update(more)
            total += [(q, c * d) for q, d in simple.items()]
        return collected(total), steps

    def simplified(self, t: Term) -> tuple[Term, Steps]:
        combination, steps = self.reduce(networks_of(t))
        return term_of(combination) if steps else t, steps

    def vanishing(self, t: Term, *, completes: bool = True, is_free: bool = False) -> Plan | None:
        """|- t == 0, with the equations that follow from overlaps if they are needed.

        The work `is_free` when a plan is being carried out, since that must not run out.
        """
        if is_free:
            self._spend = lambda _: None
        while True:
            combination, steps = self.reduce(networks_of(t))
            if not combination:
                return from_steps(eq(t, 0), steps)
            if not (completes and self.derive_one()):
                return None

    def derive_one(self) -> bool:
        """Add an equation that follows from two others, the smallest overlap first."""
        while self._paired < len(self.equations):
            self._paired += 1
            self._pair(self.equations[self._paired - 1], self.equations[: self._paired])
        while self._overlaps and self._derived < MAX_DERIVED and self._looked < MAX_OVERLAPS:
            _, _, p, *pair = heappop(self._overlaps)
            self._looked += 1
            holes = tuple(x for x in p.elements if isinstance(x, Var) and x.name.startswith("§h"))
            before = len(self.equations)
            for equation in dict.fromkeys(pair):
                for where in occurrences(equation.lead, equation.holes, p, self.symmetric):
                    self._add(_multiple(equation, where), holes, self._step(equation, where))
            if len(self.equations) > before:
                self._derived += 1
                return True
        return False

    def _pair(self, new: Equation, others: Iterable[Equation]) -> None:
        for old in others:
            if (
                not old.letters.isdisjoint(new.letters)
                and max(len(e.lead.nodes) for e in (old, new)) <= MAX_LEAD
            ):
                found = overlaps(old.lead, new.lead, {*old.holes, *new.holes}, self.symmetric)
                for p in dict.fromkeys(canonical(p, self.symmetric)[0] for p in islice(found, MAX_LAID)):
                    self._spend(0.1)
                    if all(any(occurrences(e.lead, e.holes, p, self.symmetric)) for e in (old, new)):
                        heappush(self._overlaps, (len(p.nodes), next(self._serial), p, old, new))

    def _add(self, parts: Parts, holes: Iterable[Var], steps: Steps, *, is_given: bool = False) -> None:
        combination, more = self.reduce(parts)
        if combination:
            if is_given and (letter := defined_by(combination)) is not None:
                self._defined.setdefault(letter, -len(self._defined))
            lead = max(combination, key=self._weight)
            used = tuple(x for x in holes if any(x in p.elements for p in combination))
            is_hidden = any(x in letter.free for p in combination for letter, _ in p.nodes for x in holes)
            if lead.nodes and set(used) <= set(lead.elements) and not is_hidden:
                self.equations.append(Equation(combination, lead, used, [*steps, *more]))
                self._named.update(set(lead.elements) - set(used))
                self._reduced = {}

    def oriented(self, parts: Parts, steps: Steps) -> Combination:
        found = []
        for p, c in parts:
            if not all(self._is_natural(LENGTHS[kind]) for kind in p.ranges if kind in LENGTHS):
                raise KernelError("the length of a range may not be natural")
            q, turned = canonical(p, self.symmetric)
            if turned:
                if p not in self._turned:
                    self._turned[p] = cache(partial(self.uses.of_symmetries, p, turned))
                steps[self._turned[p]] = None
            found.append((q, c))
        return collected(found)

    def _step(self, equation: Equation, where: Occurrence) -> Steps:
        return {cache(partial(self.uses.of_equation, equation, where)): None}

    def _reduce(self, p: Network) -> Reduced:
        if p in self._open:  # a product that was oriented once more may be one that is under way
            return {p: Fraction(1)}, {}
        if p not in self._reduced:
            self._spend(0.1 + len(p.nodes) ** 2 / 150)
            self._open.add(p)
            try:
                self._reduced[p] = self._rewritten(p)
            finally:
                self._open.remove(p)
        return self._reduced[p]

    def _rewritten(self, p: Network) -> Reduced:
        for parts, steps in self._moves(p) if len(p.nodes) <= MAX_NODES else ():
            row = self.oriented(parts, steps)
            if p in row and self._open.isdisjoint(row.keys() - {p}):
                simple, more = self.reduce((q, -c / row[p]) for q, c in row.items() if q != p)
                return simple, steps | more
        return {p: Fraction(1)}, {}

    def _moves(self, p: Network) -> Iterator[tuple[Parts, Steps]]:
        """Combinations that are 0 and have p in them."""
        for n, kind in enumerate(p.ranges):
            if kind in LENGTHS and (move := self._last_term(p, n, LENGTHS[kind])):
                yield move
        deltas = [(place, slots) for place, (letter, slots) in enumerate(p.nodes) if letter in DELTAS]
        yield from filter(None, (self._delta(p, n, *slots) for n, slots in deltas if type(slots[0]) is int))
        inner = (self._inside(node, p) for node in p.nodes)
        letters = {letter for letter, _ in p.nodes}
        usable = sorted((e for e in self.equations if e.letters <= letters), key=lambda e: len(e.combination))
        for equation in (*filter(None, inner), *usable):
            for where in occurrences(equation.lead, equation.holes, p, self.symmetric):
                parts = _multiple(equation, where)
                if equation not in usable or self._is_downhill(self.oriented(parts, {}), p):
                    yield parts, self._step(equation, where)
        yield from filter(None, (self._delta(p, n, *slots) for n, slots in deltas))

    def _weight(self, p: Network) -> tuple[object, ...]:
        return sorted((self._defined[x] for x, _ in p.nodes if x in self._defined), reverse=True), weight(p)

    def _is_downhill(self, row: Combination, p: Network) -> bool:
        """Where an equation only reorders factors, it is used in the direction of one fixed order."""
        return p in row and max(row, key=self._weight) == p

    def _is_natural(self, n: Term) -> bool:
        if n not in self.uses.naturals and (plan := self._natural(n)):
            self.uses.naturals[n] = plan
        return n in self.uses.naturals

    def unrolled(self, p: Network) -> list[Network]:
        """Its parts, with the last term of a sum below m + 1 taken out."""
        moves = (self._last_term(p, n, LENGTHS[kind]) for n, kind in enumerate(p.ranges) if kind in LENGTHS)
        return [q for move in moves if move for q, _ in move[0] if q != p] or [p]

    def _last_term(self, p: Network, n: int, length: Term) -> tuple[Parts, Steps] | None:
        """A sum below m + 1 is that below m, and one more term."""
        x, shorter = like(p.ranges[n], "last"), normal(length - 1)
        if length is Num(0):
            f = abstract([x], p.at({n: x}).term)
            return [(p, Fraction(1))], {cache(lambda: use(results()["range_sum_empty"](), f, 0, [])): None}
        if not 1 <= polynomial(length).get((), 0) <= MAX_UNROLLED or not self._is_natural(shorter):
            return None
        f, natural = abstract([x], p.at({n: x}).term), self.uses.naturals[shorter]
        step = cache(lambda: use(results()["range_sum_successor"](), f, shorter, natural()))
        return [(p, Fraction(1)), *networks_of(-RANGE_SUM(shorter, f) - f(shorter))], {step: None}

    def _delta(self, p: Network, place: int, *slots: Slot) -> tuple[Parts, Steps] | None:
        rest = p.without([place])
        gone, kept = sorted(slots, key=lambda x: (not isinstance(x, int), x in self._named))
        if isinstance(gone, int):
            simpler = rest.at({gone: kept})
        elif isinstance(gone, Var) and gone in rest.elements:
            simpler = Network((), (p.nodes[place],)).times(rest.at({gone: kept}))
        else:
            return None
        step = cache(partial(self.uses.of_delta, p, place, gone, kept))
        return [(p, Fraction(1)), (simpler, Fraction(-1))], {step: None}

    def _inside(self, node: Node, p: Network) -> Equation | None:
        """The equation that reduces the arguments of a letter. An inverse keeps its own, for its laws.

        It is first at the elements that some equation is about, and then for all slots at once.
        """
        letter, slots = node
        if isinstance(applied(letter), Var) or letter in DELTAS or is_inverse(letter):
            return None
        kinds = tuple(p.ranges[x] if isinstance(x, int) else like(x, "") for x in slots)
        named = tuple(
            x if isinstance(x, Term) and x in self._named else kind
            for x, kind in zip(slots, kinds, strict=True)
        )
        for at in dict.fromkeys([named, kinds]):
            if (letter, at) not in self._inner:
                self._inner[letter, at] = None
                is_reordered = at == kinds and len(at) <= MAX_REORDERED
                orders = permutations(range(len(at))) if is_reordered else [range(len(at))]
                options = (self._within(letter, at, kinds, order) for order in orders)
                self._inner[letter, at] = min(options, key=lambda option: option[0])[1]
            if self._inner[letter, at]:
                return self._inner[letter, at]
        return None

    def _within(
        self, letter: Term, at: Sequence[Term], kinds: Sequence[Var], order: Iterable[int]
    ) -> tuple[int, Equation | None]:
        """A number that depends only on the new letters, and the equation at one naming of the slots."""
        holes = {
            place: like(kinds[place], f"s{n}") for place, n in enumerate(order) if at[place] is kinds[place]
        }
        slots = tuple(holes.get(place, x) for place, x in enumerate(at))
        atom = letter(*slots)
        new, plan = self._arguments(atom, reorients=len(holes) == len(at))
        letters = [x for q, _ in networks_of(new) for x, _ in q.nodes]
        key = sum(x.digest for x in letters)
        if plan is None or letter in letters:
            return key, None
        steps: Steps = {plan: None}
        row = self.oriented(networks_of(atom - new), steps)
        lead = canonical(Network((), ((letter, slots),)), self.symmetric)[0]
        return key, Equation(row, lead, tuple(holes.values()), list(steps)) if lead in row else None

    def _arguments(self, t: Term, *, reorients: bool) -> tuple[Term, Plan | None]:
        """An application with its numbers and real functions reduced, and the proof that it is the same."""
        if not isinstance(t, App):
            return t, None
        start = t
        changes: list[tuple[Term, Term, Term, Plan]] = []
        for path, argument in places(t):
            point = [index(X, None, f"a{n}") for n, X in enumerate(argument.sort.axes)]
            parts = networks_of(argument(*point))
            combination, steps = self.reduce(parts)
            if steps and (reorients or combination != self.oriented(parts, {})):
                x, simple = Var("§argument", argument.sort), term_of(combination)
                context, new = abstract([x], _replaced(t, path, x)), abstract(point, simple)
                same = from_steps(eq(argument(*point), simple), steps)
                changes.append((context, argument, new, partial(generalised, point, same)))
                t = context(new)

        def proofs() -> list[Theorem]:
            return [congruence(context, old, new, same()) for context, old, new, same in changes]

        return t, cache(lambda: arith(eq(start, t), *proofs())) if changes else None


def places(t: App) -> Iterator[tuple[tuple[int, ...], Term]]:
    """The numbers and real functions that an application takes, also through a condition."""
    for n, argument in enumerate(t.args):
        if argument.sort.result == REAL and all(X.is_finite for X in argument.sort.axes):
            yield (n,), argument
        elif argument.sort == BOOL and isinstance(argument, App):
            yield from (((n, *path), inner) for path, inner in places(argument))


def _replaced(t: Term, path: Sequence[int], new: Term) -> Term:
    if not path:
        return new
    assert isinstance(t, App)
    return t.head(*(_replaced(x, path[1:], new) if n == path[0] else x for n, x in enumerate(t.args)))


def _multiple(equation: Equation, where: Occurrence) -> list[tuple[Network, Fraction]]:
    return [(where.rest.times(q, where.values), c) for q, c in equation.combination.items()]


def by_rewriting(goal: Term, *equations: Theorem) -> Theorem:
    """|- an equation, of numbers or of functions, from others. This is for tactic code."""

    def opened(formula: Term, label: str) -> tuple[list[Var], Term]:
        point: list[Var] = []
        while (
            isinstance(formula, App) and isinstance(formula.head, Primitive) and formula.head.name == "forall"
        ):
            point.append(index(formula.head.over, None, f"{label}{len(point)}"))
            formula = formula.args[0](point[-1])
        return point, formula

    def as_fact(theorem: Theorem) -> Fact:
        point, formula = opened(theorem.conclusion, "e")
        return over_holes(formula, point, lambda: use(theorem, *point))

    point, equation = opened(goal, "p")
    said = relation(equation)
    if said is None:
        return for_all(point, arith(equation))
    if (plan := Rewriter(list(map(as_fact, equations))).vanishing(said.gap)) is None:
        raise KernelError(f"rewriting does not give {goal}")
    return for_all(point, arith(equation, plan()))
