"""How often more hints lose a proof that itself needs hints, firm or not.

    python benchmarks/hints.py

Each proved claim with hints in the examples and the course cases gets more, at random places: results that
its proof passes through, which are the likeliest to match, and its own hypotheses as steps.
"""

import random
from dataclasses import replace
from pathlib import Path

from fqi_verify.checking import proof_of, read_tasks
from fqi_verify.checking.proofs import results_behind

ROOT = Path(__file__).resolve().parents[1]
FILES = [ROOT / "examples" / "hinted.claims.toml", *sorted(ROOT.glob("tests/courses/cases/*/*.claims.toml"))]
COUNTS = (1, 6)


def with_more(claim, count, results, rng):
    lists = {"steps": list(claim.steps), "using": list(claim.using)}
    pools = [(key, pool) for key, pool in (("steps", claim.assume), ("using", results)) if pool]
    for key, pool in rng.choices(pools, k=count) if pools else ():
        lists[key].insert(rng.randint(0, len(lists[key])), rng.choice(pool))
    return replace(claim, **lists)


def main():
    rng, tried, lost = random.Random(0), 0, 0
    for task in (task for path in FILES for task in read_tasks([path])):
        if (task.claim.steps or task.claim.using) and (theorem := proof_of(task)):
            results = [name for name in results_behind([theorem]) if not name.startswith("_")]
            for claim in (with_more(task.claim, count, results, rng) for count in COUNTS):
                if claim != task.claim:
                    tried += 1
                    if proof_of(replace(task, claim=claim)) is None:
                        lost += 1
                        print(f"lost: {claim.name}, with {claim.steps} and {claim.using}", flush=True)
    print(f"{lost} of {tried} proofs were lost to {' or '.join(map(str, COUNTS))} more hints.")


if __name__ == "__main__":
    main()
