"""The sets of the prelude, and what it says of the functions on them."""

from collections.abc import Mapping
from typing import Any

from fqi_verify.kernel import Sort, finite
from fqi_verify.language.prelude import entries

ALL_SETS: Mapping[str, Sort] = {name: finite(name) for name in entries("set")}
SETS: Mapping[str, Sort] = {name: X for name, X in ALL_SETS.items() if entries("set")[name]}  # a claim's


def axes_of(text: str) -> tuple[Sort, ...]:
    return tuple(ALL_SETS[name] for name in text.split(", "))


USUAL = axes_of(entries("lambda")["over"])  # what a lambda runs over, if nothing else says

_SHAPES: Mapping[tuple[Sort, ...], Mapping[str, Any]] = {
    axes_of(text): entry for text, entry in entries("shape").items()
}


def about(axes: tuple[Sort, ...]) -> Mapping[str, Any]:
    return _SHAPES.get(axes, {})


def shape(axes: tuple[Sort, ...]) -> str:
    """What a real function on these axes is called."""
    usual = f"a function on {', '.join(map(str, axes))}" if axes else "a number"
    return str(about(axes).get("noun", usual))


def element(X: Sort) -> str:
    return str(entries("set").get(X.name, {}).get("element", f"an element of {X}"))


def extends(axes: tuple[Sort, ...], wider: tuple[Sort, ...]) -> bool:
    """A function extends over later indices, unless the prelude finds that ambiguous."""
    refused = about(wider).get("not_from")
    return wider[: len(axes)] == axes and not (refused and axes == axes_of(refused))
