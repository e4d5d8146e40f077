"""Means that no one draw settles. The library's `episodes` has the results, and this finds their variables.

A sequence in such a result stands for the draws of one name. A rule is read off the law of a draw, or is
one that the claim has. Any other variable stands for the claim's own of that name.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product as choices

from fqi_verify.inspection import arguments, name_of, replaced, word_of
from fqi_verify.kernel import (
    ITE,
    REAL,
    App,
    Num,
    Sort,
    Term,
    Var,
    abstract,
    eq,
    function,
    lam,
    normal,
    substitute,
)
from fqi_verify.language.denoting.experiment import MASS, OUTCOME
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.definitions import pointwise
from fqi_verify.language.meanings.matrices import times
from fqi_verify.language.meanings.symbols import recursion
from fqi_verify.prover.auto.knowledge.facts import Fact, law
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_equal, is_same, surface
from fqi_verify.prover.draws.filtration import Filtration
from fqi_verify.prover.draws.integration import Integral, Stage, Way
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.products import multiplied
from fqi_verify.prover.draws.rewriting import applications, as_sum, product, put, summed
from fqi_verify.prover.library import Result, results, topics

_TOPIC = "episodes"
_READ = guidance.READ_OFF  # the variables that are read off a law
_FOUND = ("t", "n", "h", "f", "p", "weight")  # the variables that are read off the term at hand


@cache
def _named(prefix: str) -> list[Result]:
    [topic] = [topic for topic in topics() if topic.name == _TOPIC]
    return [results()[name] for name in topic.names if name.startswith(prefix)]


def _statement(result: Result) -> tuple[list[Var], Term]:
    return result.statement(*[OUTCOMES] * len(result.sort_parameters))


def _is_path(x: Var) -> bool:
    return x.sort.result.is_finite and x.sort.axes[:1] == (REAL,)


def _tables(sort: Sort, filtration: Filtration, near: Term, own: Sequence[Var]) -> list[Term]:
    """Those of a sort that the laws draw from, and the variables at hand that have it or extend to it."""
    assert filtration.experiment
    found: list[Term] = []
    for site, each in zip(filtration.experiment.sites, filtration.experiment.laws, strict=True):
        reads = [u for u in applications(each.weights) if u.args[-1] is OUTCOME and u.sort.is_finite]
        if len(reads) == 1 and site.loops:
            x = Var("~read", reads[0].sort)
            table = abstract([x], replaced(each.weights, reads[0], x))
            table = table if table.sort == sort else abstract([site.loops[-1].x], table)
            is_fixed = table.free.isdisjoint([site.loops[-1].x])
            found += [table] * (table.sort == sort and is_fixed)
    for x in sorted((x for x in near.free if x not in own or x.name in _READ), key=hash):
        found += [x] if x.sort == sort else [lam([REAL], lambda _, x=x: x)] * (sort.parts == (REAL, x.sort))
    return list({normal(table): table for table in found}.values())


def _signed(x: Var, near: Term) -> list[Term]:
    """A table, or its negative if that is what the term has."""
    is_negated = any(
        word_of(u) == "mul" and u.args[0] is Num(-1) and getattr(u.args[1], "head", None) is x
        for u in applications(near)
    )
    return [pointwise(lambda y: -y, x), x] if is_negated else [x]


def _settings(result: Result, filtration: Filtration, near: Term, place: Place) -> Iterator[dict[Var, Term]]:
    """Values for the variables that do not depend on the term at hand."""
    assert filtration.experiment
    known = place.taken.union(*(t.free for t in filtration.experiment.terms))
    own = [x for x in _statement(result)[0] if x.name not in _FOUND and not _is_path(x)]
    options = [
        _tables(x.sort, filtration, near, own) if x.name in _READ else _signed(x, near) * (x in known)
        for x in own
    ]
    return (dict(zip(own, values, strict=True)) for values in choices(*options))


def _instance(result: Result, values: Mapping[Var, Term], named: Mapping[str, Term]) -> Fact:
    given = [values[x] if x in values else named[x.name] for x in _statement(result)[0]]
    return law(result, *given, sorts=(OUTCOMES,) * len(result.sort_parameters))


def _along(read: App, slot: int) -> Term:
    """The sequence of the entries that differ from one in this index alone."""
    return lam([REAL], lambda k: read.head(*read.args[:slot], k, *read.args[slot + 1 :]))


def decompositions(filtration: Filtration, goal: Term, place: Place) -> Iterator[Way]:
    """Each is an equation that holds on every path, and writes a sum as a value plus terms of mean 0."""
    if not any(
        word_of(u) == "range_sum" and any(x.sort.axes[-1:] == (OUTCOMES,) for x in u.free)
        for u in applications(goal)
    ):
        return
    if any(map(_is_product, applications(goal))):  # those are weights, which `_marginal` takes
        return
    for result in _named("_path_"):
        for values in _settings(result, filtration, goal, place):
            if next(_decomposable(result, values, filtration, goal, place), None) is not None:
                yield partial(_decomposed, result, values)


def _decomposable(
    result: Result, values: Mapping[Var, Term], filtration: Filtration, t: Term, place: Place
) -> Iterator[App]:
    """The sums that have each variable of the result's left side."""
    conclusion = _statement(result)[1]
    while word_of(conclusion) == "implies":
        conclusion = arguments(conclusion)[1]
    own = (x for x in arguments(conclusion)[0].free if x in values and x.sort.parts)
    wanted = {y for x in own for y in (values[x].free if x.name in _READ else [x])}
    return (u for u in applications(t) if word_of(u) == "range_sum" and wanted <= u.free)


