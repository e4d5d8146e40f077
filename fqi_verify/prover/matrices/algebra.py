"""The equations at hand for a goal, and the properties of matrices that their laws need."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple, TypeVar, cast

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    NAT,
    NOT,
    REAL,
    SQRT,
    App,
    Num,
    Operand,
    Primitive,
    Sort,
    Term,
    Var,
    assume,
    discharge,
    eq,
    forall,
    function,
    generalise,
    lam,
    normal,
    polynomial,
    substitute,
    total,
    unused,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.definitions import constant, difference
from fqi_verify.language.meanings.matrices import det, inv, is_symmetric, min_eig, side, times, transposed
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge import laws
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, relation
from fqi_verify.prover.auto.terms.products import LENGTHS, index, make, movable
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.library import may_cite, results
from fqi_verify.prover.matrices.equations import over_holes, within_ranges
from fqi_verify.prover.matrices.letters import argument_of, is_alike
from fqi_verify.prover.matrices.links import linking_laws
from fqi_verify.prover.matrices.networks import DELTAS, like, networks_of, points, term_of
from fqi_verify.prover.matrices.rewriting import Rewriter, places
from fqi_verify.prover.tactics import arith, for_all, use
from fqi_verify.prover.theory import automation

T = TypeVar("T")

MAX_TERMS = 24  # of an equation that is rewritten with
MAX_INSTANCES = 6  # of a fact about the elements of a sequence


def by(name: str, over: Sort | None, *arguments: Operand | Plan) -> Plan | None:
    """A result of the library at some terms, and then from some plans for its premises."""
    if not may_cite(name):
        return None
    terms = [x for x in arguments if isinstance(x, Term) or not callable(x)]
    plans = [x for x in arguments if not isinstance(x, Term) and callable(x)]
    return cache(lambda: use(results()[name](*filter(None, [over])), *terms, *(plan() for plan in plans)))


@cache
def atoms_in(t: Term) -> tuple[Term, ...]:
    """The factors of a number and of all inside them, the innermost first, with a hole for each index."""
    found: list[Term] = []
    for p, _ in networks_of(t):
        for letter, slots in p.nodes:
            kinds = (p.ranges[x] if isinstance(x, int) else x for x in slots)
            atom = normal(letter(*(like(x, f"c{n}") if movable(x) else x for n, x in enumerate(kinds))))
            for _, argument in places(atom) if isinstance(atom, App) else ():
                found += atoms_in(argument(*points(argument)))
            found.append(atom)
    return tuple(dict.fromkeys(found))


@cache
def ranges_in(t: Term) -> tuple[Var, ...]:
    """An index for each range that a number sums over, or that it is taken at."""
    inside = (x for atom in atoms_in(t) for x in movable(atom))
    kinds = (*(kind for p, _ in networks_of(t) for kind in p.ranges), *inside)
    return tuple(dict.fromkeys(like(x, "r") for x in kinds if x in LENGTHS))


def inverted(*numbers: Term) -> dict[Term, None]:
    """The matrices whose inverses they have, in order."""
    found = (argument_of(inv, atom) for t in numbers for atom in atoms_in(t))
    return dict.fromkeys(M for M in found if M is not None)


class Bound(NamedTuple):
    """That low <= min_eig(matrix), and that 0 < min_eig(matrix) if that is known."""

    matrix: Term
    low: Term
    plan: Plan
    strict: Plan | None = None


class Positivity(NamedTuple):
    """The ways to show low <= min_eig(M) and 0 < min_eig(M), which rest on the laws of forms."""

    at_least: Callable[[Algebra, Term, Term], Plan | None]
    definite: Callable[[Algebra, Term], Plan | None]


class Algebra:
    """What one context says of matrices."""

    def __init__(self, context: Context, host: Host, level: int, positivity: Positivity) -> None:
        self.context, self.host, self.level, self._positivity = context, host, level, positivity
        self._memo: dict[Hashable, object] = {}
        self._asking: set[Hashable] = set()
        self.stated = [
            (fact, said.gap)
            for fact in context.clauses
            if not bulky(fact.formula)
            and not any(x.sort.parts for x in fact.variables)
            and (level > 0 or fact.role == "hypothesis" or not fact.premises)
            and (said := relation(fact.formula))
        ]

    def once(self, key: Hashable, find: Callable[[], T]) -> T | None:
        """A question that comes up while it is being answered has no answer."""
        if key in self._asking:
            return None
        if key not in self._memo:
            self._asking.add(key)
            try:
                self._memo[key] = find()
            finally:
                self._asking.remove(key)
        return cast(T, self._memo[key])

    def forget_failures(self) -> None:
        """They may be those of a side condition, which is given little work."""
        self._memo = {key: found for key, found in self._memo.items() if found}

    def asked(self, goal: Term, find: Callable[[], Plan | None]) -> Plan | None:
        """A property of a matrix. Where that varies over a range, it is proved at an arbitrary index."""
        if any(x in LENGTHS for x in goal.free):
            return self.establish(goal, 1)
        plan = self.once(normal(goal), find)
        return plan and (lambda: arith(goal, plan()))

    def natural(self, n: Term) -> Plan | None:
        return self.host.establish(NAT(n), self.context, 0)

    def establish(self, formula: Term, level: int = 0) -> Plan | None:
        plan = self.host.establish(formula, self.context, min(level, self.level))
        return plan and cache(lambda: within_ranges(plan(), movable(formula)))

    def instances(self, fact: Fact, indices: Sequence[Var]) -> Iterator[Fact]:
        """A fact at the naturals and the indices at hand, where its premises hold."""
        numbers = [x for x in fact.variables if x.sort == REAL]
        options = [*indices, *(n for n in self.context.naturals if not isinstance(n, Num))]
        for chosen in islice(product(options, repeat=len(numbers)), MAX_INSTANCES):
            if found := self.once(
                (fact, chosen), partial(self._instance, fact, dict(zip(numbers, chosen, strict=True)))
            ):
                yield found

    def _instance(self, fact: Fact, values: dict[Var, Term]) -> Fact | None:
        formula = substitute(fact.formula, values)
        plan = by_premises(fact, self.establish, values)
        return plan and over_holes(formula, movable(formula), plan)

    def rewriter(self, terms: Iterable[Term], *assumed: Fact) -> Rewriter:
        """With the hypotheses that are equations, and the laws of what is in these numbers."""
        terms = tuple(terms)
        indices = tuple(dict.fromkeys(x for t in terms for x in ranges_in(t)))
        facts = [
            instance
            for fact, _ in self.stated
            if is_equation(fact)
            for instance in self.instances(fact, indices)
        ]
        gaps = [said.gap for fact in facts if (said := relation(fact.formula))]
        has_inverse = bool(inverted(*gaps))
        norms = (atom for gap in gaps if len(polynomial(gap)) <= 2 for m in polynomial(gap) for atom in m)
        roots = [atom for atom in norms if getattr(atom, "head", None) is SQRT]
        subjects = map(_subject, [*(atom for t in terms for atom in atoms_in(t)), *roots])
        for subject in dict.fromkeys(t for t in subjects if t is not None):
            facts += self.once(("laws", subject), partial(self._laws, subject)) or ()
        facts += assumed
        if (key := ("rewriter", *facts)) not in self._memo:
            self._memo[key] = Rewriter(facts, self.natural, self.host.spend)
        found = self._memo[key]
        assert isinstance(found, Rewriter)
        brought = [term_of(found.reduce(networks_of(t))[0]) for t in terms] if has_inverse else []
        if inverted(*brought).keys() - inverted(*terms):  # by writing out a variable
            return self.rewriter([*terms, *brought], *assumed)
        links = None if assumed else self.once(("links", *terms), lambda: list(self._links(terms, found)))
        if not links:
            return found
        return self.rewriter(
            [*terms, *(said.gap for link in links if (said := relation(link.formula)))], *links
        )

    def _links(self, terms: Sequence[Term], rewriter: Rewriter) -> Iterator[Fact]:
        atoms = [atom for t in terms for atom in atoms_in(t)]
        for link in linking_laws(atoms, rewriter):
            if plan := by_premises(link, lambda premise: self.establish(premise, 1)):
                yield _at_every_point(link.formula, plan)

    def _laws(self, t: Term) -> list[Fact]:
        """For every element in the place of those that it names, if the premises allow."""
        named = sorted((x for x in t.free if x.sort.is_finite and not movable(x)), key=hash)
        general = substitute(t, {x: like(x, f"n{n}") for n, x in enumerate(named)})
        for subject in dict.fromkeys([general, t]):
            if found := list(self._laws_at(subject)):
                return found
        return []

    def _laws_at(self, t: Term) -> Iterator[Fact]:
        assert isinstance(t, App)
        if isinstance(t.head, Var):
            own = () if (subject := laws.subject(t)) is None else laws.laws(subject)
            steps = filter(is_equation, (*laws.unfoldings(make((), (t,))), *own))
            yield from (instance for fact in steps for instance in self.instances(fact, ()))
            return
        [x] = t.args
        found: list[tuple[Term, Plan | None]] = []
        if t.sort.parts and (regular := self.regular(x)):
            one = matrices.eye(side(x))
            found.append((eq(times(x, t), one), by("inverse_on_the_right", side(x), x, regular)))
            if symmetric := self.symmetric(x):
                found.append(
                    (eq(transposed(t), t), by("inverse_is_symmetric", side(x), x, symmetric, regular))
                )
            else:
                found.append((eq(times(t, x), one), by("inverse_on_the_left", side(x), x, regular)))
        elif t.head is Primitive("inverse") and (plan := self.establish(~eq(x, 0), 1)):
            found.append((eq(x * t, 1), by("inverse_cancels", None, x, plan)))
        elif t.head is Primitive("sqrt") and (plan := self.establish(x >= 0, 1)):
            found.append((eq(t * t, x), by("sqrt_squared", None, x, plan)))
        elif t.head is Primitive("abs"):
            found.append((eq(t * t, x * x), lambda: use(automation.abs_squared(), x)))
        for formula, plan in found:
            if plan:
                yield _at_every_point(formula, plan)

    def vanishing(
        self, f: Term, *assumed: Fact, more: Sequence[Term] = (), completes: bool = True
    ) -> Plan | None:
        """|- f is 0 at every point. `more` are numbers whose laws may help."""
        point = [unused(X, f.free | self.context.mentioned, f"~entry{n}") for n, X in enumerate(f.sort.axes)]
        rewriter = self.rewriter([f(*point), *more], *assumed)
        plan = rewriter.vanishing(f(*point), completes=self.level > 0 and completes)
        return plan and cache(lambda: for_all(point, plan()))

    def symmetric(self, M: Term) -> Plan | None:
        def find() -> Plan | None:
            has_inverse = bool(inverted(M(*points(M))))
            plan = self.vanishing(lam(M.sort.axes, lambda i, j: M(j, i) - M(i, j)), completes=has_inverse)
            return plan and cache(lambda: arith(is_symmetric(M), plan()))

        return self.asked(is_symmetric(M), find)

    def at_least(self, M: Term, low: Term) -> Plan | None:
        return self._positivity.at_least(self, M, low)

    def is_psd(self, M: Term) -> Plan | None:
        symmetric = self.symmetric(M)
        signed = symmetric and self.at_least(M, Num(0))
        return symmetric and signed and cache(lambda: arith(matrices.is_psd(M), symmetric(), signed()))

    def is_pd(self, M: Term) -> Plan | None:
        symmetric = self.symmetric(M)
        definite = symmetric and self._positivity.definite(self, M)
        return symmetric and definite and cache(lambda: arith(matrices.is_pd(M), symmetric(), definite()))

    def regular(self, M: Term) -> Plan | None:
        """|- det(M) != 0"""
        goal = ~eq(det(M), 0)

        def find() -> Plan | None:
            if plan := self.denied(goal):
                return plan
            if (pd := self.is_pd(M)) and (positive := by("det_positive", side(M), M, pd)):
                return positive
            if plan := self._substochastic(M):
                return plan
            return self._injective(M) or self._injective(transposed(M), goal) or self.establish(goal, 1)

        return self.asked(goal, find)

    def denied(self, goal: Term) -> Plan | None:
        """A denial that is a hypothesis, or that has been proved."""
        facts = (
            (fact.formula, partial(fact.at, {}))
            for fact, _ in self.stated
            if not fact.variables and not fact.premises
        )
        proved: list[tuple[Term, Plan]] = [*self.context.proved.items(), *facts]
        for known, plan in proved:
            if getattr(known, "head", None) is NOT and known.free == goal.free and is_alike(known, goal):
                return plan
        return None

    def _substochastic(self, M: Term) -> Plan | None:
        """M is the identity less a matrix with no negative entry, whose rows or columns add up to below 1."""
        X = side(M)
        rest = difference(matrices.eye(X), M)
        parts = networks_of(rest(*points(M)))
        if any(c < 0 or any(letter in DELTAS for letter, _ in p.nodes) for p, c in parts):
            return None
        signs = self.establish(forall([X, X], lambda i, j: normal(rest(i, j)) >= 0))
        for N in (rest, transposed(rest)) if signs else ():
            small = self.establish(forall([X], lambda i, N=N: normal(total([X], N(i))) < 1), 1)
            nonnegative = small and self.establish(forall([X, X], lambda i, j, N=N: normal(N(i, j)) >= 0))
            if (
                small
                and nonnegative
                and (plan := by("invertible_of_substochastic", X, N, nonnegative, small))
            ):
                return cache(lambda: arith(~eq(det(M), 0), plan(), use(results()["det_transposed"](X), M)))
        return None

    def _injective(self, M: Term, goal: Term | None = None) -> Plan | None:
        """Rewriting takes M @ x == 0 to x == 0, with the inverses of what is known to have one."""
        X = side(M)
        x = unused(function(X, REAL), M.free | self.context.mentioned, "~null")
        is_null = eq(times(M, x), constant((X,), 0))
        if self.level < 1 or not may_cite("invertible_of_injective"):
            return None
        known = _at_every_point(is_null, lambda: assume(is_null), ())
        if not (zero := self.vanishing(x, known, more=[M(*points(M)), *self.inverses_within(M)])):
            return None
        regular = by("invertible_of_injective", X, M, lambda: generalise(discharge(zero(), is_null), x))
        if goal is None or regular is None:
            return regular
        return cache(lambda: arith(goal, regular(), use(results()["det_transposed"](X), M)))

    def inverses_within(self, t: Term) -> list[Term]:
        return [entry for entry in self._invertible() if entry.free - {*movable(entry)} <= t.free]

    def _invertible(self) -> Iterator[Term]:
        """An entry of the inverse of each matrix or number that a hypothesis may say has one."""
        for fact, gap in self.stated:
            kind = getattr(relation(fact.formula), "kind", "")
            if kind in ("!=", ">") and not fact.variables:
                for word in (det, min_eig):
                    if (M := argument_of(word, gap)) is not None:
                        yield normal(inv(M)(*points(M)))
                        break
                else:
                    yield normal(1 / gap)

    def bounds(self, about: Term) -> list[Bound]:
        """The lower bounds on least eigenvalues that the hypotheses state, at the elements of a number."""
        indices = [*(x for x in movable(about) if x in LENGTHS)]
        elements = sorted((x for x in about.free if x.sort.is_finite), key=hash)
        found: list[Bound] = []
        for fact, gap in self.stated:
            if getattr(relation(fact.formula), "kind", "") != "!=" and lone_eigenvalue(gap):
                for instance in self.instances(fact, indices):
                    holes = [x for x in instance.variables if x.sort.is_finite]
                    choices = product(*([y for y in elements if y.sort == x.sort] for x in holes))
                    for chosen in islice(choices, MAX_INSTANCES):
                        found += _bounds(instance.instance(dict(zip(holes, chosen, strict=True))))
        return found


def lone_eigenvalue(gap: Term) -> tuple[Term, Term] | None:
    """M and c, if the gap is a positive multiple of min_eig(M) - c."""
    for m, weight in polynomial(gap).items():
        if len(m) == 1 and weight > 0 and (M := argument_of(min_eig, m[0])) is not None:
            return M, normal(m[0] - gap * (1 / weight))
    return None


def _bounds(fact: Fact) -> Iterator[Bound]:
    said = relation(fact.formula)
    if said and (found := lone_eigenvalue(said.gap)):
        M, low = found
        is_strict = isinstance(low, Num) and (low.value > 0 or (low.value == 0 and said.kind == ">"))
        strict = cache(lambda: arith(min_eig(M) > 0, fact.theorem)) if is_strict else None
        yield Bound(M, low, cache(lambda: arith(low <= min_eig(M), fact.theorem)), strict)


def _subject(atom: Term) -> Term | None:
    """The term whose equations cover an atom."""
    if (M := argument_of(inv, atom)) is not None:
        return inv(M)
    name = name_of(atom.head) if isinstance(atom, App) else ""
    return atom if name in ("inverse", "sqrt", "abs") or name.startswith("@") else None


def is_equation(fact: Fact) -> bool:
    said = relation(fact.formula)
    return said is not None and said.kind == "==" and len(polynomial(said.gap)) <= MAX_TERMS


def _at_every_point(formula: Term, plan: Plan, holes: Iterable[Var] | None = None) -> Fact:
    """An equation of functions, with holes for its point and for the indices in it."""
    holes, entry = movable(formula) if holes is None else holes, formula
    point: list[Var] = []
    while isinstance(entry, App) and isinstance(entry.head, Primitive) and entry.head.name == "forall":
        point.append(index(entry.head.over, None, f"e{len(point)}"))
        entry = entry.args[0](point[-1])
    return over_holes(entry, [*holes, *point], lambda: use(plan(), *point))
