"""The outermost layer of a gap: its maxima, minima, absolute values and means, each with its weight."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, name_of, word_of
from fqi_verify.kernel import (
    MUL,
    NAT,
    REAL,
    App,
    Monomial,
    Num,
    Polynomial,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    axiom,
    eq,
    from_polynomial,
    joined,
)
from fqi_verify.kernel.normal import collect, times
from fqi_verify.language.meanings.definitions import expect, is_distribution, larger, smaller, tv
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_comparison, named
from fqi_verify.prover.auto.reductions.strategies import Reducer
from fqi_verify.prover.auto.reductions.unrolling import Step, reads, tidied
from fqi_verify.prover.auto.terms.likeness import fingerprint, surface
from fqi_verify.prover.auto.terms.products import digest, movable
from fqi_verify.prover.auto.terms.words import bulky, elements, opened, subterms, word
from fqi_verify.prover.tactics import arith, use

NORMS = ("sup_norm", "span", "abs")  # on the large side the search has better bounds for these than a point
MAX_OF_ONE_FACT, MAX_READINGS = 48, 16


class Part(NamedTuple):
    """A term that stands in a gap times `weight`, which is not negative, and times `sign`."""

    term: App
    sign: int
    weight: Term
    is_signed: Plan | None

    @property
    def factor(self) -> Term:
        return self.sign * self.weight

    @property
    def is_lossless(self) -> bool:
        """Whether it is an extreme that makes the gap as small as it can."""
        return is_extreme(self.term) and (self.sign > 0) == bool(smaller.match(self.term))

    def at(self, gap: Term, value: Term) -> Term:
        return from_polynomial(surface(gap + self.factor * (value - self.term)))

    def margin(self, value: Term) -> Term:
        return self.sign * (self.term - value)

    def weighted(self, margin: Term, *facts: Theorem) -> Theorem:
        """That a margin, which the facts show not to be negative, is not so when weighted."""
        theorem = arith(margin >= 0, *facts)
        if self.is_signed is None:
            return theorem
        return use(named("mul_nonnegative")(), self.weight, margin, self.is_signed(), theorem)


def cases(t: Term) -> Sequence[Term]:
    if isinstance(t, App) and t.head is Primitive("abs"):
        return t.args[0], -t.args[0]
    return larger.match(t) or smaller.match(t) or ()


def is_extreme(t: Term) -> bool:
    return bool(cases(t)) or (isinstance(t, App) and name_of(t.head) == "max")


def is_mean(t: Term) -> bool:
    return (found := expect.match(t)) is not None and len(found[0].sort.axes) == 1


def below_maximum(f: Term, x: Term) -> Theorem:
    return use(axiom("maximum", x.sort), f, x)


@cache
def depth(t: Term) -> int:
    """How many extremes and means stand one inside another."""
    if not isinstance(t, App):
        return 0
    if name_of(t.head) == "max" or is_mean(t):
        return 1 + depth(t.args[-1](Var("~inside", t.args[0].sort.axes[0])))
    if both := cases(t):
        return 1 + max(map(depth, both))
    if name_of(t.head) in ("add", "mul", "le", "lt", "eq"):
        return max(map(depth, t.args))
    return 0 if (body := opened(t)) is None else depth(body)


def _word(t: Term) -> int | None:
    return None if (w := word(t)) is None else fingerprint(w)


def _without(m: Monomial, x: Term) -> Monomial:
    return m[: m.index(x)] + m[m.index(x) + 1 :]


def _unsigned(t: Term) -> Term | None:
    """The mean of a negated function as a negated mean, which is how it stands in a claim about costs."""
    if not (is_mean(t) and isinstance(t, App)):
        return None
    nu, g = t.args
    match list(surface(g(x := Var(f"~sign{t.height}", nu.sort.axes[0]))).items()):
        case [(m, c)] if c < 0:
            return -expect(nu, abstract([x], from_polynomial({m: -c})))
    return None


def _factors(t: Term, is_law: Callable[[Term], object]) -> list[Term]:
    """Each sum that is weighted by a law becomes a mean, and a mean over pairs one inside another."""
    body, mean = opened(t), expect.match(t)
    if body is not None and (word_of(body) == "mul" or (mean is not None and not is_mean(t))):
        return _factors(body, is_law)
    match t:
        case App(Primitive("mul"), parts):
            return [factor for part in parts for factor in _factors(part, is_law)]
        case App(Primitive("sum", over), (f,)):
            x = Var(f"~weighed{t.height}", over)
            factors = _factors(f(x), is_law)
            inner = [u for u in factors if x in u.free]
            for place, u in enumerate(inner):
                if arguments(u)[-1:] == (x,) and not depth(u) and is_law(nu := abstract([x], u)):
                    g = abstract([x], joined(MUL, inner[:place] + inner[place + 1 :], Num(1)))
                    return [*(u for u in factors if x not in u.free), expect(nu, g)]
    return [t]


def with_means(t: Term, is_law: Callable[[Term], object]) -> Term:
    """The same term, where the sums that stand outside of all words are read as means."""
    if word_of(t) in ("le", "lt", "eq", "add", "mul", "abs", "larger", "smaller"):
        return head_of(t)(*(with_means(part, is_law) for part in arguments(t)))
    if word_of(t) not in ("sum", "expect"):
        return t
    factors = _factors(t, is_law)
    return joined(MUL, factors, Num(1)) if any(map(is_mean, factors)) else t


def _atoms(gap: Term) -> set[int]:
    return {fingerprint(x) for m in surface(gap) for x in m if isinstance(x, App)}


class Layers:
    """A word is left whole if an induction hypothesis bounds it."""

    def __init__(self, context: Context, prove: Reducer, steps: Sequence[Step]) -> None:
        self.context, self.prove, self.steps = context, prove, steps
        self._held: set[int | None] = set()
        for fact in context.supposed:
            self.hold(*(t for t, deep in subterms(fact.formula).items() if not deep and depth(t)))

    def hold(self, *terms: Term) -> None:
        self._held |= set(map(_word, terms)) - {None}

    def briefly(self, goal: Term) -> Plan | None:
        return self.prove(goal, self.context, briefly=True)

    def is_law(self, nu: Term) -> Plan | None:
        return self.briefly(is_distribution(nu))

    def is_open(self, t: App, c: Fraction | int) -> bool:
        return _word(t) not in self._held and (c < 0 or name_of(t.head) not in NORMS)

    def spread(self, gap: Term) -> Term:
        """With each word written out that hides an extreme or a mean."""
        return from_polynomial(self._spread(surface(tidied(with_means(gap, self.is_law)))))

    def _spread(self, p: Polynomial) -> Polynomial:
        parts: list[tuple[Monomial, Fraction]] = []
        for m, c in p.items():
            hiding = (x for x in m if isinstance(x, App) and depth(x) and not (is_extreme(x) or is_mean(x)))
            x = next((x for x in hiding if self.is_open(x, c)), next(filter(tv.match, m), None))
            x = next((x for x in m if _unsigned(x) is not None), None) if x is None else x
            if x is not None and (body := _unsigned(x) if is_mean(x) else opened(x)) is not None:
                parts += self._spread(times({_without(m, x): c}, surface(body))).items()
            else:
                parts.append((m, c))
        return collect(parts)

    def parts(self, gap: Term) -> Iterator[Part]:
        """Each factor of a term of the gap whose other factors have a sign."""
        p = surface(gap)
        for m in sorted(p, key=lambda m: tuple(map(digest, m))):
            for x in (x for x in m if isinstance(x, App)):
                weight = joined(MUL, [Num(abs(p[m])), *_without(m, x)], Num(1))
                signed = self.briefly(weight >= 0) if m[1:] else None
                if signed or not m[1:]:
                    yield Part(x, 1 if p[m] > 0 else -1, weight, signed)

    def known(self, gap: Term, context: Context) -> list[Fact]:
        """The facts that speak of a gap's terms, read at its points and steps, and weighted as those are."""
        points = list(dict.fromkeys([*elements(gap), *(t.args[0] for t in reads(gap))]))
        wanted, found = _atoms(gap), dict[Term, Fact]()
        weighted = [part for part in self.parts(gap) if part.is_signed]
        for step in self.steps:  # what is known of an element still counts once that is written out
            for at in product(*([x for x in points if x.sort == axis] for axis in step.element.sort.axes)):
                element, value = tidied(step.element(*at)), self.spread(step.value(*at))
                if _atoms(value) and _atoms(value) <= wanted:
                    wanted |= _atoms(element)
                    found[element] = Fact(eq(element, value), partial(_at, step.equal, at))
        for n, fact in context.naturals.items():
            found[n] = fact.hence(n >= 0)
        for own, instance in self._instances(points, context):
            for reading, laws in islice(self._readings(own, points), MAX_READINGS):
                shared = _atoms(reading) & wanted
                if shared and reading not in found and (plan := by_premises(instance, self.briefly)):
                    found[reading] = fact = Fact(reading >= 0, partial(_read, reading, plan, laws))
                    for part in (part for part in weighted if fingerprint(part.term) in shared):
                        scaled = partial(lambda p, gap, f: p.weighted(gap, f.theorem), part, reading, fact)
                        found[part.weight * reading] = Fact(part.weight * reading >= 0, scaled)
        return list(found.values())

    def _instances(self, points: list[Term], context: Context) -> Iterator[tuple[Term, Fact]]:
        for fact in context.clauses:
            is_plain = all(
                x.sort.is_finite or (x.sort == REAL and NAT(x) in fact.premises) for x in fact.needed
            )
            if is_plain and is_comparison(fact.formula) and not bulky(fact.formula):
                options = ([t for t in points if t.sort == x.sort] for x in fact.needed)
                for values in islice(product(*options), MAX_OF_ONE_FACT):
                    instance = fact.instance(dict(zip(fact.needed, values, strict=True)))
                    match instance.formula:
                        case App(Primitive("le" | "lt" | "eq" as name), (low, high)) as t if not movable(t):
                            gaps = (high - low, low - high)[: 1 + (name == "eq")]
                            yield from ((gap, instance) for gap in gaps)

    def _readings(self, gap: Term, points: list[Term]) -> Iterator[tuple[Term, list[Plan]]]:
        """What a gap that is not negative says as it stands, and at each point and in each case."""
        yield (gap := self.spread(gap)), []
        for (x,), c in ((m, c) for m, c in surface(gap).items() if len(m) == 1 and isinstance(m[0], App)):
            assert isinstance(x, App)
            inner = opened(x) if name_of(x.head) in NORMS[:2] and c < 0 else None
            options: list[tuple[Term, list[Plan]]] = [] if inner is None else [(inner, [])]
            if Part(x, 1 if c > 0 else -1, x, None).is_lossless:
                f = x.args[0]
                at = (y for y in points if not cases(x) and y.sort == f.sort.axes[0])
                options.extend((f(y), [partial(below_maximum, f, y)]) for y in at)
                options += [(y, []) for y in cases(x)]
            for value, laws in options:
                yield from ((g, laws + more) for g, more in self._readings(gap + c * (value - x), points))
            if options:
                return


def _at(plan: Plan, at: Sequence[Term]) -> Theorem:
    return use(plan(), *at)


def _read(gap: Term, plan: Plan, laws: list[Plan]) -> Theorem:
    return arith(gap >= 0, plan(), *(law() for law in laws))
