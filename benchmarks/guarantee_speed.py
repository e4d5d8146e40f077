"""CPU seconds of `guarantee` with each option, on a small and a large model, beside a plain loop of FQI.

The peer runs tabular FQI on one dataset at a time, and so does a part of the work of the row "one count".
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fqi_verify import Model
from fqi_verify.auditing.guarantees import guarantee
from fqi_verify.mdp import Policy, expected_return, sample_dataset
from fqi_verify.report.guarantee import save_plot

SIZES = {"10 x 4": (10, 4), "700 x 25": (700, 25)}
ONE_COUNT = {"samples": 10**6, "iterations": 70, "runs": 200}
OPTIONS: dict[str, dict[str, Any]] = {
    "tabular, defaults": {},
    "one count, 200 runs": ONE_COUNT,
    "--target 1": {"target": 1},
    "--noise 1": {"noise": 1},
    "--iterations 1e6": {"samples": 10**6, "iterations": 10**6, "runs": 5},
    "--effort 10": {"effort": 10},
    "8 features": {"function_class": "linear"},
    "20 members": {"function_class": "finite"},
}


def random_model(states: int, actions: int, kind: str) -> Model:
    rng = np.random.default_rng(0)
    moves = [
        [s, a, int(t), p]
        for s in range(states)
        for a in range(actions)
        for t, p in zip(rng.choice(states, 3, replace=False), (0.5, 0.3, 0.2), strict=True)
    ]
    rewards = rng.random((states, actions)).round(2)
    model = Model(
        None, "uniform", "uniform", transitions=moves, states=states, actions=actions, gamma=0.9, r=rewards
    )
    if kind == "linear":
        return model.with_parts(features=rng.random((states, actions, 8)).round(2))
    members = (np.arange(20)[:, None, None] / 2 * rng.random((20, states, actions))).round(2)
    return model.with_parts(F=members) if kind == "finite" else model


def plain_loop(model: Model) -> None:
    rng = np.random.default_rng(0)
    for _ in range(ONE_COUNT["runs"]):
        data, f = sample_dataset(model, ONE_COUNT["samples"], rng), np.zeros(model.r.shape)
        pair, rules = data.state * model.actions + data.action, [f.argmax(axis=1)]
        seen = np.maximum(np.bincount(pair, data.count, f.size), 1)
        for _ in range(ONE_COUNT["iterations"]):
            targets = data.reward + 0.9 * f.max(axis=1)[data.successor]
            f = (np.bincount(pair, data.count * targets, f.size) / seen).reshape(f.shape)
            rules.append(f.argmax(axis=1))
        expected_return(model, rules[-1])
        expected_return(model, Policy(rules[0], tuple(rules[:0:-1])))


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> str:
    start = time.process_time()
    work(*arguments, **options)
    return f"{time.process_time() - start:10.2f}"


def main() -> None:
    found = guarantee(random_model(200, 4, "tabular"), runs=1, function_class="tabular")  # loads the modules
    print(f"{'states x actions':22}", *(f"{name:>10}" for name in SIZES))
    for name, given in OPTIONS.items():
        options = {"function_class": "tabular"} | given
        models = (random_model(*size, options["function_class"]) for size in SIZES.values())
        print(f"{name:22}", *(seconds(guarantee, model, **options) for model in models), flush=True)
    print(
        f"{'peer of one count':22}",
        *(seconds(plain_loop, random_model(*size, "")) for size in SIZES.values()),
    )
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'--plot':22}", seconds(save_plot, found, Path(folder) / "plot.png"))


if __name__ == "__main__":
    main()
