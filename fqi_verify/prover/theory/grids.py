"""The union bound over a cube, which is cut into equal cells. It covers events with infinitely many cases."""

from collections.abc import Callable

from fqi_verify.kernel import (
    BOOL,
    ITE,
    NAT,
    REAL,
    Operand,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    eq,
    exists,
    forall,
    function,
    lam,
    substitute,
    term,
    variables,
)
from fqi_verify.language.meanings.definitions import all_below
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, suppose, use
from fqi_verify.prover.theory.events import Event, chance, chance_of_either, weakened
from fqi_verify.prover.theory.ranges import induct, power_successor, within_range
from fqi_verify.prover.theory.reals import times
from fqi_verify.prover.theory.samples import n, sampling
from fqi_verify.prover.theory.writing import Axes, cite, declare, functions, hence

d, m, side, low, level = variables("d m side low level")
POINT = function(REAL, REAL)


def each_case_implies(
    law: Term, Z: Axes, p: Callable[..., Term], q: Event, reasons: Callable[..., list[Theorem]]
) -> Theorem:
    """|- Pr(p(*z, D) for some z) <= Pr(q(D)). `reasons(*z, D, |- p, |- D is empirical)` give q(D)."""

    def at(D: Term, empirical: Theorem) -> Theorem:
        def case(*z: Term) -> Theorem:
            return suppose(p(*z, D), lambda holds: hence(q(D), holds, *reasons(*z, D, holds, empirical)))

        return suppose(~q(D), lambda absent: every(Z, lambda *z: hence(~p(*z, D), absent, case(*z))))

    return weakened(law, lambda D: exists(Z, lambda *z: p(*z, D)), q, at)


def example(p: Callable[..., Term], *values: Term) -> Theorem:
    """A fact by which p(*values) gives that p holds for some values."""
    return suppose(forall([x.sort for x in values], lambda *z: ~p(*z)), lambda none: use(none, *values))


def in_cell(
    corner: Term, coordinate: Callable[[Term], Term], first: Operand, count: Term = d, width: Term = side
) -> Term:
    """That the coordinates from `first` on lie in the cell of this corner."""

    def fits(i: Term) -> Term:
        return (i >= first) >> ((corner(i) <= coordinate(i)) & (coordinate(i) <= corner(i) + width))

    return all_below(count, lam([REAL], fits))


