"""Arithmetic on an index that stands for all large ones: the argument that a sequence has become constant."""

from fractions import Fraction

import numpy as np

from fqi_verify.evaluation.numbers.arithmetic import Arithmetic, Array, Undecided
from fqi_verify.evaluation.values import Far, Probe, Value, number


def fresh(arithmetic: Arithmetic) -> Far:
    return Far(Probe(), Fraction(1), arithmetic.constant(Fraction(0)))


def add(arithmetic: Arithmetic, x: Value, y: Value) -> Value:
    if type(x) is not Far:
        x, y = y, x
    if type(y) is not Far or y.probe is not x.probe:
        return Far(x.probe, x.slope, arithmetic.add(x.offset, number(y)))
    offset = arithmetic.add(x.offset, y.offset)
    return Far(x.probe, x.slope + y.slope, offset) if x.slope + y.slope else offset


def scaled(arithmetic: Arithmetic, factor: Fraction, x: Value) -> Value:
    if type(x) is not Far:
        return arithmetic.mul(arithmetic.constant(factor), x)
    offset = scaled(arithmetic, factor, x.offset)
    return Far(x.probe, factor * x.slope, offset) if factor else offset


def sign(arithmetic: Arithmetic, x: Far) -> int:
    """The sign that x has from some index on. The probe then starts there."""
    root = arithmetic.floor(scaled(arithmetic, -1 / x.slope, x.offset))
    if not (root < np.inf).all():
        raise Undecided("no argument shows where a sequence becomes constant")
    x.probe.start = max(x.probe.start, int(max(root.max(), -1)) + 1)
    return 1 if x.slope > 0 else -1


def le(arithmetic: Arithmetic, x: Value, y: Value) -> Array:
    gap = add(arithmetic, y, scaled(arithmetic, Fraction(-1), x))
    return np.array([float(sign(arithmetic, gap))]) if type(gap) is Far else arithmetic.is_nonnegative(gap)


def is_natural(arithmetic: Arithmetic, x: Far) -> Array:
    if sign(arithmetic, x) < 0:
        return np.array([-1.0])
    if x.slope.denominator > 1:
        raise Undecided("an index is whole at some steps only")
    return arithmetic.is_natural(arithmetic.abs(x.offset))


def index(arithmetic: Arithmetic, x: Far, last: int) -> int:
    """Which end of 0, ..., last the index x has passed."""
    end = last if x.slope > 0 else 0
    sign(arithmetic, add(arithmetic, x, arithmetic.constant(Fraction(-end))))
    return end
