"""An earlier claim applies at other sets than its own."""

import json

import pytest

from fqi_verify import Claim, InputError, check
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.kernel import bind
from fqi_verify.language.shapes import USUAL
from fqi_verify.prover.auto.citing.catalogue import sort_choices
from fqi_verify.prover.library import results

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


SIZES = Claim("sizes", given={"X": "Set", "f": "X -> Real"}, show="sum(f) <= len(X) * max(f)")


@pytest.mark.parametrize(
    ("hint", "given", "show"),
    [
        ("sizes", {"Y": "Set", "g": "Y -> Real"}, "sum(g) <= len(Y) * max(g)"),
        ("sizes(V_star)", {}, "sum(V_star) <= len(S) * max(V_star)"),
        ("sizes(q[s])", {"q": "QFunction", "s": "S"}, "sum(q[s]) <= len(A) * max(q[s])"),
    ],
)
def test_a_lemma_about_a_set_applies_to_any(hint, given, show):
    cited(SIZES, hint, given=given, show=show)


def test_a_result_that_a_hint_can_take_at_plain_numbers_is_proved_there():
    choices = (
        (result, sorts) for result in results().values() for sorts in sort_choices(result, [(), USUAL[:1]])
    )
    instances = [(result, sorts) for result, sorts in choices if () in sorts]
    assert instances
    for result, sorts in instances:
        variables, formula = result.statement(*sorts)
        assert result(*sorts).conclusion is bind("forall", variables, formula)
