"""Concrete finite MDPs: loading them, Bellman operators, exact solves, and FQI itself."""

from fqi_verify.mdp.bellman import (
    Policy,
    backup,
    best_values,
    expected_return,
    greedy,
    lookahead,
    missing_backups,
    occupancy,
    optimal_q,
    policy_backup,
    solve_exactly,
    state_values,
    step_distribution,
)
from fqi_verify.mdp.fitting import Dataset, Run, empirical_loss, fqi, sample_dataset
from fqi_verify.mdp.loaders import load_model
from fqi_verify.mdp.model import Model

__all__ = [
    "Dataset",
    "Model",
    "Policy",
    "Run",
    "backup",
    "best_values",
    "empirical_loss",
    "expected_return",
    "fqi",
    "greedy",
    "load_model",
    "lookahead",
    "missing_backups",
    "occupancy",
    "optimal_q",
    "policy_backup",
    "sample_dataset",
    "solve_exactly",
    "state_values",
    "step_distribution",
]
