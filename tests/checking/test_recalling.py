from dataclasses import replace

import pytest

from fqi_verify import Claim
from fqi_verify.auditing import builtin
from fqi_verify.checking import Settings, Task, as_ready, in_order, judging
from fqi_verify.checking.recalling import recalled
from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover

SETTINGS = Settings(cache=False, effort=0.3)
TRUE = Claim(
    given={"x": "Real", "y": "Real"},
    assume=["y > 5", "x > 1"],
    steps=["x > 0"],
    show="x * x > x",
    expect="true",
)
FALSE = replace(TRUE, show="x * x < x", expect="false")


@pytest.mark.parametrize("claim", [TRUE, FALSE], ids=["true", "false"])
def test_evidence_gives_the_same_finding_with_no_search(claim, monkeypatch):
    found, text = judging.judge(Task(claim), SETTINGS), judging.evidence(Task(claim), SETTINGS)
    monkeypatch.setattr(judging, "search", lambda *_, **__: pytest.fail("it searched"))
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: pytest.fail("it called the prover"))
    assert str(judging.judge(Task(claim, evidence=text), SETTINGS)) == str(found)


@pytest.mark.parametrize(
    ("source", "claim", "verdict"),
    [
        (TRUE, FALSE, "refuted"),
        (FALSE, TRUE, "proved"),
        (TRUE, replace(TRUE, assume=["y > 5", "x > 0"], expect="false"), "refuted"),
        (TRUE, replace(TRUE, assume=["y > 5", "x > 1", "y < 0"]), "vacuous"),
        (FALSE, Claim(given={"z": "Real"}, show="z * z >= 0"), "proved"),
    ],
)
def test_evidence_for_another_claim_decides_nothing(source, claim, verdict):
    text = judging.evidence(Task(source), SETTINGS)
    for evidence in (text, text[:-9], "?"):
        assert judging.judge(Task(claim, evidence=evidence), SETTINGS).verdict == verdict


def test_the_evidence_of_the_lecture_is_current():
    course = builtin.course()
    claims = [form.claim for result in course.results.values() for form in result.forms]
    stale = [
        claim.name
        for claim in claims
        if claim.expect == "true"
        and len(recalled(translate(claim), course.evidence.get(claim.name, "")).attempts) <= len(claim.steps)
    ]
    assert not stale, "Run scripts/store_evidence.py."


def test_a_finding_from_the_cache_waits_for_no_other(tmp_path, monkeypatch):
    monkeypatch.setenv("FQI_VERIFY_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("FQI_VERIFY_NO_CACHE", "")
    tasks = in_order([Claim("new", show="1 < 2"), Claim("known", show="1 < 3")])
    list(as_ready(tasks[1:], Settings()))
    assert [(i, finding.name) for i, finding in as_ready(tasks, Settings())] == [(1, "known"), (0, "new")]
    assert [i for i, _ in as_ready(tasks, Settings(), ordered=True)] == [0, 1]
