"""Asking z3 which formulas contradict each other. An answer only picks the facts for a proof."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import z3

from fqi_verify.kernel import Term
from fqi_verify.prover.auto.terms.products import ONE, Number, Product
from fqi_verify.prover.smtlib import numeral, script


class Atom(NamedTuple):
    """A comparison of a combination with 0, written as in SMT-LIB."""

    operator: str
    combination: Mapping[Product, Number]


class Connective(NamedTuple):
    operator: str
    parts: tuple["Tree", ...]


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
            flipped = tree.operator == "not" or (tree.operator == "=>" and not n)
            yield from signs(part, -polarity if flipped else polarity)


class Solver:
    """One z3 context. Its answers depend only on the questions that it has been asked."""

    def __init__(self) -> None:
        self._switches: list[z3.BoolRef] = []
        self._positions: dict[int, int] = {}
        self.spent = 0  # in z3's units

    @cached_property
    def _context(self) -> z3.Context:
        return z3.Context()

    def close(self) -> None:
        """Free the context, which takes 17 MB, without waiting for the garbage collector."""
        self.__dict__.clear()

    def linear_core(self, trees: Sequence[Tree], limit: int) -> list[int] | None:
        """The positions of some formulas that cannot all hold, where each product is an unknown."""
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
        for n in range(len(self._switches), count):
            self._switches.append(z3.Bool(f"on{n}", self._context))
            self._positions[self._switches[n].get_id()] = n
        return self._switches[:count]

    def _core(self, solver: z3.Solver, count: int, limit: int) -> list[int] | None:
        solver.set("rlimit", limit, "ctrl_c", False, "unsat_core", True)
        switches = (z3.Ast * count)(*(switch.as_ast() for switch in self._switched(count)))
        answer = z3.Z3_solver_check_assumptions(self._context.ref(), solver.solver, count, switches)
        self.spent = solver.statistics().get_key_value("rlimit count")
        if answer != z3.Z3_L_FALSE:
            return None
        return sorted(self._positions[switch.get_id()] for switch in solver.unsat_core())
