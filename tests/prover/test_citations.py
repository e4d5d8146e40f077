"""An earlier claim applies at other sets than its own."""

import json

import pytest

from fqi_verify import Claim, InputError, check
from fqi_verify.checking.certificates.replaying import replay_certificate

VARIANCE = Claim("spread", given={"X": "RandomVariable"}, show="Var(X) <= E(X**2)")


def cited(lemma, hint, **claim):
    finding = check(Claim(using=[hint], **claim), lemmas=[lemma], certify=True, effort=0.3)
    assert (finding.verdict, finding.lemmas) == ("proved", (lemma.name,))
    return finding


def test_a_lemma_applies_to_a_random_variable_of_another_name_and_replays(tmp_path):
    given = {"Y": "RandomVariable", "Z": "RandomVariable"}
    finding = cited(VARIANCE, "spread", given=given, show="Var(Y) + Var(Z) <= E(Y**2) + E(Z**2)")
    assert "instantiate" in {row[0] for row in json.loads(finding.certificate)["derivation"]["rules"]}
    (tmp_path / "c.json").write_text(finding.certificate)
    assert replay_certificate(tmp_path / "c.json").ok


def test_an_argument_that_fits_at_no_sets_is_bad_input():
    claim = Claim(given={"s": "S"}, using=["spread(s)"], show="V_star[s] <= Vmax")
    with pytest.raises(InputError, match="wrong sort"):
        check(claim, lemmas=[VARIANCE])
