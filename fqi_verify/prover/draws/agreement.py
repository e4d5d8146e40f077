"""That a term has one value on two outcomes, because all that it reads of them is the same.

The proof goes down the term. It keeps the bounds of each sum and the test of each choice, since those show
that an entry which is read has been drawn already.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from fqi_verify.inspection import arguments, word_of
from fqi_verify.kernel import (
    AND,
    BOOL,
    IMPLIES,
    ITE,
    NAT,
    OR,
    RANGE_SUM,
    REAL,
    App,
    Defined,
    Num,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    detach,
    discharge,
    eq,
    function,
    generalise,
    lam,
    substitute,
    variables,
)
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.definitions import all_below
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, assumed, by_premises, clauses, is_quantified
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.matching import match
from fqi_verify.prover.draws.places import Place, every, for_each, in_range, lemma, supplied
from fqi_verify.prover.draws.rewriting import chosen, put
from fqi_verify.prover.tactics import (
    arith,
    characterised,
    for_all,
    induction,
    nonlinear,
    split,
    suppose,
    top_level,
    transport,
    use,
)
from fqi_verify.prover.tactics import every as for_every


class Agreement:
    """`general` are facts about any two outcomes, such as that an adapted variable depends on the past."""

    def __init__(self, w: Var, v: Var, hypothesis: Term, general: Iterable[Fact] = ()) -> None:
        self.w, self.v, self.hypothesis = w, v, hypothesis
        own = (each for fact in general for each in _at_both(fact, w, v))
        self._equations = [e for fact in (*clauses(assumed(hypothesis)), *own) for e in self._oriented(fact)]
        self._found: dict[tuple[Term, tuple[Term, ...]], Plan | None] = {}

    def there(self, t: Term) -> Term:
        return substitute(t, {self.w: self.v})

    def _oriented(self, fact: Fact) -> Iterator[Fact]:
        if (sides := _sides(fact.formula)) is not None and sides[0] is not sides[1]:
            if self.there(sides[0]) is sides[1]:
                yield fact
            elif self.there(sides[1]) is sides[0]:
                yield fact.hence(eq(sides[1], sides[0]))

    def equal(self, t: Term, place: Place) -> Plan | None:
        """A plan for eq(t at w, t at v), which may assume the hypothesis."""
        if self.w not in t.free:
            return partial(reflexive, t)
        if (key := (t, place.local)) not in self._found:
            self._found[key] = None
            place.searcher.spend(0.05)
            plan = self._equal(t, place)
            self._found[key] = plan and cache(plan)
        return self._found[key]

    def shows(self, goal: Term, place: Place) -> Plan | None:
        """A formula whose parts each say that a term is the same at the two outcomes."""
        return place.opening(goal, self._part)

    def _part(self, place: Place, goal: Term) -> Plan | None:
        if goal is self.hypothesis:
            return partial(assume, goal)
        for a, b in (sides, sides[::-1]) if (sides := _sides(goal)) else ():
            if self.there(a) is b:
                plan = self.equal(a, place)
                return plan and partial(_restated, goal, plan)
        return (
            place.assuming(self.hypothesis).plainly(goal)
            if not is_quantified(self.hypothesis)
            else place.plainly(goal)
        )

    def _equal(self, t: Term, place: Place) -> Plan | None:
        if t.sort.parts:
            inner, x = place.fresh(t.sort.parts[0])
            each = self.equal(t(x), inner)
            return each and (lambda: generalise(each(), x))
        if not isinstance(t, App):
            return None
        for read, plan in self._stated(t, place):
            if read is self.there(t):
                return plan
            if (found := self._by_arguments(t, read, plan, place)) is not None:
                return found
        if isinstance(t.head, Defined) and any(REAL in a.sort.axes and self.w in a.free for a in t.args):
            inside = self.equal(t.head.body(*t.args), place)
            return inside and (lambda: arith(eq(t, self.there(t)), inside()))
        return self._guarded(t, place) or self._by_arguments(t, t, partial(reflexive, t), place)

    def _stated(self, t: App, place: Place) -> Iterator[tuple[Term, Plan]]:
        """Each equation for t, with its other side. An index that is itself random stays as it is."""
        for fact in self._equations:
            assert isinstance(fact.formula, App)
            ours = fact.formula.args[0]
            if getattr(ours, "head", None) is not t.head:
                continue
            unknown = {x: Var(f"!{i}", x.sort) for i, x in enumerate(fact.variables)}
            for found in match(substitute(ours, unknown), t)[:1]:
                for values in self._completed(fact, unknown, dict(found)):
                    instance = fact.instance(values)
                    assert isinstance(instance.formula, App)
                    here, read = instance.formula.args
                    is_exact = here is t and isinstance(t.head, Var) and t.head.name[0] != "@"
                    if not is_exact and (
                        not is_same(here, t) or any(self.w in x.free for x in values.values())
                    ):
                        continue
                    if (plan := self._granted(instance, place)) is not None:
                        read = read if is_exact else self.there(t)
                        yield read, partial(_restated, eq(t, read), plan)

    def _granted(self, fact: Fact, place: Place) -> Plan | None:
        """That an index such as H - 1 - j is natural comes first, since only then is it 0 or at least 1."""
        compound = (p for p in fact.premises if isinstance(p, App) and p.head is NAT and p.args[0].height > 1)
        if (naturals := every(compound, place.plainly)) is None:
            return None
        if (plan := by_premises(fact, lambda p: self.shows(p, place.assuming(*naturals)))) is None:
            return None

        def derive() -> Theorem:
            theorem = plan()
            for natural, proof in naturals.items():
                theorem = detach(discharge(theorem, natural), proof())
            return theorem

        return derive

    def _completed(
        self, fact: Fact, unknown: dict[Var, Var], found: dict[Var, Term]
    ) -> Iterator[dict[Var, Term]]:
        """The time at which something is known is read off the hypothesis."""
        patterns = (substitute(substitute(premise, unknown), found) for premise in fact.premises)
        options = (
            [{}] if len(found) >= len(unknown) else [m for p in patterns for m in match(p, self.hypothesis)]
        )
        for more in options:
            if all(y in found or y in more for y in unknown.values()):
                yield {x: {**more, **found}[y] for x, y in unknown.items()}

    def _by_arguments(self, t: App, start: Term, first: Plan, place: Place) -> Plan | None:
        """From eq(t, start), where each argument of `start` is that of t or is already the one wanted."""
        wanted = self.there(t)
        assert isinstance(start, App) and isinstance(wanted, App)
        changing = [a for a, b in zip(start.args, wanted.args, strict=True) if a is not b]
        if self.w in changing or (plans := every(changing, lambda a: self.equal(a, place))) is None:
            return None
        return lambda: _replacing(t, start, wanted, first(), plans)

    def _guarded(self, t: App, place: Place) -> Plan | None:
        wanted = self.there(t)
        assert isinstance(wanted, App)
        if t.head in (AND, OR, IMPLIES, ITE):
            test, *rest = t.args
            guards = [test, ~test] if t.head is ITE else [~test if t.head is OR else test]
            if is_quantified(test) or not any(
                x.sort == REAL or x.sort.is_finite for x in test.free - {self.w}
            ):
                return None
            plans = [self.equal(a, place.assuming(guard)) for a, guard in zip(rest, guards, strict=True)]
            if None in plans or (tested := self.equal(test, place)) is None:
                return None
            return lambda: use(
                _choice(t.head),
                *t.args,
                *wanted.args,
                tested(),
                *(discharge(plan(), guard) for plan, guard in zip(plans, guards, strict=True) if plan),
            )
        is_recursion = isinstance(t.head, Var) and t.head.name == "@recurse"
        if not (t.head is RANGE_SUM or is_recursion):
            return None
        n, rule = (t.args[2], t.args[1]) if is_recursion else t.args
        if is_recursion and word_of(n) == "ite" and t.sort == REAL and (count := chosen(n, place)):
            shorter = put(t, count)  # a product goes as far as its length, if that is not negative
            plan = self.equal(arguments(shorter.formula)[1], place)
            return plan and (
                lambda: arith(eq(t, wanted), plan(), shorter.theorem, put(wanted, count).theorem)
            )
        inner, i = place.fresh(REAL)
        if self.w not in rule.free or (each := self.equal(rule(i), inner.assuming(in_range(i, n)))) is None:
            return None
        below, other = for_each(i, in_range(i, n), each), self.there(rule)
        if not is_recursion:
            summed = supplied(lemma("range_sum_congruence", rule, other, n), below)
            same = place.granted(summed) if summed.premises else summed
            return None if same is None else self._by_arguments(t, RANGE_SUM(n, other), same.derive, place)
        if (natural := place.prove(NAT(n))) is None:
            return None
        first, _, _, *at = t.args

        def recursed() -> Theorem:
            return use(_recursion_congruence(first.sort), first, rule, other, n, natural(), below(), *at)

        return self._by_arguments(t, t.head(first, other, n, *at), recursed, place)


def _sides(formula: Term) -> Sequence[Term] | None:
    is_equation = isinstance(formula, App) and getattr(formula.head, "name", "") == "eq"
    return formula.args if isinstance(formula, App) and is_equation else None


def _at_both(fact: Fact, w: Var, v: Var) -> Iterator[Fact]:
    """The equations of a fact about any two outcomes, at these."""
    for clause in clauses(fact):
        outcomes = [x for x in clause.variables if x.sort == w.sort]
        if len(outcomes) >= 2 and _sides(clause.formula) is not None:
            rest = tuple(x for x in clause.variables if x not in outcomes[-2:])
            yield clause.instance(dict(zip(outcomes[-2:], (w, v), strict=True)), rest)


def _restated(goal: Term, plan: Plan) -> Theorem:
    return arith(goal, plan())


@cache
def _reflexivity(sort: Sort) -> Theorem:
    x = Var("x", sort)
    with top_level():
        return generalise(for_every(sort.axes, lambda *at: arith(eq(x(*at), x(*at)))), x)


def reflexive(t: Term) -> Theorem:
    return use(_reflexivity(t.sort), t)


def _replacing(t: Term, start: App, wanted: App, theorem: Theorem, plans: dict[Term, Plan]) -> Theorem:
    arguments = list(start.args)
    for n, (a, b) in enumerate(zip(start.args, wanted.args, strict=True)):
        if a is not b:
            around = partial(lambda n, x: eq(t, start.head(*arguments[:n], x, *arguments[n + 1 :])), n)
            theorem, arguments[n] = transport(around, a, b, plans[a](), theorem), b
    return theorem


@cache
def _choice(head: Term) -> Theorem:
    """A connective or a choice keeps its value, if each branch does wherever it is taken."""
    p, q = variables("p q", BOOL)
    if head is not ITE:
        a, b = variables("a b", BOOL)
        guard = ~p if head is OR else p
        return for_all([p, a, q, b], arith(eq(p, q) >> ((guard >> eq(a, b)) >> eq(head(p, a), head(q, b)))))
    a, b, c, d = variables("a b c d")
    branches = (p >> eq(a, c)) >> ((~p >> eq(b, d)) >> eq(ITE(p, a, b), ITE(q, c, d)))
    return for_all([p, a, b, q, c, d], nonlinear(eq(p, q) >> branches))


@cache
def _recursion_congruence(X: Sort) -> Theorem:
    """Two rules that agree below n give the same element n."""
    first, symbol = Var("first", X), symbols.recursion(X)
    f, g = variables("f g", function(REAL, X, X))

    def claimed(n: Term) -> Term:
        same = all_below(n, lam([REAL], lambda i: eq(f(i), g(i))))
        return same >> eq(symbol(first, f, n), symbol(first, g, n))

    def pointwise(a: Term, b: Term, *equal: Theorem) -> Theorem:
        return for_every(X.axes, lambda *at: arith(eq(a(*at), b(*at)), *(use(each, *at) for each in equal)))

    def step(n: Var, natural: Theorem, before: Theorem) -> Theorem:
        def go_on(same: Theorem) -> Theorem:
            earlier = for_every([REAL], lambda i: arith(in_range(i, n) >> eq(f(i), g(i)), use(same, i)))
            a, b = symbol(first, f, n), symbol(first, g, n)
            last = use(same, n, [natural])
            moved = transport(lambda x: eq(f(n, a), g(n, x)), a, b, use(before, earlier), use(last, a))
            return pointwise(
                symbol(first, f, n + 1),
                symbol(first, g, n + 1),
                moved,
                *(use(e[1], n, natural) for e in laws),
            )

        return suppose(all_below(n + 1, lam([REAL], lambda i: eq(f(i), g(i)))), go_on)

    with top_level():
        both = [use(characterised(symbol), first, rule) for rule in (f, g)]
        laws = [split(theorem) for theorem in both]
        base = arith(
            claimed(Num(0)), pointwise(symbol(first, f, 0), symbol(first, g, 0), *(e[0] for e in laws))
        )
        return for_all([first, f, g], induction(claimed, base, step))
