"""Using a hypothesis by its logical form, where no instance of it meets a term of the goal."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, product

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    NAT,
    OR,
    REAL,
    TRUE,
    App,
    Defined,
    Num,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    bind,
    conjunction,
    from_polynomial,
    normal,
    operands,
    polynomial,
    substitute,
)
from fqi_verify.language.meanings.optima import is_upper_bound
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Plan,
    Relation,
    by_premises,
    is_comparison,
    law,
    negation,
    relation,
    together,
)
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule, eigenvariable
from fqi_verify.prover.auto.reductions.unrolling import reads
from fqi_verify.prover.auto.terms.products import digest, hole, movable
from fqi_verify.prover.auto.terms.words import bulky, elements, subterms, word
from fqi_verify.prover.library import is_proving_a_claim, may_cite
from fqi_verify.prover.tactics import arith, obtain, use

MAX_INSTANCES = 2
MAX_BACK = 3  # the numerals up to one of a goal at which a hypothesis is read
GLANCE = 20_000  # of arithmetic

_CURVED = ("sqrt", "log", "exp")


def _about(goal: Term, context: Context) -> Iterator[Fact]:
    return (f for f in context.clauses if f.role == "hypothesis" and not f.formula.free.isdisjoint(goal.free))


def _at_hand(fact: Fact, goal: Term, kept: tuple[Var, ...] = ()) -> Iterator[Fact]:
    """A fact at the elements and the indices that a goal names, but for the variables that are kept."""
    named = dict.fromkeys([*elements(goal), *(t.args[0] for t in reads(goal))])
    variables = [x for x in fact.variables if x not in kept]
    options = ([t for t in named if t.sort == x.sort] for x in variables)
    for values in islice(product(*options), MAX_INSTANCES):
        yield fact.instance(dict(zip(variables, values, strict=True)), kept)


def by_alternatives(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Take in turn each side of an `or` between properties. Arithmetic does so for one between numbers."""
    wholes = (fact for fact in _about(goal, context) if word_of(fact.formula) == "or")
    for fact in (each for whole in wholes for each in _at_hand(whole, goal)):
        parts = operands(OR, fact.formula)
        is_open = not (all(map(is_comparison, parts)) or any(map(context.states, parts)))
        if is_open and (either := by_premises(fact, partial(prove, context=context, briefly=True))):
            each = prove(conjunction(part >> goal for part in parts), context)
            return each and partial(together, goal, either, each)
    return None


