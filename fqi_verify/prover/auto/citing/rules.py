"""Choosing instances of general statements: library results, earlier claims, and hypotheses on functions.

An instance is worth having when its words occur in the goal or the hypotheses. So each word of a rule is
matched against those words, and the instances that agree with them most are kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import count, islice, product
from typing import NamedTuple

from fqi_verify.inspection import name_of
from fqi_verify.kernel import (
    BOOL,
    INVERSE,
    LE,
    NOT,
    REAL,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    substitute,
)
from fqi_verify.language.meanings.definitions import largest, smallest
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed, clauses, is_comparison, is_trivial
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.likeness import is_same
from fqi_verify.prover.auto.terms.matching import essence, match, unknowns
from fqi_verify.prover.auto.terms.products import Values, hole, movable
from fqi_verify.prover.auto.terms.words import bulky, is_arithmetic, opened, spellings, subterms, word

BEAM = 12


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
            if found is not None and unknowns(found) and (found not in words or words[found].weight < weight):
                words[found] = Pattern(found, weight, in_premise)
            if is_comparison(t) and t.head is not NOT and weight > 0.4 and unknowns(t):
                comparisons.append(Pattern(t, weight, in_premise))
            is_logic = t.sort == BOOL and (not in_premise or any(isinstance(a, Lam) for a in t.args))
            transparent = found is None or is_logic or t.head is INVERSE
            for argument in t.args:
                walk(argument, weight if transparent else weight * 0.3, in_premise, unfolded)
            if found is not None and not unfolded and t.sort != BOOL and (body := opened(t)) is not None:
                walk(body, weight * 0.2, in_premise, True)

        walk(self.fact.formula, 1, False, False)
        for premise in self.fact.premises:
            walk(premise, 0.5, True, False)
            if isinstance(premise, App) and name_of(premise.head) in guidance.TELLING:
                words[premise] = Pattern(premise, 1.1, True)
        ranked = sorted(
            words.values(), key=lambda p: (-round(p.weight, 3), -len(unknowns(p.term)), -p.term.height)
        )
        comparisons.sort(key=lambda p: (p.in_premise, -p.term.height))
        return [p for p in ranked if p.term.head is not Primitive("inverse")], comparisons

    @cached_property
    def slacks(self) -> dict[Var, Term]:
        """For each number that a premise only bounds, the tightest value at which that premise holds."""
        found: dict[Var, Term] = {}
        for clause in (c for premise in self.fact.premises for c in clauses(assumed(premise))):
            match clause.formula:
                case App(Primitive("le"), (low, high)) if not clause.premises and all(
                    x.sort.is_finite for x in clause.variables
                ):
                    for x, other, extreme in ((high, low, largest), (low, high, smallest)):
                        bound = abstract(clause.variables, other)
                        if (
                            isinstance(x, Var)
                            and x in self.fact.variables
                            and not isinstance(other, Var | Num)
                        ):
                            found.setdefault(x, extreme(bound) if clause.variables else other)
        return found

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
        if w is not None and not (
            depth and isinstance(w.head, Primitive) and w.head.name in ("sum", "max", "nat")
        ):
            for spelling in (w, *spellings(w)):
                found[spelling] = max(found.get(spelling, 0), 0.8**depth)
    return found


@cache
def _comparisons(formula: Term) -> list[App]:
    relations = [Primitive(name) for name in ("le", "lt", "eq")]
    found = [t for t, depth in subterms(formula).items() if not depth and t.head in relations]
    for t in list(found):
        match t.args:
            case App(Primitive("abs"), (x,)), bound if t.head is not Primitive("eq"):
                found += [App(LE, (-bound, x)), App(LE, (x, bound))]
    return found


def _has_index(w: Term) -> bool:
    """Whether a word stands under a quantifier or a sum over numbers."""
    return any(x.sort == REAL for x in movable(w))


class Targets(dict[App, float]):
    """Terms, each with how much it matters. Scenes share equal ones, and so what was matched with them."""

    __hash__ = object.__hash__  # type: ignore[assignment]


@lru_cache(maxsize=2**12)
def _targets(*weighted: tuple[App, float]) -> Targets:
    return Targets(weighted)


_NONE = Targets()


class Scene:
    """The words and comparisons at hand."""

    def __init__(
        self, goal: Term, hypotheses: Iterable[tuple[Term, float]], *, indexed: bool = False
    ) -> None:
        words: dict[Term, dict[App, float]] = {}
        granted: dict[App, float] = {}
        stated = list(hypotheses)
        is_indexed = indexed or any(map(_has_index, _words(goal)))
        for formula, weight in ((goal, 1), *stated):
            for w, salience in _words(formula).items():
                if is_indexed or not _has_index(w):
                    alike = words.setdefault(w.head, {})
                    alike[w] = max(alike.get(w, 0), salience * weight)
        for formula, weight in stated:
            granted |= dict.fromkeys(_comparisons(formula), 0.5 * weight)
        self.words = {head: _targets(*alike.items()) for head, alike in words.items()}
        self.wanted = _targets(*dict.fromkeys(_comparisons(goal), 0.5).items())
        self.granted = _targets(*granted.items())
        self.variables = goal.free.union(*(formula.free for formula, _ in stated))

    def sight(self, rule: Rule) -> Sight:
        words = tuple([self.words.get(p.term.head, _NONE) for p in rule.words])
        return Sight(words, tuple([self.granted if p.in_premise else self.wanted for p in rule.comparisons]))


class Sight(NamedTuple):
    """All of a scene that bears on a rule: the targets of each of its words and comparisons."""

    words: tuple[Targets, ...]
    comparisons: tuple[Targets, ...]


Pairs = tuple[tuple[Var, Term], ...]
State = tuple[float, Values]


def _best(states: Iterable[State], width: int) -> list[State]:
    distinct: dict[frozenset[tuple[Var, Term]], State] = {}
    for state in sorted(states, key=lambda state: -state[0]):
        distinct.setdefault(frozenset(state[1].items()), state)
    return list(distinct.values())[:width]


@cache
def _is_rigid(t: Term) -> bool:
    """Whether a pattern matches in one way at most, whatever is known of its unknowns."""
    if isinstance(t, Lam):
        return not unknowns(t)
    if not isinstance(t, App) or not unknowns(t):
        return True
    return not is_arithmetic(t) and t.head not in unknowns(t) and all(map(_is_rigid, t.args))


def _known(pattern: Term, values: Values) -> Pairs:
    return tuple([(x, values[x]) for x in unknowns(pattern) if x in values])


@lru_cache(maxsize=2**15)
def _matches(pattern: Term, known: Pairs, targets: Targets) -> list[tuple[float, Values]]:
    """The weight of each target that a pattern matches, with the values of its other unknowns."""
    if not _is_rigid(pattern):
        pattern, known = substitute(pattern, dict(known)), ()
    found = ((weight, more) for target, weight in targets.items() for more in match(pattern, target))
    return [(weight, more) for weight, more in found if all(is_same(t, more.get(x, t)) for x, t in known)]


def _extended(rule: Rule, state: State, pattern: Pattern, targets: Targets) -> Iterator[State]:
    score, values = state
    own = rule.fact.variables
    if all(x in values or x not in own for x in unknowns(pattern.term)):
        yield score + pattern.weight * _salience(pattern.term, values, targets), values
        return
    is_met = False
    for weight, more in _matches(pattern.term, _known(pattern.term, values), targets):
        bound = {x: value for x, value in more.items() if x in own}
        if not (len(more) > len(bound) and _captures(more, bound)):
            is_met = True
            yield score + pattern.weight * weight, {**bound, **values}
    if not (is_met and pattern.in_premise and is_comparison(pattern.term)):
        yield state


def _salience(pattern: Term, values: Values, targets: Targets) -> float:
    """How much the most important target that is an instance of the pattern matters."""
    return max([weight for weight, _ in _matches(pattern, _known(pattern, values), targets)], default=0)


def _captures(everything: Values, bound: Values) -> bool:
    """Whether a variable of the rule would depend on one that the rule itself quantifies."""
    inner = {value for x, value in everything.items() if x not in bound and value in movable(value)}
    return any(not inner.isdisjoint(value.free) for value in bound.values())


def matched(rule: Rule, scene: Scene, start: Values, *, eager: bool) -> list[State]:
    """The values that matching gives to some variables of a rule."""
    return _matched(rule, scene.sight(rule), start, eager)


def _matched(rule: Rule, sight: Sight, start: Values, eager: bool) -> list[State]:
    own = rule.fact.variables
    states: list[State] = [(0, start)]
    words = [(p, targets) for p, targets in zip(rule.words, sight.words, strict=True) if targets]
    words = [(pattern, targets) for pattern, targets in words if eager or pattern.weight > 0.25]
    for pattern, targets in words:
        states = _best((new for state in states for new in _extended(rule, state, pattern, targets)), BEAM)
    if not eager and not start:
        states = [state for state in states if state[0] > 0.6 * states[0][0]]
    ambiguous = [(pattern, targets) for pattern, targets in words if not _is_rigid(pattern.term)]
    for pattern, targets in (*ambiguous, *zip(rule.comparisons, sight.comparisons, strict=True)):
        needed = unknowns(pattern.term).intersection(own)
        settled = [
            state for state in states if state[1].keys() >= needed or _is_vague(pattern.term, state[1])
        ]
        others = [state for state in states if state not in settled]
        states = _best(
            [*settled, *(new for state in others for new in _extended(rule, state, pattern, targets))], BEAM
        )
    return states


def candidates(rule: Rule, scene: Scene, start: Values, *, eager: bool, guess: bool = False) -> list[State]:
    """Values for the variables of a rule, the most fitting first.

    `eager` also keeps those that fit little, and `guess` fills open functions with any that are at hand.
    """
    at_hand = scene.variables if guess else frozenset()
    return list(_candidates(rule, scene.sight(rule), tuple(start.items()), eager, at_hand))


@lru_cache(maxsize=2**13)
def _candidates(rule: Rule, sight: Sight, start: Pairs, eager: bool, at_hand: frozenset[Var]) -> list[State]:
    complete = [
        (score, values)
        for score, partial in _matched(rule, sight, dict(start), eager)
        for values in _completed(rule, partial, eager, at_hand)
    ]
    return _best(((_fit(rule, values, sight), values) for _, values in _best(complete, BEAM)), BEAM)


def _is_vague(pattern: Term, values: Values) -> bool:
    """Whether a pattern, such as 0 <= c, has nothing by which to tell one comparison from another."""
    return not essence(substitute(pattern, values))


def _completed(rule: Rule, values: Values, eager: bool, at_hand: frozenset[Var]) -> Iterator[Values]:
    """Fill what matching has left open: by a default, a variable at hand, or a hole."""
    values = {**values, **{x: t for x, t in rule.defaults.items() if x not in values and x.sort.parts}}
    missing = [x for x in rule.fact.variables if x not in values]
    taken = [y for value in values.values() for y in movable(value)]
    choices: list[list[Term]] = []
    for x in missing:
        options: list[Term] = [rule.defaults[x]] if x in rule.defaults else []
        if not options and x.sort.parts:
            alike = (y for y in at_hand if y.sort == x.sort and y.name[0] not in "@?")
            options += sorted(alike, key=lambda y: y.name)
        is_ambient = x in rule.defaults and x.name[1:] in guidance.CONSTANTS
        if x in rule.slacks and not is_ambient:
            options.append(rule.slacks[x])
        elif not x.sort.parts and not is_ambient and (x.sort.is_finite or eager or _is_index(rule, x)):
            taken.append(hole(x.sort, taken))
            options.append(taken[-1])
        choices.append(options)
    for chosen in islice(product(*choices), 6):
        guessed = dict(zip(missing, chosen, strict=True))
        guessed = {x: substitute(t, {**guessed, **values}) for x, t in guessed.items()}
        if not any(map(unknowns, guessed.values())):
            yield {**values, **guessed}


def _is_index(rule: Rule, x: Var) -> bool:
    return Primitive("nat")(x) in rule.fact.premises


def _fit(rule: Rule, values: Values, sight: Sight) -> float:
    """The share of the words of an instance that are at hand."""
    total = found = 0.0
    words = zip(rule.words, sight.words, strict=True)
    weighty = [(p, targets) for p, targets in words if p.weight > (1 if p.term.sort == BOOL else 0.25)]
    saliences = {p.term: _salience(p.term, values, targets) for p, targets in weighty}
    for pattern, _ in weighty:
        salience = saliences[pattern.term]
        if not salience and name_of(pattern.term.head) in ("sup_norm", "span"):  # it bounds what is inside
            inside = [
                s for w, s in saliences.items() if isinstance(w.head, Var) and w.head in pattern.term.free
            ]
            salience = 0.75 * min(inside, default=0)
        total += pattern.weight / (3 if pattern.in_premise and not salience else 1)
        found += pattern.weight * salience
    for pattern, targets in zip(rule.comparisons, sight.comparisons, strict=True):
        if pattern.term.height > 2 and _salience(pattern.term, values, targets):
            found += 0.2 * pattern.weight
            total += 0.1 * pattern.weight
    loose = sum(
        x.sort.parts == () and not x.sort.is_finite and bool(movable(values[x])) for x in rule.fact.variables
    )
    return (found / total if total else 0.5) * 0.8**loose


def meets_goal(rule: Rule, values: Values, scene: Scene) -> bool:
    """Whether an instance concludes something about a compound word that stands in the goal itself."""
    return any(
        p.weight == 1
        and isinstance(p.term.head, Defined)
        and sum(not depth and word(t) is not None for t, depth in subterms(p.term).items()) > 1
        and _salience(p.term, values, scene.words.get(p.term.head, _NONE)) == 1
        for p in rule.words
    )


def is_predicate(t: Term) -> bool:
    return t.sort == BOOL and isinstance(t, App) and isinstance(t.head, Defined)


def instance(rule: Rule, values: Values, cost: float) -> Fact | None:
    """The instance as a fact, unless it is empty or plainly out of reach."""
    variables = tuple(dict.fromkeys(x for value in values.values() for x in movable(value)))
    fact = replace(rule.fact.instance(values, variables), cost=cost)
    if any(x.sort == REAL and "samples" in bulky(value) for x, value in values.items()):
        return None
    words = [
        substitute(p.term, values)
        for p in rule.words
        if p.weight > 0.25 and not p.in_premise and isinstance(p.term.head, Var)
    ]
    if len(set(words)) < len(words):
        return None
    if is_trivial(fact.formula) or any(is_trivial(premise) is False for premise in fact.premises):
        return None
    return fact
