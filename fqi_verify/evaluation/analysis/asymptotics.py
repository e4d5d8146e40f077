"""What one sequence does for ever, on one exact instance. Whatever it concludes is certain.

Three arguments are combined. A sequence that is linear in powers, partial sums and linear recursions obeys
a linear recurrence. A recursion that contracts tends to its fixed point. And leading terms combine by the
algebra of limits. Each residue of n is followed apart, so that a sequence may oscillate.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from math import lcm
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import fmpq

from fqi_verify.evaluation.analysis.growth import FAR, UNIT, Growth, Scale, is_zero, sign_of
from fqi_verify.evaluation.analysis.recurrences import Recurrent
from fqi_verify.evaluation.analysis.spans import MAX_PERIOD, Evaluate, K, Spans, opened
from fqi_verify.evaluation.meanings.sequences import in_the_end
from fqi_verify.evaluation.numbers import reals
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.evaluation.numbers.reals import ONE, ZERO, Real
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, App, Defined, Primitive, Term, Var, abstract, unused
from fqi_verify.language.meanings import analysis

Found = TypeVar("Found")

_GUESS_FROM = 24  # iterates, of which the pattern suggests a fixed point

_N = Var("%n")
_CONTINUOUS = ("@V", "@d", "@Q_star")


class Outcome(NamedTuple):
    converges: float  # a truth value
    limit: Real = None


class _Stride(Exception):
    """The residues must be followed at a multiple of this period."""

    def __init__(self, period: int) -> None:
        self.period = period


class Asymptotics(Spans):
    """A sequence is a closed function of n."""

    def __init__(self, walk: Walk, evaluate: Evaluate) -> None:
        super().__init__(walk, evaluate)
        self.period = 1
        self._growth, self._orbit = cache(self._grown), cache(self._orbit_of)

    def limit(self, x: Term) -> Outcome:
        with suppress(Undecided):
            whole = self._recurrent(x(_N), _N)
            if (verdict := whole.converges()) is not None:
                return Outcome(1.0, whole.coefficient(ONE)) if verdict else Outcome(-1.0)
        if (terms := analysis.summed(x)) is not None:
            return self._series(terms)
        parts = self._by_residue(lambda j: self._growth(x(_N), _N, j))
        if any(part.escapes for part in parts):
            return Outcome(-1.0)
        limits = [part.limit for part in parts]
        agree = min(reals.equal(a, b) for a in limits for b in limits)
        return Outcome(agree, limits[0] if agree > 0 else None)

    def eventually(self, p: Term) -> float:
        return min(self._by_residue(lambda j: self._truth(p(_N), _N, j, boxed=False)))

    def always(self, p: Term) -> float:
        if (head := float(self._terms(p(_N), _N, FAR).min())) < 0:
            return head
        tail = min(self._by_residue(lambda j: self._truth(p(_N), _N, j, boxed=True)))
        return min(head, tail or min(self.eventually(p), 0.0))

    def _series(self, f: Term) -> Outcome:
        parts = [part for part in self._by_residue(lambda j: self._growth(f(_N), _N, j)) if not part.vanishes]
        harmonic = Scale(degree=-ONE)
        signs = {sign_of(part.lead) for part in parts if part.scale >= harmonic}
        if signs in ({1}, {-1}) or any(sign_of(part.lead) for part in parts if part.scale >= UNIT):
            return Outcome(-1.0 if all(part.lead is not None for part in parts) else 0.0)
        if any(part.lead is None or part.scale[:2] >= harmonic[:2] for part in parts):
            return Outcome(0.0)
        least = [part.scale.least_tail() if self.period == 1 else ZERO for part in parts]
        tails = (
            reals.mul(x.box, reals.hull(low, x.scale.tail())) for x, low in zip(parts, least, strict=True)
        )
        return Outcome(1.0, reduce(reals.add, [*self._terms(f(_N), _N, FAR), *tails]))

    def _by_residue(self, find: Callable[[int], Found]) -> list[Found]:
        while True:
            try:
                return [find(j) for j in range(self.period)]
            except _Stride as stride:
                self.period = lcm(self.period, stride.period)
                if self.period > MAX_PERIOD:
                    raise Undecided("a sequence has a long period") from None
                self._growth.cache_clear()
                self._orbit.cache_clear()

    def _require(self, period: int) -> None:
        if self.period % period:
            raise _Stride(period)

    # Leading terms

    def _grown(self, t: Term, n: Var, j: int) -> Growth:
        """Along the n that leave the residue j."""
        self.walk.spend(100)
        if n not in t.free:
            return Growth.constant(self._number(t))

        def grown(u: Term) -> Growth:
            return self._growth(u, n, j)

        match t := opened(t):
            case Var():
                return Growth(ONE, Scale(degree=ONE), ONE)
            case App(Primitive("add"), (a, b)):
                total = grown(a) + grown(b)
                if is_zero(total.lead) and not total.vanishes:  # The leading terms cancel.
                    with suppress(Undecided):
                        exact = self._by_recurrence(t, n, j)
                        is_worse = exact.box is None and total.box is not None and total.scale <= UNIT
                        return total if is_worse else exact
                return total
            case App(Primitive("mul"), (a, b)):
                return grown(a) * grown(b)
            case App(Primitive("sum" | "max" as name, X), (f,)):
                parts = [grown(f(x)) for x in self._elements(X)]
                return reduce(Growth.__add__ if name == "sum" else Growth.larger, parts)
            case App(Defined("larger" | "smaller" as name), (a, b)):
                return grown(a).larger(grown(b)) if name == "larger" else -grown(-a).larger(grown(-b))
            case App(Primitive("inverse" | "sqrt" as name), (a,)):
                return grown(a).power(-ONE if name == "inverse" else fmpq(1, 2))
            case App(Primitive("abs" | "exp" | "log" as name), (a,)):
                return {"abs": Growth.__abs__, "exp": Growth.exp, "log": Growth.log}[name](grown(a))
            case App(Primitive("power"), (a, b)):
                return grown(a).power(self._number(b)) if n not in b.free else self._power(a, b, n, j)
            case App(Primitive("ite"), (test, a, b)):
                if truth := self._truth(test, n, j, boxed=True):
                    return grown(a if truth > 0 else b)
                if truth := self._truth(test, n, j, boxed=False):
                    return replace(grown(a if truth > 0 else b), box=None)
        with suppress(Undecided):
            value, start = self._settled(t, n)
            return Growth(value, UNIT, value if start <= FAR else None)
        if isinstance(t, App) and isinstance(t.head, Var) and t.head.name in _CONTINUOUS:
            return self._solution(t, n, j)
        return self._accumulated(t, n, j)

    def _solution(self, t: App, n: Var, j: int) -> Growth:
        """The solution of a Bellman equation is continuous in its data, where its guard holds.

        That is part of the word's condition of definedness, and passes to limits at a fixed discount.
        """
        arguments = list(t.args)
        for place, x in enumerate(t.args):
            if n in x.free:
                if not x.sort.parts:
                    raise Undecided("a discount or an index moves")
                limits = [self._growth(x(*at), n, j).limit for at in self._points(x.sort)]
                if any(type(limit) is not fmpq for limit in limits):
                    raise Undecided("the data of an equation have no rational limit")
                arguments[place] = y = Var(f"%limit {x.digest} {self.period} {j}", x.sort)
                shape = [self.walk.sizes[X] for X in x.sort.axes]
                self.walk.assign(y, np.array(limits, object).reshape(*shape, 1))
        return Growth(self._number(t.head(*arguments)))

    def _power(self, base: Term, exponent: Term, n: Var, j: int) -> Growth:
        if n not in base.free and type(x := self._number(base)) is fmpq:
            if x <= 0:
                self._require(2 if x else 1)
                a, b = self._index(exponent, n)
                lead = (-1) ** ((a * j + b) % 2) * (-x) ** b if x else ZERO
                return (
                    Growth(lead, Scale((-x) ** a), lead)
                    if x
                    else Growth(ZERO, UNIT, ZERO if b > -FAR else None)
                )
            with suppress(Undecided):
                ratio, lead = (reals.power(x, part) for part in self._line(exponent, n))
                if type(ratio) is fmpq:
                    return Growth(lead, Scale(ratio), lead)
        logarithm = self._growth(base, n, j).log()
        result = (self._growth(exponent, n, j) * logarithm).exp()
        return result if logarithm.box is not None else replace(result, box=None)

    def _by_recurrence(self, t: Term, n: Var, j: int) -> Growth:
        whole = self._recurrent(t, n)
        if whole.vanishes:
            return Growth(ZERO, UNIT, ZERO if whole.start + len(whole.terms) // 2 <= FAR else None)
        self._require(whole.period)
        p, order = self.period, len(whole.terms) // 2
        first = -(-(whole.start - j) // p) if whole.start > j else 0
        terms = list(self._terms(t, n, (first + 2 * order) * p)[first * p + j :: p])
        if any(type(x) is not fmpq for x in terms):
            raise Undecided("a recurrence is not rational")
        if (part := Recurrent(terms, first)).vanishes:
            return Growth(ZERO)
        lead, root, degree = part.leading()
        if type(base := reals.power(root, fmpq(1, p))) is fmpq:
            return Growth(lead / (base**j * p**degree), Scale(base, fmpq(degree)))
        return Growth(ZERO, Scale(1 + (root - 1) / p))  # which is above the p-th root

    def _accumulated(self, t: Term, n: Var, j: int) -> Growth:
        """A recursion or a partial sum."""
        found = None
        with suppress(Undecided):
            found = self._by_recurrence(t, n, j)
        with suppress(Undecided):
            match t:
                case App(Var("@recurse") as symbol, (first, rule, index, *point)) if not any(
                    n in x.free for x in (first, rule, *point)
                ):
                    a, b = self._index(index, n)
                    limits, radius = self._orbit(symbol(first, rule))
                    centre = limits[(a * j + b) % self.period][tuple(int(self._number(x)) for x in point)]
                    box = reals.add(centre, reals.hull(reals.mul(-ONE, radius), radius)) if b >= 0 else None
                    return found if found and found.scale < UNIT else Growth(centre, UNIT, box)
                case App(Primitive("range_sum"), (index, f)) if n not in f.free and not found:
                    return self._partial_sums(f, self._index(index, n)[0])
        if not found:
            raise Undecided("no argument shows how a sequence behaves")
        return found

    def _partial_sums(self, f: Term, stride: int) -> Growth:
        """By comparison with an integral, where the terms are of the order of a power of n."""
        parts = [self._growth(f(K), K, j) for j in range(self.period)]
        scale = max(part.scale for part in parts)
        leads = reduce(reals.add, (part.against(scale).lead for part in parts))
        mean = Growth(reals.mul(leads, fmpq(1, self.period)), scale)
        base, degree, logs = mean.scale
        if (base, degree) < (1, -1) and mean.lead is not None:
            return Growth(self._series(f).limit)
        if base != 1 or (degree == -1 and logs < 0):
            raise Undecided("no argument shows how a sum grows")
        if degree == -1:
            return Growth(reals.mul(mean.lead, 1 / (logs + 1)), Scale(logs=logs + 1))
        factor = reals.mul(reals.power(fmpq(stride), degree + 1), 1 / (degree + 1))
        return Growth(reals.mul(mean.lead, factor), Scale(ONE, degree + 1, logs))

    def _truth(self, p: Term, n: Var, j: int, *, boxed: bool) -> float:
        """The truth value that p has for all large n of a residue, or if `boxed` for all from FAR on."""
        if n not in p.free:
            return float(self._number(p))

        def truth(q: Term) -> float:
            return self._truth(q, n, j, boxed=boxed)

        with suppress(Undecided):
            start, tail = in_the_end(self.walk, self.evaluate(self.walk, abstract([n], p)))
            if tail[0] and (start <= FAR or not boxed):
                return float(tail[0])
        with suppress(Undecided):
            match opened(p):
                case App(Primitive("not"), (q,)):
                    return -truth(q)
                case App(Primitive("and" | "or" | "implies" as name), (q, r)):
                    return (min if name == "and" else max)(truth(~q if name == "implies" else q), truth(r))
                case App(Primitive("forall", X), (q,)) if X.is_finite:
                    return min(truth(q(x)) for x in self._elements(X))
                case App(Defined("all_below"), (count, q)) if n not in q.free and self._index(count, n):
                    always = Asymptotics(self.walk, self.evaluate).always(q)
                    return max(always, 0.0) if boxed else always
                case App(Primitive("le" | "lt" | "eq" as name), (a, b)) if a.sort == REAL:
                    gap = self._growth(b - a, n, j)
                    if gap.vanishes:
                        return -1.0 if name == "lt" else 1.0
                    if side := sign_of(gap.box if boxed else gap.lead):
                        return -1.0 if name == "eq" else float(side)
                    return max(reals.le(ZERO, gap.box), 0.0) if name == "le" else 0.0
        return 0.0

    # Contractions

    def _orbit_of(self, orbit: Term) -> tuple[list[Any], Real]:
        """The limits of a contracting recursion by residue, and how far it is from them from FAR on.

        The rule tends to a periodic one, whose cycle is within residual / (1 - rate) of any guess at it.
        """
        assert isinstance(orbit, App)
        first, rule = orbit.args
        y, cells, p = unused(first.sort, orbit.free, "%state"), list(self._points(first.sort)), self.period
        rate = self._lipschitz((rule(K, y, *at) for at in cells), y)
        if reals.le(ONE, rate) >= 0:
            raise Undecided("a recursion does not contract")
        iterates = self._terms(orbit(K), K, FAR + _GUESS_FROM * p)
        offsets = [(j - FAR) % p for j in range(p)]
        guesses = [np.apply_along_axis(_guess, 0, iterates[FAR + i :: p])[0, ...] for i in offsets]
        residual, lag = ZERO, self._distance(iterates[FAR, ...], guesses[FAR % p])
        wobble = ZERO
        for j, guess in enumerate(guesses):
            at_guess = Var(f"%guess {orbit.digest} {p} {j}", y.sort)
            self.walk.assign(at_guess, guess[..., None])
            following = [self._growth(rule(K, at_guess, *at), K, j) for at in cells]
            if any(x.limit is None for x in following):
                raise Undecided("the rule of a recursion has no limit")
            target = guesses[(j + 1) % p]
            residual = reals.larger(residual, self._distance([x.limit for x in following], target))
            wobble = reals.larger(wobble, self._distance([x.against(UNIT).box for x in following], target))
        slack = reals.inverse(reals.add(ONE, reals.mul(-ONE, rate)))
        error = reals.mul(residual, slack)
        widen = np.frompyfunc(lambda x: reals.add(x, reals.hull(reals.mul(-ONE, error), error)), 1, 1)
        radius = reals.add(error, reals.larger(lag, reals.mul(wobble, slack)))
        return [np.asarray(widen(guess), object) for guess in guesses], radius

    @staticmethod
    def _distance(xs: Any, ys: Any) -> Real:
        gaps = (reals.add(x, reals.mul(-ONE, y)) for x, y in zip(np.ravel(xs), np.ravel(ys), strict=True))
        return reduce(reals.larger, map(reals.absolute, gaps))


def _guess(terms: Any) -> Any:
    """A rational near the limit: the very one, if the terms have settled into a short recurrence."""
    if all(type(x) is fmpq for x in terms) and (found := Recurrent(list(terms), 0)).is_overdetermined:
        return np.array([found.coefficient(ONE)], object)
    if terms[-1] is None:
        raise Undecided("an element of a recursion is unknown")
    near = Fraction(float(reals.enclosed(terms[-1]).low))
    return np.array([fmpq(near.numerator, near.denominator)], object)
