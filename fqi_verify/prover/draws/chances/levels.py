"""The exponent of a tail bound, as it is read off the radius or off the probability that is wanted."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice

from fqi_verify.inspection import arguments, replaced, word_of
from fqi_verify.kernel import (
    EXP,
    INVERSE,
    App,
    Term,
    normal,
    polynomial,
)
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.prover.auto.comparisons import quotients
from fqi_verify.prover.auto.reductions.rewording import plainer
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.draws.places import Place
from fqi_verify.prover.draws.rewriting import added, applications, product


def cancelled(t: Term) -> Term:
    """The normal form, in which a factor cancels its inverse, and two equal roots are multiplied.

    A logarithm stays as it was written, since the facts about its argument are in those words.
    """
    logarithms = (u for u in applications(t) if word_of(u) == "log" and not u.loose)
    terms = (quotients.cancelled(product(c, m)) for m, c in polynomial(plainer(t)).items())
    return reduce(lambda simple, u: replaced(simple, normal(u), u), logarithms, normal(added(list(terms))))


def _inverse(t: Term) -> Term:
    [(m, c), *others] = surface(t).items() or [((t,), Fraction(1))]
    return (
        1 / t
        if others
        else product(1 / c, [arguments(a)[0] if word_of(a) == "inverse" else INVERSE(a) for a in m])
    )


def levels(
    exact: Term | None, eps: Term, target: Term, place: Place, is_exact: bool
) -> Iterator[tuple[Term, Term]]:
    """Some levels L, each with exp(-L) as simply as it can be written."""

    def found(word: str, *terms: Term) -> list[App]:
        inside = (u for t in terms for u in reversed(applications(t)))
        return [
            u
            for u in inside
            if word_of(u) == word and not u.loose and not any(x.sort == OUTCOMES for x in u.free)
        ]

    stated = [fact.formula for fact in place.base.known.values() if MASS not in fact.formula.free]
    options: list[tuple[Term, Term]] = [(-u.args[0], u) for u in found("exp", target)]
    logs = found("log", eps)
    if (
        exact is not None
        and logs[1:]
        and all(any(u in m for u in map(normal, logs)) for m in polynomial(cancelled(exact)))
    ):
        is_exact = True  # a sum of logarithms, none of which is the level alone
    options += [(u, _inverse(u.args[0])) for u in found("log", eps) or found("log", *stated)]
    yield from [] if is_exact else islice(dict.fromkeys(options), 4)
    if exact is not None:
        yield (level := cancelled(exact)), EXP(-level)
