"""The exact test behind every `refuted` and `ill-defined`. Nothing else in the search is trusted."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import ceil

from fqi_verify.discounted import U
from fqi_verify.evaluation import Interval
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.kernel import AND, REAL, Sort, Term, Var, operands
from fqi_verify.language.claim import model_of
from fqi_verify.language.kinds import OUTCOMES, is_adapted, is_private
from fqi_verify.language.sorts import is_model
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.search.conditions import (
    Comparison,
    Condition,
    Junction,
    Quantifier,
    condition,
    truths,
)
from fqi_verify.search.shapes import MAX_COUNT, sets_of
from fqi_verify.search.witness.continuing import is_as_listed, with_first_elements
from fqi_verify.search.witness.histories import Drawn
from fqi_verify.search.witness.instance import Failure, Sides, Witness
from fqi_verify.search.witness.layout import title
from fqi_verify.search.witness.lengths import lengths
from fqi_verify.search.witness.opening import open_quantifiers
from fqi_verify.search.witness.reading import read_instance
from fqi_verify.search.witness.tails import split_at_tail
from fqi_verify.search.witness.writing import value_of
from fqi_verify.search.worlds import ExactWorld

_UNSEEN = frozenset({"is_dominated"})  # where it decides, a side is infinite


def replay(
    statement: Statement, formula: Formula, document: object, *, place: str = "witness"
) -> Witness | None:
    """The witness that the JSON describes, or None if it leaves the formula neither false nor undefined.

    It may hold a value for the variable of a quantifier over a sort, to settle that quantifier.
    """
    keys = document if isinstance(document, Mapping) else ()
    for continues in (True, False):  # A recursion that has come to rest may be easier to judge as a list.
        wider, opened = open_quantifiers(statement, formula, keys, continues=continues)
        world = read_instance(wider, document, place)
        if is_as_listed(wider, world) and (verdict := failure(wider, opened, world)):
            return describe(wider, world, opened, verdict)
        if not wider.continued:
            break
    return None


def value_at(statement: Statement, t: Term, witness: Witness) -> Fraction | float | None:
    """A number at a witness: a Fraction if it is rational, and None if it cannot be decided."""
    value = read_instance(statement, witness.to_json(), "witness").exact.value(t)
    return float(value) if isinstance(value, Interval) else value


def meets_hypotheses(statement: Statement, world: ExactWorld) -> bool:
    if (truth := world.exact.truth(statement.conditions)) is not None:
        return truth
    parts = list(operands(AND, statement.conditions))
    split = [split_at_tail(part, world.values) for part in parts]
    return split != parts and all(
        world.exact.truth(part) or world.exact.truth(other) for part, other in zip(parts, split, strict=True)
    )


def failure(statement: Statement, formula: Formula, world: ExactWorld) -> Failure | None:
    """How the instance breaks the formula. A comparison that intervals cannot decide breaks nothing."""
    if not meets_hypotheses(statement, world):
        return None
    defined = world.exact.truth(formula.defined)
    if defined is False:
        return "ill-defined"
    return "refuted" if defined is True and world.exact.truth(formula.plain) is False else None


def describe(
    statement: Statement, world: ExactWorld, formula: Formula | None = None, verdict: Failure | None = None
) -> Witness:
    formulas = [*statement.assumptions, formula or statement.show]
    terms = [t for each in formulas for t in (each.plain, each.defined)]
    terms += statement.experiment.terms if statement.experiment else ()
    parts = [part for variable in statement.variables for part in variable.parts]
    read = lengths(terms, frozenset(part for part in parts if REAL in part.sort.axes), world.exact)
    if verdict and formula:
        world, steps = _within_episode(statement, formula, world, verdict)
        read |= steps
    if statement.continued:
        world = with_first_elements(statement, world)
        read |= {(x, 0): len(world.values[x]) for x, _ in statement.continued}
    sides = None
    if formula and verdict == "refuted":
        sides = _sides(condition(formula.plain, False, keep=_UNSEEN), world, statement)
    witness = Witness(
        verdict,
        {variable.name: value_of(variable, world, read) for variable in statement.variables},
        statement.variables,
        {sort: world.shape.size(sort) for sort in sets_of(statement, terms) if sort != OUTCOMES},
        sides,
        statement.claim.objective,
        tuple(x.name for x, _ in statement.continued),
    )
    return _with_few_rounds(statement, formula, witness, world) if formula and world.paths else witness


def _with_few_rounds(statement: Statement, formula: Formula, witness: Witness, world: ExactWorld) -> Witness:
    """Without the adapted values for the rounds after the last, unless the verdict needs them."""
    assert world.paths is not None
    rounds = max(len(world.paths.starts) - 1, 1)
    cut = {v.name: witness.values[v.name][:rounds] for v in statement.variables if is_adapted(v.sort)}
    shorter = replace(witness, values={**witness.values, **cut})
    if shorter == witness or not witness.verdict:
        return witness
    again = read_instance(statement, shorter.to_json(), "witness")
    if failure(statement, formula, again) != witness.verdict:
        return witness
    sides = witness.sides and _sides(condition(formula.plain, False, keep=_UNSEEN), again, statement)
    return replace(shorter, sides=sides)


def _within_episode(
    statement: Statement, formula: Formula, world: ExactWorld, verdict: Failure
) -> tuple[ExactWorld, dict[tuple[Term, int], int]]:
    """The instance without the steps of a model that come after its last, and the lengths of those models."""
    horizon = world.values.get(Var(model_of(statement.claim).length)) if statement.uses_model else None
    if horizon is None or horizon[0] > MAX_COUNT:
        return world, {}
    models = [v for v in statement.variables if v.is_ambient or is_model(v.sort)]
    steps: dict[tuple[Term, int], int] = {
        (part, 0): int(horizon[0]) for v in models if v.depth for part in v.parts
    }
    shorter = ExactWorld(world.shape)
    for x, table in world.values.items():
        shorter.assign(x, table[: steps.get((x, 0))])
    shorter.draw_like(world)
    return (shorter, steps) if failure(statement, formula, shorter) == verdict else (world, {})


def _axis(sort: Sort, statement: Statement) -> str:
    if sort != U and not is_private(sort):
        return title(sort)
    leaves = [leaf for variable in statement.variables for leaf in variable.leaves]
    return "outcome" if any(leaf.field and sort in leaf.var.sort.axes for leaf in leaves) else "member"


def _sides(c: Condition, world: ExactWorld, statement: Statement) -> Sides | None:
    """Follow a condition that holds down to the comparison that makes it hold: the last, after any guards."""
    if isinstance(c, Comparison) and not c.reads(truths(statement)):
        claimed = c.negated()
        values = [world.exact.value(side, is_rough=True) for side in (claimed.left, claimed.right)]
        if any(value is None for value in values):
            return None
        # An enclosure that is far from tight is a bound on a probability: its end says what is known.
        left, right = (
            x if isinstance(x, Fraction) else x.upper if is_upper else x.lower
            for x, is_upper in zip(values, (False, True), strict=True)
        )
        return Sides(left, right, claimed.relation, all(isinstance(x, Fraction) for x in values))
    if isinstance(c, Junction):
        parts = reversed(c.parts) if c.every else (p for p in c.parts if world.exact.truth(p.term))
        return next(filter(None, (_sides(part, world, statement) for part in parts)), None)
    if isinstance(c, Quantifier):
        for index in _indices(c, world):
            world.exact.assign(c.x, Fraction(index) if c.x.sort == REAL else index)
            if world.exact.truth(c.body.term) and (sides := _sides(c.body, world, statement)):
                if c.x.sort == OUTCOMES and (paths := world.paths):
                    with suppress(Undecided):  # An outcome is shown only if all that is drawn is rational.
                        history = paths.histories(len(paths.entries))[index]
                        sides = replace(sides, outcome=Drawn.of(history, paths.entries))
                    return sides
                point = ((_axis(c.x.sort, statement), index), *sides.point)
                return replace(sides, point=point)
    return None


def _indices(c: Quantifier, world: ExactWorld) -> Iterator[int]:
    limit = world.size(c.x.sort) if c.limit is None else world.exact.value(c.limit)
    yield from range(ceil(limit) if isinstance(limit, int | Fraction) else 0)
