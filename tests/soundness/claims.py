"""Random claims, and mutations of true ones, are never both proved and refuted."""

import ast
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.prover.claims import Prover
from fqi_verify.search import search
from tests.soundness.instances import Unsound

ROOT = Path(__file__).parents[2]

GIVEN = {
    "x": "Real",
    "y": "Real",
    "k": "Nat",
    "s": "State",
    "a": "Action",
    "u": "VFunction",
    "v": "VFunction",
    "f": "QFunction",
    "g": "QFunction",
    "rho": "StateDist",
    "mu": "PairDist",
    "pi": "Policy",
    "new": "Policy",
    "X": "RandomVariable",
    "z": "Seq[Real]",
    "M": "MDP",
}

# For each sort, its leaves and then its compound forms. {N} is a number, {B} a formula, and so on.
GRAMMAR = {
    "N": (
        "x | y | k | gamma | 0 | 1 | 2 | (1/2) | Vmax | J_star | E(X) | Var(X) | z[k] | z[0] | len(A)",
        "({N} + {N}) | ({N} - {N}) | ({N} * {N}) | ({N} / {N}) | {N}**2 | gamma**k | abs({N}) | sqrt({N})"
        " | exp({N}) | log({N}) | max({N}, {N}) | min({N}, {N}) | ({N} if {B} else {N}) | {V}[s]"
        " | {Q}[s, a] | sup_norm({V}) | sup_norm({Q}) | span({V}) | l1({V}) | E({R}, {V}) | E({D}, {Q})"
        " | Var({R}, {V}) | norm({Q}, {D}) | J({P}) | tv({R}, {R}) | kl({R}, {R}) | sum({N} for s in S)"
        " | max({N} for a in A) | sum({N} for k in range(k)) | max({N} for k in range(k)) | Pr(X >= {N})"
        " | floor({N}) | ceil({N}) | sup({N} for x in Real if 0 < x < 1) | max({N} for pi in Policy)"
        " | min({N} for rho in StateDist) | inf({N} for k in Nat) | sum({N} for b in Subset[S])"
        " | lim({N} for k in Nat) | sum(gamma**k * {N} for k in Nat) | grad({N}, x) | grad({N}, f)[s, a]"
        " | Pr(mean(X, k) >= {N}) | concentrability({D})",
    ),
    "V": (
        "u | v | V_star | V(pi) | d0 | rho",
        "({V} + {V}) | ({V} - {V}) | ({N} * {V}) | ({V} / {V}) | abs({V}) | max_a({Q}) | avg({P}, {Q})"
        " | T({V}) | T({V}, {P}) | V({P}) | M.V({P}) | iterate(T, {V}, k) | (lambda s: {N}) | {R}",
    ),
    "Q": (
        "f | g | r | Q_star | Q(pi) | M.r",
        "({Q} + {Q}) | ({Q} - {V}) | ({N} * {Q}) | {Q}**2 | abs({Q}) | (P @ {V}) | T({Q}) | T({Q}, {P})"
        " | Q({P}) | advantage({P}) | Q({P}, reward={Q}) | (lambda s, a: {N}) | {D} | {P}",
    ),
    "P": (
        "pi | new",
        "greedy({Q}) | (x * {P} + (1 - x) * {P}) | pi",
    ),
    "R": (
        "rho | d0 | P[s, a]",
        "d({P}) | d({P}, k) | step({D})",
    ),
    "D": (
        "mu",
        "pairs({R}, {P})",
    ),
    "B": (
        "x >= 0 | x > y | k >= 1 | gamma > 0 | u <= v | f >= 0 | X >= 0 | mu > 0 | 0 <= x <= 1"
        " | is_greedy(pi, f)",
        "{N} <= {N} | {N} < {N} | {N} == {N} | {N} != {N} | {V} <= {V} | {Q} <= {Q} | {V} == {V}"
        " | (not {B}) | ({B} and {B}) | ({B} or {B}) | implies({B}, {B}) | all({B} for s in S)"
        " | any({B} for a in A) | all({B} for k in range(k)) | is_greedy({P}, {Q}) | is_optimal({P})"
        " | all({B} for x in Real) | any({B} for pi in Policy) | is_deterministic({P})",
    ),
}

_RELATIONS = [ast.LtE, ast.Lt, ast.GtE, ast.Eq]
_ALIKE = [
    ["max", "min"],
    ["all", "any"],
    ["sup_norm", "span", "l1"],
    ["abs", "sqrt", "exp", "log"],
    ["tv", "kl"],
    ["Vmax", "Rmax"],
    ["E", "Var"],
]


