"""Instances on which the premises of a kernel formula hold, and its exact truth on them.

A small population evolves in floats, first towards the premises and then towards breaking the conclusion.
This shares nothing with the product's search but the evaluator.
"""

from collections import Counter
from fractions import Fraction

import numpy as np

from fqi_verify import discounted
from fqi_verify.evaluation import Exact, Floats
from fqi_verify.kernel import (
    AND,
    BOOL,
    REAL,
    App,
    Defined,
    Primitive,
    Var,
    abstract,
    conjunction,
    function,
    operands,
    substitute,
    unfold,
    unused,
)
from fqi_verify.language.meanings import definitions as defs
from tests.soundness.terms import Terms, finite_sorts, subterms, unknowns

POPULATION = 96
PREFIX = 4  # of a sequence

_INFINITE = ("always", "bounds_admissible")  # definitions that hide a quantifier over an infinite set
_STYLES = ["signed", "signed", "positive", "unit", "natural", "rows", "mass", "constant", "zero"]
_STYLE_OF = {
    **dict.fromkeys(["is_kernel", "is_policy", "is_policy_sequence", "is_noise"], "rows"),
    "is_distribution": "mass",
    "nat": "natural",
}


class Unsound(AssertionError):
    """What the kernel or the product asserts is false on an instance."""


def clauses(formula, premises=()):
    """Pairs (premises, conclusion) that say what `formula` does, with its infinite quantifiers made free."""
    match formula:
        case App(Defined(name), _) if name in _INFINITE:
            yield from clauses(unfold(formula), premises)
        case App(Primitive("implies"), (p, q)):
            yield from clauses(q, (*premises, *operands(AND, p)))
        case App(Primitive("forall", X), (p,)) if not X.is_finite:
            x = unused(X, conjunction([formula, *premises]).free, "v")
            yield from clauses(p(x), premises)
        case App(Primitive("and"), parts):
            pieces = [clause for part in parts for clause in clauses(part, premises)]
            yield from [(premises, formula)] if [c for _, c in pieces] == list(parts) else pieces
        case _:
            yield premises, formula


def first_order(formula, rng):
    """Put a random term for each variable that takes a function, as no table can stand for those."""
    values = {}
    for x in unknowns(formula):
        if any(X.parts for X in x.sort.axes):
            values[x] = _functional(x, rng)
    return substitute(formula, values)


def _functional(x, rng):
    arguments = [Var(f"{x.name}{i}", X) for i, X in enumerate(x.sort.axes)]
    points = [a for a in arguments if a.sort.is_finite]
    terms = Terms(rng, rational=True, functions=[])
    numbers = [a for a in arguments if a.sort == REAL]
    for a in arguments:
        if a.sort.parts and a.sort.result == REAL and all(X.is_finite for X in a.sort.axes):
            weights = Var(f"{a.name}.weights", function(*(p.sort for p in points), a.sort))
            numbers.append(defs.expect(a, weights(*points)))
    first, last = (rng.choice(numbers or [Var("x")]) for _ in range(2))
    body = substitute(terms.real(1), {Var("x"): first, Var("#"): last}) + first
    if x.sort.result != REAL:
        body = body <= Var(f"{x.name}.level") if x.sort.result == BOOL else terms.of(x.sort.result, 0)
    return abstract(arguments, body)


def random_sizes(t, rng):
    sizes = {X: rng.choice([1, 2, 2, 2, 3]) for X in finite_sorts(t)}
    if any(
        x.name == "@recurse" and x.sort.axes[0].axes[:1] == (function(*discounted.TRANSITION, REAL),)
        for x in t.free
    ):
        # Samples of transitions are listed, so a row may take only a few values.
        sizes |= dict.fromkeys(discounted.TRANSITION, 1) | {rng.choice(discounted.TRANSITION): 2}
    return sizes


def drawn(x, sizes, generator, count, style=None):
    """Values of a variable for `count` instances. Each is a fraction with a small denominator."""
    shape = (*({REAL: PREFIX, BOOL: 2}.get(X) or sizes[X] for X in x.sort.axes), count)
    if x.sort.result != REAL:
        return generator.integers(sizes.get(x.sort.result, 2), size=shape)
    grid = generator.integers(5, size=shape)
    weights = grid * (generator.random(shape) < generator.choice([0.4, 1.0], count))
    finite = tuple(i for i, X in enumerate(x.sort.axes) if X.is_finite)

    def normalised(axes):
        filled = weights + (weights.sum(axes, keepdims=True) == 0)
        return filled / filled.sum(axes, keepdims=True)

    options = {
        "signed": lambda: (grid - 2) * generator.choice([0.5, 1, 1.5], count),
        "positive": lambda: (grid + 1) * generator.choice([0.25, 1, 8], count),
        "unit": lambda: grid / generator.choice([4, 5, 40], count),
        "natural": lambda: grid * 1.0,
        "rows": lambda: normalised(finite[-1:]),
        "mass": lambda: normalised(finite),
        "constant": lambda: np.broadcast_to(generator.integers(-1, 4, count) / 2, shape),
        "zero": lambda: np.zeros(shape),
    }
    if style:
        return options[style]()
    styles = generator.choice(_STYLES, 4, replace=False)
    return np.choose(generator.integers(4, size=count), [options[name]() for name in styles])


