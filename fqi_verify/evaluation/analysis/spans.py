"""What the form of a sequence says of it: the order of its recurrence, and how much its rule contracts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.analysis.growth import FAR, sign_of
from fqi_verify.evaluation.analysis.recurrences import Recurrent
from fqi_verify.evaluation.meanings.sequences import in_the_end, settled
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.evaluation.numbers.reals import ONE, ZERO, Real
from fqi_verify.evaluation.values import Value, is_tabular
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, App, Defined, Num, Primitive, Sort, Term, Var, abstract, unused
from fqi_verify.language.meanings import analysis

Evaluate = Callable[[Walk, Term], Value]

MAX_ORDER, MAX_PERIOD = 40, 12

K = Var("%k")  # the index inside a recursion or a partial sum


class _Span(NamedTuple):
    """From `start` on, a linear combination of these products, whose factors come with their orders."""

    products: frozenset[tuple[tuple[Term, int], ...]] = frozenset([()])
    start: int = 0

    @property
    def order(self) -> int:
        return sum(prod(order for _, order in factors) for factors in self.products)

    @staticmethod
    def of_sum(parts: Iterable[_Span]) -> _Span:
        products, starts = zip(*parts, strict=True)
        return _Span(frozenset().union(*products), max(starts))

    def times(self, other: _Span) -> _Span:
        pairs = (tuple(sorted(p + q, key=hash)) for p in self.products for q in other.products)
        if (span := _Span(frozenset(pairs), max(self.start, other.start))).order > MAX_ORDER:
            raise Undecided("a recurrence is too long")
        return span


def opened(t: Term) -> Term:
    """With the definitions at its head unfolded, but for those that have a rule of their own here."""
    kept = {*analysis.SEALED, "larger", "smaller", "all_below"}
    while isinstance(t, App) and isinstance(t.head, Defined) and t.head.name not in kept:
        t = t.head.body(*t.args)
    return t


class Spans:
    """Terms on one instance. The walk is its own, and gains variables for what is bound."""

    def __init__(self, walk: Walk, evaluate: Evaluate) -> None:
        self.walk, self.evaluate = walk, evaluate
        self._span, self._recurrent = cache(self._spanned), cache(self._recurrence)

    # Values on the instance

    def _number(self, t: Term) -> Real:
        return self.evaluate(self.walk, t)[0]

    def _terms(self, t: Term, n: Var, count: int) -> Any:
        return self.walk.prefix(self.evaluate(self.walk, abstract([n], t)), count)[0][..., 0]

    def _elements(self, X: Sort) -> list[Var]:
        elements = [Var(f"%element {i}", X) for i in range(self.walk.sizes[X])]
        for i, x in enumerate(elements):
            self.walk.values.setdefault(x, np.array([i]))
        return elements

    def _points(self, sort: Sort) -> Iterator[tuple[Var, ...]]:
        if not is_tabular(sort) or sort.result != REAL:
            raise Undecided("a recursion is not one of real tables")
        return product(*map(self._elements, sort.axes))

    def _line(self, t: Term, n: Var) -> tuple[Real, Real]:
        """(a, b), if t is a * n + b."""
        if n not in t.free:
            return ZERO, self._number(t)
        match t:
            case Var():
                return ONE, ZERO
            case App(Primitive("add"), (x, y)):
                (a, b), (c, d) = self._line(x, n), self._line(y, n)
                return reals.add(a, c), reals.add(b, d)
            case App(Primitive("mul"), (x, y)) if n not in x.free or n not in y.free:
                (a, b), (c, d) = self._line(x, n), self._line(y, n)
                return reals.add(reals.mul(a, d), reals.mul(b, c)), reals.mul(b, d)
        raise Undecided("an index is not linear")

    def _index(self, t: Term, n: Var) -> tuple[int, int]:
        """The same, for an index that grows through the integers."""
        a, b = self._line(t, n)
        if not (type(a) is fmpq is type(b) and a.q == 1 == b.q and 0 < a <= MAX_PERIOD and abs(b) <= FAR):
            raise Undecided("an index does not grow by whole steps")
        return int(a.p), int(b.p)

    def _settled(self, t: Term, n: Var) -> tuple[Real, int]:
        """The value of a sequence that becomes constant, and an index from which it is."""
        data = settled(self.walk, self.evaluate(self.walk, abstract([n], t))).data
        return data[-1, 0], len(data) - 1

    # Linear recurrences

    def _recurrence(self, t: Term, n: Var) -> Recurrent:
        span = self._span(t, n, None)
        if span.order > MAX_ORDER:
            raise Undecided("a recurrence is too long")
        terms = list(self._terms(t, n, span.start + 2 * span.order)[span.start :])
        if any(type(x) is not fmpq for x in terms):
            raise Undecided("a recurrence is not rational")
        return Recurrent(terms, span.start)

    def _spanned(self, t: Term, n: Var, state: Var | None) -> _Span:
        """`state` is the element of a recursion whose rule t is a part of. It has the order 0."""
        if n not in t.free and state not in t.free:
            return _Span()
        if any(x.name.startswith("%state") and x is not state for x in t.free):
            raise Undecided("a recursion is nested")

        def span(u: Term) -> _Span:
            return self._span(u, n, state)

        match t := opened(t):
            case Var():
                return _Span(frozenset([((t, 2 if t is n else 0),)]))
            case App(head, point) if head is state and all(x.free.isdisjoint([n, state]) for x in point):
                return span(head)
            case App(Primitive("add"), (a, b)):
                return _Span.of_sum([span(a), span(b)])
            case App(Primitive("mul"), (a, b)):
                return span(a).times(span(b))
            case App(Primitive("sum" | "max" as name, X), (f,)) if name == "sum" or self.walk.sizes[X] == 1:
                return _Span.of_sum(span(f(x)) for x in self._elements(X))
            case App(Primitive("power"), (a, Num(k))) if k in range(5):
                return reduce(_Span.times, [span(a)] * int(k), _Span())
            case App(Primitive("ite"), (test, a, b)) if state not in test.free:
                start, truth = in_the_end(self.walk, self.evaluate(self.walk, abstract([n], test)))
                if truth[0]:
                    return span(a if truth[0] > 0 else b).times(_Span(start=start))
        if state in t.free:
            raise Undecided("a recursion is not linear")
        with suppress(Undecided):
            return _Span(start=self._settled(t, n)[1])
        return self._generator(t, n)

    def _generator(self, t: Term, n: Var) -> _Span:
        """A power, a partial sum or a linear recursion."""
        whole = t
        match t:
            case App(Primitive("inverse"), (App(Primitive("power"), (base, exponent)),)) if (
                n not in base.free
            ):
                return _Span(frozenset([((t, 1),)]), self._generator(base**exponent, n).start)
            case App(Primitive("power"), (base, exponent)) if n not in base.free:
                self._line(exponent, n)
                start = 0 if sign_of(self._number(base)) > 0 else max(1 - self._index(exponent, n)[1], 0)
                return _Span(frozenset([((t, 1),)]), start)
            case App(Primitive("range_sum"), (index, f)) if n not in f.free:
                inner = self._span(f(K), K, None)
                order = inner.order + 1
            case App(Var("@recurse") as symbol, (first, rule, index, *point)) if not any(
                n in x.free for x in (first, rule, *point)
            ):
                y, whole = unused(first.sort, t.free, "%state"), symbol(first, rule, index)
                cells = list(self._points(first.sort))
                inner = _Span.of_sum(self._span(rule(K, y, *at), K, y) for at in cells)
                if any((y, 0) in factors and len(factors) > 1 for factors in inner.products):
                    raise Undecided("a recursion is not linear")
                order = inner.order + len(cells)
            case _:
                raise Undecided("a sequence obeys no known recurrence")
        return _Span(frozenset([((whole, order),)]), max(inner.start - self._index(index, n)[1], 0))

    # Lipschitz constants

    def _weights(self, t: Term, y: Var) -> tuple[dict[tuple[int, ...], Real], Real]:
        """t is linear in the entries of y with these weights, plus a part with this Lipschitz constant."""
        if y not in t.free:
            return {}, ZERO
        match t := opened(t):
            case Var():
                return {(): ONE}, ZERO
            case App(head, point) if head is y and all(x.free.isdisjoint([y, K]) for x in point):
                return {tuple(int(self._number(x)) for x in point): ONE}, ZERO
            case App(Primitive("add" | "sum" as name, X), parts):
                weights: dict[tuple[int, ...], Real] = {}
                rest = ZERO
                for part in parts if name == "add" else map(parts[0], self._elements(X)):
                    more, other = self._weights(part, y)
                    weights |= {at: reals.add(weights.get(at, ZERO), w) for at, w in more.items()}
                    rest = reals.add(rest, other)
                return weights, rest
            case App(Primitive("mul"), (a, b)) if any(x.free.isdisjoint([y, K]) for x in (a, b)):
                c, (weights, rest) = (
                    self._number(b if y in a.free else a),
                    self._weights(a if y in a.free else b, y),
                )
                return {at: reals.mul(c, w) for at, w in weights.items()}, reals.mul(reals.absolute(c), rest)
            case App(Primitive("max", X), (f,)):
                return {}, self._lipschitz(map(f, self._elements(X)), y)
            case App(Primitive("abs") | Defined("larger" | "smaller"), parts):
                return {}, self._lipschitz(parts, y)
            case App(Primitive("ite"), (test, *parts)) if y not in test.free:
                return {}, self._lipschitz(parts, y)
            case App(Primitive("log"), (App(Primitive("sum", X), (f,)),)):
                terms = [opened(f(x)) for x in self._elements(X)]
                if all(isinstance(u, App) and u.head is Primitive("exp") for u in terms):
                    return {}, self._lipschitz((u.args[0] for u in terms if isinstance(u, App)), y)
        raise Undecided("no argument shows that a recursion contracts")

    def _lipschitz(self, parts: Iterable[Term], y: Var) -> Real:
        each = (self._weights(part, y) for part in parts)
        return reduce(
            reals.larger, (reduce(reals.add, map(reals.absolute, w.values()), rest) for w, rest in each)
        )
