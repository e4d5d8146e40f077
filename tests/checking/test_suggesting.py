import tomllib
from dataclasses import replace

from fqi_verify import Claim, check
from fqi_verify.checking.description import hint_lines

RANGE = Claim("in_range", given={"pi": "Policy"}, show="0 <= V(pi) <= V_star <= Vmax")


def pasted(finding):
    return replace(finding.claim, **tomllib.loads("\n".join(hint_lines(finding))))


def test_the_printed_lines_prove_the_claim_with_less_work():
    finding = check(RANGE, suggest=True)
    assert finding.hints.using
    assert finding.hints.work < finding.hints.work_before
    assert finding.json()["suggestion"]["using"] == list(finding.hints.using)
    again = check(pasted(finding), suggest=True)
    assert again.verdict == "proved"
    assert again.hints is None or again.hints.work_before == finding.hints.work


def test_a_step_that_is_not_proved_is_dropped():
    finding = check(replace(RANGE, steps=["V(pi) == V_star"]), suggest=True, effort=0.3)
    assert "V(pi) == V_star" not in pasted(finding).steps


def test_steps_and_hints_that_the_proof_does_not_use_are_dropped():
    finding = check(replace(RANGE, steps=["abs(Q(pi)) >= Q(pi)"], using=["holder"]), suggest=True)
    assert "abs(Q(pi)) >= Q(pi)" not in pasted(finding).steps
    assert "holder" not in pasted(finding).using


def test_no_hint_names_a_result_that_an_earlier_claim_hides():
    names = {hint.partition("(")[0] for hint in check(RANGE, suggest=True).hints.using}
    hiding = [Claim(name, show="1 < 2") for name in names]
    finding = check(RANGE, lemmas=hiding, suggest=True)
    assert finding.hints is None or not finding.hints.using


def test_nothing_is_suggested_unasked_or_for_a_proof_that_needs_nothing():
    assert check(RANGE).hints is None
    assert check(Claim(show="1 < 2"), suggest=True).hints is None
