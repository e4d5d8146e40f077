"""Closed forms on an extremal family, by the evaluator that walks the terms of the claim itself."""

import ast
from collections.abc import Mapping

import numpy as np
import sympy as sp

from fqi_verify.kernel import Sort, Var
from fqi_verify.language import Claim, expression, translate
from fqi_verify.language.source import Source
from fqi_verify.lecture.shape import Instance, t
from fqi_verify.search.evaluation.symbolic import Regime, Symbolic


class Specimen:
    """A claim on the instances of a family, for all small t."""

    def __init__(self, claim: Claim, instance: Instance) -> None:
        self._claim, self._statement = claim, translate(claim)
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
        value = self._evaluator.value(expression(self._claim, text))
        return sp.simplify(value) if value.has(t) else value


def sides(claim: Claim) -> tuple[str, str]:
    """The text of the two sides of a conclusion that is one comparison."""
    source = Source(claim.show)
    assert isinstance(source.tree, ast.Compare)
    return source.segment(source.tree.left), source.segment(source.tree.comparators[0])


def limit(value: sp.Expr) -> sp.Expr:
    """The value as t goes to 0, written as sympy derives the lecture's constants."""
    value = sp.simplify(sp.limit(value, t, 0, "+")) if value.has(t) else value
    if exponentials := sp.numer(value).atoms(sp.exp):
        top, bottom = (sp.expand(part / max(exponentials)) for part in sp.fraction(value))
        return top / bottom
    return value if value.has(sp.log) else sp.expand(value)
