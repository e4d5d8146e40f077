"""Finding one product inside another, by filling the holes of the first."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from itertools import count, islice, product
from typing import NamedTuple

from fqi_verify.kernel import ADD, MUL, REAL, App, Lam, Primitive, Term, Var, normal, polynomial
from fqi_verify.prover.auto.terms.products import LENGTHS, Product, Values, movable, moved

MAX_GUESSES = 32
MAX_PAIRINGS = 2000  # of atoms in one division: a power of a sum has factorially many


class Quotient(NamedTuple):
    """The target is the sum, over `indices`, of `atoms` times the pattern at `values`."""

    values: Values
    atoms: tuple[Term, ...]
    indices: tuple[Var, ...]


@cache
def _functions(t: Term) -> frozenset[Term]:
    if isinstance(t, Lam):
        return _functions(t.body)
    if t.sort.is_finite or not isinstance(t, App):
        return frozenset([t] if isinstance(t, Var) and t.sort.parts else [])
    return frozenset([t.head]) if isinstance(t.head, Var) else frozenset().union(*map(_functions, t.args))


@cache
def family(atom: Term) -> Hashable:
    """A key that two atoms share if one can be an instance of the other."""
    if not isinstance(atom, App):
        return atom
    return atom.head if isinstance(atom.head, Var) else (atom.head, _functions(atom))


@cache
def families(p: Product) -> tuple[Hashable, ...]:
    """The families of the atoms, that of the tallest first. A product with no atom has those of its sorts."""
    tallest = sorted(p.atoms, key=lambda atom: -atom.height)
    return tuple(dict.fromkeys([*map(family, tallest), *(x.sort for x in p.indices)]))


@cache
def holes(t: Term) -> tuple[Var, ...]:
    return tuple(x for x in movable(t) if x.name[0] == "?")


@cache
def _slots(t: Term) -> tuple[tuple[Hashable, Term], ...]:
    """Each argument inside `t` that is an element or a number, with the place that it fills."""
    if isinstance(t, Lam):
        return _slots(t.body)
    if not isinstance(t, App):
        return ()
    ordered = not (isinstance(t.head, Primitive) and t.head.name == "eq")
    here = [
        ((t.head, n * ordered), argument)
        for n, argument in enumerate(t.args)
        if t.head is not ADD and t.head is not MUL and not argument.loose and not argument.sort.parts
    ]
    return tuple(dict.fromkeys([*here, *(slot for argument in t.args for slot in _slots(argument))]))


def _solved(pattern: Term, x: Var, target: Term) -> Term | None:
    """The value of the only hole x that makes a pattern, if it is linear in x, equal to the target."""
    if pattern is x:
        return target
    if pattern.sort != REAL or holes(pattern) != (x,):
        return None
    slope = polynomial(pattern).get((x,))
    if slope is None or x in (rest := normal(pattern - slope * x)).free:
        return None
    return normal((target - rest) * (1 / slope))


@cache
def match_atom(pattern: Term, target: Term) -> list[Values]:
    """The values of the holes at which one normal form becomes another.

    The order inside a normal form depends on the names of its variables, so values are guessed from the
    places where they stand, and then checked.
    """
    unknown = holes(pattern)
    if not unknown:
        return [{}] if pattern is target else []
    if pattern is unknown[0]:
        return [{unknown[0]: target}]
    guesses: dict[Var, dict[Term, None]] = {x: {} for x in unknown}
    simple = isinstance(pattern, App) and isinstance(pattern.head, Var) and pattern.height == 2
    theirs = _slots(target)[: len(target.args)] if simple and isinstance(target, App) else _slots(target)
    for place, mine in _slots(pattern):
        for x in holes(mine):
            for other, value in theirs:
                if place == other and (solution := _solved(mine, x, value)) is not None:
                    guesses[x][solution] = None
    if not all(guesses.values()) and (solution := _solved(pattern, unknown[0], target)) is not None:
        guesses[unknown[0]][solution] = None
    options = (dict(zip(unknown, guess, strict=True)) for guess in product(*guesses.values()))
    return [values for values in islice(options, MAX_GUESSES) if moved(pattern, values) is target]


def _merged(old: Values, new: Values) -> Values | None:
    for x, value in new.items():
        if old.get(x, value) is not value:
            return None
    return {**old, **new}


@cache
def _as_pattern(p: Product) -> tuple[Mapping[Var, Var], list[Term]]:
    """The product with a hole for each index."""
    own = {x: Var(f"?{x.name}", x.sort) for x in p.indices}
    return own, [moved(atom, own) for atom in p.atoms]


def _assignments(
    patterns: list[Term], atoms: tuple[Term, ...], values: Values, tried: Iterator[int]
) -> Iterator[tuple[Values, tuple[Term, ...]]]:
    if not patterns:
        yield values, atoms
        return
    wanted = family(patterns[0])
    for n, atom in enumerate(atoms):
        if family(atom) == wanted and not (n and atoms[n - 1] is atom) and next(tried) < MAX_PAIRINGS:
            for more in match_atom(patterns[0], atom):
                if (both := _merged(values, more)) is not None:
                    yield from _assignments(patterns[1:], atoms[:n] + atoms[n + 1 :], both, tried)


@cache
def divide(target: Product, pattern: Product) -> list[Quotient]:
    """The ways in which `target` is a sum of multiples of instances of `pattern`."""
    own, patterns = _as_pattern(pattern)
    found = []
    for assigned, rest in _assignments(patterns, target.atoms, {}, count()):
        values: Values | None = {x: t for x, t in assigned.items() if x not in own.values()}
        outer = list(target.indices)
        for x, name in own.items():
            idle = (y for y in outer if y.sort == x.sort and not any(y in a.free for a in target.atoms))
            y = assigned[name] if name in assigned else next(idle, None)
            if values is None or not isinstance(y, Var) or y not in outer:
                break
            if any(y in t.free for t in (*rest, *values.values())):
                break
            outer.remove(y)
            if x in LENGTHS:
                lengths = match_atom(LENGTHS[x], LENGTHS[y])
                values = _merged(values, lengths[0]) if lengths else None
        else:
            if values is not None and (quotient := Quotient(values, rest, tuple(outer))) not in found:
                found.append(quotient)
    return found
