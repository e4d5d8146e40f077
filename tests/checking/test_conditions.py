"""`cited`, and the verdict `proved-if`. It must never pass for `proved`."""

import json
from dataclasses import replace

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import in_order, proof_of
from fqi_verify.checking.certificates.claims import digest
from fqi_verify.checking.certificates.replaying import replay_certificate

N = {"a": "Nat", "b": "Nat"}
# The square root of 2 is irrational, which is out of the prover's reach.
ROOT = Claim("root", given=N, assume=["b >= 1"], show="a * a != 2 * b * b", cited="Euclid")
USER = Claim(
    "user", given=N, assume=["b >= 1", "a * a <= 2 * b * b"], using=["root(a, b)"], show="a * a < 2 * b * b"
)
LATER = replace(USER, name="later", using=["user(a, b)"], show="a * a < 2 * b * b + b - 1")
QUICK = {"effort": 0.1}


@pytest.fixture(scope="module")
def found():
    return check([ROOT, USER, LATER, Claim("free", using=["root"], show="1 < 2")], certify=True, **QUICK)


def test_what_rests_on_a_cited_claim_says_so(found):
    assert [finding.verdict for finding in found] == ["not-refuted", "proved-if", "proved-if", "proved"]
    assert found["later"].json()["rests_on"] == ["root"]
    assert repr(found["user"]).startswith("proved-if    user   rests on root")
    assert (found[1:].exit_status(), found[1:].exit_status(strict=True)) == (0, 1)


def test_without_cited_or_through_the_prover_alone_there_is_no_proof():
    assert check(USER, lemmas=[replace(ROOT, cited="")], **QUICK).verdict == "not-refuted"
    assert proof_of(in_order([ROOT, USER])[1], 0.1) is None


def test_a_cited_claim_that_is_refuted_is_not_used():
    false = replace(ROOT, assume=[])
    findings = check([false, USER], **QUICK)
    assert [finding.verdict for finding in findings] == ["refuted", "not-refuted"]


def test_a_cited_claim_is_not_assumed_at_a_guess_of_its_constant():
    vague = replace(ROOT, constants={"c": "?"}, show=f"{ROOT.show} and c > 0")
    assert check(USER, lemmas=[vague], **QUICK).verdict == "not-refuted"


def test_a_cited_claim_that_is_proved_is_a_lemma_like_any_other():
    easy = Claim("root", given=N, show="a * b >= 0", cited="a book")
    assert check(replace(USER, show="a * b + 1 > 0"), lemmas=[easy], **QUICK).verdict == "proved"


@pytest.mark.parametrize("steps", [[], ["a * a + 1 >= 2 * a"], [{"show": "a * a + 1 >= 2 * a"}]])
def test_a_cited_claim_that_is_not_needed_puts_no_condition_on_a_proof(steps):
    both = replace(ROOT, show=f"{ROOT.show} and a * a + 1 >= 2 * a")
    finding = check(replace(USER, steps=steps, show="a * a + 2 >= 2 * a"), lemmas=[both], **QUICK)
    assert {finding.verdict, *(step.verdict for step in finding.steps)} == {"proved"}


def test_only_the_steps_that_need_a_cited_claim_rest_on_it():
    finding = check(replace(USER, steps=[USER.show], show="a * a < 2 * b * b + 1"), lemmas=[ROOT], **QUICK)
    assert (finding.steps[0].verdict, finding.verdict) == ("proved-if", "proved")


def test_a_cited_claim_makes_nothing_vacuous():
    absurd = replace(USER, assume=["b >= 1", "a * a == 2 * b * b"], show="a < 0")
    finding = check(absurd, lemmas=[ROOT], **QUICK)
    assert finding.verdict == "proved-if" and "possibly vacuous" in finding.caveat


def test_it_is_used_at_other_sets():
    sums = {"X": "Set", "f": "X -> Nat"}
    general = Claim(
        "root", given=sums, assume=["max(f) >= 1"], show="sum(f) ** 2 != 2 * max(f) ** 2", cited="-"
    )
    user = replace(general, name="user", given={"Y": "Set", "f": "Y -> Nat"}, using=["root(f=f)"], cited="")
    assert check(user, lemmas=[general], **QUICK).conditions == ("root",)


def test_the_cache_follows_the_cited_claim(monkeypatch, tmp_path):
    monkeypatch.setenv("FQI_VERIFY_NO_CACHE", "")
    monkeypatch.setenv("FQI_VERIFY_CACHE_DIR", str(tmp_path))
    roots = [ROOT, ROOT, replace(ROOT, cited=""), replace(ROOT, assume=[])]
    verdicts = [check([root, USER], **QUICK)["user"].verdict for root in roots]
    assert verdicts == ["proved-if", "proved-if", "not-refuted", "not-refuted"]


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({}, True),
        ({"verdict": "proved"}, False),
        ({"rests_on": {}}, False),
        ({"rests_on": {"root": {"given": N, "show": "a >= 0"}}}, False),
    ],
)
def test_a_certificate_holds_only_with_its_conditions(found, tmp_path, change, is_valid):
    document = json.loads(found["later"].certificate) | change
    (tmp_path / "c.json").write_text(json.dumps(document | {"digest": digest(document)}))
    replay = replay_certificate(tmp_path / "c.json")
    assert replay.ok == is_valid
    assert not is_valid or (replay.verdict == "proved-if" and "a * a != 2 * b * b" in repr(replay))


def test_a_cited_claim_about_the_mdp_is_used_in_a_step_and_under_a_quantifier(tmp_path):
    given = {"pi": "Policy"} | N
    show = "J(pi) + indicator(a * a == 2 * b * b) <= J_star"
    root = Claim("root", given=given, assume=["b >= 1"], show=show, cited="-")
    user = replace(root, name="user", cited="", using=["root"], steps=[show], given=given | {"k": "Nat"})
    user = replace(user, show="all(J(pi) + indicator(a * a == 2 * b * b) <= J_star + i for i in range(k))")
    finding = check(user, lemmas=[root], certify=True, **QUICK)
    assert [x.verdict for x in (*finding.steps, finding)] == ["proved-if", "proved-if"]
    (tmp_path / "c.json").write_text(finding.certificate)
    assert replay_certificate(tmp_path / "c.json").ok
