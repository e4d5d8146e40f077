"""Applying a theorem whose hypotheses a claim has in other words, and whose conclusion it may weaken.

Matching gives values to some variables, and the others take what is at hand of their sorts. Each premise is
judged as soon as its variables have values: on examples first, and then by a search of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from fqi_verify.inspection import head_of, name_of
from fqi_verify.kernel import NAT, REAL, App, Num, Term, Var, conjunction, normal, substitute
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import CITED_COST, Instances
from fqi_verify.prover.auto.citing.rules import Rule, Scene, instance, matched
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, named
from fqi_verify.prover.auto.reductions.unrolling import recursions
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import fingerprint
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import Values, digest, movable
from fqi_verify.prover.auto.terms.words import bulky, parts, subterms
from fqi_verify.prover.library import is_proving_a_claim

MAX_MATCHES = 3  # of one theorem, that are completed
MAX_INSTANCES = 2
MAX_NUMBERS = 7
MAX_TRIED = 40  # values, for one theorem


def _numbers(t: Term) -> Iterator[Term]:
    """The largest parts of a formula that are one number each, be it a parameter or a norm."""
    is_word = isinstance(t, App) and name_of(t.head) in guidance.SIZES
    if t.sort == REAL and not movable(t) and (is_scalar(t) or is_word):
        yield t
    else:
        for part in parts(t):
            yield from _numbers(part)


def _is_property(premise: Term) -> bool:
    match premise:
        case App(head, (p,)) if name_of(head) == "always":
            return _is_property(p(Var("~index")))
    name = name_of(head_of(premise))
    return name == "nat" or (name.startswith("is_") and name not in guidance.TELLING)


@cache
def _telling(rule: Rule) -> Rule:
    """Without the premises that any variable of the right sort would match."""
    premises = tuple(premise for premise in rule.fact.premises if not _is_property(premise))
    return replace(rule, fact=replace(rule.fact, premises=premises))


def _is_firm(x: Var, value: Term, rule: Rule) -> bool:
    """A count is better read off the goal, as a sequence matches at its start too."""
    return not movable(value) and not (x.sort == REAL and NAT(x) in rule.fact.premises)


class Theorems:
    """The instances of the theorems that the words of a goal call for, with their premises proved."""

    def __init__(self, goal: Term, context: Context, instances: Instances) -> None:
        self.goal, self.context, self.instances, self.host = goal, context, instances, instances.host
        assumed = (fact for fact in context.stated if fact.role == "hypothesis")
        self.given = [fact.formula for fact in assumed if not bulky(fact.formula)]
        self.scene = Scene(goal, [(formula, 0.9) for formula in self.given], indexed=True)
        self._tried = 0

    def __iter__(self) -> Iterator[Callable[[], list[Fact]]]:
        """For each theorem, the search for its instances."""
        present = {name_of(head) for head in self.scene.words}
        for name, words in () if is_proving_a_claim() else guidance.APPLIED.items():
            if present.issuperset(words):
                for sorts in catalogue.fitting(named(name), self.scene, catalogue.axes_in(self.scene)):
                    found = self._of(catalogue.as_rule(named(name), sorts), words)
                    yield partial(list, islice(found, MAX_INSTANCES))

    def _of(self, rule: Rule, words: Sequence[str]) -> Iterator[Fact]:
        self._tried, seen = 0, set()
        self.host.spend(3)
        for start in islice(self._starts(rule), MAX_MATCHES):
            missing = sorted((x for x in rule.fact.variables if x not in start), key=lambda x: x.sort == REAL)
            is_apt = all(self._meets(name, rule, start) for name in words)
            is_apt = is_apt and all(self._options(x, rule, start) for x in missing)
            for values in self._completed(rule, start, missing, rule.fact.premises) if is_apt else ():
                fact = instance(rule, values, CITED_COST)
                if fact and (key := fingerprint(fact.formula)) not in seen and key not in self.context.known:
                    seen.add(key)
                    if plan := by_premises(fact, partial(self._proved, level=2)):
                        proved = Fact(fact.formula, plan, cost=CITED_COST, role="cited")
                        yield self.instances.recorded(proved, rule.name)
                    else:
                        self._tried += MAX_TRIED // 2  # the examples were misleading

    def _starts(self, rule: Rule) -> Iterator[Values]:
        """What the best matches give."""
        states = matched(_telling(rule), self.scene, {}, eager=True)
        best = (found for score, found in states if score >= 0.7 * states[0][0])
        firm = (frozenset((x, t) for x, t in found.items() if _is_firm(x, t, rule)) for found in best)
        return ({**rule.defaults, **dict(values)} for values in dict.fromkeys(firm))

    def _meets(self, name: str, rule: Rule, values: Values) -> bool:
        """Whether a word that calls for the theorem may be one of its own, if it has any such."""
        own = [substitute(p.term, values) for p in rule.words if name_of(p.term.head) == name]
        return not own or any(match(t, w) for t in own for w in self.scene.words.get(head_of(t), ()))

    def _proved(self, premise: Term, level: int) -> Plan | None:
        """Without examples to speak for it, a premise gets a short search only."""
        plan = self.host.establish(premise, self.context, 0) or self.host.establish(premise, self.context, 1)
        is_likely = plan is None and self.host.oracle.holds(premise, self.context)
        return self.host.establish(premise, self.context, level) if is_likely else plan

    def _completed(
        self, rule: Rule, values: Values, missing: Sequence[Var], pending: Sequence[Term]
    ) -> Iterator[Values]:
        ready = [premise for premise in pending if unknowns(premise) <= values.keys()]
        if not all(self._may_hold(substitute(t, values)) for t in sorted(ready, key=_is_property)[::-1]):
            return
        if not missing:
            yield values
        later = [premise for premise in pending if premise not in ready]
        for option in self._options(missing[0], rule, values) if missing else ():
            self._tried += 1
            if self._tried < MAX_TRIED and not unknowns(option):
                yield from self._completed(rule, {**values, missing[0]: option}, missing[1:], later)

    def _may_hold(self, premise: Term) -> bool:
        if _is_property(premise) or self.context.states(premise):
            return self.host.establish(premise, self.context, 0) is not None
        opinion = self.host.oracle.holds(premise, self.context, insist=True)
        return (
            opinion if opinion is not None else self._is_covered(premise) and bool(self._proved(premise, 1))
        )

    def _is_covered(self, premise: Term) -> bool:
        """Whether the hypotheses on its own functions mention all the parts of the model that it does."""
        functions = {x for x in premise.free if x.sort.parts and not is_symbol(x)}
        own = functions.difference(guidance.AMBIENT.values())
        return not own or functions <= {x for t in self.given if t.free & own for x in t.free}

    def _options(self, x: Var, rule: Rule, values: Values) -> list[Term]:
        """What is at hand for a variable, the likeliest first."""
        at_hand = sorted((y for y in self.scene.variables if y.sort == x.sort), key=digest)
        own: list[Term] = [y for y in at_hand if not is_symbol(y) and y not in guidance.AMBIENT.values()]
        own.sort(key=lambda y: y not in self.goal.free)
        if x.sort != REAL:
            symbols = (w for head, alike in self.scene.words.items() if isinstance(head, Var) for w in alike)
            inside = (t for w in symbols for t in w.args if t.sort == x.sort and not movable(t))
            words = (w for alike in self.scene.words.values() for w in alike if w.sort == x.sort)
            whole = (t for t in (*inside, *words) if not isinstance(t, Var) and not movable(t))
            return [y for y in dict.fromkeys([*own, *whole]) if y not in values.values()]
        if NAT(x) in rule.fact.premises:
            reads = [t.args[0] for t in subterms(self.goal) if t.head in self.context.fixed]
            reads += [y for y in own if y in self.context.naturals]
            reads += [w.args[2] for w in recursions(self.goal) or recursions(conjunction(self.given))]
            return list(
                dict.fromkeys(normal(i) for i in reads if i.sort == REAL and i.free and not movable(i))
            )
        tight = [substitute(rule.slacks[x], values)] if x in rule.slacks else []
        numbers = (t for formula in (*self.given[::-1], self.goal) for t in _numbers(formula) if t.free)
        plain = (t for t in numbers if not t.free <= self.context.naturals.keys())
        others = (t for t in dict.fromkeys(plain) if t not in guidance.AMBIENT.values())
        others = (
            t for t in others if not tight or t.free.isdisjoint(guidance.AMBIENT.values()) or not is_scalar(t)
        )
        return [Num(0), *islice(others, MAX_NUMBERS), *tight, Num(1)]
