"""Two short cuts that hand a goal and a few facts straight to arithmetic. z3 picks the facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import combinations

from fqi_verify.kernel import (
    App,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    conjunction,
    deduce,
    discharge,
    polynomial,
    substitute,
)
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context, comparisons, lookup
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, is_quantified, is_trivial, law
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.division import divide
from fqi_verify.prover.auto.terms.products import Values, expand, movable
from fqi_verify.prover.auto.terms.words import bulky, elements

MAX_ATOMS = (0, 8, 11, 13)  # by level
MAX_DEGREE = 8
MAX_FACTS = 40  # beside those that are given
MAX_ELEMENTS = 5
NONLINEAR_LIMIT = (0, 60_000, 250_000, 600_000)
LINEAR_LIMIT = 200_000
FAILURE_COST = 500  # in steps, of a search for evidence that finds none

Instance = tuple[Fact, Values]


@cache
def atoms_of(formula: Term) -> tuple[Term, ...]:
    monomials = (m for gap in comparisons(formula) for m in sorted(polynomial(gap), key=hash))
    return tuple(dict.fromkeys(atom for m in monomials for atom in m))


@cache
def _degree(formula: Term) -> int:
    return max((len(m) for gap in comparisons(formula) for m in polynomial(gap)), default=0)


def _mentioning(atom: Term, context: Context) -> Iterator[Instance]:
    """The instances of facts, neither multiplied nor summed, that mention an atom."""
    match atom:
        case App(Primitive("range_sum"), (n, f)) if f(Var("~index")) is Num(1):
            yield law("range_sum_constant", 1, n), {}
    for p in expand(atom):
        for trigger in lookup(context.triggers, p):
            if trigger.fact.variables:
                for values, rest, indices in divide(p, trigger.product):
                    if not rest and not indices and not movable(substitute(trigger.fact.formula, values)):
                        yield trigger.fact, values


def _ground(context: Context) -> list[Instance]:
    facts = dict.fromkeys(
        t.fact for filed in context.triggers.values() for t in filed if not t.fact.variables
    )
    return [(fact, {}) for fact in facts]


def by_products(
    goal: Term, context: Context, level: int, host: Host, given: Sequence[Fact] = ()
) -> Plan | None:
    """Nonlinear arithmetic on the atoms of the goal and of the `given` facts, and their neighbours."""
    atoms = dict.fromkeys(atom for t in (goal, *(fact.formula for fact in given)) for atom in atoms_of(t))
    most = min(len(atoms) + 3, MAX_ATOMS[-1] + 3) if given else MAX_ATOMS[level]
    if given:
        context = context.about(conjunction(fact.formula for fact in given))
    if len(atoms) > most or _degree(goal) > MAX_DEGREE:
        return None
    pool = {
        fact.formula: (fact, values) for fact, values in sorted(_ground(context), key=lambda i: -i[0].cost)
    }
    visited: set[Term] = set()
    chosen: dict[Term, tuple[Instance, list[Plan]]] = {fact.formula: ((fact, {}), []) for fact in given}
    tried, room = -1, MAX_FACTS + len(given)
    for _ in range(4):
        for atom in [atom for atom in atoms if atom not in visited]:
            visited.add(atom)
            for fact, values in _mentioning(atom, context):
                pool.setdefault(substitute(fact.formula, values), (fact, values))
        near = [f for f in pool if not atoms.keys().isdisjoint(atoms_of(f)) and _degree(f) <= MAX_DEGREE]
        for formula in [f for f in near if atoms.keys() >= set(atoms_of(f))]:
            _admit(formula, pool.pop(formula), chosen, context, host, room - len(chosen))
        if len(chosen) > tried and (given or any(_degree(formula) > 1 for formula in (goal, *chosen))):
            tried = len(chosen)
            if (plan := ask(goal, chosen, NONLINEAR_LIMIT[level], host, nonlinear=True)) is not None:
                return plan
        before = len(atoms)
        for formula in sorted((f for f in near if f in pool), key=lambda f: _distance(f, pool[f][0], atoms)):
            fits = pool[formula][0].role != "structure" and len({*atoms, *atoms_of(formula)}) <= most
            if fits and _admit(formula, pool.pop(formula), chosen, context, host, room - len(chosen)):
                atoms.update(dict.fromkeys(atoms_of(formula)))
        if len(atoms) == before:
            break
    return None


def _distance(formula: Term, fact: Fact, atoms: dict[Term, None]) -> float:
    mine = atoms_of(formula)
    return fact.cost + sum(1 if atom not in atoms else -0.5 for atom in mine)


def _admit(
    formula: Term,
    instance: Instance,
    chosen: dict[Term, tuple[Instance, list[Plan]]],
    context: Context,
    host: Host,
    room: int,
) -> bool:
    fact, values = instance
    if room <= 0 or is_trivial(formula):
        return False
    plans = []
    for premise in fact.premises:
        if (plan := host.establish(substitute(premise, values), context, 0)) is None:
            return False
        plans.append(plan)
    chosen[formula] = instance, plans
    return True


def ask(
    goal: Term, chosen: dict[Term, tuple[Instance, list[Plan]]], limit: int, host: Host, *, nonlinear: bool
) -> Plan | None:
    before = host.solver.spent
    core = host.solver.kernel_core([*chosen, ~goal], limit, nonlinear=nonlinear)
    host.spend(6 + len(chosen) / 2 + (host.solver.spent - before) / 1500)
    if core is None:
        return None
    used = {formula: entry for n, (formula, entry) in enumerate(chosen.items()) if n in core}
    if (evidence := find(goal, tuple(used), nonlinear)) is None:
        host.spend(FAILURE_COST)
        return None

    @cache
    def plan() -> Theorem:
        theorems = [
            fact.at(values, [premise() for premise in plans]) for (fact, values), plans in used.values()
        ]
        return deduce(goal, *theorems, *evidence.laws, evidence=evidence.steps)

    return plan


def by_congruence(goal: Term, context: Context, host: Host) -> Plan | None:
    """Linear arithmetic on the facts with no variable, and the laws of equality and naturals."""
    facts = [
        fact
        for fact in context.known.values()
        if not is_quantified(fact.formula) and not movable(fact.formula)
    ]
    facts = [fact for fact in facts if bulky(fact.formula) <= bulky(goal)]
    facts += (identifications := list(_identifications(goal, context)))
    if not identifications and not _has_arguments([goal, *(fact.formula for fact in facts)], context):
        return None
    return ask(goal, {fact.formula: ((fact, {}), []) for fact in facts}, LINEAR_LIMIT, host, nonlinear=False)


def _identifications(goal: Term, context: Context) -> Iterator[Fact]:
    """What tells when two elements are one, such as that an order has no ties, at the elements of a goal."""
    for fact in context.clauses:
        match fact.formula:
            case App(Primitive("eq", over), (Var() as x, Var() as y)) if {x, y} == set(fact.variables):
                named = [t for t in elements(goal) if t.sort == over][:MAX_ELEMENTS]
                for a, b in combinations(named, 2):
                    yield _implication(fact.instance({x: a, y: b}))


def _implication(fact: Fact) -> Fact:
    formula = reduce(lambda rest, premise: premise >> rest, fact.premises, fact.formula)
    return Fact(formula, lambda: reduce(discharge, fact.premises, fact.theorem))


def _has_arguments(formulas: Sequence[Term], context: Context) -> bool:
    """Whether a formula relates things that others may have as arguments."""
    for formula in formulas:
        atoms = atoms_of(formula)
        if not atoms and not (isinstance(formula, App) and formula.args[0] in context.naturals):
            return True
        if atoms and all(isinstance(atom, Var) and atom.name not in guidance.CONSTANTS for atom in atoms):
            return True
    return False
