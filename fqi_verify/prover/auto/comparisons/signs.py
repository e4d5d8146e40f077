"""Signs that are evident: each factor has one, by a single fact. This costs no search."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Protocol

from fqi_verify.kernel import App, Num, Primitive, Sort, Term, Theorem, Var, normal, substitute
from fqi_verify.prover.auto.comparisons.oracle import Oracle
from fqi_verify.prover.auto.comparisons.rows import Row, Signed
from fqi_verify.prover.auto.comparisons.solver import Atom, Solver
from fqi_verify.prover.auto.knowledge.context import Context, Trigger, lookup
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation, by_premises, compare, law, named
from fqi_verify.prover.auto.terms.division import divide
from fqi_verify.prover.auto.terms.products import ONE, Number, Product, Values, expand, is_finite, make
from fqi_verify.prover.tactics import arith, use
from fqi_verify.prover.theory import automation

EVIDENT = -1  # the level of effort at which only this module works
MAX_TERMS = 2  # of a fact that gives a sign


class Host(Protocol):
    """The prover that a search works for."""

    solver: Solver
    oracle: Oracle

    def establish(self, premise: Term, context: Context, level: int) -> Plan | None: ...

    def spend(self, work: float) -> None: ...


def anything(sort: Sort) -> Var:
    """An element of which nothing is known. A theorem may mention it, as no sort is empty."""
    return Var("~any", sort)


def _square(x: Term) -> Theorem:
    return use(named("square_nonnegative")(), x)


def signed(
    atoms: Sequence[Term], context: Context, host: Host, *, strict: bool, level: int = EVIDENT
) -> tuple[int, list[Signed]] | None:
    """The sign of a product of atoms, and its factors, each turned so as not to be negative.

    `strict` asks for positive factors where they can be had. `level` is the effort for a variable.
    """
    total, factors = 1, []
    for atom, power in Counter(atoms).items():
        key = ("sign", atom, strict, level)
        if (power % 2 or strict) and key not in context.memo:
            context.memo[key] = _sign(atom, context, host, strict, level)
        if (found := context.memo.get(key)) is not None:
            total *= found[0] ** power
            factors += [found[1]] * power
        elif power % 2:
            return None
        else:
            factors += [Signed(">=", atom * atom, partial(_square, atom))] * (power // 2)
    return total, factors


def _sign(atom: Term, context: Context, host: Host, strict: bool, level: int) -> tuple[int, Signed] | None:
    if (
        isinstance(atom, App)
        and isinstance(atom.head, Var)
        and not any(map(_may_sign, lookup(context.triggers, make((), (atom,)))))
    ):
        return None
    for sign, value, effort in (
        (1, atom, EVIDENT),
        (-1, -atom, EVIDENT),
        (1, atom, level if isinstance(atom, Var) else EVIDENT),
    ):
        if (weak := host.establish(value >= 0, context, effort)) is not None:
            strong = host.establish(value > 0, context, effort) if strict else None
            return sign, Signed(">=", value, weak) if strong is None else Signed(">", value, strong)
    return None


def by_factors(goal: Term, context: Context, host: Host) -> Plan | None:
    """The sign of a product or a power as it was written, from those of its factors."""
    match goal:
        case App(Primitive("le"), (Num(zero), t)) if not zero:
            result = named("mul_nonnegative")
        case App(Primitive("lt"), (Num(zero), t)) if not zero:
            result = named("mul_positive")
        case App(Primitive("not"), (App(Primitive("eq"), (t, Num(zero))),)) if not zero:
            result = automation.mul_nonzero
        case _:
            return None
    match t:
        case App(Primitive("power"), (x, Num(n))) if n in (2, 4, 6, 8) and result is named("mul_nonnegative"):
            fact = law("square_nonnegative", x ** (n / 2) if n > 2 else x)
        case App(Primitive("power"), (x, Num(n))) if n in range(2, 9):
            fact = law(result, x, x ** (n - 1) if n > 2 else x)
        case App(Primitive("mul"), (x, y)):
            fact = law(result, x, y)
        case _:
            return None
    return by_premises(fact, lambda premise: host.establish(premise, context, EVIDENT))


def evidently(goal: Term, said: Relation, context: Context, host: Host) -> Plan | None:
    """Prove a comparison all of whose terms have the right sign."""
    products = expand(said.gap)
    if said.kind == "!=":
        options = (said.gap > 0, said.gap < 0)
        strict = next(filter(None, (host.establish(option, context, EVIDENT) for option in options)), None)
        return strict and (lambda: arith(goal, strict()))
    if said.kind == ">=" and (stronger := context.states(said.gap > 0)) is not None:
        return lambda: use(automation.positive_is_nonnegative(), said.gap, stronger.theorem)
    if said.kind == "==" or products.get(ONE, 0) < 0:
        return None
    (first, c), *others = products.items()
    if not others and first.size == 1 and first.atoms:
        return _by_one_fact(goal, said, first, c, context, host)
    rows, is_strict = [], ONE in products
    for p, c in products.items():
        if p is not ONE:
            found = signed(p.atoms, context, host, strict=said.kind == ">" and not is_strict)
            if not p.atoms or found is None or found[0] * c < 0:
                return None
            is_strict |= is_finite(p.indices) and all(factor.kind == ">" for factor in found[1])
            rows.append(Row(Atom(">=", {p: 1}), (), tuple(found[1]), p.indices))
    plans = {premise: host.establish(premise, context, 0) for row in rows for premise in row.premises}
    proofs = {premise: plan for premise, plan in plans.items() if plan is not None}
    if len(proofs) < len(plans) or (said.kind == ">" and not is_strict):
        return None
    return lambda: arith(goal, *(t for row in rows for t in row.theorems(lambda premise: proofs[premise]())))


def _anywhere(trigger: Trigger, p: Product, n: int) -> Values | None:
    """The values of the variables of a fact, with any element for those that its trigger leaves open."""
    values = dict(divide(p, trigger.product)[n].values)
    for x in trigger.fact.variables:
        if x not in values and not x.sort.is_finite:
            return None
        values.setdefault(x, anything(x.sort))
    return values


@lru_cache(maxsize=4096)
def _may_sign(trigger: Trigger) -> bool:
    """A law gives the sign of its own subject only, and a hypothesis only if it is short."""
    fact, products = trigger.fact, expand(trigger.gap)
    if trigger.kind is None or fact.cost > 2.9 or fact.role == "single":
        return False
    if fact.role in ("law", "structure"):
        tallest = max(atom.height for p in products for atom in p.atoms)
        is_subject = trigger.product.atoms[0].height == tallest and isinstance(trigger.product.atoms[0], App)
        return (
            is_subject
            and trigger.kind != "=="
            and (fact.role == "structure" or len(products) - (ONE in products) == 1)
        )
    return len(products) - (ONE in products) <= MAX_TERMS


@cache
def _less(gap: Term, c: Number, divisor: Number, other: Term) -> Term:
    return normal(gap - Num(c) * (1 / Fraction(divisor)) * other)


def _by_one_fact(
    goal: Term, said: Relation, p: Product, c: Number, context: Context, host: Host
) -> Plan | None:
    usable = (
        t for t in lookup(context.triggers, p) if _may_sign(t) and (t.kind == "==" or t.coefficient * c > 0)
    )
    for trigger in sorted(usable, key=lambda t: (len(expand(t.gap)), t.fact.cost)):
        fact = trigger.fact
        for n in range(len(divide(p, trigger.product))):
            if (values := _anywhere(trigger, p, n)) is None:
                continue
            host.spend(0.1)
            rest = _less(said.gap, c, trigger.coefficient, substitute(trigger.gap, values))
            if p in expand(rest):
                continue
            conditions = [(compare(">=" if trigger.kind == ">" else said.kind, rest), EVIDENT)]
            conditions += [(substitute(premise, values), 0) for premise in fact.premises]
            plans = []
            for condition, level in conditions:
                if (plan := host.establish(condition, context, level)) is None:
                    break
                plans.append(plan)
            else:
                return lambda: arith(goal, plans[0](), fact.at(values, [plan() for plan in plans[1:]]))
    return None
