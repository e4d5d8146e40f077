"""Simple events that imply an event of a sample D: each says that one sample mean is positive.

They are read off the term. Missing one only weakens a bound, so whatever is not recognised gives none.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from fqi_verify.inspection import inside, replaced
from fqi_verify.kernel import (
    ADD,
    MUL,
    TRUE,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    argmax,
    eq,
    forall,
    lam,
    temporary,
)
from fqi_verify.language.meanings.definitions import expect, indicator

_MAX_FAMILIES = 8


@dataclass(frozen=True)
class Means:
    """One event for each value of `indices` that meets `guard`: the sample mean of `score` is above 0.

    `score` is a term in the indices and in `row`, the coordinates of one draw. Neither it nor the guard
    mentions the sample. Unless `strict`, a mean of 0 counts too.
    """

    row: tuple[Var, ...]
    indices: tuple[Var, ...]
    score: Term
    strict: bool
    guard: Term = TRUE


@cache
def implying(event: Term, *, holds: bool) -> tuple[Means, ...]:
    """Families of events, any of which gives `event`, a closed predicate of D, the truth value `holds`."""
    reader = _Reader(temporary(event.sort.parts[0]))
    return tuple(islice(reader.events(reader.exposed(event(reader.D)), holds), _MAX_FAMILIES))


class _Reader:
    def __init__(self, D: Var) -> None:
        self.D, self.row = D, tuple(map(temporary, D.sort.axes))
        self.exposed = cache(self._exposed)

    def _averaged(self, t: Term) -> Term | None:
        """The g of expect(D, g)."""
        match t:
            case App(Defined("expect"), (nu, g)) if nu is self.D and nu not in g.free and t is expect(nu, g):
                return g
        return None

    def _exposed(self, t: Term) -> Term:
        """With every definition that hides the sample unfolded, down to the sample means."""
        if self.D not in t.free or self._averaged(t) is not None:
            return t
        match t:
            case Lam(domain, body):
                return Lam(domain, self.exposed(body))
            case App(Defined(_, body), arguments):
                return self.exposed(body(*arguments))
            case App(head, arguments):
                return head(*map(self.exposed, arguments))
        return t

    def events(self, p: Term, holds: bool) -> Iterator[Means]:
        if by_choice := self._by_choice(p if holds else ~p):
            yield from by_choice
            return
        match p:
            case App(Primitive("not"), (q,)):
                yield from self.events(q, not holds)
            case App(Primitive("and" | "or" | "implies" as name), (a, b)):
                parts = [(a, holds != (name == "implies")), (b, holds)]
                is_union = holds != (name == "and")
                for (q, wanted), (other, also) in (parts, parts[::-1]):
                    if is_union:
                        yield from self.events(q, wanted)
                    elif self.D not in other.free:
                        guard = other if also else ~other
                        yield from (replace(e, guard=e.guard & guard) for e in self.events(q, wanted))
            case App(Primitive("forall", X), (f,)) if X.is_finite and not holds:
                x = temporary(X)
                yield from (replace(e, indices=(x, *e.indices)) for e in self.events(f(x), False))
            case App(Primitive("le" | "lt" as name), (a, b)) if self.D in p.free:
                for indices, score in self._below(b - a, 1 if holds else -1):
                    yield Means(self.row, indices, score, strict=holds == (name == "lt"))

    def _by_choice(self, p: Term) -> list[Means]:
        """For a p that sees D only through argmax(h): if all choices but one make p true, beat that one."""
        h = next((h for h in _maximised(p) if self.D in h.free), None)
        if h is None:
            return []
        X = h.sort.axes[0]
        k = temporary(X)
        good = abstract([k], replaced(p, argmax(h), k))
        if self.D in good.free:
            return []
        spoiler = argmax(lam([X], lambda j: indicator(~good(j))))
        guard = forall([X], lambda j: eq(j, spoiler) | good(j))
        lead = self._linear(h(k) - h(spoiler))
        return [] if lead is None else [Means(self.row, (k,), lead, strict=True, guard=guard)]

    def _linear(self, t: Term) -> Term | None:
        """A score whose sample mean is t. A constant is its own mean, as the frequencies add up to 1."""
        if self.D not in t.free:
            return t
        if (g := self._averaged(t)) is not None:
            return g(*self.row)
        match t:
            case App(head, (a, b)) if head is ADD or (head is MUL and self.D not in a.free & b.free):
                left, right = self._linear(a), self._linear(b)
                return None if left is None or right is None else head(left, right)
        return None

    def _below(self, t: Term, sign: int) -> Iterator[tuple[tuple[Var, ...], Term]]:
        """Scores whose sample means are at most sign * t, at every value of their indices."""
        if (score := self._linear(t)) is not None:
            yield (), sign * score
            return
        match t:
            case App(Primitive("add"), (a, b)):
                for first, x in self._below(a, sign):
                    yield from (((*first, *second), x + y) for second, y in self._below(b, sign))
            case App(Primitive("mul"), (Num(factor), a) | (a, Num(factor))):
                parts = self._below(a, sign if factor > 0 else -sign)
                yield from ((indices, Num(abs(factor)) * x) for indices, x in parts)
            case App(Primitive("abs"), (a,)) if sign > 0:
                yield from self._below(a, 1)
                yield from self._below(a, -1)
            case App(Primitive("max", X), (f,)) if sign > 0:
                k = temporary(X)
                yield from (((k, *indices), x) for indices, x in self._below(f(k), 1))


def _maximised(t: Term) -> Iterator[Term]:
    """Each h of an argmax(h) in t that uses no variable bound in t."""
    pending, seen = [t], set()
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            match part:
                case App(Primitive("argmax"), (h,)) if not h.loose:
                    yield h
            pending += inside(part)
