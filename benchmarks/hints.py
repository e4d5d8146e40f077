"""How many proofs with hints are sure to survive more hints, and how many are in fact lost to them.

    python benchmarks/hints.py [courses | unseen]

Each proved claim gets more hints, at random places: results that its proof passes through, which are the
likeliest to match, and its own hypotheses and weakened lines as steps.
"""

import ast
import random
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from fqi_verify.checking import proof_of, read_tasks
from fqi_verify.checking.proofs import results_behind
from fqi_verify.kernel import KernelError
from fqi_verify.prover.claims import Prover
from fqi_verify.prover.retries import Help
from fqi_verify.prover.steps import Scope

ROOT = Path(__file__).resolve().parents[1]
SETS = {
    "courses": [
        ROOT / "examples/hinted.claims.toml",
        *sorted(ROOT.glob("tests/courses/cases/*/*.claims.toml")),
    ],
    "unseen": [ROOT / "benchmarks/hinted.claims.toml"],
}
COUNTS = (1, 6)
SLACK = {ast.Lt: "+ 1", ast.LtE: "+ 1", ast.Gt: "- 1", ast.GtE: "- 1"}


def weakened(claim):
    for line in (line for line in (*claim.assume, *claim.steps) if isinstance(line, str)):
        match ast.parse(line.strip(), mode="eval").body:
            case ast.Compare(ops=[*_, last]) if type(last) in SLACK:
                yield f"{line} {SLACK[type(last)]}"


def with_more(claim, count, results):
    rng = random.Random(f"{claim.name} {count}")
    lists = {"steps": list(claim.steps), "using": list(claim.using)}
    pools = [("steps", [*claim.assume, *weakened(claim)]), ("using", results)]
    pools = [(key, pool) for key, pool in pools if pool]
    for key, pool in rng.choices(pools, k=count) if pools else ():
        lists[key].insert(rng.randint(0, len(lists[key])), rng.choice(pool))
    return replace(claim, **lists)


@contextmanager
def within_the_promise():
    """Without the searches that see all the hints at once, or all but one."""
    derive = Prover._derive

    def unaided(self, goal, given, searches):
        return None if given.hints or given.steps else derive(self, goal, given, searches)

    with (
        patch.object(Prover, "_derive", unaided),
        patch.object(Help, "lessened", return_value=()),
        patch.object(Scope, "_as_written", side_effect=KernelError("not this way")),
    ):
        yield


def measured(task):
    """The columns in which a claim counts."""
    if not (task.claim.steps or task.claim.using) or (theorem := proof_of(task)) is None:
        return
    yield "proved"
    with within_the_promise():
        is_safe = proof_of(replace(task)) is not None
    yield "within the promise" if is_safe else "outside it"
    results = [name for name in results_behind([theorem]) if not name.startswith("_")]
    for count in COUNTS:
        if proof_of(replace(task, claim=with_more(task.claim, count, results))) is None:
            yield f"lost to {count} more"


def main():
    for name in sys.argv[1:] or SETS:
        total = Counter(dict.fromkeys([f"lost to {count} more" for count in COUNTS], 0))
        for task in (task for path in SETS[name] for task in read_tasks([path])):
            total.update(columns := list(measured(task)))
            if columns not in ([], ["proved", "within the promise"]):
                print(f"{task.name}: {', '.join(columns[1:])}", flush=True)
        print(f"{name}: {', '.join(f'{number} {column}' for column, number in total.items())}")


if __name__ == "__main__":
    main()
