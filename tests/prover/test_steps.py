"""Steps that are tables: their hints, their variables, and the ways of proof that they name."""

import json

import pytest
from click.testing import CliRunner

from fqi_verify import InputError, check
from fqi_verify.cli import app
from fqi_verify.kernel import KernelError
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

[a_value_for_each_index]
given = { u = "Seq[Real]" }
assume = ["all(any(m >= n and u[m] > 0 for m in Nat) for n in Nat)"]
steps = [{ obtain = { g = "Seq[Nat]" }, show = "all(g[n] >= n and u[g[n]] > 0 for n in Nat)" }]
show = "any(all(u[f[n]] > 0 for n in Nat) for f in Seq[Nat])"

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
    assert claims["with_a_witness"].lines[1] == "all(implies(x == z * z + 1, z * z >= 0) for z in Real)"


def test_a_false_general_step_is_refuted_and_the_claim_is_still_judged():
    step = {"given": {"y": "Real"}, "assume": ["y > 0"], "show": "y >= x"}
    finding = check(Claim(given={"x": "Real"}, steps=[step], show="x * x >= 0"))
    assert (finding.steps[0].verdict, finding.verdict) == ("refuted", "proved")


def test_a_step_that_names_too_few_earlier_steps_still_has_the_others():
    steps = [
        {"name": "first", "show": "x >= 0"},
        {"given": {"n": "Nat"}, "induction": "n", "show": "u[n] == n**2"},
        {"show": "u[k] + x >= k**2", "using": ["first"]},
    ]
    assume = ["x > 0", "u[0] == 0", "all(u[i + 1] == u[i] + 2 * i + 1 for i in Nat)"]
    given = {"x": "Real", "u": "Seq[Real]", "k": "Nat"}
    _, found = attempts(Claim(given=given, assume=assume, steps=steps, show="x >= 0"))
    assert all(attempt.theorem for attempt in found.values())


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


def test_a_claim_with_table_steps_is_certified_and_replayed(claims, tmp_path):
    finding = check(claims["with_a_witness"], certify=True)
    assert {judgement.verdict for judgement in (*finding.steps, finding)} == {"proved"}
    (tmp_path / "claim.json").write_text(finding.certificate, encoding="utf-8")
    assert CliRunner().invoke(app, ["replay", str(tmp_path / "claim.json")]).exit_code == 0


def test_a_premise_of_a_hint_is_never_taken_for_granted():
    step = {"show": "c * x <= c * y", "using": ["mul_monotone(x, y, c)"]}
    given = dict.fromkeys("xyc", "Real")
    _, found = attempts(Claim(given=given, assume=["x <= y"], steps=[step], show="x == x"))
    assert next(iter(found.values())).theorem is None


CHAPTER = """
[setting.notation]
given = { X = "Set", f = "X -> Real", pi = "Policy", c = "Real" }
let = { top = "max(f)", gap = "top - c", lost = "J_star - J(pi)" }

[mine]
within = "notation"
variables = "VARIABLES"
show = "gap >= min(f) - c"
"""


def test_a_claim_takes_the_variables_that_it_lists_and_the_lets_that_it_mentions(tmp_path):
    (tmp_path / "a.claims.toml").write_text(CHAPTER.replace("VARIABLES", "c, f"), encoding="utf-8")
    [claim] = load_claims(tmp_path / "a.claims.toml")
    assert (list(claim.given), list(claim.let)) == (["X", "c", "f"], ["top", "gap"])
    assert not translate(claim).uses_model
    (tmp_path / "a.claims.toml").write_text(CHAPTER.replace("VARIABLES", "c, g"), encoding="utf-8")
    with pytest.raises(InputError, match=r"variables \(line 8\): 'g' is not in the `given`"):
        load_claims(tmp_path / "a.claims.toml")


def test_a_step_that_the_kernel_refuses_is_not_blamed_on_an_earlier_search(monkeypatch):
    def refuse(*_):
        raise KernelError("too large")

    steps = ["k ** 2 != 2 * (j + 1) ** 2", {"show": "j * j != 3"}]
    statement = translate(Claim(given={"j": "Nat", "k": "Nat"}, steps=steps, using=["holder"], show="k >= 0"))
    prover = Prover(statement, effort=0.01)
    assert prover.prove(statement.steps[0]).left == steps[0]
    monkeypatch.setattr(Prover, "_follow", refuse)
    monkeypatch.setattr(Prover, "_retries", lambda *_: iter(()))
    assert prover.prove(statement.steps[1]).left == "j * j != 3"
