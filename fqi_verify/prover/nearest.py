"""The result that comes nearest to an open goal, and the premise that it lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import REAL, Lam, Num, Term
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Citation, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, candidates, instance
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.engine.work import Exhausted
from fqi_verify.prover.firm import parts_of, without_point
from fqi_verify.prover.searches import Searches

WORK = 900  # for the premises of one result
MAX_RESULTS, MAX_TRIED = 30, 4  # that are matched with the goal, and whose premises are tried
LEAST_SCORE, LEAST_KINSHIP = 0.3, 0.6
HINT_BONUS, NEARLY = 0.3, 0.15
LEAST_SHARE = 0.4  # of the goal's words, for a result that is not cited
_COMMON = frozenset(
    ["abs", "expect", "inverse", "is_distribution", "ite", "power", "range_sum", "sqrt", "sum"]
)
_SIGNS = {
    **dict.fromkeys(["and", "add", "mul"], (1, 1)),
    **dict.fromkeys(["not", "inverse", "le", "lt"], (-1, 1)),
    **dict.fromkeys(["eq", "power"], (0, 0)),
}


@dataclass(frozen=True)
class Nearest:
    """A result, what an instance of it `gives`, and the first premise that this `lacks`, if known."""

    name: str
    gives: str = ""
    lacks: str = ""


def _words(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset(name_of(head) for t in terms for head in catalogue.heads(t))


class Neighbours:
    """`typed` are the words of the language in the text of the goal."""

    def __init__(
        self, statement: Statement, goal: Term, context: Context, hints: Sequence[Citation], typed: Set[str]
    ) -> None:
        self._goal, self._context, self._scene, self._typed = goal, context, scene_of(goal, context), typed
        self._hints = [rule for citation in hints for rule in citation(self._scene)]
        self._engine = Searches(statement).engine
        self._engine.instances.citations = hints
        self._words = _words([goal])
        self._assumed = _words(formula.plain for formula in statement.assumptions)

    def nearest(self, write: Callable[[Term], str]) -> Nearest | None:
        """`write` gives the text of a term, if it can. A premise that fails on examples is a last resort."""
        hopeless = None
        for name, fact in self._instances()[:MAX_TRIED]:
            if gives := write(fact.formula):
                if (missing := next(filter(self._is_lacking, fact.premises), None)) is None:
                    return Nearest(name, gives)
                if lacks := write(missing):
                    is_cited = any(name == rule.name for rule in self._hints)
                    is_whole = set(_compared(self._goal)) <= set(_compared(fact.formula))
                    if is_cited or is_whole or not self._seems_false(missing):
                        return Nearest(name, gives, lacks)
                    hopeless = hopeless or Nearest(name, gives, lacks)
        return next(self._akin(), hopeless)

    def _akin(self) -> Iterator[Nearest]:
        """With no instance, a result is worth naming only if it has the goal's rarer words."""
        rare = self._words - _COMMON
        for kinship, entry in self._related:
            if rare and kinship >= LEAST_KINSHIP and len(entry.names & rare) >= min(2, len(rare)):
                yield Nearest(entry.result.name)

    def _is_lacking(self, premise: Term) -> bool:
        self._engine.allowance = WORK
        with suppress(Exhausted):
            return not any(self._engine.establish(premise, self._context, level) for level in (0, 1))
        return True

    def _seems_false(self, premise: Term) -> bool:
        self._engine.allowance = WORK
        return self._engine.oracle.holds(premise, self._context, insist=True) is False

    @cached_property
    def _related(self) -> list[tuple[float, catalogue.Entry]]:
        """Results by how alike their words are to those of the goal, and of the claim's hypotheses."""
        present = set(map(name_of, self._scene.words))
        entries = {x.result: x for x in (*catalogue.entries(present), *catalogue.mentioning(self._typed))}
        found, assumed = [], self._assumed - self._words
        for entry in entries.values():
            if shared := entry.names & self._words:
                said = entry.result.statement(*catalogue.example_sorts(entry.result))[1]
                alike = len(shared) / len(entry.names | self._words)
                met = len(_words([said]) & assumed) / (len(assumed) + 1)
                differs = _is_equation(said) != _is_equation(self._goal)
                found.append((alike + met / 2 - differs / 5, entry))
        return sorted(found, key=lambda pair: -pair[0])

    def _rules(self) -> Iterator[tuple[float, Rule]]:
        yield from ((HINT_BONUS, rule) for rule in self._hints)
        axes = catalogue.axes_in(self._scene)
        for kinship, entry in self._related[:MAX_RESULTS]:
            if len(entry.names & self._words) >= LEAST_SHARE * len(self._words):
                for sorts in catalogue.fitting(entry.result, self._scene, axes):
                    yield max(kinship, 0) / 4, catalogue.as_rule(entry.result, sorts)

    def _instances(self) -> list[tuple[str, Fact]]:
        """By how much of the goal the rule itself explains, and not the values put into it."""
        wanted, scored = parts_of(self._goal), []
        for bonus, rule in self._rules():
            for _, values in candidates(rule, self._scene, {}, eager=False)[:2]:
                if wanted and (fact := instance(rule, values, 1)) and (found := parts_of(fact.formula)):
                    put_in = frozenset().union(*map(parts_of, values.values()))
                    own = found.union(*map(parts_of, fact.premises)) - put_in
                    size = len(wanted - put_in) + len(wanted & put_in) / 3
                    score = len(own & wanted) / size - len(found - wanted) / len(found) / 2
                    if rule.name[:1].isalpha() and self._bears(fact):
                        scored.append((score + bonus, rule.name, fact))
        scored.sort(key=lambda entry: (-entry[0], len(entry[2].premises)))
        least = max(LEAST_SCORE, scored[0][0] - NEARLY) if scored else 0
        return [(name, fact) for score, name, fact in scored if score >= least]

    def _bears(self, fact: Fact) -> bool:
        """Whether it is at values of the claim, and bounds a term of the goal from the right side."""
        new = frozenset().union(*(t.free for t in (fact.formula, *fact.premises))) - self._context.mentioned
        if any(x.sort == REAL and not is_symbol(x) for x in new - self._goal.free):
            return False
        compared, needed = dict(_compared(fact.formula)), dict(_compared(self._goal))
        shared = compared.keys() & (parts_of(self._goal) | self._goal.free)
        useful = (t for t in shared if compared[t] * needed.get(t, 0) >= 0)
        return not compared or any(_is_particular(t) or not _is_particular(self._goal) for t in useful)


def _conclusion(t: Term) -> Term:
    """What stands under its quantifiers and premises."""
    while word_of(t) in ("forall", "always", "all_below", "implies"):
        t = last.body if isinstance(last := arguments(t)[-1], Lam) else last
    return t


def _is_equation(t: Term) -> bool:
    return word_of(_conclusion(t)) == "eq"


def _compared(t: Term, sign: int = 1) -> Iterator[tuple[Term, int]]:
    """The outermost terms of a formula that are not arithmetic: 1 if it wants one large, and -1 if small."""
    word, parts = word_of(t := _conclusion(t)), arguments(t)
    is_negated = word == "mul" and isinstance(parts[0], Num) and parts[0].value < 0
    if word in _SIGNS:
        for part, own in zip(parts, _SIGNS[word], strict=False):
            yield from _compared(part, -sign if is_negated else sign * own)
    elif t.sort == REAL:
        yield without_point(t), sign


def _is_particular(t: Term) -> bool:
    """Whether it speaks of something that the claim declares, and not of its model alone."""
    return any(x not in guidance.AMBIENT.values() and not is_symbol(x) for x in t.free)
