"""How many claims of real courses are decided with no hint, of those that the prover was not tuned on.

    python benchmarks/reach.py

The claims of `unseen/` are model-written and model-labelled. `theorems.txt` names the true ones that count as
theorems, and the others are lemmas. Do not tune on them: move a claim to the tests if you do.
"""

from collections import Counter
from pathlib import Path

from fqi_verify.checking import Settings, check_tasks, read_tasks

CLAIMS = Path(__file__).parent / "unseen"
LEVELS = ("Lemmas proved", "Theorems proved", "False claims refuted")


def main():
    theorems = set((CLAIMS / "theorems.txt").read_text().split())
    tasks = read_tasks(sorted(CLAIMS.glob("*.claims.toml")))
    tried, decided = Counter(), Counter()
    for finding in check_tasks(tasks, Settings(cache=False), None):
        claim = finding.claim
        kind = Path(claim.origin.file).name.partition(".")[0]
        level = LEVELS[2 if claim.expect == "false" else claim.name in theorems]
        tried.update([(kind, level), ("all", level)])
        if finding.verdict == ("refuted" if claim.expect == "false" else "proved"):
            decided.update([(kind, level), ("all", level)])
        else:
            print(f"{finding.verdict:12} {kind:9} {claim.name}", flush=True)
    print(f"\n| Kind | {' | '.join(LEVELS)} |\n|---|---|---|---|")
    for kind in sorted({kind for kind, _ in tried}, key=lambda kind: (kind == "all", kind)):
        cells = (f"{decided[kind, level]} of {tried[kind, level]}" for level in LEVELS)
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
