"""The sizes at which a claim is tried."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import comb, prod

from fqi_verify.discounted import A, S, U
from fqi_verify.inspection import arguments, subterms
from fqi_verify.kernel import AND, REAL, App, Num, Sort, Term, Var, operands
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings.optima import floor
from fqi_verify.language.statement import Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.plan.recipes import Plan
from fqi_verify.search.shapes import (
    MAX_CELLS,
    MAX_COUNT,
    MAX_LENGTH,
    Shape,
    finite_sorts,
    is_declared,
    sets_of,
)

# The operations that take time in proportion to an argument, and which argument that is.
_COUNTED = {"all_below": 0, "range_sum": 0, "@recurse": 2, "over_samples": 2, "countdown": 1, "@V_from": 4}

# States, actions and how much of the search goes there. Counterexamples are mostly tiny.
_MDPS: list[tuple[int, int, float]] = [
    *[(1, 1, 1), (1, 2, 3), (2, 1, 4), (2, 2, 8), (1, 3, 2), (3, 1, 4), (3, 2, 6), (2, 3, 2), (4, 1, 2)],
    *[(4, 2, 2), (3, 3, 1), (1, 5, 1), (5, 1, 1.5), (5, 2, 1), (6, 1, 1), (8, 1, 1), (7, 2, 0.5)],
    *[(1, 9, 0.3), (12, 1, 0.4)],
]
_SETS = [(2, 1), (3, 0.8), (1, 0.25), (4, 0.35), (5, 0.2), (6, 0.12), (8, 0.1), (12, 0.06)]
_SUPPORTS = [(2, 6), (1, 0.5), (3, 3), (4, 1), (6, 0.5), (12, 0.1)]

# The most steps, or draws of a sample, and the share of each.
_STEPS = [(3, 1), (9, 0.4), (40, 0.2), (150, 0.1), (1000, 0.05)]
_DRAWS = [(4, 0.6), (16, 0.4), (100, 0.8), (400, 1), (1500, 0.5)]
_ROUNDS = [(2, 1), (3, 0.6), (5, 0.25), (9, 0.1)]  # of a `draw` list, whose paths are all listed

_MAX_SHAPES = 40
_MAX_STEPS = 200  # times the number of pairs
_MAX_SAMPLES = 6000  # different samples of one size
MAX_SIZE = 40


def counts(terms: Sequence[Term]) -> list[Term]:
    """The terms that say how many steps or draws are taken, or which element of a Seq."""
    found = []
    for t in subterms(*terms):
        if len(arguments(t)) > _COUNTED.get(head(t), len(arguments(t))):
            found.append(arguments(t)[_COUNTED[head(t)]])
        elif isinstance(t, App) and isinstance(t.head, Var) and not head(t):
            found += [index for index in t.args if index.sort == REAL]
    return found


def mentions_large_size(statement: Statement) -> bool:
    """Whether a hypothesis has a number beyond the sizes of sets that are tried."""
    terms = subterms(*(assumption.holds for assumption in statement.assumptions))
    return any(isinstance(t, Num) and t.value >= MAX_SIZE for t in terms)


def shapes(statement: Statement, plan: Plan, terms: Sequence[Term]) -> Mapping[Shape, float]:
    """The shapes to try, small ones first, each with its share of the work."""
    parts = [recipe.part for recipe in plan.recipes]
    sorts = sets_of(statement, terms)
    typed = sorted({int(abs(t.value)) for t in subterms(*terms) if isinstance(t, Num)})
    is_sampled = any(head(t) == "over_samples" for t in subterms(*terms))
    is_long = any(part.depth for part in parts)
    classes = {r.part.axes[0]: bool(r.closure) for r in plan.recipes if r.part.lists_members}
    counted = counts(terms)
    reach = max([int(t.value) for t in subterms(*counted) if isinstance(t, Num)], default=0)
    limits = _limits(typed, is_long, is_sampled) if any(t.free for t in counted) else _STEPS[:1]
    is_computed = any(map(floor.match, subterms(*counted)))  # such a count has no bound
    declared = list(filter(is_declared, sorts))
    if statement.experiment:
        limits = _rounds(statement, counted) if any(t.free for t in counted) else _ROUNDS[:1]
        declared = [sort for sort in declared if sort != OUTCOMES or statement.experiment.adapted]
    found: dict[Shape, float] = {}
    for (states, actions, share), (outcomes, often), (variety, usual), (limit, common), (own, fit) in product(
        _mdps(typed, finite_sorts(terms), is_layered=any(classes.values())),
        _SUPPORTS if any(part.lists_outcomes for part in parts) else [(1, 1)],
        [(1, 1), (2, 0.6), (4, 0.08)] if classes or U in sorts else [(1, 1)],
        limits,
        _sets(typed, declared),
    ):
        size = (
            dict.fromkeys(sorts, outcomes) | {OUTCOMES: 1} | {S: states, A: actions, U: min(variety, 3)} | own
        )
        for members, is_closed in classes.items():
            # On a layered MDP the backups of a function reach Q* in fewer steps than there are states.
            size[members] = 1 + (variety + 1) * max(states - 1, 1) if is_closed else 2 * variety
        pairs = states * actions * max(own.values(), default=1)
        rows = states * actions * states * size[U] if U in sorts else outcomes
        if is_sampled and comb(limit + rows - 1, limit) > _MAX_SAMPLES:
            continue
        if (limit > limits[0][0] and pairs * limit > _MAX_STEPS and pairs > 1) or (classes and pairs > 8):
            continue
        if limit > 9 and pairs <= 2 and not is_sampled:  # what takes many steps rarely takes many states
            common *= 4 / pairs
        length = min(max(limit, reach) + 2, MAX_LENGTH) if is_long else 1
        most_steps = 8 * limit + reach if is_computed and limit < limits[-1][0] else 0
        shape = Shape(tuple((sort, size[sort]) for sort in sorts), limit, length, most_steps)
        if all(shape.cells(part.axes) <= MAX_CELLS for part in parts):
            found[shape] = max(found.get(shape, 0), share * often * usual * common * fit)
    most_used = sorted(found, key=lambda shape: -found[shape])[:_MAX_SHAPES]
    return {shape: found[shape] for shape in sorted(most_used, key=_bulk)}


def _rounds(statement: Statement, counted: Sequence[Term]) -> list[tuple[int, float]]:
    """Without the numbers of rounds that a hypothesis such as n >= 4 rules out."""
    parts = (part for formula in statement.assumptions for part in operands(AND, formula.plain))
    bounds = [(arguments(part), head(part) == "lt") for part in parts if head(part) in ("le", "lt")]
    least = [low.value + is_strict for (low, n), is_strict in bounds if isinstance(low, Num) and n in counted]
    return [option for option in _ROUNDS if option[0] >= max(least, default=0)] or _ROUNDS[-1:]


def _mdps(typed: list[int], mentioned: list[Sort], is_layered: bool) -> list[tuple[int, int, float]]:
    options = list(_MDPS)
    if is_layered:  # the last state only ends the episode
        options = [
            *((s + 1, a, share / a) for s, a, share in options),
            *((s, a, 1) for s, a, _ in options[:3]),
        ]
    for n in [n for n in typed if 4 <= n < MAX_SIZE][-2:]:  # a claim may change at a number that it mentions
        options += [(n + 1, 1, 0.4), (1, n + 1, 0.2), (n + 2, 2, 0.1)]
    return [(s if S in mentioned else 1, a if A in mentioned else 1, share) for s, a, share in options]


def _sets(typed: list[int], sorts: list[Sort]) -> list[tuple[dict[Sort, int], float]]:
    """Sizes for the user's sets: all alike, or one that differs while the others are small."""
    if not sorts:
        return [({}, 1)]
    options = [*_SETS, *((n + 1, 0.1) for n in [n for n in typed if 4 <= n < MAX_SIZE][-2:])]
    found = [(dict.fromkeys(sorts, n), share) for n, share in options]
    for sort, (n, share), (rest, factor) in product(sorts, options, [(2, 0.7), (1, 0.3), (3, 0.25)]):
        found.append((dict.fromkeys(sorts, rest) | {sort: n}, share * factor))
    return found


def _limits(typed: list[int], is_long: bool, is_sampled: bool) -> list[tuple[int, float]]:
    options = _STEPS[:3] if is_long else _DRAWS if is_sampled else _STEPS
    most = (MAX_LENGTH if is_long else MAX_COUNT) // 2
    return options + [(2 * n, 0.1) for n in typed if options[-1][0] // 2 < n <= most][-1:]


def _bulk(shape: Shape) -> tuple[float, ...]:
    cells = prod(n ** (1.3 if sort == S else 1) for sort, n in shape.sizes)
    return cells * shape.limit**0.5, *(n for _, n in shape.sizes)
