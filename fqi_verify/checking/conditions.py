"""Proofs that take cited claims on trust. Each such claim is a hypothesis of the kernel's theorem."""

from collections.abc import Iterable

from fqi_verify.inspection import constituents
from fqi_verify.kernel import (
    KernelError,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    bind,
    specialise,
)
from fqi_verify.kernel.terms import at_sets
from fqi_verify.language import Formula, Statement
from fqi_verify.language.meanings.symbols import fact, is_fact, is_symbol, position


def on_trust(statement: Statement) -> Theorem:
    """The statement, from the hypothesis that it holds for all values of its variables."""
    theorem = assume(_universal(statement))
    for x in _variables(statement):
        theorem = specialise(theorem, x)
    return theorem


def conditions(
    theorem: Theorem, statement: Statement, formula: Formula, cited: Iterable[Statement]
) -> list[Statement] | None:
    """The one test behind every `proved-if`.

    It gives those of `cited` from which the theorem proves the formula, or None if it does not.
    """
    if type(theorem) is not Theorem or theorem.conclusion is not statement.goal(formula):
        return None
    left = {hypothesis for hypothesis in theorem.hypotheses if not is_fact(hypothesis)}
    needed = []
    for each in cited:
        general = _universal(each)
        if instances := {hypothesis for hypothesis in left if _is_instance(hypothesis, general)}:
            needed.append(each)
            left -= instances
    return None if left else needed


def _variables(statement: Statement) -> list[Var]:
    free = statement.goal(statement.show).free
    return sorted((x for x in free if not is_symbol(x)), key=lambda x: (x.name, repr(x.sort)))


def _universal(statement: Statement) -> Term:
    return bind("forall", _variables(statement), statement.goal(statement.show))


def _is_instance(term: Term, general: Term) -> bool:
    """Whether it is `general` at other finite sets. At those, a symbol must still have its meaning."""
    sets: dict[Sort, Sort] = {}
    pending, seen = [(general, term)], set()
    while pending:  # This only proposes the sets.
        if (pair := pending.pop()) not in seen:
            seen.add(pair)
            for ours, theirs in zip(*map(_sorts, pair), strict=False):
                sets.update({ours: theirs} if ours != theirs else {})
            pending += zip(*map(constituents, pair), strict=False)
    try:
        return at_sets(general, sets) is term and (not sets or all(map(_has_meaning, term.free)))
    except (KernelError, LookupError):
        return False


def _has_meaning(symbol: Var) -> bool:
    """The order of a set has no fact: a claim that uses it is stated for every order."""
    return symbol in map(position, symbol.sort.axes[:1]) or is_fact(fact(symbol))


def _sorts(term: Term) -> list[Sort]:
    found = [term.sort, *([term.over] if isinstance(term, Primitive) else [])]
    for sort in found:
        found += sort.parts
    return [sort for sort in found if sort.is_finite]
