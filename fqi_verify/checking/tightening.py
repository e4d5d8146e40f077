"""Bracket each constant of a claim: an exact witness on one side, and a proof on the other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, isfinite, isqrt

from fqi_verify.checking.api import task_after
from fqi_verify.checking.brackets import Bracket, Tightening
from fqi_verify.checking.proofs import Proofs, Unsound, proof_of
from fqi_verify.checking.tasks import Task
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
from fqi_verify.search.evaluation import Exact
from fqi_verify.settings import Settings

NEAR = Fraction(1, 100)  # a simple number this close to the refuted value is tried as the sharp one


def tighten(
    claim: Claim, /, *, seed: int = 0, effort: float = 1.0, lemmas: Iterable[Claim] = ()
) -> Tightening:
    """Look for the best value of each of the claim's `constants`, with the others as typed."""
    return Tightening(claim, tuple(brackets(task_after(lemmas, claim), Settings(seed, effort))))


def brackets(task: Task, settings: Settings) -> Iterator[Bracket]:
    claim = task.claim
    Proofs.of(task, settings.effort)  # Faults are shown in the claim as it was typed.
    if not claim.constants:
        raise claim.error(
            "",
            'there is no constant to tighten. Write constants = { c = "2" }, and c in place of that number.',
        )
    typed = {name: _value(claim, name, name) for name in claim.constants}
    for name, value in typed.items():
        try:
            yield _bracket(task, name, value, settings)
        except TooLarge as error:
            raise claim.error("", f"the claim is too large to search: {error}") from None


def _value(claim: Claim, name: str, text: str) -> Fraction:
    """The number that a constant stands for, or a fraction very near it."""
    term = expression(claim, text)
    value = None if term.free else Exact({}, {}).value(term)
    if value is None or canonical(name) == "Rmax":  # as a variable, Rmax would bound the rewards too
        raise claim.error(
            f"constants {name}", "only a plain number can be tightened. Move this one to `let`."
        )
    return value if isinstance(value, Fraction) else value.lower


def _with(claim: Claim, name: str, value: object) -> Claim:
    return replace(claim, constants={**claim.constants, name: str(value)})


def _bracket(task: Task, name: str, typed: Fraction, settings: Settings) -> Bracket:
    claim, constant = task.claim, Var(name)
    others = {key: text for key, text in claim.constants.items() if key != name}
    opened = translate(
        replace(claim, given={**claim.given, name: "Real"}, constants=others, steps=(), using=())
    )
    found = threshold(opened, constant, typed, seed=settings.seed, effort=settings.effort)
    bracket = Bracket(name, claim.constants[name], claim.show)
    if found is None:
        return replace(bracket, proved_at=bracket.typed if proof_of(task, settings.effort) else None)
    values = {key: value for key, value in found.witness.to_json().items() if key != name}

    def refutation(value: object) -> Witness | None:
        statement = translate(replace(_with(claim, name, value), steps=(), using=()))
        witness = replay(statement, statement.show, values)
        return witness if witness and witness.verdict == "refuted" else None

    if (witness := refutation(found.value)) is None:
        raise Unsound(f"The witness against {name} = {found.value} in {claim.name!r} does not replay.")
    bracket = replace(bracket, direction=found.direction, refuted_at=found.value, witness=witness)
    if found.growing:
        return replace(bracket, trail=tuple(found.trail) or (found.value,))
    for text in _candidates(found, bracket.typed, typed):
        if not refutation(text) and proof_of(Task(_with(claim, name, text), task.lemmas), settings.effort):
            sharp = _is_tight(opened, constant, expression(claim, text), found.witness)
            return replace(bracket, proved_at=text, sharp=sharp)
    return bracket


def _candidates(found: Threshold, text: str, typed: Fraction) -> list[str]:
    """A few values to try the prover on, the best first, since each failure takes seconds."""
    side = 1 if found.direction == "at least" else -1
    limit = Fraction(found.limit) if isfinite(found.limit) else found.value
    edge = max(side * found.value, side * limit)
    reach = NEAR * abs(edge) or NEAR
    simple = _simplest(max(side * found.value, edge - reach / 100), edge + reach)
    options = {side * typed: text, simple: str(side * simple)}
    square = round(edge**2)
    if abs(edge**2 - square) < square * NEAR**2 and isqrt(square) ** 2 != square:
        options[edge] = f"{'-' * (side * edge < 0)}sqrt({square})"
    for loose in (
        _simplest(edge + abs(edge) / 8, edge + abs(edge) / 2 + reach),
        ceil(edge + 3 * abs(edge) + reach),
    ):
        options.setdefault(Fraction(loose), str(side * loose))
    return [options[value] for value in sorted(options) if value > side * found.value or value == edge]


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
