"""Cases on whether an element is the one that a hypothesis leaves out."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from fqi_verify.kernel import App, Primitive, Term, Theorem, Var, abstract, eq
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Plan, Relation
from fqi_verify.prover.auto.reductions.strategies import Reducer, arbitrary
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.tactics import arith, suppose, transport


def by_exception(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    for e, x in product(islice(_exceptions(context), 1), arbitrary(goal, context)):
        if x.sort == e.sort and (there := prove((p := abstract([x], goal))(e), context)):
            others = prove(~eq(x, e) >> goal, context)
            return others and partial(_excepted, p, e, x, there, others)
    return None


def _exceptions(context: Context) -> Iterator[Term]:
    for fact in (fact for fact in context.clauses if fact.role == "hypothesis"):
        for premise in fact.premises:
            match premise:
                case App(Primitive("not"), (App(Primitive("eq", over), sides),)) if over.is_finite:
                    yield from (e for e, x in (sides, sides[::-1]) if x in fact.variables and not movable(e))


def _excepted(p: Term, e: Term, x: Var, there: Plan, others: Plan) -> Theorem:
    same = suppose(eq(e, x), lambda equal: transport(p, e, x, equal, there()))
    return arith(p(x), same, others())
