"""Bracket each constant of a claim: an exact witness on one side, and a proof on the other."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, isfinite, isqrt

from fqi_verify.checking.api import task_after
from fqi_verify.checking.brackets import Bracket, Tightening
from fqi_verify.checking.proofs import Proofs, Unsound, named, proof_of
from fqi_verify.checking.settling import settling
from fqi_verify.checking.tasks import Task
from fqi_verify.evaluation import Exact
from fqi_verify.kernel import (
    TRUE,
    App,
    KernelError,
    Primitive,
    Term,
    Var,
    bind,
    polynomial,
    substitute,
    unused,
)
from fqi_verify.language import Claim, Formula, Statement, expression, translate
from fqi_verify.language.source import canonical
from fqi_verify.search import Threshold, TooLarge, Witness, replay, threshold
from fqi_verify.settings import Settings

CLOSE = Fraction(1, 10_000)  # the relative error of the search's estimate, at its best
REACHES = (5 * CLOSE, Fraction(1, 100), Fraction(1, 8))  # how far past it to look


def tighten(
    claim: Claim, /, *, seed: int = 0, effort: float = 1.0, lemmas: Iterable[Claim] = ()
) -> Tightening:
    """Look for the best value of each of the claim's `constants`, with the others as typed."""
    return Tightening(claim, tuple(brackets(task_after(lemmas, claim), Settings(seed, effort))))


def tightened(claim: Claim) -> list[str]:
    """The constants but for Rmax, which says what the claim is about."""
    return [name for name in claim.constants if canonical(name) != "Rmax"]


def brackets(task: Task, settings: Settings) -> Iterator[Bracket]:
    task = named(task, settings.effort)
    claim = task.claim
    statement = Proofs.of(task, settings.effort).statement  # Faults are shown in the claim as it was typed.
    if not (names := tightened(claim)):
        raise claim.error(
            "",
            'there is no constant to tighten. Write constants = { c = "2" }, and c in place of that number.',
        )
    typed = {name: _value(claim, name, name) for name in names}
    for name, value in typed.items():
        try:
            with settling(statement, settings.effort):
                bracket = _bracket(task, name, value, settings)
        except TooLarge as error:
            raise claim.error("", f"the claim is too large to search: {error}") from None
        yield bracket


def _value(claim: Claim, name: str, text: str) -> Fraction:
    """The number that a constant stands for, or a fraction very near it."""
    term = expression(claim, text)
    value = None if term.free else Exact({}, {}).value(term)
    if value is None:
        raise claim.error(
            f"constants {name}", "only a plain number can be tightened. Move this one to `let`."
        )
    return value if isinstance(value, Fraction) else value.lower


def _with(claim: Claim, name: str, value: object) -> Claim:
    return replace(claim, constants={**claim.constants, name: str(value)})


def _bracket(task: Task, name: str, typed: Fraction, settings: Settings) -> Bracket:
    claim, constant = task.claim, Var(name)
    others = {key: text for key, text in claim.constants.items() if key != name}
    given = {**claim.given, name: "Real"}
    opened = translate(replace(claim, given=given, constants=others, steps=(), using=()))
    found = threshold(opened, constant, typed, seed=settings.seed, effort=settings.effort)
    bracket = Bracket(name, claim.constants[name], claim.show)
    if found is None:
        return replace(bracket, proved_at=bracket.typed if proof_of(task, settings.effort) else None)
    instance = {key: value for key, value in found.witness.to_json().items() if key != name}

    def broken(value: object) -> Witness | None:
        """How the instance breaks the claim, once the constant is typed as `value`."""
        statement = translate(replace(_with(claim, name, value), steps=(), using=()))
        return replay(statement, statement.show, instance)

    def first_proved(texts: Iterable[str]) -> str | None:
        tasks = ((text, Task(_with(claim, name, text), task.lemmas)) for text in texts if not broken(text))
        return next((text for text, changed in tasks if proof_of(changed, settings.effort)), None)

    if (witness := broken(found.value)) is None or witness.verdict != "refuted":
        raise Unsound(f"The witness against {name} = {found.value} in {claim.name!r} does not replay.")
    bracket = replace(bracket, refuted_at=found.value, witness=witness)
    if (spared := _spared(found, typed, broken)) is not None:
        return replace(bracket, proved_at=first_proved(dict.fromkeys([bracket.typed, *map(str, spared)])))
    bracket = replace(bracket, direction=found.direction)
    if found.growing:
        return replace(bracket, trail=tuple(found.trail) or (found.value,))
    best = first_proved(_candidates(found, bracket.typed, typed))
    sharp = best is not None and _is_tight(opened, constant, expression(claim, best), found.witness)
    return replace(bracket, proved_at=best, sharp=sharp)


