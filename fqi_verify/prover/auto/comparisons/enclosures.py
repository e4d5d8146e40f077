"""Rational bounds on a constant such as log(2) or exp(sqrt(3)), to any precision, each with its proof.

All rests on exp(x) >= 1 + x: that is nearly exact at x / 2**n, and is then squared n times.
"""

from collections.abc import Callable, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from math import ceil, floor, isqrt
from typing import NamedTuple

from fqi_verify.kernel import EXP, INVERSE, LOG, SQRT, App, Primitive, Term, Theorem, polynomial
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, named
from fqi_verify.prover.tactics import arith, nonlinear, use

MAX_EXPONENT = 2000
GUARD_BITS = 12


class Enclosure(NamedTuple):
    """low <= term <= high, where `below` proves the first and `above` the second."""

    term: Term
    low: Fraction
    high: Fraction
    below: Plan
    above: Plan

    def facts(self) -> Iterator[Fact]:
        yield Fact(self.term >= self.low, self.below, role="cited")
        yield Fact(self.term <= self.high, self.above, role="cited")


def _bounded(
    t: Term,
    low: Fraction,
    high: Fraction,
    below: Callable[[], list[Theorem]],
    above: Callable[[], list[Theorem]],
) -> Enclosure:
    return Enclosure(
        t, low, high, cache(lambda: arith(t >= low, *below())), cache(lambda: arith(t <= high, *above()))
    )


def _rounded(x: Fraction, bits: int, way: Callable[[Fraction], int]) -> Fraction:
    unit = Fraction(2) ** (x.numerator.bit_length() - x.denominator.bit_length() - bits)
    return way(x / unit) * unit


def _exp_below(x: Fraction, bits: int) -> tuple[Fraction, Plan]:
    """A positive number that is at most exp(x)."""
    halvings = bits + 2 * ceil(abs(x)).bit_length() if x else 0
    lows = [1 + x / 2**halvings]
    for _ in range(halvings):
        lows.append(_rounded(lows[-1] ** 2, halvings + bits + GUARD_BITS, floor))

    def plan() -> Theorem:
        theorem = use(named("one_add_le_exp")(), x / 2**halvings)
        for n in range(halvings):
            theorem = use(named("_exp_doubled")(), x / 2 ** (halvings - n), *lows[n : n + 2], theorem, [], [])
        return theorem

    return lows[-1], plan


def _exp_above(x: Fraction, bits: int) -> tuple[Fraction, Plan]:
    low, below = _exp_below(-x, bits)

    def plan() -> Theorem:
        scaled = use(
            named("mul_monotone")(), low, EXP(-x), EXP(x), below(), [use(named("exp_positive")(), x)]
        )
        return arith(EXP(x) <= 1 / low, scaled, use(named("exp_add")(), x, -x), named("exp_zero")())

    return 1 / low, plan


def _exp(x: Enclosure, bits: int) -> Enclosure | None:
    if max(-x.low, x.high) > MAX_EXPONENT:
        return None
    (low, below), (high, above) = _exp_below(x.low, bits), _exp_above(x.high, bits)
    monotone = named("exp_monotone")
    return _bounded(
        EXP(x.term),
        _rounded(low, bits, floor),
        _rounded(high, bits, ceil),
        lambda: [below(), use(monotone(), x.low, x.term, x.below())],
        lambda: [above(), use(monotone(), x.term, x.high, x.above())],
    )


def _log(x: Enclosure, bits: int) -> Enclosure | None:
    if x.low <= 0:
        return None
    digits, unit = Context(prec=bits), Fraction(1, 2**bits)
    low, high = (Fraction(digits.ln(digits.divide(Decimal(q.numerator), q.denominator))) for q in x[1:3])
    low, high = (floor(low / unit) - 1) * unit, (ceil(high / unit) + 1) * unit
    if max(-low, high) > MAX_EXPONENT:
        return None
    return _bounded(
        LOG(x.term),
        low,
        high,
        lambda: [use(named("le_log")(), x.term, low, [_exp_above(low, bits + 2)[1](), x.below()])],
        lambda: [
            use(named("log_le")(), x.term, high, x.below(), [_exp_below(high, bits + 2)[1](), x.above()])
        ],
    )


