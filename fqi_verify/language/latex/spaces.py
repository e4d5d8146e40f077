"""A sort as the set of its values."""

from collections.abc import Mapping, Sequence

from fqi_verify.kernel import REAL, Sort
from fqi_verify.language.kinds import Bool, Dist, Element, Function, Kind, Number, Subset
from fqi_verify.language.latex.names import spelt_out
from fqi_verify.language.shapes import USUAL

_NUMBERS = {Number.NATURAL: r"\mathbb{N}", Number.INTEGER: r"\mathbb{Z}"}


def space(kind: Kind, symbols: Mapping[str, str]) -> str:
    """`symbols` has those of the claim's own sets. A record or a `Set` has a noun, and no space."""

    def named(sort: Sort) -> str:
        if sort == REAL:
            return _NUMBERS[Number.NATURAL]
        name = sort.name.rstrip("'")
        return rf"\mathcal{{{name}}}" if sort in USUAL else symbols.get(name) or spelt_out(name)

    def product(sorts: Sequence[Sort]) -> str:
        return r" \times ".join(map(named, sorts))

    indices: list[Sort] = []
    while isinstance(kind, Function):
        indices.append(kind.index)
        kind = kind.to
    match kind:
        case Element(of):
            base = named(of)
        case Dist(over):
            base = rf"\Delta\left({product(over)}\right)"
        case Subset(of):
            base = rf"\mathcal{{P}}\left({named(of)}\right)"
        case Bool():
            base = r"\left\{\mathrm{false}, \mathrm{true}\right\}"
        case _:
            base = _NUMBERS.get(kind, r"\mathbb{R}") if isinstance(kind, Number) else ""
    return f"{base}^{{{product(indices)}}}" if indices else base
