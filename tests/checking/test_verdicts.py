"""Each verdict, and what comes with it."""

import json
import pickle
from functools import partial
from pathlib import Path

import pytest

import fqi_verify
from fqi_verify import Claim, InputError, load_claims
from fqi_verify.checking import Settings, Task, Unsound, check_tasks, judging
from fqi_verify.kernel import KernelError
from fqi_verify.language import translate
from fqi_verify.prover.claims import Attempt, Prover
from fqi_verify.prover.tactics import arith
from fqi_verify.search import TooLarge, replay

THEOREMS = {c.name: c for c in load_claims(Path(__file__).parents[1] / "corpus" / "theorems.claims.toml")}
XY = {"x": "Real", "y": "Real"}

check = partial(fqi_verify.check, effort=0.1)


@pytest.fixture
def no_prover(monkeypatch):
    monkeypatch.setattr(Prover, "prove", lambda self, formula, share=1: Attempt(None, "the goal"))


def test_a_true_claim_is_proved():
    finding = check(THEOREMS["optimality_operator_is_monotone"])
    assert (finding.verdict, finding.witness, finding.warnings) == ("proved", None, ())
    assert finding.is_expected(strict=True)


def test_a_false_claim_is_refuted_by_a_witness_that_replays():
    claim = Claim(given={"pi": "Policy"}, show="Q(pi) == r + P @ V(pi)")
    entry = json.loads(json.dumps(check(claim).json()))
    statement = translate(claim)
    assert entry["verdict"] == "refuted"
    assert list(entry["witness"]) == ["gamma", "P", "r", "d0", "pi"]
    assert replay(statement, statement.show, entry["witness"]).verdict == "refuted"
    assert entry["sides"]["left"] != entry["sides"]["right"]


def test_contradictory_hypotheses_make_a_claim_vacuous_and_are_named():
    finding = check(Claim(given=XY, assume=["x > 1", "y > 0", "x < 0"], steps=["y == 7"], show="x > 0"))
    assert [finding.verdict, finding.steps[0].verdict] == ["vacuous", "vacuous"]
    assert "these cannot hold: x > 1; x < 0" in str(finding)
    assert not finding.is_expected()


@pytest.mark.parametrize(
    ("name", "verdict", "effort"),
    [("positive_own_advantage_means_optimal", "vacuous", 1), ("importance_weighting", "refuted", 0.1)],
)
def test_textbook_traps(name, verdict, effort):
    assert check(THEOREMS[name], effort=effort).verdict == verdict


def test_a_claim_proved_from_a_contradiction_is_vacuous(monkeypatch):
    prove = Prover.prove

    def with_no_first_try(self, formula, share=1):
        return Attempt(None, "") if formula is None and share == 1 else prove(self, formula, share)

    monkeypatch.setattr(Prover, "prove", with_no_first_try)
    finding = check(Claim(given=XY, assume=["x * x < 0"], steps=["x * x >= 0"], show="y > 0"))
    assert (finding.verdict, finding.warnings) == ("vacuous", ())


def test_a_counterexample_outranks_an_undefined_instance():
    assert check(Claim(given=XY, show="x / x == 1")).verdict == "ill-defined"
    assert check(Claim(given=XY, show="1 / x < 1000"), witnesses=[{"x": 0, "y": 0}]).verdict == "refuted"


def test_a_false_step_does_not_make_its_claim_false():
    finding = check(THEOREMS["contraction_by_comparing_maximisers"], effort=0.5)
    assert finding.verdict == "proved"
    assert [step.verdict for step in finding.steps] == ["proved", "refuted", "proved", "proved"]
    assert finding.first_false_step == 1
    assert not finding.is_expected()
    assert "the first false step" in str(finding)


def test_a_failed_proof_refutes_nothing(no_prover):
    finding = check(Claim(given=XY, assume=["x > 0"], show="x <= 2 * x"))
    assert finding.verdict == "not-refuted"
    assert 0 < finding.instances.met_hypotheses <= finding.instances.tried
    assert finding.conclusion.closest.ratio == pytest.approx(0.5)
    assert "left to prove: the goal" in str(finding)
    assert finding.is_expected()
    assert not finding.is_expected(strict=True)


