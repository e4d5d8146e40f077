"""What a failed proof has to tell: the goal that is left, and the result that comes nearest to it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fqi_verify.errors import InputError
from fqi_verify.kernel import (
    LT,
    NAT,
    App,
    KernelError,
    Term,
    Var,
    abstract,
    assume,
    bind,
    conjunction,
)
from fqi_verify.language import VOCABULARY
from fqi_verify.language import definitions as defs
from fqi_verify.language.experiment import OUTCOME
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.language.symbols import is_symbol
from fqi_verify.language.writing import Writer
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Citation, scene_of
from fqi_verify.prover.auto.citing.rules import Rule, Scene, candidates, instance
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.auto.terms.words import name_of
from fqi_verify.prover.engine.goals import Engine
from fqi_verify.prover.engine.work import Exhausted
from fqi_verify.prover.firm import parts_of
from fqi_verify.prover.known import Stuck, conjuncts_of
from fqi_verify.prover.searches import Searches

WORK = 900  # for the premises of the nearest result
MAX_RESULTS = 30  # that are matched with the goal
LEAST_SCORE = 0.3
HINT_BONUS = 0.3


@dataclass(frozen=True)
class Nearest:
    """An instance of a result: what it `gives`, and the first premise that it `lacks`, if any."""

    name: str
    gives: str
    lacks: str


class Leftovers:
    """Each text is a formula of the claim that was read back as its term. So it can be pasted as a step.

    Nothing is worked out until it is asked for. Until then it keeps formulas, and no proofs.
    """

    def __init__(
        self, statement: Statement, formula: Formula, stuck: Stuck, hints: Sequence[Citation]
    ) -> None:
        self._statement, self._formula, self._hints = statement, formula, hints
        self._goal, self._fixed_there = stuck.left, stuck.context.fixed
        self._facts = [replace(x, derive=partial(assume, x.formula)) for x in stuck.context.stated]
        self._own = [x for variable in statement.variables for x in variable.parts]
        self._fixed = statement.goal(formula).free.union(self._own)
        given = set(conjuncts_of(statement.hypotheses))
        supposed = (part for fact in self._facts if fact.is_assumed for part in conjuncts_of(fact.formula))
        self._supposed = list(dict.fromkeys(part for part in supposed if part not in given))

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._statement.claim, self._own)

    @cached_property
    def goal(self) -> str:
        return self._text(self._goal, self._supposed) or self._formula.text

    def nearest(self) -> Nearest | None:
        with suppress(Exhausted, KernelError):
            engine, context = Searches(self._statement).engine, Context().extend(self._facts)
            engine.instances.citations, context.fixed = self._hints, self._fixed_there
            for name, fact in self._alike(context)[:3]:
                if gives := self._text(fact.formula, self._guards(fact.formula)):
                    engine.allowance = WORK
                    lacking = (x for x in fact.premises if not _is_established(engine, x, context))
                    if (premise := next(lacking, None)) is None:
                        return Nearest(name, gives, "")
                    if lacks := self._text(premise, self._supposed):
                        return Nearest(name, gives, lacks)
        return None

    def _alike(self, context: Context) -> list[tuple[str, Fact]]:
        """Instances, by how much of the goal the rule itself explains, and not the values put into it."""
        scene, wanted = scene_of(self._goal, context), parts_of(self._goal)
        hints = [rule for citation in self._hints for rule in citation(scene)]
        scored = []
        for rule in (*hints, *self._library(scene)):
            for _, values in candidates(rule, scene, {}, eager=False)[:2]:
                if wanted and (fact := instance(rule, values, 1)) and (found := parts_of(fact.formula)):
                    put_in = frozenset().union(*map(parts_of, values.values()))
                    own = found.union(*map(parts_of, fact.premises)) - put_in
                    size = len(wanted - put_in) + len(wanted & put_in) / 3
                    score = len(own & wanted) / size - len(found - wanted) / len(found) / 2
                    scored.append((score + HINT_BONUS * any(rule is hint for hint in hints), rule.name, fact))
        scored.sort(key=lambda entry: (-entry[0], len(entry[2].premises)))
        return [(name, fact) for score, name, fact in scored if score >= LEAST_SCORE and name[:1].isalpha()]

    def _library(self, scene: Scene) -> Iterator[Rule]:
        present, axes = set(map(name_of, scene.words)), catalogue.axes_in(scene)
        outright = set(map(name_of, catalogue.heads(self._goal)))
        typed = set(re.findall(r"\w+", self.goal)) & VOCABULARY.keys()
        entries = {x.result: x for x in (*catalogue.entries(present), *catalogue.mentioning(typed))}
        related = [entry for entry in entries.values() if entry.names & outright]
        related.sort(key=lambda entry: -len(entry.names & outright) / len(entry.names | outright))
        for entry in related[:MAX_RESULTS]:
            for sorts in catalogue.fitting(entry.result, scene, axes):
                yield catalogue.as_rule(entry.result, sorts)

    def _guards(self, t: Term) -> list[Term]:
        return [part for part in self._supposed if part.free & (t.free - self._fixed)]

    def _text(self, t: Term, supposed: Sequence[Term]) -> str:
        with suppress(InputError, KernelError, RecursionError):
            whole = self._closed(t, supposed)
            if self._writer.denotes(text := self._writer.text(whole), whole):
                return text
        return ""

    def _closed(self, t: Term, supposed: Sequence[Term]) -> Term:
        """For all values of the variables that the proof has fixed, under what it has supposed."""
        met = (x for part in (*supposed, t) for x in sorted(part.free, key=lambda x: x.name))
        local = dict.fromkeys(x for x in met if x not in self._fixed and not is_symbol(x))
        for x in sorted(local, key=lambda x: x.sort != OUTCOME.sort)[::-1]:
            t = _for_all(x, [part for part in supposed if x in part.free], t)
            supposed = [part for part in supposed if x not in part.free]
        return conjunction(supposed) >> t if supposed else t


def _for_all(x: Var, tests: list[Term], t: Term) -> Term:
    is_natural = x.sort == NAT.sort.axes[0] and NAT(x) in tests
    ends = (test for test in tests if isinstance(test, App) and test.head is LT and test.args[0] is x)
    end = next((test for test in ends if is_natural and x not in test.args[1].free), None)
    for test in reversed(tests):
        t = t if test is end or (is_natural and test is NAT(x)) else test >> t
    if end is not None:
        return defs.all_below(end.args[1], abstract([x], t))
    return defs.always(abstract([x], t)) if is_natural else bind("forall", [x], t)


def _is_established(engine: Engine, premise: Term, context: Context) -> bool:
    return any(engine.establish(premise, context, level) for level in (0, 1))
