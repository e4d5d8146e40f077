"""What a contraction keeps, its fixed point has. So a comparison between points is shown of its iterates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from fqi_verify.inspection import arguments, head_of, name_of, replaced, word_of
from fqi_verify.kernel import NAT, REAL, App, Num, Term, Theorem, Var, abstract, bind, discharge, generalise
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.analysis import tends_to
from fqi_verify.prover.analysis import bootstrap
from fqi_verify.prover.analysis.recurrences import equations
from fqi_verify.prover.analysis.sequences import is_available, new
from fqi_verify.prover.analysis.values import Valuer, found_fact
from fqi_verify.prover.auto.comparisons.companions import equated
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, assumed, by_premises, clauses, law, relation
from fqi_verify.prover.auto.reductions.strategies import by_induction
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import elements, subterms
from fqi_verify.prover.engine.work import TOP_LEVEL, Trail

FIRST_WORK, WORK = 1000, 4000  # of the usual search before this method, and of the method


def _own_equations(t: App) -> Iterator[Term]:
    """Those of a symbol, at the arguments of t."""
    assert isinstance(t.head, Var)
    for fact in clauses(assumed(symbols.fact(t.head))):
        if word_of(fact.formula) == "eq" and isinstance(left := arguments(fact.formula)[0], App):
            given = zip(left.args, t.args[: guidance.EQUATIONS[t.head.name]], strict=False)
            yield fact.instance({x: value for x, value in given if isinstance(x, Var)}).formula


def _operators(goal: Term, context: Context) -> dict[Term, Term]:
    """Each function that the goal reads at two points, and that an equation gives in terms of itself."""
    found, points = {}, dict[Term, set[Term]]()
    said = [fact.formula for fact in context.clauses if fact.role == "hypothesis" and not fact.premises]
    for t in (t for t in subterms(goal) if isinstance(t.head, Var) and t.sort == REAL):
        own = _own_equations(t) if name_of(t.head) in guidance.EQUATIONS else ()
        for left, right in filter(None, map(equated, (*own, *said))):
            at = [x for x in arguments(left) if x in movable(left) and isinstance(x, Var)]
            f, u = abstract(at, left), Var("~iterate", abstract(at, left).sort)
            is_apt = (
                at
                and head_of(left) is t.head
                and all(x.sort.is_finite for x in at)
                and set(movable(right)) <= set(at)
            )
            if is_apt and arguments(f) == t.args[: -len(at)] and u in (value := replaced(right, f, u)).free:
                found[f] = abstract([Var("~round"), u, *at], value)
                points.setdefault(f, set()).add(t.args[-len(at)])
    return found if any(len(some) > 1 for some in points.values()) else {}


def _has_two_points(goal: Term) -> bool:
    named = elements(goal)
    return len({x.sort for x in named}) < len(named)


def _in_the_end(holds: Term, n: Var, plan: Plan) -> Theorem:
    return bootstrap.together(holds, [], generalise(discharge(plan(), NAT(n)), n))


class Iterates(Valuer):
    """The engine, with that method."""

    def _comparison(self, goal: Term, context: Context, level: int, trail: Trail) -> Plan | None:
        usual = partial(super()._comparison, goal, context, level, trail)
        is_apt = (
            level == TOP_LEVEL and not trail and word_of(goal) in ("le", "eq") and is_available("limit_le")
        )
        if not (is_apt and _has_two_points(goal) and (found := _operators(goal, context))):
            return usual()
        iterated = partial(self._iterated, goal, found, context)
        return (
            self.within(FIRST_WORK, usual) or self.within(min(WORK, self.allowance / 2), iterated) or usual()
        )

    def _iterated(self, goal: Term, operators: dict[Term, Term], context: Context) -> Plan | None:
        n, there, limits = new(REAL, context, goal), goal, []
        for f, rule in operators.items():
            at = [Var(f"~axis{i}", sort) for i, sort in enumerate(f.sort.axes)]
            x = symbols.recursion(f.sort)(abstract(at, Num(0)), rule, n)
            there = replaced(there, f, x)
            limits.append(bind("forall", at, tends_to(abstract([n], x(*at)), f(*at))))
        said, prove = relation(there), self.reducer(2, (by_induction,))
        if said is None or (each := by_induction(there, said, context.assuming(NAT(n)), prove)) is None:
            return None
        for limit in limits:
            if (plan := self.condition(limit, context.extend(equations(limit)), 2)) is None:
                return None
            context = context.extend([found_fact(limit, plan)])
        low, high = (abstract([n], side) for side in arguments(there))
        passed = law(f"limit_{word_of(goal)}", low, high, *arguments(goal))
        known = {passed.premises[-1]: partial(_in_the_end, abstract([n], there), n, each)}
        return by_premises(passed, lambda premise: known.get(premise) or self.condition(premise, context, 2))
