"""Named results: how one is declared, found, and traced in a proof.

A topic is a claim file of `fqi_verify/library/`, or a module of tactic code in a `theory/`. Its text is
scanned for its names and its tags, and it is loaded only when one of its results is wanted.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType

from fqi_verify import derivation
from fqi_verify.derivation import Sorts
from fqi_verify.errors import InputError
from fqi_verify.kernel import KernelError, Sort, Term, Theorem, Var, bind, instantiate
from fqi_verify.kernel.terms import at_sets
from fqi_verify.language import Claim
from fqi_verify.language.meanings.symbols import is_fact, is_symbol
from fqi_verify.prover import chapters, forms, stored, tactics
from fqi_verify.prover.forms import Form, Parameter
from fqi_verify.prover.topic_files import TopicFile

Proof = Callable[[], Theorem]
Declaration = tuple[list[Var], Term, Proof]

_PROVER = Path(__file__).parent
_CHAPTERS, _BOOTSTRAP = _PROVER.parent / "library", (_PROVER / "theory", _PROVER / "matrices" / "theory")
_ORIGINS: dict[Theorem, Result] = {}
REFERENCES: dict[Theorem, tuple[str, Sorts]] = {}  # how a stored proof names each theorem of a result
_UNDER_WAY: ContextVar[tuple[Result, ...]] = ContextVar("under way", default=())


class Result:
    """A theorem of the library, stated at once and proved on first use.

    It decorates a function that returns (variables, statement, proof). The statement may be a chain of
    implications, and `proof()` derives it, or its last part from the others. The function's parameters, if
    any, are the sorts that the result is generic in, and its docstring is the result in a line.
    """

    def __init__(self, declare: Callable[..., Declaration]) -> None:
        self.name = declare.__name__
        self._module = declare.__module__.removeprefix(f"{__package__}.")
        self._summary = (declare.__doc__ or "").partition("\n")[0]
        self.sort_parameters = declare.__code__.co_varnames[: declare.__code__.co_argcount]
        self._declared = cache(declare)
        self._theorems: dict[tuple[object, ...], Theorem] = {}

    @property
    def summary(self) -> str:
        return self._summary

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
            with tactics.top_level():
                theorem = self._proved(sorts)
            loose = [h for h in theorem.hypotheses if not is_fact(h)]
            loose += [x for x in theorem.conclusion.free if not is_symbol(x)]
            if loose:
                raise KernelError(f"{self.name} still depends on {loose[0]}")
            self._theorems[sorts] = theorem
            is_listed = not isinstance(self, Helper)
            REFERENCES.setdefault(theorem, (self.name if is_listed else f"{self._module}.{self.name}", sorts))
            if is_listed:
                _ORIGINS.setdefault(theorem, self)
        return self._theorems[sorts]

    def _proved(self, sorts: Sorts) -> Theorem:
        variables, statement, proof = self._declared(*sorts)
        return tactics.for_all(variables, tactics.conclude(statement, proof()))


class Helper(Result):
    """A result that serves other proofs only. It is not listed, and `using` cannot name it."""


class Stated(Result):
    """A result that is written as a claim. The automatic prover proves it, from its `steps` and `using`."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._start(claim.name, forms.parameters(claim))

    def _start(self, name: str, generic: tuple[Parameter, ...]) -> None:
        self.name, self._generic, self.sort_parameters = name, generic, tuple(x.name for x in generic)
        self._theorems, self._stated = {}, cache(self._state)
        self._statements: dict[Sorts, tuple[list[Var], Term]] = {}

    @property
    def claim(self) -> Claim:
        return self._claim

    @property
    def summary(self) -> str:
        return self.claim.title

    def statement(self, *sorts: Sort | tuple[Sort, ...]) -> tuple[list[Var], Term]:
        if sorts not in self._statements:
            form, sets = forms.form_of(self._generic, sorts)
            variables, formula = self._stated(form)
            renamed = [Var(x.name, x.sort.at(sets)) for x in variables]
            self._statements[sorts] = renamed, at_sets(formula, sets) if sets else formula
        return self._statements[sorts]

    def _state(self, form: Form) -> tuple[list[Var], Term]:
        return chapters.stated(self.claim, form)

    def _proved(self, sorts: Sorts) -> Theorem:
        """It is proved once for each form."""
        form, sets = forms.form_of(self._generic, sorts)
        if sets:
            return instantiate(self(*forms.own_sorts(self._generic, form)), sets)
        with proving(self):
            return self._derived(form)

    def _derived(self, form: Form) -> Theorem:
        variables, formula = self._stated(form)
        return tactics.for_all(variables, tactics.conclude(formula, chapters.searched(self.claim, form)))