def test_a_hypothesis_that_nothing_met_is_named_and_changes_no_verdict(no_prover):
    finding = check(Claim(given=XY, assume=["y > 0", "x > 1", "x < 0", "y < 5"], show="x > y"))
    assert finding.verdict == "not-refuted"
    assert finding.warnings == (
        "No instance met the hypothesis `x < 0` together with those before it, so the claim may be vacuous.",
    )


def test_a_hypothesis_that_the_proof_did_without_is_named():
    finding = check(Claim(given=XY, assume=["x > 1", "y > 0"], show="x > 0"))
    assert finding.unused == (1,)
    assert finding.warnings == ("The proof did not use the hypothesis `y > 0`.",)


@pytest.mark.parametrize(("show", "expected"), [("x < 1", True), ("x <= x", False), ("x / x == 1", False)])
def test_only_a_refutation_meets_the_expectation_false(show, expected):
    assert check(Claim(given=XY, show=show, steps=["x > 5"], expect="false")).is_expected() is expected


def test_a_constructed_witness_is_replayed_and_never_believed():
    claim = Claim(given={"x": "Real"}, steps=["x != 12345/67"], show="x != 12345/67 or x < 0")

    def verdicts(x):
        (finding,) = check_tasks([Task(claim, witnesses=[{"x": x}], search=0)], Settings(effort=0.1))
        return finding.steps[0].verdict, finding.verdict, finding.instances.tried

    assert verdicts("12345/67") == ("refuted", "refuted", 0)
    assert verdicts("12345/68") == ("not-refuted", "not-refuted", 0)


def test_a_theorem_of_something_else_is_no_proof(monkeypatch):
    other = arith(translate(Claim(show="1 < 2")).show.holds)
    monkeypatch.setattr(Prover, "prove", lambda self, formula, share=1: Attempt(other, ""))
    with pytest.raises(Unsound, match="does not state"):
        check(Claim(given=XY, show="x <= x + y * y"))


def test_a_formula_both_proved_and_refuted_gets_no_verdict(monkeypatch):
    statement = translate(Claim(given=XY, show="x > 0"))
    witness = replay(statement, statement.show, {"x": 0, "y": 0})
    monkeypatch.setattr(judging, "replay", lambda *_: witness)
    task = Task(Claim(given=XY, steps=["x <= x"], show="x > 0"), first_look=0)
    with pytest.raises(Unsound, match="both proved and refuted"):
        judging.judge(task, Settings(effort=0.1))
    (outcome,) = check_tasks([task], Settings(effort=0.1))
    assert outcome.internal


def test_steps_may_wait_for_the_prover_before_they_are_searched(monkeypatch):
    searched, search = [], judging.search

    def noting(statement, formulas, **options):
        searched.append([formula.text for formula in formulas])
        return search(statement, formulas, **options)

    monkeypatch.setattr(judging, "search", noting)
    claim = Claim(given=XY, steps=["x <= x", "x > 0 or x < 1/2", "x <= 0 or y < 1000"], show="x > 0")
    (finding,) = check_tasks([Task(claim, first_look=1, steps_first_look=False)], Settings(effort=0.1))
    assert [step.verdict for step in finding.steps] == ["proved", "proved", "refuted"]
    assert searched == [["x > 0"], ["x <= 0 or y < 1000"]]


def test_a_claim_past_the_limits_of_both_engines_is_not_refuted_with_the_reason(monkeypatch):
    def refuse(error):
        def refusing(*_, **__):
            raise error

        return refusing

    monkeypatch.setattr(judging, "search", refuse(TooLarge("an array is too large")))
    monkeypatch.setattr(Prover, "prove", refuse(KernelError("a product is too large to expand")))
    finding = check(Claim(given=XY, show="x < y"))
    assert finding.verdict == "not-refuted"
    assert "an array is too large" in finding.warnings[0]
    assert "a product is too large" in finding.conclusion.left


def test_a_finding_survives_pickling():
    finding = check(Claim(given={"pi": "Policy"}, steps=["gamma < 1"], show="V(pi) <= 1"))
    copy = pickle.loads(pickle.dumps(finding))
    assert (str(copy), copy.json()) == (str(finding), finding.json())


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"seed": 0.5},
        {"effort": 0},
        {"effort": float("nan")},
        {"effort": "1"},
        {"lemmas": ["x"]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="expected"):
        check(Claim(show="1 < 2"), **options)
