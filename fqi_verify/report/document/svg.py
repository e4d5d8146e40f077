"""The figures of the HTML report. The page's style sheet colours them."""

from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from fqi_verify.courses.plots import Plot
from fqi_verify.files import printable
from fqi_verify.report.document.diagram import LINE_HEIGHT, RADIUS, Diagram, arrowhead, draw
from fqi_verify.report.document.graph import NODE_HEIGHT, NODE_WIDTH, Graph, lay_out
from fqi_verify.report.document.plot import picture

SIGNS = {
    "proved": "✓",
    "proved-if": "⇐",
    "refuted": "✗",
    "not-refuted": "?",
    "vacuous": "∅",
    "ill-defined": "!",
    "partly": "½",
    "open": "?",
    "corrected": "↺",
    "unstated": "–",
}


def svg(content: Diagram | Graph | Plot) -> Markup:
    if isinstance(content, Plot):
        root = picture(content)
        root.attrib.update({"role": "img", "aria-label": content.title})
    else:
        root = _diagram(content) if isinstance(content, Diagram) else _graph(content)
    return Markup(printable(tostring(root, encoding="unicode", short_empty_elements=False)))


def _diagram(diagram: Diagram) -> Element:
    drawing = draw(diagram)
    corner, size = drawing.bounds()
    root = Element("svg", viewBox=_points(corner, size), width=f"{1.15 * size.real:.0f}", role="img")
    root.set("aria-label", "The counterexample as a diagram. The table beside it has the same numbers.")
    for curve in drawing.curves:
        pieces = "".join(f"Q{_points(control, end)}" for _, control, end in curve)
        _add(root, "path", "arrow", d=f"M{_points(curve[0][0])}{pieces}")
        _add(root, "polygon", "head", points=_points(*arrowhead(curve)))
    for circle in drawing.circles:
        _add(root, "circle", "state", cx=circle.centre.real, cy=circle.centre.imag, r=RADIUS)
        _write(root, "name", circle.centre, circle.lines)
    for label in drawing.labels:
        _box(root, "label", label.centre, label.size)
        _write(root, "", label.centre, label.lines)
    return root


def _graph(graph: Graph) -> Element:
    layout = lay_out(graph)
    size = complex(layout.width, layout.height) + (16 + 16j)
    root = Element("svg", viewBox=_points(-8 - 8j, size), width=f"{size.real:.0f}", role="group")
    root.attrib.update({"aria-label": "Which results rest on which", "style": f"--width:{size.real:.0f}px"})
    exposed = graph.downstream_of_errors()
    half = NODE_HEIGHT / 2 * 1j
    for (used, user), route in sorted(layout.routes.items(), key=lambda item: item[0][0] in exposed):
        stops = [complex(*point) for point in route]
        # Arrows arrive apart, each on the side that it comes from.
        stops[-1] += max(-0.4 * NODE_WIDTH, min(0.4 * NODE_WIDTH, (stops[-2] - stops[-1]).real / 6)) - 6j
        path = f"M{_points(stops[0] + half)}"
        for upper, lower in pairwise(stops):
            path += (
                f"L{_points(upper + half)}C{_points(upper + half + 20j, lower - half - 20j, lower - half)}"
            )
        tip = stops[-1] - half + 6j
        arrow = _add(root, "g", "edge exposed" if used in exposed else "edge")
        arrow.attrib.update({"data-from": used, "data-to": user})
        _add(arrow, "path", "arrow", d=path)
        _add(arrow, "polygon", "head", points=_points(tip - 3.5 - 7j, tip, tip + 3.5 - 7j))
    for node in graph.nodes:
        centre = complex(*layout.centres[node.anchor])
        role = f"node {node.verdict}" + " exposed" * (node.anchor in exposed)
        link = _add(root, "a", role, href=f"#{node.anchor}")
        SubElement(link, "title").text = f"{node.label}: {node.verdict}"
        _box(link, "", centre, complex(NODE_WIDTH, NODE_HEIGHT))
        _write(link, "", centre, tuple(node.lines))
        corner = centre - complex(NODE_WIDTH - 4, NODE_HEIGHT - 4) / 2
        _add(link, "circle", "", cx=corner.real, cy=corner.imag, r=7.5)
        _write(link, "sign", corner, (SIGNS[node.verdict],))
    return root


def _add(parent: Element, tag: str, role: str, **attributes: str | float) -> Element:
    texts = {key: x if isinstance(x, str) else _number(x) for key, x in attributes.items()}
    return SubElement(parent, tag, {"class": role} | texts if role else texts)


def _box(parent: Element, role: str, centre: complex, size: complex) -> None:
    corner = centre - size / 2
    _add(parent, "rect", role, x=corner.real, y=corner.imag, width=size.real, height=size.imag, rx=6)


def _write(parent: Element, role: str, centre: complex, lines: tuple[str, ...]) -> None:
    for i, line in enumerate(lines):
        y = centre.imag + LINE_HEIGHT * (i - (len(lines) - 1) / 2)
        _add(parent, "text", role, x=centre.real, y=y).text = line


def _points(*points: complex) -> str:
    return " ".join(f"{_number(point.real)} {_number(point.imag)}" for point in points)


def _number(x: float) -> str:
    return f"{round(x, 1) + 0.0:g}"