class Filed(Stated):
    """A claim of a topic. Its file is parsed, and its proof searched for, only if what is stored is stale."""

    def __init__(self, topic: Topic, name: str) -> None:
        self.topic, self._text, self._records = topic, topic.digest(name), topic.records.get(name, [])
        self._current = {record.form: record for record in self._records if record.text == self._text}
        self.missed: set[Form] = set()  # the forms that were cited, and had to be searched for
        known = next(iter(self._current.values()), None)
        self._start(name, known.generic if known else forms.parameters(topic.claims[name]))

    @property
    def claim(self) -> Claim:
        return self.topic.claims[self.name]

    @property
    def summary(self) -> str:
        return self.topic.summary(self.name)

    def _state(self, form: Form) -> tuple[list[Var], Term]:
        if record := self._current.get(stored.label(form)):
            if not record.statement:
                raise KernelError(f"{self.name} makes no sense for such a product of sets")
            with suppress(ValueError, InputError, derivation.Refused):
                *variables, formula = derivation.decode_terms(*stored.unpacked(record.statement))
                return [x for x in variables if isinstance(x, Var)], formula
        return super()._state(form)

    def _derived(self, form: Form) -> Theorem:
        replayed = (self._replayed(record, form) for record in self._records)
        if (theorem := next(filter(None, replayed), None)) is None:
            self.missed.add(form)
        return theorem or super()._derived(form)

    def _replayed(self, record: stored.Record, form: Form) -> Theorem | None:
        if record.form == stored.label(form) and record.proof:
            with suppress(ValueError, InputError, derivation.Refused):
                theorem = derivation.decode(stored.unpacked(record.proof), self.name, referred_to)[-1]
                if theorem.conclusion is bind("forall", *self._stated(form)):
                    return theorem if all(map(is_fact, theorem.hypotheses)) else None
        return None

    def record(self, form: Form, *, with_proof: bool) -> stored.Record:
        """What to store now. An old proof is kept if the claim is the same and the kernel accepts it."""
        content = stored.digest(json.dumps(replace(self.claim, title="", source="").table()))
        generic = ";".join("=".join(parameter) for parameter in self._generic)
        record = stored.Record(self.name, stored.label(form), generic, self._text, content, "", "")
        try:
            variables, formula = chapters.stated(self.claim, form)
        except KernelError:
            return record
        record = record._replace(statement=stored.packed(derivation.encode_terms([*variables, formula])))
        self._current[record.form], self._statements = record, {}
        self._stated.cache_clear()
        if not with_proof:
            return record
        with proving(self), tactics.top_level():
            for old in self._records:
                if old.content == content and self._replayed(old, form):
                    return record._replace(proof=old.proof)
            proof = stored.packed(derivation.encode([super()._derived(form)], REFERENCES)[0])
        self._records = [record._replace(proof=proof), *self._records]
        return self._records[0]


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


def comes_later(result: Result) -> bool:
    """Whether it may rest on the claim of the library that is being proved, which must then do without it."""
    current = _UNDER_WAY.get()[-1:]
    if not (current and isinstance(current[0], Filed) and isinstance(result, Filed)):
        return False
    mine, its = current[0].topic, result.topic
    if mine is its:
        return mine.names.index(result.name) >= mine.names.index(current[0].name)
    return mine.path in its.below


def may_cite(name: str) -> bool:
    """Whether a method of the prover may apply a result: not while it or one before it is being proved."""
    names = results().homes[name].names
    return {result.name for result in _UNDER_WAY.get()}.isdisjoint(names[: names.index(name) + 1])


class Topic(TopicFile):
    @cached_property
    def results(self) -> dict[str, Result]:
        """In their order."""
        if self.is_claim_file:
            return {name: Filed(self, name) for name in self.names}
        return {name: getattr(self.module, name) for name in self.names}

    @property
    def module(self) -> ModuleType:
        """Of a topic that is tactic code."""
        parts = self.path.relative_to(_PROVER).with_suffix("").parts
        return import_module(".".join([str(__package__), *parts]))


@cache
def topics() -> list[Topic]:
    paths = [
        *_CHAPTERS.glob("*.claims.toml"),
        *(path for folder in _BOOTSTRAP for path in folder.glob("*.py")),
    ]
    return [
        topic
        for topic in map(Topic, sorted(paths, key=lambda path: path.name))
        if topic.names or topic.is_claim_file
    ]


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
def results() -> _Index:
    """Every result, by name. Tactic code cites a claim of the library as results()[name]."""
    return _Index()


def claim_of(name: str) -> Claim:
    """The text of a result that is written as a claim."""
    result = results()[name]
    assert isinstance(result, Stated)
    return result.claim


def referred_to(name: str, sorts: Sorts) -> Theorem:
    module, _, own = name.rpartition(".")
    try:
        result: Result = getattr(import_module(f"{__package__}.{module}"), own) if module else results()[own]
    except (ImportError, AttributeError, KeyError):
        raise KernelError(f"there is no result {name}") from None
    if len(sorts) != len(result.sort_parameters):
        raise KernelError(f"{name} is generic in other sets")
    return result(*sorts)


def origin(theorem: Theorem) -> list[Var] | None:
    """The variables of the result whose theorem this is, if it is one."""
    return _ORIGINS[theorem].statement(*REFERENCES[theorem][1])[0] if theorem in _ORIGINS else None


def cited(theorem: Theorem, *, deep: bool = False) -> Iterator[Result]:
    """The results that a proof applies, and with `deep` those that their own proofs apply."""
    seen, pending = {theorem}, list(theorem.premises)
    while pending:
        if (step := pending.pop()) not in seen:
            seen.add(step)
            if step in _ORIGINS:
                yield _ORIGINS[step]
                yield from _behind(step) if deep else ()
            else:
                pending += step.premises


@cache
def _behind(theorem: Theorem) -> tuple[Result, ...]:
    return tuple(dict.fromkeys(cited(theorem, deep=True)))
