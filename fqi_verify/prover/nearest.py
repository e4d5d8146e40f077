"""The result that comes nearest to an open goal: what it gives, the premise that it lacks, and what is left.

Each instance of a related result that bounds a term of the goal is tried on examples. One is near if it would
do, but for a premise or for a last comparison. If none is, the results that are most like the goal are named.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from fqi_verify.inspection import arguments, head_of, size_of, subterms, word_of
from fqi_verify.kernel import LE, NAT, REAL, App, Num, Term, Var, bind, conjunction, from_polynomial
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.backward import conclusions
from fqi_verify.prover.auto.citing.instances import scene_of
from fqi_verify.prover.auto.citing.rules import Rule, candidates, instance
from fqi_verify.prover.auto.comparisons.sampling import is_scalar
from fqi_verify.prover.auto.knowledge.facts import Fact, is_trivial
from fqi_verify.prover.auto.terms.likeness import fingerprint, is_same, surface
from fqi_verify.prover.auto.terms.matching import match, unknowns
from fqi_verify.prover.auto.terms.products import Values
from fqi_verify.prover.kinship import related
from fqi_verify.prover.library import Result, results
from fqi_verify.prover.narrowing import Goal, Prober

MAX_RESULTS, MAX_INSTANCES = 8, 4  # that are matched with the goal, and of each
MAX_TRIED, WORK = 3, 300  # the instances whose premises get a search, and its steps for each
MAX_MATCHED = 6000  # symbols of the goal, times the results that it is matched with
MAX_JUDGED, MAX_RELATED = 12, 2  # the instances that are tried on examples, and the other results listed

# The merit of a result is its kinship, and FITS more if all that an instance needs holds on examples.
# An instance is shown if it has the most merit, or if that less half its lag behind the best comes to NAMED.
FITS, NAMED = 3, 10
_SIGNS = {
    **dict.fromkeys(["and", "add", "mul"], (1, 1)),
    **dict.fromkeys(["not", "inverse", "le", "lt"], (-1, 1)),
    **dict.fromkeys(["sqrt", "exp", "log"], (1,)),
    "eq": (0, 0),
}


@dataclass(frozen=True)
class Nearest:
    """A result, what an instance of it `gives`, the first premise that it `lacks`, and what that `leaves`."""

    name: str
    gives: str = ""
    lacks: str = ""
    leaves: str = ""
    title: str = ""
    related: tuple[str, ...] = ()
    is_enough: bool = False  # it lacks nothing else, and all that it needs holds on examples


class _Use(NamedTuple):
    merit: float
    name: str
    fact: Fact
    rest: Term | None  # what is left of the goal, if anything
    false: list[Term]  # the premises that fail on examples


class Neighbours:
    def __init__(self, statement: Statement, goal: Goal, prober: Prober) -> None:
        self._statement, self._prober = statement, prober
        (self._goal, self._context), self._scene = goal, scene_of(*goal)

    def applied(self, write: Callable[[Term], str]) -> Iterator[Nearest]:
        """The best first. `write` gives the text of a term, if it can."""
        uses = sorted(self._uses(), key=lambda use: -use.merit)
        merits = [*((kinship, result.name) for kinship, result in self._related), *(use[:2] for use in uses)]
        for use in uses[:MAX_TRIED]:
            rival = max(merit for merit, name in merits if name != use.name)
            if use.merit <= rival and use.merit - (rival - use.merit) / 2 < NAMED:
                continue
            unproved = (t for t in use.fact.premises if not self._prober.proves(Goal(t, self._context), WORK))
            missing = use.false or list(islice(unproved, 2))
            is_done = use.rest is None or self._prober.proves(Goal(use.rest, self._context), WORK)
            parts = use.fact.formula, next(iter(missing), None), None if is_done else use.rest
            texts = [write(t) if t is not None else "" for t in parts]
            if all(text or t is None for text, t in zip(texts, parts, strict=True)):
                gives, lacks, leaves = texts
                yield Nearest(use.name, gives, lacks, leaves, is_enough=not use.false and len(missing) < 2)

    def akin(self) -> Nearest | None:
        """With no instance."""
        alike = (
            result for kinship, result in self._related if kinship > 0 and not self._is_backwards(result)
        )
        if (first := next(alike, None)) is None:
            return None
        return Nearest(
            first.name, title=first.summary, related=tuple(x.name for x in islice(alike, MAX_RELATED))
        )

    def _is_backwards(self, result: Result) -> bool:
        """Whether it bounds terms of the goal, but each from the wrong side."""
        ways = set()
        for rule in (rule for whole in self._stated(result) for rule in conclusions(whole)):
            for side, own in zip(_sides(rule.fact.formula), (-1, 1), strict=False):
                met = (sign for t, sign in _compared(self._goal) if _is_telling(side) and match(side, t))
                ways |= {sign * own * (word_of(rule.fact.formula) != "eq") for sign in met}
        return ways == {-1}

    def _stated(self, result: Result) -> Iterator[Rule]:
        fitting = catalogue.fitting(result, self._scene, catalogue.axes_in(self._scene))
        return (catalogue.as_rule(result, sorts) for sorts in islice(fitting, 2))

    @cached_property
    def _related(self) -> list[tuple[float, Result]]:
        claim, supposed = self._statement.claim, [x.formula for x in self._context.stated if x.is_assumed]
        best = related(self._goal, supposed, f"{claim.name} {claim.title}")[:MAX_RESULTS]
        return [(kinship, results()[name]) for kinship, name in best]

    def _rules(self) -> Iterator[tuple[float, Rule]]:
        """A hint comes before any other. A result that could not be named is not tried."""
        most = self._related[0][0]
        cited = (rule for citation in self._prober.hints for rule in citation(self._scene))
        yield from ((max(most + FITS, NAMED), rule) for rule in cited if rule.name.isidentifier())
        for kinship, result in self._related[: max(MAX_MATCHED // size_of(self._goal), MAX_TRIED)]:
            if kinship + FITS > most:
                yield from ((kinship, rule) for rule in self._stated(result))

    def _fitting(self) -> Iterator[tuple[float, str, Fact, Term | None]]:
        for kinship, whole in self._rules():
            facts = {(f.formula, f.premises): f for rule in conclusions(whole) for f in self._instances(rule)}
            for fact in islice(facts.values(), MAX_INSTANCES):
                rest = _rest(self._goal, fact.formula)
                if rest is not self._goal and not any(is_same(t, self._goal) for t in fact.premises):
                    yield kinship, whole.name, fact, rest

    def _uses(self) -> Iterator[_Use]:
        for kinship, name, fact, rest in islice(self._fitting(), MAX_JUDGED):
            is_enough = rest is None or (not _has_size(fact.formula) and self._seems(rest))
            if is_enough or is_enough is None:
                false = [t for t in fact.premises if self._seems(t) is False]
                if not false or (len(false) == 1 and head_of(false[0]) is not NAT):
                    yield _Use(kinship + FITS * bool(is_enough and not false), name, fact, rest, false)

    def _seems(self, t: Term) -> bool | None:
        return self._prober.seems(Goal(t, self._context))

    def _instances(self, rule: Rule) -> Iterator[Fact]:
        """Those that are the goal, or that have one of its terms for a side."""
        t = rule.fact.formula
        telling = list(filter(_is_telling, _sides(t)))
        starts: list[Values] = list(match(t, self._goal)) if telling or not _sides(t) else []
        for side in telling:
            starts += (x for term, _ in _compared(self._goal) for x in match(side, term)[:2])
        for start in starts[:MAX_INSTANCES]:
            for _, values in candidates(rule, self._scene, start, eager=True, guess=True)[:2]:
                fact = instance(rule, values, 1)
                if fact and len(fact.variables) < 2 and self._is_natural(fact, rule, values):
                    yield _for_some_values(fact)

    def _is_natural(self, fact: Fact, rule: Rule, values: Values) -> bool:
        """Matching can make nearly any result fit, at values that nobody would choose."""
        tables = [value for x, value in values.items() if x.sort.parts and x not in rule.defaults]
        if len(set(tables)) < len(tables) or not fact.formula.free.isdisjoint(fact.variables):
            return False
        if any(isinstance(values.get(x), App) and values[x].free for x in rule.defaults if x.sort == REAL):
            return False  # A number of the model is made to fit.
        if not is_same(fact.formula, self._goal):
            return not (_is_circular(fact.formula) or any(map(_is_symbol, tables)))
        is_of_numbers = not any(x.sort.parts for x in values)
        is_as_written = all(map(is_same, _sides(fact.formula), _sides(self._goal)))
        return not _is_circular(fact.formula) and (is_as_written or not is_of_numbers)


def _for_some_values(fact: Fact) -> Fact:
    """The premises on the numbers that matching has left open become one, which says that there are such."""
    about = [t for t in fact.premises if not t.free.isdisjoint(fact.variables)]
    some = [~bind("forall", fact.variables, ~conjunction(about))] if about else []
    return replace(fact, variables=(), premises=(*(t for t in fact.premises if t not in about), *some))


def _has_size(t: Term) -> bool:
    """Examples are small, so they say nothing of a bound that grows with the size of a set."""
    return any(word_of(x) == "sum" and not x.free and not x.loose for x in subterms(t))


def _sides(t: Term) -> tuple[Term, ...]:
    return arguments(t) if word_of(t) in ("le", "lt", "eq") and arguments(t)[0].sort == REAL else ()


def _is_symbol(t: Term) -> bool:
    return isinstance(head := head_of(t), Var) and is_symbol(head)


def _is_telling(side: Term) -> bool:
    """Whether it is more than an unknown, which anything would match."""
    return bool(catalogue.heads(side)) or (isinstance(side, App) and head_of(side) not in unknowns(side))


def _compared(t: Term, sign: int = 1) -> Iterator[tuple[Term, int]]:
    """The terms that a formula compares, the outermost first: 1 if it wants one large, and -1 if small."""
    word, parts = word_of(t), arguments(t)
    is_negated = word == "mul" and isinstance(parts[0], Num) and parts[0].value < 0
    if t.sort == REAL and isinstance(t, App):
        yield t, sign
    for part, own in zip(parts, _SIGNS.get(word, ()), strict=False):
        yield from _compared(part, -sign if is_negated else sign * own)


def _is_circular(t: Term) -> bool:
    """Whether it bounds a word by way of itself, as matching can always arrange."""
    sides = _sides(t)
    return any(
        is_same(x, side) for side, other in zip(sides, sides[::-1], strict=True) for x, _ in _compared(other)
    )


def _rest(goal: Term, given: Term) -> Term | None:
    """What is left of the goal: None for nothing, and itself if the fact makes it no simpler."""
    if is_same(goal, given):
        return None
    if not (_sides(goal) and _sides(given)) or (word_of(goal) == "eq" and word_of(given) != "eq"):
        return goal
    (low, high), is_equation = _sides(goal), word_of(given) == "eq"
    relation = LE if word_of(given) == "lt" else head_of(goal)
    for small, large in [_sides(given), _sides(given)[::-1]][: 1 + is_equation]:
        gap = surface(high - low - (large - small))
        more, less = (
            from_polynomial({m: sign * c for m, c in gap.items() if sign * c > 0}) for sign in (1, -1)
        )
        options = [(large, high)] * is_same(small, low) + [(low, small)] * is_same(large, high)
        for sides in options if not is_equation else ():
            if not is_scalar(low if sides[0] is large else high):
                return None if is_trivial(relation(*sides)) else relation(*sides)
        if len(_words(more - less)) < len(_words(high - low)):
            rest = relation(*next(iter(options), (less, more)))
            return None if is_trivial(rest) else rest
    return goal


def _words(t: Term) -> set[int]:
    return {fingerprint(x) for m in surface(t) for x in m if not is_scalar(x)}
