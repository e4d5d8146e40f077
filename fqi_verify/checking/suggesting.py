"""The `steps` and `using` that make a found proof quick. Each is tried as the author would paste it."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from fqi_verify.checking.findings import Hints
from fqi_verify.checking.proofs import Proofs
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.kernel import Term, Theorem, Var, substitute
from fqi_verify.language import Claim
from fqi_verify.language.writing import Writer
from fqi_verify.prover.claims import Attempt
from fqi_verify.prover.library import origin

MAX_LENGTH = 300  # of a line that anyone would paste
GAIN = 0.8  # a script that is no shorter must cut the work to this


def suggested(task: Task, proofs: Proofs, prove: Callable[[Task], Proofs]) -> Hints | None:
    """The best of a few ways to write the proof down, if it saves work, or lines at no cost in work."""
    attempts = [proofs.attempt(i) for i in range(len(proofs.formulas))]
    best, before = None, sum(attempt.work for attempt in attempts)
    for claim in dict.fromkeys(_Script(proofs, attempts).claims(task.lemmas)):
        with suppress(InputError):
            hinted = replace(task, claim=claim)
            work = None if claim == task.claim else _work(prove(hinted))
            is_shorter = best is None and _length(claim) < _length(task.claim)
            if work is not None and work <= (1 if is_shorter else GAIN) * (best.work if best else before):
                best = Hints(claim.lines, tuple(claim.using), work, before)
    return best


def _length(claim: Claim) -> int:
    return len(claim.steps) + len(claim.using)


def _work(proofs: Proofs) -> int | None:
    """None unless every formula is proved."""
    work = 0
    for i in range(len(proofs.formulas)):
        if (attempt := proofs.attempt(i)).theorem is None:
            break
        work += attempt.work
    proofs.release()
    return work if attempt.theorem else None


class _Script:
    """What the proof of a claim's conclusion used, in the claim's own words."""

    def __init__(self, proofs: Proofs, attempts: Sequence[Attempt]) -> None:
        self._claim, self._attempts, self._steps = proofs.statement.claim, attempts, proofs.statement.steps
        self._variables = [x for variable in proofs.statement.variables for x in variable.parts]

    def claims(self, hidden: Container[str]) -> Iterator[Claim]:
        """The shortest first. Steps that are tables are the author's own script, and are left alone.

        A result cannot be named if its name is `hidden` by a claim.
        """
        claim, last = self._claim, self._attempts[-1]
        if not all(isinstance(step, str) for step in claim.steps):
            return
        shown = _lines_of(last.theorem)
        pairs = zip(self._steps, self._attempts, strict=False)
        steps = [step.text for step, attempt in pairs if attempt.theorem and step.holds in shown]
        instances = last.instances
        own = [hint for hint in claim.using if hint.partition("(")[0].strip() in last.lemmas]
        names = [name for name in last.results if name not in hidden]
        yield replace(claim, steps=steps, using=[*own, *dict.fromkeys(names)])
        hints = [*own, *dict.fromkeys(self._hint(name, x) for name, x in instances if name in names)]
        yield replace(claim, steps=steps, using=hints)
        lines = filter(None, (self._text(x.conclusion) for _, x in instances))
        yield replace(claim, steps=list(dict.fromkeys([*lines, *steps])), using=hints)

    def _hint(self, name: str, instance: Theorem) -> str:
        """With each value that the claim can name, and that is not the variable's default."""
        texts = ((x.name, self._text(value)) for x, value in _values(instance).items() if value is not x)
        arguments = ", ".join(f"{key}={text}" for key, text in texts if text and key.isidentifier())
        return f"{name}({arguments})" if arguments else name

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._claim, self._variables)

    def _text(self, t: Term) -> str:
        if any(x.name[0] in "#%!?" for x in t.free.difference(self._variables)):
            return ""
        text = self._writer.text(t)
        return text if len(text) <= MAX_LENGTH and self._writer.denotes(text, t) else ""


def _lines_of(theorem: Theorem | None) -> set[Term]:
    """All that is shown on the way to a theorem."""
    seen, pending = set[Theorem](), [theorem] if theorem else []
    while pending:
        if (line := pending.pop()) not in seen:
            seen.add(line)
            pending += line.premises
    return {line.conclusion for line in seen}


def _values(instance: Theorem) -> dict[Var, Term]:
    """What an instance of a result puts for its variables, read off the rules that lead back to it."""
    waiting: list[Term] = []
    bound: dict[Var, Term] = {}
    while (found := origin(instance)) is None:
        match instance.rule, instance.arguments:
            case "specialise", (Term() as value,):
                waiting.append(substitute(value, bound))
            case "generalise", (Var() as x,) if waiting:
                bound[x] = waiting.pop()
        if not instance.premises:
            return {}
        instance = instance.premises[0]
    return dict(zip(found, reversed(waiting), strict=False))
