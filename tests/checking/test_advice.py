"""What a finding says beside an open goal."""

import pytest

from fqi_verify import Claim, check
from fqi_verify.prover.narrowing import Prober
from fqi_verify.report.document import claims_report
from fqi_verify.settings import Settings

# True, since the square root of 2 is irrational. The prover has no number theory.
GIVEN, NEVER_ZERO = {"a": "Nat", "b": "Nat"}, "abs(a * a - 2 * b * b) > 0"


def test_a_false_line_inside_a_step_is_said_to_be_false():
    step = {"steps": ["a * a > 2 * b * b"], "show": NEVER_ZERO}
    finding = check(Claim(given=GIVEN, assume=["b >= 1"], steps=[step], show="b > 0"), effort=0.2)
    assert (finding.steps[0].left, finding.steps[0].advice.is_goal_false) == ("a * a > 2 * b * b", True)
    assert "that goal is false" in repr(finding)


def test_the_nearest_result_is_named_with_the_premise_that_it_lacks():
    finding = check(
        Claim(given=GIVEN, assume=["b >= 1"], show="sqrt(abs(a * a - 2 * b * b)) > 0"), effort=0.2
    )
    advice = finding.json()["advice"]
    assert (advice["nearest"], advice["lacks"], advice["is_premise_false"]) == (
        "sqrt_positive",
        NEVER_ZERO,
        False,
    )
    assert finding.conclusion.left == NEVER_ZERO


def test_what_the_nearest_result_leaves_is_the_goal_in_every_form():
    claim = Claim(
        given={"pi": "Policy", "rho": "Policy", **GIVEN},
        assume=["b >= 1"],
        steps=["tv(d(rho), d(pi)) <= gamma / (1 - gamma) * abs(a * a - 2 * b * b)"],
        show="b > 0",
    )
    findings = check([claim], effort=0.1)
    [step] = findings[0].steps
    assert step.advice.gives.startswith("tv(d(rho), d(pi)) <= ")
    assert "tv(d(rho), d(pi))" not in step.left == step.advice.leaves
    assert findings[0].json()["steps"][0]["goal_left"] == step.left
    assert step.advice.nearest in str(findings[0])
    assert step.left in claims_report(findings, Settings(), "markdown")


@pytest.mark.parametrize("show", ["exp(x) <= c * x ** 2", "c * x >= 1 and exp(x) <= c * x ** 2"])
def test_a_claim_that_no_value_of_its_constant_saves_is_left_with_the_part_that_fails(show):
    finding = check(
        Claim(given={"x": "Real"}, constants={"c": "?"}, assume=["x >= 1"], show=show), effort=0.2
    )
    assert (finding.verdict, finding.json()["goal_left"]) == ("not-refuted", "exp(x) <= c * x ** 2")
    assert "left to prove" in str(finding)


def test_a_smaller_goal_that_the_search_refutes_is_taken_back(monkeypatch):
    monkeypatch.setattr(Prober, "seems", lambda *_: True)
    show = "sum(abs(i * i - 2 * b * b) for i in range(a + 1)) >= sum(min(i + 1, 2) for i in range(a + 1))"
    conclusion = check(Claim(given=GIVEN, assume=["b >= 1"], show=show), effort=0.1).conclusion
    assert conclusion.verdict == "not-refuted"
    assert (conclusion.left, conclusion.advice.is_goal_false) == (show, False)


def test_a_goal_with_no_smaller_part_is_not_printed_twice():
    finding = check(Claim(given=GIVEN, assume=["b >= 1"], show="a * a != 2 * b * b"), effort=0.05)
    assert "left to prove: all of it" in str(finding)
