"""Choosing values for the constants that are typed as "?", and judging such a claim."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, product
from weakref import WeakKeyDictionary

from fqi_verify.checking.findings import Advice, Finding, Judgement
from fqi_verify.checking.settling import settling
from fqi_verify.checking.tasks import FIRST_LOOK, Task
from fqi_verify.checking.understanding import KEYWORD
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError
from fqi_verify.language import Claim, Statement, translate
from fqi_verify.language.steps import Step
from fqi_verify.language.unnamed import unnamed, valued
from fqi_verify.search import TooLarge, Witness, replay, search
from fqi_verify.search.witness.families import Family, family_of

SIZES = (1, 2, 4, 8, 32, 1024)  # that are tried for each constant, and their inverses
SEEDS = 4  # for a witness that makes a family
MAX_PIECES = 12  # of a conclusion, among which the one that fails is sought

Values = Mapping[str, Fraction]


@dataclass(eq=False)
class Choice:
    """The values for one claim. They depend on no seed, so a claim that cites it meets the same ones."""

    claim: Claim
    effort: float
    _witnesses: list[Witness] = field(default_factory=list)
    _tasks: dict[tuple[Fraction, ...], Task] = field(default_factory=dict)
    _refuted: dict[tuple[Fraction, ...], bool] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, effort: float) -> "Choice":
        return _CHOICES.setdefault(task, {}).setdefault(effort, cls(task.claim, effort))

    @cached_property
    def candidates(self) -> list[Values]:
        names = unnamed(self.claim)
        lists = (product([Fraction(n), Fraction(1, n)], repeat=len(names)) for n in SIZES)
        return [dict(zip(names, xs, strict=True)) for xs in dict.fromkeys(x for each in lists for x in each)]

    @cached_property
    def _extreme(self) -> list[Values]:
        return [values for values in self.candidates if max(map(_size, values.values())) == max(SIZES)]

    def task(self, task: Task, values: Values) -> Task:
        """What a source says of some value is not taken on trust for this one."""
        claim = replace(valued(self.claim, values), cited="")
        return self._tasks.setdefault(tuple(values.values()), replace(task, claim=claim))

    def best(self, task: Task, is_proved: Callable[[Task], bool]) -> Values:
        """The first values with a proof. Else the last that stand, or if none do, the last of all.

        Every step has its say, so that adding one takes no values off the list.
        """
        suggested = [values for step in reversed(self.claim.steps) for values in self._suggested(step)]
        standing = islice(filter(self._stands, self.candidates), 2)
        for values in chain(suggested[:1], standing, filter(self._stands, suggested[1:])):
            if is_proved(self.task(task, values)):
                return values
        return [self.candidates[-1], *filter(self._stands, self.candidates)][-1]

    def _suggested(self, step: str | Step) -> list[Values]:
        """A proof in steps mostly ends with the bound at some number. These are the first values as large."""
        text = step if isinstance(step, str) else step.show
        typed = max(map(int, re.findall(r"(?<![\w.])\d{1,4}(?![\w.])", text)), default=0)
        return [values for values in self.candidates if min(values.values()) >= typed > SIZES[1]][:1]

    def family(self) -> tuple[Values, Witness, Family] | None:
        """Its witness is replayed on the whole claim, so it has values for what the hints bring too."""
        for seed, values in product(range(SEEDS), self._extreme):
            statement = translate(valued(self.claim, values))
            if witness := self._witness(statement, seed, FIRST_LOOK * (1 + seed)):
                assert witness.verdict
                with suppress(KernelError, OverflowError):
                    if (family := family_of(self.claim, witness.to_json(), witness.verdict)) is not None:
                        return values, witness, family
        return None

    def failing(self, witness: Witness) -> str:
        """The shortest part of the conclusion that the witnesses at hand break at each extreme value."""
        from fqi_verify.language.writing.pieces import pieces

        witnesses = [witness, *self._witnesses[::-1]]
        for text in sorted(islice(pieces(self.claim.show), 1, MAX_PIECES), key=len):
            with suppress(InputError, TooLarge, KernelError, OverflowError):
                part = replace(self.claim, show=text)
                if all(_breaks(witnesses, _bare(part, values)) for values in self._extreme):
                    return text
        return ""

    def _stands(self, values: Values) -> bool:
        if (key := tuple(values.values())) not in self._refuted:
            statement = _bare(self.claim, values)
            self._refuted[key] = _breaks(self._witnesses[::-1], statement)
            if not self._refuted[key] and (witness := self._witness(statement, 0, FIRST_LOOK)):
                self._witnesses.append(witness)
                self._refuted[key] = True
        return not self._refuted[key]

    def _witness(self, statement: Statement, seed: int, share: float) -> Witness | None:
        with suppress(TooLarge, KernelError, OverflowError), settling(statement, self.effort):
            return search(statement, seed=seed, effort=share * self.effort)[0].witness
        return None


_CHOICES: WeakKeyDictionary[Task, dict[float, Choice]] = WeakKeyDictionary()


def _bare(claim: Claim, values: Values) -> Statement:
    return translate(replace(valued(claim, values), steps=(), using=()))


def _breaks(witnesses: Iterable[Witness], statement: Statement) -> bool:
    return any(replay(statement, statement.show, known.to_json()) for known in witnesses)


def _size(x: Fraction) -> Fraction:
    return max(x, 1 / x)


def judged(task: Task, values: Values, effort: float, judge: Callable[[Task], Finding]) -> Finding:
    """The finding at some values, which is a verdict on the claim only if it is proved or has a family."""
    choice, family = Choice.of(task, effort), None
    finding = judge(choice.task(task, values))
    if finding.witness and (found := choice.family()):
        values, witness, family = found
        finding = judge(replace(choice.task(task, values), witnesses=[witness.to_json()]))
        if not (finding.witness and finding.witness.to_json() == witness.to_json()):
            family = None
    constants = {name: str(x) for name, x in values.items()}
    finding = replace(finding, claim=valued(task.claim, values), constants=constants, family=family)
    named = ", ".join(f"{name} = {x}" for name, x in constants.items())
    if finding.witness and family is None:
        warning = (
            f"The claim is {finding.verdict} at {named}, the last value tried. No family of instances was "
            "found that breaks every value, so it may well be false."
        )
        text, part = finding.conclusion.text, choice.failing(finding.witness)
        advice = Advice(way="that part fails at both the largest and the smallest value tried" * bool(part))
        conclusion = Judgement(text, "not-refuted", left=part or text, advice=advice)
        finding = replace(
            finding, conclusion=conclusion, warnings=(*finding.warnings, warning), certificate=None
        )
    line = f"{'where':{KEYWORD}}the claim asks for some positive {' and '.join(constants)}"
    return replace(finding, understood=(*finding.understood, f"{line}, and is shown at {named}"))