def written(sort, rng, depth):
    first, *rest = rng.choice(GRAMMAR[sort][depth > 0 and rng.random() < 0.85].split(" | ")).split("{")
    return first + "".join(written(piece[0], rng, depth - 1) + piece[2:] for piece in rest)


def random_claim(rng):
    """Two sides that are nearly the same make a claim that is often true, and often just false."""
    sort = rng.choice("NNNVQ")
    left = written(sort, rng, 2)
    right = rng.choice([mutated(left, rng, GIVEN), f"{left} + {written('N', rng, 1)}", written(sort, rng, 1)])
    show = (
        f"{left} {rng.choice(['<=', '<=', '>=', '==', '<'])} {right}"
        if rng.random() < 0.85
        else written("B", rng, 2)
    )
    assume = [written("B", rng, rng.choice([0, 0, 1])) for _ in range(rng.randint(0, 3))]
    used = {
        node.id
        for text in (show, *assume)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Name)
    }
    given = {name: sort for name, sort in GIVEN.items() if name in used}
    return Claim(show=show, assume=assume, given=given, rewards=rng.choice(["nonnegative", "signed"]))


def mutated(text, rng, given):
    """The formula with one slip: in a number, a name, a relation or an operator."""
    tree = ast.parse(" ".join(text.split()), mode="eval")
    called = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    kinds = (ast.Constant, ast.Name, ast.Compare, ast.BinOp, ast.BoolOp)
    match node := rng.choice([node for node in ast.walk(tree) if isinstance(node, kinds)]):
        case ast.Constant(value):
            node.value = rng.choice([value + 1, value / 2, value * 0.99, abs(value - 1)])
        case ast.Name("gamma") if id(node) not in called:
            node.id = rng.choice(["1", "(gamma**2)", "(1 - gamma)"])
        case ast.Name(name):
            same_sort = [other for other in given if given[other] == given.get(name)]
            node.id = rng.choice(same_sort or next((group for group in _ALIKE if name in group), [name]))
        case ast.Compare():
            node.ops[rng.randrange(len(node.ops))] = rng.choice(_RELATIONS)()
        case ast.BoolOp():
            node.op = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        case ast.BinOp() if rng.random() < 0.3:
            node.left, node.right = node.right, node.left
        case ast.BinOp() if not isinstance(node.op, ast.MatMult | ast.Pow):
            node.op = rng.choice([ast.Add, ast.Sub, ast.Mult, ast.Div])()
    return f"({ast.unparse(tree)})"


@cache
def true_claims():
    paths = sorted([*ROOT.glob("tests/corpus/*.claims.toml"), *ROOT.glob("examples/**/*.claims.toml")])
    short = [path for path in paths if path.parent.name != "theorems"]  # those take seconds each
    return [claim for path in short for claim in load_claims(path) if claim.expect == "true"]


def mutant(rng):
    claim = rng.choice(true_claims())
    assume, change = list(claim.assume), rng.random()
    if assume and change < 0.35:
        dropped = assume.pop(rng.randrange(len(assume)))
        return replace(claim, assume=assume + [mutated(dropped, rng, claim.given)] * (change < 0.2))
    if change > 0.92:
        return replace(claim, rewards="signed")
    return replace(claim, show=mutated(claim.show, rng, claim.given))


def judged(claim, seed, effort):
    """Give each formula both to the prover and to the search, whatever the other finds."""
    try:
        statement = translate(claim)
        prover = Prover(statement, effort=effort)
    except InputError:
        return Counter({"claims refused as input": 1})
    counts, formulas = Counter(claims=1), [*statement.steps, statement.show]
    for formula, outcome in zip(formulas, search(statement, formulas, seed=seed, effort=effort), strict=True):
        theorem = prover.prove(formula).theorem
        if theorem is not None and (
            outcome.witness is not None or not statement.is_proved_by(theorem, formula)
        ):
            raise Unsound(f"{formula.text} is proved, but see {outcome.witness}, in {claim}")
        counts.update(
            {"formulas proved": int(theorem is not None), "with a witness": int(outcome.witness is not None)}
        )
    return counts


def check(make, rng, count, effort=0.05):
    counts = Counter()
    for _ in range(count):
        claim = make(random.Random(seed := rng.getrandbits(32)))
        try:
            counts.update(judged(claim, seed, effort))
        except Exception as error:
            error.add_note(f"seed {seed}: {claim}")
            raise
    return counts
