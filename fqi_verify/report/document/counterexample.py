"""A witness as a diagram and as tables of exact numbers."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import Any

from fqi_verify.language.latex import Notation
from fqi_verify.numerals import decimal, digits_apart
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.diagram import Arrow, Diagram
from fqi_verify.report.document.numbers import exact, indexed, printed
from fqi_verify.search import Witness
from fqi_verify.search.witness.layout import Column, Label, Law, Layout, Style, title

MAX_DRAWN_STATES, MAX_DRAWN_ARROWS = 12, 40
MAX_ROWS, MAX_TABLES, MAX_FIGURES = 60, 8, 6
_WIDTH = 52  # characters

_PRINT = Style(exact, indexed, "→")
_RELATIONS = {"<=": "≤", "<": "<", "==": "=", "!=": "≠"}


def failure(witness: Witness) -> list[b.Text]:
    """What is wrong with a formula at the witness, as a predicate: "would need 3 ≤ 2"."""
    sides = witness.sides
    if sides is None:
        return ["is false" if witness.verdict == "refuted" else "has no value"]
    between, digits = f" {_RELATIONS[sides.relation]} ", digits_apart(sides.left, sides.right)
    rounded = between.join(printed(decimal(x, digits)) for x in (sides.left, sides.right))
    stated = between.join(map(exact, (sides.left, sides.right)))
    is_exact = sides.exact and len(stated) <= _WIDTH and "≈" not in stated
    is_obscure = stated.count("/") == 2 and max(sides.left.denominator, sides.right.denominator) > 20
    layout, sets = witness.layout(_PRINT), {title(sort): sort for sort in witness.sizes}
    where = ", ".join(layout.element(sets[x], i) if x in sets else f"{x} {i}" for x, i in sides.point)
    return [
        "would need ",
        b.Strong(stated if is_exact else rounded),
        f" (about {rounded})" * is_obscure if is_exact else " (rounded)",
        f" at {where}" * bool(where),
    ]


def counterexample(witness: Witness, notation: Notation, subject: str = "the conclusion") -> list[b.Block]:
    layout = witness.layout(_PRINT)
    scalars: list[b.Text] = [
        [_symbol(label, notation), f" = {text}"] if label else f"a {text}" for label, text in layout.scalars
    ]
    scalars += layout.counts()
    opening = ["With ", b.joined(scalars), ","] if scalars else ["Here"]
    sentence = b.Paragraph([opening, f" the hypotheses hold, but {subject} ", failure(witness), "."])
    drawings = [b.Panel("", [figure]) for figure in _figures(layout, notation)]
    tables = list(_tables(layout, notation))
    if layout.has_sequence:
        tables.append(b.Paragraph("The last member shown of a sequence repeats for ever.", "note"))
    panels = [*drawings, b.Panel("", tables)] if tables else drawings
    return [sentence, b.Panels(panels)] if panels else [sentence]


def _symbol(label: Label, notation: Notation) -> b.Math:
    name = label.name.rstrip("'")  # the variable of a quantifier may have primes
    symbol = notation.symbol(name) + label.name.removeprefix(name)
    base = f"{{{symbol}}}" if "_" in symbol else symbol
    latex = f"{base}_{{{','.join(map(str, label.indices))}}}" if label.indices else symbol
    return b.Math(latex, source=label.text)


def _figures(layout: Layout, notation: Notation) -> Iterator[b.Figure]:
    figures: list[tuple[Diagram, b.Text]] = []
    has_others = len(layout.models) > 1
    for model in layout.models:
        name: b.Text = [" ", _symbol(model.label, notation)] if model.label else []
        caption: b.Text = ["The MDP", name, f" at step {model.step}" * (model.step is not None)]
        figures.append(
            (_mdp(model.P, model.r, () if model.step else layout.start), caption if has_others else "")
        )
    figures += [(_draw(law), ["One draw of ", _symbol(label, notation)]) for label, law in layout.laws]
    for diagram, text in figures[:MAX_FIGURES]:
        if len(diagram.nodes) <= MAX_DRAWN_STATES and len(diagram.arrows) <= MAX_DRAWN_ARROWS:
            yield b.Figure(diagram, text)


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


def _draw(law: Law) -> Diagram:
    """A fork with one arrow for each value. The values stand in the circles, if they fit."""
    values = [exact(x) for x, _ in law]
    fits = max(map(len, values)) <= 4
    arrows = [
        Arrow(0, i, (f"p = {exact(p)}", *[f"value {exact(x)}"] * (not fits)))
        for i, (x, p) in enumerate(law, 1)
    ]
    return Diagram(("", *(values if fits else [""] * len(law))), (Arrow(None, 0, ("draw",)), *arrows))


def _tables(layout: Layout, notation: Notation) -> Iterator[b.Block]:
    def width(column: Column) -> int:
        return 3 + max(len(cell) for row in column.cells for cell in row)

    def heading(column: Column) -> b.Text:
        if column.label is None:
            return column.heading
        return [f"{column.heading} in " * bool(column.heading), _symbol(column.label, notation)]

    tables = [part for table in layout.tables() for part in table.split(_WIDTH, width)]
    is_cut = len(tables) > MAX_TABLES
    for table in tables[:MAX_TABLES]:
        rows = list(islice(table.rows(), MAX_ROWS + 1))
        is_cut |= len(rows) > MAX_ROWS
        sets = 1 + any(row[1] for row in rows)
        shown = [[*[first, second or "any"][:sets], *cells] for first, second, *cells in rows[:MAX_ROWS]]
        yield b.Table([*table.titles[:sets], *map(heading, table.columns)], shown)
    if note := layout.omission() or "This is a part of the witness. The JSON form has all of it." * is_cut:
        yield b.Paragraph(note, "note")
    for label, law in layout.laws:
        yield b.Table([_symbol(label, notation), "probability"], [[exact(x), exact(p)] for x, p in law])