def _spared(
    found: Threshold, typed: Fraction, broken: Callable[[Fraction], Witness | None]
) -> list[Fraction] | None:
    """None if the instance also breaks the values short of its own, as it must to bound the constant.

    Otherwise a few values that it may spare. For an equation, that is the one which it would need.
    """
    side = 1 if found.direction == "at least" else -1
    here, there = found.witness.sides, getattr(broken(found.value - side), "sides", None)
    if here and here.relation == "==":
        gap = here.left - here.right
        slope = (gap - (there.left - there.right if there else 0)) * side
        return [(found.value - gap / slope).limit_denominator(10**6)] if slope else []
    # A constant that divides changes everything with its sign, so the typed sign is kept.
    rungs = [(typed or Fraction(side)) * Fraction(2) ** k for k in sorted(range(-10, 15), key=abs)]
    return [x for x in rungs if side * x < side * found.value and not broken(x)][:3] or None


def _candidates(found: Threshold, text: str, typed: Fraction) -> list[str]:
    """A few values to try the prover on, the best first, since each failure takes seconds.

    The search stops short of a sharp constant, which is likely to be the simplest number just beyond.
    """
    side = 1 if found.direction == "at least" else -1
    refuted = side * found.value
    edge = max(refuted, side * Fraction(found.limit)) if isfinite(found.limit) else refuted
    size = max(abs(edge), abs(typed) / 100) or Fraction(1)
    options = {side * typed: text}
    for reach in REACHES:
        value = _simplest(max(refuted, edge - size * CLOSE), edge + size * reach)
        # Among all fractions, one so close and so simple is unlikely to be there by chance.
        if reach > Fraction(1, 10) or value.denominator**2 * size * reach < Fraction(1, 2):
            options.setdefault(value, str(side * value))
    options.setdefault(loose := Fraction(ceil(edge + size)), str(side * loose))
    square = round(edge**2)
    if abs(edge**2 - square) < square * CLOSE and isqrt(square) ** 2 != square:
        options[edge] = f"{'-' * (side * edge < 0)}sqrt({square})"
    return [options[value] for value in sorted(options) if value > refuted or value == edge]


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator that is above `low` and below `high`."""
    whole = floor(low)
    if whole + 1 < high:
        return Fraction(0 if low < 0 < high else whole + 1 if low >= 0 else ceil(high) - 1)
    if low == whole:
        return whole + Fraction(1, floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))


def _is_tight(opened: Statement, constant: Var, best: Term, witness: Witness) -> bool:
    """Whether the witness, which refutes one value of the constant, refutes every value short of `best`.

    It does if the constant occurs only in the gap between the two sides, the gap is affine in it, and the
    gap is negative at the witness's value and zero at `best`, at one and the same point.
    """
    if constant in opened.hypotheses.free | opened.show.defined.free:
        return False
    body = opened.show.plain
    points: list[Var] = []
    while isinstance(body, App) and isinstance(body.head, Primitive) and body.head.name == "forall":
        points.append(unused(body.head.over, [*opened.show.plain.free, *points]))
        body = body.args[0](points[-1])
    if not (isinstance(body, App) and body.head is Primitive("le")):
        return False
    gap = body.args[1] - body.args[0]
    try:
        if any(
            [atom for atom in m if constant in atom.free] not in ([], [constant]) for m in polynomial(gap)
        ):
            return False
    except KernelError:
        return False
    loose = bind("forall", points, (gap >= 0) | (substitute(gap, {constant: best}) > 0))
    return replay(opened, Formula("", loose, TRUE, loose), witness.to_json()) is not None
