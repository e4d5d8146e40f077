"""A plot as an SVG picture that takes its colours from the page."""

import io
import math
import re
from xml.etree import ElementTree

from fqi_verify.courses.plots import Plot
from fqi_verify.report.document.numbers import power_of_ten

_INK, _GRID = "#010101", "#020202"
_PALETTE = ("#030303", "#040404", "#050505", "#060606", "#070707")
# matplotlib takes no CSS variable as a colour, so each of these stands in for one.
_VARIABLES = {_INK: "ink", _GRID: "rule"} | {colour: f"series-{i}" for i, colour in enumerate(_PALETTE)}
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": _GRID,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], _INK),
}


def picture(plot: Plot) -> ElementTree.Element:
    """An <svg> element. It depends on no setting of the user's, no clock and no random name."""
    from matplotlib import style, ticker
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE | {"svg.hashsalt": plot.name}]):
        figure = Figure(figsize=(4, 2.9 + 0.2 * len(plot.series)), layout="constrained")
        axes = figure.subplots()
        for series, colour in zip(plot.series, _PALETTE, strict=False):
            values = [float("nan") if y is None or (plot.log_y and y <= 0) else y for y in series.values]
            axes.plot(plot.x, values, series.style, color=colour, label=series.label, markersize=3.5)
        axes.set(xlabel=plot.x_label, xscale="log" if plot.log_x else "linear")
        axes.set(ylabel=plot.y_label, yscale="log" if plot.log_y else "linear")
        for axis, log in ((axes.xaxis, plot.log_x), (axes.yaxis, plot.log_y)):
            if log:
                axis.set_major_formatter(lambda value, _: power_of_ten(round(math.log10(value))))
                axis.set_major_locator(ticker.LogLocator(numticks=6))
                axis.set_minor_locator(ticker.NullLocator())
            else:
                axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        figure.legend(loc="outside lower left")
        saved = io.StringIO()
        figure.savefig(saved, format="svg", transparent=True)
    return _for_a_page(ElementTree.fromstring(saved.getvalue()))


def _for_a_page(svg: ElementTree.Element) -> ElementTree.Element:
    """Drop what only a file needs, and the names that would clash between two plots."""
    for element in svg.iter():
        element.tag = element.tag.partition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        if rules := element.get("style"):
            rules = re.sub("|".join(_VARIABLES), lambda match: f"var(--{_VARIABLES[match[0]]})", rules)
            element.set("style", re.sub(r"font-family:[^;]*;?", "", rules))
    for parent in svg.iter():
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
    svg.attrib = {"viewBox": svg.attrib["viewBox"]}
    return svg
