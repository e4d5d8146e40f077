"""A claim as it was understood: the terms that are proved, searched and replayed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from fqi_verify.errors import InputError
from fqi_verify.kernel import FALSE, App, Lam, Primitive, Sort, Term, Theorem, Var, bind, conjunction
from fqi_verify.language.claim import Claim
from fqi_verify.language.denoting.experiment import IS_LISTED, Experiment
from fqi_verify.language.editions import LATEST
from fqi_verify.language.kinds import Variable
from fqi_verify.language.meanings.symbols import is_fact

INDUCTION = "induction"  # in `using`, the name of its hypothesis


@dataclass(frozen=True)
class Formula:
    """A formula is true, false or undefined.

    `holds` says that it is defined and true. `plain` is the same without the conditions of definedness, so
    it means something only where `defined` does.
    """

    text: str
    holds: Term
    defined: Term
    plain: Term
    # Each formula has one, if some step of its claim is a table.
    outline: Outline | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def fails(self) -> Term:
        return conjunction([self.defined, ~self.plain])


@dataclass(frozen=True)
class Hint:
    """An entry of `using`: the name of a result, and values for some of its variables."""

    text: str
    name: str
    arguments: tuple[Term, ...]
    keywords: tuple[tuple[str, Term], ...]
    shown: str  # the place, the text and the carets, ready for a cause

    def error(self, cause: str) -> InputError:
        return InputError(self.shown + cause)


@dataclass(frozen=True, eq=False)
class Outline:
    """A step with its proof: for all values of the variables, the premises give the goal. See `Step`."""

    place: str
    goal: Term
    name: str = ""
    variables: tuple[Var, ...] = ()
    premises: tuple[Term, ...] = ()
    steps: tuple[Outline, ...] = ()
    hints: tuple[Hint, ...] = ()
    induction: Var | None = None
    cases: tuple[Term, ...] = ()
    take: tuple[Term, ...] = ()
    unfold: tuple[Term, ...] = ()
    obtained: tuple[Var, Term, Term] | None = None  # the variable, what holds of it, and that it exists

    @property
    def term(self) -> Term:
        body = conjunction(self.premises) >> self.goal if self.premises else self.goal
        return bind("forall", self.variables, body)

    def nested(self) -> Iterator[Outline]:
        yield self
        for step in self.steps:
            yield from step.nested()


@dataclass(frozen=True)
class Statement:
    claim: Claim
    variables: tuple[
        Variable, ...
    ]  # the bound, then the model and its extras if they are used, then the rest of `given`
    standing: tuple[Term, ...]  # what the sorts of the variables say
    bounds: tuple[Term, Term]
    assumptions: tuple[
        Formula, ...
    ]  # those of `assume`, then what its own bound is, and what its model assumes
    steps: tuple[Formula, ...]
    show: Formula
    hints: tuple[Hint, ...]
    notes: tuple[str, ...] = ()  # on how it was read
    is_quantified: bool = False  # a generator runs over a sort that is not a set
    experiment: Experiment | None = None
    continued: tuple[
        tuple[Var, Term], ...
    ] = ()  # for the search: each Seq that a hypothesis defines, and how
    edition: int = field(default=LATEST, compare=False)  # in which it was read

    def involves(self, finite: Sort) -> bool:
        """Whether the claim depends on the size of a set."""
        pending, seen = [self.goal(self.show)], set()
        while pending:
            if (t := pending.pop()) not in seen:
                seen.add(t)
                over = [t.over] if isinstance(t, Primitive) else []
                if finite in (*t.sort.axes, t.sort.result, *over):
                    return True
                pending += [t.head, *t.args] if isinstance(t, App) else [t.body] if isinstance(t, Lam) else []
        return False

    @property
    def citations(self) -> list[Hint]:
        """The hints of the claim and of its steps, but for those that name a step."""
        outlines = [each for step in self.steps if step.outline for each in step.outline.nested()]
        own = {each.name for each in outlines} | {
            INDUCTION for each in outlines if each.induction is not None
        }
        hints = (*self.hints, *(hint for each in outlines for hint in each.hints))
        return [hint for hint in hints if hint.name not in own]

    @property
    def uses_model(self) -> bool:
        return any(variable.is_ambient and variable.name == "P" for variable in self.variables)

    @property
    def hypotheses(self) -> Term:
        space = self.experiment.facts if self.experiment else ()
        return conjunction([*self.standing, *space, *(formula.holds for formula in self.assumptions)])

    @property
    def conditions(self) -> Term:
        """The hypotheses that an instance can miss. Its draws have their laws by construction."""
        listed = [IS_LISTED] if self.experiment else []
        return conjunction([*self.standing, *listed, *(formula.holds for formula in self.assumptions)])

    def goal(self, formula: Formula | None) -> Term:
        """What a theorem must say to prove `formula`, or for None to make the claim vacuous."""
        return self.hypotheses >> (FALSE if formula is None else formula.holds)

    def is_proved_by(self, theorem: Theorem, formula: Formula | None) -> bool:
        """The one test behind every `proved` and every `vacuous`."""
        return (
            type(theorem) is Theorem
            and theorem.conclusion is self.goal(formula)
            and all(map(is_fact, theorem.hypotheses))
        )
