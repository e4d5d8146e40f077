"""What is stored comes back whole, and with the same types."""

import json
from dataclasses import MISSING, fields, is_dataclass, replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fqi_verify import Claim, check
from fqi_verify.checking.cache.encoding import NotPlain, decoded, encoded
from fqi_verify.language import translate

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.fractions() | st.text()
VALUES = st.recursive(
    LEAVES, lambda x: st.lists(x) | st.lists(x).map(tuple) | st.dictionaries(LEAVES, x), max_leaves=10
)
SORTS = [
    *("Real", "Nat", "State", "Action", "QFunction", "PairDist", "Policy", "MDP", "RandomVariable"),
    *("FunctionClass", "Dataset", "Seq[Seq[Policy]]"),
]


def stored(value):
    return decoded(json.loads(json.dumps(encoded(value), allow_nan=False)))


def anatomy(value):
    """All of a value, even the fields that `==` and `repr` leave out."""
    if is_dataclass(value):
        return type(value), [anatomy(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, dict):
        return dict, anatomy(list(value.items()))
    return type(value), list(map(anatomy, value)) if isinstance(value, tuple | list) else repr(value)


@given(VALUES)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
def test_plain_values(value):
    assert anatomy(stored(value)) == anatomy(value)


def test_a_number_too_long_for_decimals():
    assert stored(Fraction(1, 7**9000)) == Fraction(1, 7**9000)


def test_a_witness_of_every_sort():
    claim = Claim(given={f"x{i}": sort for i, sort in enumerate(SORTS)}, show="V_star <= 1/2")
    finding = check(claim, effort=0.1, certify=True, cache=False)
    assert finding.verdict == "refuted"
    assert anatomy(stored(finding)) == anatomy(finding)


def test_structured_sorts():
    variables = translate(Claim(given={"X": "Set", "p": "X -> Dist[X]", "m": "MDP"}, show="1 < 2")).variables
    assert anatomy(stored(variables)) == anatomy(variables)


def test_no_field_of_a_finding_is_lost():
    finding = check(Claim(show="gamma < 1/2"), effort=0.1, cache=False)
    for whole in (finding, finding.conclusion, finding.witness, finding.witness.sides, finding.instances):
        for field in fields(whole):
            assert field.init or field.default is MISSING
            marked = replace(whole, **{field.name: "mark"})
            assert getattr(stored(marked), field.name) == "mark"


@pytest.mark.parametrize("value", [print, object(), {1}, pytest.mark.skip])
def test_other_values_are_refused(value):
    with pytest.raises(NotPlain):
        encoded([value])


@pytest.mark.parametrize(
    "data",
    [
        ["subprocess.Popen", {"args": "true"}],
        ["fqi_verify.files.Path", {}],
        ["fqi_verify.errors.InputError", {}],
        ["fqi_verify.files.read_text", {"path": "x"}],
        ["fqi_verify.checking.findings.Instances", {"tried": 1}],
        {"a": 1},
        [],
    ],
)
def test_an_entry_makes_only_our_own_data(data):
    with pytest.raises(NotPlain):
        decoded(data)
