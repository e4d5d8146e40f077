"""Steps that are tables: their hints, their variables, and the ways of proof that they name."""

import json

import pytest

from fqi_verify import InputError, check
from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.prover.claims import Prover

PROOFS = """
[hints_of_one_step]
given = { x = "VFunction", y = "VFunction" }
assume = ["x <= y"]
steps = [
    { name = "once", show = "T(x) <= T(y)", using = ["backup_monotone(x, y)"] },
    { show = "T(T(x)) <= T(T(y))", using = ["once", "backup_monotone(T(x), T(y))"] },
]
show = "T(T(x)) <= T(T(y)) + 1"

[a_general_step]
given = { a = "Real", b = "Real" }
assume = ["a > 0", "b > 0"]
steps = [
    { name = "pair", given = { x = "Real" }, assume = ["x > 0"], show = "x + 1 / x >= 2" },
    { show = "a + 1 / a + b + 1 / b >= 4", using = ["pair(a)", "pair(x=b)"] },
]
show = "a + b + 1 / a + 1 / b >= 4"

[by_induction]
given = { u = "Seq[Real]", k = "Nat" }
assume = ["u[0] == 0", "all(u[i + 1] == u[i] + 2 * i + 1 for i in Nat)"]
using = ["squares(k)"]
show = "u[k] == k**2"

[[by_induction.steps]]
name = "squares"
given = { n = "Nat" }
induction = "n"
steps = ["u[n + 1] == n**2 + 2 * n + 1"]
show = "u[n] == n**2"

[with_a_witness]
given = { x = "Real" }
assume = ["any(x == y * y + 1 for y in Real)"]
steps = [
    { obtain = { z = "Real" }, show = "x == z * z + 1" },
    "z * z >= 0",
    { obtain = { m = "Nat" }, show = "m > 2", take = ["3"] },
    { given = { n = "Nat" }, induction = "n", show = "n + m > 2 and n >= 0" },
    { show = "any(w > 2 for w in Real)", take = ["m"] },
    { show = "any(w < x for w in Real)", take = ["z * z"] },
]
show = "x >= 1"

[by_cases_and_unfolding]
given = { x = "Real", p = "StateDist", q = "StateDist" }
steps = [
    { show = "abs(x) * x <= x * x", cases = ["x >= 0"] },
    { show = "2 * tv(p, q) == l1(p - q)", unfold = ["tv(p, q)"] },
]
show = "abs(x) * x <= x * x + tv(p, q)"
"""


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    path = tmp_path_factory.mktemp("steps") / "proofs.claims.toml"
    path.write_text(PROOFS, encoding="utf-8")
    return {claim.name: claim for claim in load_claims(path)}


def attempts(claim):
    statement = translate(claim)
    prover = Prover(statement)
    return statement, {formula: prover.prove(formula) for formula in (*statement.steps, statement.show)}


@pytest.mark.parametrize("name", [x[1:-1] for x in PROOFS.split() if x[1:-1].isidentifier() and x[0] == "["])
def test_each_step_gives_a_theorem_of_its_own_formula(claims, name):
    statement, found = attempts(claims[name])
    assert [x.left for f, x in found.items() if not statement.is_proved_by(x.theorem, f)] == []
    assert Claim.from_table(name, json.loads(json.dumps(claims[name].table()))) == claims[name]


def test_a_step_about_an_obtained_value_speaks_of_every_such_value(claims):
    assert claims["with_a_witness"].lines[1] == "all((implies((x == z * z + 1), z * z >= 0)) for z in Real)"


def test_a_false_general_step_is_refuted_and_the_claim_is_still_judged():
    step = {"given": {"y": "Real"}, "assume": ["y > 0"], "show": "y >= x"}
    finding = check(Claim(given={"x": "Real"}, steps=[step], show="x * x >= 0"))
    assert (finding.steps[0].verdict, finding.verdict) == ("refuted", "proved")


def test_a_false_inner_step_is_named():
    _, found = attempts(
        Claim(given={"x": "Real"}, steps=[{"steps": ["x > 0"], "show": "x >= 0"}], show="x == x")
    )
    assert next(iter(found.values())).place.endswith("steps 1 steps 1")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"using": ["a"]}, "no `show`"),
        ({"show": "x == x", "usng": []}, "Did you mean 'using'"),
        ({"show": "x == x", "given": {"x": "Real"}}, "means something here already"),
        ({"show": "x == x", "given": {"y": "Reel"}}, "unknown sort"),
        ({"show": "x == x", "induction": "x"}, "a Nat in the step's own"),
        ({"show": "x == x", "using": ["no_such_result"]}, "no result of the library"),
        ({"show": "x == x", "unfold": ["x"]}, "a word with a definition"),
        ({"show": "x == x", "steps": [3]}, "steps 1 steps 1: expected text"),
    ],
)
def test_a_bad_step_is_refused_with_its_place(step, message):
    with pytest.raises(InputError, match=message) as caught:
        check(Claim(given={"x": "Real"}, steps=[step], show="x == x"))
    assert "steps 1" in str(caught.value)