def _sqrt(x: Enclosure, bits: int) -> Enclosure | None:
    if x.low < 0:
        return None
    low, high = (Fraction(isqrt(floor(q * 4**bits)), 2**bits) for q in x[1:3])
    high += Fraction(high**2 < x.high, 2**bits)
    return _bounded(
        SQRT(x.term),
        low,
        high,
        lambda: [use(named("abs_le_sqrt")(), low, x.term, x.below())],
        lambda: [use(named("sqrt_le")(), x.term, high, x.below(), [], x.above())],
    )


def _inverse(x: Enclosure, bits: int) -> Enclosure | None:
    if x.low <= 0 <= x.high:
        return None
    t, low, high = INVERSE(x.term), _rounded(1 / x.high, bits, floor), _rounded(1 / x.low, bits, ceil)

    def both() -> list[Theorem]:
        unit = use(named("inverse_cancels")(), x.term, [x.below(), x.above()])
        sign = 1 if x.low > 0 else -1
        signed = nonlinear(sign * t >= 0, unit, arith(sign * x.term > 0, x.below(), x.above()))
        gaps = [(x.term - x.low, x.below()), (x.high - x.term, x.above())]
        return [unit, *(use(named("mul_nonnegative")(), gap, sign * t, known, signed) for gap, known in gaps)]

    return _bounded(t, low, high, both, both)


def _times(x: Enclosure, y: Enclosure, bits: int) -> Enclosure:
    def corners() -> list[Theorem]:
        gaps = ([(z.term - z.low, z.below()), (z.high - z.term, z.above())] for z in (x, y))
        products = [use(named("mul_nonnegative")(), a, b, p, q) for (a, p), (b, q) in product(*gaps)]
        return [*products, x.below(), x.above(), y.below(), y.above()]

    values = [a * b for a, b in product(x[1:3], y[1:3])]
    low, high = _rounded(min(values), bits, floor), _rounded(max(values), bits, ceil)
    return _bounded(x.term * y.term, low, high, corners, corners)


def _power(base: Term, exponent: Term, bits: int) -> Enclosure | None:
    x, y = enclosure(base, bits), enclosure(EXP(exponent * LOG(base)), bits + 2 * GUARD_BITS)
    if x is None or y is None:
        return None

    def same() -> Theorem:
        return use(named("power_as_exp")(), base, exponent, x.below())

    return _bounded(base**exponent, y.low, y.high, lambda: [same(), y.below()], lambda: [same(), y.above()])


_FUNCTIONS = {"exp": _exp, "log": _log, "sqrt": _sqrt, "inverse": _inverse}


def _of_atom(atom: Term, bits: int) -> Enclosure | None:
    match atom:
        case App(Primitive(name), (x,)) if name in _FUNCTIONS:
            inner = enclosure(x, bits + GUARD_BITS)
            return inner and _FUNCTIONS[name](inner, bits)
        case App(Primitive("power"), (base, exponent)):
            return _power(base, exponent, bits)
    return None


@cache
def enclosure(t: Term, bits: int) -> Enclosure | None:
    """Bounds on a term with no variable, where each atom has about this many correct bits."""
    parts: list[tuple[Fraction, Enclosure]] = []
    for m, c in polynomial(t).items():
        factors = [found for atom in m if (found := _of_atom(atom, bits)) is not None]
        if len(factors) < len(m):
            return None
        parts += [(c, reduce(lambda x, y: _times(x, y, bits), factors))] if m else []
    constant = polynomial(t).get((), Fraction(0))
    return _bounded(
        t,
        constant + sum(c * (x.low if c > 0 else x.high) for c, x in parts),
        constant + sum(c * (x.high if c > 0 else x.low) for c, x in parts),
        lambda: [(x.below if c > 0 else x.above)() for c, x in parts],
        lambda: [(x.above if c > 0 else x.below)() for c, x in parts],
    )
