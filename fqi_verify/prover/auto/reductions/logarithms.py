"""Strategies for comparisons of numbers: take logarithms, merge them, and set aside the case of log(0)."""

from collections.abc import Iterator
from itertools import permutations

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import EXP, NAT, Num, Term, Theorem, assume, discharge, eq, normal, polynomial
from fqi_verify.prover.auto.comparisons.elementary import Logarithms, right_side, transcendental
from fqi_verify.prover.auto.comparisons.nonlinear import by_products
from fqi_verify.prover.auto.comparisons.quotients import atoms_in, cancelled, factored, line
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, Relation, by_premises, compare, law
from fqi_verify.prover.auto.knowledge.variants import applications, sides
from fqi_verify.prover.auto.reductions.convexity import exponentiated
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, is_inductive
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.tactics import arith

MAX_POWERS = 4


def _expanded(t: Term, context: Context, prove: Reducer) -> Fact | None:
    fact = Logarithms(lambda sign: bool(prove(sign, context, briefly=True))).expanded(t)
    plan = by_rule(fact, context, prove)
    return plan and Fact(fact.formula, plan)


def by_taking_logarithms(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Compare two products, of which one has an exponential or a power, through their logarithms."""
    low, high = sides(said.gap)
    is_apt = len(polynomial(low)) == len(polynomial(high)) == 1 and said.kind in (">=", ">")
    words = {word_of(atom) for atom in atoms_in(said.gap)}
    is_apt = is_apt and "log" not in words and not (bulky(goal) or is_inductive(goal, context))
    if not is_apt or words.isdisjoint(("exp", "power")) or is_proving_a_claim():
        return None
    if (sign := prove(high > 0, context, briefly=True)) is None:
        return None
    inner = context.assuming(low > 0)
    below = _expanded(low, inner, prove)
    above = below and _expanded(high, inner, prove)
    plan = below and above and prove(compare(said.kind, right_side(above) - right_side(below)), inner)
    if not (below and above and plan):
        return None
    order = law("_log_keeps_order", low, high)

    def conclude() -> Theorem:
        ordered = order.at({}, [assume(low > 0), sign()])
        return arith(
            goal, discharge(arith(goal, ordered, below.theorem, above.theorem, plan()), low > 0), sign()
        )

    return conclude


def by_merging(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Merge the logarithms into one, and put its tangent at 1, e or 1 / e in its place."""
    logs = [x for x in applications(polynomial(said.gap), "log") if x.free]
    if said.kind != ">=" or not is_scalar(goal) or is_proving_a_claim():
        return None
    tried = samples(goal.free, context)
    for slope, _ in filter(None, (line(said.gap, x) for x in logs)):
        rate = slope if (tried.values(slope) >= 0).all() else normal(-slope)
        if (tried.values(rate) < 0).any() or (parts := exponentiated(said.gap / rate)) is None:
            continue
        for c in (0, 1, -1):
            above, below = (
                parts[0] * EXP(Num(1)) if c > 0 else parts[0],
                parts[1] * EXP(Num(1)) if c < 0 else parts[1],
            )
            tangent = 1 - below / above
            rest = cancelled(rate * (tangent - c + parts[2])) >= 0
            if len(tried.failures(rest)):
                continue
            plan = prove(rest, context)
            rules = [law("_log_below_tangent_at", below, above)]
            top, bottom = (plan and _expanded(t, context, prove) for t in (above, below))
            if plan and top and bottom and (touches := by_rule(rules[0], context, prove)):
                merged = right_side(top) - right_side(bottom)
                bound = Fact(rules[0].formula, touches).hence(merged >= tangent, top, bottom)
                return prove(goal, context.extend([bound, Fact(rest, plan)]))
    return None


def by_vanishing(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Where the argument of a logarithm is not positive, its factor is 0, as in p * log(p)."""
    for atom in applications(polynomial(said.gap), "log") if not is_proving_a_claim() else ():
        factors = (f for f, power in factored(atom.args[0])[1] if power > 0)
        unsigned = (f for f in factors if not any(prove(c * f > 0, context, briefly=True) for c in (1, -1)))
        found = line(said.gap, atom)
        if found and found[0].free and (f := next(unsigned, None)) is not None:
            f = f if prove(f >= 0, context, briefly=True) or not prove(f <= 0, context) else normal(-f)
            zero = context.assuming(f <= 0)
            vanishes = prove(eq(found[0], 0), zero)
            rest = vanishes and prove(compare(said.kind, found[1]), zero)
            positive = rest and prove((f > 0) >> goal, context)
            if not (vanishes and rest and positive):
                return None
            times = law("mul_congruence", found[0], 0, atom)
            return lambda: arith(
                goal, discharge(arith(goal, times.at({}, [vanishes()]), rest()), f <= 0), positive()
            )
    return None


def _of_powers(powers: list[Term]) -> Iterator[Fact]:
    for power in powers:
        yield law("_power_and_tangent", arguments(power)[0], 1, arguments(power)[1])
        yield law("_power_of_one", arguments(power)[1])
    for (x, a), (y, b) in permutations(map(arguments, powers), 2):
        if a is b:
            yield law("_power_and_tangent", x, y, a)
        elif x is y and normal(a - b) is Num(1):
            yield law("_real_power_successor", x, b)


def by_powers(goal: Term, context: Context, host: Host) -> Plan | None:
    """A real power is convex or concave, so it is on one side of its tangent at 1 and at each other base."""
    atoms = dict.fromkeys(x for x in transcendental(goal) if word_of(x) == "power" and x.free)
    real: list[Term] = [x for x in atoms if not host.establish(NAT(x.args[1]), context, 0)]
    given = []
    for fact in _of_powers(real) if len(real) <= MAX_POWERS and not is_proving_a_claim() else ():
        plan = by_premises(fact, lambda premise: host.establish(premise, context, 0))
        given += [Fact(fact.formula, plan, role="cited")] if plan else []
    return by_products(goal, context, 2, host, given) if given else None
