"""The vectors that a number is made of. Their squares are what a proof of its sign may add up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from fqi_verify.kernel import (
    REAL,
    App,
    Lam,
    Primitive,
    Term,
    Var,
    abstract,
)
from fqi_verify.prover.auto.terms.products import LENGTHS
from fqi_verify.prover.matrices.networks import Network, Slot, like
from fqi_verify.prover.matrices.rewriting import places


def numbers_in(atom: Term) -> list[Term]:
    return [x for _, x in places(atom) if x.sort == REAL] if isinstance(atom, App) else []


@cache
def halves_of(p: Network) -> list[tuple[int, Term]]:
    """The vectors on the two sides of each index that holds a factor together, with their lengths."""
    found = []
    for part in p.components():
        for n, kind in enumerate(part.ranges):
            at = like(kind, "v")
            sides = part.at({n: at}).components()
            if kind.sort.is_finite and len(sides) == 2:
                found += [(len(half.nodes), abstract([at], half.term)) for half in sides]
    return found


def weighted_parts(
    p: Network, is_signed: Callable[[Term], bool], count: int = 2
) -> Iterator[tuple[Network, tuple[Var, ...], list[Network]]]:
    """Each way to see a network as a sum with weights: those, their indices, and `count` other factors.

    The weights are one signed factor, or a chain of them in which each adds one index, as in a joint law.
    A sum over a range needs none.
    """

    def grown(
        places: tuple[int, ...], opened: dict[Slot, Slot]
    ) -> Iterator[tuple[tuple[int, ...], dict[Slot, Slot]]]:
        for place, (letter, slots) in enumerate(p.nodes):
            new = [x for x in slots if x not in opened and isinstance(x, int)]
            follows = len(slots) > 1 and new == [slots[-1]] and all(x in opened for x in slots[:-1])
            is_first = bool(slots) and len(set(new)) == len(slots)
            if (follows if places else is_first) and all(p.nodes[n][0] is not letter for n in places):
                more = opened | {x: like(p.ranges[x], f"w{len(opened) + n}") for n, x in enumerate(new)}
                if is_signed(Network((), ((letter, tuple(more[x] for x in slots)),)).term):
                    yield (*places, place), more
                    yield from grown((*places, place), more)

    plain: list[tuple[tuple[int, ...], dict[Slot, Slot]]] = [
        ((), {n: like(kind, "w0")}) for n, kind in enumerate(p.ranges) if kind in LENGTHS
    ]
    for taken, opened in (*grown((), {}), *plain):
        weight = Network(p.ranges, tuple(p.nodes[n] for n in taken)).at(opened)
        indices = tuple(x for x in opened.values() if isinstance(x, Var))
        parts = [
            part for part in p.without(taken).at(opened).components() if set(indices) & set(part.elements)
        ]
        if len(parts) == count:
            yield Network((), weight.nodes), indices, parts


@cache
def written_in(t: Term) -> tuple[Term, ...]:
    """The vectors that a term is made of."""
    own = (
        (t,)
        if not t.loose and len(t.sort.axes) == 1 and t.sort.result == REAL and t.sort.axes[0].is_finite
        else ()
    )
    is_sum = isinstance(t, App) and isinstance(t.head, Primitive) and t.head.name in ("sum", "max", "choose")
    parts = (t.body,) if isinstance(t, Lam) else t.args if isinstance(t, App) and not is_sum else ()
    return tuple(dict.fromkeys([*own, *(v for part in parts for v in written_in(part))]))
