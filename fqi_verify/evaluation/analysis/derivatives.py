"""A derivative at 0 as another term, which any arithmetic can then evaluate.

Maxima and absolute values have kinks, so the derivative is taken from each side. Each has one wherever a
condition of regularity holds, and the function is differentiable there exactly if the two agree.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from fqi_verify import discounted
from fqi_verify.evaluation.numbers.arithmetic import Undecided
from fqi_verify.inspection import opened
from fqi_verify.kernel import (
    ADD,
    FALSE,
    ITE,
    LOG,
    MUL,
    RANGE_SUM,
    REAL,
    TRUE,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    bind,
    eq,
    exists,
    forall,
    lam,
    maximum,
    substitute,
    temporary,
    unfold,
)
from fqi_verify.language.denoting.values import both, everywhere
from fqi_verify.language.meanings import analysis
from fqi_verify.language.meanings import definitions as defs

_ZERO, _ONE = Num(0), Num(1)
_MAX_DEGREE = 8


class Derivative(NamedTuple):
    """Where `known`, it is decided whether the derivative `exists`, and then it is `value`."""

    known: Term
    exists: Term
    value: Term


def derivative(p: Term, f: Term) -> Derivative:
    """Of f at 0, where f is defined by the condition p."""
    t = temporary(REAL)
    right, left = _Side(t, 1), _Side(t, -1)
    outside = right.leaves(p(t)) | left.leaves(p(t)) if p(t) is not TRUE else FALSE
    try:
        value, regular = right.of(f(t))
        agree: Term = TRUE
        if right.has_kinks:  # Intervals never show that the sides agree, but may that no kink is near.
            agree = _Side(t, 1, smooth=True).of(f(t))[1] | eq(value, -left.of(f(t))[0])
    except Undecided:
        return Derivative(outside, FALSE, _ZERO)
    inside = both(right.stays(p(t)), left.stays(p(t)))
    return Derivative(both(inside, regular) | outside, both(inside, agree), value)


def _plus(a: Term, b: Term) -> Term:
    return b if a is _ZERO else a if b is _ZERO else a + b


def _times(a: Term, b: Term) -> Term:
    return _ZERO if _ZERO in (a, b) else b if a is _ONE else a if b is _ONE else a * b


class _Side:
    """What happens as t leaves 0 in one direction. If `smooth`, a kink is not regular."""

    def __init__(self, t: Var, sign: int, *, smooth: bool = False) -> None:
        self.t = t
        self.moving: dict[Var, Term] = {t: Num(sign)}  # each with its derivative
        self.has_kinks, self.smooth = False, smooth
        self.start, self.of = cache(self._start), cache(self._of)

    def _moves(self, u: Term) -> bool:
        return not u.free.isdisjoint(self.moving)

    def _start(self, u: Term) -> Term:
        """u at t = 0, where x + t * e is x again, so that its value is shared with the rest of the claim."""
        if self.t not in u.free or u is self.t:
            return _ZERO if u is self.t else u
        if isinstance(u, Lam):
            x = temporary(u.domain)
            return abstract([x], self.start(u(x)))
        assert isinstance(u, App)
        parts = list(map(self.start, u.args))
        if (
            len(parts) == 2
            and u.head in (ADD, MUL)
            and _ZERO in parts
            and self.t in u.args[parts.index(_ZERO)].free
        ):
            return (_plus if u.head is ADD else _times)(*parts)
        return u.head(*parts)

    def _of(self, u: Term) -> tuple[Term, Term]:
        """The derivative of a real term, and a condition under which it is that. u is then continuous."""
        if u.sort.parts:
            x = temporary(u.sort.parts[0])
            d, regular = self.of(u(x))
            if not x.sort.is_finite and x in regular.free:
                raise Undecided("a derivative is regular only at some arguments")
            return abstract([x], d), everywhere([x], regular)
        if not self._moves(u):
            return _ZERO, TRUE
        head, arguments = (u.head, u.args) if isinstance(u, App) else (u, ())
        if isinstance(head, Var) and head in self.moving and not any(map(self._moves, arguments)):
            return self.moving[head](*arguments), TRUE
        if isinstance(head, Primitive):
            return self._primitive(u, head.name, arguments)
        if isinstance(head, Defined):
            return self._defined(u, head.name, arguments)
        if isinstance(head, Var) and head.name == "@recurse" and not any(map(self._moves, arguments[2:])):
            return self._recursion(head, *arguments)
        if isinstance(head, Var) and head.name in ("@V", "@d", "@Q_star"):
            return self._solution(head, arguments)
        raise Undecided("this has no rule of differentiation")

    def _primitive(self, u: Term, name: str, arguments: tuple[Term, ...]) -> tuple[Term, Term]:
        if name == "ite":
            test, (yes, if_yes), (no, if_no) = arguments[0], *map(self.of, arguments[1:])
            regular = (self.stays(test) & if_yes) | (self.stays(~test) & if_no)
            return ITE(self.start(test), yes, no), regular
        if name == "range_sum" and not self._moves(length := arguments[0]):
            i = temporary(REAL)
            d, regular = self.of(arguments[1](i))
            return RANGE_SUM(length, abstract([i], d)), _below(length, i, regular)
        if name not in ("add", "mul", "power", "inverse", "abs", "sqrt", "exp", "log", "sum", "max"):
            raise Undecided("this has no rule of differentiation")
        (da, regular), (db, other) = self.of(arguments[0]), self.of(arguments[-1])
        a, b, value = self.start(arguments[0]), self.start(arguments[-1]), self.start(u)
        self.has_kinks |= name in ("abs", "max")
        match name:
            case "add":
                d = _plus(da, db)
            case "mul":
                d = _plus(_times(da, b), _times(a, db))
            case "power" if db is _ZERO and not self._moves(arguments[1]):
                d, other = (
                    _times(b * a ** (b - 1), da),
                    (a > 0) | Primitive("nat")(abs(b)) & (~eq(a, 0) | (b >= 0)),
                )
            case "power":
                d, other = value * _plus(_times(db, LOG(a)), _times(da, b / a)), both(other, a > 0)
            case "inverse":
                d, other = _times(-value * value, da), ~eq(a, 0)
            case "sqrt" | "log":
                d, other = da / (2 * value if name == "sqrt" else a), a > 0
            case "exp":
                d = _times(value, da)
            case "abs":
                d = ITE(eq(a, 0), abs(da), ITE(a > 0, da, -da))
                other = ~eq(a, 0) if self.smooth else TRUE
            case "sum":
                d = Primitive("sum", a.sort.parts[0])(da)
            case _:
                d = maximum(a.sort.axes, lambda x: ITE(a(x) >= value, da(x), defs.smallest(da)))
                other = _has_one_top(a) if self.smooth else TRUE
        return d, both(regular, other)

    def _defined(self, u: Term, name: str, arguments: tuple[Term, ...]) -> tuple[Term, Term]:
        if name in ("larger", "smaller"):
            a, b = arguments
            return self.of((a + b + (1 if name == "larger" else -1) * abs(a - b)) / 2)
        if name == "slope":  # Away from kinks, the derivative is one formula on a whole neighbourhood.
            value, regular = self._inner(*arguments)
            d, other = self.of(value)
            return d, both(regular, other)
        if name in analysis.SEALED:
            raise Undecided("a limit has no rule of differentiation")
        return self.of(opened(u))

    def _inner(self, p: Term, f: Term) -> tuple[Term, Term]:
        """A derivative that is taken inside this one, and that it exists as t moves."""
        inner = _Side(temporary(REAL), 1, smooth=True)
        value, regular = inner.of(f(inner.t))
        return value, self.stays(both(inner.stays(p(inner.t), strictly=True), regular))

    def _recursion(
        self, symbol: Var, first: Term, rule: Term, count: Term, *point: Term
    ) -> tuple[Term, Term]:
        """The derivatives of the elements obey the derivative of the rule."""
        k, y, dy = temporary(REAL), temporary(first.sort), temporary(first.sort)
        self.moving[y] = dy
        (d_first, regular), (d_next, each) = self.of(first), self.of(rule(k, y))
        element = {y: self.start(symbol(first, rule))(k)}
        slopes = symbol(d_first, abstract([k, dy], substitute(d_next, element)))
        each = substitute(each, {**element, dy: slopes(k)})
        return slopes(count, *point), both(regular, _below(count, k, each))

    def _solution(self, symbol: Var, arguments: tuple[Term, ...]) -> tuple[Term, Term]:
        """The derivative solves the same equation, driven by the derivative of all else in it.

        The guard of the equation is part of the condition under which the word is defined.
        """
        count = 3 if symbol.name == "@Q_star" else 4
        given, point = arguments[:count], arguments[count:]
        if any(map(self._moves, point)):
            raise Undecided("an index moves")
        solution, (gamma, P, _, *pi) = self.start(symbol(*given)), map(self.start, given)
        y = temporary(solution.sort)
        if symbol.name == "@d":
            onward = discounted.step(given[1], discounted.pairs(y, given[3]))
            equation = defs.pointwise(lambda x, z: (1 - given[0]) * x + given[0] * z, given[2], onward)
        else:
            equation = discounted.backup(*given, y) if count == 3 else discounted.policy_backup(*given, y)
        force, regular = (substitute(part, {y: solution}) for part in self.of(equation))
        if symbol.name == "@d":
            return symbol(gamma, P, defs.pointwise(lambda x: x / (1 - gamma), force), *pi, *point), regular
        if symbol.name == "@V":
            return symbol(gamma, P, lam(discounted.PAIR, lambda s, _: force(s)), *pi, *point), regular
        # Only the actions that are best at the start stay in play.
        self.has_kinks = True
        if self.smooth:
            regular = both(regular, forall([discounted.S], lambda s: _has_one_top(solution(s))))
        penalty = 2 * defs.sup_norm(force) / (1 - gamma) + 1
        best = lam(
            discounted.PAIR,
            lambda s, a: force(s, a) - ITE(solution(s, a) >= discounted.max_a(solution)(s), 0, penalty),
        )
        return discounted.lookahead(gamma, P, force, discounted.max_a(symbol(gamma, P, best)))(
            *point
        ), regular

    def stays(self, p: Term, wanted: bool = True, *, strictly: bool = False) -> Term:
        """A condition under which p has the truth value `wanted` at 0 and close to it.

        `strictly` leaves out identities, so that the condition is itself kept by any small change.
        """
        if not self._moves(p):
            return p if wanted else ~p

        def inner(q: Term, truth: bool = wanted) -> Term:
            return self.stays(q, truth, strictly=strictly)

        try:
            match p:
                case App(Primitive("not"), (q,)):
                    return inner(q, not wanted)
                case App(Primitive("and" | "or" | "implies" as name), (q, r)):
                    first, second = inner(q, wanted != (name == "implies")), inner(r)
                    return both(first, second) if (name == "and") == wanted else first | second
                case App(Primitive("forall", over), (q,)) if over.is_finite:
                    each = inner(q(x := temporary(over)))
                    return bind("forall", [x], each) if wanted else ~bind("forall", [x], ~each)
                case App(Defined("all_below"), (count, q)) if wanted and not self._moves(count):
                    return _below(count, i := temporary(REAL), inner(q(i)))
                case App(Defined("differentiable"), (q, f)) if wanted:
                    return self._inner(q, f)[1]
                case App(Defined(name), _) if name not in analysis.SEALED:
                    return inner(opened(p))
                case App(Primitive("le" | "lt" | "eq" as name), (a, b)) if a.sort == REAL:
                    return self._keeps_sign(name, b - a, wanted, strictly)
        except Undecided:
            pass
        return FALSE

    def _keeps_sign(self, relation: str, gap: Term, wanted: bool, strictly: bool) -> Term:
        at = self.start(gap)
        clear = (FALSE if wanted else ~eq(at, 0)) if relation == "eq" else at > 0 if wanted else at < 0
        clear = both(self.of(gap)[1], clear)
        degree = None if strictly or wanted == (relation == "lt") else self._degree(gap)
        if degree is None or degree > _MAX_DEGREE:
            return clear
        return clear | both(*(eq(substitute(gap, {self.t: Num(i)}), 0) for i in range(degree + 1)))

    def _degree(self, u: Term) -> int | None:
        """A bound on the degree of a polynomial in t. It vanishes if it has more roots than that."""
        if not self._moves(u) or u is self.t:
            return int(u is self.t)
        match unfold(u):
            case App(Primitive("add" | "mul" as name), (a, b)):
                first, second = self._degree(a), self._degree(b)
                if first is not None and second is not None:
                    return max(first, second) if name == "add" else first + second
            case App(Primitive("sum", over), (f,)):
                return self._degree(f(temporary(over)))
            case App(Primitive("power"), (a, Num(n))) if n.denominator == 1 and n >= 0:
                return None if (base := self._degree(a)) is None else base * int(n)
        return None

    def leaves(self, p: Term) -> Term:
        """A condition under which p fails at 0, or at points arbitrarily close to it."""
        if not self._moves(p):
            return ~p
        try:
            match p:
                case App(Primitive("and"), (q, r)):
                    return self.leaves(q) | self.leaves(r)
                case App(Primitive("forall", over), (q,)) if over.is_finite:
                    return ~bind("forall", [x := temporary(over)], ~self.leaves(q(x)))
                case App(Defined(name), _) if name not in {*analysis.SEALED, "always", "all_below"}:
                    return self.leaves(opened(p))
                case App(Primitive("le" | "eq" as name), (a, b)) if a.sort == REAL:
                    d, regular = self.of(b - a)
                    drifts = both(regular, eq(self.start(b - a), 0), d < 0 if name == "le" else ~eq(d, 0))
                    return ~self.start(p) | drifts
        except Undecided:
            pass
        return ~self.start(p)


def _has_one_top(f: Term) -> Term:
    return exists(f.sort.axes, lambda x: forall(f.sort.axes, lambda y: eq(x, y) | (f(y) < f(x))))


def _below(count: Term, i: Var, p: Term) -> Term:
    return p if p is TRUE else defs.all_below(count, abstract([i], p))
