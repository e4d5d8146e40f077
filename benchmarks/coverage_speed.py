"""Time `concentrability` beside plain backward induction, the cvxpy LP and Storm.

    python benchmarks/coverage_speed.py [--quick] [--states N ...]

The first table is C over steps 0 to 100. A peer does the same work for each target, so it is timed on a few
targets and scaled to all of them; such times are marked with ~. Ratios compare CPU time, summed over threads,
so they give no credit for a second core. The second table runs the command itself, over all steps.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy import sparse

from fqi_verify.coverage import concentrability
from fqi_verify.coverage.dynamics import reachable
from fqi_verify.mdp import Model

HORIZON = 100
ACTIONS = 4
LP_STATES = 1100


def grid(size):
    """A square grid with walls: 0.8 ahead, and 0.1 to each side."""
    side = round(size**0.5)
    states, moves, blocks = np.arange(side * side), [(0, 1), (1, 0), (0, -1), (-1, 0)], []
    for action in range(ACTIONS):
        for turn, chance in [(0, 0.8), (1, 0.1), (3, 0.1)]:
            x, y = np.clip(np.add(divmod(states, side), np.c_[list(moves[(action + turn) % 4])]), 0, side - 1)
            blocks.append(np.column_stack(np.broadcast_arrays(states, action, x * side + y, chance)))
    return np.concatenate(blocks), side * side


def garnet(size):
    """Five random successors for each pair, with probabilities uniform on the simplex."""
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(size * ACTIONS), 5)
    chances = rng.dirichlet(np.ones(5), size * ACTIONS).ravel()
    return np.column_stack([*divmod(rows, ACTIONS), rng.integers(size, size=len(rows)), chances]), size


def parts(family, size, data):
    transitions, states = family(size)
    mu = 10 ** np.random.default_rng(1).uniform(-3, 0, (states, ACTIONS))
    mu = mu / mu.sum() if data == "skewed" else data
    return {"transitions": transitions, "states": states, "actions": ACTIONS, "d0": "uniform", "mu": mu}


def timed(job):
    cpu, wall = time.process_time(), time.perf_counter()
    return job(), time.process_time() - cpu, time.perf_counter() - wall


def scipy_induction(matrix, targets):
    """Return the largest probability of each target at each step, from a uniform start."""
    states = matrix.shape[1]
    u = np.zeros((states, len(targets)))
    u[targets, np.arange(len(targets))] = 1
    reach = [u.mean(axis=0)]
    for _ in range(HORIZON):
        u = (matrix @ u).reshape(states, ACTIONS, -1).max(axis=1)
        reach.append(u.mean(axis=0))
    return np.array(reach)


def scipy_seconds(matrix, widths):
    """Return the time for all targets at the best block width."""
    states = matrix.shape[1]
    return min(timed(lambda w=w: scipy_induction(matrix, np.arange(w)))[1] * states / w for w in widths)


def lp_seconds(matrix, step):
    """Return the time for all targets and steps, were each LP as quick as one at `step`."""
    states = matrix.shape[1]
    leaving = sparse.kron(sparse.eye_array(states), np.ones((1, ACTIONS)), format="csr")
    nu = cp.Variable((states * ACTIONS, step + 1), nonneg=True)
    flows = [leaving @ nu[:, 0] == 1 / states, leaving @ nu[:, 1:] == matrix.T @ nu[:, :-1]]
    program = cp.Problem(cp.Maximize(nu[0, step]), flows)
    value, seconds, _ = timed(lambda: program.solve(solver=cp.SCIPY))
    check("the LP", value, scipy_induction(matrix, [0])[step, 0])
    return seconds * states * HORIZON


def storm_seconds(matrix, samples):
    """Return the time for all targets. Storm is asked for the last step only, which is to its advantage."""
    import stormpy

    states, rewards = matrix.shape[1], [f"s{target}" for target in range(samples)]
    lines = ["@type: MDP", "@parameters", "", "@reward_models", " ".join(rewards), "@nr_states", str(states)]
    lines += ["@nr_choices", str(matrix.shape[0]), "@model"]
    starts, columns, chances = matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist()
    for row in range(matrix.shape[0]):
        state, action = divmod(row, ACTIONS)
        if not action:
            lines.append(f"state {state} {[int(state == t) for t in range(samples)]}{' init' * (not state)}")
        lines.append(f"\taction {action}")
        lines += [f"\t\t{columns[k]} : {chances[k]!r}" for k in range(starts[row], starts[row + 1])]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "model.drn").write_text("\n".join(lines) + "\n")
        mdp = stormpy.build_model_from_drn(str(Path(directory, "model.drn")))
    queries = [stormpy.parse_properties(f'R{{"{name}"}}max=? [I={HORIZON}]')[0] for name in rewards]
    results, seconds, _ = timed(lambda: [stormpy.model_checking(mdp, query) for query in queries])
    check(
        "Storm",
        np.mean([results[0][state].value for state in range(states)]),
        scipy_induction(matrix, [0])[-1, 0],
    )
    return seconds * states / samples


def check(who, found, expected):
    if abs(found - expected) > 1e-6 * expected:
        sys.exit(f"{who} gives {found}, but plain induction gives {expected}")


def peer_cells(seconds, own):
    def figure(number):
        return f"{float(f'{number:.2g}'):,.10g}"

    return f"~{figure(seconds)} | {figure(seconds / own) if own else '-'}" if seconds else "- | -"


def compare(sizes, quick):
    print(
        "| Model | mu | CPU s | Wall s | scipy s | Ratio | Storm s | Ratio | LP s | Ratio |\n"
        + "|---" * 10
        + "|"
    )
    concentrability(Model(**parts(garnet, 1000, "uniform")))  # Compiles the kernels.
    for family in (grid, garnet):
        for size in sizes:
            matrix = reachable(Model(**parts(family, size, "uniform"))).matrix()
            peers = [
                scipy_seconds(matrix, [32] if quick or size > 10**4 else [16, 64, 256]),
                storm_seconds(matrix, 4) if find_spec("stormpy") else None,
                lp_seconds(matrix, 2 if quick else 5) if size <= LP_STATES else None,
            ]
            for data in ("uniform", "skewed"):
                model = Model(**parts(family, size, data))
                result, cpu, wall = timed(
                    lambda m=model: concentrability(m, horizon=HORIZON, method="induction")
                )
                reach = scipy_induction(matrix, [result.state]).max()
                ratio = reach / model.mu.floats[result.state, result.action]
                if not result.lower * (1 - 1e-12) <= ratio <= result.upper * (1 + 1e-12):
                    sys.exit(f"plain induction gives {ratio}, outside the interval:\n{result}")
                cells = [
                    peer_cells(peer, cpu if result.upper <= 1.01 * result.lower else None) for peer in peers
                ]
                gap = "" if result.closed else f" (open, width {float(result.upper / result.lower - 1):.2g})"
                name = f"{family.__name__} {model.states:,}"
                print(f"| {name} | {data} | {cpu:.2f}{gap} | {wall:.2f} | {' | '.join(cells)} |", flush=True)


def run_command(cases):
    print("\n| Model | mu | File | CPU s | Wall s | Peak MB | Relative width |\n" + "|---" * 7 + "|")
    for family, size, data, suffix in cases:
        with tempfile.TemporaryDirectory() as directory:
            path, arrays = Path(directory, "model" + suffix), parts(family, size, data)
            if suffix == ".npz":
                np.savez(path, **arrays)
            else:
                moves = [[int(s), int(a), int(t), p] for s, a, t, p in arrays["transitions"].tolist()]
                path.write_text(json.dumps(arrays | {"transitions": moves}, default=np.ndarray.tolist))
            command, start = (
                [sys.executable, "-m", "fqi_verify", "coverage", path, "--json"],
                time.perf_counter(),
            )
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                answer, usage = json.load(process.stdout)["C"], os.wait4(process.pid, 0)[2]
        wall, width = time.perf_counter() - start, Fraction(answer["upper"]) / Fraction(answer["lower"]) - 1
        cpu = usage.ru_utime + usage.ru_stime
        figures = f"{cpu:.1f} | {wall:.1f} | {usage.ru_maxrss / 1024:.0f} | {float(width):.0e}"
        print(f"| {family.__name__} {arrays['states']:,} | {data} | {suffix} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="small models only")
    parser.add_argument(
        "--states", type=int, nargs="*", default=[10**3, 10**4, 10**5], help="for the first table"
    )
    options = parser.parse_args()
    compare([400] if options.quick else options.states, options.quick)
    large = [
        (grid, 10**5, "uniform", ".npz"),
        (grid, 10**5, "skewed", ".json"),
        (garnet, 10**4, "uniform", ".npz"),
    ]
    run_command([(grid, 900, "skewed", ".json")] if options.quick else large)


if __name__ == "__main__":
    main()
