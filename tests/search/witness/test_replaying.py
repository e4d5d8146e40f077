"""Replay believes nothing but exact arithmetic, and names what is wrong with a document."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import pytest

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, expression, load_claims, translate
from fqi_verify.search import replay, value_at

CORPUS = Path(__file__).parents[2] / "corpus"
ANSWERS = json.loads((CORPUS / "answers.json").read_text())
CLAIMS = {claim.name: claim for path in sorted(CORPUS.glob("*.toml")) for claim in load_claims(path)}
GREEDY = "greedy_loss_without_factor_two"


def replayed(claim, document):
    statement = translate(claim)
    return replay(statement, statement.show, document)


@pytest.mark.parametrize("name", [name for name, answer in ANSWERS.items() if "witness" in answer])
def test_each_known_witness_replays(name):
    witness = replayed(CLAIMS[name], ANSWERS[name]["witness"])
    assert witness.verdict == ANSWERS[name]["verdict"]
    assert replayed(CLAIMS[name], witness.to_json()) == witness == pickle.loads(pickle.dumps(witness))


@pytest.mark.parametrize(
    "change",
    [
        {"pi": [[1, 0]]},  # the conclusion holds
        {"q": [[1, 0]]},  # pi is not greedy
        {"r": [[2, 0]]},
        {"gamma": 1},
        {"pi": [[0, 2]]},
        {"pi": [[-1, 2]]},
        {"P": [[["1/2"], [1]]]},
        {"d0": [0]},
    ],
)
def test_an_instance_outside_the_hypotheses_or_the_sorts_is_no_witness(change):
    assert replayed(CLAIMS[GREEDY], ANSWERS[GREEDY]["witness"] | change) is None


def test_a_comparison_that_intervals_cannot_decide_is_no_witness():
    for show in ("exp(log(x)) <= x", "exp(log(x)) < x", "not exp(log(x)) <= x"):
        assert replayed(Claim(given={"x": "Real"}, show=show), {"x": 3}) is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"q": [[1]]}, r"witness, q\[0\]: expected 2 entries, but there are 1"),
        ({"q": []}, "witness, q: expected a list"),
        ({"q": 3}, "witness, q: expected a list"),
        ({"gamma": "half"}, "witness, gamma: .*is not a number"),
        ({"gamma": "1/0"}, "divides by zero"),
        ({"gamma": float("nan")}, "is not a number"),
        ({"gamma": True}, "expected a number"),
        ({"|S|": 2}, "not the size"),
    ],
)
def test_a_malformed_witness_is_refused_by_its_place(change, message):
    with pytest.raises(InputError, match=message):
        replayed(CLAIMS[GREEDY], ANSWERS[GREEDY]["witness"] | change)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "expected an object"),
        ({"s": 0}, "no value for 'X'"),
        ({"X": {"values": [1]}, "s": 0}, "the key 'probs'"),
        ({"X": {"values": [1], "probs": [1]}, "s": -1}, "-1 is not one of"),
        ({"X": {"values": [1], "probs": [1]}, "s": "1/2"}, "whole number"),
    ],
)
def test_a_missing_part_is_named(document, message):
    with pytest.raises(InputError, match=message):
        replayed(Claim(given={"X": "RandomVariable", "s": "State"}, show="E(X) == 0"), document)


def test_the_sides_are_those_of_the_conclusion_and_not_of_its_guard():
    claim = Claim(given={"v": "VFunction"}, show="all(implies(v[s] > 0, sqrt(v[s]) <= 1) for s in S)")
    sides = replayed(claim, {"v": [-5, 1, 2]}).sides
    assert (sides.relation, sides.right, sides.point, sides.exact) == ("<=", 1, (("state", 2),), False)
    assert str(sides) == "left side ~1.41421 > right side ~1 at state 2"


def test_a_value_at_a_witness():
    claim = CLAIMS[GREEDY]
    witness = replayed(claim, ANSWERS[GREEDY]["witness"])
    assert value_at(translate(claim), expression(claim, "sup_norm(q - Q_star)"), witness) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("sort", "element", "show", "length"),
    [
        ("Seq[Real]", 1, "max(x[i] for i in range(n)) < 0", 3),
        ("Seq[Real]", 1, "max(x[i + 1] - x[i] for i in range(n)) < 0", 4),
        ("Seq[Real]", 1, "sum(x[4 * i * (n - 1 - i)] for i in range(n)) < 0", 5),
        ("Seq[QFunction]", [[1]], "J(nonstationary(x, n, greedy(r))) < 0", 4),
        ("Seq[Policy]", [[1]], "V(x, n) < 0", 4),
        ("Seq[Policy]", [[1]], "d(x, n) < 0", 3),
        ("Seq[Seq[Real]]", [1], "x[n][n] < 0", 4),
    ],
)
def test_a_sequence_is_written_out_as_far_as_it_is_read(sort, element, show, length):
    document = {"gamma": 0, "P": [[[1]]], "r": [[0]], "d0": [1], "x": [element], "n": 3}
    x = replayed(Claim(given={"x": sort, "n": "Nat"}, show=show), document).values["x"]
    assert len(x) == length
    assert sort != "Seq[Seq[Real]]" or len(x[-1]) == length
