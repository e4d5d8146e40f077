"""Reading a term as one sum over a range, and writing a sum over a set as such a sum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    RANGE_SUM,
    REAL,
    App,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    abstract,
    eq,
    function,
    generalise,
    lam,
    substitute,
    unused,
)
from fqi_verify.language.denoting.experiment import Experiment
from fqi_verify.language.meanings.definitions import indicator, size
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.words import opened
from fqi_verify.prover.draws.places import Place, follows, lemma
from fqi_verify.prover.draws.ranks import nth, of_order
from fqi_verify.prover.draws.rewriting import (
    added,
    applications,
    as_event,
    as_sum,
    product,
    put,
    summed,
    tidied,
)
from fqi_verify.prover.tactics import congruence


def as_range_sum(t: Term, v: Var, i: Var) -> tuple[Term, Term, Term, Term] | None:
    """The length, term i as written and simplified, and the rest, if only one range makes t random."""
    length, written, simple, rest = None, [], [], []
    found: tuple[Term, Term, Term, Term] | None
    for m, c in surface(t).items():
        random = [atom for atom in m if v in atom.free]
        factor = product(c, [atom for atom in m if v not in atom.free])
        if not random:
            rest.append(factor)
            continue
        total = as_sum(random[0])
        if random[1:]:
            return None
        if total and total[1] is not None:
            found = total[1], total[2](i), total[2](i), Num(0)
        elif total:
            y = Var(f"~term{random[0].height}", total[0])
            if (inner := as_range_sum(total[2](y), v, i)) is None:
                return None
            each, simpler, left = (summed(None, abstract([y], part)) for part in inner[1:])
            found = inner[0], each, without_deltas(simpler), left if inner[3] is not Num(0) else Num(0)
        elif word_of(random[0]) == "ite" and v not in arguments(random[0])[0].free:
            test, yes, no = arguments(random[0])
            if (found := as_range_sum(no + indicator(test) * (yes - no), v, i)) is None:
                return None
        elif (body := opened(random[0])) is None or (found := as_range_sum(body, v, i)) is None:
            return None
        if length is not None and not is_same(length, found[0]):
            return None
        length = found[0]
        written.append(factor * found[1])
        simple.append(factor * found[2])
        rest += [factor * found[3]] * (found[3] is not Num(0))
    return None if length is None else (length, added(written), added(simple), added(rest))


def without_deltas(t: Term) -> Term:
    """With the one term of each sum that an indicator of equality leaves."""
    parts, is_changed = [], False
    for m, c in surface(t).items():
        atoms = list(m)
        for n, total in (
            (n, total) for n, atom in enumerate(m) if (total := as_sum(atom)) and total[1] is None
        ):
            y = Var(f"~term{m[n].height}", total[0])
            terms = [_at_its_point(d, each, y) for each, d in surface(total[2](y)).items()]
            if None not in terms:
                atoms[n], is_changed = added([term for term in terms if term is not None]), True
        parts.append(product(c, atoms))
    return added(parts) if is_changed else t


def _point_of(atoms: Sequence[Term], y: Var) -> tuple[Term, list[Term]] | None:
    """The value that an indicator among some factors gives to y, and the other factors."""
    for atom in atoms:
        event = as_event(atom)
        if event is not None and word_of(event) == "eq" and y in arguments(event):
            [at] = [side for side in arguments(event) if side is not y] or [y]
            if y not in at.free:
                return at, [other for other in atoms if other is not atom]
    return None


def _at_its_point(c: Fraction, atoms: Sequence[Term], y: Var) -> Term | None:
    found = _point_of(atoms, y)
    return None if found is None else substitute(product(c, found[1]), {y: found[0]})


def counted(whole: Term, place: Place) -> Fact | None:
    """The value of a sum of constants, over the rounds of a range, their pairs, or one of them."""
    (n, f), i = arguments(whole), place.fresh(REAL)[1]
    each, pair, picked = [], [], []
    for m, c in surface(f(i)).items():
        fixed, moving = product(c, [a for a in m if i not in a.free]), [a for a in m if i in a.free]
        if not moving:
            each.append(fixed)
            continue
        if (point := _point_of(m, i)) is not None:
            rule = lemma("_range_sum_delta", abstract([i], product(c, point[1])), n, point[0])
            picked.append(place.granted(rule, level=0))
            continue
        length, g = arguments(moving[0]) if word_of(moving[0]) == "range_sum" else (n, f)
        if moving[1:] or length is not i or i in g(i).free:
            return None
        pair.append(fixed * g(i))
    counts = [
        (added(each), lemma("range_sum_constant", 1, n)),
        (added(pair), lemma("_pairs_of_rounds", n)),
    ]
    known = [(c, place.granted(rule, level=0)) for c, rule in counts if c is not Num(0)]
    facts = [put(c * arguments(fact.formula)[0], fact) for c, fact in known if fact]
    if len(facts) < len(known) or None in picked:
        return None
    singles = list(filter(None, picked))
    value = added(
        [added(each) * n, added(pair) * (n * n - n) / 2, *(arguments(fact.formula)[1] for fact in singles)]
    )
    return follows(eq(whole, tidied(value)), *facts, *singles)


def summed_loops(goal: Term, experiment: Experiment) -> Iterator[Sort]:
    """The sets over which the goal adds up draws, if no range orders those."""
    for site in experiment.sites:
        if site.loops and all(loop.high is None for loop in site.loops):
            K, names = site.loops[0].x.sort, [experiment.drawn[target.name] for target in site.targets]
            k = Var("~term", K)
            sums = (u.args[0] for u in applications(goal) if u.head is Primitive("sum", K))
            bodies = (f.body if isinstance(f, Lam) else f(k) for f in sums)
            reads = (u for t in bodies for u in applications(t) if u.head in names)
            if any(i.loose for u in reads for i in u.args if i.sort == K):
                yield K


def by_ranks(t: Term, K: Sort) -> Fact:
    """That a term keeps its value when each sum over the set runs over the ranks. The size stays."""
    total, f = Var("~total", Primitive("sum", K).sort), Var("~terms", function(K, REAL))

    def hollowed(u: Term) -> Term:
        if isinstance(u, Lam):
            x = unused(u.domain, u.free, "~bound")
            return abstract([x], hollowed(u(x)))
        if not isinstance(u, App) or u is size(K):
            return u
        return (total if u.head is Primitive("sum", K) else u.head)(*map(hollowed, u.args))

    around = abstract([total], hollowed(t))
    old = abstract([f], Primitive("sum", K)(f))
    new = abstract([f], RANGE_SUM(size(K), lam([REAL], lambda i: f(nth(K, i)))))
    same = of_order("sum_by_ranks", K, f)
    return Fact(eq(t, around(new)), lambda: congruence(around, old, new, generalise(same.theorem, f)))
