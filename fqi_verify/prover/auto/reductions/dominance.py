"""Comparing the means of one function under several laws on an ordered set, by summing by parts."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from fqi_verify.kernel import ADD, Num, Term, Var, abstract, joined, normal, polynomial
from fqi_verify.language.meanings.definitions import expect, is_distribution
from fqi_verify.language.meanings.symbols import position
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Plan,
    Relation,
    by_premises,
    compare,
    law,
    relation,
    together,
)
from fqi_verify.prover.auto.reductions.extremes import by_distinctness
from fqi_verify.prover.auto.reductions.strategies import Reducer, weights
from fqi_verify.prover.auto.reductions.unrolling import reads
from fqi_verify.prover.auto.terms.products import Product, expand, movable
from fqi_verify.prover.auto.terms.words import elements
from fqi_verify.prover.library import may_cite

RESULTS = ("tails_order_sums", "heads_order_sums", "later_sums_order_sums", "earlier_sums_order_sums")
MAX_INSTANCES = 64


def _factored(gap: Term, context: Context, prove: Reducer) -> tuple[Term, Term] | None:
    """(w, f) such that the means in a gap add up to sum(w * f), where w is a difference of laws."""
    terms: dict[Term, list[Term]] = {}
    for p, c in expand(gap).items():
        for nu, g in weights(p):
            is_ordered = len(nu.sort.axes) == 1 and position(nu.sort.axes[0]) in context.mentioned
            if is_ordered and prove(is_distribution(nu), context, briefly=True) is not None:
                terms.setdefault(nu, []).append(c * g(Var("~point", nu.sort.axes[0])))
                break
    if len(terms) < 2 or len({nu.sort for nu in terms}) > 1:
        return None
    x = Var("~point", next(iter(terms)).sort.axes[0])
    averaged = {nu: normal(joined(ADD, parts, Num(0))) for nu, parts in terms.items()}
    f = next(iter(averaged.values()))
    m, c = min(polynomial(f).items(), key=hash)
    ratios = {nu: polynomial(g).get(m, 0) / c for nu, g in averaged.items()}
    if sum(ratios.values()) or any(normal(ratios[nu] * f) is not g for nu, g in averaged.items()):
        return None
    return abstract([x], joined(ADD, [k * nu(x) for nu, k in ratios.items()], Num(0))), abstract([x], f)


def _plain(gap: Term) -> dict[Product, object]:
    return {p: c for p, c in expand(gap).items() if not p.indices}


def _lessened(gap: Term, context: Context, prove: Reducer) -> Iterator[tuple[Term, Plan]]:
    """The hypotheses with means of their own that account for all the rest of a gap."""
    at_hand = [*elements(gap), *dict.fromkeys(t.args[0] for t in reads(gap))]
    plain = _plain(gap)
    for fact in context.clauses if plain else ():
        said = relation(fact.formula) if fact.role == "hypothesis" else None
        if said is not None and said.kind == ">=" and 0 < len(_plain(said.gap)) < len(expand(said.gap)):
            options = ([t for t in at_hand if t.sort == x.sort] for x in fact.variables)
            for values in islice(product(*options), MAX_INSTANCES):
                instance = fact.instance(dict(zip(fact.variables, values, strict=True)))
                own = relation(instance.formula)
                is_apt = own and not movable(own.gap) and _plain(own.gap) == plain
                if (
                    own
                    and is_apt
                    and (plan := by_premises(instance, lambda p: prove(p, context, briefly=True)))
                ):
                    yield own.gap, plan


def _by_parts(w: Term, f: Term, context: Context, prove: Reducer) -> Plan | None:
    """That sum(w * f) >= 0. The tails must be at hand, and say which way f has to go."""
    x = Var("~point", w.sort.axes[0])
    for name, sign in product(filter(may_cite, RESULTS), (1, -1)):
        rule = law(name, abstract([x], sign * w(x)), abstract([x], sign * f(x)), sorts=(x.sort,))
        if prove(rule.premises[-2], context, briefly=True) is not None:
            return by_premises(rule, partial(prove, context=context))
    return None


def by_dominance(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    if (plan := by_distinctness(goal, said, context, prove)) is not None:
        return plan
    if said.kind not in (">=", ">") or _factored(said.gap, context, prove) is None:
        return None
    for known, plans in [*((gap, [plan]) for gap, plan in _lessened(said.gap, context, prove)), (Num(0), [])]:
        if (found := _factored(said.gap - known, context, prove)) is not None:
            means = _by_parts(*found, context, prove)
            rest = means and prove(compare(said.kind, normal(said.gap - known - expect(*found))), context)
            if means and rest:
                return partial(together, goal, means, rest, *plans)
    return None
