"""scripts/lighten_proofs.py keeps what a proof shows, and opens only the definitions that it must."""

import json
import runpy
from pathlib import Path

import pytest

from fqi_verify import derivation
from fqi_verify.inspection import subterms
from fqi_verify.kernel import REAL, Defined, assume, lam, variables
from fqi_verify.prover.tactics import arith

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "lighten_proofs.py"))
x, y, z = variables("x y z")
BULKY = Defined("bulky", lam([REAL] * 3, lambda a, b, c: (a + b + c + 1) ** 6))
TWICE = Defined("twice", lam([REAL], lambda a: 2 * a))


@pytest.mark.parametrize(
    ("fact", "goal", "opened"),
    [
        (BULKY(x, y, z) < 1, BULKY(x, y, z) <= 2, set()),
        (BULKY(x, y, z) < 2 * x, BULKY(x, y, z) <= TWICE(x), {TWICE}),
        (BULKY(x, y, z) < 1, BULKY(y, x, z) <= 2, {BULKY}),
    ],
)
def test_only_the_definitions_that_a_step_needs_are_opened(fact, goal, opened):
    tables = json.loads(json.dumps(derivation.encode([arith(goal, assume(fact))])[0]))
    new, [row] = SCRIPT["lightened"](tables, [len(tables["rules"]) - 1])
    theorems = derivation.decode(json.loads(json.dumps(new)), "proof")
    assert (theorems[row].conclusion, theorems[row].hypotheses) == (goal, {fact})
    deduced = [theorem.conclusion for theorem in theorems if theorem.rule == "deduce"]
    assert {t for t in subterms(*deduced) if isinstance(t, Defined)} == opened
