"""Closed forms on an extremal family, by the evaluator that walks the terms of the claim itself."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from sympy.polys.ring_series import rs_log

from fqi_verify.courses.algebra import t
from fqi_verify.courses.results import Instance
from fqi_verify.evaluation.symbolic import Regime, Symbolic
from fqi_verify.inspection import arguments
from fqi_verify.kernel import Sort, Var, temporary
from fqi_verify.language import Claim, expression, translate
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.source import Source

_RATE = sp.Symbol("rate", positive=True)
_ORDER = 6  # of the series that stands for a logarithm in a limit


class Specimen:
    """A claim on the instances of a family, for all small t."""

    def __init__(self, claim: Claim, instance: Instance, seen: Sequence[Any] | None = None) -> None:
        claim = replace(claim, steps=(), using=())
        if seen is not None:
            claim, instance = (
                replace(claim, given={**claim.given, "rate": "Real"}),
                {**instance, "rate": _RATE},
            )
        self._claim, self._statement, self._seen = claim, translate(claim), seen
        sizes: dict[Sort, int] = {}
        values: dict[Var, object] = {}
        for variable in self._statement.variables:
            for part in variable.parts if variable.name in instance else ():
                entry = instance[variable.name]
                values[part] = entry[part.name.rpartition(".")[2]] if isinstance(entry, Mapping) else entry
                shape = np.array(values[part], dtype=object).shape
                sizes |= {axis: n for axis, n in zip(part.sort.axes, shape, strict=True) if axis.is_finite}
        self._evaluator = Symbolic(sizes, values, Regime(t, 0, 1, limit=0))

    def meets_hypotheses(self) -> bool:
        return self._evaluator.truth(self._statement.hypotheses)

    def value(self, text: str) -> sp.Expr:
        if self._seen is not None:
            return self._at_sample(text)
        value = self._evaluator.value(expression(self._claim, text))
        return sp.simplify(value) if value.has(t) else value

    def _at_sample(self, text: str) -> sp.Expr:
        """With the frequencies seen for the sample, and their divergence from its law for `rate`."""
        # Only an event can mention the sample, so the value is taken back out of one.
        _, law, _, statistic = arguments(expression(self._claim, f"Pr(({text}) < 0)"))
        seen = temporary(law.sort)
        self._evaluator.assign(seen, self._seen)
        if not self._evaluator.truth(defs.is_distribution(seen) & defs.is_dominated(seen, law)):
            raise ValueError("no sample has the frequencies of this family")
        event = arguments(statistic(seen))[0]
        value = self._evaluator.value(arguments(event)[0])
        return value.subs(_RATE, self._evaluator.value(defs.kl(seen, law)))


def sides(claim: Claim) -> tuple[str, str]:
    """The text of the two sides of a conclusion that is one comparison."""
    source = Source(claim.show)
    assert isinstance(source.tree, ast.Compare)
    return source.segment(source.tree.left), source.segment(source.tree.comparators[0])


def limit(value: sp.Expr) -> sp.Expr:
    """The value as t goes to 0, written as sympy derives such constants."""
    if value.has(t):
        series = value.replace(sp.log, _expanded).replace(
            lambda x: x.is_Add and x.is_polynomial(t), sp.expand
        )
        quick = sp.limit(series, t, 0, "+")
        value = quick if quick.is_number and quick.is_finite else sp.limit(value, t, 0, "+")
        # Simplifying would move the factors of a logarithm into it, as powers with thousands of digits.
        value = value if value.has(sp.log) else sp.simplify(value)
    if exponentials := sp.numer(value).atoms(sp.exp):
        top, bottom = (sp.expand(part / max(exponentials)) for part in sp.fraction(value))
        return top / bottom
    return value if value.has(sp.log) else sp.expand(value)


def _expanded(x: sp.Expr) -> sp.Expr:
    """log(x), as a series if x is a rational function that tends to 1, since sympy is slow to find that.

    The remainder is an unknown multiple of a power of t. So a limit that is a number does not depend on it.
    """
    if not (x.free_symbols == {t} and x.is_rational_function(t) and x.subs(t, 0) == 1):
        return sp.log(x)
    ring, (top, bottom) = sp.sring(sp.fraction(sp.cancel(x)), t, field=True)
    above, below = (rs_log(p / p.coeff(1), ring.gens[0], _ORDER) for p in (top, bottom))
    return (above - below).as_expr() + sp.Dummy(real=True) * t**_ORDER
