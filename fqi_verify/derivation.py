"""Theorems as JSON, and back again through the rules of the kernel.

A derivation has three tables, and each row refers to earlier rows by their position:

    sorts   "Real", "Bool", the name of a finite sort, or [domain, range]
    terms   ["var", name, sort], ["bound", index, sort], ["num", "p/q"], ["op", name, sort],
            ["def", name, term], ["lam", sort, term] or ["app", head, argument, ...]
    rules   [rule, [premise, ...], argument, ...], with the arguments of the kernel's rule

The arguments of `deduce` are its goal and then the steps of its evidence, each ["case", formula, ...] or
["sum", [weight, factor, ...], ...]. Release 0.1.0 wrote `arith` instead, with no evidence.

A proof of the library may also have ["cite", [], name, sorts, ...] for the theorem of another result.

No row states what it concludes. Only the kernel works that out, so there is nothing to be believed.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from fqi_verify import kernel
from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number
from fqi_verify.inspection import constituents
from fqi_verify.kernel import (
    App,
    Bound,
    Case,
    Defined,
    KernelError,
    Lam,
    Num,
    Primitive,
    Sort,
    Step,
    Sum,
    Term,
    Theorem,
    Var,
)

MAX_ROWS = 1_000_000
MAX_SORT_SIZE = 1_000
MAX_HEIGHT = 1_000
MAX_TERM_SIZE = 10_000_000  # of a term written out in full, which sharing can make exponential in its rows
MAX_STEPS = 5_000  # of the evidence for one inference, which takes quadratic time

_TEMPORARY = "%"  # the kernel takes names that start so to be new

Node = TypeVar("Node", bound=Hashable)
Row = TypeVar("Row")
Sorts = tuple[Sort | tuple[Sort, ...], ...]
Cite = Callable[[str, Sorts], Theorem]
Inference = tuple[Callable[..., Theorem], list[int], tuple[object, ...]]  # a rule, premises and arguments
Migrate = Callable[..., Theorem]  # from the goal of an `arith`, whether it is nonlinear, and its premises


class Refused(Exception):
    """The evidence is well formed, but it does not show what it should."""


def encode(
    theorems: Iterable[Theorem],
    cited: Mapping[Theorem, tuple[str, Sorts]] | None = None,
    *,
    merging: bool = True,
) -> tuple[dict[str, list[Any]], dict[Theorem, int]]:
    """The tables that derive `theorems`, and the row of each theorem. Equal rows are written once.

    With `cited`, those theorems are only named. Then `merging` derives only the first of several that say
    the same, so the proof may pass through fewer results.
    """
    writer, roots, named = _Writer(), list(theorems), cited or {}
    rules: dict[object, int] = {}
    rows: dict[Theorem, int] = {}
    first: dict[Theorem, Theorem] = {}

    def premises(theorem: Theorem) -> Sequence[Theorem]:
        return () if theorem in named else [first.get(premise, premise) for premise in theorem.premises]

    if cited is not None and merging:
        sequents: dict[object, Theorem] = {}
        for theorem in bottom_up(roots, lambda t: () if t in named else t.premises, first):
            first[theorem] = sequents.setdefault((theorem.conclusion, theorem.hypotheses), theorem)
        roots = [first[root] for root in roots]
    for theorem in bottom_up(roots, premises, rows):
        if theorem in named:
            row = ("cite", (), named[theorem][0], *map(writer.argument, named[theorem][1]))
        else:
            used = tuple(rows[premise] for premise in premises(theorem))
            row = (theorem.rule, used, *map(writer.argument, theorem.arguments))
        rows[theorem] = rules.setdefault(row, len(rules))
    return {**writer.tables, "rules": list(rules)}, rows


def encode_terms(terms: Iterable[Term]) -> list[Any]:
    writer = _Writer()
    rows = list(map(writer.argument, terms))
    return [*writer.tables.values(), rows]


def decode_terms(sorts: object, terms: object, rows: Iterable[int]) -> list[Term]:
    reader = _Reader()
    _read(sorts, reader.sort, reader.sorts, "sorts")
    _read(terms, reader.own_term, reader.terms, "terms")
    return [reader.terms[row] for row in rows]


class _Writer:
    def __init__(self) -> None:
        self._sorts: dict[object, int] = {}
        self._terms: dict[object, int] = {}
        self._rows: dict[Term, int] = {}

    @property
    def tables(self) -> dict[str, list[Any]]:
        return {"sorts": list(self._sorts), "terms": list(self._terms)}

    def argument(self, x: object) -> object:
        match x:
            case Case(formulas):
                return "case", *map(self.argument, formulas)
            case Sum(summands):
                return "sum", *map(self.argument, summands)
            case Sort():
                return self._sorts.setdefault(tuple(map(self.argument, x.parts)) or x.name, len(self._sorts))
            case tuple():
                return tuple(map(self.argument, x))
            case Term():
                for part in bottom_up([x], constituents, self._rows):
                    self._rows[part] = self._terms.setdefault(self._spelt(part), len(self._terms))
                return self._rows[x]
        return x

    def _spelt(self, t: Term) -> tuple[object, ...]:
        match t:
            case Var(name, of):
                return (
                    "var",
                    f"?{len(self._terms)}" if name.startswith(_TEMPORARY) else name,
                    self.argument(of),
                )
            case Bound(index, of):
                return "bound", index, self.argument(of)
            case Num(value):
                return "num", str(value)
            case Primitive(name, over):
                return "op", name, self.argument(over)
            case Defined(name, body):
                return "def", name, self._rows[body]
            case Lam(domain, body):
                return "lam", self.argument(domain), self._rows[body]
        return "app", *(self._rows[part] for part in constituents(t))


def bottom_up(
    roots: Iterable[Node], parts: Callable[[Node], Iterable[Node]], done: dict[Node, Any]
) -> Iterator[Node]:
    """Each node after its parts. The caller enters each in `done`. A proof is too deep for recursion."""
    pending = list(roots)[::-1]
    while pending:
        if waiting := [part for part in parts(pending[-1]) if part not in done]:
            pending += waiting[::-1]
        elif (node := pending.pop()) not in done:
            yield node


def decode(
    tables: object, place: str, cite: Cite | None = None, migrate: Migrate | None = None
) -> list[Theorem]:
    """The theorem of each rule. Raises `InputError` for a malformed row and `Refused` for a wrong one."""
    if not isinstance(tables, dict) or set(tables) != {"sorts", "terms", "rules"}:
        raise InputError(f"{place}: expected an object with the keys sorts, terms and rules.")
    reader = _Reader(cite, migrate)
    inferences: list[Inference] = []
    _read(tables["sorts"], reader.sort, reader.sorts, f"{place}.sorts")
    _read(tables["terms"], reader.own_term if cite else reader.term, reader.terms, f"{place}.terms")
    _read(tables["rules"], lambda row: reader.rule(row, len(inferences)), inferences, f"{place}.rules")
    theorems: list[Theorem] = []
    for number, (infer, premises, arguments) in enumerate(inferences):
        try:
            theorems.append(infer(*map(theorems.__getitem__, premises), *arguments))
        except (KernelError, RecursionError) as error:
            name = tables["rules"][number][0]
            raise Refused(f"the kernel rejects rule {number} ({name}): {_brief(error)}") from None
    return theorems


def _read(table: object, read: Callable[[object], Row], rows: list[Row], place: str) -> None:
    if not isinstance(table, list) or len(table) > MAX_ROWS:
        raise InputError(f"{place}: expected a list of at most {MAX_ROWS:,} rows.")
    for number, row in enumerate(table):
        try:
            rows.append(read(row))
        except ValueError as error:
            raise InputError(f"{place}[{number}]: {error}.") from None
        except KernelError as error:
            raise Refused(f"the kernel rejects term {number}: {_brief(error)}") from None


def _brief(error: Exception) -> str:
    return " ".join(str(error)[:400].split())[:160] + ("..." if len(str(error)) > 160 else "")


def position(reference: object, count: int, table: str) -> int:
    """`reference`, if it names one of the first `count` rows of a table. Raises `ValueError`."""
    if type(reference) is not int or not 0 <= reference < count:
        raise ValueError(f"{excerpt(reference)} is not the position of an earlier row of {table}")
    return reference


class _Reader:
    """Rows to kernel objects. A method raises `ValueError` with the cause, for `_read` to add the place."""

    def __init__(self, cite: Cite | None = None, migrate: Migrate | None = None) -> None:
        self._cite, self._migrate = cite, migrate
        self.sorts: list[Sort] = []
        self.terms: list[Term] = []
        self._sort_sizes: list[int] = []
        self._extents: dict[Term, tuple[int, int]] = {}

    def _sort(self, reference: object) -> Sort:
        return self.sorts[position(reference, len(self.sorts), "sorts")]

    def _term(self, reference: object) -> Term:
        return self.terms[position(reference, len(self.terms), "terms")]

    def sort(self, row: object) -> Sort:
        match row:
            case str():
                sort, size = Sort(_name(row)), 1
            case [domain, result]:
                parts = [position(part, len(self.sorts), "sorts") for part in (domain, result)]
                sort = kernel.function(*(self.sorts[part] for part in parts))
                size = sum(self._sort_sizes[part] for part in parts)
            case _:
                raise ValueError(f"{excerpt(row)} is not a sort")
        if size > MAX_SORT_SIZE:
            raise ValueError(f"the sort has more than {MAX_SORT_SIZE:,} parts")
        self._sort_sizes.append(size)
        return sort

    def term(self, row: object) -> Term:
        t = self._build(row)
        extents = [self._extents[part] for part in constituents(t)]
        height = 1 + max((height for height, _ in extents), default=0)
        size = 1 + sum(size for _, size in extents)
        if height > MAX_HEIGHT or size > MAX_TERM_SIZE:
            raise ValueError(
                f"the term is past the limit of {MAX_HEIGHT:,} levels or {MAX_TERM_SIZE:,} parts"
            )
        self._extents[t] = height, size
        return t

    def own_term(self, row: Any) -> Term:
        """A row of the package's own files, which needs no limits. Nearly every row is an application."""
        try:
            if row[0] == "app":
                return App(self.terms[row[1]], tuple(map(self.terms.__getitem__, row[2:])))
        except (LookupError, TypeError):
            raise ValueError(f"{excerpt(row)} is not a term") from None
        return self._build(row)

    def _build(self, row: object) -> Term:
        match row:
            case ["var", str(name), sort] if not name.startswith(_TEMPORARY):
                return Var(_name(name), self._sort(sort))
            case ["bound", index, sort] if type(index) is int and 0 <= index < MAX_HEIGHT:
                return Bound(index, self._sort(sort))
            case ["num", str(value)]:
                return Num(parse_number(value))
            case ["op", str(name), sort]:
                return Primitive(name, self._sort(sort))
            case ["def", str(name), body]:
                return Defined(_name(name), self._term(body))
            case ["lam", sort, body]:
                return Lam(self._sort(sort), self._term(body))
            case ["app", head, *arguments]:
                return App(self._term(head), tuple(map(self._term, arguments)))
        raise ValueError(f"{excerpt(row)} is not a term")

    def rule(self, row: object, number: int) -> Inference:
        """The inference of a row, put off until every row has been read."""
        match row:
            case [str(name), list(premises), *arguments]:
                for reference in premises:
                    position(reference, number, "rules")
                if inference := self._inference(name, len(premises), arguments):
                    return inference[0], premises, inference[1:]
        raise ValueError(f"{excerpt(row)} is not a rule of the kernel with its premises and arguments")

    def _inference(self, name: str, premises: int, arguments: list[Any]) -> tuple[Any, ...] | None:
        """A function of the premises, and its further arguments."""
        match name, premises, arguments:
            case "specialise" | "generalise" | "discharge", 1, [t]:
                return getattr(kernel, name), self._term(t)
            case "detach", 2, []:
                return (kernel.detach,)
            case "assume" | "monotone", 0, [t]:
                return getattr(kernel, name), self._term(t)
            case "axiom", 0, [str(axiom), sort]:
                return kernel.axiom, axiom, self._sort(sort)
            case "instantiate", 1, _ if len(arguments) % 2 == 0:
                sorts = [self._sort(sort) for sort in arguments]
                return kernel.instantiate, dict(zip(sorts[::2], sorts[1::2], strict=True))
            case "deduce", _, [goal, *steps]:
                if len(steps) > MAX_STEPS:
                    raise ValueError(f"the evidence is past the limit of {MAX_STEPS:,} steps")
                return (partial(kernel.deduce, self._term(goal), evidence=tuple(map(self._step, steps))),)
            case "cite", 0, [str(result), *rows] if self._cite:
                at = (tuple(map(self._sort, x)) if isinstance(x, list) else self._sort(x) for x in rows)
                return self._cite, result, tuple(at)
            case "arith", _, [goal, bool(nonlinear), int()] if self._migrate:
                return (partial(self._migrate, self._term(goal), nonlinear),)
        return None

    def _step(self, step: object) -> Step:
        match step:
            case ["case", *formulas]:
                return Case(tuple(map(self._term, formulas)))
            case ["sum", *summands]:
                return Sum(tuple(map(self._summand, summands)))
        raise ValueError(f"{excerpt(step)} is not a step of evidence")

    def _summand(self, summand: object) -> tuple[Term, ...]:
        if not isinstance(summand, list) or not summand:
            raise ValueError(f"{excerpt(summand)} is not a weight with its factors")
        return tuple(map(self._term, summand))


def _name(name: str) -> str:
    if not name.isprintable() or len(name) > 10_000:
        raise ValueError(f"{excerpt(name)} is not a name")
    return name
