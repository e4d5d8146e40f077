"""Property tests of claims over sets and sorts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fqi_verify import Claim
from fqi_verify.strategies import Counterexample, holds_on_examples, instances

GIVEN = {"X": "Set", "p": "Dist[X]", "U": "Subset[X]", "x": "X", "k": "Int", "b": "Bool"}
TAIL = Claim(
    given=GIVEN, assume=["x in U", "k < 0", "b"], show="sum(p[y] for y in U if y >= x) >= p[x] + k + 1"
)


def test_a_true_claim_holds_and_its_hypotheses_are_met():
    assert holds_on_examples(TAIL, 30, least_met=0.9).decided >= 27


def test_the_variable_of_a_quantifier_is_drawn():
    claim = Claim(given={"X": "Set"}, show="all(len(U) <= 2 for U in Subset[X])")
    with pytest.raises(Counterexample) as caught:
        holds_on_examples(claim, 40)
    assert len(caught.value.example["U"]) > 2


@settings(max_examples=15, deadline=None, derandomize=True)
@given(instances(TAIL, around=st.just({"X": 7, "U": [1, 5], "b": True}), climb=False))
def test_a_family_gives_a_set_its_size(example):
    assert 7 <= example["X"] == len(example["p"]) <= 9
    assert example["U"][:2] == (1, 5)
    assert example["b"] is True
