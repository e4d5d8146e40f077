"""Hypothesis strategies for property tests of MDP theory. Every number is an exact fraction."""

from fqi_verify.strategies.claims import instances
from fqi_verify.strategies.examples import Example
from fqi_verify.strategies.models import (
    complete_classes,
    datasets,
    mdps,
    pair_distributions,
    policies,
    q_functions,
    state_distributions,
    v_functions,
)
from fqi_verify.strategies.testing import Counterexample, Record, holds_on_examples

__all__ = [
    "Counterexample",
    "Example",
    "Record",
    "complete_classes",
    "datasets",
    "holds_on_examples",
    "instances",
    "mdps",
    "pair_distributions",
    "policies",
    "q_functions",
    "state_distributions",
    "v_functions",
]
