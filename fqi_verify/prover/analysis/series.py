"""Limits in which n itself grows: reciprocals, subsequences, bounded factors and series."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from fqi_verify.inspection import arguments, name_of, replaced, word_of
from fqi_verify.kernel import (
    ADD,
    INVERSE,
    LOG,
    MUL,
    NAT,
    RANGE_SUM,
    REAL,
    App,
    Defined,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    bind,
    joined,
    operands,
    substitute,
)
from fqi_verify.language.meanings import analysis
from fqi_verify.prover.analysis.bootstrap import bounded_increasing, rises_below
from fqi_verify.prover.analysis.sequences import Found, is_available, new
from fqi_verify.prover.analysis.tendencies import Tendencies
from fqi_verify.prover.auto.knowledge.facts import Fact, by_premises, is_comparison, law
from fqi_verify.prover.auto.reductions.unrolling import definitions, recursions
from fqi_verify.prover.auto.terms.likeness import is_same, line
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import opened, subterms
from fqi_verify.prover.tactics import use

_ONE = Num(1)


def _product(factors: list[Term]) -> Term:
    return joined(MUL, factors, _ONE)


class Limits(Tendencies):
    """Adds the rules that only a limit has."""

    def _by_structure(self, x: Term, t: Term, n: Var) -> Found | None:
        if self.scale is not None:
            return super()._by_structure(x, t, n)
        if (terms := analysis.summed(x)) is not None:
            return self._series(terms, n)
        found = self._root(t, n) or self._quotient(t, n) or super()._by_structure(x, t, n)
        return found or self._otherwise(t, n) or self._dominated(x, t, n)

    def _root(self, t: Term, n: Var) -> Found | None:
        """A root over a linear function is the root of a quotient."""
        factors = operands(MUL, t)
        match [f for f in factors if n in f.free]:
            case [App(Primitive("sqrt"), (a,)) as root, App(Primitive("inverse"), (b,)) as below] if line(
                b, n
            ):
                if t is root * below:
                    return self.by("root_quotient", abstract([n], a), abstract([n], b))
                rest = _product([f for f in factors if n not in f.free])
                return self.by("product", abstract([n], rest), abstract([n], root * below))
        return None

    def _dominated(self, x: Term, t: Term, n: Var) -> Found | None:
        """It tends to 0 if it does so with a sequence of the claim replaced by its bound."""
        for low, high, k in self._sides() if self.guesses else ():
            own = substitute(low.args[0] if word_of(low) == "abs" and isinstance(low, App) else low, {k: n})
            is_read = isinstance(own, App) and isinstance(own.head, Var) and own.args == (n,) and own is not t
            if is_read and own in subterms(t) and own.free - {n} - high.free:
                bound = abstract([n], replaced(t, own, substitute(high, {k: n})))
                if self.of(bound) is not None:
                    found = self.by_result("squeeze", x, Num(0), bound)
                    return found and Found((Num(0),), found.plan)
        return None

    def _quotient(self, t: Term, n: Var) -> Found | None:
        """A linear function, or its logarithm, over another. A longer product gives up one such pair."""
        factors = [part for factor in operands(MUL, t) for part in _spread(factor, n)]
        inverses = (f for f in factors if isinstance(f, App) and f.head is INVERSE and n in f.free)
        if (below := next((f for f in inverses if line(f.args[0], n)), None)) is None:
            return None
        inner = {f: f.args[0] if isinstance(f, App) and f.head is LOG else f for f in factors if n in f.free}
        above = next((f for f in inner if f is not below and line(inner[f], n)), _ONE)
        rest = list(factors)
        for factor in (below, above)[: 1 + (above is not _ONE)]:
            rest.remove(factor)
        if rest:
            return self.by("product", abstract([n], above * below), abstract([n], _product(rest)))
        parts = (*(line(inner.get(above, above), n) or ()), *(line(below.args[0], n) or ()))
        return self.by("log_quotient" if word_of(above) == "log" else "linear_quotient", *parts)

    def _otherwise(self, t: Term, n: Var) -> Found | None:
        match t:
            case App(Primitive("add"), parts) if self.guesses and any(n not in part.free for part in parts):
                # A sequence is mostly compared with its limit.
                moving, fixed = sorted(parts, key=lambda part: n not in part.free)
                x, target = (_minus(moving), fixed) if _is_negated(moving) else (moving, _minus(fixed))
                if (found := self.towards(abstract([n], x), target)) is None:
                    return None
                self.context.memo["tendency", abstract([n], x), None, True] = found
                self.context.memo.pop(("tendency", abstract([n], -x), None, True), None)
                return self.by("sum", *(abstract([n], part) for part in parts))
            case App(Primitive("mul"), (a, b)):
                for small, other in ((a, b), (b, a)):
                    if n in small.free and self.of(abstract([n], small)) is not None:
                        bounded = abstract([n], other)
                        return self.by("small_product", abstract([n], small), bounded, self._bound(bounded))
            case App(head, arguments) if len(moving_ones := [x for x in arguments if n in x.free]) == 1:
                [index] = moving_ones
                is_indexed = isinstance(head, Var) or word_of(t) in ("power", "range_sum")
                if is_indexed and index.sort == REAL and index is not n and (growth := line(index, n)):
                    whole = abstract([n], head(*(n if x is index else x for x in arguments)))
                    return self.by("subsequence", whole, abstract([n], index), -growth[1])
                if isinstance(head, Var) and index is n:
                    return self._of_sequence(t, n)
        return None

    def _of_sequence(self, t: App, n: Var) -> Found | None:
        """By the formula that a hypothesis gives its terms, or by a rule that names its limit."""
        x = abstract([n], t)
        for _, left, right in definitions(t.head, self.context):
            names = [y for y in left.args if isinstance(y, Var)]
            if len(names) == len(t.args) and t.head not in right.free and set(movable(right)) <= set(names):
                return self.by_result("limit_congruence", x, abstract([n], abstract(names, right)(*t.args)))
        return self.by_matching(x, is_unnamed=True) if self.guesses or recursions(t) else None

    def towards(self, x: Term, target: Term) -> Found | None:
        """That x tends to a given number: by a rule for any sequence, or by a bound that is at hand."""
        if (key := ("towards", x, target)) not in self.context.memo:
            self.context.memo[key] = None
            squeezed = (self.by_result("squeeze", x, target, bound) for bound in self._null_bounds())
            found = next(filter(None, squeezed), None) or self.by_matching(x, target)
            if not found and target is Num(0) and self._is_squared(x):
                found = self.by_result("vanishes_with_its_square", x)
            for rate in () if found else self._rates(x):
                found = found or self.by_matching(x, target, rate)
            self.context.memo[key] = self.restated(x, found and Found((target,), found.plan))
        result: Found | None = self.context.memo[key]
        return result

    def _is_squared(self, x: Term) -> bool:
        """Whether a fact says what the square of x tends to."""
        n, facts = new(REAL, self.context, x), self.context.known.values()
        said = (arguments(fact.formula)[0] for fact in facts if word_of(fact.formula) == "tends_to")
        return any(is_same(y, abstract([n], x(n) ** 2)) for y in said)

    def _rates(self, x: Term) -> list[Var]:
        """Guesses at the factor by which x contracts: the numbers at hand that are below 1."""
        numbers = (
            y for y in x.free | self.context.fixed if y.sort == REAL and y not in self.context.naturals
        )
        at_hand = (
            y for y in sorted(numbers, key=lambda y: y.name) if self.host.condition(y < 1, self.context, 0)
        )
        return list(at_hand)[:3]

    def monotone(self, x: Term, bound: Term | None = None) -> Found | None:
        """That x converges, as in the end it rises and is bounded, or falls and is."""
        top = self._bound(x) if bound is None else bound
        if plan := self.host.condition(analysis.eventually(rises_below(x, top)), self.context, 2):
            return Found((analysis.limit(x),), lambda: use(bounded_increasing(), x, top, plan()))
        return self.by_result("decreasing_converges", x, -top if bound is None else bound)

    def tail_bounds(self, terms: Term, lengths: Iterable[Term]) -> Iterator[Fact]:
        """What bounds on its terms say of a discounted series, less the first so many of them."""
        n = new(REAL, self.context, terms)
        match terms(n):
            case App(Primitive("mul"), (App(Primitive("power"), (ratio, index)), rest)) if index is n:
                x = abstract([n], rest)
                ends = [Num(0), *self._sizes(x)]
                for b in dict.fromkeys([*ends, *(-end for end in ends)]):
                    for name, holds in (("discounted_tail_le", rest <= b), ("le_discounted_tail", b <= rest)):
                        if is_available(name) and self.host.condition(NAT(n) >> holds, self.context, 0):
                            for k in lengths:
                                rule = law(name, x, k, b, ratio)
                                if plan := by_premises(rule, lambda q: self.host.condition(q, self.context)):
                                    yield Fact(rule.formula, plan, cost=0.5)

    def _sides(self) -> Iterator[tuple[Term, Term, Var]]:
        """The comparisons that the context has for every natural number, with that variable."""
        for fact in self.context.clauses:
            formula, naturals = (
                fact.formula,
                [x for x in fact.variables if x.sort == REAL and NAT(x) in fact.premises],
            )
            if word_of(formula) == "eventually" and isinstance(formula, App):
                naturals = [new(REAL, self.context, formula)]
                formula = formula.args[0](naturals[0])
            for part in operands(Primitive("and"), formula) if len(naturals) == 1 else ():
                while word_of(part) == "forall" and isinstance(part, App):
                    part = part.args[0](Var("?any", part.args[0].sort.parts[0]))
                if word_of(part) in ("le", "lt") and isinstance(part, App) and is_comparison(part):
                    yield part.args[0], part.args[1], naturals[0]

    def _null_bounds(self) -> Iterator[Term]:
        for bound in dict.fromkeys(abstract([k], high) for _, high, k in self._sides() if k in high.free):
            if not any(x.name[0] == "?" for x in bound.free) and self.of(bound) is not None:
                yield bound

    def _bound(self, x: Term) -> Term:
        """A guess at a bound on |x| for large n."""
        if (found := self.of(x)) is not None:
            return abs(found.values[0]) + 1
        return joined(ADD, [_ONE, *map(abs, self._sizes(x))], _ONE)

    def _sizes(self, x: Term) -> list[Term]:
        """The numbers with which the context compares something like x."""
        sizes = (
            side
            for *both, k in self._sides()
            for side, other in (both, both[::-1])
            if not any(y.name[0] == "?" or y is k for y in side.free) and not other.free.isdisjoint(x.free)
        )
        return list(dict.fromkeys(sizes))

    def _series(self, terms: Term, n: Var) -> Found | None:
        factors = operands(MUL, terms(n))
        fixed, moving = ([f for f in factors if (n in f.free) == moves] for moves in (False, True))

        def series(t: Term) -> Term:
            return RANGE_SUM(n, abstract([n], t))

        match terms(n):
            case App(Primitive("ite"), (App(Primitive("le" | "lt") as order, (k, m)), term, Num(0))) if (
                m is n
            ):
                first = k if order.name == "le" else k + 1
                return (
                    None if n in k.free else self.by_result("series_from", terms, abstract([n], term), first)
                )
        if fixed and moving:
            return self.of(abstract([n], _product(fixed) * series(_product(moving))))
        powers = [f for f in moving if _geometric(f, n)]
        rest = [f for f in moving if f not in powers]
        parts = [part for f in powers for part in [_geometric(f, n)] if part]
        ratio, factor = (_tidy_product([part[i] for part in parts]) for i in (0, 1))
        if powers and (powers != [ratio**n] or (rest and terms(n) is not ratio**n * _product(rest))):
            standard = abstract([n], factor * (ratio**n * _product(rest) if rest else ratio**n))
            return self.by_result("series_congruence", terms, standard)
        if powers and rest in ([], [n]):
            return self.by_result("arithmetic_" * len(rest) + "geometric_series", ratio)
        if not powers and (closed := _antidifference(terms(n), n)) is not None:
            return self.by_result("telescoping_series", terms, abstract([n], closed))
        return self._split(powers, rest, n) or self._compared(terms, ratio if powers else None, rest, n)

    def _split(self, powers: list[Term], rest: list[Term], n: Var) -> Found | None:
        """A series is linear in its terms."""
        for i, factor in enumerate(rest):

            def series(part: Term, i: int = i) -> Term:
                return RANGE_SUM(n, abstract([n], _product([*powers, *rest[:i], part, *rest[i + 1 :]])))

            match factor:
                case App(Primitive("add"), (a, b)):
                    return self.of(abstract([n], series(a) + series(b)))
                case App(Primitive("sum", over), (f,)):
                    x = new(over, self.context, n, *powers, *rest)
                    return self.of(abstract([n], bind("sum", [x], series(f(x)))))
                case App(Defined(), _) if (body := opened(factor)) is not None and _is_linear(body):
                    return self.of(abstract([n], series(body)))
        return None

    def _compared(self, terms: Term, ratio: Term | None, rest: list[Term], n: Var) -> Found | None:
        """It converges, to a number that has no other name."""
        if ratio is not None:
            other = abstract([n], _product(rest))
            return self.by_result("discounted_series", other, ratio, self._bound(other))
        bounds = dict.fromkeys(abstract([k], high) for _, high, k in self._sides() if k in high.free)
        usable = (y for y in bounds if y is not terms and not any(x.name[0] == "?" for x in y.free))
        return next(filter(None, (self.by_result("comparison_test", terms, y) for y in usable)), None)

    def unrolled(self, terms: Term) -> Found | None:
        """A series is its first term plus the rest, in which each recursion has taken one step."""
        n = new(REAL, self.context, terms)
        t = terms(n + 1)
        for u in [u for u, depth in subterms(t).items() if name_of(u.head) == "@recurse" and u.args[2:]]:
            first, rule, index = u.args[:3]
            if n in index.free and not (first.free | rule.free) & {n} and (growth := line(index, n)):
                before = n if growth[1] is _ONE else index - 1
                t = _written_out(t, u.head(first, rule, index), rule(before, u.head(first, rule, before)))
        return self.by_result("series_first_term", terms, abstract([n], t))


def _written_out(t: Term, old: Term, new: Term) -> Term:
    """`replaced`, also under the definitions that hide `old`."""
    if (changed := replaced(t, old, new)) is not t or not isinstance(t, App) or not old.free <= t.free:
        return changed
    if (body := opened(t)) is not None:
        return _written_out(body, old, new)
    return t.head(*(_written_out(x, old, new) for x in t.args))


def _tidy_product(factors: list[Term]) -> Term:
    return _product([factor for factor in factors if factor is not _ONE])


def _is_negated(t: Term) -> bool:
    return isinstance(t, App) and t.head is MUL and t.args[0] is Num(-1)


def _minus(t: Term) -> Term:
    return t.args[1] if isinstance(t, App) and _is_negated(t) else -t


def _is_linear(t: Term) -> bool:
    return word_of(t) in ("add", "mul", "sum") or ((body := opened(t)) is not None and _is_linear(body))


def _spread(factor: Term, n: Var) -> list[Term]:
    """The factors of a small power, and of the inverse of a product."""
    match factor:
        case App(Primitive("power"), (base, Num(k))) if k in range(1, 5) and n in base.free:
            return [part for each in operands(MUL, base) for part in _spread(each, n)] * int(k)
        case App(Primitive("inverse"), (inner,)):
            return [INVERSE(part) for each in operands(MUL, inner) for part in _spread(each, n)]
    return [factor]


def _geometric(factor: Term, n: Var) -> tuple[Term, Term] | None:
    """(ratio, c), if the factor is c * ratio ** n."""
    match factor:
        case App(Primitive("inverse"), (inner,)) if (found := _geometric(inner, n)) is not None:
            return INVERSE(found[0]), _ONE if found[1] is _ONE else INVERSE(found[1])
        case App(Primitive("power"), (base, exponent)) if n not in base.free and (parts := line(exponent, n)):
            a, b = parts
            ratio = base if a is _ONE else INVERSE(base) if a is Num(-1) else base**a
            return ratio, _ONE if b is Num(0) else base**b
    return None


def _antidifference(t: Term, n: Var) -> Term | None:
    """A u with t == u(n) - u(n + 1), which is written there already, or which Gosper's algorithm proposes."""
    match t:
        case App(Primitive("add"), (a, b)) if _is_negated(b) and isinstance(b, App):
            for u, following, sign in ((a, b.args[1], 1), (b.args[1], a, -1)):
                if is_same(abstract([n], u)(n + 1), following):
                    return u if sign > 0 else -u
    if t.free != {n} or not any(word_of(u) == "inverse" for u in subterms(t)):
        return None
    import sympy
    from sympy.concrete.gosper import gosper_term

    k = sympy.Symbol("k")

    def forth(u: Term) -> object:
        match u:
            case Num(value):
                return sympy.Rational(value.numerator, value.denominator)
            case App(Primitive("add" | "mul" as name), parts):
                return (sympy.Add if name == "add" else sympy.Mul)(*map(forth, parts))
            case App(Primitive("inverse"), (a,)) | App(Primitive("power"), (a, Num())):
                return sympy.Pow(forth(a), forth(u.args[1]) if u.args[1:] else -1)
        return k if u is n else sympy.nan

    f = sympy.sympify(forth(t))
    if f.has(sympy.nan) or not f.is_rational_function(k) or (ratio := gosper_term(f, k)) is None:
        return None
    total: list[Term] = []
    for part in sympy.Add.make_args(sympy.apart(sympy.cancel(-ratio * f), k)):
        top, bottom = (sympy.Poly(x, k).all_coeffs()[::-1] for x in sympy.fraction(sympy.together(part)))
        above, below = (
            joined(ADD, [Fraction(c.p, c.q) * n**i for i, c in enumerate(x)], _ONE) for x in (top, bottom)
        )
        total.append(above / below)
    return joined(ADD, total, Num(0))
