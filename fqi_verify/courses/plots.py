"""Curves as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Series:
    label: str
    values: Sequence[float | None]  # one for each x
    style: str = "-"  # as matplotlib's format strings have it, without a colour


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    x_label: str
    y_label: str
    x: Sequence[float]
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