@Result
def grid_union(X: Axes, K: Sort) -> Declaration:
    """if the cases in any one cell have probability at most level, those in m**d cells have m**d * level

    The cases p[z] range over any sort, and x[z] is a point of the cube [low, low + m * side]**d.
    """
    [law] = functions("law", X)
    p, x = Var("p", function(K, law.sort, BOOL)), Var("x", function(K, POINT))

    def among(where: Callable[[Term], Term]) -> Event:
        return lambda D: exists([K], lambda z: p(z, D) & where(z))

    def narrowed(
        wide: Callable[[Term], Term], narrow: Callable[[Term], Term], why: Callable[..., Theorem]
    ) -> Theorem:
        def reasons(z: Term, D: Term, holds: Theorem, _: Theorem) -> list[Theorem]:
            return [why(z, D, holds), example(lambda y: p(y, D) & narrow(y), z)]

        return each_case_implies(law, (K,), lambda z, D: p(z, D) & wide(z), among(narrow), reasons)

    def rare(j: Operand) -> Term:
        """With j coordinates set free."""
        return forall(
            [POINT], lambda c: chance(law, among(lambda z: in_cell(c, x(z), j))) <= m ** term(j) * level
        )

    def in_cube(z: Term) -> Term:
        return all_below(d, lam([REAL], lambda i: (low <= x(z, i)) & (x(z, i) <= low + m * side)))

    cube = forall([K, law.sort], lambda z, D: p(z, D) >> in_cube(z))

    def freed(j: Term, c: Term, nat: Theorem, more: Theorem, known: Theorem) -> Theorem:
        """Coordinate j is set free one slab at a time."""
        each = m**j * level

        def slabs(start: Operand, end: Term) -> Callable[[Term], Term]:
            return lambda z: (
                in_cell(c, x(z), j + 1) & (low + start * side <= x(z, j)) & (x(z, j) <= low + end * side)
            )

        def one_slab(t: Term) -> list[Theorem]:
            corner = lam([REAL], lambda i: ITE(eq(i, j), low + t * side, c(i)))

            def why(z: Term, _: Term, holds: Theorem) -> Theorem:
                def at(i: Term, bounds: Theorem) -> Theorem:
                    fits = (i >= j) >> ((corner(i) <= x(z, i)) & (x(z, i) <= corner(i) + side))
                    return hence(
                        fits, use(hence(in_cell(c, x(z), j + 1), holds), i, bounds), bounds, nat, holds
                    )

                return within_range(d, at)

            return [narrowed(slabs(t, t + 1), lambda z: in_cell(corner, x(z), j), why), use(known, corner)]

        def one_more(t: Term, *_: Theorem) -> list[Theorem]:
            parts = slabs(0, t + 1), slabs(t + 1, t + 2)
            first, second = map(among, parts)

            def reasons(z: Term, D: Term, *_: Theorem) -> list[Theorem]:
                return [example(lambda y, part=part: p(y, D) & part(y), z) for part in parts]

            either = each_case_implies(
                law, (K,), lambda z, D: p(z, D) & slabs(0, t + 2)(z), lambda D: first(D) | second(D), reasons
            )
            return [either, cite(chance_of_either, law, first, second), *one_slab(t + 1)]

        def filled(t: Term) -> Term:
            return chance(law, among(slabs(0, t + 1))) <= (t + 1) * each

        def inside_cube(z: Term, D: Term, holds: Theorem) -> Theorem:
            return use(use(assume(cube), z, D, holds), j, [nat, more])

        return hence(
            chance(law, among(lambda z: in_cell(c, x(z), j + 1))) <= m ** (j + 1) * level,
            induct(filled, m - 1, lambda: one_slab(term(0)), one_more),
            narrowed(lambda z: in_cell(c, x(z), j + 1), slabs(0, m), inside_cube),
            times(cite(power_successor, m, j, nat), level),
        )

    def step(j: Term, nat: Theorem, before: Theorem) -> Theorem:
        return suppose(
            j + 1 <= d, lambda more: every([POINT], lambda c: freed(j, c, nat, more, use(before, more)))
        )

    def proof() -> list[Theorem]:
        anywhere = lam([REAL], lambda _: 0)

        def reasons(z: Term, D: Term, *_: Theorem) -> list[Theorem]:
            def at(i: Term, bounds: Theorem) -> Theorem:
                return hence((i >= d) >> ((x(z, i) >= 0) & (x(z, i) <= side)), bounds)

            return [within_range(d, at), example(lambda y: p(y, D) & in_cell(anywhere, x(y), d), z)]

        all_free = use(induct(lambda j: (j <= d) >> rare(j), d, list, step), [], anywhere)
        return [
            all_free,
            each_case_implies(law, (K,), p, among(lambda z: in_cell(anywhere, x(z), d)), reasons),
        ]

    goal = chance(law, lambda D: exists([K], lambda z: p(z, D))) <= m**d * level
    premises = [*sampling(law), NAT(d), NAT(m), m >= 1, cube, rare(0)]
    return declare([law, p, x, d, m, side, low, level, n], premises, goal, proof)


@Result
def _cube_union(X: Axes) -> Declaration:
    """grid_union, for cases that are the points themselves"""
    sorts = X, POINT
    (law, p, x, *numbers), statement = grid_union.statement(*sorts)
    itself = lam([POINT], lambda z: z)
    return (
        [law, p, *numbers],
        substitute(statement, {x: itself}),
        lambda: use(grid_union(*sorts), law, p, itself, *numbers),
    )
