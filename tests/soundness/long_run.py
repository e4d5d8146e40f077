"""The soundness tests with fresh seeds, for as long as asked.

python -m tests.soundness.long_run MINUTES [SEED]
"""

import argparse
import random
import time
import traceback
from collections import Counter, defaultdict
from functools import partial

from tests.soundness import agreement, claims, derivations, draws, laws, matrices


def _laws(formulas, met, rng):
    counts, names = laws.check(formulas(rng), rng, generations=24, instances=4)
    met.update(names)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    parser.add_argument("seed", type=int, nargs="?", default=1, help="of the first round")
    options = parser.parse_args()
    met = set()
    checks = {
        "axioms and facts": partial(_laws, lambda _: laws.axioms() | laws.facts(), met),
        "theory": partial(
            _laws,
            lambda rng: dict(rng.sample(list(laws.theory(rng).items()), 200)),
            met,
        ),
        "normal forms": partial(derivations.normal_forms, count=600),
        "consistent sets": partial(derivations.true_literals, count=80),
        "derivatives": partial(derivations.derivatives, count=200),
        "rules": partial(derivations.rules, count=600),
        "interpreter": partial(agreement.with_the_interpreter, count=500),
        "floats": partial(agreement.floats_with_exact, count=200),
        "suprema": partial(agreement.suprema, count=40),
        "symbolic": partial(agreement.symbolic_with_exact, count=80),
        "random claims": partial(claims.check, claims.random_claim, count=30),
        "mutated claims": partial(claims.check, claims.mutant, count=15),
        "claims about matrices": partial(claims.check, matrices.random_claim, count=30),
        "mutated claims about matrices": partial(claims.check, matrices.mutant, count=15),
        "claims about draws": partial(claims.check, draws.random_claim, count=30),
        "mutated claims about draws": partial(claims.check, draws.mutant, count=15),
    }
    totals, seconds, faults, seed = defaultdict(Counter), Counter(), 0, options.seed
    end = time.monotonic() + 60 * options.minutes
    while time.monotonic() < end:
        for name, check in checks.items():
            if time.monotonic() > end:
                break
            start = time.process_time()
            try:
                totals[name].update(check(random.Random(f"{name} {seed}")))
            except Exception:
                faults += 1
                print(f"FAULT in {name}, seed {seed}\n{traceback.format_exc()}", flush=True)
            seconds[name] += time.process_time() - start
        print(f"seed {seed} done, {time.process_time() / 60:.1f} CPU minutes, {faults} faults", flush=True)
        seed += 1
    for name, counts in totals.items():
        listed = ", ".join(f"{count} {what}" for what, count in counts.items())
        print(f"{name} ({seconds[name]:.0f} s): {listed}")
    names = {*laws.axioms(), *laws.facts(), *laws.theory(random.Random(0))}
    print(f"premises met for {len(met)} of {len(names)} laws; not for: {', '.join(sorted(names - met))}")
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
