"""Choosing instances of general statements: library results, earlier claims, and hypotheses on functions.

An instance is worth having when its words occur in the goal or the hypotheses. So each word of a rule is
matched against those words, and the instances that agree with them most are kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import count, islice, product
from typing import NamedTuple

from fqi_verify.kernel import BOOL, App, Defined, Lam, Primitive, Term, Var, substitute
from fqi_verify.prover.auto.facts import Fact, is_trivial
from fqi_verify.prover.auto.matching import match, unknowns
from fqi_verify.prover.auto.products import Values, hole, movable
from fqi_verify.prover.auto.words import opened, subterms, word

BEAM = 16


class Pattern(NamedTuple):
    term: App
    weight: float
    in_premise: bool


@dataclass(frozen=True, eq=False)
class Rule:
    """A fact whose variables are unknowns. `defaults` are values for those that matching leaves open."""

    name: str
    fact: Fact
    defaults: Mapping[Var, Term] = field(default_factory=dict)

    @staticmethod
    def of(name: str, fact: Fact, defaults: Values, given: Values) -> Rule:
        renamed = {x: Var(f"!{x.name}", x.sort) for x in fact.variables if x not in given}
        general = fact.instance({**renamed, **given}, tuple(renamed.values())).given()
        return Rule(name, general, {renamed[x]: value for x, value in defaults.items() if x in renamed})

    @cached_property
    def _parts(self) -> tuple[list[Pattern], list[Pattern]]:
        serial = count()
        words: dict[App, Pattern] = {}
        comparisons: list[Pattern] = []

        def walk(t: Term, weight: float, in_premise: bool, unfolded: bool) -> None:
            if isinstance(t, Lam):
                walk(t(Var(f"!{next(serial)}", t.domain)), weight, in_premise, unfolded)
            if not isinstance(t, App):
                return
            found = word(t)
            if found is not None and (found not in words or words[found].weight < weight):
                words[found] = Pattern(found, weight, in_premise)
            if t.head in map(Primitive, ("le", "lt", "eq")) and weight > 0.4 and unknowns(t):
                comparisons.append(Pattern(t, weight, in_premise))
            transparent = found is None or (t.sort == BOOL and any(isinstance(a, Lam) for a in t.args))
            for argument in t.args:
                walk(argument, weight if transparent else weight * 0.3, in_premise, unfolded)
            if found is not None and not unfolded and t.sort != BOOL and (body := opened(t)) is not None:
                walk(body, weight * 0.2, in_premise, True)

        walk(self.fact.formula, 1, False, False)
        for premise in self.fact.premises:
            walk(premise, 0.5, True, False)
        ranked = sorted(words.values(), key=lambda p: (-round(p.weight, 3), -len(unknowns(p.term)), -p.term.height))
        return [p for p in ranked if p.term.head is not Primitive("inverse") or p.weight == 1], comparisons

    @property
    def words(self) -> list[Pattern]:
        return self._parts[0]

    @property
    def comparisons(self) -> list[Pattern]:
        return self._parts[1]


@cache
def _words(formula: Term) -> dict[App, float]:
    found: dict[App, float] = {}
    for t, depth in subterms(formula).items():
        w = word(t)
        if w is not None and not (depth and isinstance(w.head, Primitive) and w.head.name in ("sum", "max", "nat")):
            found[w] = max(found.get(w, 0), 0.8**depth)
    return found


@cache
def _comparisons(formula: Term) -> list[App]:
    relations = [Primitive(name) for name in ("le", "lt", "eq")]
    return [t for t, depth in subterms(formula).items() if not depth and t.head in relations]


class Scene:
    """The words and comparisons at hand, each with how much it matters."""

    def __init__(self, goal: Term, hypotheses: Iterable[tuple[Term, float]]) -> None:
        self.words: dict[Term, dict[App, float]] = {}
        self.wanted = _comparisons(goal)
        self.granted: list[App] = []
        self.variables = set(goal.free)
        self._add(goal, 1)
        for formula, weight in hypotheses:
            self._add(formula, weight)
            self.granted += _comparisons(formula)
            self.variables |= formula.free

    def _add(self, formula: Term, weight: float) -> None:
        for w, salience in _words(formula).items():
            alike = self.words.setdefault(w.head, {})
            alike[w] = max(alike.get(w, 0), salience * weight)

    def salience(self, pattern: App) -> float:
        """How much the most important word that is an instance of the pattern matters."""
        alike = self.words.get(pattern.head, {})
        if alike.get(pattern) == 1:
            return 1
        return max((weight for w, weight in alike.items() if match(pattern, w)), default=0)


State = tuple[float, Values]


def _best(states: Iterable[State], width: int) -> list[State]:
    distinct: dict[frozenset[tuple[Var, Term]], State] = {}
    for state in sorted(states, key=lambda state: -state[0]):
        distinct.setdefault(frozenset(state[1].items()), state)
    return list(distinct.values())[:width]


def _extended(rule: Rule, state: State, pattern: Pattern, targets: Mapping[App, float]) -> Iterator[State]:
    score, values = state
    own = rule.fact.variables
    t = substitute(pattern.term, {x: values[x] for x in unknowns(pattern.term) if x in values})
    yield state
    for target, salience in targets.items():
        for more in match(t, target):
            bound = {x: value for x, value in more.items() if x in own}
            if not (len(more) > len(bound) and _captures(more, bound)):
                yield score + pattern.weight * salience, {**values, **bound}


def _captures(everything: Values, bound: Values) -> bool:
    """Whether a variable of the rule would depend on one that the rule itself quantifies."""
    inner = {value for x, value in everything.items() if x not in bound and value in movable(value)}
    return any(not inner.isdisjoint(value.free) for value in bound.values())


def candidates(rule: Rule, scene: Scene, start: Values, *, eager: bool) -> list[State]:
    """Values for the variables of a rule, the most fitting first. `eager` also tries those that fit little."""
    own = rule.fact.variables
    states: list[State] = [(0, start)]
    for pattern in rule.words:
        if targets := scene.words.get(pattern.term.head):
            states = _best((new for state in states for new in _extended(rule, state, pattern, targets)), BEAM)
    if not eager:
        states = [state for state in states if state[0] > 0 or start]
    for pattern in (*rule.words, *rule.comparisons):
        if pattern in rule.comparisons:
            targets = dict.fromkeys(scene.granted[::-1] if pattern.in_premise else scene.wanted, 0.5)
        else:
            targets = scene.words.get(pattern.term.head, {})
        needed = unknowns(pattern.term).intersection(own)
        states = _best(
            (
                new
                for state in states
                for new in ([state] if needed.issubset(state[1]) else _extended(rule, state, pattern, targets))
            ),
            BEAM,
        )
    complete = (values for _, partial in states for values in _completed(rule, partial, scene, eager))
    return _best(((_fit(rule, values, scene), values) for values in complete), 2 * BEAM)


def _completed(rule: Rule, values: Values, scene: Scene, eager: bool) -> Iterator[Values]:
    """Fill what matching has left open: by a default, a variable at hand, or a hole."""
    missing = [x for x in rule.fact.variables if x not in values]
    taken = [y for value in values.values() for y in movable(value)]
    choices: list[list[Term]] = []
    for x in missing:
        options: list[Term] = [rule.defaults[x]] if x in rule.defaults else []
        if eager and not options and x.sort.parts:
            at_hand = (y for y in scene.variables if y.sort == x.sort and y.name[0] not in "@?")
            options += sorted(at_hand, key=lambda y: y.name)
        if not x.sort.parts and (not options or x.name not in ("!gamma", "!Rmax")):
            if x.sort.is_finite or eager or _is_index(rule, x):
                taken.append(hole(x.sort, taken))
                options.append(taken[-1])
        choices.append(options)
    for chosen in islice(product(*choices), 6):
        yield {**values, **dict(zip(missing, chosen, strict=True))}


def _is_index(rule: Rule, x: Var) -> bool:
    return Primitive("nat")(x) in rule.fact.premises


def _fit(rule: Rule, values: Values, scene: Scene) -> float:
    """The share of the words of an instance that are at hand."""
    total = found = 0.0
    for pattern in rule.words:
        if pattern.weight > 0.25 and pattern.term.sort != BOOL or is_predicate(pattern.term) and not pattern.in_premise:
            t = substitute(pattern.term, {x: values[x] for x in unknowns(pattern.term) if x in values})
            total += pattern.weight
            found += pattern.weight * (scene.salience(t) if isinstance(t, App) else 1)
    for pattern in rule.comparisons:
        t = substitute(pattern.term, {x: values[x] for x in unknowns(pattern.term) if x in values})
        if any(match(t, other) for other in (scene.granted if pattern.in_premise else scene.wanted)):
            found += 0.2 * pattern.weight
            total += 0.1 * pattern.weight
    loose = sum(x.sort.parts == () and not x.sort.is_finite and bool(movable(values[x])) for x in rule.fact.variables)
    return (found / total if total else 0.5) * 0.8**loose


def is_predicate(t: Term) -> bool:
    return t.sort == BOOL and isinstance(t, App) and isinstance(t.head, Defined)


def instance(rule: Rule, values: Values, cost: float) -> Fact | None:
    """The instance as a fact, unless it is empty or plainly out of reach."""
    variables = tuple(dict.fromkeys(x for value in values.values() for x in movable(value)))
    fact = replace(rule.fact.instance(values, variables), cost=cost)
    if is_trivial(fact.formula) or any(is_trivial(premise) is False for premise in fact.premises):
        return None
    return fact
