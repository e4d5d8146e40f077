"""Logarithms, exponentials and powers, by comparing positive numbers through their logarithms.

Each such atom names a positive number: the argument of a logarithm, or the exponential or power itself. So
does a bound that a formula puts on one. The logarithms of these numbers are expanded, they are in the same
order as the numbers, and each lies below the tangent at each other. That much is polynomial arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product

from fqi_verify.inspection import replaced
from fqi_verify.kernel import (
    BOOL,
    INVERSE,
    LOG,
    MUL,
    REAL,
    App,
    Num,
    Primitive,
    Term,
    Var,
    eq,
    from_polynomial,
    joined,
    normal,
    polynomial,
    substitute,
)
from fqi_verify.prover.auto.comparisons.enclosures import enclosure
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of, by_products
from fqi_verify.prover.auto.comparisons.quotients import atoms_in, cancelled, factored, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.comparisons.signs import EVIDENT, Host
from fqi_verify.prover.auto.knowledge.context import Context, comparisons
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_quantified, law, relation
from fqi_verify.prover.auto.knowledge.laws import multiplied
from fqi_verify.prover.auto.knowledge.variants import applications, sides
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import bulky, subterms
from fqi_verify.prover.tactics import arith

PRECISIONS = (16, 48, 160)  # in bits. Beside variables a constant gets the first
MAX_NUMBERS, MAX_TANGENTS = 7, 20
MAX_NEIGHBOURS = 8
SMALL_PRIMES = (2, 3, 5, 7)


def _name(t: Term) -> str:
    return t.head.name if isinstance(t, App) and isinstance(t.head, Primitive) else ""


def is_logarithmic(t: Term) -> bool:
    return _name(t) in ("log", "exp")


@cache
def transcendental(t: Term) -> tuple[App, ...]:
    """The logarithms, exponentials and powers in a number or a formula, outside its sums."""
    found: list[App] = []
    for atom in atoms_of(t) if t.sort == BOOL else atoms_in(t):
        if _name(atom) in ("log", "exp", "power", "sqrt", "inverse", "abs"):
            assert isinstance(atom, App)
            found += [atom] * (_name(atom) in ("log", "exp", "power"))
            found += [inner for argument in atom.args for inner in transcendental(argument)]
    return tuple(dict.fromkeys(found))


def by_enclosure(goal: Term) -> Plan | None:
    """Decide a comparison of constants that is not an equation."""
    said = None if goal.free else relation(goal)
    for bits in PRECISIONS if said is not None and said.kind != "==" else ():
        assert said is not None
        if (found := enclosure(said.gap, bits)) is None:
            continue
        if found.low > 0 or (found.low == 0 and said.kind == ">="):
            return lambda: arith(goal, found.below())
        if found.high < 0:
            return (lambda: arith(goal, found.above())) if said.kind == "!=" else None
    return None


class Logarithms:
    """Expands logarithms. The sign of a factor such as 1 - x is taken from the context."""

    def __init__(self, is_evident: Callable[[Term], bool]) -> None:
        self.is_evident = is_evident

    def expanded(self, t: Term) -> Fact:
        """log(t) == a sum of multiples of logarithms that cannot be split."""
        if (step := self._step(t := normal(t))) is None:
            return _unsplit(t)
        value, others = right_side(step), []
        for atom in applications(polynomial(value), "log"):
            if (found := line(value, atom)) is not None:
                inner = self.expanded(atom.args[0])
                others.append(inner.then(law("mul_congruence", atom, right_side(inner), found[0])))
                value = found[0] * right_side(inner) + found[1]
        return replace(step.hence(eq(LOG(t), normal(value)), *others), role="cited")

    def _looks_negative(self, f: Term) -> bool:
        return not self.is_evident(f > 0) and (polynomial(f).get((), 0) < 0 or self.is_evident(f < 0))

    def _step(self, t: Term) -> Fact | None:
        match t:
            case Num(value) if value == 1:
                return law("log_one")
            case Num(value) if value.denominator == 1:
                p = next((p for p in SMALL_PRIMES if value > p and value % p == 0), None)
                return None if p is None else law("log_mul", p, value / p)
            case Num(value):
                return law("log_div", value.numerator, value.denominator) if value > 0 else None
            case App(Primitive("exp"), (x,)):
                return law("log_exp", x)
            case App(Primitive("inverse"), (x,)):
                return law("log_inverse", x)
            case App(Primitive("power"), (x, y)):
                return law("log_power", x, y)
            case App(Primitive("sqrt"), (x,)):
                return law("_log_of_root", x)
            case App(_, (_, _, n)) if (each := multiplied(t)) is not None:
                return law("_running_log", each, n)
        scale, factors = factored(t)
        parts: list[Term] = []
        for f, power in factors:
            turn = Fraction(-1 if self._looks_negative(f) else 1)
            scale *= turn**power
            parts += [normal(turn * f) if power > 0 else INVERSE(normal(turn * f))] * abs(power)
        parts += [Num(scale)] * (scale != 1)
        if scale <= 0 or not parts or (len(parts) == 1 and normal(parts[0]) is t):
            return None
        return law("_log_of_product", t, parts[0], joined(MUL, parts[1:], Num(1)))


def _expander(context: Context, host: Host) -> Logarithms:
    return Logarithms(lambda sign: host.establish(sign, context, EVIDENT) is not None)


def _unsplit(t: Term) -> Fact:
    return Fact(eq(LOG(t), LOG(t)), lambda: arith(eq(LOG(t), LOG(t))), role="cited")


def right_side(equation: Fact) -> Term:
    assert isinstance(equation.formula, App)
    return equation.formula.args[1]


def _exponential_steps(atom: App) -> Iterator[Fact]:
    """An exponential as a product of simpler ones, and so on for those."""
    terms = sorted(polynomial(atom.args[0]).items(), key=lambda part: hash(part[0]))
    if not terms:
        yield law("exp_zero")
        return
    (m, c), parts = terms[0], []
    if len(terms) > 1 or (m and c in (2, 3, 4)):
        first = from_polynomial({m: c if len(terms) > 1 else Fraction(1)})
        parts = [first, atom.args[0] - first]
        yield law("exp_add", *parts)
    elif c < 0:
        parts = [-atom.args[0]]
        yield law("exp_negation", *parts)
    elif c == 1 and len(m) == 1 and isinstance(m[0], App) and m[0].head is LOG:
        yield law("exp_log", *m[0].args)
    for part in parts:
        yield from _exponential_steps(App(atom.head, (normal(part),)))


def identities(goal: Term, context: Context, host: Host) -> list[Fact]:
    """The logarithms and exponentials of a goal and its neighbours, split up, also under sums."""
    formulas = [goal, *neighbours(goal, context)]
    atoms = dict.fromkeys(normal(t) for f in formulas for t in subterms(f) if is_logarithmic(t))
    found: list[Fact] = []
    for atom in atoms:
        assert isinstance(atom, App)
        if atom.head is not LOG:
            found += _exponential_steps(atom)
        elif right_side(fact := _expander(context, host).expanded(atom.args[0])) is not atom:
            found.append(fact)
    return [replace(fact, variables=movable(fact.formula), role="cited") for fact in found]


def neighbours(goal: Term, context: Context) -> list[Term]:
    """The latest comparisons that are assumed or proved of the variables of a goal."""
    facts = (fact.formula for fact in context.known.values() if fact.role == "hypothesis")
    near = (t for t in facts if not (is_quantified(t) or bulky(t) or t.free.isdisjoint(goal.free)))
    return sorted((t for t in near if relation(t)), key=lambda t: bool(transcendental(t)))[-MAX_NEIGHBOURS:]


def _links(goal: Term, context: Context) -> Iterator[Term]:
    """What is assumed of each step of a sequence, for the step to an element inside a logarithm."""
    inside = (x for atom in transcendental(goal) if atom.head is LOG for x in atoms_in(atom.args[0]))
    elements = (
        x for x in inside if isinstance(x, App) and isinstance(x.head, Var) and x.args[0].sort == REAL
    )
    for x, fact in product(dict.fromkeys(elements), context.clauses):
        said = fact.role == "hypothesis" and x.head in fact.formula.free and relation(fact.formula)
        if said and len(polynomial(said.gap)) > 1 and [i.sort for i in fact.variables] == [REAL]:
            link = substitute(fact.formula, {fact.variables[0]: normal(x.args[0] - 1)})
            yield from [link] * (bool(x.args[0].free) and x in atoms_of(link))


def is_elementary(goal: Term, context: Context) -> bool:
    """Whether more may matter than the laws of powers, and than the signs of logarithms and exponentials."""
    atoms = [atom for t in (goal, *neighbours(goal, context)) for atom in transcendental(t)]
    if any(_name(atom) != "power" or not atom.args[1].free <= context.naturals.keys() for atom in atoms):
        return bool(transcendental(goal)) or all(not x.sort.parts for x in goal.free)
    return any(not atom.args[1].free for atom in transcendental(goal))


def _bounds(number: Term, formulas: Iterable[Term]) -> Iterator[Term]:
    """What each comparison says of a number, once it is solved for it."""
    for gap in (gap for t in formulas for gap in comparisons(t)):
        found = line(gap, number)
        if found and found[1] is not Num(0) and not any(_name(atom) == "log" for atom in transcendental(gap)):
            yield cancelled(-found[1] / found[0])


def _numbers(formulas: Sequence[Term]) -> list[Term]:
    atoms = dict.fromkeys(atom for t in formulas for atom in transcendental(t))
    own = [atom.args[0] if atom.head is LOG else atom for atom in atoms]
    monomials = (m for t in formulas for gap in comparisons(t) for m in sorted(polynomial(gap), key=hash))
    grown = ([x for x in m if _name(x) != "log" and x in atoms] for m in monomials)
    products = [normal(joined(MUL, factors, Num(1))) for factors in grown if len(factors) > 1]
    roots = [
        x for x in atoms_of(formulas[0]) if isinstance(x, App) and _name(x) == "sqrt" and x.args[0] in own
    ]
    parts = [f for t in own if len(found := factored(t)[1]) == 1 for f, _ in found if isinstance(f, Var)]
    bounds = [bound for number in (*own, *parts) for bound in _bounds(number, formulas)]
    bases = [atom.args[0] for atom in atoms if _name(atom) == "power"]
    is_radical = any(_name(atom) == "power" and isinstance(atom.args[1], Num) for atom in atoms)
    pairs = (gap for gap in comparisons(formulas[0]) if is_radical and len(polynomial(gap)) == 2)
    both = [side for gap in pairs for side in sides(gap) if side.free]
    return list(dict.fromkeys([Num(1), *both, *own, *products, *roots, *bounds, *parts, *bases]))


def by_logarithms(goal: Term, context: Context, level: int, host: Host) -> Plan | None:
    def settled(fact: Fact) -> Fact | None:
        plan = by_premises(fact, lambda premise: host.establish(premise, context, 0))
        return plan and Fact(fact.formula, plan, role="cited")

    formulas = [goal, *neighbours(goal, context), *_links(goal, context)]
    atoms = sorted({atom for t in formulas for atom in transcendental(t)}, key=digest)
    powers = (
        atom for atom in atoms if _name(atom) == "power" and not host.establish(atom.args[0] > 0, context, 0)
    )
    known = list(filter(None, (settled(law("geometric_decay", *atom.args[::-1])) for atom in powers)))
    expander = _expander(context, host)
    logs: dict[Term, Fact] = {}
    for number in _numbers([*formulas, *(fact.formula for fact in known)]):
        if len(logs) < MAX_NUMBERS and host.establish(number > 0, context, 0):
            logs[number] = settled(expander.expanded(number)) or _unsplit(number)
    known += [logs[x] for x in logs if LOG(x) in atoms and right_side(logs[x]) is not LOG(x)]

    def between(name: str, x: Term, y: Term) -> Fact | None:
        fact, place = law(name, x, y), Var("~place")
        formula = replaced(replaced(fact.formula, LOG(x), place), LOG(y), right_side(logs[y]))
        restated = _restated(fact, replaced(formula, place, right_side(logs[x])), logs[x], logs[y], y)
        return settled(restated) if x.free or y.free else None

    known += filter(None, (between("_log_keeps_order", x, y) for x, y in combinations(logs, 2)))
    factors = dict.fromkeys(x for fact in logs.values() for x in transcendental(right_side(fact)))
    unnamed = (x.args[0] for x in factors if x.head is LOG and x.free and x.args[0] not in logs)
    known += filter(None, (settled(law("log_le_sub_one", x)) for x in unnamed))
    known += filter(None, (settled(step) for atom in atoms for step in _shared_steps(atom, atoms)))
    pairs = list(permutations(logs, 2))
    rounds = [[], [pair for pair in pairs if Num(1) in pair]] if level < 2 else [pairs[:MAX_TANGENTS]]
    if level > 1 and (guessed := list(_guessed_tangents(goal, list(logs), context))):
        logs |= {y: settled(expander.expanded(y)) or _unsplit(y) for _, y in guessed if y not in logs}
        rounds.append(guessed)
    for more in rounds:
        given = [*known, *filter(None, (between("_log_below_tangent", x, y) for x, y in more))]
        present = dict.fromkeys(
            x for t in (*formulas, *(f.formula for f in given)) for x in transcendental(t)
        )
        for found in filter(None, (enclosure(x, PRECISIONS[0]) for x in present if not x.free)):
            given += found.facts()
        if (plan := by_products(goal, context, 1, host, given)) is not None:
            return plan
    return None


def _guessed_tangents(goal: Term, numbers: Sequence[Term], context: Context) -> Iterator[tuple[Term, Term]]:
    """Tangents of the goal's logarithm, at small multiples of the other numbers, that suffice at samples."""
    logs = [x for x in transcendental(goal) if x.head is LOG and x.free and x.args[0] in numbers]
    for atom in logs[:1] if is_scalar(goal) else ():
        [x], tried = atom.args, samples(goal.free, context)
        others = [y for y in numbers if y.free.isdisjoint(x.free) and y.free <= goal.free]
        for at in (normal(c * y) for y in others for c in (2, Fraction(1, 2), 4)):
            if not len(tried.failures(replaced(normal(goal), atom, LOG(at) + x / at - 1))):
                yield x, at


def _restated(fact: Fact, formula: Term, first: Fact, second: Fact, factor: Term) -> Fact:
    """A fact with two equations put in, which it may have multiplied by a factor."""
    scaled = (e.then(law("mul_congruence", *getattr(e.formula, "args", ()), factor)) for e in (first, second))
    return fact.hence(formula, first, second, *scaled)


def _shared_steps(atom: App, atoms: Sequence[App]) -> Iterator[Fact]:
    """Split an exponential only if another has a term of its exponent."""
    others = {m for x in atoms if x is not atom and _name(x) == "exp" for m in polynomial(x.args[0])}
    if _name(atom) == "exp" and others.issuperset(polynomial(atom.args[0])):
        yield from _exponential_steps(atom)
