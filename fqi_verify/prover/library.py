"""Named results: how one is declared, found, and traced in a proof.

A topic is a claim file of `fqi_verify/library/`, or a module of tactic code in `theory/`. Its text is scanned
for its names and its tags, and it is loaded only when one of its results is wanted.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path

from fqi_verify.kernel import KernelError, Sort, Term, Theorem, Var
from fqi_verify.language import Claim, load_claims
from fqi_verify.language.symbols import is_fact, is_symbol
from fqi_verify.prover import chapters, tactics, theory

Proof = Callable[[], Theorem]
Declaration = tuple[list[Var], Term, Proof]

_CHAPTERS = Path(__file__).parents[1] / "library"
_ORIGINS: dict[Theorem, Result] = {}
_UNDER_WAY: ContextVar[tuple[Result, ...]] = ContextVar("under way", default=())


class Result:
    """A theorem of the library, stated at once and proved on first use.

    It decorates a function that returns (variables, statement, proof). The statement may be a chain of
    implications, and `proof()` derives it, or its last part from the others. The function's parameters, if
    any, are the sorts that the result is generic in, and its docstring is the result in a line.
    """

    def __init__(self, declare: Callable[..., Declaration]) -> None:
        self.name = declare.__name__
        self.summary = (declare.__doc__ or "").partition("\n")[0]
        self.sort_parameters = declare.__code__.co_varnames[: declare.__code__.co_argcount]
        self._declared = cache(declare)
        self._theorems: dict[tuple[object, ...], Theorem] = {}

    @property
    def is_helper(self) -> bool:
        """Users are not shown it."""
        return self.name.startswith("_")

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


class Stated(Result):
    """A result that is written as a claim. The automatic prover proves it, from its `steps` and `using`."""

    def __init__(self, claim: Claim) -> None:
        self.name, self.summary, self.sort_parameters = (
            claim.name,
            claim.title,
            chapters.sort_parameters(claim),
        )
        self.claim, self._declared, self._theorems = claim, cache(partial(chapters.declaration, claim)), {}

    def __call__(self, *sorts: Sort | tuple[Sort, ...]) -> Theorem:
        with proving(self):
            return super().__call__(*sorts)


@contextmanager
def proving(result: Result) -> Iterator[None]:
    if result in (outer := _UNDER_WAY.get()):
        raise KernelError(f"the proof of {result.name} needs itself")
    token = _UNDER_WAY.set((*outer, result))
    try:
        yield
    finally:
        _UNDER_WAY.reset(token)


def is_proving_a_claim() -> bool:
    """Whether the prover is at work on one of the library's own claims."""
    return bool(_UNDER_WAY.get())


@dataclass(frozen=True)
class Topic:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def is_claim_file(self) -> bool:
        return self.path.suffix == ".toml"

    @cached_property
    def _text(self) -> str:
        return self.path.read_text("utf-8")

    @property
    def title(self) -> str:
        return self._text.partition("\n")[0].strip('#" ').split(". ")[0].rstrip(".")

    @cached_property
    def tags(self) -> frozenset[str]:
        """From the line "# Tried with: ...": the words of a claim for which its results are tried unasked."""
        line = re.search(r"^# Tried with: (.*)", self._text, re.MULTILINE)
        return frozenset(line[1].replace(",", " ").split() if line else ())

    @cached_property
    def names(self) -> list[str]:
        header = r"^\[(\w+)\]" if self.is_claim_file else r"^@Result\ndef (\w+)"
        return re.findall(header, self._text, re.MULTILINE)

    @cached_property
    def results(self) -> dict[str, Result]:
        """In their order."""
        if self.is_claim_file:
            return {claim.name: Stated(claim) for claim in load_claims(self.path)}
        module = import_module(f"{theory.__name__}.{self.name}")
        return {name: getattr(module, name) for name in self.names}


@cache
def topics() -> list[Topic]:
    paths = [*Path(theory.__path__[0]).glob("*.py"), *_CHAPTERS.glob("*.claims.toml")]
    return [topic for topic in map(Topic, sorted(paths, key=lambda path: path.name)) if topic.names]


class _Index(Mapping[str, Result]):
    def __init__(self) -> None:
        self.homes: dict[str, Topic] = {}
        for name, topic in sorted(
            ((name, t) for t in topics() for name in t.names), key=lambda pair: pair[0]
        ):
            if self.homes.setdefault(name, topic) is not topic:
                raise KernelError(f"two results are called {name}")

    def __getitem__(self, name: str) -> Result:
        return self.homes[name].results[name]

    def __contains__(self, name: object) -> bool:
        return name in self.homes

    def __iter__(self) -> Iterator[str]:
        return iter(self.homes)

    def __len__(self) -> int:
        return len(self.homes)


@cache
def results() -> Mapping[str, Result]:
    """Every result, by name. Tactic code cites a claim of the library as results()[name]."""
    return _Index()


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
