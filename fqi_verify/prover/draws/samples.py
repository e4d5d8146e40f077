"""That `mean(X, n)` is a case of `draw`: it has the law of the average of n draws from X.

With i draws to come and the total y so far, a function of the average has some mean w(i, y). That obeys the
recursion which defines the mean over samples, and along the draws it is a martingale.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    Num,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    discharge,
    eq,
    forall,
    function,
    generalise,
    lam,
    range_sum,
)
from fqi_verify.language.denoting.experiment import MASS, Experiment
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import expect
from fqi_verify.language.meanings.symbols import over_samples, recurse, recursion
from fqi_verify.prover.auto.knowledge.facts import Fact, law
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.draws.filtration import Filtration
from fqi_verify.prover.draws.integration import Integral
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import applications, put
from fqi_verify.prover.tactics import characterised, for_all, split, transport, use

_STATISTIC = function(REAL, REAL)


def as_draws(filtration: Filtration, goal: Term, place: Place) -> Iterator[Fact]:
    """For each mean over the samples of a variable that is also drawn, the equal mean over the draws."""
    assert filtration.experiment
    for word in (u for u in applications(goal) if word_of(u) == "over_samples" and not u.loose):
        _, nu, n, statistic = word.args
        inner, D = place.fresh(nu.sort)
        inner, y = inner.fresh(REAL)
        averages = [
            u for u in applications(statistic(D)) if word_of(u) == "expect" and u.args[0] is D and not u.loose
        ]
        if len(averages) != 1 or D in (f := abstract([y], replaced(statistic(D), averages[0], y))).free:
            continue
        g = averages[0].args[1]
        for x in _drawn(filtration.experiment, nu, g, y):
            if (fact := _bridge(filtration, nu, g, n, f, x, inner)) is not None:
                yield follows(eq(word, arguments(fact.formula)[1]), fact)


def _drawn(experiment: Experiment, nu: Term, g: Term, y: Var) -> Iterator[Term]:
    """g at each round and outcome of a loop that draws from nu."""
    for site, each in zip(experiment.sites, experiment.laws, strict=True):
        if each.weights is nu and each.values is not None and [loop.x.sort for loop in site.loops] == [REAL]:
            u, v = Var("~point", nu.sort.axes[0]), Var("~outcome", OUTCOMES)
            if u not in (h := abstract([y], replaced(g(u), each.values(u), y))).free:
                yield abstract([site.loops[0].x, v], h(experiment.values_of(site)[0](v)))


def _bridge(
    filtration: Filtration, nu: Term, g: Term, n: Term, f: Term, x: Term, place: Place
) -> Fact | None:
    """That f(mean) has one mean over the samples of g, and over the draws x."""
    inner, w = place.fresh(function(REAL, _STATISTIC))
    inner, v = inner.fresh(OUTCOMES)
    inner, k = inner.fresh(REAL)
    integral = Integral(filtration, MASS, v)

    def averaged(rest: Term, y: Term) -> Term:
        return expect(nu, lam(nu.sort.axes, lambda u: rest(y + g(u) / n)))

    def total(upto: Term) -> Term:
        return range_sum(upto, lambda i: x(i, v)) / n

    goes = forall([REAL, REAL], lambda i, y: NAT(i) >> eq(w(i + 1, y), averaged(w(i), y)))
    now, during = abstract([k], w(n - k, total(k))), inner.assuming(in_range(k, n))
    stages = list(islice(integral.stages(now(k + 1), during), 3))
    natural, constant = during.plainly(NAT(n - k - 1)), inner.granted(lemma("expect_constant", MASS, w(n, 0)))
    empty = inner.granted(lemma("range_sum_empty", abstract([k], x(k, v)), 0))
    if not (natural and constant and empty and is_same(stages[-1].term, averaged(w(n - k - 1), total(k)))):
        return None
    back = Fact(eq(stages[-1].term, now(k)), lambda: use(assume(goes), n - k - 1, total(k), natural()))
    step = follows(
        eq(integral.of(now(k + 1)), integral.of(now(k))), stages[-1].equal, integral.pointwise(back)
    )
    same = for_each(k, in_range(k, n), lambda: discharge(step.theorem, Num(0) <= k))
    steady = inner.granted(supplied(lemma("_constant_from", abstract([k], integral.of(now(k))), 0, n), same))
    solved = inner.granted(
        supplied(law("_sample_walk", nu, g, w, n, sorts=(nu.sort.axes,)), lambda: assume(goes))
    )
    if not (steady and solved):
        return None

    def claimed(end: Term) -> Term:
        return eq(
            over_samples(nu, n, lam([nu.sort], lambda D: end(expect(D, g)))), integral.of(end(total(n)))
        )

    general = follows(claimed(w(0)), steady, solved, constant, integral.pointwise(put(now(0), empty)))

    def derive() -> Theorem:
        true = recurse(f, lambda _, rest: lam([REAL], lambda y: averaged(rest, y)))
        starts, continues = split(use(characterised(recursion(_STATISTIC)), *arguments(true)))
        i, y = Var("~round"), Var("~total")
        obeys = for_all([i, y], discharge(use(continues, i, assume(NAT(i)), y), NAT(i)))
        theorem = use(generalise(discharge(general.theorem, goes), w), true, obeys)
        return transport(claimed, true(0), f, starts, theorem)

    return Fact(claimed(f), derive)