def _decomposed(
    result: Result, values: Mapping[Var, Term], integral: Integral, t: Term, place: Place
) -> Stage | None:
    sums = set(_decomposable(result, values, integral.filtration, t, place))
    for m, c in surface(t).items():
        for whole in (atom for atom in m if atom in sums and integral.v in atom.free):
            rest = product(c, [atom for atom in m if atom is not whole])
            if (equal := _from_the_first_power(whole, place)) is not None:
                each = put(product(c, m), equal)
                return integral.changed(
                    t, product(c, m), arguments(each.formula)[1], integral.pointwise(each)
                )
            if not _equation(result, values, integral, whole, place, is_checked=False):
                continue
            if any(as_sum(atom) and integral.reads(atom) for atom in m if atom is not whole):
                step = integral.termwise(product(c, m), place, whole)
                return step and integral.changed(t, product(c, m), step.term, step.equal)
            (n, f), cut = arguments(whole), _cut(whole, integral.weight * rest, integral, place)
            if cut is normal(n):  # all of it is in the past
                continue
            equal = None if cut is None else place.granted(lemma("_range_sum_split", f, n, cut))
            if (equal := equal or _equation(result, values, integral, whole, place)) is not None:
                each = put(product(c, m), equal)
                before, after = arguments(each.formula)
                return integral.changed(t, before, after, integral.pointwise(each))
    return None


def _from_the_first_power(whole: Term, place: Place) -> Fact | None:
    """A sum of x**(i + 1) * y[i] is x times that of x**i * y[i]."""
    (n, f), (inner, i) = arguments(whole), place.fresh(REAL)
    for power in (u for u in applications(f(i)) if word_of(u) == "power" and not u.loose):
        base, exponent = power.args
        if i not in base.free and is_same(exponent, i + 1):
            guard, g = in_range(i, n), abstract([i], replaced(f(i), power, base**i))
            grows = inner.assuming(guard).granted(lemma("power_successor", base, i))
            assert grows is not None
            each = put(f(i), follows(eq(power, base * base**i), grows))
            rule = lemma("range_sum_congruence", f, abstract([i], arguments(each.formula)[1]), n)
            same = place.granted(supplied(rule, for_each(i, guard, each.derive)))
            return same and follows(eq(whole, base * summed(n, g)), same)
    return None


