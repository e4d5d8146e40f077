"""A witness as a diagram and as tables of exact numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

from fqi_verify.language.latex import Notation
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.diagram import Arrow, Diagram
from fqi_verify.report.document.numbers import decimal, exact, indexed
from fqi_verify.search import Witness

MAX_DRAWN_STATES, MAX_DRAWN_ARROWS = 12, 40
MAX_ROWS, MAX_COLUMNS = 60, 36
_WIDTH = 52  # characters

_RELATIONS = {"<=": "≤", "<": "<", "==": "=", "!=": "≠"}
_BY_STATE = ("VFunction", "StateDist")
_BY_PAIR = ("QFunction", "PairDist", "Policy", "Reward")

# A heading, and the text for each [s][a]. A function of the state has one entry for each s.
_Column = tuple[b.Text, list[list[str]]]


@dataclass(frozen=True)
class _Part:
    """A variable of the witness, or one member of a sequence or a class."""

    name: str
    latex: str
    kind: str
    value: Any

    @property
    def symbol(self) -> b.Math:
        return b.Math(self.latex, source=self.name)


def failure(witness: Witness) -> list[b.Text]:
    """What is wrong with a formula at the witness, as a predicate: "would need 3 ≤ 2"."""
    sides = witness.sides
    if sides is None:
        return ["is false" if witness.verdict == "refuted" else "has no value"]
    relation = _RELATIONS[sides.relation]
    rounded = f"{decimal(sides.left, sides.right)} {relation} {decimal(sides.right, sides.left)}"
    stated = f"{exact(sides.left)} {relation} {exact(sides.right)}"
    stated = stated if sides.exact and len(stated) <= _WIDTH else rounded
    is_obscure = stated.count("/") == 2 and max(sides.left.denominator, sides.right.denominator) > 20
    where = ", ".join(indexed(x[0], i) if x in ("state", "action") else f"{x} {i}" for x, i in sides.point)
    return [
        "would need ",
        b.Strong(stated.replace("≈", "")),
        " (rounded)" * ("≈" in stated),
        f" (about {rounded.replace('≈', '')})" * is_obscure,
        f" at {where}" * bool(where),
    ]


def counterexample(witness: Witness, notation: Notation, subject: str = "the conclusion") -> list[b.Block]:
    parts = [part for name in witness.values for part in _parts(witness, name, notation)]
    scalars: list[b.Text] = [[part.symbol, f" = {text}"] for part in parts if (text := _scalar(part))]
    opening = ["With ", b.joined(scalars), ","] if scalars else ["Here"]
    sentence = b.Paragraph([opening, f" the hypotheses hold, but {subject} ", failure(witness), "."])
    drawings = [b.Panel("", [figure]) for figure in _figures(witness, parts)]
    tables = [*_tables(witness, parts), *_laws(parts)]
    if any(part.name.endswith(":]") for part in parts):
        tables.append(b.Paragraph("The last member shown of a sequence repeats for ever.", "note"))
    panels = [*drawings, b.Panel("", tables)] if tables else drawings
    return [sentence, b.Panels(panels)] if panels else [sentence]


def _parts(witness: Witness, name: str, notation: Notation) -> Iterator[_Part]:
    def members(label: str, indices: tuple[int, ...], kind: str, value: Any) -> Iterator[_Part]:
        if kind.startswith("Seq[") or kind == "FunctionClass":
            for i, member in enumerate(value):
                repeats = kind != "FunctionClass" and i == len(value) - 1
                inner = "QFunction" if kind == "FunctionClass" else kind[4:-1]
                yield from members(f"{label}[{i}{':' * repeats}]", (*indices, i), inner, member)
        else:
            symbol = notation.symbol(name)
            base = f"{{{symbol}}}" if "_" in symbol else symbol
            yield _Part(
                label, f"{base}_{{{','.join(map(str, indices))}}}" if indices else symbol, kind, value
            )

    return members(name, (), witness.kinds.get(name, ""), witness.values[name])


def _scalar(part: _Part) -> str:
    if part.kind in ("State", "Action"):
        return indexed(part.kind[0].lower(), part.value)
    return exact(part.value) if part.kind in ("Real", "Nat", "Discount", "RewardBound") else ""


def _figures(witness: Witness, parts: Sequence[_Part]) -> Iterator[b.Figure]:
    values = witness.values
    others = [part for part in parts if part.kind == "MDP"]
    for part in parts:
        diagram: Diagram | None = None
        caption: b.Text = part.symbol
        if part.kind == "Kernel":
            diagram, caption = _mdp(part.value, values["r"], values["d0"]), "The MDP" * bool(others)
        elif part.kind == "MDP":
            diagram, caption = _mdp(part.value["P"], part.value["r"], values["d0"]), ["The MDP ", part.symbol]
        elif part.kind == "RandomVariable":
            diagram, caption = (
                _draw(_law(part.value["values"], part.value["probs"])),
                ["One draw of ", part.symbol],
            )
        if diagram and len(diagram.nodes) <= MAX_DRAWN_STATES and len(diagram.arrows) <= MAX_DRAWN_ARROWS:
            yield b.Figure(diagram, caption)


def _mdp(P: Any, r: Any, d0: Sequence[Fraction]) -> Diagram:
    """One arrow for each pair of states, with a line for each action that can take it."""
    arrows = [Arrow(None, s, ("start",) if p == 1 else ("start", exact(p))) for s, p in enumerate(d0) if p]
    for s, t in product(range(len(P)), repeat=2):
        actions = list(zip(P[s], r[s], strict=True))
        alike = all(action == actions[0] for action in actions)
        lines = tuple(
            f"{indexed('a', a)}: " * (not alike)
            + f"r = {exact(reward)}"
            + f", p = {exact(row[t])}" * (row[t] != 1)
            for a, (row, reward) in enumerate(actions[:1] if alike else actions)
            if row[t]
        )
        arrows += [Arrow(s, t, lines)] if lines else []
    return Diagram(tuple(indexed("s", s) for s in range(len(P))), tuple(arrows))


def _draw(law: Sequence[tuple[Fraction, Fraction]]) -> Diagram:
    """A fork with one arrow for each value. The values stand in the circles, if they fit."""
    values = [exact(x) for x, _ in law]
    fits = max(map(len, values)) <= 4
    arrows = [
        Arrow(0, i, (f"p = {exact(p)}", *[f"value {exact(x)}"] * (not fits)))
        for i, (x, p) in enumerate(law, 1)
    ]
    return Diagram(("", *(values if fits else [""] * len(law))), (Arrow(None, 0, ("draw",)), *arrows))


def _columns(part: _Part) -> Iterator[_Column]:
    def cells(text: Any, *tables: Any) -> list[list[str]]:
        return [list(map(text, *rows)) for rows in zip(*tables, strict=True)]

    if part.kind in _BY_STATE:
        yield part.symbol, [[exact(x)] for x in part.value]
    elif part.kind in _BY_PAIR:
        yield part.symbol, cells(exact, part.value)
    elif part.kind == "Kernel":
        yield "next state", cells(_next_states, part.value)
    elif part.kind == "MDP":
        yield ["next state in ", part.symbol], cells(_next_states, part.value["P"])
        yield ["reward in ", part.symbol], cells(exact, part.value["r"])
    elif part.kind == "Noise":
        laws = cells(
            lambda x, p: _mixed([(exact(x), p) for x, p in _law(x, p)]),
            part.value["values"],
            part.value["probs"],
        )
        if any("(" in law for row in laws for law in row):
            yield "reward paid", laws
    elif part.kind == "Dataset":
        yield ["rows of ", part.symbol], cells(_rows, part.value)


def _tables(witness: Witness, parts: Sequence[_Part]) -> Iterator[b.Block]:
    columns = [column for part in parts for column in _columns(part)]
    actions = max((len(cells[0]) for _, cells in columns), default=0)
    pairs = list(product(range(witness.states), range(actions)))
    for shown in _in_tables(columns[:MAX_COLUMNS]):
        rows = [
            [
                "" if a else indexed("s", s),
                *[indexed("a", a)] * (actions > 1),
                *(cells[s][a] if a < len(cells[s]) else "" for _, cells in shown),
            ]
            for s, a in pairs[:MAX_ROWS]
        ]
        yield b.Table(["state", *["action"] * (actions > 1), *(heading for heading, _ in shown)], rows)
    if len(pairs) > MAX_ROWS or len(columns) > MAX_COLUMNS:
        yield b.Paragraph("This is a part of the witness. The JSON report has all of it.", "note")


def _in_tables(columns: Sequence[_Column]) -> list[list[_Column]]:
    tables: list[list[_Column]] = []
    room = 0
    for heading, cells in columns:
        width = 3 + max(len(cell) for row in cells for cell in row)
        if width > room:
            tables.append([])
            room = _WIDTH
        tables[-1].append((heading, cells))
        room -= width
    return tables


def _laws(parts: Sequence[_Part]) -> Iterator[b.Block]:
    for part in parts:
        if part.kind == "RandomVariable":
            law = _law(part.value["values"], part.value["probs"])
            yield b.Table([part.symbol, "probability"], [[exact(x), exact(p)] for x, p in law])


def _law(values: Sequence[Fraction], probs: Sequence[Fraction]) -> list[tuple[Fraction, Fraction]]:
    outcomes = list(zip(values, probs, strict=True))
    masses = [(x, sum((p for y, p in outcomes if y == x), Fraction())) for x in sorted(set(values))]
    return [(x, p) for x, p in masses if p]


def _mixed(law: Sequence[tuple[str, Fraction]]) -> str:
    return ", ".join(outcome if p == 1 else f"{outcome} ({exact(p)})" for outcome, p in law if p)


def _next_states(row: Sequence[Fraction]) -> str:
    return _mixed([(indexed("s", t), p) for t, p in enumerate(row)])


def _rows(seen: Sequence[Sequence[Fraction]]) -> str:
    """The frequency of each reward outcome and next state at one pair."""
    paid = [f"outcome {u}, " * (len(seen) > 1) for u in range(len(seen))]
    return (
        _mixed([(paid[u] + indexed("s", t), p) for u, row in enumerate(seen) for t, p in enumerate(row)])
        or "none"
    )
