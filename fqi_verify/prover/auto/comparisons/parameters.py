"""The numbers that multiply the other terms of a goal, such as a rate, fixed at one sample.

With them fixed, a fact need not be multiplied by each of their products in turn, and linear arithmetic can
pick the facts of a proof. `multipliers` then finds the weights of those facts for all values.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import isfinite, prod

import numpy as np

from fqi_verify.kernel import App, Primitive, Term, Var, normal, polynomial
from fqi_verify.prover.auto.comparisons.quotients import spelt
from fqi_verify.prover.auto.comparisons.sampling import is_scalar, samples
from fqi_verify.prover.auto.comparisons.solver import Atom, Connective, Tree
from fqi_verify.prover.auto.knowledge.context import Context, comparisons
from fqi_verify.prover.auto.terms.products import (
    LENGTHS,
    ONE,
    Combination,
    Product,
    add,
    digest,
    expand,
    make,
    summed,
)

MAX_MOVES = 3
SMALLEST = 1e-9  # of a value, so that the solver's fractions stay short


@cache
def _coefficients(p: Product) -> frozenset[Var] | None:
    """The variables that stand in the coefficient of a product, or None if it has no coefficient."""
    scalars = [atom for atom in p.atoms if is_scalar(atom)]
    is_mixed = len(scalars) < len(p.atoms)
    found = [atom.free for atom in scalars if is_mixed or not isinstance(atom, Var)]
    return frozenset().union(*found) if found or _idle(p) else None


def _idle(p: Product) -> list[Var]:
    return [x for x in p.indices if x not in LENGTHS and not any(x in atom.free for atom in p.atoms)]


def parameters(goal: Term, context: Context) -> frozenset[Var] | None:
    """None if nothing has a coefficient, or if the goal speaks of nothing else."""
    own = [p for gap in comparisons(goal) for p in expand(gap)]
    products = [*own, *(trigger.product for filed in context.triggers.values() for trigger in filed)]
    found = [names for names in map(_coefficients, products) if names is not None]
    variables = frozenset().union(*found)
    is_scalar_goal = own and all(split(p, variables)[0] is ONE for p in own)
    return variables if found and not is_scalar_goal else None


def coefficient_variables(products: Iterable[Product]) -> frozenset[Var]:
    return frozenset().union(*filter(None, map(_coefficients, products)))


@cache
def split(p: Product, variables: frozenset[Var]) -> tuple[Product, tuple[Term, ...]]:
    """A product without its parameters, and those. An index that nothing mentions is the size of its set."""
    idle = _idle(p)
    scalars = [atom for atom in p.atoms if atom.free <= variables and is_scalar(atom)]
    core = make([x for x in p.indices if x not in idle], [atom for atom in p.atoms if atom not in scalars])
    return core, (*scalars, *(normal(summed([x], 1)) for x in idle))


class Point:
    """One sample of the parameters, in exact fractions."""

    def __init__(self, variables: frozenset[Var], context: Context) -> None:
        self.variables, self.samples = variables, samples(variables, context)
        self._values: dict[Term, Fraction] = {}
        self._counts = variables.intersection(context.naturals)
        columns = [(self.samples.values(x), x in context.naturals) for x in sorted(variables, key=digest)]
        oddities = [(v < 3) | (v > 40) if natural else (v < 0.3) * 1 + (v < 0) for v, natural in columns]
        self._order = np.argsort(sum(oddities, np.zeros(self.samples.count)), kind="stable").tolist()
        self._visited = [self._order[0]]

    def prefer_moderate(self, products: Iterable[Product]) -> None:
        """Start where the coefficients of some products are nearest to 1, and so floats can be trusted."""
        scalars = {atom for p in products for atom in split(p, self.variables)[1]}
        with np.errstate(all="ignore"):
            values = [self.samples.values(atom) for atom in scalars]
            sizes = [np.nan_to_num(np.abs(np.log(np.abs(v))), nan=50).clip(1, 50) + (v < 0) for v in values]
        # At a count of 0 or 1 there are proofs that hold nowhere else.
        sizes += [3 * (self.samples.values(n) < 3) for n in self._counts]
        self._order = np.argsort(sum(sizes, np.zeros(self.samples.count)), kind="stable").tolist()
        self._visited = [self._order[0]]

    def move(self, positions: Iterable[int]) -> bool:
        """Go to the most ordinary of some samples, unless enough have been tried."""
        fresh = set(positions).difference(self._visited)
        if not fresh or len(self._visited) > MAX_MOVES:
            return False
        self._visited.append(next(n for n in self._order if n in fresh))
        self._values = {}
        return True

    def value(self, t: Term) -> Fraction:
        return sum((c * prod(map(self._of_atom, m)) for m, c in polynomial(t).items()), Fraction(0))

    def _of_atom(self, atom: Term) -> Fraction:
        """Whatever cancels in a `Field` cancels exactly here."""
        if atom not in self._values:
            if isinstance(atom, App) and atom.head is Primitive("inverse"):
                value = (below := self.value(atom.args[0])) and 1 / below
            elif (found := spelt(atom)) is not None:
                value = self.value(found[0])
            else:
                x = float(self.samples.values(atom)[self._visited[-1]])
                value = Fraction(f"{SMALLEST if 0 < x < SMALLEST else x:.3g}" if isfinite(x) else 1)
            self._values[atom] = value
        return self._values[atom]

    def combination(self, combination: Combination) -> Combination:
        total: Combination = {}
        for p, c in combination.items():
            core, scalars = split(p, self.variables)
            add(total, core, prod(map(self._of_atom, scalars), start=c))
        return total

    def tree(self, tree: Tree) -> Tree:
        if isinstance(tree, Atom):
            return Atom(tree.operator, self.combination(dict(tree.combination)))
        return (
            Connective(tree.operator, tuple(map(self.tree, tree.parts)))
            if isinstance(tree, Connective)
            else tree
        )