def _first_reads(whole: Term, integral: Integral, place: Place) -> list[tuple[App, int, Term]]:
    """Each read of a sum's terms, the place of the index that the sum moves, and where that starts."""
    _, i = place.fresh(REAL)
    reads = (u for u in integral.reads(arguments(whole)[1](i)) if not u.loose)
    return [
        (u, n, normal(at - i))
        for u in reads
        for n, at in enumerate(u.args)
        if at.sort == REAL and i in at.free
    ]


def _equation(
    result: Result,
    values: Mapping[Var, Term],
    integral: Integral,
    whole: Term,
    place: Place,
    is_checked: bool = True,
) -> Fact | None:
    reads = _first_reads(whole, integral, place)
    paths = {
        x: _along(u, n)
        for x in _statement(result)[0]
        if _is_path(x)
        for u, n, _ in reads
        if u.sort == x.sort.result
    }
    if not reads or any(_is_path(x) and x not in paths for x in _statement(result)[0]):
        return None
    start, here = reads[0][2], _rounds_of([u for u, _, _ in reads], integral)
    values = {x: substitute(value, here) for x, value in values.items()}
    fact = _instance(result, {**values, **paths}, {"t": start, "n": normal(start + arguments(whole)[0])})
    left, right = arguments(fact.formula)
    sign = 1 if is_same(left, whole) else -1
    if not is_equal(left, sign * whole):
        return None
    equal = fact.hence(eq(whole, right if sign > 0 else -right))
    return place.granted(equal) if is_checked else equal


def _rounds_of(reads: Sequence[App], integral: Integral) -> dict[Var, Term]:
    """What the loops' variables are at some reads, for a rule that changes from episode to episode."""
    assert integral.filtration.experiment
    found: dict[Var, Term] = {OUTCOME: integral.v}
    for site in integral.filtration.experiment.sites:
        for target, read in choices(site.targets, reads):
            if target.name == name_of(read.head):
                found |= site.rounds_of(target, read.args[:-1])
    return found


def _cut(whole: Term, factor: Term, integral: Integral, place: Place) -> Term | None:
    """How many terms of a sum come before the latest round that the factor reads, unless none does."""
    start = _first_reads(whole, integral, place)[0][2]
    rounds = [
        [i for i in read.args if i.sort == REAL][-1:] for read in integral.reads(factor) if not read.loose
    ]
    for [now] in sorted(filter(None, rounds), key=lambda found: -found[0].height):
        if normal(now - start) is not Num(0):
            return normal(now - start)
    return None


def _is_product(t: App) -> bool:
    return name_of(t.head) == "@recurse" and t.args[0] is Num(1)


def _products(m: tuple[Term, ...]) -> Iterator[tuple[Term, Term, Term]]:
    """Each product over a range, its length, and it as a function of its length."""
    for atom in m:
        match atom:
            case App(Var("@recurse") as symbol, (Num() as one, rule, App(head, (_, n, _)))) if head is ITE:
                yield atom, n, lam([REAL], lambda k: symbol(one, rule, ITE(k >= 0, k, 0)))


def _shortened(integral: Integral, t: Term, place: Place) -> Stage | None:
    """The factors of a product that come after all else drop out, if each has mean 1 given the past."""
    for m, c in surface(t).items():
        for whole, n, upto in _products(m):
            rest = product(c, [atom for atom in m if atom is not whole])
            if any(as_sum(atom) and any(u.loose for u in integral.reads(atom)) for atom in m):
                continue
            rounds = [d.rounds[-1] + 1 for d in integral.draws(rest, place) if d.rounds][:1] or [Num(0)] * (
                integral.v not in rest.free
            )
            for k in (normal(k) for k in rounds if integral.v in whole.free and not is_same(k, n)):
                means = lam([REAL], lambda j: integral.of(rest * upto(j)))  # noqa: B023
                rule = lemma("_constant_from", means, k, n)
                if (equal := place.searcher.afresh(partial(place.granted, rule, level=2))) is not None:
                    return integral.changed(t, rest * whole, rest * upto(k), equal)
    return None


