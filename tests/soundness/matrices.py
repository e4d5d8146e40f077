"""Random claims about matrices, and slips in true ones, for `claims.check`."""

from dataclasses import replace
from functools import cache

from fqi_verify.language import Claim, load_claims
from tests.soundness.claims import ROOT, mutated

GIVEN = {"D": "Set", "M": "Mat[D, D]", "N": "Mat[D, D]", "u": "Vec[D]", "v": "Vec[D]", "c": "Real"}

# For each sort, its leaves and then its compound forms.
GRAMMAR = {
    "N": (
        "c | 0 | 1 | len(D) | (u @ u) | det(M)",
        "({N} + {N}) | ({N} * {N}) | ({V} @ {V}) | ({V} @ {M} @ {V}) | det({M}) | trace({M}) | norm({V})"
        " | norm({V}, {M}) | min_eig({M}) | max_eig({M}) | op_norm({M})",
    ),
    "V": ("u | v", "({V} - {V}) | ({M} @ {V}) | ({V} @ {M}) | ({N} * {V})"),
    "M": (
        "M | N | eye(D) | inv(M) | M.T",
        "({M} + {M}) | ({M} - {M}) | ({M} @ {M}) | ({N} * {M}) | ({M}).T | inv({M}) | outer({V}, {V})"
        " | diag({V}) | matrix_power({M}, 2)",
    ),
}
HYPOTHESES = ["is_pd(M)", "is_psd(N)", "is_psd(M - N)", "M.T == M", "det(M) != 0", "M @ N == N @ M", "c > 0"]


def written(sort, rng, depth):
    first, *rest = rng.choice(GRAMMAR[sort][depth > 0 and rng.random() < 0.85].split(" | ")).split("{")
    return first + "".join(written(piece[0], rng, depth - 1) + piece[2:] for piece in rest)


def random_claim(rng):
    sort = rng.choice("NNVM")
    left = written(sort, rng, 2)
    right = rng.choice([mutated(left, rng, GIVEN), written(sort, rng, 1)])
    shows = [f"{left} {relation} {right}" for relation in ("==", "<=")]
    shows += [f"is_psd({left})", f"is_pd({left})"] * (sort == "M") + [f"{left} >= 0"] * (sort == "N")
    return Claim(given=GIVEN, assume=rng.sample(HYPOTHESES, rng.randint(1, 3)), show=rng.choice(shows))


@cache
def true_claims():
    return load_claims(ROOT / "tests/prover/matrices.claims.toml")


def mutant(rng):
    claim = rng.choice(true_claims())
    assume = list(claim.assume)
    if assume and rng.random() < 0.4:
        assume.pop(rng.randrange(len(assume)))
        return replace(claim, assume=assume)
    return replace(claim, show=mutated(claim.show, rng, claim.given))
