"""The stored proofs of the library: all are current, and a bad one is never believed."""

import pytest

from fqi_verify.kernel import KernelError, bind
from fqi_verify.prover import chapters, forms, stored
from fqi_verify.prover.library import Topic, topics

REFRESH = "Run python scripts/store_proofs.py"
CLAIM = '[mine]\ngiven = { x = "Real" }\nassume = ["x > 1"]\nshow = "x * x > 1"\n'


def no_search(claim, form):
    pytest.fail(f"{claim.name} has no proof that the kernel accepts. {REFRESH}")


@pytest.mark.parametrize("topic", [t for t in topics() if t.is_claim_file], ids=lambda topic: topic.name)
def test_each_claim_of_the_library_is_proved_by_what_is_stored(topic, monkeypatch):
    monkeypatch.setattr(chapters, "searched", no_search)
    for name, result in topic.results.items():
        records = [record for record in topic.records.get(name, ()) if record.text == topic.digest(name)]
        assert any(record.proof for record in records), f"{name} is stale. {REFRESH}"
        for record in (record for record in records if record.proof):
            form = tuple(int(count) for count in record.form.split(",") if count)
            theorem = result(*forms.own_sorts(record.generic, form))
            assert theorem.conclusion is bind("forall", *chapters.stated(result.claim, form)), REFRESH


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "mine.claims.toml"
    path.write_text(CLAIM, encoding="utf-8")
    topic = Topic(path)
    stored.write(topic.proofs, [topic.results["mine"].record((), with_proof=True)])
    return path


def test_a_current_record_needs_neither_the_search_nor_the_parser(path, monkeypatch):
    monkeypatch.setattr(chapters, "searched", no_search)
    topic = Topic(path)
    assert topic.results["mine"]().conclusion is bind("forall", *topic.results["mine"].statement())
    assert "claims" not in vars(topic)


def test_an_edited_claim_is_searched_for(path):
    path.write_text(CLAIM.replace("x * x > 1", "x * x > x"), encoding="utf-8")
    result = Topic(path).results["mine"]
    assert result().conclusion is bind("forall", *chapters.stated(result.claim, ()))


def test_an_old_proof_does_not_prove_a_claim_that_has_become_false(path):
    path.write_text(CLAIM.replace("x * x > 1", "x * x > 2"), encoding="utf-8")
    with pytest.raises(KernelError, match="left to prove"):
        Topic(path).results["mine"]()


@pytest.mark.parametrize("field", ["statement", "proof"])
def test_a_damaged_record_is_passed_over(path, field):
    topic = Topic(path)
    [record] = topic.records["mine"]
    stored.write(topic.proofs, [record._replace(**{field: getattr(record, field)[:40]})])
    result = Topic(path).results["mine"]
    assert result().conclusion is bind("forall", *chapters.stated(result.claim, ()))


def test_a_claim_may_be_about_one_of_several_products(tmp_path):
    path = tmp_path / "mine.claims.toml"
    path.write_text(
        '[mine]\ngiven = { X = "S | S, A", x = "X -> Real" }\nshow = "T(x) <= T(x) + 1"\n', "utf-8"
    )
    result = Topic(path).results["mine"]
    for axes in (("S",), ("S", "A")):
        sorts = tuple(map(forms.finite, axes))
        assert result.statement(sorts)[0][0].sort.axes == sorts and result(sorts)
    with pytest.raises(KernelError):
        result.statement((forms.finite("A"),))
