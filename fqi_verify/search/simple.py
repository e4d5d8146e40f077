"""Meeting hypotheses about all naturals with sequences in closed form.

A list that repeats its last element cannot grow, nor fall to 0 without reaching it. And floats see only the
first elements, so a bound that tends to 0 lets through lists that break it later.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from fqi_verify.inspection import subterms, word_of
from fqi_verify.kernel import FALSE, TRUE, App, Lam, Num, Term, Var, abstract, lam, normal, substitute
from fqi_verify.language.kinds import OUTCOMES, Leaf, Number
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.hunting import TooLarge, search
from fqi_verify.search.witness.opening import open_quantifiers

NEVER = Formula("False", FALSE, TRUE, FALSE)  # Whatever meets the hypotheses refutes it.

Profile = Callable[[Term], Term]  # element n of a sequence of numbers, as a multiple of the first

_CONSTANT: tuple[Profile, ...] = (lambda _: Num(0), lambda _: Num(1))
_WHOLE: tuple[Profile, ...] = (*_CONSTANT, lambda n: n + 1)  # a natural multiple of a natural is one
_FALLING: tuple[Profile, ...] = (lambda n: 1 / (n + 1), lambda n: Num(Fraction(1, 2)) ** n)


def simplified(statement: Statement) -> Iterator[Statement]:
    """The statement with sequences of each profile in turn. An instance of one gives an instance of it."""
    listed, continued = (open_quantifiers(statement, NEVER, continues=way)[0] for way in (False, True))
    for profile in (*_WHOLE, *_FALLING):
        for wider in [continued, listed] if continued.continued and profile in _CONSTANT else [continued]:
            if values := _sequences(wider, profile):
                yield _at(wider, values)


def is_met(simple: Statement, effort: float) -> bool:
    """Whether a search finds an instance that meets its hypotheses exactly."""
    with suppress(TooLarge):
        return search(simple, effort=effort, shrinks=False)[0].witness is not None
    return False


def _sequences(statement: Statement, profile: Profile) -> dict[Leaf, Term]:
    """Those that a hypothesis reads at every index. One that cannot have the profile is constant."""
    general = (t for t in subterms(*(f.holds for f in statement.assumptions)) if head(t) == "always")
    read = frozenset().union(*(t.free for t in general)) - dict(statement.continued).keys()
    read = read.difference(*(t.free for t in (statement.experiment.terms if statement.experiment else ())))
    leaves = (leaf for variable in statement.variables for leaf in variable.leaves)
    return {
        leaf: _with_profile(leaf.var, profile if _can_have(leaf, profile) else None)
        for leaf in leaves
        if leaf.depth and leaf.var in read and OUTCOMES not in leaf.var.sort.axes
    }


def _is_whole(leaf: Leaf) -> bool:
    return leaf.end in (Number.NATURAL, Number.INTEGER)


def _can_have(leaf: Leaf, profile: Profile) -> bool:
    return profile in _WHOLE if _is_whole(leaf) else isinstance(leaf.end, Number)


def _with_profile(x: Var, profile: Profile | None) -> Term:
    def element(n: Term, *at: Term) -> Term:
        factor = profile(n) if profile else Num(1)
        return factor if factor is Num(0) else x(0, *at) if factor is Num(1) else x(0, *at) * factor

    return lam(x.sort.axes, element)


def _at(statement: Statement, sequences: dict[Leaf, Term]) -> Statement:
    values = {leaf.var: t for leaf, t in sequences.items()}
    others = {leaf.var: t for leaf, t in sequences.items() if not _is_whole(leaf)}

    def put(t: Term) -> Term:
        return _without_zero_sums(substitute(t, values))

    assumptions = (Formula(f.text, put(f.holds), put(f.defined), put(f.plain)) for f in statement.assumptions)
    return replace(
        statement,
        standing=tuple(substitute(fact, others) for fact in statement.standing),
        assumptions=tuple(assumptions),
        show=NEVER,
        is_quantified=False,  # it is not to be opened again
        continued=(),
    )


@lru_cache(maxsize=1024)
def _without_zero_sums(t: Term) -> Term:
    """Nothing else is known of a sum up to an arbitrary index."""
    if isinstance(t, Lam):
        x = Var(f"#bound{t.height}", t.domain)
        return abstract([x], _without_zero_sums(t(x)))
    if word_of(t) == "range_sum" and normal(t) is Num(0):
        return Num(0)
    return t.head(*map(_without_zero_sums, t.args)) if isinstance(t, App) else t
