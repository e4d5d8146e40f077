"""The ways to measure the gap between the two sides of a comparison.

No one way suits every claim. In `V(pi) >= V_star - c * eps` the ratio of the sides goes to 1 with eps,
whatever c is, while the gap in units of `c * eps` shows how sharp c is. A tail and its bound are best
compared by their exponents. So the search climbs under each view in turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from fqi_verify.inspection import arguments, subterms
from fqi_verify.kernel import ADD, ITE, App, Lam, Num, Term, abstract, joined, temporary
from fqi_verify.language.denoting.experiment import MASS
from fqi_verify.search.conditions import head

MAX_VIEWS = 4

Signed = tuple[bool, Term]


@dataclass(frozen=True)
class View:
    """Two sides with the same gap as the original. It is measured against `unit`, or else by a ratio."""

    left: Term
    right: Term
    unit: Term | None = None
    exponents: bool = False


@cache
def has_tail(t: Term) -> bool:
    return any(head(part) == "over_samples" or _is_chance(part) for part in subterms(t))


def _is_chance(t: Term) -> bool:
    """Whether it is the probability of an event about the draws."""
    law, g = arguments(t) if head(t) == "expect" and len(arguments(t)) == 2 else (None, None)
    return law is MASS and isinstance(g, Lam) and arguments(g.body)[1:] == (Num(1), Num(0))


@cache
def views(left: Term, right: Term) -> tuple[View, ...]:
    pieces = [*_summands(left, True), *_summands(right, False)]
    flipped = _complemented(pieces)
    if flipped or Num(0) in (left, right):  # against 0 there is no ratio, so x - y <= 0 is read as x <= y
        pieces = flipped or pieces
        left, right = (joined(ADD, [t for s, t in pieces if s == sign], Num(0)) for sign in (True, False))
    found = [View(left, right, exponents=True)] * has_tail(left + right) + [View(left, right)]
    if len(pieces) > 2:
        # The error terms of a bound are mostly products, and what they bound is not.
        units = [t for _, t in pieces if head(t) == "mul"] or [t for _, t in pieces if t.free]
        found += [View(left, right, t) for t in dict.fromkeys(units) if t is not left and t is not right]
    return tuple(found[:MAX_VIEWS])


def _summands(t: Term, sign: bool) -> Iterator[Signed]:
    args = arguments(t)
    if head(t) == "add":
        for part in args:
            yield from _summands(part, sign)
    elif head(t) == "mul" and args[0] is Num(-1):
        yield from _summands(args[1], not sign)
    elif head(t) == "mul" and any(map(_is_plain_sum, args)):
        total, factor = args if _is_plain_sum(args[0]) else args[::-1]
        yield from ((s, piece * factor) for s, piece in _summands(total, sign))
    elif isinstance(t, Num):
        yield from [(sign == (t.value > 0), Num(abs(t.value)))] if t.value else []
    else:
        yield sign, t


def _is_plain_sum(t: Term) -> bool:
    """A sum that is worth multiplying out, which 1 - gamma is not."""
    return head(t) == "add" and all(part.free for part in arguments(t))


def _complemented(pieces: list[Signed]) -> list[Signed]:
    """Pr(p) against 1 - delta as Pr(not p) against delta, which floats can tell apart. Otherwise []."""
    for sign, t in pieces:
        if (
            (head(t) == "over_samples" or _is_chance(t))
            and isinstance(t, App)
            and (not sign, Num(1)) in pieces
        ):
            *rest, statistic = t.args
            if isinstance(statistic, Lam) and arguments(statistic.body)[1:] == (Num(1), Num(0)):
                D = temporary(statistic.domain)
                opposite = abstract([D], ITE(~arguments(statistic(D))[0], 1, 0))
                others = list(pieces)
                others.remove((sign, t))
                others.remove((not sign, Num(1)))
                return [*others, (not sign, t.head(*rest, opposite))]
    return []
