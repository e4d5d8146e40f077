"""What is known of each atom from its form alone: a maximum, a root, a power, a fixed point."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from operator import and_

from fqi_verify.kernel import (
    ITE,
    MUL,
    NAT,
    REAL,
    App,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    argmax,
    from_polynomial,
    joined,
    lam,
    normal,
    polynomial,
)
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.optima import floor
from fqi_verify.prover.auto.knowledge.facts import Fact, clauses, compare, law, named, relation
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.products import LENGTHS, Product, expand, hole, movable, moved, summed
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.library import is_proving_a_claim, may_cite
from fqi_verify.prover.tactics import arith, characterised, use
from fqi_verify.prover.theory import automation, optima

MAX_SQUARED = 6  # the terms of a sum whose square is expanded unasked


def is_small(t: Term) -> bool:
    return sum(1 + len(p.indices) for p in expand(t)) <= MAX_SQUARED


def _general(t: Term) -> Term:
    """`t` with the first holes in place of its indices and holes, so that it has one set of laws."""
    renaming: dict[Var, Var] = {}
    for x in movable(t):
        renaming[x] = hole(x.sort, renaming.values())
    return moved(t, renaming)


@cache
def subject(atom: Term) -> Term | None:
    """The term whose laws cover an atom, if it has any."""
    match atom:
        case App(Var() as head, arguments) if head.name in guidance.EQUATIONS:
            return _general(normal(head(*arguments[: guidance.EQUATIONS[head.name]])))
        case App(Primitive("max" | "abs" | "sqrt" | "inverse" | "ite" | "exp" | "log" | "power"), _):
            return _general(atom)
    return None if _rounded(atom) is None and multiplied(atom) is None else _general(atom)


def multiplied(atom: Term) -> Term | None:
    """The sequence of factors, if a recursion is a running product."""
    match atom:
        case App(Var("@recurse"), (first, rule, _)) if first is Num(1) and may_cite("_running_log"):
            f = normal(lam([REAL], lambda i: rule(i, 1)))
            return f if normal(lam([REAL, REAL], lambda i, y: y * f(i))) is normal(rule) else None
    return None


def _rounded(atom: Term) -> Term | None:
    """The x of which an atom is the integer part."""
    match atom:
        case App(Primitive("choose", over), (p,)) if over == REAL:
            match p(n := Var("~whole")):
                case App(Primitive("and"), (App(Primitive("le"), (_, gap)), _)):
                    x = normal(gap + n)
                    return x if n not in x.free and normal(floor(x)) is atom else None
    return None


@cache
def laws(t: Term) -> tuple[Fact, ...]:
    """The laws of a subject, as clauses."""
    return _as_clauses(_laws(t))


def _as_clauses(facts: Iterator[Fact]) -> tuple[Fact, ...]:
    def over_holes(fact: Fact) -> Fact:
        return replace(
            fact, variables=movable(joined(Primitive("and"), [fact.formula, *fact.premises], fact.formula))
        )

    return tuple(clause for fact in facts for clause in clauses(over_holes(fact)))


def _laws(t: Term) -> Iterator[Fact]:
    match t:
        case App(_, (_, _, n)) if (f := multiplied(t)) is not None:
            yield from (law(f"_running_{sign}", f, n) for sign in ("nonnegative", "positive", "at_most_one"))
        case App(Var() as symbol, arguments):
            yield replace(_characterised(symbol, arguments), cost=1.5)
        case App(Primitive("max"), _):
            yield from _maximum(t)
        case App(Primitive("abs"), (x,)):
            yield law(automation.abs_above, x)
            if (factored := _factored(x)) is not None:
                yield replace(law("abs_scale", *factored), cost=1.5)
            if is_small(x):
                yield law(automation.abs_squared, x)
            if movable(x):
                yield replace(law(automation.abs_of_signed, x), cost=3)
        case App(Primitive("sqrt"), (x,)):
            yield from (law(result, x) for result in (named("sqrt_nonnegative"), named("sqrt_squared")))
            yield replace(law("sqrt_positive", x), cost=2)
        case App(Primitive("inverse"), (x,)):
            yield from (law(result, x) for result in (named("inverse_cancels"), named("inverse_positive")))
            yield from (
                law(result, x) for result in (named("inverse_nonnegative"), automation.inverse_negative)
            )
            if movable(x):
                yield replace(law(automation.quotient_by_itself, x), cost=2)
        case App(Primitive("ite"), (condition, _, _)):
            yield law(automation.indicator_values, condition)
            yield replace(law(automation.indicator_of_settled, condition), cost=2)
            match condition:
                case App(Primitive("and" | "or" as name), (p, q)) if not is_proving_a_claim():
                    both = ITE(p, 1, 0) + ITE(q, 1, 0)
                    bound = both - 1 <= t if name == "and" else t <= both
                    yield Fact(bound, partial(arith, bound), role="law")
                case App(Primitive("forall", over), (p,)) if over.is_finite:
                    yield law(optima.indicator_of_all, p, hole(over, movable(t)), sorts=(over,))
            if (test := relation(condition)) is not None:
                yield law(
                    automation.indicator_of_sign if test.kind == ">=" else automation.indicator_of_zero,
                    test.gap,
                )
        case App(Primitive("choose"), _) if (rounded := _rounded(t)) is not None:
            yield law(optima.floor_is_whole, rounded).hence((t <= rounded) & (rounded < t + 1))
        case App(Primitive("exp"), (x,)):
            yield law(automation.exponential_is_positive, x)
        case App(Primitive("log"), (x,)):
            yield from _soft_maximum(x)
            yield from (law(result, x) for result in (named("log_nonnegative"), named("log_positive")))
        case App(Primitive("power"), (x, Num(value) as n)) if value.denominator > 1:
            yield law("real_power_positive", x, n)
        case App(Primitive("power"), (x, n)):
            positive = "power_positive" if is_proving_a_claim() else "real_power_positive"
            results = [named("power_nonnegative"), named(positive), named("power_at_most_one")]
            yield from (law(result, x, n) for result in [*results, automation.power_at_least_one])


def _soft_maximum(t: Term) -> Iterator[Fact]:
    """The logarithm of a sum of exponentials is nearly their largest exponent."""
    match t:
        case App(Primitive("sum", over), (f,)):
            match f(x := Var("~point", over)):
                case App(Primitive("exp"), (exponent,)) if may_cite("log_sum_exp"):
                    fact = law("log_sum_exp", abstract([x], exponent), sorts=((over,),))
                    yield replace(fact, role="structure", cost=1.5)


def _factored(t: Term) -> tuple[Term, Term] | None:
    """(c, x) with t = c * x, where c is the product of the atoms that all terms of t have."""
    p = polynomial(t)
    common = reduce(and_, map(Counter, p))
    if not common or (len(p) == 1 and common.total() == 1):
        return None
    if len(p) == 1:  # keep back the factor that is least likely to have a sign
        common -= Counter([max(common, key=lambda atom: atom.height)])
    rest = {tuple((Counter(m) - common).elements()): c for m, c in p.items()}
    return joined(MUL, list(common.elements()), Num(1)), from_polynomial(rest)


def _characterised(symbol: Var, arguments: tuple[Term, ...]) -> Fact:
    formula = symbols.fact(symbol)
    for argument in arguments:
        assert isinstance(formula, App)
        formula = formula.args[0](argument)
    return Fact(formula, lambda: use(characterised(symbol), *arguments), role="structure")


def _maximum(top: Term) -> Iterator[Fact]:
    """A maximum bounds each value and is one of them. Nested maxima are passed in one step."""
    assert isinstance(top, App)
    [f] = top.args
    over = f.sort.parts[0]
    taken = list(movable(top))
    for x in (hole(over, taken), argmax(f)):
        both = law(automation.maximum_is_attained, f, x, sorts=(over,))
        assert isinstance(both.formula, App)
        fact = replace(both.hence(both.formula.args[not isinstance(x, Var)]), role="structure")
        inner = normal(f(x))
        if isinstance(inner, App) and isinstance(inner.head, Primitive) and inner.head.name == "max":
            deeper = list(_maximum(inner))[not isinstance(x, Var)]
            assert isinstance(deeper.formula, App)
            low, high = deeper.formula.args
            fact = fact.hence(low <= top if isinstance(x, Var) else top <= high, deeper)
        yield fact


def _offset(n: Term) -> int:
    constant = polynomial(n).get((), 0)
    return int(constant) if constant.denominator == 1 else 0


def _predecessors(n: Term) -> list[Term]:
    """The m for which a law that links m to m + 1 brings n nearer to having no constant term."""
    return [n - 1] if _offset(n) > 0 else [n] if _offset(n) < 0 else []


def _links(n: Term) -> list[Term]:
    """The same for a length. One such as H - h counts down, so its own last step is of interest."""
    counts_down = any(m and c < 0 for m, c in polynomial(n).items())
    return _predecessors(n) or [n - 1] * counts_down


@cache
def unfoldings(p: Product) -> tuple[Fact, ...]:
    """The laws that depend on a whole product, or on the very number at which an atom is taken."""
    return tuple(fact for t in _unfoldable(p) for fact in steps_of(t))


def _unfoldable(p: Product) -> Iterator[Term]:
    for atom in p.atoms:
        match atom:
            case App(Primitive("power" | "range_sum"), _):
                yield _general(atom)
            case App(Var("@recurse") as symbol, arguments):
                yield _general(normal(symbol(*arguments[:3])))
    for x in p.indices:
        factors = [atom for atom in p.atoms if x in atom.free]
        if x in LENGTHS or any(_selects(atom, x) is not None for atom in factors):
            yield _general(normal(summed([x], joined(MUL, factors, Num(1)))))


def _selects(atom: Term, x: Var) -> Term | None:
    """The element `at`, if the atom is the indicator of x == at."""
    match atom:
        case App(Primitive("ite"), (App(Primitive("eq"), (a, b)), _, _)) if x.sort != REAL:
            at = b if a is x else a if b is x else x
            return None if x in at.free else at
    return None


@cache
def steps_of(t: Term) -> tuple[Fact, ...]:
    return _as_clauses(replace(fact, cost=fact.cost / 2) for fact in _steps(t))


def _steps(t: Term) -> Iterator[Fact]:
    match t:
        case App(Primitive("power"), (x, n)):
            yield from (law("power_successor", x, m) for m in _predecessors(n))
        case App(Primitive("range_sum"), (n, f)):
            for m in _links(n):
                yield from _convolution_step(f, m)
                yield law("range_sum_successor", f, m)
                yield replace(law("range_sum_first", f, m), cost=3)
            yield from _single_step(n, f)
            if isinstance(n, Num) and n.value <= 0:
                yield law("range_sum_empty", f, n)
            if f(0) is Num(1) and f(1) is Num(1):
                yield law("range_sum_constant", 1, n)
        case App(Var(), (_, following, _)) if (count := _factors(t)) is not None and may_cite(
            "product_successor"
        ):
            f = normal(lam([REAL], lambda i: following(i, 1)))
            yield from (law("product_successor", f, m) for m in _links(count) or [count - 1])
            yield law("product_empty", f, count)
        case App(Var() as symbol, (first, following, n)):
            equations = [
                c for c in clauses(_characterised(symbol, (first, following))) if len(c.variables) < 2
            ]
            if n is Num(0):
                yield equations[1]
            step = next(c for c in equations if c.premises and c.premises[0] is NAT(c.variables[0]))
            yield from (step.instance({step.variables[0]: m}) for m in _links(n))
        case App(Primitive("sum", over), (f,)):
            x = hole(over, movable(t))
            atoms = list(next(iter(polynomial(f(x)))))
            for place, atom in enumerate(atoms):
                if (at := _selects(atom, x)) is not None:
                    rest = abstract([x], joined(MUL, atoms[:place] + atoms[place + 1 :], Num(1)))
                    yield law(automation.single_term, rest, at, sorts=(over,))


def _single_step(n: Term, f: Term) -> Iterator[Fact]:
    """A sum over a range in which an indicator picks one term."""
    i = Var("~index")
    for atoms in polynomial(f(i)) if may_cite("range_sum_single") else ():
        for place, atom in enumerate(atoms):
            match atom:
                case App(Primitive("ite"), (App(Primitive("eq"), (_, gap)), _, _)) if gap.sort == REAL:
                    slope = polynomial(gap).get((i,))
                    if slope and i not in (at := normal(i - gap / slope)).free:
                        rest = abstract([i], joined(MUL, atoms[:place] + atoms[place + 1 :], Num(1)))
                        yield law("range_sum_single", rest, n, at)


def _convolution_step(f: Term, m: Term) -> Iterator[Fact]:
    """A sum of m + 1 terms, of which each has one factor x more than the next, by that of m terms."""
    i = Var("~index")
    for atoms in polynomial(f(i)) if may_cite("_convolution_successor") else ():
        for place, atom in enumerate(atoms):
            match atom:
                case App(Primitive("power"), (x, n)) if i not in x.free and normal(n + i - m) in (
                    Num(0),
                    Num(1),
                ):
                    rest = abstract([i], joined(MUL, atoms[:place] + atoms[place + 1 :], Num(1)))
                    yield law("_convolution_successor", x, rest, m, normal(n + i - m))


def _factors(t: Term) -> Term | None:
    """How many factors a recursion has, if it is a product over a range that may be empty."""
    match t:
        case App(symbol, (first, following, n)) if first is Num(1):
            tests = (
                atom.args[0]
                for m in polynomial(n)
                for atom in m
                if isinstance(atom, App) and atom.head is ITE
            )
            for said in filter(None, map(relation, tests)):
                rule = lam([REAL, REAL], lambda i, y: y * following(i, 1))
                if normal(symbol(1, rule, ITE(said.gap >= 0, said.gap, 0))) is t:
                    return said.gap
    return None


@cache
def single_terms(p: Product) -> tuple[Fact, ...]:
    """A sum of non-negative terms is at least each of them."""
    if not p.indices or any(x in LENGTHS for x in p.indices):
        return ()
    inner = [atom for atom in p.atoms if not atom.free.isdisjoint(p.indices)]
    f = abstract(p.indices, joined(MUL, inner, Num(1)))
    at: list[Var] = []
    for x in p.indices:
        at.append(hole(x.sort, [*movable(f), *at]))
    fact = law("term_le_sum", f, *at, sorts=(f.sort.axes,))
    return _as_clauses(iter([replace(fact, cost=2.5 if inner else 1, role="single" if inner else "law")]))


@cache
def square_law(base: Term) -> tuple[Fact, ...]:
    """The square of a sum is not negative, which its expansion does not show."""
    if not 1 < len(expand(base := _general(normal(base)))) <= MAX_SQUARED:
        return ()
    return _as_clauses(iter([law("square_nonnegative", base)]))


def unrounded(fact: Fact) -> Iterator[Fact]:
    """A bound by an integer part is one by the number itself: k >= ceil(x) gives k >= x."""
    is_plain = fact.role == "hypothesis" and not fact.variables and not bulky(fact.formula)
    if is_plain and (said := relation(fact.formula)) is not None and said.kind in (">=", ">"):
        for m, c in polynomial(said.gap).items():
            if c > 0 and len(m) == 1 and (x := _rounded(m[0])) is not None:
                yield fact.hence(
                    compare(said.kind, normal(said.gap + c * (x - m[0]))), law(optima.floor_is_whole, x)
                )
