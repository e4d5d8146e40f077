"""Evaluate a formula of the language on a given instance, in each arithmetic."""

from fractions import Fraction
from functools import cache

import numpy as np
import sympy

from fqi_verify.evaluation import Exact, Floats, Interval
from fqi_verify.evaluation.symbolic import Symbolic
from fqi_verify.kernel import REAL
from fqi_verify.language import Claim, expression, translate


@cache
def _term(text, given, formula):
    if formula:
        return translate(Claim(given=dict(given), show=text)).show.holds
    return expression(Claim(given=dict(given), show="0 == 0"), text)


def term(text, **given):
    return _term(text, tuple(given.items()), False)


def formula(text, **given):
    return _term(text, tuple(given.items()), True)


def instance(t, values):
    """The sizes and the variables of `t`, from arrays by name."""
    chosen = {x: np.array(values[x.name], object) for x in t.free if not x.name.startswith("@")}
    sizes = {
        X: n for x, data in chosen.items() for X, n in zip(x.sort.axes, data.shape, strict=False) if X != REAL
    }
    return {**values.get("sizes", {}), **sizes}, chosen


def exact(t, values, length=1):
    return Exact(*instance(t, values)).value(t, length)


def floats(t, values, length=1):
    sizes, chosen = instance(t, values)
    return Floats(sizes, {x: data.astype(float)[..., None] for x, data in chosen.items()}).value(t, length)[
        ..., 0
    ]


def batch(t, instances, length=1):
    """The float values on instances of the same sizes, with the instance first."""
    parts = [instance(t, values) for values in instances]
    stacked = {x: np.stack([chosen[x].astype(float) for _, chosen in parts], -1) for x in parts[0][1]}
    return np.moveaxis(Floats(parts[0][0], stacked).value(t, length), -1, 0)


def symbolic(t, values, regime=None, length=1):
    return Symbolic(*instance(t, values), regime).value(t, length)


def as_floats(value):
    return np.vectorize(float)(np.array(value, object))


def fractions(text):
    """Nested lists of Fractions from text such as "[[1/2, 1/2], [0, 1]]"."""
    return np.vectorize(lambda x: Fraction(str(x)), [object])(np.array(sympy.sympify(text), object))


def is_narrow(value, around, digits=30):
    return isinstance(value, Interval) and (
        value.upper - value.lower < Fraction(1, 10**digits) and abs(float(value) - around) < 1e-12
    )
