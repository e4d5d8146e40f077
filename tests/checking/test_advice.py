"""What a finding says beside an open goal."""

from fqi_verify import Claim, check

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
