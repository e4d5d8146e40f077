"""Putting a goal in plainer terms, where the search cannot reach inside its words."""

from fractions import Fraction
from functools import partial
from itertools import combinations

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    SQRT,
    App,
    Num,
    Term,
    Var,
    abstract,
    eq,
    from_polynomial,
    normal,
    polynomial,
)
from fqi_verify.language.meanings.optima import floor
from fqi_verify.prover.auto.comparisons.quotients import cancelled, factored
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Plan,
    Relation,
    by_premises,
    law,
    transported,
)
from fqi_verify.prover.auto.reductions.strategies import Reducer, eigenvariable
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.library import is_proving_a_claim, may_cite
from fqi_verify.prover.tactics import for_all, use

_CURVED = ("exp", "log", "sqrt", "inverse")


def plainer(t: Term) -> Term:
    """With x for the square of sqrt(x), 1 / x for that of its inverse, and 0 for an empty sum."""
    terms = []
    for m, c in polynomial(t).items():
        rest, value = list(m), from_polynomial({(): c})
        for atom in dict.fromkeys(m):
            value *= int(word_of(atom) != "range_sum" or arguments(atom)[0] is not Num(0))
            root = atom.args[0] if isinstance(atom, App) and word_of(atom) == "inverse" else atom
            while isinstance(root, App) and word_of(root) == "sqrt" and rest.count(atom) > 1:
                del rest[rest.index(atom) : rest.index(atom) + 2]
                value *= root.args[0] if root is atom else 1 / root.args[0]
        terms.append(value * from_polynomial({tuple(rest): Fraction(1)}))
    return sum(terms[1:], terms[0]) if terms else t


def _weight(t: Term) -> int:
    return sum(atom.height + 1 for m in polynomial(t) for atom in m)


def by_simplifying(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Cancel what can be cancelled inside an exponential, a logarithm or a root."""
    for t, depth in subterms(goal).items():
        if not depth and word_of(t) in ("exp", "log", "sqrt") and not movable(t):
            old = t.args[0]
            if _weight(new := cancelled(plainer(old))) < _weight(old):
                around = abstract([x := Var("~place")], replaced(goal, t, t.head(x)))
                same = prove(eq(new, old), context)
                plan = same and prove(around(new), context)
                return same and plan and partial(transported, around, new, old, same, plan)
    return None


def by_rounding(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """An integer part inside a word becomes any number that is as near to what was rounded."""
    places: list[Term] = [t for t in subterms(goal) if word_of(t) in _CURVED]
    places += (t.args[-1] for t in subterms(goal) if word_of(t) == "power")
    inside = (u for t in places for u in subterms(t))
    t = next((t for t in inside if floor.match(t) and not movable(t) and may_cite("floor_within")), None)
    if t is None:
        return None
    k, [x] = eigenvariable(REAL, goal, context), t.args
    sign = -1 if -t in subterms(goal) else 1  # a ceiling
    whole, bounds = sign * t if sign < 0 else t, (k <= x) & (x < k + 1)
    if sign < 0:
        bounds = (normal(-x) <= k) & (k < normal(1 - x))
    natural = prove(NAT(whole), context, briefly=True)
    hollow = replaced(replaced(goal, whole, k), t, -k)
    plan = prove((bounds & NAT(k) if natural else bounds) >> hollow, context)
    known = [law("floor_within", x).derive, *filter(None, [natural])]
    return plan and (lambda: use(for_all([k], plan()), whole, [each() for each in known]))


def _split_root(goal: Term, context: Context, prove: Reducer) -> tuple[Term, Term, Plan] | None:
    """A root of a product or of an inverse, what it equals, and a plan for that."""
    for root in _roots(goal):
        match list(polynomial(root.args[0]).items()):
            case [((x, *others), c)] if others or c != 1:
                rule = law("sqrt_mul", x, from_polynomial({tuple(others): c}))
            case [((x,), _)] if word_of(x) == "inverse":
                rule = law("_root_of_inverse", *arguments(x))
            case _:
                continue
        if (plan := by_premises(rule, partial(prove, context=context, briefly=True))) is not None:
            return root, arguments(rule.formula)[1], plan
    return None


def _roots(goal: Term) -> list[App]:
    return [t for t, depth in subterms(goal).items() if not depth and t.head is SQRT and not movable(t)]


def by_splitting_roots(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Where two roots share a factor, each becomes the product of the roots of its factors."""
    factors = [{f for f, _ in factored(t.args[0])[1]} for t in _roots(goal)]
    if is_proving_a_claim() or all(a.isdisjoint(b) for a, b in combinations(factors, 2)):
        return None
    trace = []
    while (found := _split_root(goal, context, prove)) is not None:
        around = abstract([x := Var("~place")], replaced(goal, found[0], x))
        trace.append(partial(transported, around, found[1], found[0], found[2]))
        goal = around(found[1])
    plan = prove(goal, context) if trace else None
    for step in reversed(trace):
        plan = plan and partial(step, plan)
    return plan
