"""What a text about draws takes for granted: that a count is whole, and that a certain draw is its value."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import Num, Term, Var, abstract, bind, eq, normal, substitute
from fqi_verify.language.denoting.experiment import MASS, Experiment
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.comparisons.nonlinear import atoms_of
from fqi_verify.prover.auto.comparisons.quotients import atoms_in
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    assumed,
    clauses,
    compare,
    generalised,
    is_comparison,
    law,
)
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.means import Means
from fqi_verify.prover.draws.places import Place, lemma
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    as_event,
    means_in,
    product,
    with_plain_means,
    written_gap,
)


def of_hypotheses(means: Means, place: Place) -> Iterator[Fact]:
    """The value of each mean that a hypothesis speaks of."""
    for p in (f.formula for f in place.base.stated if f.is_assumed and MASS in f.formula.free):
        at: list[Var] = []
        inner = place
        while word_of(p) == "forall" and (X := arguments(p)[0].sort.axes[0]).is_finite and X != OUTCOMES:
            inner, x = inner.fresh(X)
            p, at = arguments(p)[0](x), [*at, x]
        for word in (u for u in means_in(p) if is_comparison(p) and not u.loose):
            if value := means.value(with_plain_means(word), inner):
                yield Fact(bind("forall", at, value.formula), partial(generalised, at, value.derive))


def of_outcomes(means: Means, goal: Term, place: Place) -> Iterator[Fact]:
    """The mean of each bound on every outcome, if it leads from a mean of the goal to one of a hypothesis."""
    inner, v = place.fresh(OUTCOMES)
    stated = [f for f in place.context.clauses if f.role == "hypothesis" and is_comparison(f.formula)]
    bounded = [f.formula for f in stated if not f.variables and means_in(f.formula)]
    for fact in (f for f in stated if bounded and [x.sort for x in f.variables] == [OUTCOMES]):
        said = None if fact.premises else written_gap(substitute(fact.formula, {fact.variables[0]: v}))
        if said is None or said[0] == "!=":
            continue
        terms = [product(c, m) for m, c in surface(said[1]).items()]
        random, fixed = (added([t for t in terms if (v in t.free) is side]) for side in (True, False))
        integral = Integral(means.filtration, MASS, v)
        ours, theirs = set(atoms_of(goal)), {x for p in bounded for x in atoms_of(p)}
        own = set(atoms_in(integral.of(random)))
        is_link = own & ours and own - ours and own <= ours | theirs
        if is_link and (plan := means.pointwise(integral, said[0], random, fixed, inner, 1)):
            yield Fact(compare(said[0], integral.of(random) + fixed), plan)


def of_elements(goal: Term, place: Place) -> Iterator[Fact]:
    """Two elements differ if a hypothesis tells them apart. Then so do the draws that they index."""
    strict = [f.formula for f in place.base.known.values() if f.is_assumed and word_of(f.formula) == "lt"]
    for x, y in combinations(sorted((x for x in goal.free if x.sort.is_finite), key=hash), 2):
        if (
            x.sort == y.sort
            and any({x, y} <= p.free for p in strict)
            and (plan := place.prove(~eq(x, y), 1, 0.05))
        ):
            yield Fact(~eq(x, y), plan)


def by_certainty(goal: Term, experiment: Experiment, place: Place) -> Plan | None:
    """That a draw from a single point is that point."""
    for fact in (fact for p in experiment.supported for fact in clauses(assumed(p))):
        event = as_event(arguments(fact.formula)[1]) if word_of(fact.formula) == "lt" else None
        if event is not None and word_of(event) == "eq" and arguments(fact.formula)[0] is Num(0):
            unknown = {x: Var(f"!{i}", x.sort) for i, x in enumerate(fact.variables)}
            drawn = substitute(arguments(event)[0], unknown)
            for found in (found for side in arguments(goal) for found in match(drawn, side)):
                if len(found) == len(unknown):
                    instance = fact.hence(event).instance({x: found[y] for x, y in unknown.items()})
                    if normal(instance.formula) is normal(goal) and (
                        known := place.granted(instance, level=2)
                    ):
                        return known.derive
    return None


def of_counts(goal: Term, place: Place) -> Iterator[Fact]:
    """A count of rounds is 0 or at least 1, frequencies add up to 1, and a support has a point."""
    for whole in (u for u in applications(goal) if not u.loose):
        if word_of(whole) == "range_sum" and as_event(whole.args[1](Var("~round"))) is not None:
            n, f = whole.args
            if (fact := place.granted(lemma("count_is_natural", f, n), level=0)) is not None:
                yield fact.hence(eq(whole, 0) | (whole >= 1))
        elif word_of(whole) == "l1" and (found := _counted_elements(whole.args[0])):
            rule = lemma("frequencies_add_up", *found, over=[found[0].sort.result])
            if (total := place.granted(rule, level=0)) is not None:
                halves = lemma("_l1_of_balanced", whole.args[0], over=whole.args[0].sort.axes)
                yield from filter(None, [total, place.knowing(total).granted(halves, share=0.02)])
        elif (nu := _support_of(whole)) is not None:
            yield from filter(
                None, [place.granted(law("_support_counts", nu, sorts=(nu.sort.axes,)), level=0)]
            )


def _counted_elements(f: Term) -> tuple[Term, Term] | None:
    """The sequence and its length, if f reads how often each element occurs in it."""
    y, i = Var("~element", f.sort.parts[0]), Var("~round")
    inside = applications(f(y)) if len(f.sort.axes) == 1 else ()
    for count in (u for u in inside if word_of(u) == "range_sum" and not u.loose):
        event = as_event(count.args[1](i))
        if event is not None and word_of(event) == "eq" and y in arguments(event):
            others = [side for side in arguments(event) if y not in side.free]
            if others and y not in count.args[0].free:
                return abstract([i], others[0]), count.args[0]
    return None


def _support_of(t: Term) -> Term | None:
    """The function whose positive points t counts."""
    point: list[Var] = []
    while word_of(t) == "sum":
        point.append(Var(f"~axis{len(point)}", arguments(t)[0].sort.parts[0]))
        t = arguments(t)[0](point[-1])
    event = as_event(t) if point else None
    if event is None or word_of(event) != "lt" or arguments(event)[0] is not Num(0):
        return None
    return abstract(point, arguments(event)[1])
