"""An edit does not search again for the proofs of the claims that it cites."""

from pathlib import Path

import pytest

from fqi_verify import check
from fqi_verify.checking import proofs
from fqi_verify.checking.cache import Cache
from fqi_verify.prover.claims import Prover

NOTES = """
[contracts]
given = { v = "VFunction" }
show = "sup_norm(T(v) - V_star) <= gamma * sup_norm(v - V_star)"

[twice]
given = { v = "VFunction" }
using = ["contracts(v)", "contracts(T(v))"]
show = "sup_norm(T(T(v)) - V_star) <= gamma ** 2 * sup_norm(v - V_star)"

[wrong]
show = "gamma < 1/2"
expect = "false"

[last]
given = { v = "VFunction" }
using = ["twice(v)", "wrong"]
show = "sup_norm(T(T(v)) - V_star) <= 2 * gamma ** 2 * sup_norm(v - V_star)"
"""
EDITED = NOTES.replace("2 * gamma", "3 * gamma")


@pytest.fixture
def run(monkeypatch):
    """Check a text, for its findings and the claims that the prover worked on."""
    names, prove = set(), Prover.prove

    def noting(self, *arguments, **options):
        names.add(self.statement.claim.name)
        return prove(self, *arguments, **options)

    def checked(text, **options):
        names.clear()
        Path("a.claims.toml").write_text(text)
        return list(check("a.claims.toml", effort=0.1, **options)), set(names)

    monkeypatch.setattr(proofs, "QUICK", 0)
    monkeypatch.setattr(Prover, "prove", noting)
    checked(NOTES)
    return checked


def test_only_the_edited_claim_is_searched_and_its_finding_is_the_same(run):
    findings, searched = run(EDITED)
    assert searched == {"last"}
    assert findings[-1].verdict == "proved" and findings[-1].rests_on
    afresh, searched = run(EDITED, cache=False)
    assert searched == {"contracts", "twice", "wrong", "last"}
    assert findings == afresh


def test_a_cited_claim_that_changes_loses_its_proof(run):
    findings, _ = run(EDITED.replace("<= gamma ** 2", "<= gamma ** 3"))
    assert findings[1].verdict == "refuted"
    assert "twice" not in findings[-1].json()["used"]["claims"]


@pytest.mark.parametrize("planted", ["damaged", "of another claim"])
def test_a_kept_proof_is_not_believed(run, monkeypatch, planted):
    read, texts = Cache.proof, []

    def swapped(self, task):
        texts.append(read(self, task))
        return texts[0] if planted == "of another claim" else "AAAA"

    monkeypatch.setattr(Cache, "proof", swapped)
    findings, searched = run(EDITED)
    assert {"twice", "wrong"} <= searched and findings[-1].verdict == "proved"


def test_a_claim_whose_steps_bring_a_model_and_an_order_is_kept_without_them(run):
    text = """
    [rule]
    given = { u = "Seq[Real]", k = "Nat" }
    assume = ["u[0] == 0", "all(u[i + 1] == u[i] + 2 * i + 1 for i in Nat)"]
    steps = ["gamma < 1", "all(a <= a for a in A)"]
    show = "u[k] == k**2"

    [user]
    given = { u = "Seq[Real]", k = "Nat" }
    assume = ["u[0] == 0", "all(u[i + 1] == u[i] + 2 * i + 1 for i in Nat)"]
    using = ["rule(u, k)"]
    show = "u[k] + 1 > k**2"
    """
    run(text)
    findings, searched = run(text.replace("+ 1 >", "+ 2 >"))
    assert searched == {"user"}
    assert (findings[-1].verdict, findings[-1].lemmas) == ("proved", ("rule",))
