"""Where each value of a witness goes, by the structure of its sort. Every display renders this."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

from fqi_verify import discounted
from fqi_verify.discounted import PAIR, A, S, U
from fqi_verify.kernel import REAL, Sort
from fqi_verify.language import sorts
from fqi_verify.language.kinds import (
    OUTCOMES,
    Bool,
    Dist,
    Element,
    Function,
    Kind,
    Number,
    Record,
    Set,
    Subset,
    Variable,
    function_of,
    indices_and_end,
    is_adapted,
    is_private,
)
from fqi_verify.search.witness.histories import Drawn, spelt_out

Law: TypeAlias = list[tuple[Fraction, Fraction]]  # each value of positive probability, with that probability

MAX_SIZE = 40  # of a set whose functions are shown
_SPELLED_OUT = 4  # elements of a set


@dataclass(frozen=True)
class Style:
    number: Callable[[Fraction], str]
    element: Callable[[str, int], str]  # from the letter of a set and an index
    arrow: str


@dataclass(frozen=True)
class Label:
    """A variable, or one member of it. `text` is as it would be typed, and `q[2:]` is q[2] and all after."""

    name: str
    text: str
    indices: tuple[int, ...] = ()

    def at(self, index: int, text: str) -> Label:
        return Label(self.name, f"{self.text}[{text}]", (*self.indices, index))


@dataclass(frozen=True)
class Column:
    """`cells[i][j]` is at element i of its table's first set and j of the second, or for every j if alone.

    If the cells are not simply the values of `label`, `heading` says what they are, and `word` in brief.
    """

    label: Label | None
    cells: Sequence[Sequence[str]]
    heading: str = ""
    word: str = ""


@dataclass(frozen=True)
class Table:
    """Functions of one set, or of that and a second."""

    titles: tuple[str, ...]  # of the sets
    elements: tuple[Sequence[str], ...]
    columns: Sequence[Column]

    def split(self, room: int, width: Callable[[Column], int]) -> Iterator[Table]:
        """The columns in as many tables as their width needs."""
        start = 0
        for end in range(1, len(self.columns) + 1):
            if end == len(self.columns) or sum(map(width, self.columns[start : end + 1])) > room:
                yield replace(self, columns=self.columns[start:end])
                start = end

    def rows(self) -> Iterator[list[str]]:
        """Two elements and then the cells. Where the second element makes no difference, there is one row."""
        for i, first in enumerate(self.elements[0]):
            here = [column.cells[i] for column in self.columns]
            is_alike = all(len(set(cells)) == 1 for cells in here)
            for j, second in enumerate([""] if is_alike else self.elements[1]):
                yield ["" if j else first, second, *(cells[j] if j < len(cells) else "" for cells in here)]


@dataclass(frozen=True)
class Model:
    """An MDP, or one step of an episodic one whose steps differ."""

    label: Label | None  # None for the claim's own
    P: Any
    r: Any
    step: int | None = None


class Layout:
    """`start` is the law of the first state. A scalar with no label is that, in words."""

    def __init__(
        self,
        variables: Sequence[Variable],
        values: Mapping[str, Any],
        sizes: Mapping[Sort, int],
        payoff: str,
        style: Style,
        continued: Sequence[str] = (),
    ) -> None:
        self.sizes, self.payoff, self.style, self._continued = sizes, payoff, style, continued
        self._goes_on = False  # of the variable that is being laid out
        self.scalars: list[tuple[Label | None, str]] = []
        self.laws: list[tuple[Label, Law]] = []
        self.models: list[Model] = []
        self.has_sequence = False
        self.notes: list[str] = []
        self._columns: list[tuple[tuple[Sort, ...], Column]] = []
        self._unlisted: list[str] = []
        self._own = {v.name: values[v.name] for v in variables if v.is_ambient}
        self._declared = {v.sort.sort for v in variables if isinstance(v.sort, Set)}
        self._letters = _letters([sort for sort in sizes if sort != U and not is_private(sort)])
        self.start = self._own.get("d0", ())
        for variable in variables:
            self._add_variable(variable, values[variable.name])

    def element(self, sort: Sort, index: int) -> str:
        return self.style.element(self._letters[sort], index)

    def history(self, drawn: Drawn) -> str:
        return spelt_out(drawn, self.element, self.style.number)

    def chances(self, law: Law) -> str:
        number = self.style.number
        if len(law) == 1:
            return f"always {number(law[0][0])}"
        return ", ".join(f"{number(value)} with probability {number(p)}" for value, p in law)

    def tables(self) -> list[Table]:
        """A function of one set joins the first table whose rows start with that set."""
        groups: dict[tuple[Sort, ...], list[Column]] = {}
        for axes, column in sorted(self._columns, key=lambda entry: -len(entry[0])):
            key = next((key for key in groups if key[: len(axes)] == axes), axes)
            groups.setdefault(key, []).append(column)
        return [
            Table(tuple(map(title, axes)), tuple(map(self._elements, axes)), columns)
            for axes, columns in groups.items()
        ]

    def counts(self) -> Iterator[str]:
        """The numbers of states and actions, where the last of them is named nowhere."""
        cells = [cell for table in self.tables() for row in table.rows() for cell in row]
        words = set(re.findall(r"\w+", " ".join([*cells, *(text for _, text in self.scalars)])))
        tabled = {sort for axes, _ in self._columns for sort in axes}
        for sort in (sort for sort in PAIR if sort in self.sizes.keys() - self._declared):
            size = self.sizes[sort]
            if self.element(sort, size - 1) not in words and (size > 1 or sort not in tabled):
                yield f"|{sort.name}| = {size}"

    def omission(self) -> str:
        names = ", ".join(self._unlisted)
        notes = self.notes + [f"{name} goes on as `assume` says." for name in self._continued]
        notes += [f"Too large to list: {names}. The JSON form has the whole witness."] * bool(names)
        return " ".join(notes)

    def _elements(self, sort: Sort) -> list[str]:
        return [self.element(sort, i) for i in range(self.sizes[sort])]

    def _add_variable(self, variable: Variable, value: Any) -> None:
        kind, self._goes_on = variable.sort, variable.name in self._continued
        sets = [axis for part in variable.parts for axis in part.sort.axes if axis not in (REAL, OUTCOMES)]
        if any(self.sizes[sort] > MAX_SIZE for sort in sets):
            members = (
                f" ({len(value)} members)" if isinstance(kind, Function) and is_private(kind.index) else ""
            )
            self._unlisted.append(variable.name + members)
        elif is_adapted(kind):
            self._add_rounds(Label(variable.name, variable.name), kind, value)
        elif not variable.is_ambient or variable.name not in ("P", "r", "d0", "noise"):
            self._add(Label(variable.name, variable.name), kind, value)
        elif variable.name == "P":
            self._add_steps(None, kind, self._own)
        elif variable.name == "noise":
            self._add_noise(value)
        elif variable.name == "d0":
            self.scalars.append((None, f"start in {self._text(kind, value)}"))

    def _add(self, label: Label, kind: Kind, value: Any) -> None:
        if isinstance(kind, Function) and _only_lists(kind):
            for i, member in enumerate(value):
                repeats = kind.is_sequence and i == len(value) - 1 and not self._goes_on
                self.has_sequence |= repeats
                text = self.element(kind.index, i) if kind.index in self._letters else f"{i}{':' * repeats}"
                self._add(label.at(i, text), kind.to, member)
        elif isinstance(kind, Record) and sorts.is_model(kind):
            self._add_steps(label, dict(kind.fields)["P"], value)
        elif kind == discounted.DATASET:
            rows = _at_pairs(self._rows, value, self._own["noise"]["values"])
            self._columns.append((PAIR, Column(label, rows, "rows")))
        elif isinstance(kind, Record):
            self.laws.append((label, _law(value["values"], value["probs"])))
        elif isinstance(kind, Dist):
            self._add(label, function_of(*kind.over, to=Number.REAL), value)
        elif isinstance(kind, Function):
            self._add_function(label, kind, value)
        else:
            self.scalars.append((label, self._text(kind, value)))

    def _add_rounds(self, label: Label, kind: Kind, rounds: Sequence[Mapping[str, Any]]) -> None:
        """Each element of an adapted variable, and then the histories after which it is something else."""
        indices, end = indices_and_end(kind)
        inner = function_of(*indices[2:], to=end)
        for t, table in enumerate(rounds):
            repeats = t == len(rounds) - 1 and not table["cases"]
            self.has_sequence |= repeats
            self._add(at := label.at(t, f"{t}{':' * repeats}"), inner, table["default"])
            for value in dict.fromkeys(value for _, value in table["cases"]):
                after = " or ".join(self.history(h) for h, other in table["cases"] if other == value)
                self.notes.append(f"But {at.text} = {self._text(inner, value)} after {after}.")

    def _add_function(self, label: Label, kind: Function, value: Any) -> None:
        """The last index of a matrix runs along its cells, unless it is the action."""
        inner = kind.to
        if isinstance(inner, Function) and (inner.index == A or isinstance(inner.to, Function | Dist)):
            cells = [[self._text(inner.to, entry) for entry in row] for row in value]
            self._columns.append(((kind.index, inner.index), Column(label, cells)))
        else:
            self._columns.append(((kind.index,), Column(label, [[self._text(inner, x)] for x in value])))

    def _add_steps(self, label: Label | None, kernel: Kind, parts: Mapping[str, Any]) -> None:
        P, r = parts["P"], parts["r"]
        is_episodic = isinstance(kernel, Function) and kernel.is_sequence
        count = max(len(P), len(r))
        steps = [(P[: h + 1][-1], r[: h + 1][-1]) for h in range(count)] if is_episodic else [(P, r)]
        is_stationary = len(set(steps)) == 1
        for h, step in enumerate(steps[:1] if is_stationary else steps):
            self._add_model(Model(label, *step, None if is_stationary else h))

    def _add_model(self, model: Model) -> None:
        number, arrow = self.style.number, self.style.arrow
        cells = _at_pairs(lambda r, p: f"{number(r)} {arrow} {self._text(Dist((S,)), p)}", model.r, model.P)
        self.models.append(model)
        word = self.payoff if model.step is None else f"step {model.step}: {self.payoff}"
        self._columns.append((PAIR, Column(model.label, cells, f"{word} {arrow} next state", word)))

    def _add_noise(self, noise: Mapping[str, Any]) -> None:
        laws = _at_pairs(_law, noise["values"], noise["probs"])
        if any(len(law) > 1 for row in laws for law in row):
            self._columns.append((PAIR, Column(None, _at_pairs(self.chances, laws), "reward paid", "paid")))

    def _rows(self, seen: Sequence[Sequence[Fraction]], paid: Sequence[Fraction]) -> str:
        """The frequency of each reward and next state at one pair."""
        number, arrow = self.style.number, self.style.arrow
        rows = [
            f"{number(frequency)} of (reward {number(reward)} {arrow} {self.element(S, t)})"
            for reward, frequencies in zip(paid, seen, strict=True)
            for t, frequency in enumerate(frequencies)
            if frequency
        ]
        return ", ".join(rows) or "no rows"

    def _text(self, kind: Kind, value: Any) -> str:
        match kind:
            case Function(_, to):
                return f"[{', '.join(self._text(to, entry) for entry in value)}]"
            case Dist(over):
                masses = self._masses(over, value)
                points = ((f"({', '.join(at)})" if len(at) > 1 else at[0], p) for at, p in masses if p)
                return " + ".join(at if p == 1 else f"{self.style.number(p)} {at}" for at, p in points)
            case Subset(of):
                return "{" + ", ".join(self.element(of, i) for i in value) + "}"
            case Set(of):
                names = self._elements(of)
                return "{" + ", ".join(names if value <= _SPELLED_OUT else [names[0], "...", names[-1]]) + "}"
            case Element(of):
                return self.element(of, value)
            case Bool():
                return str(value).lower()
        return self.style.number(value)

    def _masses(self, over: Sequence[Sort], table: Any) -> list[tuple[tuple[str, ...], Fraction]]:
        if not over:
            return [((), table)]
        rows = zip(self._elements(over[0]), table, strict=True)
        return [((name, *rest), p) for name, row in rows for rest, p in self._masses(over[1:], row)]


def title(sort: Sort) -> str:
    """What to call an element of a set, or an index."""
    return {S: "state", A: "action", REAL: "index"}.get(sort, sort.name.rstrip("'"))


def _only_lists(kind: Function) -> bool:
    """Whether its values are better shown apart, each as if it were a variable."""
    rest, end = indices_and_end(kind.to)
    is_whole = isinstance(end, Record) or end == discounted.DATASET
    is_of_states = kind.index != S and rest[:1] == (S,)
    return is_whole or is_of_states or is_private(kind.index) or REAL in (kind.index, *rest)


def _letters(sets: Sequence[Sort]) -> dict[Sort, str]:
    """The elements of X are x0, x1, ..., where no other set's could be taken for them."""
    letters: dict[Sort, str] = {}
    for sort in sorted(sets, key=lambda sort: sort not in PAIR):
        letter = sort.name.rstrip("'").lower()
        letter += "_" * letter[-1].isdigit()
        while letter in letters.values():
            letter += "_"
        letters[sort] = letter
    return letters


def _at_pairs(f: Callable[..., Any], *tables: Any) -> list[list[Any]]:
    return [list(map(f, *rows)) for rows in zip(*tables, strict=True)]


def _law(values: Sequence[Fraction], probs: Sequence[Fraction]) -> Law:
    law: dict[Fraction, Fraction] = {}
    for value, p in sorted(zip(values, probs, strict=True)):
        if p:
            law[value] = law.get(value, Fraction()) + p
    return list(law.items())
