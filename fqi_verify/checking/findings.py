"""What was found of a claim. These objects hold no theorem, so they can be stored and sent anywhere."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import isfinite
from typing import Any, Literal, NamedTuple, overload

from fqi_verify.checking import description
from fqi_verify.errors import BAD_INPUT, INTERNAL, InputError, InternalError
from fqi_verify.kernel import Num
from fqi_verify.language import Claim, Statement, Variable
from fqi_verify.language.steps import Step, listed
from fqi_verify.search import Approach, Witness

SCHEMA = 1

Verdict = Literal["proved", "proved-if", "refuted", "not-refuted", "vacuous", "ill-defined"]


@dataclass(frozen=True)
class Instances:
    """How many instances the search tried, and how many of them met the hypotheses."""

    tried: int = 0
    met_hypotheses: int = 0


@dataclass(frozen=True)
class Advice:
    """On an open goal: the `nearest` result, what it `gives`, and the premise that it `lacks`, if any.

    With that it `leaves` a last comparison, or nothing. A result that has no instance has its `title`, and
    others are `related`. `way` says how the goal was reached, if it is more than a part of the formula.
    What is said to be false has an exactly replayed witness, which meets the claim's hypotheses.
    """

    is_goal_false: bool = False
    nearest: str = ""
    gives: str = ""
    lacks: str = ""
    is_premise_false: bool = False
    has_too_many_hints: bool = False  # for each pair of them to get a search
    leaves: str = ""
    title: str = ""
    way: str = ""
    related: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judgement:
    """The verdict on one formula, which is a step or the conclusion.

    `left` is the goal at which the prover stopped. `results` are the library results that the proof applied,
    and `lemmas` the claims. `values` are equations that give the numbers of `let` at the witness, and
    `undefined` is the part of an ill-defined formula that has no value there. `caveat` is for a verdict
    that says less than it seems to, and goes wherever the verdict is shown. `conditions` are the cited claims
    that a `proved-if` takes on trust.
    """

    text: str
    verdict: Verdict
    witness: Witness | None = None
    closest: Approach | None = None
    left: str = ""
    results: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    undefined: str = ""
    caveat: str = ""
    conditions: tuple[str, ...] = ()
    advice: Advice | None = None

    def json(self) -> dict[str, Any]:
        sides = self.witness.sides if self.witness else None
        return {
            "verdict": self.verdict,
            "caveat": self.caveat or None,
            "witness": self.witness.to_json() if self.witness else None,
            "formula": self.text,
            "sides": sides
            and {
                "left": str(sides.left),
                "relation": sides.relation,
                "right": str(sides.right),
                "exact": sides.exact,
                "point": [list(coordinate) for coordinate in sides.point],
            },
            "closest": self.closest
            and {
                "relation": self.closest.relation,
                **{key: _finite(getattr(self.closest, key)) for key in ("left", "right", "ratio", "slack")},
            },
            "undefined": self.undefined or None,
            "goal_left": self.left or None,
            "advice": self.advice and asdict(self.advice) | {"related": list(self.advice.related)},
            "rests_on": list(self.conditions),
            "used": {"results": list(self.results), "claims": list(self.lemmas)},
        }


def _finite(number: float | None) -> float | None:
    """JSON has no infinity, and the last digits of a float depend on the processor."""
    return float(f"{number:.9g}") if number is not None and isfinite(number) else None


@dataclass(frozen=True)
class Change:
    """One line of a claim, under a key such as "show" or "let x". A new line has no `old` text."""

    key: str
    old: str
    new: str


@dataclass(frozen=True)
class Mend:
    """With these changes, a false claim is proved. `slip` says what kind of mistake it was."""

    slip: str
    changes: tuple[Change, ...]

    def json(self) -> dict[str, Any]:
        changes = [{"key": x.key, "old": x.old or None, "new": x.new or None} for x in self.changes]
        return {"slip": self.slip, "changes": changes}


@dataclass(frozen=True)
class Hints:
    """In the place of the claim's own, these prove it in `work` steps of search. It took `work_before`."""

    steps: tuple[str | Step, ...]
    using: tuple[str, ...]
    work: int
    work_before: int

    def json(self) -> dict[str, Any]:
        return asdict(self) | {"steps": listed(self.steps), "using": list(self.using)}


class Scope(NamedTuple):
    """What a claim is about: its declared variables, any model, and the model's bound if a number."""

    variables: tuple[Variable, ...] = ()
    uses_model: bool = False
    bound: str = ""

    @classmethod
    def of(cls, statement: Statement) -> Scope:
        declared = tuple(
            variable for variable in statement.variables if variable.name in statement.claim.given
        )
        bound = statement.bounds[1]
        return cls(declared, statement.uses_model, str(bound) if isinstance(bound, Num) else "")


