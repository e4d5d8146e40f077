"""Floating point proposes the summands of an identity, and exact arithmetic then finds their weights."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from fqi_verify.prover.arithmetic.comparisons import Poly, Summand, exact
from fqi_verify.prover.arithmetic.simplex import Budget, Exhausted

MAX_ENTRIES, MAX_BASIS = 4000, 45  # of all Gram matrices, and the side of one
MAX_BITS = 1000  # of a coefficient, which must fit in a float
# An eigenvalue below the first counts as 0, and an entry becomes a simple fraction within the second.
ROUNDINGS = ((1e-3, 2e-2), (1e-5, 1e-3), (1e-7, 1e-4))

Array = NDArray[np.float64]
Reduction = Callable[[Poly], Poly]  # a linear map, to the remainder by some equations
Block = tuple[Summand, list[Poly]]  # a product, and the monomials of the squares that may multiply it


def _columns(polynomials: Sequence[Poly]) -> tuple[list[float], list[int], list[int], int]:
    """The values, the rows and the starts of a sparse matrix with a row for each monomial, and its height."""
    monomials: dict[Hashable, int] = {}
    values: list[float] = []
    if any(c.height_bits() > MAX_BITS for p in polynomials for c in p.coeffs()):
        raise Exhausted
    rows, starts = [], [0]
    for p in polynomials:
        rows += [monomials.setdefault(m, len(monomials)) for m in p.monoms()]
        values += [int(c.p) / int(c.q) for c in p.coeffs()]
        starts.append(len(rows))
    return values, rows, starts, len(monomials)


def _scaled(p: Poly) -> Poly:
    return p / max(map(abs, p.coeffs()), default=1)


def support(summands: Sequence[Summand], reduced: Reduction, budget: Budget) -> list[Summand]:
    """Those of a vertex among the sums that expand to 0, with as much weight on positive ones as can be."""
    values, rows, starts, height = _columns([_scaled(reduced(summand.expanded())) for summand in summands])
    budget.spend(3000 + len(values) * (3 + height // 20))
    signs = np.array([summand.sign for summand in summands])
    count, signed = len(summands), np.flatnonzero(signs != "==")
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option in {"output_flag": False, "threads": 1, "simplex_iteration_limit": 20 * height + 100}.items():
        solver.setOptionValue(*option)
    solver.addRows(height, np.zeros(height), np.zeros(height), 0, [], [], [])
    lower, upper = np.where(signs == "==", -np.inf, 0), np.full(count, np.inf)
    solver.addCols(count, -1.0 * (signs == ">"), lower, upper, len(values), starts[:-1], rows, values)
    solver.addRow(1, 1, len(signed), signed, np.ones(len(signed)))
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return []
    return [s for s, weight in zip(summands, solver.getSolution().col_value, strict=True) if weight]


def squares(
    blocks: list[Block], equations: Sequence[Summand], reduced: Reduction, budget: Budget
) -> Iterator[list[Summand]]:
    """Summands that span the Gram matrices of a semidefinite program, in one rounding after another."""
    if max(len(basis) for _, basis in blocks) > 4 * MAX_BASIS:
        return
    blocks = _pruned(blocks, equations, reduced, budget)
    sizes = [len(basis) for _, basis in blocks]
    if not 1 < max(sizes, default=0) <= MAX_BASIS or sum(n * (n + 1) // 2 for n in sizes) > MAX_ENTRIES:
        return
    if (matrices := _gram_matrices(blocks, equations, reduced, budget)) is None:
        return
    largest = max(matrix.max() for matrix in matrices)
    for floor, tolerance in ROUNDINGS:
        summands = []
        for (summand, basis), matrix in zip(blocks, matrices, strict=True):
            summands += [summand] if basis[0].is_constant() else []
            roots = _roots(matrix / largest, basis, floor, tolerance)
            summands += [summand._replace(root=root) for root in roots if not root.is_constant()]
        yield summands


def _entries(size: int) -> list[tuple[int, int]]:
    """The upper triangle by columns, which is the order of Clarabel."""
    return [(i, j) for j in range(size) for i in range(j + 1)]


def _pruned(
    blocks: list[Block], equations: Sequence[Summand], reduced: Reduction, budget: Budget
) -> list[Block]:
    """Without the monomials whose square gives a term that nothing can cancel."""
    free = {m for equation in equations for m in reduced(equation.expanded()).monoms()}
    while True:
        offers = {(m, sign) for m in free for sign in (False, True)}
        products = [summand.expanded() for summand, _ in blocks]
        for p, (_, basis) in zip(products, blocks, strict=True):
            budget.spend(len(p) * len(basis) ** 2)
            offers.update((m, c > 0) for u in basis for m, c in reduced(p * u * u).terms())
            mixed = {m for u, v in combinations(basis, 2) for m in reduced(p * u * v).monoms()}
            offers.update((m, sign) for m in mixed for sign in (False, True))
        kept = [
            (summand, [u for u in basis if all((m, c < 0) in offers for m, c in reduced(p * u * u).terms())])
            for p, (summand, basis) in zip(products, blocks, strict=True)
        ]
        if all(len(new) == len(old) for (_, new), (_, old) in zip(kept, blocks, strict=True)):
            return blocks
        blocks = [block for block in kept if block[1]]


def _gram_matrices(
    blocks: list[Block], equations: Sequence[Summand], reduced: Reduction, budget: Budget
) -> list[Array] | None:
    """Positive semidefinite, with traces that add up to 1. An interior method gives the greatest ranks."""
    import clarabel  # type: ignore[import-untyped]
    from scipy import sparse

    places = [(n, i, j) for n, (_, basis) in enumerate(blocks) for i, j in _entries(len(basis))]
    products = [_scaled(summand.expanded()) for summand, _ in blocks]
    polynomials = [reduced(products[n] * blocks[n][1][i] * blocks[n][1][j]) for n, i, j in places]
    values, rows, starts, height = _columns(
        [*polynomials, *(_scaled(reduced(e.expanded())) for e in equations)]
    )
    budget.spend(
        5000 + 20 * len(values) + sum(len(basis) ** 6 for _, basis in blocks) // 3000 + height**3 // 300
    )
    count, width = len(places), len(starts) - 1
    diagonal = np.array([i == j for _, i, j in places] + [False] * len(equations))
    identity = sparse.csc_matrix((values, rows, starts), (height, width)) @ sparse.diags(
        np.where(diagonal, 1, 2**0.5)
    )
    matrix = sparse.vstack([sparse.csc_matrix(diagonal * 1.0), identity, -sparse.eye(count, width)], "csc")
    cones = [clarabel.ZeroConeT(1 + height), *(clarabel.PSDTriangleConeT(len(basis)) for _, basis in blocks)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 60, 1
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    target = np.eye(1, matrix.shape[0])[0]
    nothing = sparse.csc_matrix((width, width))
    solution = clarabel.DefaultSolver(nothing, np.zeros(width), matrix, target, cones, settings).solve()
    point = np.array(solution.x)
    if not np.abs(matrix @ point - target)[: 1 + height].max() < 1e-5:
        return None
    matrices = [np.zeros((len(basis), len(basis))) for _, basis in blocks]
    for (n, i, j), value in zip(places, point, strict=False):
        matrices[n][i, j] = matrices[n][j, i] = value if i == j else value / 2**0.5
    return matrices


def _roots(matrix: Array, basis: list[Poly], floor: float, tolerance: float) -> list[Poly]:
    """Polynomials whose squares have the matrix well inside their cone, if its range is a simple one.

    The range must be met exactly, so it is rounded in echelon form, where its entries are simplest.
    """
    values, vectors = np.linalg.eigh(matrix)
    echelon, pivots = vectors[:, values > floor].T.copy(), []
    for n, row in enumerate(echelon):
        pivots.append(int(np.argmax(np.abs(row) > 0.9 * np.abs(row).max())))
        row /= row[pivots[-1]]
        echelon -= np.outer(echelon[:, pivots[-1]] * (np.arange(len(echelon)) != n), row)
    if not pivots:
        return []
    spanning = [_combination(row, basis, tolerance) for row in echelon]
    values, vectors = np.linalg.eigh(matrix[np.ix_(pivots, pivots)])
    factor = np.linalg.qr((vectors * np.sqrt(np.abs(values))).T).R
    scale = np.abs(factor).max()
    fine = max(np.abs(factor.diagonal()).min(), 1e-6) / scale / (4 * len(pivots))
    axes = [_combination(row / scale, spanning, fine) for row in factor]
    mixed = [root for u, v in combinations(axes, 2) for root in (u + v, u - v)]
    return [_scaled(root) for root in (*spanning, *axes, *mixed) if root != 0]


def _combination(weights: Array, polynomials: list[Poly], tolerance: float) -> Poly:
    parts = [exact(_simplest(w, tolerance)) * p for w, p in zip(weights, polynomials, strict=True)]
    return sum(parts[1:], parts[0])


def _simplest(x: float, tolerance: float) -> Fraction:
    bound = 1
    while abs((near := Fraction(x).limit_denominator(bound)) - x) > tolerance:
        bound *= 2
    return near
