"""Ask cvc5 whether each arithmetic inference holds. It sees none of the evidence that the kernel checked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass
from functools import lru_cache
from importlib.util import find_spec

from fqi_verify.errors import InputError
from fqi_verify.kernel import REAL, Num, Sum, Term, Theorem
from fqi_verify.kernel.evidence import as_literal

RESOURCE_LIMIT = 1_000_000  # cvc5's own units of work


@dataclass(frozen=True)
class Opinions:
    """How many distinct queries cvc5 found unsatisfiable, could not decide, and found satisfiable."""

    confirmed: int = 0
    unconfirmed: int = 0
    contradicted: int = 0

    def __add__(self, other: "Opinions") -> "Opinions":
        return Opinions(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {word}" for word, count in asdict(self).items())


def require_cvc5() -> None:
    if not find_spec("cvc5"):
        raise InputError("--solver cvc5: cvc5 is not installed. Install it with `pip install cvc5`.")


def queries(theorems: Iterable[Theorem]) -> list[tuple[str, bool]]:
    """The distinct scripts that deny the last steps of `theorems`, and whether each is nonlinear."""
    from fqi_verify.prover.smtlib import script

    found: dict[tuple[str, bool], None] = {}
    for theorem in theorems:
        facts = [premise.conclusion for premise in theorem.premises]
        if theorem.rule == "deduce" and theorem.conclusion not in facts:
            sums = (step for step in theorem.arguments if isinstance(step, Sum))
            nonlinear = any(_is_product(*summand) for step in sums for summand in step.summands)
            found[script(map(as_literal, [*facts, ~theorem.conclusion]), nonlinear=nonlinear), nonlinear] = (
                None
            )
    return list(found)


def _is_product(weight: Term, *factors: Term) -> bool:
    return not isinstance(weight, Num) or len(factors) > 1 or any(factor.sort == REAL for factor in factors)


def opinions(scripts: Iterable[tuple[str, bool]]) -> Opinions:
    answers = Counter(_answer(*script) for script in scripts)
    return Opinions(answers["unsat"], answers["unknown"], answers["sat"])


@lru_cache(maxsize=20_000)
def _answer(text: str, nonlinear: bool) -> str:
    import cvc5

    manager = cvc5.TermManager()
    solver, symbols = cvc5.Solver(manager), cvc5.SymbolManager(manager)
    solver.setOption("rlimit-per", str(RESOURCE_LIMIT))
    solver.setOption("incremental", "false")
    parser = cvc5.InputParser(solver, symbols)
    logic = "QF_NRA" if nonlinear else "QF_UFLRA"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic {logic})\n{text}", "query")
    while not (command := parser.nextCommand()).isNull():
        # A command that fails says so in its reply, and what is left of the script is another question.
        if command.invoke(solver, symbols).strip():
            return "unknown"
    result = solver.checkSat()
    return "unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown"
