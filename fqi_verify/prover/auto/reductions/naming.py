"""Calling a norm a number, where it is a coefficient. Then it is sampled and cleared as any parameter is."""

from collections.abc import Iterator

from fqi_verify.inspection import name_of, replaced
from fqi_verify.kernel import App, Term, Var, conjunction, eq, substitute
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, is_comparison
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import bulky, subterms
from fqi_verify.prover.tactics import for_all, use

MAX_NAMED = 3


def _is_size(t: Term) -> bool:
    is_word = isinstance(t, App) and name_of(t.head) in (*guidance.SIZES, "max")
    return is_word and not t.sort.parts and not movable(t) and not is_scalar(t)


def _coefficients(formula: Term) -> Iterator[Term]:
    """The sizes that multiply what is no parameter, or that stand in a logarithm, a power or a divisor."""
    for t in (t for t, depth in subterms(formula).items() if not depth):
        if name_of(t.head) in ("log", "power", "inverse", "sqrt"):
            yield from (x for m in surface(t.args[0]) for x in m if _is_size(x))
        elif name_of(t.head) == "mul":
            for m in surface(t):
                sizes = sorted(filter(_is_size, m), key=digest)
                yield from sizes if sum(not is_scalar(x) for x in m) > 1 else ()


def by_parameters(goal: Term, context: Context, prove: Reducer, aliases: dict[Var, Term]) -> Plan | None:
    """`aliases` is told what the new variables stand for."""
    given = [fact.formula for fact in context.stated if fact.role == "hypothesis" and not bulky(fact.formula)]
    found = (x for t in (goal, *filter(is_comparison, given)) for x in _coefficients(t))
    sizes = sorted(set(found), key=lambda t: (-t.height, digest(t)))
    if not 0 < len(sizes) <= MAX_NAMED or bulky(goal):
        return None
    if not any(t in subterms(formula) for t in sizes for formula in given):
        return None  # nothing is assumed of them, so a sample would say nothing
    names = [Var(f"~size{t.digest:x}") for t in sizes]

    def renamed(formula: Term) -> Term:
        for x, t in zip(names, sizes, strict=True):
            formula = replaced(formula, t, x)
        return formula

    signs = [t >= 0 for t in sizes if prove(t >= 0, context)]
    known = [renamed(t) for t in (*given, *signs) if renamed(t) is not t]
    premise = conjunction([*(eq(x, t) for x, t in zip(names, sizes, strict=True)), *known])
    aliases |= {x: substitute(t, aliases) for x, t in zip(names, sizes, strict=True)}
    general = prove(premise >> renamed(goal), context)
    holds = general and prove(substitute(premise, dict(zip(names, sizes, strict=True))), context)
    return general and holds and (lambda: use(for_all(names, general()), *sizes, holds()))
