"""The mean of a product over a range, each factor of which has a mean that the past does not affect.

An exponential of a sum and the indicator of an `all` are such products.
"""

from __future__ import annotations

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import EXP, ITE, REAL, App, Num, Term, Var, abstract, eq, generalise, lam
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.meanings.definitions import all_below, indicator
from fqi_verify.language.meanings.symbols import recurse
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.integration import Integral, Stage
from fqi_verify.prover.draws.places import Place, follows, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import added, as_event, product, put
from fqi_verify.prover.draws.sums import as_range_sum, without_deltas
from fqi_verify.prover.tactics import arith, congruence


def _upto(f: Term, n: Term) -> Term:
    return recurse(1, lambda i, so_far: so_far * f(i))(ITE(n >= 0, n, 0))


def _as_product(atom: Term, v: Var, i: Var) -> tuple[Term, Term, Term, Fact] | None:
    """The factors f, their number n, a constant c, and that the term is c times the product."""
    match atom:
        case App(Var("@recurse"), (one, rule, App(head, (_, n, _)))) if one is Num(1) and head is ITE:
            if word_of(step := rule(i, 1)) == "mul":
                f = abstract([i], arguments(step)[1])
                return (f, n, Num(1), follows(eq(atom, atom))) if _upto(f, n) is atom else None
    if (event := as_event(atom)) is not None and (both := all_below.match(event)):
        n, holds = both
        f = abstract([i], indicator(holds(i)))  # the library has a sequence of truths as numbers
        each = eq(f(i) > 0, holds(i))
        around = lam(
            [holds.sort], lambda p: indicator(all_below(n, p)) - _upto(abstract([i], indicator(p(i))), n)
        )
        other = abstract([i], f(i) > 0)
        same = Fact(
            eq(around(other), around(holds)),
            lambda: congruence(around, other, holds, generalise(arith(each), i)),
        )
        return f, n, Num(1), lemma("_indicator_of_all", f, n).hence(eq(atom, _upto(f, n)), same)
    if word_of(atom) == "exp" and (found := as_range_sum(arguments(atom)[0], v, i)):
        n, x, _, rest = found
        return abstract([i], EXP(x)), n, EXP(rest), lemma("_exp_of_a_sum", abstract([i], x), n, rest)
    return None


def multiplied(integral: Integral, t: Term, place: Place) -> Stage | None:
    v = integral.v
    inner, i = place.fresh(REAL)
    for m, c in surface(t).items() if integral.measure is MASS else ():
        random = [atom for atom in m if v in atom.free]
        if len(random) != 1 or (found := _as_product(random[0], v, i)) is None or v in found[1].free:
            continue
        f, n, scale, same = found
        guard, so_far = in_range(i, n), _upto(f, i)
        if (step := _factor(integral, so_far, f(i), inner.assuming(guard))) is None:
            continue
        mean, each = abstract([i], step[0]), for_each(i, guard, step[1].derive)
        rule = lemma("_means_multiply", MASS, abstract([i, v], f(i)), mean, n)
        rest, value = product(c, [atom for atom in m if v not in atom.free]), _upto(mean, n)
        facts = [place.granted(supplied(rule, each)), place.granted(same)]
        if i not in step[0].free:
            facts.append(place.granted(lemma("_product_of_a_constant", step[0], n)))
            value = step[0] ** n
        new = rest * scale * value
        whole = place.granted(lemma("expect_constant", MASS, new))
        if None in facts or whole is None:
            continue
        multiplies, is_product, *power = filter(None, facts)
        old = rest * random[0]
        rewritten = put(old, is_product.hence(eq(random[0], scale * _upto(f, n))))
        scaled = [put(rest * scale * arguments(fact.formula)[0], fact) for fact in (multiplies, *power)]
        equal = follows(eq(integral.of(old), integral.of(new)), integral.pointwise(rewritten), whole, *scaled)
        return integral.changed(t, old, new, equal)
    return None


def _factor(integral: Integral, so_far: Term, last: Term, place: Place) -> tuple[Term, Fact] | None:
    """A number m that is not random, and that so_far * last has m times the mean of so_far."""
    for stage in Integral(integral.filtration, MASS, integral.v).stages(so_far * last, place):
        terms = surface(stage.term).items()
        mean = added([product(c, [atom for atom in m if atom is not so_far]) for m, c in terms])
        if integral.v not in mean.free and all(m.count(so_far) == 1 for m, _ in terms):
            simpler = without_deltas(mean)
            if simpler is mean or (same := place.prove(eq(mean, simpler), 1)) is None:
                return mean, stage.equal
            scaled = put(mean * integral.of(so_far), Fact(eq(mean, simpler), same))
            return simpler, follows(
                eq(integral.of(so_far * last), simpler * integral.of(so_far)), stage.equal, scaled
            )
    return None
