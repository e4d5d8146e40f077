"""Write examples/models/repairs.csv: a made-up log of machines that wear out, for docs/guarantee.md."""

import csv
from pathlib import Path

import numpy as np

LOG = Path(__file__).parents[1] / "examples" / "models" / "repairs.csv"
STATES = ["good", "worn", "broken"]
# For each state and action: the reward, and the chance of each next state.
MOVES = {
    ("good", "run"): (1, [0.7, 0.3, 0]),
    ("good", "repair"): (0.3, [1, 0, 0]),
    ("worn", "run"): (0.7, [0, 0.7, 0.3]),
    ("worn", "repair"): (0.1, [0.8, 0.2, 0]),
    ("broken", "run"): (0.1, [0, 0, 1]),
    ("broken", "repair"): (0, [0.6, 0, 0.4]),
}

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    with LOG.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["episode", "state", "action", "reward", "next_state"])
        for episode in range(20):
            state = "good"
            for _ in range(20):
                action = "repair" if rng.random() < 0.25 else "run"
                reward, chances = MOVES[state, action]
                following = STATES[rng.choice(len(STATES), p=chances)]
                rows.writerow([episode, state, action, reward, following])
                state = following
