"""What the letters of networks are, and which of them rewriting is to get rid of."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from fqi_verify.inspection import head_of, size_of
from fqi_verify.kernel import (
    App,
    Lam,
    Primitive,
    Term,
    Var,
    normal,
)
from fqi_verify.language.meanings import matrices
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.terms.products import movable
from fqi_verify.prover.matrices.networks import DELTAS, Combination, Network, networks_of


def applied(letter: Term) -> Term:
    """What stands under the binders of a letter."""
    while isinstance(letter, Lam):
        letter = letter.body
    return letter


def is_alike(a: Term, b: Term) -> bool:
    """The order of the factors under a binder can still change when a normal form is normalised again."""
    return a is b or normal(normal(a)) is normal(normal(b))


def argument_of(word: Callable[[Term], Term], atom: Term) -> Term | None:
    """The matrix, if an atom in normal form is this word of one, perhaps at a point."""
    match atom:
        case App(Primitive("choose") as head, (law, M, *_)) if (
            len(set(M.sort.axes)) == len(M.sort.axes) - 1 == 1
        ):
            example = applied(normal(word(Var("M", M.sort))))
            if isinstance(example, App) and example.head is head and example.args[0] is law:
                return M
    return None


@cache
def is_inverse(letter: Term) -> bool:
    return argument_of(matrices.inv, applied(letter)) is not None


@cache
def _rank(letter: Term) -> tuple[int, ...] | None:
    """Inverses, roots and absolute values are to be got rid of, the most involved first."""
    inner = applied(letter)
    if is_inverse(letter) or getattr(inner, "head", None) in (Primitive("sqrt"), Primitive("abs")):
        return len(inner.free), _depth(inner), size_of(inner), letter.digest
    return None


@cache
def _depth(t: Term) -> int:
    """The height, without that of the laws by which something is chosen."""
    if isinstance(t, App):
        return 1 + max(
            map(_depth, t.args[isinstance(t.head, Primitive) and t.head.name == "choose" :]), default=0
        )
    return _depth(t.body) if isinstance(t, Lam) else 0


def weight(p: Network) -> tuple[object, ...]:
    nodes = [node for node in p.nodes if node[0] not in DELTAS]
    heavy = sorted(filter(None, (_rank(letter) for letter, _ in nodes)), reverse=True)
    letters = sorted(((_depth(letter), letter.digest) for letter, _ in nodes), reverse=True)
    return heavy, sum(bool(slots) for _, slots in nodes), len(p.ranges), len(nodes), letters, hash(p)


def defined_by(combination: Combination) -> Term | None:
    """A variable, or the next element of a sequence, if the combination gives all its entries by others."""
    found = []
    for p in sorted(combination, key=weight, reverse=True):
        match p:
            case Network((), ((letter, slots),)) if slots and len(set(slots)) == len(slots):
                variable = head_of(letter)
                others = [x for q in combination if q != p for x, _ in q.nodes]
                is_general = all(isinstance(x, Var) and movable(x) for x in slots)
                if isinstance(variable, Var) and not is_symbol(variable) and is_general:
                    if not any(variable in x.free for x in others):
                        found.append(letter)
                    elif isinstance(letter, App) and not any(_mentions(x, letter) for x in others):
                        return letter
    return next(iter(found), None)


def _mentions(t: Term, element: App) -> bool:
    if isinstance(t, App):
        is_same = t.head is element.head and t.args[: len(element.args)] == element.args
        return is_same or any(_mentions(x, element) for x in t.args)
    return isinstance(t, Lam) and _mentions(t.body, element)


def tallest(gap: Term) -> int:
    return max((_depth(letter) for p, _ in networks_of(gap) for letter, _ in p.nodes), default=0)
