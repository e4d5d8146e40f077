"""What a sequence tends to, and at what rate: the algebra of limits, and a differentiator that proves.

Both apply one rule of the library at each operation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from fqi_verify.inspection import replaced, word_of
from fqi_verify.kernel import (
    NAT,
    REAL,
    App,
    Defined,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    axiom,
    discharge,
    forall,
    generalise,
    lam,
    substitute,
)
from fqi_verify.language.meanings.analysis import SEALED
from fqi_verify.language.meanings.definitions import indicator
from fqi_verify.prover.analysis.bootstrap import put_back
from fqi_verify.prover.analysis.rules import Rules
from fqi_verify.prover.analysis.sequences import Found, new, sides, tidy
from fqi_verify.prover.auto.knowledge.facts import Plan
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.auto.terms.words import opened, subterms
from fqi_verify.prover.tactics import arith, characterised, for_all, induction, split, transport, use

_ZERO, _ONE = Num(0), Num(1)


class Tendencies(Rules):
    """With a rule for each operation."""

    def _by_structure(self, x: Term, t: Term, n: Var) -> Found | None:
        def sequence(u: Term) -> Term:
            return abstract([n], u)

        match t:
            case App(Primitive("add" | "mul" as name), (a, b)):
                return self.by("sum" if name == "add" else "product", sequence(a), sequence(b))
            case App(Primitive("inverse" | "abs" | "exp" | "log" | "sqrt" as name), (a,)):
                return self.by(name, sequence(a))
            case App(Primitive("power"), (a, Num(k))) if k in range(9):
                return self.of(sequence(a ** (k - 1) * a if k > 1 else a if k else _ONE))
            case App(Primitive("power"), (a, b)):
                natural = None if n in b.free else self.by("power", sequence(a), b)
                return natural or self.by("real_power", sequence(a), sequence(b))
            case App(Primitive("max", over), (f,)) if self.scale is not None:
                at_hand = sorted((u for u in self.context.fixed if u.sort == over), key=lambda u: u.name)
                return next(
                    filter(None, (self.by("maximum", sequence(f), u, over=over) for u in at_hand)), None
                )
            case App(Primitive("sum" | "max" as name, over), (f,)):
                found = self.by("total" if name == "sum" else "maximum", sequence(f), over=over)
                return found and (self._collapsed(x, found, over) or found)
            case App(Primitive("range_sum"), (count, f)) if n not in count.free:
                return self.by("range_sum", sequence(f), count)
            case App(Primitive("ite"), (test, a, b)) if n not in test.free:
                found = self.of(sequence(indicator(test) * a + (1 - indicator(test)) * b))
                return found if a is not _ONE or b is not _ZERO else None
            case App(Defined("larger" | "smaller" as name), (a, b)):
                return self.by(name, sequence(a), sequence(b))
            case App(Defined(name), _) if name not in SEALED and (body := opened(t)) is not None:
                found = self.of(sequence(body))
                return found and self._folded(x, found, n)
            case App(Var("@recurse") as symbol, (first, rule, *point)) if not any(n in i.free for i in point):
                return self._recursion(symbol, sequence(first), sequence(rule), point)
        return None

    def _folded(self, x: Term, found: Found, n: Var) -> Found:
        """With the value of a word written as that word again, where a probe is all that moves in it."""
        if self.scale is None or not isinstance(scale := self.scale(n), App):
            return found
        probes = [u for u in subterms(scale) if isinstance(u.head, Var) and u.args == (n,)]
        value = tidy(replaced(x(n), probes[0], _ZERO)) if probes else n
        if n in value.free or not is_same(value, found.values[0]):
            return found
        return Found((value, *found.values[1:]), found.plan)

    def _collapsed(self, x: Term, found: Found, over: Sort) -> Found | None:
        """The derivative of a sum, where only one of its terms moves."""
        total = tidy(found.values[-1])
        if self.scale is None or word_of(total) != "sum" or not isinstance(total, App):
            return None
        i = new(over, self.context, total)
        for u in subterms(body := total.args[0](i)):
            match u:
                case App(Primitive("ite"), (App(Primitive("eq"), (j, at)), Num(1), Num(0))) if j is i:
                    rest = abstract([i], tidy(replaced(body, u, _ONE)))
                    if i not in at.free and not movable(at) and is_same(body, u * rest(i)):
                        equal = partial(use, axiom("sum_delta", over), rest, at)
                        return self._with_value(x, found, sides(equal().conclusion)[0], rest(at), equal)
        return None

    def _with_value(self, x: Term, found: Found, old: Term, value: Term, equal: Plan) -> Found:
        holds = lam([REAL], lambda z: self.statement(x, [found.values[0], z]))
        return Found(
            (found.values[0], value),
            lambda: transport(holds, old, value, equal(), arith(holds(old), found.plan())),
        )

    def _family(self, x: Term) -> Found | None:
        """For a sequence of tables: tables of values, and a theorem about every point."""
        point: list[Var] = []
        for axis in x.sort.axes[1:]:
            point.append(new(axis, self.context, x, *point))
        if (found := self.of(lam([REAL], lambda n: x(n, *point)))) is None:
            return None
        return Found(
            tuple(abstract(point, value) for value in found.values), lambda: for_all(point, found.plan())
        )

    def _everywhere(self, x: Term, values: Sequence[Term]) -> Term:
        def at(*point: Term) -> Term:
            return self.statement(lam([REAL], lambda n: x(n, *point)), [value(*point) for value in values])

        return forall(x.sort.axes[1:], at)

    def _recursion(self, symbol: Var, first: Term, rule: Term, at: Sequence[Term]) -> Found | None:
        """By induction: the limits obey the limit of the rule, and the derivatives its derivative."""
        sort = symbol.sort.axes[0]
        if sort.result != REAL or (start := self._family(first)) is None:
            return None
        own: list[Var] = []
        for each in (REAL, first.sort, *[sort] * len(start.values)):
            own.append(new(each, self.context, rule, first, *at, *own))
        i, y, *ends = own
        known = NAT(i) & self._everywhere(y, ends)
        inner = replace(self, context=self.context.assuming(known))
        if (step := inner._family(lam([REAL], lambda n: rule(n, i, y(n))))) is None:
            return None
        if (natural := self.host.condition(NAT(at[0]), self.context)) is None:
            return None
        orbits: list[Term] = []
        for end, value, following in zip(ends, start.values, step.values, strict=True):
            earlier = {x: orbit(i) for x, orbit in zip(ends, orbits, strict=False)}
            orbits.append(symbol(value, abstract([i, end], substitute(following, earlier))))

        def iterates(k: Term) -> list[Term]:
            return [lam([REAL], lambda n: symbol(first(n), rule(n), k)), *(orbit(k) for orbit in orbits)]

        def holds(parts: Sequence[Term]) -> Term:
            return self._everywhere(parts[0], parts[1:])

        def folded(k: Term, theorem: Theorem, equation: Callable[[Term], Theorem]) -> Theorem:
            """From the statement about the right sides of the equations of the recursions."""
            n = new(REAL, self.context, rule, first, k)
            equations = [generalise(equation(symbol(first(n), rule(n))), n), *map(equation, orbits)]
            parts = [sides(each.conclusion)[1] for each in equations]
            theorem = arith(holds(parts), theorem)
            for place, (element, each) in enumerate(zip(iterates(k), equations, strict=True)):
                context = lam(
                    [element.sort], lambda z, place=place: holds([*parts[:place], z, *parts[place + 1 :]])
                )
                theorem, parts[place] = put_back(context, element, parts[place], each, theorem), element
            return theorem

        def equations_of(orbit: Term) -> list[Theorem]:
            assert isinstance(orbit, App)
            return split(use(characterised(symbol), *orbit.args))

        def passes(k: Var, nat: Theorem, before: Theorem) -> Theorem:
            general = use(for_all(own, discharge(step.plan(), known)), k, *iterates(k), [nat, before])
            return folded(k + 1, general, lambda orbit: use(equations_of(orbit)[1], k, nat))

        def plan() -> Theorem:
            base = folded(_ZERO, start.plan(), lambda orbit: equations_of(orbit)[0])
            return use(induction(lambda k: holds(iterates(k)), base, passes), at[0], natural(), *at[1:])

        return Found(tuple(orbit(*at) for orbit in orbits), plan)
