"""The engine knows no reinforcement learning."""

import re
from pathlib import Path

import pytest

import fqi_verify

FIELD = re.compile(
    r"polic[yi]|reward|bellman|greedy|occupanc|rmax|[vq]function|[vq]_star|dataset|mdp", re.IGNORECASE
)
# A claim file has the keys `mdp`, `objective` and `rewards`.
KEYS = re.compile(
    r"""\b(?:self|claim)\.(?:mdp|rewards)\b|^ *"?(?:mdp|objective|rewards)"?: .*|\bmdp=""", re.MULTILINE
)


@pytest.mark.parametrize("package", ["kernel", "language", "prover"])
def test_no_word_of_the_field_is_in_the_engine(package):
    files = sorted((Path(fqi_verify.__file__).parent / package).rglob("*.py"))
    found = {file.name: FIELD.findall(KEYS.sub("", file.read_text("utf-8"))) for file in files}
    assert len(found) > 5
    assert {name: words for name, words in found.items() if words} == {}