def contraposed(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """If the goal failed, a property would hold that a hypothesis denies."""
    for fact in context.known.values():
        match fact.formula:
            case App(Primitive("not"), (App(Defined(), _) as holds,)) if fact.role == "hypothesis":
                if (plan := prove(negation(goal) >> holds, context)) is not None:
                    return partial(together, goal, plan, partial(fact.at, {}))
    return None


def by_contraposition(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """The failure of a strict comparison is a bound, which says more than the denial of a property."""
    return contraposed(goal, context, prove) if said.kind in (">", "!=") else None


def denied(fact: Fact) -> Term | None:
    """What a fact denies of every value of a sort."""
    match fact.formula:
        case App(Primitive("not"), (App(Primitive("forall"), (p,)),)):
            return p
    return None


def is_vague(existence: Fact) -> bool:
    """That an optimum is attained says little of where."""
    return any(map(is_upper_bound.match, subterms(existence.formula)))


def by_witness(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """Name the number or the function that a hypothesis says there is. An element has a name already."""
    outright = (fact for fact in context.clauses if not fact.variables and not fact.premises)
    for fact in chain(outright, _existences(goal, context, prove)):
        if (p := denied(fact)) is not None and not (p.sort.parts[0].is_finite or is_vague(fact)):
            x = eigenvariable(p.sort.parts[0], goal, context)
            if (plan := prove(bind("forall", [x], ~p(x) >> goal), context)) is not None:
                return partial(_obtained, fact, goal, plan)
    return None


def _existences(goal: Term, context: Context, prove: Reducer) -> Iterator[Fact]:
    """What a hypothesis says there is for every element, at those of a goal."""
    for whole in () if is_proving_a_claim() else _about(goal, context):
        p = denied(whole) if whole.variables and all(x.sort.is_finite for x in whole.variables) else None
        for fact in _at_hand(whole, goal) if p is not None and not p.sort.parts[0].is_finite else ():
            if plan := by_premises(fact, partial(prove, context=context, briefly=True)):
                yield Fact(fact.formula, plan)


def _at_numerals(whole: Fact, goal: Term) -> Iterator[Fact]:
    """A comparison with a root or the like of its index, at the goal's numerals and those just before."""
    indices = [x for x in whole.variables if NAT(x) in whole.premises]
    if len(indices) == 1 and is_comparison(whole.formula) and not bulky(whole.formula):
        [k], others = indices, tuple(x for x in whole.variables if x not in indices)
        curved = (t for t in subterms(whole.formula) if word_of(t) in _CURVED and k in t.free)
        if any(is_scalar(substitute(t, {k: Num(0)})) for t in curved):
            numerals = (t.args[0] for t in reads(goal) if isinstance(t.args[0], Num))
            for n in dict.fromkeys(normal(n - back) for n in numerals for back in range(MAX_BACK)):
                yield from _at_hand(whole.instance({k: n}, others), goal)


def by_numerals(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """The laws of sqrt(2 ** k) for every k do not meet sqrt(1), so such a hypothesis is read at 0 first."""
    facts = []
    for fact in (each for whole in _about(goal, context) for each in _at_numerals(whole, goal)):
        if plan := by_premises(fact, partial(prove, context=context, briefly=True)):
            facts.append(Fact(normal(fact.formula), plan))
    return prove(goal, context.extend(facts)) if facts else None


def _obtained(existence: Fact, goal: Term, plan: Plan) -> Theorem:
    return obtain(existence.theorem, goal, partial(use, plan()))


def universals(goal: Term, context: Context) -> Iterator[tuple[Fact, Term]]:
    """Each hypothesis about all functions or all reals, with what it says of one."""
    for fact in (fact for fact in _about(goal, context) if not fact.variables and not fact.premises):
        match fact.formula:
            case App(Primitive("forall", over), (p,)) if not (over.is_finite or bulky(p)):
                x = eigenvariable(over, goal, context)
                if over != REAL or NAT(x) not in subterms(p(x)):
                    yield fact, p


def by_named_values(goal: Term, context: Context, prove: Reducer) -> Plan | None:
    """What holds of all functions of a sort holds of each that the claim names, or the goal."""
    variables = sorted((x for x in goal.free | context.fixed if not is_symbol(x)), key=digest)
    words = (w for t, depth in subterms(goal).items() if depth < 2 and (w := word(t)) is not None)
    named = [x for x in dict.fromkeys([*variables, *words]) if x.sort.parts and not movable(x)]
    facts = [
        Fact(p(x), partial(fact.specialised, x))
        for fact, p in universals(goal, context)
        for x in named
        if x.sort == p.sort.parts[0] and x not in p.free
    ]
    return prove(goal, context.extend(facts)) if facts else None


def by_best_value(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """It is enough that there is a value at which a hypothesis gives the goal, and one can be guessed."""
    for fact, p in islice(universals(goal, context), MAX_INSTANCES):
        x = eigenvariable(p.sort.parts[0], goal, context)
        guard, holds = arguments(p(x)) if word_of(p(x)) == "implies" else (TRUE, p(x))
        if (plan := prove(~bind("forall", [x], ~(guard & (holds >> goal))), context)) is not None:
            return partial(_at_best, fact, goal, plan)
    return None


def _at_best(fact: Fact, goal: Term, existence: Plan) -> Theorem:
    return obtain(existence(), goal, lambda x, gives: arith(goal, gives, fact.specialised(x)))


def by_limit(goal: Term, said: Relation, context: Context, prove: Reducer) -> Plan | None:
    """A bound holds without a slack that it has for every n, or every eps > 0, and that tends to 0."""
    for whole in _about(goal, context) if said.kind in (">=", "==") and may_cite("limit_le") else ():
        numbers = tuple(x for x in whole.variables if x.sort == REAL)
        if len(numbers) == 1 and is_comparison(whole.formula) and not bulky(whole.formula):
            for fact in _at_hand(whole, goal, numbers):
                if (plan := _without_slack(fact, goal, context, prove)) is not None:
                    return plan
    return None


def _without_slack(fact: Fact, goal: Term, context: Context, prove: Reducer) -> Plan | None:
    [x], bound = fact.variables, relation(fact.formula)
    if bound is None or bound.kind not in (">=", ">"):
        return None
    terms = polynomial(bound.gap).items()
    rest = from_polynomial({m: c for m, c in terms if all(x not in atom.free for atom in m)})
    if not rest.free or find(goal, (rest >= 0,), False, GLANCE) is None:
        return None
    n = hole(REAL, ())
    at = {x: n if NAT(x) in fact.premises else 1 / (n + 1)}
    rule = law("limit_le", abstract([n], Num(0)), abstract([n], substitute(bound.gap, at)), 0, rest)
    limit = by_rule(rule, context.extend([fact.instance(at, (n,))]), prove)
    return limit and partial(together, goal, limit)
