"""Random claims about draws, and mutations of true ones."""

from dataclasses import replace
from functools import cache

from fqi_verify.language import Claim, load_claims
from tests.soundness.claims import ROOT, mutated

GIVEN = {"Z": "Set", "n": "Nat", "k": "Nat", "c": "Real", "q": "Real", "f": "Z -> Real", "nu": "Dist[Z]"}
ADAPTED = {"law": "Adapted[Dist[Z]]", "g": "Adapted[Real]"}
LISTS = [
    ["y ~ bernoulli(q)", "z[t] ~ law[t]; x[t] ~ uniform(range(2)) for t in range(n)"],
    ["y ~ uniform(range(2))", "x[t] ~ bernoulli(q * y); z[t] ~ nu for t in range(n)"],
    ["x[t] ~ bernoulli(q) for t in range(n)", "y ~ bernoulli(x[0])", "z[t] ~ law[t] for t in range(n)"],
]

# As in `claims.GRAMMAR`: {R} is a number, {T} a term of a sum, {V} an event, {L} a list and {N} a number.
GRAMMAR = {
    "R": (
        "y | x[k] | x[0] | f[z[k]] | f[z[0]] | g[k] | E(law[k], f) | c",
        "({R} + {R}) | ({R} * {R}) | abs({R}) | sum({T} for t in range(n)) | prod({T} for t in range(n))"
        " | indicator({V}) | E({R}, given={L}) | max({T} for t in range(n)) | ({R} if {V} else {R})",
    ),
    "T": ("x[t] | f[z[t]] | g[t] | E(law[t], f) | y", "({T} * {T}) | ({T} - {T}) | ({T} - q)"),
    "V": ("y == 1 | z[k] == z[0] | x[k] == 0", "{R} >= {N} | ({V} or {V}) | any({T} > c for t in range(n))"),
    "L": ("[y] | [x[k], z[0]] | [z[t] for t in range(k)] | [y] + [(x[t], z[t]) for t in range(k)]",) * 2,
    "N": (
        "0 | 1 | c | q | (1/2) | E(nu, f) | E({R})",
        "E({R}) | Pr({V}) | Var({R}) | Cov({R}, {R}) | E({R}, given={V}) | ({N} * {N}) | (n * {N})",
    ),
}


def written(sort, rng, depth):
    first, *rest = rng.choice(GRAMMAR[sort][depth > 0 and rng.random() < 0.8].split(" | ")).split("{")
    return first + "".join(written(piece[0], rng, depth - 1) + piece[2:] for piece in rest)


def random_claim(rng):
    """Most are laws of probability with random parts, which hold for some parts and fail for others."""
    x, y, known = written("R", rng, 1), written("R", rng, 0), written("L", rng, 0)
    shows = [
        f"E({x} * {y}) == E({x}) * E({y})",
        f"E({x} * {y}, given={known}) == {y} * E({x}, given={known})",
        f"E({y} * E({x}, given={known})) == E({y} * {x})",
        f"E({x}, given={known}) == E({x})",
        f"Pr({x} >= 1) <= E({x})",
        f"Var({x} + {y}) == Var({x}) + Var({y})",
        f"Pr(abs({x} - E({x})) >= 1) <= 2 * exp(-2 / n)",
        f"{written('N', rng, 2)} <= {written('N', rng, 1)}",
    ]
    assume = ["k < n", "0 <= q <= 1", *["0 <= f <= 1"] * rng.randint(0, 1)]
    return Claim(given=GIVEN | ADAPTED, draw=rng.choice(LISTS), assume=assume, show=rng.choice(shows))


@cache
def true_claims():
    return load_claims(ROOT / "tests/prover/draws.claims.toml")


def mutant(rng):
    claim = rng.choice(true_claims())
    if claim.assume and rng.random() < 0.3:
        dropped = rng.choice(claim.assume)
        return replace(claim, assume=[text for text in claim.assume if text != dropped])
    return replace(claim, show=mutated(claim.show, rng, claim.given))
