"""Hypotheses about every element of a sequence, with a bound that varies."""

from fractions import Fraction

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.checking.settling import settling
from fqi_verify.language import translate
from fqi_verify.search import replay

NUMBERS = {"x": "Seq[Real]"}
RECURSION = "all(x[n + 1] <= x[n] / 2 + 1 / (n + 2)**2 for n in Nat)"
MET = {
    "a recursion with a remainder": (NUMBERS, [RECURSION]),
    "a root": (NUMBERS, ["all(x[n] <= sqrt(2**n) for n in Nat)"]),
    "a rate": ({**NUMBERS, "c": "Real"}, ["0 < c < 1", "all(abs(x[n]) <= c**n for n in Nat)"]),
    "partial sums": (NUMBERS, ["all(sum(x[i]**2 for i in range(n)) <= sqrt(n) for n in Nat)"]),
    "two indices": (NUMBERS, ["all(abs(x[m] - x[n]) <= 1 / (n + 1) for n in Nat for m in Nat if m >= n)"]),
    "functions": ({"v": "Seq[VFunction]"}, ["all(sup_norm(v[n + 1] - T(v[n])) <= 1 / (n + 1) for n in Nat)"]),
    "slow decay": (NUMBERS, ["all(0 < x[n + 1] <= x[n] - x[n]**2 for n in Nat)"]),
    "fast decay": (NUMBERS, ["all(0 < x[n + 1] <= x[n] / 2 for n in Nat)"]),
    "growth": ({"x": "Seq[Nat]"}, ["all(x[n] >= n for n in Nat)"]),
    "beside a defined one": (
        {**NUMBERS, "a": "Seq[Real]"},
        ["all(a[n] == 1 / (n + 2) for n in Nat)", "all(0 < x[n] <= a[n] for n in Nat)"],
    ),
}
# The first 50 elements of a sequence can meet each of these.
UNMET = {
    "a bound that falls below": ["all(1 / 1000 <= x[n] <= 1 / (n + 1) for n in Nat)"],
    "a bound that rises above": ["all(n <= x[n] <= 1000 for n in Nat)"],
    "a sum that diverges": ["all(x[n] >= 1 and sum(x[i] for i in range(n)) <= 1000 for n in Nat)"],
}


@pytest.mark.parametrize("name", MET)
def test_a_simple_sequence_shows_that_the_claim_is_not_vacuous(name):
    given, assume = MET[name]
    finding = check(Claim(given=given, assume=assume, show="1 < 2"))
    assert (finding.verdict, finding.caveat) == ("proved", "")
    assert finding.instances.met_hypotheses > 0


@pytest.mark.parametrize("name", UNMET)
def test_the_first_elements_alone_show_nothing(name):
    finding = check(Claim(given=NUMBERS, assume=UNMET[name], show="1 < 2"), effort=0.2)
    assert finding.verdict == "vacuous" or "possibly vacuous" in finding.caveat


def test_an_open_claim_says_that_only_a_simple_sequence_met_its_hypotheses():
    given, assume = MET["growth"]
    finding = check(Claim(given=given, assume=assume, show="x[0] <= 1"), effort=0.2)
    assert finding.verdict == "not-refuted" and "the hypotheses can be met" in finding.caveat


def test_a_false_claim_under_such_a_hypothesis_is_refuted(tmp_path):
    finding = check(Claim(given=NUMBERS, assume=[RECURSION], show="x[1] <= x[0] / 2 + 1 / 8"), certify=True)
    (path := tmp_path / "false.json").write_text(finding.certificate)
    assert finding.verdict == replay_certificate(path).verdict == "refuted"


@pytest.mark.parametrize(
    ("hypothesis", "listed", "is_met"),
    [
        ("x[n] <= 1 / (n + 1)", [1, Fraction(1, 2), 0], True),
        ("x[n] <= 1 / (n + 1)", [1, Fraction(1, 1000)], False),
        ("x[n] <= 1 / (n + 1)", [*[0] * 70, Fraction(1, 70), 0], False),
        ("x[n] <= 1 / (n + 1)", [*[0] * 70, Fraction(1, 71), 0], True),
        ("x[n] <= x[0] / (n + 1)", [-1], True),
        ("x[n] <= x[0] - 1 + 1 / (n + 1)", [1, 0], True),
        ("n < 60 or x[n - 60] <= 1 / (n + 1)", [1, 0], False),
    ],
)
def test_a_witness_meets_the_hypothesis_at_every_index(hypothesis, listed, is_met):
    statement = translate(Claim(given=NUMBERS, assume=[f"all({hypothesis} for n in Nat)"], show="2 < 1"))
    with settling(statement):
        assert (replay(statement, statement.show, {"x": list(map(str, listed))}) is not None) == is_met
