import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fqi_verify import Claim, InputError, load_claims
from fqi_verify.language import read_claims, translate

CLEAN = """\
# Notes
[first]
title = "Plain"
given = { x = "Real" }
constants = { c = "0.1" }
assume = [
  "x >= 1",  # a comment
]
show = "c <= x"

[second]
show = "gamma < 1"
"""


@pytest.fixture
def save(tmp_path):
    def write(text, name="notes.claims.toml"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" = ", "\u00a0=\u00a0"),
        CLEAN.replace('"0.1"', "0.1"),
        CLEAN.replace('given = { x = "Real" }\n', "") + '[first.given]\nx = "Real"',
        '[first.given]\nx = "Real"\n' + CLEAN.replace('given = { x = "Real" }\n', ""),
        CLEAN.replace('[\n  "x >= 1",  # a comment\n]', '"x >= 1"'),
        CLEAN.replace("[first]", '  [ "first" ]  # why'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, text):
    assert load_claims(save(text)) == load_claims(save(CLEAN))


def test_a_greek_name_needs_no_quotes(save):
    [claim] = load_claims(save('[théorème]\ngiven = { ε = "Real" }\nshow = "ε == ε"'))
    assert (claim.name, claim.given, claim.show) == ("théorème", {"ε": "Real"}, "ε == ε")


def test_claims_know_their_lines(save):
    first, second = load_claims(save(CLEAN))
    assert (first.origin.line, first.origin.key_lines["show"], second.origin.line) == (2, 9, 11)


def test_what_looks_like_a_header_inside_a_string_is_text(save):
    [claim] = load_claims(save('[a]\ntitle = """\n[b]\n"""\nshow = "1 < 2"'))
    assert claim.title == "[b]\n"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('[bad]\nshwo = "1 < 2"', "claim bad, shwo (line 2): unknown key 'shwo'. Did you mean 'show'?"),
        ('[bad]\ntitle = "x"', "there is no `show`"),
        ("[bad]\nshow = 1 < 2", "(line 2)"),
        ("[bad]\nshow = x < 2", "goes in quotes"),
        ("[bad]\nshow = “1 < 2”", "curly"),
        ('[bad]\nshow = "1 < 2', "not closed"),
        ('[bad]\nassume = ["1 < 2"\nshow = "1 < 2"', "Unclosed array"),
        ('[bad]\ntitle = "\\gamma"\nshow = "1 < 2"', "single quotes"),
        ('[bad]\nshow = "1 < 2"\nshow = "1 < 3"', "appears twice"),
        ('[bad]\nshow = "1 < 2"\nrewards = "singed"', "Did you mean 'signed'?"),
        ('[bad]\nshow = "1 < 2"\ngiven = ["x"]', "expected a table"),
        ("[bad]\nshow = true", "expected text"),
        ('[[bad]]\nshow = "1 < 2"', "single brackets"),
        ('[lemma_3.1]\nshow = "1 < 2"', '["lemma_3.1"]'),
        ('[my claim]\nshow = "1 < 2"', "spaces goes in quotes"),
        ('show = "1 < 2"', "belongs to no claim"),
        ("[bad]\nshow = " + "[" * 9000 + "]" * 9000, "nested too deeply"),
        ("[bad]\n" + "a." * 5000 + "b = 1", "past the limits"),
        ("[bad]\nconstants = { c = " + "9" * 5000 + " }", "too long"),
    ],
)
def test_a_bad_claim_is_named_and_hides_no_other(save, bad, message):
    error, *rest = read_claims(save(f"{bad}\n{CLEAN}"))
    assert message in str(error)
    assert "notes.claims.toml" in str(error)
    assert [claim.name for claim in rest] == ["first", "second"]


def test_a_duplicate_name_points_at_both(save):
    *_, error = read_claims(save(CLEAN + '[first]\nshow = "1 < 2"'))
    assert "(line 13): duplicate name: line 2 has it too" in str(error)
    assert error.name == "first"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "no claim"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("#" * 2**22, "larger than the limit"),
    ],
    ids=["empty", "utf-16", "large"],
)
def test_a_bad_file_is_refused_with_its_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        load_claims(save(text))


NOTES = """\
# Week 3

```claim
[plain]
show = "gamma < 1"
```

> ~~~{claim}
> [quoted]
> show = "gama < 1"
> ~~~

````markdown
```claim
[only_an_example]
```
````

<!--
```claim
[commented_out]
```
-->

<details>
```claim named_on_the_fence
show = "gamma >= 0"
```
</details>

```claim
show = "1 < 2"
```
"""


@pytest.mark.parametrize("name", ["notes.md", "notes.QMD"])
def test_markdown_blocks_are_claims_with_their_lines(save, name):
    claims = load_claims(save(NOTES, name))
    found = [(claim.name, claim.origin.line) for claim in claims]
    assert found == [("plain", 4), ("quoted", 9), ("named_on_the_fence", 26), ("line_31", 31)]
    with pytest.raises(InputError, match=r"claim quoted, show \(line 10\)"):
        translate(claims[1])


def test_a_claim_survives_its_table():
    claim = Claim("c", show="x > 0", given={"x": "Real"}, assume=["x > 1"], rewards="signed")
    assert Claim.from_table("c", claim.table()) == claim


SCRAPS = st.sampled_from(
    [*"[]{}\"'=.,#\n\\ \t\x00\x1b", '"""', "'''", "[a]", "[[", "show", "inf", "1e999999", "```claim\n"]
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), SCRAPS), max_size=4), st.booleans())
def test_any_damage_gives_claims_or_input_errors(tmp_path_factory, edits, as_markdown):
    text = CLEAN
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    path = tmp_path_factory.getbasetemp() / ("damaged.md" if as_markdown else "damaged.claims.toml")
    path.write_text(f"```claim\n{text}\n```" if as_markdown else text)
    try:
        assert all(translate(claim).claim is claim for claim in load_claims(path))
    except InputError as error:
        assert "damaged" in str(error)
        assert "\x1b" not in str(error)
