"""Every block that is marked as a claim is read, in each dialect of Markdown."""

from pathlib import Path

import pytest

from fqi_verify import InputError
from fqi_verify.language import read_claims

BODY = 'show = "gamma < 1"'


def read(tmp_path, text):
    (tmp_path / "notes.md").write_text(f"```claim first\n{BODY}\n```\n\n{text.replace('@@', BODY)}\n")
    return read_claims(tmp_path / "notes.md")[1:]


def test_blocks_in_several_dialects():
    claims = read_claims(Path(__file__).parent / "cases" / "fences.md")
    assert [claim.origin.line for claim in claims] == [3, 8, 13, 19, 25]


@pytest.mark.parametrize(
    "info",
    [
        *["claim x", "CLAIM x", "claims x", "toml claim x", "claim toml x", "toml:claim x", "{claim} x"],
        *["{claim x}", "{claim, label=x}", "{claim x, echo=FALSE}", "{.claim #x}", "{#x .toml .claim}"],
        *["{ .toml .claim #x title='a b' }", "toml {.claim #x}", '{.toml class="wide claim" id=x}'],
        *['claim title="Lemma 1" name="x"', "{code-block} claim\n:name: x", "{claim}\n#| label: x"],
        *["python claim x", "toml-claim x", "claim-toml x", "{code-cell} toml\n:tags: [claim]\n:name: x"],
        *["{toml}\n#| classes: claim\n#| label: x", "{code-block} toml\n---\nclass: claim\nname: x\n---"],
        "{code-block} toml\n:class: claim\n:label: x",
    ],
)
@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_each_way_to_mark_and_name_a_fence(tmp_path, info, fence):
    (claim,) = read(tmp_path, f"{fence}{info}\n@@\n{fence}")
    assert (claim.name, claim.show) == ("x", "gamma < 1")


@pytest.mark.parametrize(
    "text",
    [
        "!!! note\n    ```claim\n    @@\n    ```",
        '??? note "A"\n\n    === "B"\n\n        ```claim\n        @@\n        ```',
        "!!! note\n\n\t```claim\n\t@@\n\t```",
        "/// note\n```claim\n@@\n```\n///",
        "> 1. text\n>\n>    ```claim\n>    @@\n>    ```",
        "Term\n:   text\n\n    ```claim\n    @@\n    ```",
        "[^1]: text\n\n    ```claim\n    @@\n    ```",
        "````{prf:theorem} Title\n:label: t\n\n```{claim}\n@@\n```\n````",
        "`````{tab-set}\n````{tab-item} A\n```{claim}\n@@\n```\n````\n`````",
        ":::{claim}\n@@\n:::",
        "!!! claim\n\n    ```toml\n    @@\n    ```",
        "/// claim\n```toml\n@@\n```\n///",
        "::::{note}\n:::{claim}\n@@\n:::\n::::",
        "::: {#thm-a}\n::: {.callout-note}\ntext\n:::\n```claim\n@@\n```\n:::",
        "::: {.claim}\n```toml\n@@\n```\n:::",
        "::: {.claim}\nIn words.\n\n```claim\n@@\n```\n:::",
        "<details>\n<summary>A</summary>\n```claim\n@@\n```\n</details>",
    ],
)
def test_a_claim_inside_another_block(tmp_path, text):
    (claim,) = read(tmp_path, text)
    assert claim.show == "gamma < 1"
    assert "show" in (tmp_path / "notes.md").read_text().split("\n")[claim.origin.key_lines["show"] - 1]


@pytest.mark.parametrize(
    "text",
    [
        "````markdown\n```claim\n@@\n```\n````",
        "````{code-block} md\n```claim\n@@\n```\n````",
        "<!--\n```claim\n@@\n```\n-->",
        "```{{claim}}\n@@\n```",
        "```{r claim}\n1\n```",
        "```toml\n@@\n```",
        "```reclaim\n@@\n```",
        "::: {.claim}\nEvery MDP has an optimal policy.\n:::",
        "```{prf:claim}\nEvery MDP has an optimal policy.\n```",
        "Open the block with ```claim",
    ],
)
def test_what_is_quoted_or_is_prose_is_no_claim(tmp_path, text):
    assert read(tmp_path, text) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a. ```claim\n   @@\n   ```", "line 5: this claim's fence is not read"),
        ("```python\nx = 1\n\n```claim\n@@\n```", "line 5: this block is not closed"),
        ("(@good) ```claim\n    @@\n    ```", "not read"),
        ("~~~python\nx = 1\n\n```claim\n@@\n```", "not closed"),
        ("/// claim\n@@\n///", "needs a fence"),
        (":::{claim}\nshw = 1\n:::", "unknown key"),
        ("<!-- note\n\n```claim\n@@\n```", "line 5: this comment is never closed"),
        (f"{'> ' * 40}```claim", "not read"),
        ("::: a\n" * 5000, "nested deeper"),
    ],
    ids=lambda text: text[:20],
)
def test_a_claim_that_cannot_be_read_is_an_error(tmp_path, text, cause):
    (error,) = read(tmp_path, text)
    assert isinstance(error, InputError)
    assert cause in str(error)
