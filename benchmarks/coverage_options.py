"""Time each option of `coverage` on a small and a large model, and reading a long log beside pandas.

    python benchmarks/coverage_options.py [--states N] [--rows N]

Each figure is for the whole process: CPU seconds summed over threads, and peak memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from fractions import Fraction
from multiprocessing import Process
from pathlib import Path

OPTIONS = [
    "",
    "--horizon 100",
    "--mu gaps.npz",
    "--policy optimal",
    "--discounted",
    "--design",
    "--terminal reset",
    "--horizon 20 --save-policy worst.npz",
    "--horizon 20 --policy worst.npz",
    "--certificates saved",
]
PEER = """import pandas
pandas.read_csv("log.csv").groupby(["state", "action", "next_state"]).reward.agg(["size", "sum"])"""
LOADER = "from fqi_verify import load_model; load_model({!r})"


def write_model(states):
    """A grid with skewed data, rewards, one start, and a terminal state in the far corner."""
    import numpy as np
    from coverage_speed import grid, parts

    arrays, rng = parts(grid, states, "skewed"), np.random.default_rng(2)
    mu, size = arrays["mu"], arrays["states"]
    arrays |= {
        "r": rng.random(mu.shape).round(2),
        "gamma": 0.95,
        "terminal": [size - 1],
        "d0": np.eye(1, size)[0],
    }
    np.savez("model.npz", **arrays)
    gaps = mu * (np.arange(mu.size) % 50 != 7).reshape(mu.shape)
    np.savez("gaps.npz", mu=gaps / gaps.sum())


def write_log(rows):
    """500 states, 6 actions, 5 successors, and episodes of about 20 steps."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    state, action, ends = rng.integers(500, size=rows), rng.integers(6, size=rows), rng.random(rows) < 0.05
    columns = {
        "episode": np.cumsum(ends) - ends,
        "state": state,
        "action": action,
        "reward": rng.random(rows).round(4),
    }
    columns |= {"next_state": (7 * state + action + rng.integers(5, size=rows)) % 500, "terminated": ends}
    np.savez("log.npz", **columns)
    pd.DataFrame(columns).to_csv("log.csv", index=False)


def apart(job, size):
    """A child starts with the peak memory of its parent, so the parent must stay small."""
    process = Process(target=job, args=(size,))
    process.start()
    process.join()


def measured(*arguments):
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as process:
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def timed_option(option):
    output, cpu, _ = measured("-m", "fqi_verify", "coverage", "model.npz", "--json", *option.split())
    results = [x.get("C", x) for key, x in json.loads(output).items() if key.startswith(("C", "design"))]
    widths = [Fraction(x["upper"]) / Fraction(x["lower"]) - 1 for x in results if not x["closed"]]
    return f"{cpu:.1f}" + (f" (open, width {float(max(widths)):.2g})" if widths else "")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--states", type=int, default=10**4, help="of the large model")
    parser.add_argument("--rows", type=int, default=10**7, help="of the log")
    options, columns, home = parser.parse_args(), [], Path.cwd()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for states in (16, options.states):
            apart(write_model, states)
            columns.append([timed_option(option) for option in OPTIONS])
            columns[-1].append(f"{measured('-m', 'fqi_verify', 'replay', 'saved/model.C.json')[1]:.1f}")
        print(f"| Options | 16 states | {options.states:,} states |\n|---|---|---|")
        for option, small, large in zip([*OPTIONS, "replay"], *columns, strict=True):
            print(f"| {f'`{option}`' if option else 'none'} | {small} | {large} |", flush=True)
        apart(write_log, options.rows)
        print(f"\n| {options.rows:,} rows | CPU s | Peak MB |\n|---|---|---|")
        for name, code in {
            "CSV": LOADER.format("log.csv"),
            "npz": LOADER.format("log.npz"),
            "pandas": PEER,
        }.items():
            print("| {} | {:.1f} | {:.0f} |".format(name, *measured("-c", code)[1:]), flush=True)
        os.chdir(home)


if __name__ == "__main__":
    main()