def exactly(values, i):
    """Instance i of a population, as exact numbers."""
    rounded = np.frompyfunc(lambda y: Fraction(y).limit_denominator(10**6), 1, 1)
    return {x: rounded(data[..., i]) if x.sort.result == REAL else data[..., i] for x, data in values.items()}


def random_instance(t, rng):
    sizes, generator = random_sizes(t, rng), np.random.default_rng(rng.getrandbits(32))
    return sizes, exactly({x: drawn(x, sizes, generator, 1) for x in unknowns(t)}, 0)


def _bounds(formula, opened=(), depth=8):
    """Pairs of a variable and a term that a formula compares it with."""
    match unfold(formula) if depth else None:
        case App(Primitive("and"), parts):
            for part in parts:
                yield from _bounds(part, opened, depth - 1)
        case App(Primitive("forall", X), (p,)) if X.is_finite:
            x = unused(X, [*formula.free, *opened], "w")
            yield from _bounds(p(x), (*opened, x), depth)
        case App(Primitive("le" | "eq"), sides):
            for side, other in (sides, sides[::-1]):
                head, at = (side.head, side.args) if isinstance(side, App) else (side, ())
                if isinstance(head, Var) and at == opened:
                    yield head, abstract(opened, other)


def _evolved(premises, conclusion, sizes, generator, generations):
    """A population, and the instances of it that meet the premises, the nearest to failing first."""
    whole = conjunction([*premises, conclusion])
    variables, parts = unknowns(whole), subterms(whole)
    styles = {
        p.args[0]: _STYLE_OF.get(p.head.name)
        for p in premises[::-1]
        if isinstance(p, App) and p.head.name in _STYLE_OF
    }
    hints = [pair for p in premises for pair in _bounds(p) if pair[0] in variables] * 3
    hints += [
        (x, t) for x in variables if not styles.get(x) for t in parts if t.sort == x.sort and t is not x
    ][:40]
    values = {x: drawn(x, sizes, generator, POPULATION, styles.get(x)) for x in variables}
    climbs = generations // 6
    while True:
        floats = Floats(sizes, values)
        slacks = np.array([np.broadcast_to(floats.slack(p), POPULATION) for p in (*premises, conclusion)])
        unmet = (slacks[:-1] <= 0).sum(0) - np.minimum(slacks[:-1], 0).sum(0) / 4
        order = np.argsort(np.where(unmet, 2 + unmet, slacks[-1]) + generator.random(POPULATION) / 20)
        met = order[unmet[order] == 0]
        climbs, generations = climbs - (len(met) > 0), generations - 1
        if not generations or climbs < 0 or not variables:
            return values, met, order
        parents = np.concatenate([order[:12], generator.choice(order[:24], POPULATION - 12)])
        children = {x: data[..., parents] for x, data in values.items()}
        changes = [(x, drawn(x, sizes, generator, POPULATION, styles.get(x))) for x in variables]
        for i in generator.integers(len(hints), size=4) if hints else ():
            value = floats.value(hints[i][1], PREFIX)[..., parents]
            changes.append((hints[i][0], np.clip(np.nan_to_num(value), -1e9, 1e9)))
        for x, new in changes:
            chosen = (generator.random(POPULATION) < 1.5 / len(changes)) & (np.arange(POPULATION) >= 12)
            if x.sort.parts and not styles.get(x):
                chosen = chosen & (generator.random(new.shape) < generator.choice([0.3, 1.0], POPULATION))
            children[x] = np.where(chosen, new > 0 if x.sort.result == BOOL else new, children[x])
        values = children


def examined(formula, rng, *, generations=12, instances=2):
    """Raise `Unsound` if `formula` is found to be false. Otherwise count its clauses and their instances."""
    counts = Counter()
    for open_premises, open_conclusion in clauses(formula):
        whole = first_order(conjunction(open_premises) >> open_conclusion, rng)
        premises, conclusion = operands(AND, whole.args[0]), whole.args[1]
        sizes, generator = random_sizes(whole, rng), np.random.default_rng(rng.getrandbits(32))
        values, met, order = _evolved(premises, conclusion, sizes, generator, generations)
        confirmed = decided = 0
        for i in dict.fromkeys([*met[:1], *generator.permutation(met)[: instances - 1]] or order[:1]):
            instance = exactly(values, i)
            exact = Exact(sizes, instance)
            if exact.truth(whole) is False:
                raise Unsound(f"{whole} is false at the sizes {sizes} and the values {instance}")
            if exact.truth(whole.args[0]):
                confirmed, decided = confirmed + 1, decided + bool(exact.truth(conclusion))
        counts.update({"clauses": 1, "clauses met": int(confirmed > 0)})
        counts.update({"instances that met the premises": confirmed, "of them decided": decided})
    return counts