def _marginal(integral: Integral, t: Term, place: Place) -> Stage | None:
    """The mean of a function of one entry of a path, which may have a product of ratios as its weight."""
    v, experiment = integral.v, integral.filtration.experiment
    in_laws = frozenset().union(*(u.free for u in experiment.terms)) if experiment else frozenset()
    for m, c in surface(t).items() if integral.measure is MASS else ():
        whole, n, upto = next(_products(m), (None, None, lam([REAL], lambda _: 1)))
        rest = product(c, [atom for atom in m if atom is not whole])
        reads = (
            {normal(u): u for u in integral.reads(rest)}
            if not any(u.loose for u in integral.reads(rest))
            else {}
        )
        for read in list(reads.values()) if len(reads) == 1 else ():
            slots = [i for i, at in enumerate(read.args) if at.sort == REAL][-1:]
            x, f = Var("~read", read.sort), rest
            for same in integral.reads(rest):
                f = replaced(f, same, x)
            if not slots or v in f.free or (n is not None and not is_same(n, read.args[slots[0]])):
                continue
            k = Var("~round")
            named = {
                "p": MASS,
                "weight": abstract([k, v], upto(k)),
                "h": read.args[slots[0]],
                "f": abstract([x], f),
            }
            for result in _named("_marginal_"):
                [path] = filter(_is_path, _statement(result)[0])
                found = (
                    list(_settings(result, integral.filtration, upto, place))
                    if path.sort.result == read.sort
                    else []
                )
                found = [
                    values
                    for values in found
                    if all(t.free <= place.taken | set(values) for t in values.values())
                    and all(
                        t.free <= in_laws for x, t in values.items() if x.sort.parts and x.name not in _READ
                    )
                ]
                for values in found[:1] if whole is None else found[:0:-1] or found:
                    rule = _instance(
                        result, {**values, path: abstract([k, v], _along(read, slots[0])(k))}, named
                    )
                    if (equal := place.searcher.afresh(partial(place.granted, rule, level=2))) is not None:
                        value = arguments(equal.formula)[1]
                        constant = place.granted(lemma("expect_constant", MASS, value))
                        if constant is not None:
                            both = follows(equal.formula & constant.formula, equal, constant)
                            return integral.changed(t, product(c, m), value, both)
    return None


def _of_a_chain(integral: Integral, t: Term, place: Place) -> Stage | None:
    """A function of one state of a Markov chain: if that is at rest, or if the claim has a matrix power."""
    v, experiment, reads = integral.v, integral.filtration.experiment, integral.reads(t)
    if integral.measure is not MASS or len(reads) != 1 or reads[0].loose or not reads[0].sort.is_finite:
        return None
    assert experiment is not None
    [read], x, k = reads, Var("~read", reads[0].sort), Var("~round")
    sites = zip(experiment.sites, experiment.laws, strict=True)
    starts = [
        each.weights for site, each in sites if not site.loops and site.targets[0].name == name_of(read.head)
    ]
    kernels = _tables(square := function(x.sort, x.sort, REAL), integral.filtration, Num(0), ())
    f = abstract([x], replaced(t, read, x))
    if [i.sort for i in read.args] != [REAL, OUTCOMES] or not (starts and kernels) or v in f.free:
        return None
    given = (MASS, abstract([k, v], read.head(k, v)), starts[0], kernels[0], read.args[0], f)
    is_at_rest = place.prove(eq(times(starts[0], kernels[0]), starts[0]), 0)
    if not is_at_rest and recursion(square) not in place.taken:
        return None
    rule = lemma("_chain_at_rest" if is_at_rest else "_chain_by_powers", *given, over=[OUTCOMES, x.sort])
    equal = place.searcher.afresh(partial(place.granted, rule, level=2))
    if equal is None:
        return None
    value = arguments(equal.formula)[1]
    constant = place.granted(lemma("expect_constant", MASS, value))
    same = constant and follows(eq(integral.of(t), integral.of(value)), equal, constant)
    return None if same is None else Stage(value, same)


LATER: tuple[Way, ...] = (multiplied, _shortened, _marginal, _of_a_chain)
