"""Goals about means that turn into others: by exchanging two draws, or by an event that is seldom."""

from __future__ import annotations

from functools import partial

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import Num, Term, Var, abstract
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect, indicator
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, compare
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.chances.covers import Spot, as_bound, as_chance
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, follows, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, applications, means_in, product, written_gap
from fqi_verify.prover.tactics import for_all


def by_symmetry(means: Means, goal: Term, place: Place) -> Plan | None:
    """The mean of f(x, y), for two draws of one law, is that of the average of f(x, y) and f(y, x)."""
    inner, v = place.fresh(OUTCOMES)
    reads = Integral(means.filtration, MASS, v).reads
    inside = (mean.args[1](v) for mean in means_in(goal) if not mean.loose)
    tests = (u for t in inside for u in applications(t) if word_of(u) in ("ite", "abs", "larger", "smaller"))
    if not any(len(both := reads(u)) == 2 and not any(x.loose for x in both) for u in tests):
        return None
    simpler, equal = means.evaluated(goal, place)
    if (said := written_gap(simpler)) is None or said[0] == ">" or means_in(simpler):
        return None
    laws = {m: arguments(u)[0] for m in surface(said[1]) for u in m if len(m) == 1 and _is_double_mean(u)}
    if len(set(laws.values())) != 1:
        return None
    [nu] = set(laws.values())
    inner, x = inner.fresh(*nu.sort.axes)
    inner, y = inner.fresh(x.sort)
    terms = surface(said[1]).items()
    f = added([c * arguments(arguments(m[0])[1](x))[1](y) for m, c in terms if m in laws])
    rest, facts = added([product(c, m) for m, c in terms if m not in laws]), []
    for sign in (1, -1) if said[0] == "==" else (1,):
        rule = lemma("_symmetrised", nu, abstract([x, y], sign * f), sign * rest, over=[x.sort])
        if (each := inner.prove(arguments(arguments(rule.premises[-1])[0](x))[0](y), 2)) is None:
            return None
        facts.append(place.granted(supplied(rule, partial(lambda plan: for_all([x, y], plan()), each))))
    return None if None in facts else follows(goal, *filter(None, facts), *equal).derive


def _is_double_mean(t: Term) -> bool:
    if word_of(t) != "expect" or len(arguments(t)[0].sort.axes) != 1:
        return False
    nu, g = arguments(t)
    inner = g(Var("~first", *nu.sort.axes))
    return word_of(inner) == "expect" and arguments(inner)[0] is nu


def by_bad_event(means: Means, goal: Term, place: Place) -> Plan | None:
    """Where a bound on a mean has a multiple of a bound on a probability, it may have the probability."""
    inner, v = place.fresh(OUTCOMES)
    if (said := written_gap(goal)) is None or said[0] == "==" or as_chance(goal, v):
        return None
    terms = surface(said[1]).items()
    for fact in (f for f in reversed(place.base.known.values()) if MASS in f.formula.free):
        if (found := as_chance(fact.formula, v)) is None or len(bound := surface(found[1])) != 1:
            continue
        [(own, d)] = bound.items()
        shared = {m: c for m, c in terms if own and all(m.count(x) == own.count(x) for x in own)}
        if not shared or not (below := as_bound(fact, *found, Spot(v, inner, inner, Num(0)))):
            continue
        factor = added([product(c / d, [x for x in m if x not in own]) for m, c in shared.items()])
        chance = expect(MASS, abstract([v], indicator(found[0])))
        stronger = compare(said[0], said[1] + factor * (chance - found[1]))
        scaled = place.knowing(below).granted(lemma("mul_monotone", chance, found[1], factor))
        if scaled and (plan := means.prove(stronger, place, 2)):
            return follows(goal, scaled, Fact(stronger, plan)).derive
    return None
