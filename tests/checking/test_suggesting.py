import tomllib
from dataclasses import replace

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking.description import hint_lines
from fqi_verify.checking.suggesting import trying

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
    assert "leave out step 1," in str(finding)


def test_no_hint_names_a_result_that_an_earlier_claim_hides():
    names = {hint.partition("(")[0] for hint in check(RANGE, suggest=True).hints.using}
    hiding = [Claim(name, show="1 < 2") for name in names]
    finding = check(RANGE, lemmas=hiding, suggest=True)
    assert finding.hints is None or not finding.hints.using


def test_nothing_is_suggested_unasked_or_for_a_proof_that_needs_nothing():
    assert check(RANGE).hints is None
    quick = check(Claim(show="1 < 2"), suggest=True)
    assert quick.hints is None
    assert "already quick" in str(quick)


SLOW = {
    "matrices": Claim(
        given={"D": "Set", "M": "Mat[D, D]", "u": "Vec[D]", "c": "Real"},
        assume=["is_psd(M)", "c >= 0", "c * max_eig(M) <= 2"],
        show="norm(u - c * M @ u) <= norm(u)",
    ),
    "draws": Claim(
        given={"pi": "Policy", "s": "S"},
        draw=["t ~ d0"],
        show="E(V(pi)[t]) <= E(V_star[t]) and 0 <= V(pi)[s] <= V_star[s] <= Vmax",
    ),
    "tables": Claim(
        given={"pi": "Policy"},
        steps=[
            {"given": {"σ": "Policy"}, "show": "V(σ) <= Vmax + 1", "steps": ["0 <= V(σ) <= V_star <= Vmax"]},
            {"obtain": {"x": "Real"}, "show": "x > Vmax + 1"},
            "V(pi) < x",
        ],
        show="any(V(pi) < y for y in Real)",
    ),
    "an unnamed constant": Claim(given={"pi": "Policy"}, constants={"c": "?"}, show=f"{RANGE.show} * c"),
    "LaTeX": replace(RANGE, show=r"$0 \le V^\pi \le V^* \le V_{\max}$"),
}


@pytest.mark.parametrize("kind", SLOW)
def test_every_kind_of_claim_gets_lines_that_take_the_work_that_they_say(kind):
    finding = check(SLOW[kind], suggest=True)
    lines = tomllib.loads("\n".join(hint_lines(finding)))
    assert lines.items() <= finding.json()["suggestion"].items()
    again = check(replace(SLOW[kind], **lines), suggest=True)
    assert again.is_expected(strict=True)
    assert again.work == finding.hints.work <= 0.8 * finding.work


def test_a_slow_step_names_the_steps_that_it_needs_and_no_others():
    claim = Claim(
        given={"pi": "Policy", "x": "Real", "y": "Real"},
        assume=["Vmax <= y", "y <= x"],
        steps=[{"show": "Vmax <= x"}, "y - x <= 0", {"show": "0 <= V(pi) <= V_star <= x"}],
        show="V(pi) <= x",
    )
    first, slow = check(claim, suggest=True).hints.steps
    assert first.name in slow.using
    assert "value_le_optimal" in {hint.partition("(")[0] for hint in slow.using}


def test_a_bug_on_the_way_to_a_suggestion_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(trying, "lines_of", lambda *_: {}["bug"])
    finding = check(Claim(show="1 < 2"), suggest=True)
    assert finding.verdict == "proved"
    assert "internal error" in finding.warnings[0]
