"""Asking which formulas contradict each other. An answer only picks the facts for a proof.

z3 takes longer to load and to start than a small question takes by the simplex method, so it gets the rest.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from flint import fmpq

from fqi_verify.kernel import FALSE, TRUE, Term
from fqi_verify.prover.arithmetic.simplex import ZERO, Budget, Exhausted, Row, Simplex
from fqi_verify.prover.auto.terms.products import ONE, Number, Product
from fqi_verify.prover.smtlib import numeral, script

if TYPE_CHECKING:
    import z3

SMALL_WORK = 10_000  # of the simplex method, in about the time that z3 takes for any question


class Atom(NamedTuple):
    """A comparison of a combination with 0, written as in SMT-LIB."""

    operator: str
    combination: Mapping[Product, Number]


class Connective(NamedTuple):
    operator: str
    parts: tuple[Tree, ...]


Tree: TypeAlias = Atom | Connective | Term  # a term is an opaque formula


def signs(tree: Tree, polarity: int = 1) -> Iterator[tuple[Product, int]]:
    """Each product of a formula, with +1 if the formula bounds it from below and -1 if from above."""
    if isinstance(tree, Atom):
        for p, c in tree.combination.items():
            if p is not ONE:
                yield p, polarity if c > 0 else -polarity
                if tree.operator == "=":
                    yield p, -polarity if c > 0 else polarity
    elif isinstance(tree, Connective):
        for n, part in enumerate(tree.parts):
            yield from signs(part, -polarity if _denies(tree.operator, n) else polarity)


def _denies(connective: str, place: int) -> bool:
    return connective == "not" or (connective == "=>" and not place)


class _Said(NamedTuple):
    """That a part of the formula at `position` holds, or that it fails."""

    tree: Tree
    holds: bool
    position: int


class _Cases:
    """A small question, by cases and the simplex method. It raises `Exhausted` for any other."""

    def __init__(self) -> None:
        self._budget = Budget(SMALL_WORK)
        self._simplex = Simplex(self._budget)

    def core(self, trees: Sequence[Tree]) -> list[int] | None:
        said = [_Said(tree, True, n) for n, tree in enumerate(trees)]
        found = self._clash(said[::-1], {}, {TRUE: (True, -1), FALSE: (False, -1)}, [])
        return None if found is None else sorted(found - {-1})

    def _clash(
        self,
        due: list[_Said],
        rows: dict[int, int],
        truths: dict[Term, tuple[bool, int]],
        choices: list[list[_Said]],
    ) -> set[int] | None:
        """The positions behind a contradiction in every case. Each row and truth has its position."""
        while due:
            match due.pop():
                case Atom("=", combination), False, n:
                    above, below = Atom(">", combination), Atom(">=", combination)
                    choices.append([_Said(above, True, n), _Said(below, False, n)])
                case Atom() as atom, holds, n:
                    rows[self._simplex.add(_row(atom, holds))] = n
                case Connective(operator, parts), holds, n:
                    each = [_Said(part, holds != _denies(operator, i), n) for i, part in enumerate(parts)]
                    if operator == "not" or holds == (operator == "and"):
                        due += each
                    else:
                        choices.append(each)
                case Term() as opaque, holds, n if truths.setdefault(opaque, (holds, n))[0] != holds:
                    return {n, truths[opaque][1]}
        self._budget.spend(10 + len(rows))
        if weights := self._simplex.contradiction(rows):
            return {rows[x] for x in weights}
        core: set[int] = set()
        for case in choices[0] if choices else ():
            found = self._clash([case], dict(rows), dict(truths), choices[1:])
            if found is None or case.position not in found:
                return found
            core |= found
        return core or None


def _row(atom: Atom, holds: bool) -> Row:
    row: dict[Hashable, fmpq] = {
        p: fmpq(c.numerator if holds else -c.numerator, c.denominator)
        for p, c in atom.combination.items()
        if c
    }
    constant = row.pop(ONE, ZERO)
    return Row(
        row, constant, "==" if atom.operator == "=" else ">" if holds == (atom.operator == ">") else ">="
    )


class Solver:
    """One z3 context. Its answers depend only on the questions that it has been asked."""

    def __init__(self) -> None:
        self._switches: list[z3.BoolRef] = []
        self._positions: dict[int, int] = {}
        self.spent = 0  # in z3's units

    @cached_property
    def _context(self) -> z3.Context:
        import z3

        return z3.Context()

    def close(self) -> None:
        """Free the context, which takes 17 MB, without waiting for the garbage collector."""
        self.__dict__.clear()

    def linear_core(self, trees: Sequence[Tree], limit: int) -> list[int] | None:
        """The positions of some formulas that cannot all hold, where each product is an unknown."""
        with suppress(Exhausted):
            return _Cases().core(trees)
        return self._linear_core(trees, limit)

    def _linear_core(self, trees: Sequence[Tree], limit: int) -> list[int] | None:
        import z3

        names: dict[object, str] = {}
        lines: list[str] = []

        def name(key: object, sort: str) -> str:
            if key not in names:
                names[key] = f"x{len(names)}"
                lines.append(f"(declare-const {names[key]} {sort})")
            return names[key]

        def text(tree: Tree) -> str:
            if isinstance(tree, Atom):
                parts = [
                    numeral(c)
                    if p is ONE
                    else name(p, "Real")
                    if c == 1
                    else f"(* {numeral(c)} {name(p, 'Real')})"
                    for p, c in tree.combination.items()
                ]
                return f"({tree.operator} (+ 0.0 0.0 {' '.join(parts)}) 0.0)"
            if isinstance(tree, Connective):
                return f"({tree.operator} {' '.join(map(text, tree.parts))})"
            return repr(tree) if repr(tree) in ("true", "false") and not tree.free else name(tree, "Bool")

        for n, tree in enumerate(trees):
            body = text(tree)
            lines.append(f"(declare-const on{n} Bool)(assert (=> on{n} {body}))")
        solver = z3.SimpleSolver(self._context)
        solver.from_string("".join(lines))
        return self._core(solver, len(trees), limit)

    def kernel_core(self, formulas: Sequence[Term], limit: int, *, nonlinear: bool) -> list[int] | None:
        """The same, for formulas in the normal form of the kernel."""
        import z3

        if nonlinear:
            solver = z3.Tactic("qfnra-nlsat", self._context).solver()
        else:
            solver = z3.SimpleSolver(self._context)
        assertions = list(z3.parse_smt2_string(script(formulas, nonlinear=nonlinear), ctx=self._context))
        for switch, assertion in zip(self._switched(len(formulas)), assertions, strict=False):
            solver.add(z3.Implies(switch, assertion))
        solver.add(*assertions[len(formulas) :])
        return self._core(solver, len(formulas), limit)

    def _switched(self, count: int) -> list[z3.BoolRef]:
        import z3

        for n in range(len(self._switches), count):
            self._switches.append(z3.Bool(f"on{n}", self._context))
            self._positions[self._switches[n].get_id()] = n
        return self._switches[:count]

    def _core(self, solver: z3.Solver, count: int, limit: int) -> list[int] | None:
        import z3

        solver.set("rlimit", limit, "ctrl_c", False, "unsat_core", True)
        switches = (z3.Ast * count)(*(switch.as_ast() for switch in self._switched(count)))
        answer = z3.Z3_solver_check_assumptions(self._context.ref(), solver.solver, count, switches)
        self.spent = solver.statistics().get_key_value("rlimit count")
        if answer != z3.Z3_L_FALSE:
            return None
        return sorted(self._positions[switch.get_id()] for switch in solver.unsat_core())
