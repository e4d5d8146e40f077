"""How well a data distribution covers a model: C, C_F and their relatives, as intervals that are certain."""

from fqi_verify.coverage.coefficients import (
    concentrability,
    exact_coverage,
    exact_peak,
    ratio_by_step,
    relaxed_concentrability,
)
from fqi_verify.coverage.discounted import discounted_concentrability
from fqi_verify.coverage.gaps import Uncovered
from fqi_verify.coverage.least import Design, design
from fqi_verify.coverage.replaying import Replay, replay
from fqi_verify.coverage.result import Coverage, Shortfall

__all__ = [
    "Coverage",
    "Design",
    "Replay",
    "Shortfall",
    "Uncovered",
    "concentrability",
    "design",
    "discounted_concentrability",
    "exact_coverage",
    "exact_peak",
    "ratio_by_step",
    "relaxed_concentrability",
    "replay",
]
