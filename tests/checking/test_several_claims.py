"""Claims that cite each other, in one process or several."""

import multiprocessing
from functools import partial

import pytest

import fqi_verify
from fqi_verify import Claim, InputError
from fqi_verify.checking import Settings, check_tasks, in_order, proof_of
from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover

X = {"x": "Real"}
SQUARE = Claim("square", given=X, show="2 * x <= x**2 + 1")
SHIFTED = Claim("shifted", given=X, show="2 * exp(x) <= exp(x)**2 + 1", using=["square(exp(x))"])
FALSE = Claim("false", given=X, show="x <= 1")
BROKEN = Claim("broken", given=X, show="x <= typo")

check = partial(fqi_verify.check, effort=0.1)


def test_a_later_claim_cites_an_earlier_one():
    findings = check([SQUARE, SHIFTED])
    assert findings["shifted"].verdict == "proved"
    assert findings[1].lemmas == ("square",)
    assert check(SHIFTED, lemmas=[SQUARE, SHIFTED]).json() == findings[1].json()
    assert translate(SHIFTED).is_proved_by(proof_of(in_order([SQUARE, SHIFTED])[1]), translate(SHIFTED).show)


def test_only_the_claims_that_are_cited_are_proved(monkeypatch):
    asked, prove = [], Prover.prove

    def noting(self, formula, share=1):
        asked.append(self.statement.claim.name)
        return prove(self, formula, share)

    monkeypatch.setattr(Prover, "prove", noting)
    check(Claim("last", given=X, show="x <= x", using=["square_nonnegative"]), lemmas=[SQUARE, SHIFTED])
    assert asked == ["last"]


def test_a_claim_cannot_cite_itself_or_a_later_one():
    circular = Claim("circular", given=X, show="x <= 1", using=["circular"])
    findings = check([circular, SHIFTED, SQUARE])
    assert [rejection.name for rejection in findings.rejections] == ["circular", "shifted"]
    assert [finding.name for finding in findings] == ["square"]


def test_a_misspelt_citation_gets_a_suggestion_even_in_a_false_claim():
    with pytest.raises(InputError, match="Did you mean 'square'"):
        check(Claim(given=X, show="x < 0", using=["sqaure"]), lemmas=[SQUARE])


@pytest.mark.parametrize("lemma", [FALSE, BROKEN])
def test_an_unproved_lemma_is_not_used(lemma):
    findings = check([lemma, Claim("user", given=X, show="x <= x + 1", using=[lemma.name])])
    assert (findings["user"].verdict, findings["user"].lemmas) == ("proved", ())
    assert f"`{lemma.name}`, which is not proved" in findings["user"].warnings[0]


def test_a_false_lemma_proves_nothing():
    assert check(Claim(given=X, show="x <= 2", using=["false(x)"]), lemmas=[FALSE]).verdict == "refuted"


def test_one_bad_claim_hides_no_other():
    findings = check([BROKEN, FALSE, SQUARE])
    assert [finding.verdict for finding in findings] == ["refuted", "proved"]
    assert (findings.exit_status(), findings[:1].exit_status(), findings[1:].exit_status()) == (2, 1, 0)
    assert str(findings).endswith("1 proved, 1 refuted, 1 not understood")


def test_findings_and_certificates_do_not_depend_on_the_split():
    def run(jobs):
        findings = check([SQUARE, FALSE, BROKEN, SHIFTED], jobs=jobs, certify=True)
        return findings.json(), [finding.certificate for finding in findings]

    assert run(3) == run(1)


def test_abandoning_a_run_ends_its_workers():
    before = multiprocessing.active_children()
    pending = check_tasks(in_order([FALSE, SQUARE, SHIFTED]), Settings(), jobs=2)
    next(pending)
    assert len(multiprocessing.active_children()) == len(before) + 2
    pending.close()
    assert multiprocessing.active_children() == before
