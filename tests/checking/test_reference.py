"""The stored statements of the library only save time."""

import json

from fqi_verify.checking import reference
from fqi_verify.checking.reference import Entry, kept, look_up
from fqi_verify.prover import kinship
from fqi_verify.prover.library import Topic

REFRESH = "Run python scripts/store_statements.py"


def test_what_is_stored_is_what_would_be_written():
    entries = look_up()
    current = [entry for entry in entries if entry.key in kept()]
    assert len(current) > 0.8 * len(entries), REFRESH
    assert [entry.said() for entry in current[::25]] == [entry.written() for entry in current[::25]], REFRESH


def test_a_result_that_has_changed_is_written_afresh(tmp_path, monkeypatch):
    def entry(show):
        path = tmp_path / f"{len(show)}.claims.toml"
        path.write_text(f'[mine]\ngiven = {{ x = "Real" }}\nshow = "{show}"\n', encoding="utf-8")
        return Entry(Topic(path).results["mine"], "")

    old, new = entry("x * x >= 0"), entry("abs(x) >= 0")
    monkeypatch.setattr(reference, "kept", lambda: {old.key: old.written()._replace(conclusion="stored")})
    assert (old.said().conclusion, new.said().conclusion) == ("stored", "abs(x) >= 0")


def test_the_stored_traits_are_those_of_the_library():
    stored, current = json.loads(kinship.INDEX.read_text("utf-8")), json.loads(kinship.index())
    assert sum(stored.get(name) != traits for name, traits in current.items()) < 0.02 * len(current), REFRESH


def test_draws_are_shown_as_they_are_typed_and_no_name_is_internal():
    (markov,) = look_up(["draws_markov"])
    assert markov.written().premises[0] == "draw x[i] ~ X for i in range(n)"
    texts = (text for said in kept().values() for text in (*said.premises, said.conclusion))
    assert [text for text in texts if "%" in text or "#" in text] == []
