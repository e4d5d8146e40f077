"""Quantifiers over sorts that one value can settle, as further variables of an instance.

One value refutes an `all` in a conclusion, and one meets an `any` in a hypothesis. So an instance that meets
the opened hypotheses and breaks the opened formula does the same for those that were written.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from fqi_verify.inspection import arguments, opened
from fqi_verify.kernel import (
    BOOL,
    NAT,
    REAL,
    TRUE,
    App,
    Sort,
    Term,
    Var,
    abstract,
    conjunction,
    lam,
    substitute,
    temporary,
)
from fqi_verify.language.kinds import OUTCOMES, Kind, Variable, function_of
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.sorts import MAX_SEQUENCE_DEPTH, standing_fact
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.language.translation import marked
from fqi_verify.search.conditions import head
from fqi_verify.search.witness.continuing import continue_sequences

Marks: TypeAlias = Mapping[Var, Variable]
Axes: TypeAlias = tuple[Sort, ...]

_IDENTITY = lam([BOOL], lambda p: p)


def open_quantifiers(
    statement: Statement, formula: Formula, among: Container[str] | None = None, *, continues: bool = True
) -> tuple[Statement, Formula]:
    """The statement with the further variables last, and the formula in terms of them.

    A quantifier stays as it is if its variable is not `among` these names. If it `continues`, a Seq follows
    the recursion that a hypothesis gives it.
    """
    if not statement.is_quantified:
        return statement, formula
    twin, marks = marked(statement.claim, statement.edition)
    twins = {_unmarked(each, marks): each for each in (*twin.assumptions, twin.show, *twin.steps)}
    chosen = _variables(twin, marks, twins.get(formula))
    opener = _Opener(marks, {mark: v for mark, v in chosen.items() if among is None or v.name in among})

    def rewritten(each: Formula, wanted: bool) -> Formula:
        return opener.opened(twins[each], wanted) if each in twins else each

    facts = (standing_fact(variable, statement.bounds) for variable in opener.chosen.values())
    wider = replace(
        statement,
        variables=(*statement.variables, *opener.chosen.values()),
        standing=(*statement.standing, *(fact for fact in facts if fact is not TRUE)),
        assumptions=tuple(rewritten(assumption, True) for assumption in statement.assumptions),
    )
    opened = wider, rewritten(formula, False)
    return continue_sequences(*opened) if continues else opened


def _erased(t: Term, marks: Marks) -> Term:
    return substitute(t, dict.fromkeys(marks, _IDENTITY))


def _unmarked(formula: Formula, marks: Marks) -> Formula:
    return Formula(
        formula.text, *(_erased(t, marks) for t in (formula.holds, formula.defined, formula.plain))
    )


def _variables(twin: Statement, marks: Marks, formula: Formula | None) -> dict[Var, Variable]:
    """The variable for each mark that one value settles, in the hypotheses and in `formula`.

    A witness against one step is tried on the others, so a name has one sort throughout the claim.
    """
    reserved = {"S", "A", *twin.claim.constants, *twin.claim.let, *(v.name for v in twin.variables)}
    sorts: dict[str, Kind] = {}

    def extended(known: Marks, t: Term, wanted: bool) -> dict[Var, Variable]:
        found = dict(known)
        for mark, outer in _sites(t, wanted, (), marks):
            name, kind = marks[mark].name, function_of(*outer, to=marks[mark].sort)
            if (
                mark not in found
                and OUTCOMES not in outer
                and Variable(name, kind).depth <= MAX_SEQUENCE_DEPTH
            ):
                taken = reserved | {variable.name for variable in found.values()}
                while name in taken or sorts.setdefault(name, kind) != kind:
                    name += "'"
                found[mark] = Variable(name, kind)
        return found

    assumed = extended({}, conjunction(each.plain for each in twin.assumptions), True)
    by_formula = {each: extended(assumed, each.plain, False) for each in (twin.show, *twin.steps)}
    return by_formula.get(formula, assumed) if formula else assumed


def _signs(t: App, wanted: bool) -> list[bool]:
    """For a connective, the truth value of each argument that works towards `wanted`. Otherwise []."""
    both = [wanted, wanted]
    return {"not": [not wanted], "implies": [not wanted, wanted], "and": both, "or": both}.get(head(t), [])


def _axis(t: App) -> Sort | None:
    """The sort that `t` quantifies over, if that is a set or a range."""
    is_finite = head(t) == "all_below" or (head(t) == "forall" and t.args[0].sort.axes[0].is_finite)
    return t.args[-1].sort.axes[0] if is_finite else None


def _body(quantifier: Term) -> Term:
    return arguments(opened(quantifier))[0]


def _sites(t: Term, wanted: bool, outer: Axes, marks: Marks) -> Iterator[tuple[Var, Axes]]:
    """The marked quantifiers that need to be false, each with the sorts at all of whose points it must be."""
    if not isinstance(t, App) or t.free.isdisjoint(marks):
        return
    if isinstance(t.head, Var) and t.head in marks and not wanted:
        yield t.head, outer
        body = _body(t.args[0])
        yield from _sites(body(temporary(body.sort.axes[0])), False, outer, marks)
    elif (axis := _axis(t)) is not None:
        yield from _sites(t.args[-1](temporary(axis)), wanted, (*outer, *[axis] * wanted), marks)
    for part, sign in zip(t.args, _signs(t, wanted), strict=False):
        yield from _sites(part, sign, outer, marks)


@dataclass(frozen=True)
class _Opener:
    marks: Marks
    chosen: Marks

    def opened(self, formula: Formula, wanted: bool) -> Formula:
        """Definedness keeps its meaning, since a verdict rests on its being false as well as true."""
        plain = self._within(formula.plain, wanted, (), keeps=False)
        if plain is not formula.plain:
            defined = self._within(formula.defined, True, (), keeps=True)
            formula = Formula(formula.text, conjunction([defined, plain]), defined, plain)
        return _unmarked(formula, self.marks)

    def _within(self, t: Term, wanted: bool, outer: Sequence[Var], keeps: bool) -> Term:
        """A formula that has the truth value `wanted` only if `t` has. If it `keeps`, it is equivalent."""
        if not isinstance(t, App) or t.free.isdisjoint(self.chosen):
            return t
        if isinstance(t.head, Var) and t.head in self.chosen:
            if (value := self._value(t.head, outer)) is None:
                return t
            if wanted:
                return _up_to(t.args[0], value) if keeps else t
            instance = self._within(_body(t.args[0])(value), False, outer, keeps)
            return instance & t if keeps else instance
        if (axis := _axis(t)) is not None:
            x = temporary(axis)
            body = self._within(t.args[-1](x), wanted, [*outer, *[x] * wanted], keeps)
            return t.head(*t.args[:-1], abstract([x], body))
        if signs := _signs(t, wanted):
            return t.head(
                *(self._within(p, sign, outer, keeps) for p, sign in zip(t.args, signs, strict=True))
            )
        return t

    def _value(self, mark: Var, outer: Sequence[Var]) -> Term | None:
        """The chosen variable at the innermost of the points `outer`. Any value at all would be sound."""
        [leaf], [own] = self.chosen[mark].leaves, self.marks[mark].parts
        needed = leaf.indices[: len(leaf.var.sort.axes) - len(own.sort.axes)]
        at = outer[max(len(outer) - len(needed), 0) :]
        if tuple(x.sort for x in at) != needed:
            return None
        return lam(own.sort.axes, lambda *rest: leaf.var(*sorted([*at, *rest], key=lambda x: x.sort != REAL)))


def _up_to(whole: Term, last: Term) -> Term:
    """An `all` over Nat need be defined only as far as its first false element, which may be `last`."""
    if head(whole) != "always":
        return whole
    n, [each] = temporary(REAL), arguments(whole)
    reached = arguments(each(n))[0] if head(each(n)) == "implies" else TRUE
    if head(reached) != "all_below" or arguments(reached)[0] is not n or n in arguments(reached)[1].free:
        return whole
    return (NAT(last) & ~arguments(reached)[1](last) & defs.all_below(last + 1, each)) | whole