@dataclass(frozen=True, repr=False)
class Finding:
    """All that was found of one claim.

    `understood` is the claim in lines, with its defaults. `unused` holds the positions in `assume`, from 0,
    of the hypotheses that the proof did without. `rests_on` names every library result that the proofs pass
    through, at any depth. `certificate` is JSON text for `replay`, if asked for and there is evidence.
    It `is_repeatable` unless memory ran out on the way, so that another run might find more.
    `cites` has the file of each claim that `using` names, and `repairs` the proved claims that correct it.
    `constants` has the value, also put into `claim`, at which each "?" was judged. If a witness breaks the
    claim at all values, `family` gives the formula in a large t that each of some of its numbers stands for.
    `mend` is a repair that was found and proved, for a claim that is false and was not known to be.
    If `hints` were asked for, a proof has its `work` in steps of search. It `is_quick` if no goal needs them.
    """

    claim: Claim
    conclusion: Judgement
    steps: tuple[Judgement, ...] = ()
    instances: Instances = Instances()
    warnings: tuple[str, ...] = ()
    understood: tuple[str, ...] = ()
    unused: tuple[int, ...] = ()
    rests_on: tuple[str, ...] = ()
    certificate: str | None = None
    is_repeatable: bool = True
    cites: Mapping[str, str] = field(default_factory=dict, compare=False)
    repairs: tuple[str, ...] = ()
    constants: Mapping[str, str] = field(default_factory=dict, hash=False)
    family: Mapping[str, str] | None = field(default=None, hash=False)
    mend: Mend | None = None
    hints: Hints | None = None
    work: int | None = None
    is_quick: bool = False
    scope: Scope = field(default_factory=Scope)

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def verdict(self) -> Verdict:
        return self.conclusion.verdict

    @property
    def caveat(self) -> str:
        return self.conclusion.caveat

    @property
    def witness(self) -> Witness | None:
        return self.conclusion.witness

    @property
    def results(self) -> tuple[str, ...]:
        return self.conclusion.results

    @property
    def lemmas(self) -> tuple[str, ...]:
        return self.conclusion.lemmas

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.conclusion.conditions

    @property
    def should_fail(self) -> bool:
        return self.claim.expect == "false" or bool(self.repairs)

    @property
    def first_false_step(self) -> int | None:
        """The position in `steps`, from 0, of the first that is refuted or ill-defined."""
        return next((i for i, step in enumerate(self.steps) if step.witness), None)

    @property
    def unproved_steps(self) -> list[int]:
        """The positions in `steps` of those that are open or rest on trust, though the claim is proved."""
        unproved = ("not-refuted", "proved-if") if self.verdict == "proved" else ()
        return [i for i, step in enumerate(self.steps) if step.verdict in unproved]

    def is_expected(self, *, strict: bool = False) -> bool:
        """Whether the claim came out as its author said. With `strict`, a true claim needs a proof."""
        if self.should_fail:
            return self.verdict == "refuted"
        allowed = ("proved",) if strict else ("proved", "proved-if", "not-refuted")
        return all(judgement.verdict in allowed for judgement in (*self.steps, self.conclusion))

    def json(self, *, strict: bool = False) -> dict[str, Any]:
        return {
            "name": self.name,
            **self.conclusion.json(),
            "warnings": list(self.warnings),
            "steps": [step.json() for step in self.steps],
            "instances": asdict(self.instances),
            "understood": list(self.understood),
            "unused_assumptions": [self.claim.assume[i] for i in self.unused],
            "expect": self.claim.expect,
            "as_expected": self.is_expected(strict=strict),
            "title": self.claim.title,
            **{key: getattr(self.claim, key) or None for key in ("states", "partial", "corrects", "cited")},
            "repaired_by": list(self.repairs),
            "repair": self.mend and self.mend.json(),
            "suggestion": self.hints and self.hints.json(),
            "work": self.work,
            "constants": dict(self.constants),
            "family": None if self.family is None else dict(self.family),
            "file": self.claim.origin.file or None,
            "line": self.claim.origin.line,
        }

    def __repr__(self) -> str:
        return description.in_full(self)


@dataclass(frozen=True, repr=False)
class Rejection:
    """A claim that could not be understood, or with no name, a file that could not be read.

    If it is `internal`, the claim is not at fault: checking it ran into a bug.
    """

    name: str | None
    message: str
    file: str = ""
    internal: bool = False
    states: str = ""  # the statement that it was meant for

    def error(self) -> Exception:
        return (InternalError if self.internal else InputError)(self.message)

    def json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "file": self.file or None,
            "message": self.message,
            "internal": self.internal,
        }

    def __repr__(self) -> str:
        return self.message


Outcome = Finding | Rejection


@dataclass(frozen=True, repr=False)
class Findings(Sequence[Finding]):
    """The findings on several claims, by position or by name, and the claims that could not be understood."""

    findings: tuple[Finding, ...]
    rejections: tuple[Rejection, ...] = ()

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Findings:
        return cls(
            tuple(outcome for outcome in outcomes if isinstance(outcome, Finding)),
            tuple(outcome for outcome in outcomes if isinstance(outcome, Rejection)),
        )

    def __len__(self) -> int:
        return len(self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @overload
    def __getitem__(self, key: int | str) -> Finding: ...
    @overload
    def __getitem__(self, key: slice) -> Findings: ...
    def __getitem__(self, key: int | str | slice) -> Finding | Findings:
        if isinstance(key, str):
            return {finding.name: finding for finding in reversed(self.findings)}[key]
        return Findings(self.findings[key]) if isinstance(key, slice) else self.findings[key]

    def exit_status(self, *, strict: bool = False) -> int:
        """3 for an internal error, else 2 for bad input, else 1 for a finding that is not as expected."""
        if self.rejections:
            return INTERNAL if any(rejection.internal for rejection in self.rejections) else BAD_INPUT
        return int(not all(f.is_expected(strict=strict) for f in self.findings))

    def json(self, *, strict: bool = False) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "claims": [finding.json(strict=strict) for finding in self.findings],
            "errors": [rejection.json() for rejection in self.rejections],
        }

    def __repr__(self) -> str:
        lines = [*map(description.in_brief, self.findings), *map(str, self.rejections)]
        return "\n".join([*lines, description.summary(self)])
