"""Verdicts that need more than a witness: settled quantifiers, continued sequences and unnamed constants."""

import json
from functools import cache
from pathlib import Path

import pytest

from fqi_verify import Claim, InputError, check, tighten
from fqi_verify.checking.certificates.claims import digest
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.language import load_claims

FILES = [Path(__file__).with_name(f"{name}.claims.toml") for name in ("settled", "unnamed")]
CLAIMS = {claim.name: claim for path in FILES for claim in load_claims(path)}


@cache
def finding(name):
    return check(CLAIMS[name], lemmas=list(CLAIMS.values()), certify=True)


def replayed(name, folder, **changes):
    document = json.loads(finding(name).certificate) | changes
    document = {key: value for key, value in document.items() if value is not None}
    (path := folder / "certificate.json").write_text(json.dumps(document | {"digest": digest(document)}))
    return replay_certificate(path)


@pytest.mark.parametrize("name", CLAIMS)
def test_each_verdict_is_as_expected_and_replays(name, tmp_path):
    assert finding(name).is_expected(strict=True)
    assert replayed(name, tmp_path).ok
    assert not finding(name).witness or len(finding(name).witness.lines()) <= 10


def test_a_witness_does_not_replay_without_what_settles_it(tmp_path):
    assert not replayed("every_number_is_a_square", tmp_path, settled=None).ok
    assert not replayed("every_number_is_a_square", tmp_path, witness={"y": "4"}).ok
    with pytest.raises(InputError, match="proofs"):
        replayed("every_number_is_a_square", tmp_path, settled={"proofs": 3})


def test_a_quantifier_with_one_undefined_element_and_no_false_one_is_ill_defined():
    assert check(Claim(show="all(1 / x != 0 for x in Real)"), effort=0.2).verdict == "ill-defined"


def test_a_continued_sequence_must_start_as_its_list_says(tmp_path):
    assert finding("halving_stays_large").witness.to_json()["x"] == ["1", "1/2", "1/4"]
    assert replayed("halving_stays_large", tmp_path, witness={"x": ["1"], "k": "9"}).ok
    assert not replayed("halving_stays_large", tmp_path, witness={"x": ["1", "1/3"], "k": "9"}).ok


def test_a_proof_names_its_value(tmp_path):
    assert finding("squares_of_sums").json()["constants"] == {"c": "2"}
    assert not replayed("squares_of_sums", tmp_path, constants={"c": "1"}).ok
    with pytest.raises(InputError, match="positive"):
        replayed("squares_of_sums", tmp_path, constants={"c": "0"})


def test_a_refutation_needs_a_family_that_breaks_every_value(tmp_path):
    [number] = finding("squares_are_linear").family
    assert "Every positive c fails" in repr(finding("squares_are_linear"))
    for family in (None, {}, {number: "1/t"}, {number: "-t"}):
        assert not replayed("squares_are_linear", tmp_path, family=family).ok
    with pytest.raises(InputError, match="powers of t"):
        replayed("squares_are_linear", tmp_path, family={number: "exp(t)"})


def test_a_step_that_brings_the_model_does_not_keep_a_family_from_being_found(tmp_path):
    claim = Claim(given={"k": "Nat"}, constants={"c": "?"}, steps=["gamma < 1"], show="k <= c")
    (path := tmp_path / "false.json").write_text(check(claim, effort=0.2, certify=True).certificate)
    assert replay_certificate(path).verdict == "refuted"


def test_a_true_claim_that_needs_a_huge_value_is_not_refuted():
    found = check(
        Claim(given={"x": "Real"}, constants={"c": "?"}, show="5000 * x**2 <= c * x**2"), effort=0.2
    )
    assert (found.verdict, found.witness, found.family) == ("not-refuted", None, None)
    assert "No family" in found.warnings[-1]


def test_tighten_starts_from_the_value_that_is_found():
    [bracket] = tighten(CLAIMS["squares_of_sums"], effort=0.2).brackets
    assert bracket.proved_at == "2"


def test_a_set_too_large_to_search_is_said_to_be():
    claim = Claim(given={"X": "Set", "f": "X -> Real"}, assume=["len(X) >= 100000"], show="sum(f) <= 1")
    finding = check(claim, effort=0.05)
    assert finding.verdict == "not-refuted"
    assert any("beyond the sizes" in warning for warning in finding.warnings)
