"""Applying a theorem whose hypotheses a claim has in other words, and whose conclusion it may weaken.

Matching gives values to some variables, and the others take what is at hand of their sorts. Each premise is
judged as soon as its variables have values: on examples first, and then by a search of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

from fqi_verify.inspection import arguments, head_of, name_of
from fqi_verify.kernel import NAT, REAL, App, Num, Term, Var, conjunction, normal, substitute
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.backward import conclusions
from fqi_verify.prover.auto.citing.instances import CITED_COST, Instances
from fqi_verify.prover.auto.citing.rules import Rule, Scene, instance, matched
from fqi_verify.prover.auto.comparisons.companions import running_maximum
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, named
from fqi_verify.prover.auto.reductions.unrolling import reads, recursions
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import fingerprint
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import Values, digest, movable
from fqi_verify.prover.auto.terms.words import bulky, parts, subterms
from fqi_verify.prover.library import is_proving_a_claim

MAX_MATCHES = 3  # of one theorem, that are completed
LEAST_SHARE = 0.5  # of the score of the best match
PER_MATCH, MAX_INSTANCES = 2, 4
MAX_NUMBERS = 7
MAX_TRIED = 40  # values, for one theorem

# Of the words that are left folded, those that call for some theorem.
_SUBJECTS = {guidance.BULKY.get(word) for words in guidance.APPLIED.values() for word in words}


def _numbers(t: Term) -> Iterator[Term]:
    """The largest parts of a formula that are one number each, be it a parameter or a norm."""
    is_word = isinstance(t, App) and name_of(t.head) in guidance.SIZES
    if t.sort == REAL and not movable(t) and (is_scalar(t) or is_word):
        yield t
    elif t not in recursions(t):
        for part in parts(t):
            yield from _numbers(part)


def _is_property(premise: Term) -> bool:
    match premise:
        case App(head, (p,)) if name_of(head) == "always":
            return _is_property(p(Var("~index")))
    name = name_of(head_of(premise))
    return name == "nat" or (name.startswith("is_") and name not in guidance.TELLING)


def _has_property(x: Var, rule: Rule) -> bool:
    return any(_is_property(premise) and x in premise.free for premise in rule.fact.premises)


@cache
def _telling(rule: Rule) -> Rule:
    """Without the premises that any variable of the right sort would match."""
    premises = tuple(premise for premise in rule.fact.premises if not _is_property(premise))
    return replace(rule, fact=replace(rule.fact, premises=premises))


def _is_firm(x: Var, value: Term, rule: Rule) -> bool:
    """A fixed count is not, as a sequence matches at its start too."""
    return not movable(value) and not (isinstance(value, Num) and NAT(x) in rule.fact.premises)


def _are_apart(values: Values) -> bool:
    functions = [t for x, t in values.items() if x.sort.parts]
    return len(set(functions)) == len(functions) and not any(map(_is_start, functions))


def _is_start(t: Term) -> bool:
    """Whether it is the first element of a sequence, as a maximum over a range has. The sequence is meant."""
    return t in reads(t) and arguments(t)[0] is Num(0)


def _iterates(formula: Term) -> list[App]:
    return [t for t in recursions(formula) if running_maximum(t) is None]


def _functions(t: Term) -> set[Var]:
    return {x for x in t.free if x.sort.parts and not is_symbol(x)}


class Theorems:
    """The instances of the theorems that the words of a goal call for, with their premises proved."""

    def __init__(self, goal: Term, context: Context, instances: Instances) -> None:
        self.goal, self.context, self.instances, self.host = goal, context, instances, instances.host
        self.given = [formula for formula in context.hypotheses if bulky(formula) <= _SUBJECTS]
        self.scene = Scene(goal, [(formula, 0.9) for formula in self.given], indexed=True)
        self._tried = 0

    def __iter__(self) -> Iterator[Callable[[], list[Fact]]]:
        """For each theorem, the search for its instances."""
        present = {name_of(head) for head in self.scene.words}
        for name, words in () if is_proving_a_claim() else guidance.APPLIED.items():
            if present.issuperset(words):
                for sorts in catalogue.fitting(named(name), self.scene, catalogue.axes_in(self.scene)):
                    yield partial(self._found, catalogue.as_rule(named(name), sorts), words)

    def _found(self, rule: Rule, words: Sequence[str]) -> list[Fact]:
        """The premises of later theorems may follow from these."""
        self._tried = 0
        self.host.spend(3)
        starts = (start for start in self._starts(rule) if all(self._meets(w, rule, start) for w in words))
        each = (islice(self._instances(rule, start), PER_MATCH) for start in islice(starts, MAX_MATCHES))
        return list(islice(chain.from_iterable(each), MAX_INSTANCES))

    def _starts(self, rule: Rule) -> Iterator[Values]:
        """What the best matches give."""
        best: Iterable[Values]
        if rule.name in guidance.HEAD_ON:
            best = (found for part in conclusions(rule) for found in match(part.fact.formula, self.goal))
            best = (
                found for found in best if any(found.get(x, t) is not t for x, t in rule.defaults.items())
            )
        else:
            states = matched(_telling(rule), self.scene, {}, eager=True)
            best = (found for score, found in states if score >= LEAST_SHARE * states[0][0])
        own = rule.fact.variables
        firm = (frozenset((x, v[x]) for x in own if x in v and _is_firm(x, v[x], rule)) for v in best)
        return filter(_are_apart, ({**rule.defaults, **dict(values)} for values in dict.fromkeys(firm)))

    def _meets(self, name: str, rule: Rule, values: Values) -> bool:
        """Whether a word that calls for the theorem may be its own, and a function in it is matched."""
        own = [p.term for p in rule.words if name_of(p.term.head) == name]
        inside = {x for t in own if isinstance(t.head, Var) for x in unknowns(t) if x.sort.parts}
        inside -= rule.defaults.keys()
        filled = (substitute(t, values) for t in own)
        is_met = not own or any(match(t, w) for t in filled for w in self.scene.words.get(head_of(t), ()))
        is_guessable = all(_has_property(x, rule) for x in inside - values.keys())
        return is_met and is_guessable and (not inside or not inside.isdisjoint(values))

    def _instances(self, rule: Rule, start: Values) -> Iterator[Fact]:
        missing = sorted((x for x in rule.fact.variables if x not in start), key=lambda x: x.sort == REAL)
        is_apt = self._tried < MAX_TRIED and all(self._options(x, rule, start) for x in missing)
        for values in self._completed(rule, start, missing, rule.fact.premises) if is_apt else ():
            fact = instance(rule, values, CITED_COST)
            if fact is None or fingerprint(fact.formula) in self.context.known:
                continue
            if (plan := by_premises(fact, partial(self._proved, level=2))) is None:
                self._tried += MAX_TRIED // 2  # the examples were misleading
                continue
            proved = Fact(fact.formula, plan, cost=CITED_COST, role="cited")
            self.context = self.context.extend([proved := self.instances.recorded(proved, rule.name)])
            yield proved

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

    def _proved(self, premise: Term, level: int) -> Plan | None:
        """Without examples to speak for it, a premise gets a short search only."""
        plan = self.host.establish(premise, self.context, 0) or self.host.establish(premise, self.context, 1)
        is_likely = plan is None and self.host.oracle.holds(premise, self.context)
        return self.host.establish(premise, self.context, level) if is_likely else plan

    def _may_hold(self, premise: Term) -> bool:
        if _is_property(premise) or self.context.states(premise):
            return self.host.establish(premise, self.context, 0) is not None
        if (opinion := self.host.oracle.holds(premise, self.context, insist=True)) is not None:
            return opinion
        return (is_scalar(premise) or self._is_covered(premise)) and self._proved(premise, 1) is not None

    def _is_covered(self, premise: Term) -> bool:
        """Whether the hypotheses on its own functions mention its others: a single one, for an equation."""
        own = _functions(premise).difference(guidance.AMBIENT.values())
        about = [t.free for t in self.given if t.free & own]
        if any(name_of(t.head) == "eq" for t, depth in subterms(premise).items() if not depth):
            return any(_functions(premise) <= mentioned for mentioned in about)
        if not own:
            return not any(map(is_symbol, premise.free))
        return _functions(premise) <= frozenset().union(*about)

    def _options(self, x: Var, rule: Rule, values: Values) -> list[Term]:
        """What is at hand for a variable, the likeliest first."""
        at_hand = sorted((y for y in self.scene.variables if y.sort == x.sort), key=digest)
        own: list[Term] = [y for y in at_hand if not is_symbol(y) and y not in guidance.AMBIENT.values()]
        own.sort(key=lambda y: y not in self.goal.free)
        if "." in x.name:  # a part of a second model
            return [y for y in at_hand if y.name.partition(".")[2] == x.name.partition(".")[2]]
        if x.sort != REAL:
            # Terms are many, so they are offered only where a property or the sort picks out a few.
            is_apt = x.sort.parts[:1] == (REAL,) or _has_property(x, rule)
            options = dict.fromkeys([*own, *(self._compounds(x) if is_apt else ())])
            return [y for y in options if y not in values.values()]
        if NAT(x) in rule.fact.premises:
            counts = [t.args[0] for t in reads(self.goal)] + [y for y in own if y in self.context.naturals]
            counts += [t.args[2] for t in _iterates(self.goal) or _iterates(conjunction(self.given))]
            return list(dict.fromkeys(normal(n) for n in counts if n.free))
        tight = [substitute(rule.slacks[x], values)] if x in rule.slacks else []
        numbers = dict.fromkeys(t for formula in (*self.given[::-1], self.goal) for t in _numbers(formula))
        others = (t for t in numbers if not t.free <= self.context.naturals.keys())
        others = (t for t in others if t not in guidance.AMBIENT.values())
        if tight:  # a formula in the parts of the model is then no better
            others = (t for t in others if t.free.isdisjoint(guidance.AMBIENT.values()) or not is_scalar(t))
        return [Num(0), *islice(others, MAX_NUMBERS), *tight, Num(1)]

    def _compounds(self, x: Var) -> Iterator[Term]:
        """The arguments of symbols, the words and the iterations that have its sort."""
        words = [w for alike in self.scene.words.values() for w in alike]
        inside = (t for w in words if isinstance(w.head, Var) for t in w.args)
        for t in (*inside, *words, *(t.head(*t.args[:2]) for t in _iterates(self.goal))):
            if t.sort == x.sort and not (isinstance(t, Var) or movable(t) or any(map(_is_start, reads(t)))):
                yield t
