"""A witness in a few lines: its numbers, then one row for each state and action."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fqi_verify.search import Witness

WIDTH = 96
MAX_ROWS = 40
MAX_DIGITS = 20


def number(value: Fraction | float, *, exact: bool = True, digits: int = 6) -> str:
    """A fraction if it is exact and short, and else rounded, after a tilde."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if exact and max(abs(value.numerator), value.denominator) < 10**MAX_DIGITS:
        return str(value)
    return f"~{Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator)):g}"


def witness_lines(witness: Witness) -> list[str]:
    slide = _Slide(witness.states, witness.actions)
    values = witness.values
    if "P" in values and witness.kinds["P"] == "Kernel":
        slide.add("", "MDP", {"P": values["P"], "r": values["r"]})
    for name, value in values.items():
        kind = witness.kinds.get(name, "")
        if name == "d0" and slide.has_mdp:
            slide.scalars.append(f"start in {_mixture(value, 's')}")
        else:
            slide.add(name, kind, value)
    table, sizes = list(slide.table()), dict(witness.extras)
    if witness.actions > 1 and not any(f" a{witness.actions - 1} " in f"{row} " for row in table):
        sizes["|A|"] = witness.actions  # No row shows that there are so many.
    slide.scalars += [f"{key} = {size}" for key, size in sizes.items()]
    lines = [*packed(slide.scalars), *table, *slide.notes]
    if len(lines) > MAX_ROWS:
        return [*lines[: MAX_ROWS - 1], "... (the JSON form has the whole witness)"]
    return lines


@dataclass
class _Slide:
    """`by_pair` and `by_state` are columns of the table, as text for each [s][a] and each [s]."""

    states: int
    actions: int
    has_mdp: bool = False
    paid: Any = ()  # the reward of each outcome at each pair, which comes before any Dataset
    scalars: list[str] = field(default_factory=list)
    by_pair: list[list[list[str]]] = field(default_factory=list)
    by_state: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, kind: str, value: Any) -> None:
        match kind:
            case _ if kind.startswith("Seq["):
                for i, element in enumerate(value):
                    # The last element repeats for ever, which Python's slices can say.
                    self.add(f"{name}[{i}{':' * (i == len(value) - 1)}]", kind[4:-1], element)
            case "FunctionClass":
                for k, member in enumerate(value):
                    self.add(f"{name}[{k}]", "QFunction", member)
            case "Real" | "Nat" | "Discount" | "RewardBound":
                self.scalars.append(f"{name} = {number(Fraction(value))}")
            case "State" | "Action":
                self.scalars.append(f"{name} = {kind[0].lower()}{value}")
            case "VFunction" | "StateDist":
                self.by_state.append([f"{name} = {number(x)}" for x in value])
            case "Policy":
                self.by_state.append([f"{name} = {_mixture(row, 'a')}" for row in value])
            case "QFunction" | "PairDist":
                self.by_pair.append([[f"{name} = {number(x)}" for x in row] for row in value])
            case "MDP":
                self.has_mdp = True
                start = f"{name}: reward" if name else "reward"
                self._add_pairs(
                    value["r"], value["P"], lambda r, p: f"{start} {number(r)} -> {_mixture(p, 's')}"
                )
            case "Noise":
                self.paid = value["values"]
                if any(len(_law(*both)) > 1 for both in _at_pairs(value["values"], value["probs"])):
                    self._add_pairs(value["values"], value["probs"], lambda x, p: f"paid {_chances(x, p)}")
            case "RandomVariable":
                self.notes.append(f"{name} is {_chances(value['values'], value['probs'])}")
            case "Dataset":
                self._add_pairs(value, self.paid, lambda seen, paid: f"{name}: {_rows(seen, paid)}")

    def _add_pairs(self, first: Any, second: Any, text: Any) -> None:
        cells = [text(*both) for both in _at_pairs(first, second)]
        self.by_pair.append([cells[s * self.actions : (s + 1) * self.actions] for s in range(self.states)])

    def table(self) -> Iterator[str]:
        """The columns in as many blocks as their width needs."""
        columns = [*self.by_pair, *([[cell] for cell in column] for column in self.by_state)]
        block: list[list[list[str]]] = []
        for column in columns:
            if block and sum(_width(other) + 3 for other in [*block, column]) > WIDTH - 8:
                yield from self._block(block)
                yield ""
                block = []
            block.append(column)
        if block:
            yield from self._block(block)

    def _block(self, columns: list[list[list[str]]]) -> Iterator[str]:
        """A state whose actions are all alike takes one row."""
        rows = []
        for s in range(self.states):
            alike = all(len(set(column[s])) == 1 for column in columns)
            for a in range(1 if alike else self.actions):
                cells = [column[s][a] if a < len(column[s]) else "" for column in columns]
                rows.append(["" if a else f"s{s}", "" if alike else f"a{a}", *cells])
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        for row in rows:
            state, action, *cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            yield "  ".join(filter(None, [state, action, "   ".join(cells)])).rstrip()


def _width(column: list[list[str]]) -> int:
    return max(len(cell) for row in column for cell in row)


def _at_pairs(first: Any, second: Any) -> Iterator[tuple[Any, Any]]:
    for one, other in zip(first, second, strict=True):
        yield from zip(one, other, strict=True)


def _mixture(masses: Sequence[Fraction], letter: str) -> str:
    """A distribution as "s0", or as "1/4 s0 + 3/4 s2"."""
    return " + ".join(
        f"{letter}{i}" if p == 1 else f"{number(p)} {letter}{i}" for i, p in enumerate(masses) if p
    )


def _law(values: Sequence[Fraction], probs: Sequence[Fraction]) -> dict[Fraction, Fraction]:
    law: dict[Fraction, Fraction] = {}
    for value, p in sorted(zip(values, probs, strict=True)):
        if p:
            law[value] = law.get(value, Fraction()) + p
    return law


def _chances(values: Sequence[Fraction], probs: Sequence[Fraction]) -> str:
    law = _law(values, probs)
    if len(law) == 1:
        return f"always {number(next(iter(law)))}"
    return ", ".join(f"{number(value)} with probability {number(p)}" for value, p in law.items())


def _rows(seen: Sequence[Sequence[Fraction]], paid: Sequence[Fraction]) -> str:
    """The frequency of each reward and next state at one pair."""
    rows = [
        f"{number(frequency)} of (reward {number(reward)} -> s{t})"
        for reward, frequencies in zip(paid, seen, strict=True)
        for t, frequency in enumerate(frequencies)
        if frequency
    ]
    return ", ".join(rows) or "no rows"


def packed(parts: Sequence[str], comma: str = ",") -> Iterator[str]:
    """The parts one after another, in lines that never split one."""
    line = ""
    for part in filter(None, parts):
        if line and len(line) + len(part) + 2 > WIDTH:
            yield line + comma
            line = ""
        line += f"{comma} {part}" if line else part
    if line:
        yield line
