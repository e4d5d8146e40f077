"""`instances` takes the slack out of its examples, and draws round a family when it is given one."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, assume, given, seed, settings
from hypothesis import strategies as st
from hypothesis.control import current_build_context

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, load_claims
from fqi_verify.search import replay
from fqi_verify.strategies import Counterexample, holds_on_examples, instances

CORPUS = Path(__file__).parents[1] / "corpus"
ANSWERS = json.loads((CORPUS / "answers.json").read_text())
CLAIMS = {claim.name: claim for path in sorted(CORPUS.glob("*.toml")) for claim in load_claims(path)}

RESIDUAL = Claim(
    "residual",
    given={"q": "QFunction", "eps": "Real"},
    assume=["sup_norm(q - T(q)) <= eps"],
    show="sup_norm(q - Q_star) <= eps / (1 - gamma)",
)
LEAVE = {"gamma": "1/2", "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], "r": [[1, 0], [0, 0]], "d0": [1, 0]}


def drawn(strategy, count=40):
    found = []

    @seed(0)
    @settings(max_examples=count, deadline=None, database=None)
    @given(strategy)
    def collect(example):
        found.append(example)

    collect()
    return found


@pytest.mark.parametrize("name", [name for name in CLAIMS if ANSWERS[name]["verdict"] == "refuted"])
def test_a_plain_property_test_catches_each_false_claim_of_the_corpus(name):
    @seed(0)
    @settings(max_examples=300, deadline=None, database=None, phases=[Phase.generate, Phase.target])
    @given(instances(CLAIMS[name]))
    def test(example):
        assume(example.meets_hypotheses)
        assert example.holds is not False, "caught"

    with pytest.raises(AssertionError, match="caught"):
        test()


def test_a_failure_is_reported_as_an_instance_and_replays():
    with pytest.raises(Counterexample) as caught:
        holds_on_examples(CLAIMS["greedy_loss_without_factor_two"], 300)
    example = caught.value.example
    assert replay(example.statement, example.statement.show, example.witness.to_json()).verdict == "refuted"
    report = "\n".join(caught.value.__notes__)
    assert "an instance of greedy_loss_without_factor_two, refuted" in report
    assert "Statement(" not in report


def test_most_error_bounds_are_met_with_equality():
    examples = drawn(instances(RESIDUAL, climb=False))
    assert sum(x["eps"] == x.value("sup_norm(q - T(q))") for x in examples) > len(examples) / 2


def test_a_level_is_set_at_the_edge_of_a_step_of_its_tail():
    """The tail steps down as the radius passes a value that the mean of n signs can take."""
    claim = Claim(
        given={"X": "RandomVariable", "n": "Nat", "delta": "Real"},
        assume=["0 < delta < 1", "n >= 1", "abs(X) <= 1"],
        show="Pr(mean(X, n) - E(X) > sqrt(2 * log(1 / delta) / n)) <= delta",
    )
    signs = st.fixed_dictionaries({"X": st.just({"values": [-1, 1], "probs": ["1/2"] * 2}), "n": st.just(40)})
    examples = drawn(instances(claim, around=signs, climb=False))
    fair = [x for x in examples if x["X"] == {"values": (-1, 1), "probs": (0.5, 0.5)}]
    heads = [20 * (1 + math.sqrt(math.log(1 / x["delta"]) / 20)) for x in fair]
    assert sum(math.ceil(j) - j < 0.05 for j in heads) > len(fair) / 2 > 2


def test_hypothesis_is_told_how_near_each_example_came():
    scores = []

    @st.composite
    def watched(draw):
        example = draw(instances(RESIDUAL))
        scores.extend(current_build_context().data.target_observations.values())
        return example

    drawn(watched())
    assert len(scores) > 10 and min(scores) < max(scores) <= 0


def test_one_test_may_draw_several_instances_of_a_claim():
    assert len(drawn(st.tuples(instances(RESIDUAL), instances(RESIDUAL)), 15)) == 15


def test_the_record_says_how_near_the_examples_came():
    tight = holds_on_examples(RESIDUAL)
    loose = holds_on_examples(Claim(given={"x": "Real"}, assume=["1 <= x <= 2"], show="x <= 8"), 20)
    assert max(tight.ratios) > 0.99
    assert (loose.met, loose.tight, max(loose.ratios)) == (loose.drawn, 0, 0.25)
    assert str(loose).endswith("0 with equality, the nearest other at 25% of the bound")
    assert (tight + loose).drawn == tight.drawn + loose.drawn


def test_a_member_of_a_family_is_enlarged_and_perturbed_and_the_rest_is_built():
    examples = drawn(instances(RESIDUAL, around=st.just(LEAVE), climb=False), 60)
    assert all(x.meets_hypotheses and x.holds for x in examples)
    assert len({(len(x["q"]), len(x["q"][0])) for x in examples}) > 2
    assert len({x["gamma"] for x in examples}) > 1 < len({x["q"] for x in examples})
    assert all(abs(x.value("J_star") - 2) <= Fraction(1, 2) for x in examples)
    assert sum(x.value("J_star") == 2 for x in examples if len(x["q"]) > 2) > 0


def test_a_witness_or_an_array_serves_as_a_member():
    claim = Claim(given={"s": "State", "x": "Seq[Real]", "k": "Nat"}, show="x[k] <= x[k] + 1")
    member = {"s": 5, "x": np.array([1, 2]), "k": 60, "|S|": 7}
    for example in drawn(instances(claim, around=st.just(member)), 8):
        assert (example["s"], example["k"]) == (5, 60)
        assert abs(example.value("x[k]") - 2) <= Fraction(1, 5)


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ({"gama": 0}, "no variable 'gama'. Did you mean 'gamma'"),
        ({"gamma": 1}, "gamma: this is not a value that it can take"),
        ({"P": [[[2]]]}, "P: this is not a value that it can take"),
        ({"q": [[1, 2], [3]]}, r"q\[1\]: expected 2 entries"),
        ([1], "expected a dict"),
    ],
)
def test_a_bad_member_is_refused(member, message):
    with pytest.raises(InputError, match=f"the family of residual.*{message}"):
        holds_on_examples(RESIDUAL, around=st.just(member))


def test_an_unnamed_constant_has_the_value_of_its_finding():
    entries = {"given": {"x": "Real", "y": "Real"}, "constants": {"c": "?"}}
    true = Claim(**entries, show="(x + y) ** 2 <= c * (x ** 2 + y ** 2)")
    assert {example.value("c") for example in drawn(instances(true), 5)} == {2}
    with pytest.raises(Counterexample, match=r"\(c = [\d/]+\) fails"):
        holds_on_examples(Claim(**entries, show="c * x >= 0"), 20, shrink=False)
