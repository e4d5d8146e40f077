"""A guarantee as a plot against the number of samples."""

from __future__ import annotations

import io
import math
import struct
import zlib
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from fqi_verify.auditing.guarantees import Guarantee
from fqi_verify.auditing.guarantees.description import NAMES
from fqi_verify.errors import InputError
from fqi_verify.files import printable, read_bytes, write_atomically
from fqi_verify.numerals import rounded
from fqi_verify.outputs import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# No date goes into a file, so the same guarantee gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}
_COLOURS = {"slow": "C2", "fast": "C0", "nonstationary": "C1"}
_PNG_END = 12  # bytes, of the chunk that must come last


def figure(found: Guarantee) -> Figure:
    """The bounds and the simulated losses. The axis of losses is linear near 0, so that a loss of 0 shows."""
    from matplotlib.figure import Figure

    points = sorted(found.points, key=lambda point: point.samples)
    drawing = Figure(figsize=(6.4, 4.8), layout="constrained")
    axes, ceiling = drawing.subplots(), float(rounded(found.hypotheses.largest_loss, 15))
    heights = [ceiling]

    def draw(curve: dict[int, float], style: str, **options: object) -> None:
        heights.extend(curve.values())
        axes.plot(list(map(float, curve)), list(curve.values()), style, **options)  # type: ignore[arg-type]

    for name in points[0].bounds if points else ():
        bounds = {point.samples: float(point.bounds[name].value) for point in points}
        draw(bounds, ".-", color=_COLOURS[name], label=f"{NAMES[name]} bound")
    for name, output, style in [("fast", "stationary", "o"), ("nonstationary", "nonstationary", "x")]:
        losses = {p.samples: getattr(p.simulated, output).quantile for p in points if p.simulated}
        label = f"simulated, {NAMES.get(output, output)}"
        draw(losses, style, color=_COLOURS[name], fillstyle="none", clip_on=False, label=label)
    if not 1e-200 < ceiling <= max(heights) < 1e200:
        raise InputError("the plot was not drawn, as its values lie outside 1e-200 to 1e200.")
    axes.axhline(ceiling, color="0.3", linestyle=":", label="largest possible loss")
    axes.set_xscale("log")
    axes.set_yscale(
        "symlog", linthresh=10.0 ** math.floor(math.log10(min(filter(None, heights)))), linscale=0.7
    )
    axes.set_ylim(0, 2 * max(heights))
    axes.grid(color="0.9")
    axes.set(xlabel="samples n", ylabel="loss J* − J(output)")
    level = f"with probability 1 − {float(found.request.delta):g}"
    axes.set_title(
        f"FQI on a {found.hypotheses.kind} class, {level}"
        + ": no bound applies" * (not found.hypotheses.hold)
    )
    drawing.legend(loc="outside lower center", ncols=2, frameon=False)
    return drawing


def plot_output(path: Path) -> Output:
    form = _format(path)

    def is_unedited(file: Path) -> bool:
        data, end = read_bytes(file), _PNG_END * (form == "png")
        cut = len(data) - end
        return data == _sealed(data[: cut - len(_sealed(b"", form))] + data[cut:], form)

    return Output(path, "the plot", is_unedited)


def save_plot(found: Guarantee, path: Path) -> None:
    from matplotlib import style

    form, saved = _format(path), io.BytesIO()
    with style.context(["default", {"svg.hashsalt": "guarantee"}]):
        figure(found).savefig(saved, format=form, dpi=150, metadata=_METADATA[form])
    write_atomically(path, _sealed(saved.getvalue(), form))


def _format(path: Path) -> str:
    if (form := path.suffix.lower()[1:]) not in _METADATA:
        raise InputError(f"{printable(path)}: the name of a plot must end in .svg, .png or .pdf.")
    return form


def _sealed(data: bytes, form: str) -> bytes:
    """With a checksum in a comment, by which a later run can tell that nobody has worked on the file."""
    note = b"fqi-verify checksum " + sha256(data).hexdigest()[:16].encode()
    if form != "png":
        return data + (b"<!-- %s -->\n" if form == "svg" else b"%% %s\n") % note
    chunk = b"tEXtComment\0" + note
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:-_PNG_END] + framed + data[-_PNG_END:]
