"""Finding the first edit of a false claim that is proved, is not vacuous and is not trivial.

Each edit meets the counterexamples so far, then a short search whose find joins them, and last the prover.
All three are counted, so a claim with no repair costs a bounded amount of work.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from fqi_verify.checking.findings import Change, Finding, Mend
from fqi_verify.checking.mending.edits import Edit, edits, ordinary
from fqi_verify.checking.mending.rewording import Text
from fqi_verify.checking.proofs import Proofs
from fqi_verify.checking.settling import settling
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.inspection import subterms
from fqi_verify.kernel import AND, KernelError, Term, normal, operands
from fqi_verify.language import Claim, Statement, translate
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.source import on_the_line
from fqi_verify.search import TooLarge, replay, search

# At effort 1.
MAX_READING = 45_000  # parts of terms, over all the edits
LEAST_READING = 200  # for one edit
MAX_SEARCHES = 12
LOOK = 0.025  # of a full search
SETTLING = 0.1  # of the work on quantifiers
PROOFS = (0.4, 0.1, 0.1, 0.05, 0.05)  # of the prover's work, for each edit in turn that gets so far
AT_A_GLANCE = 0.001  # of the same: what this proves rests on signs alone
MAX_ENTRIES = 400  # of a witness that is worth replaying for each edit

_FAULTS = (InputError, TooLarge, KernelError, OverflowError, RecursionError)


def mend(task: Task, finding: Finding, effort: float) -> Mend | None:
    """It depends on the seed only through the finding's witness."""
    assert finding.witness
    witnesses = [finding.witness.to_json()]
    if _entries(witnesses[0]) > MAX_ENTRIES:
        return None
    bare = replace(task.claim, steps=(), using=())
    statement = translate(bare)
    known = {_meaning(statement)}
    searches, shares = MAX_SEARCHES * effort, [*PROOFS, *PROOFS[-1:] * int(effort - 1)]
    size = LEAST_READING + len(list(subterms(_meaning(statement))))
    for edit in islice(
        edits(statement, is_undefined=finding.verdict != "refuted"), int(MAX_READING * effort / size)
    ):
        with suppress(*_FAULTS), settling(statement, SETTLING * effort):
            edited = translate(changed(bare, edit.change))
            if (meaning := _meaning(edited)) in known or not _has_same_subject(statement, edited):
                continue
            known.add(meaning)
            if any(replay(edited, edited.show, witness) for witness in witnesses):
                continue
            if _is_assumed(edited):
                return None  # Whatever else is true of those terms says less still.
            if searches < 1 or not shares:
                return None
            searches -= 1
            (outcome,) = search(edited, effort=LOOK * effort, shrinks=False)
            if outcome.witness:
                witnesses.append(outcome.witness.to_json())
            if outcome.witness or not outcome.was_evaluated or _is_trivial(statement, edited, edit, effort):
                continue
            if changes := _proved(task, finding, edit.change, effort, shares.pop(0)):
                return Mend(edit.slip, changes)
    return None


def changed(claim: Claim, change: Change) -> Claim:
    key, _, name = change.key.partition(" ")
    if key == "show":
        return replace(claim, show=change.new)
    if name:
        return replace(claim, **{key: {**getattr(claim, key), name: change.new}})  # type: ignore[arg-type]
    assume = [change.new if on_the_line(text) == change.old else text for text in claim.assume]
    return replace(claim, assume=assume + [change.new] * (not change.old))


def _entries(value: object) -> int:
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else None
    return 1 if parts is None else sum(map(_entries, parts))


def _meaning(statement: Statement) -> Term:
    return statement.goal(statement.show)


def _has_same_subject(old: Statement, new: Statement) -> bool:
    """A repair brings in no model, and drops no variable from the conclusion."""
    return new.variables == old.variables and all(map(is_symbol, old.show.plain.free - new.show.plain.free))


def _is_assumed(statement: Statement) -> bool:
    hypotheses = set(map(normal, operands(AND, statement.hypotheses)))
    return hypotheses.issuperset(map(normal, operands(AND, statement.show.plain)))


def _is_trivial(old: Statement, new: Statement, edit: Edit, effort: float) -> bool:
    """Whether the new hypotheses leave only corner cases or restate the claim, or the bound says nothing."""
    change = edit.change

    def stands(claim: Claim) -> bool:
        return search(translate(claim), effort=LOOK * effort, shrinks=False)[0].witness is None

    # A chance is at most 1, and 0 parts what is never positive from what is never negative.
    text = Text("show", new.claim.show, new)
    if any(stands(replace(new.claim, show=show)) for number in (0, 1) for show in text.separations(number)):
        return True
    if new.hypotheses is not old.hypotheses:
        if edit.is_suspect and stands(
            replace(old.claim, assume=(*old.claim.assume, old.claim.show), show=change.new)
        ):
            return True
        strict = change.new.replace("<=", "<").replace(">=", ">")
        narrower = changed(old.claim, replace(change, new=strict))
        statement = translate(replace(narrower, assume=(*narrower.assume, *ordinary(old))))
        return not search(statement, effort=LOOK * effort, shrinks=False)[0].met_hypotheses
    task = Task(new.claim)
    return edit.is_suspect and Proofs(task, AT_A_GLANCE, None).theorem() is not None


def _proved(task: Task, finding: Finding, change: Change, effort: float, share: float) -> tuple[Change, ...]:
    """The changes that give a proved claim. It keeps its hints, and the steps that are not known to fail."""
    claim = changed(task.claim, change)
    false = set(_false_steps(translate(claim), finding))
    claim = replace(claim, steps=[step for i, step in enumerate(claim.steps) if i not in false])
    mended = replace(task, claim=claim)
    if Proofs(mended, effort, None, share).theorem() is None:
        return ()
    return (change, *(Change("steps", on_the_line(task.claim.lines[i]), "") for i in sorted(false)))


def _false_steps(statement: Statement, finding: Finding) -> Iterator[int]:
    """Those that the edit has not repaired."""
    for i, (formula, step) in enumerate(zip(statement.steps, finding.steps, strict=True)):
        if step.witness and replay(statement, formula, step.witness.to_json()):
            yield i
