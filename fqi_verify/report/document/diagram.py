"""A small Markov chain or MDP as circles and labelled arrows, in coordinates that any format can draw.

The circles stand on a ring. Each label sits on its arrow, and the ring grows until no label covers another.
Points are complex numbers, in pixels, with the imaginary axis pointing down.
"""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from math import pi, sin

RADIUS = 20
LINE_HEIGHT = 16
_LETTER_WIDTH = 6.9
_LOOP_LENGTH = 30

Bezier = tuple[complex, complex, complex]  # quadratic, since LaTeX draws no other without a package


@dataclass(frozen=True)
class Arrow:
    source: int | None  # None for the start
    target: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Diagram:
    nodes: tuple[str, ...]
    arrows: tuple[Arrow, ...]


@dataclass(frozen=True)
class Box:
    centre: complex
    size: complex
    lines: tuple[str, ...] = ()

    def overlaps(self, other: "Box") -> bool:
        apart, reach = self.centre - other.centre, (self.size + other.size) / 2
        return abs(apart.real) < reach.real and abs(apart.imag) < reach.imag


@dataclass(frozen=True)
class Drawing:
    circles: Sequence[Box]
    curves: Sequence[Sequence[Bezier]]
    labels: Sequence[Box]
    collisions: int

    def bounds(self) -> tuple[complex, complex]:
        """The top left corner, and the size."""
        points = [
            box.centre + side * box.size / 2 for box in (*self.circles, *self.labels) for side in (-1, 1)
        ]
        points += [_along(piece, t / 4) for curve in self.curves for piece in curve for t in range(5)]
        xs, ys = [p.real for p in points], [p.imag for p in points]
        corner = complex(min(xs), min(ys)) - (4 + 4j)
        return corner, complex(max(xs), max(ys)) + (4 + 4j) - corner


def arrowhead(curve: Sequence[Bezier]) -> tuple[complex, complex, complex]:
    """One barb, the tip, the other barb."""
    _, control, tip = curve[-1]
    back = 9 * _unit(control - tip)
    return tip + back * cmath.rect(1, 0.4), tip, tip + back * cmath.rect(1, -0.4)


def draw(diagram: Diagram) -> Drawing:
    drawings = []
    for spacing in range(160, 460, 30):
        drawings.append(_drawn(diagram, spacing))
        if not drawings[-1].collisions:
            break
    return min(drawings, key=lambda drawing: drawing.collisions)


def _drawn(diagram: Diagram, spacing: float) -> Drawing:
    count = len(diagram.nodes)
    ring = spacing / (2 * sin(pi / count)) if count > 1 else 0
    first = pi if count <= 2 else -pi / 2 - pi / count
    at = [cmath.rect(ring, first + 2 * pi * i / count) for i in range(count)]
    circles = [Box(p, 2 * RADIUS * (1 + 1j), (name,)) for p, name in zip(at, diagram.nodes, strict=True)]
    pairs = {(arrow.source, arrow.target) for arrow in diagram.arrows}
    curves, places = [], []
    for arrow in diagram.arrows:
        end = at[arrow.target]
        size = complex(
            _LETTER_WIDTH * max(map(len, arrow.lines), default=0) + 8, LINE_HEIGHT * len(arrow.lines)
        )
        outward = _unit(end) if count > 4 else 1j if end.imag > 1 else -1j
        if arrow.source is None:
            side = (1 if end.real > 1 else -1) if count <= 4 else outward * cmath.rect(1, -1.2)
            curve = [(end + side * (RADIUS + 20), end + side * (RADIUS + 10), end + side * RADIUS)]
            centres = [_beyond(curve[0][0], side, size)]
        elif arrow.source == arrow.target:
            curve = _loop(end, outward)
            centres = [_beyond(end + outward * (RADIUS + _LOOP_LENGTH + 2), outward, size)]
        else:
            curve = [_arc(at[arrow.source], end, size, (arrow.target, arrow.source) in pairs)]
            centres = [_along(curve[0], t) for t in (0.5, 0.42, 0.58, 0.34, 0.66, 0.26)]
        curves.append(curve)
        places.append([Box(centre, size, arrow.lines) for centre in centres])
    labels, collisions = _labelled(circles, curves, places)
    return Drawing(circles, curves, labels, collisions)


def _labelled(
    circles: Sequence[Box], curves: Sequence[Sequence[Bezier]], places: Sequence[Sequence[Box]]
) -> tuple[list[Box], int]:
    """For each curve, the place where its label hides least. Hiding a label counts far more than a curve."""
    dots = [[Box(_along(piece, t / 12), 4 + 4j) for piece in curve for t in range(13)] for curve in curves]
    solid = [*circles, *(Box(curve[-1][2], 30 + 30j) for curve in curves if len(curve) == 1)]
    labels: list[Box] = []
    total = 0
    for own, boxes in zip(dots, places, strict=True):
        costs = [
            10 * sum(map(box.overlaps, (*solid, *labels)))
            + sum(any(map(box.overlaps, other)) for other in dots if other is not own)
            for box in boxes
        ]
        labels.append(boxes[costs.index(min(costs))])
        total += min(costs)
    return labels, total


def _arc(start: complex, end: complex, label: complex, two_way: bool) -> Bezier:
    """A straight arrow, or one of two that bow apart far enough for their labels."""
    left = -1j * _unit(end - start)
    bow = abs(left.real) * label.real + abs(left.imag) * label.imag + 22 if two_way else 0
    control = (start + end) / 2 + bow * left
    return start + RADIUS * _unit(control - start), control, end + RADIUS * _unit(control - end)


def _loop(centre: complex, outward: complex) -> list[Bezier]:
    def at(out: float, across: float) -> complex:
        return centre + outward * complex(out, across)

    foot, top = cmath.rect(RADIUS, 0.5), RADIUS + _LOOP_LENGTH
    return [
        (at(foot.real, -foot.imag), at(top, -24), at(top, 0)),
        (at(top, 0), at(top, 24), at(foot.real, foot.imag)),
    ]


def _beyond(point: complex, direction: complex, size: complex) -> complex:
    """The centre of a box that lies just past `point`."""
    return point + direction * (abs(direction.real) * size.real + abs(direction.imag) * size.imag) / 2


def _along(piece: Bezier, t: float) -> complex:
    return (1 - t) ** 2 * piece[0] + 2 * t * (1 - t) * piece[1] + t**2 * piece[2]


def _unit(z: complex) -> complex:
    return z / abs(z)
