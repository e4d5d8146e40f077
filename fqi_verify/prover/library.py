"""Named results: how one is declared, found, and traced in a proof."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, update_wrapper
from importlib import import_module
from pkgutil import iter_modules

from fqi_verify.kernel import KernelError, Sort, Term, Theorem, Var
from fqi_verify.language.symbols import is_fact, is_symbol
from fqi_verify.prover import tactics, theory

Proof = Callable[[], Theorem]
Declaration = tuple[list[Var], Term, Proof]

_RESULTS: dict[str, "Result"] = {}
_ORIGINS: dict[Theorem, "Result"] = {}


class Result:
    """A theorem of the library, stated at once and proved on first use.

    It decorates a function that returns (variables, statement, proof). The statement may be a chain of
    implications, and `proof()` derives it, or its last part from the others. The function's parameters, if
    any, are the sorts that the result is generic in, and its docstring is the result in a line.
    """

    def __init__(self, declare: Callable[..., Declaration]) -> None:
        update_wrapper(self, declare)
        self.name = declare.__name__
        self.is_helper = self.name.startswith("_")  # users are not shown it
        self.summary = (declare.__doc__ or "").partition("\n")[0]
        self.sort_parameters = declare.__code__.co_varnames[: declare.__code__.co_argcount]
        self._declared = cache(declare)
        self._theorems: dict[tuple[object, ...], Theorem] = {}
        if not isinstance(self, Helper) and _RESULTS.setdefault(self.name, self) is not self:
            raise KernelError(f"two results are called {self.name}")

    def statement(self, *sorts: Sort | tuple[Sort, ...]) -> tuple[list[Var], Term]:
        """The variables and the formula, which cost no proof."""
        return self._declared(*sorts)[:2]

    def __call__(self, *sorts: Sort | tuple[Sort, ...]) -> Theorem:
        """The theorem, for all values of its variables in their order."""
        if sorts not in self._theorems:
            variables, statement, proof = self._declared(*sorts)
            with tactics.top_level():
                theorem = tactics.for_all(variables, tactics.conclude(statement, proof()))
            loose = [h for h in theorem.hypotheses if not is_fact(h)]
            loose += [x for x in theorem.conclusion.free if not is_symbol(x)]
            if loose:
                raise KernelError(f"{self.name} still depends on {loose[0]}")
            self._theorems[sorts] = theorem
            if not isinstance(self, Helper):
                _ORIGINS.setdefault(theorem, self)
        return self._theorems[sorts]


class Helper(Result):
    """A result that serves other proofs only. It is not listed, and `using` cannot name it."""


@cache
def theory_modules() -> list[str]:
    return sorted(module.name for module in iter_modules(theory.__path__))


def declared_in(module: str) -> list[Result]:
    """The results of one module of the theory, in their order."""
    name = import_module(f"{theory.__name__}.{module}").__name__
    return [result for result in _RESULTS.values() if result.__module__ == name]


@cache
def results() -> Mapping[str, Result]:
    """Every result, by name."""
    return dict(
        sorted((result.name, result) for module in theory_modules() for result in declared_in(module))
    )


def cited(theorem: Theorem, *, deep: bool = False) -> Iterator[Result]:
    """The results that a proof applies, and with `deep` those that their own proofs apply."""
    seen, pending = {theorem}, list(theorem.premises)
    while pending:
        if (step := pending.pop()) not in seen:
            seen.add(step)
            if step in _ORIGINS:
                yield _ORIGINS[step]
            if deep or step not in _ORIGINS:
                pending += step.premises
