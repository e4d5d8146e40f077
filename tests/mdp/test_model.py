from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from fqi_verify.errors import InputError
from fqi_verify.mdp import Model

P = [[[0.1, 0.9], [1, 0]], [[0, 1], [0.7, 0.3]]]
EXACT = [[[Fraction(str(p)) for p in row] for row in rows] for rows in P]
MOVES = [
    [1, 1, 1, 0.3],
    [0, 0, 0, 0.1],
    [0, 0, 1, 0.5],
    [0, 0, 1, 0.4],
    [0, 1, 0, 1],
    [1, 0, 1, 1],
    [1, 1, 0, 0.7],
]
COUNTS = {"states": 2, "actions": 2}


@pytest.mark.parametrize(
    "kernel",
    [
        {"P": P},
        {"P": EXACT},
        {"P": np.array(P)},
        {"P": np.array(P, dtype=np.float32)},
        {"P": np.array(EXACT).astype(str)},
        {"P": list(np.array(P))},
        {"P": sparse.csr_matrix(np.reshape(P, (4, 2)))},
        {"P": [sparse.csc_array(np.array(P)[:, a]) for a in range(2)]},
        {"transitions": MOVES, **COUNTS},
        {"transitions": np.array(MOVES), **COUNTS},
    ],
    ids=range(10),
)
def test_every_form_of_a_kernel_gives_the_numbers_as_typed(kernel):
    model = Model(d0=[1, 0], **kernel)
    assert model.dense(exact=True).tolist() == EXACT
    assert all("was read as P[s][a][t]" in note for note in model.notes)
    assert Model(**model.to_json()).dense(exact=True).tolist() == EXACT


def test_sums_near_one_are_divided_out_and_noted():
    third = [0.333333] * 3
    model = Model([[[1, 0, 0]], [third], [third]], third, [[x] for x in third])
    assert (
        set(model.dense(exact=True)[1:].flat)
        == set(model.d0.exact)
        == set(model.mu.exact.flat)
        == {Fraction(1, 3)}
    )
    assert [note.split()[0] for note in model.notes] == ["Each", "d0", "mu"]
    assert "state 1, action 0" in model.notes[0]


def test_a_number_too_small_for_a_double_keeps_its_sign():
    assert Model([[[1, "1e-400"]], [[0, 1]]], [1, 0]).P.floats[1] > 0
    with pytest.raises(InputError, match="negative"):
        Model([[[1, "-1e-400"]], [[0, 1]]], [1, 0])


def test_a_later_change_to_an_array_does_not_reach_the_model():
    d0 = np.array([1.0, 0.0])
    model = Model(P, d0)
    d0[:] = 0.5
    assert model.d0.floats.tolist() == [1, 0]


def changed(index, value):
    table = np.array(P, dtype=object if isinstance(value, str | bool | None) else float)
    table[index] = value
    return table


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            {"P": changed((1, 0, 0), -0.5)},
            "P[1][0][0] (state 1, action 0, next state 0): the probability '-0.5' is negative",
        ),
        ({"P": changed((1, 1, 0), np.nan)}, "P[1][1][0] (state 1, action 1, next state 0): NaN"),
        ({"P": changed((0, 1, 1), 2e-6)}, "P[0][1] (state 0, action 1) sums to 1.000002"),
        ({"P": changed((0, 1, 0), 0)}, "P[0][1] (state 0, action 1) sums to 0"),
        (
            {"P": changed((0, 1, 0), "one")},
            "P[0][1][0] (state 0, action 1, next state 0): 'one' is not a number",
        ),
        ({"P": changed((0, 1, 0), True)}, "is true, but needs to be a number"),
        ({"P": changed((0, 1, 0), None)}, "is null"),
        ({"P": [P[0], [[0, 1], [1]]]}, "P[1][1] (state 1, action 1) has length 1, but needs 2"),
        ({"P": np.eye(2)}, "P has the shape (2, 2)"),
        ({"P": sparse.csr_array(np.ones((3, 2)))}, "P has the shape (3, 2)"),
        ({"P": sparse.csr_array(np.reshape(changed((1, 0, 0), -1), (4, 2)))}, "P[1][0][0]"),
        ({"P": []}, "P has length 0"),
        ({"P": None}, "neither"),
        ({"transitions": MOVES}, "both"),
        ({"P": None, "transitions": MOVES, "states": 2}, "needs the count actions"),
        (
            {"P": None, "transitions": [*MOVES, [0, 0, 2, 0]], **COUNTS},
            "transitions[7]: the next state 2 is out of range",
        ),
        (
            {"P": None, "transitions": [[0, -1, 0, 1]], **COUNTS},
            "transitions[0]: the action -1 is out of range",
        ),
        ({"P": None, "transitions": [[0.5, 0, 0, 1]], **COUNTS}, "the state 0.5 is not a whole number"),
        ({"P": None, "transitions": [[10**30, 0, 0, 1]], **COUNTS}, "out of range"),
        ({"P": None, "transitions": MOVES, "states": 10**8, "actions": 10**8}, "state 0, action 2 sums to 0"),
        ({"d0": None}, "d0, the start distribution, is missing"),
        ({"d0": [1, 0, 0]}, "d0 has length 3, but needs 2"),
        ({"mu": [[1, 1], [1, 1]]}, "mu sums to 4"),
        ({"mu": "even"}, 'needs to be a list or "uniform"'),
        ({"gamma": 1}, "gamma is 1, but"),
        ({"r": [[0, 0], [0, "1e200"]]}, "r[1][1] (state 1, action 1): the number is larger than the limit"),
        ({"F": [[0, 0], [0, 0]]}, "F[0][0] (function 0, state 0) is 0, but needs to be a list"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_its_place(parts, message):
    with pytest.raises(InputError) as error:
        Model(**{"P": P, "d0": [1, 0], "name": "toy"} | parts)
    assert str(error.value).startswith("toy: ")
    assert message in str(error.value)


def test_a_missing_part_is_named_when_it_is_needed():
    with pytest.raises(InputError, match="needs gamma"):
        _ = Model(P, [1, 0]).gamma
