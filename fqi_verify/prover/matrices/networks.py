"""A sum of products of entries as a graph, whose nodes are the factors and whose edges are the indices.

So x @ A @ B @ y is a path and a trace is a cycle, however they were bracketed or transposed. A node is a
letter, which is a function, at some slots. A slot is the number of a summed index, or an unsummed element.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import permutations, product
from typing import NamedTuple, TypeAlias

from fqi_verify.kernel import (
    ADD,
    ITE,
    MUL,
    REAL,
    App,
    Monomial,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    eq,
    joined,
    normal,
    polynomial,
)
from fqi_verify.prover.auto.terms.products import LENGTHS, index, summand, summed

Slot: TypeAlias = "int | Term"
Node: TypeAlias = "tuple[Term, tuple[Slot, ...]]"
Combination: TypeAlias = "dict[Network, Fraction]"

MAX_PERMUTED = 4  # the slots of a letter whose orders are all tried

DELTAS: set[Term] = set()  # the letters of identity matrices
COMMUTING: set[Term] = set()  # the letters whose last two slots commute by the kernel's normal form


class Network(NamedTuple):
    """`ranges` has, for each summed index, the variable that stands for all indices over the same set."""

    ranges: tuple[Var, ...]
    nodes: tuple[Node, ...]

    def indices(self) -> list[Var]:
        return [like(kind, f"b{n}") for n, kind in enumerate(self.ranges)]

    def atoms(self, indices: Sequence[Var]) -> list[Term]:
        return [letter(*(indices[x] if type(x) is int else x for x in slots)) for letter, slots in self.nodes]

    @property
    def term(self) -> Term:
        indices = self.indices()
        return summed(indices, joined(MUL, self.atoms(indices), Num(1)))

    @property
    def elements(self) -> list[Term]:
        """The slots that are not summed."""
        return list(dict.fromkeys(x for _, slots in self.nodes for x in slots if isinstance(x, Term)))

    def at(self, values: Mapping[Slot, Slot]) -> Network:
        """With other slots in the place of some. A summed index that is replaced is no longer summed."""
        kept = [n for n in range(len(self.ranges)) if n not in values]
        numbers: dict[Slot, Slot] = {n: place for place, n in enumerate(kept)}
        new = {**numbers, **{x: numbers.get(y, y) for x, y in values.items()}}
        nodes = tuple((letter, tuple([new.get(x, x) for x in slots])) for letter, slots in self.nodes)
        return Network(tuple(self.ranges[n] for n in kept), nodes)

    def times(self, other: Network, values: Mapping[Slot, Slot] | None = None) -> Network:
        """The product, where `values` may join elements of the other to indices of this one."""
        new: dict[Slot, Slot] = {n: n + len(self.ranges) for n in range(len(other.ranges))}
        new.update(values or {})
        nodes = tuple((letter, tuple([new.get(x, x) for x in slots])) for letter, slots in other.nodes)
        return Network(self.ranges + other.ranges, self.nodes + nodes)

    def summed_over(self, x: Var) -> Network:
        return Network((like(x, ""),), ()).times(self, {x: 0})

    def without(self, places: Collection[int]) -> Network:
        return Network(self.ranges, tuple(node for n, node in enumerate(self.nodes) if n not in places))

    def components(self) -> list[Network]:
        """The factors that share no summed index."""
        groups: list[tuple[set[int], list[Node]]] = [({n}, []) for n in range(len(self.ranges))]
        for node in self.nodes:
            touched = [group for group in groups if not group[0].isdisjoint(node[1])]
            merged = {n for group in touched for n in group[0]}, [x for g in touched for x in g[1]] + [node]
            groups = [*(group for group in groups if not any(group is other for other in touched)), merged]
        everything = range(len(self.ranges))
        return [
            Network(self.ranges, tuple(nodes)).at({n: n for n in everything if n not in own})
            for own, nodes in groups
        ]


UNIT = Network((), ())


def like(x: Term, label: str) -> Var:
    """An index over the same set or range as x."""
    return index(x.sort, LENGTHS.get(x) if isinstance(x, Var) else None, label)


def points(f: Term) -> list[Var]:
    return [index(X, None, f"a{n}") for n, X in enumerate(f.sort.axes)]


def is_slot(x: Var) -> bool:
    return x.sort.is_finite or x in LENGTHS


def term_of(combination: Mapping[Network, Fraction]) -> Term:
    return joined(ADD, [p.term if c == 1 else c * p.term for p, c in combination.items()], Num(0))


def collected(parts: Iterable[tuple[Network, Fraction]]) -> Combination:
    total: Combination = {}
    for p, c in parts:
        total[p] = total[p] + c if p in total else c
    return {p: c for p, c in total.items() if c}


@cache
def networks_of(t: Term) -> list[tuple[Network, Fraction]]:
    return [(_opened(m), c) for m, c in sorted(polynomial(t).items(), key=lambda part: hash(part[0]))]


@cache
def _opened(monomial: Monomial) -> Network:
    """A sum whose length is an index stays one factor."""
    numbers: dict[Term, int] = {}
    nodes, pending = [], list(monomial)
    while pending:
        match atom := pending.pop():
            case App(Primitive("sum", over), (f,)):
                x = index(over, None, f"o{len(numbers)}")
            case App(Primitive("range_sum"), (length, f)) if not any(map(is_slot, length.free)):
                x = index(REAL, length, f"o{len(numbers)}")
            case _:
                nodes.append(node_of(atom))
                continue
        numbers[x] = len(numbers)
        pending += summand(f, x)
    numbered = tuple((letter, tuple(numbers.get(x, x) for x in slots)) for letter, slots in nodes)
    return Network(tuple(like(x, "") for x in numbers), numbered)


@cache
def node_of(atom: Term) -> tuple[Term, tuple[Term, ...]]:
    """The slots of an atom are the variables that it depends on, and then the point at which it is taken."""
    match atom:
        case App(Primitive("ite"), (App(Primitive("eq", over), sides), _, _)) if all(map(_is_element, sides)):
            x, y = index(over, None, "x"), index(over, None, "y")
            letter = abstract([x, y], ITE(eq(x, y), 1, 0))
            DELTAS.add(letter)
            COMMUTING.add(letter)
            return letter, sides
    rest = atom
    point: list[Term] = []
    while isinstance(rest, App) and _is_element(rest.args[-1]):
        point.insert(0, rest.args[-1])
        rest = rest.head(*rest.args[:-1])
    inner = sorted(filter(is_slot, rest.free), key=hash)
    orders = permutations(inner) if len(inner) <= MAX_PERMUTED else [tuple(inner)]
    letters = {order: normal(abstract(order, rest)) if order else rest for order in orders}

    def commutes(order: tuple[Var, ...]) -> bool:
        return not point and len(order) > 1 and letters.get((*order[:-2], *order[:-3:-1])) is letters[order]

    best = min(letters, key=lambda order: (not commutes(order), letters[order].digest))
    if commutes(best):
        COMMUTING.add(letters[best])
    return letters[best], (*best, *point)


def _is_element(t: Term) -> bool:
    """One that is computed from an index, as pi[s] is, belongs inside its letter."""
    return t.sort.is_finite and (isinstance(t, Var) or not any(map(is_slot, t.free)))


def flipped(node: Node) -> Node:
    letter, slots = node
    return letter, (*slots[:-2], slots[-1], slots[-2])


def _key(x: Slot) -> tuple[bool, int]:
    return (False, x) if isinstance(x, int) else (True, x.digest)


def _refined(colours: list[int], nodes: Sequence[Node], symmetric: Collection[Term]) -> list[int]:
    """Tell indices apart by their neighbours, until that tells no more."""
    loose = [len(slots) - 2 * (letter in symmetric or letter in COMMUTING) for letter, slots in nodes]
    count = len(set(colours))
    while count < len(colours):
        new = list(colours)
        for (letter, slots), fixed in zip(nodes, loose, strict=True):
            seen = [colours[x] if isinstance(x, int) else x.digest for x in slots]
            view = hash((letter.digest, *seen[:fixed], *sorted(seen[fixed:])))
            for place, x in enumerate(slots):
                if isinstance(x, int):
                    new[x] += hash((view, min(place, fixed))) ** 2 >> 61
        if len(set(new)) <= count:
            break
        colours, count = [hash((colour,)) for colour in new], len(set(new))
    return colours


def fixed_indices(p: Network, symmetric: Collection[Term]) -> list[int]:
    """Those that no symmetry of the graph moves."""
    colours = _refined([kind.digest for kind in p.ranges], p.nodes, symmetric)
    return [n for n, colour in enumerate(colours) if colours.count(colour) == 1]


@lru_cache(maxsize=2**16)
def canonical(p: Network, symmetric: frozenset[Term]) -> tuple[Network, tuple[int, ...]]:
    """One network for all that are isomorphic, and the nodes of p that are transposed to get it."""
    kept = {n: node for n, node in enumerate(p.nodes) if node[0] not in DELTAS or node[1][0] != node[1][1]}
    nodes = list(kept.values())
    colours = _refined([kind.digest for kind in p.ranges], nodes, symmetric)
    while len(set(colours)) < len(colours):
        tied = colours.index(min(colour for colour in colours if colours.count(colour) > 1))
        colours[tied] = hash((colours[tied], len(set(colours))))
        colours = _refined(colours, nodes, symmetric)
    order = sorted(range(len(colours)), key=colours.__getitem__)
    numbers: dict[Slot, Slot] = {n: place for place, n in enumerate(order)}
    renamed, turned = [], []
    for n, (letter, slots) in kept.items():
        node = letter, tuple([numbers.get(x, x) for x in slots])
        if (letter in symmetric or letter in COMMUTING) and _key(node[1][-2]) > _key(node[1][-1]):
            node = flipped(node)
            turned += [n] * (letter not in COMMUTING)
        renamed.append(node)
    renamed.sort(key=lambda node: (node[0].digest, *map(_key, node[1])))
    return Network(tuple(p.ranges[n] for n in order), tuple(renamed)), tuple(turned)


def _turns(node: Node, symmetric: Collection[Term]) -> list[Node]:
    return [node, flipped(node)] if node[0] in symmetric or node[0] in COMMUTING else [node]


class Occurrence(NamedTuple):
    """A network is `rest` times a pattern whose holes are at `values`, which may be indices of the rest."""

    rest: Network
    values: dict[Slot, Slot]


@lru_cache(maxsize=2**12)
def _connected_first(p: Network) -> list[Node]:
    """Each node shares as many slots as it can with those before, so a wrong start fails soon."""
    ordered: list[Node] = []
    pending = list(p.nodes)
    while pending:
        seen = {x for _, slots in ordered for x in slots}
        ordered.append(max(pending, key=lambda node: (len(seen.intersection(node[1])), len(node[1]))))
        pending.remove(ordered[-1])
    return ordered


def occurrences(
    pattern: Network, holes: Collection[Term], target: Network, symmetric: Collection[Term]
) -> Iterator[Occurrence]:
    ordered = _connected_first(pattern)

    def fits(x: Slot, y: Slot) -> bool:
        if isinstance(x, int):
            return isinstance(y, int) and pattern.ranges[x] is target.ranges[y]
        if x not in holes:
            return x is y
        return x.sort != REAL or like(x, "") is (target.ranges[y] if isinstance(y, int) else like(y, ""))

    def placed(count: int, used: tuple[int, ...], values: dict[Slot, Slot]) -> Iterator[Occurrence]:
        if count == len(pattern.nodes):
            yield from _cut_out(pattern, target.without(used), values)
            return
        letter, slots = ordered[count]
        for n, node in enumerate(target.nodes):
            if (
                node[0] is letter
                and n not in used
                and not (n and target.nodes[n - 1] == node and n - 1 not in used)
            ):
                for _, theirs in _turns(node, symmetric):
                    more = dict(values)
                    if all(
                        more.setdefault(x, y) == y and fits(x, y) for x, y in zip(slots, theirs, strict=True)
                    ):
                        yield from placed(count + 1, (*used, n), more)

    return placed(0, (), {})


def _cut_out(pattern: Network, rest: Network, values: dict[Slot, Slot]) -> Iterator[Occurrence]:
    """The indices over which the pattern sums must be its own."""
    outside = {x for _, slots in rest.nodes for x in slots} | {
        y for x, y in values.items() if type(x) is not int
    }
    own: set[Slot] = set()
    for n, kind in enumerate(pattern.ranges):
        idle = (
            m
            for m, other in enumerate(rest.ranges)
            if other is kind and m not in {*outside, *own, *values.values()}
        )
        taken = values[n] if n in values else next(idle, None)
        if taken is None or taken in outside or taken in own:
            return
        own.add(taken)
    numbers = {n: place for place, n in enumerate(n for n in range(len(rest.ranges)) if n not in own)}
    at = {x: numbers[y] if isinstance(y, int) else y for x, y in values.items() if type(x) is not int}
    yield Occurrence(rest.at({n: n for n in own}), at)


def overlaps(
    first: Network, second: Network, holes: Collection[Term], symmetric: Collection[Term]
) -> Iterator[Network]:
    """The two, with some nodes of one laid on nodes of the other. The holes that stay get new names."""
    apart: dict[Slot, Slot] = {x: like(x, f"g{n}") for n, x in enumerate(second.elements) if x in holes}
    both = first.times(second, apart)
    movable = {*holes, *apart.values()}
    size = len(first.nodes)

    def laid(start: int, covered: tuple[int, ...], pairs: list[tuple[Slot, Slot]]) -> Iterator[Network]:
        for m, n in product(range(start, size), range(size, len(both.nodes))):
            if both.nodes[m][0] is both.nodes[n][0] and n not in covered:
                for _, theirs in _turns(both.nodes[n], symmetric):
                    more = [*pairs, *zip(both.nodes[m][1], theirs, strict=True)]
                    if (values := _unified(more, movable, len(first.ranges))) is not None:
                        merged = both.without([*covered, n]).at(values)
                        left = [x for x in merged.elements if x in movable]
                        yield merged.at({x: like(x, f"h{k}") for k, x in enumerate(left)})
                        yield from laid(m + 1, (*covered, n), more)

    return laid(0, (), [])


def _unified(
    pairs: Iterable[tuple[Slot, Slot]], holes: Collection[Slot], cut: int
) -> dict[Slot, Slot] | None:
    """Two indices of one network stay apart. Those of the second are numbered from `cut`."""
    values: dict[Slot, Slot] = {}
    for x, y in pairs:
        x, y = values.get(x, x), values.get(y, y)
        x, y = (y, x) if x in holes or (isinstance(y, int) and y < cut) else (x, y)
        if x != y:
            is_free = isinstance(x, int) and isinstance(y, int) and x < cut <= y
            if y not in holes and not is_free:
                return None
            values = {old: x if new == y else new for old, new in values.items()} | {y: x}
    return values


def filled(values: Mapping[Slot, Slot], indices: Sequence[Var]) -> dict[Var, Term]:
    return {x: indices[y] if isinstance(y, int) else y for x, y in values.items() if isinstance(x, Var)}
