"""A witness in a few lines."""

from fqi_verify import Claim
from fqi_verify.language import translate
from fqi_verify.search import replay
from fqi_verify.search.witness.slide import MAX_ROWS, WIDTH

STAY_OR_DIE = {"gamma": "2/3", "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], "r": [[1, 0], [0, 0]], "d0": [1, 0]}


def slide(given, values, show="1 < 0", **keys):
    statement = translate(Claim(given=given, show=show, **keys))
    return replay(statement, statement.show, values).lines()


def test_an_mdp_is_a_row_for_each_action_that_differs():
    assert slide({"k": "Nat", "f0": "VFunction"}, {**STAY_OR_DIE, "k": 1, "f0": [0, 3]}, "gamma > 1") == [
        "gamma = 2/3, start in s0, k = 1",
        "s0  a0  reward 1 -> s0   f0 = 0",
        "    a1  reward 0 -> s1",
        "s1      reward 0 -> s1   f0 = 3",
    ]


def test_distributions_are_mixtures():
    values = {"pi": [["1/4", "3/4"]], "a": 1, "X": {"values": [1, -1], "probs": ["1/3", "2/3"]}}
    assert slide({"pi": "Policy", "a": "Action", "X": "RandomVariable"}, values) == [
        "a = a1",
        "s0  pi = 1/4 a0 + 3/4 a1",
        "X is -1 with probability 2/3, 1 with probability 1/3",
    ]


def test_actions_that_no_row_shows_are_counted():
    assert slide({"pi": "Policy"}, {"pi": [[1, 0, 0]]}) == ["|A| = 3", "s0  pi = a0"]


def test_a_second_mdp_and_a_sequence_are_columns():
    values = {
        "gamma": 0,
        "P": [[[1]]],
        "r": [[0]],
        "d0": [1],
        "M": {"P": [[[1]]], "r": [[1]]},
        "v": [[1], [2]],
    }
    lines = slide({"M": "MDP", "v": "Seq[VFunction]"}, values)
    assert lines[1] == "s0  reward 0 -> s0   M: reward 1 -> s0   v[0] = 1   v[1:] = 2"


def test_a_large_witness_is_cut_to_fit():
    lines = slide({"v": "Seq[VFunction]"}, {"v": [[i + s for s in range(9)] for i in range(60)]})
    assert len(lines) == MAX_ROWS
    assert max(map(len, lines)) <= WIDTH


def test_each_set_has_a_table_and_names_its_elements():
    given = {"X": "Set", "Y": "Set", "p": "Dist[X]", "K": "X -> Dist[Y]", "M": "Mat[X, Y]", "f": "Y -> X"}
    given |= {"U": "Subset[Y]", "b": "Bool", "k": "Int"}
    values = {"X": 2, "Y": 2, "p": [1, 0], "K": [[0, 1], ["1/3", "2/3"]], "M": [[1, 2], [3, 4]], "f": [1, 1]}
    assert slide(given, values | {"U": [1], "b": False, "k": -2}) == [
        "X = {x0, x1}, Y = {y0, y1}, U = {y1}, b = false, k = -2",
        "x0  p = 1   K = y1                M = [1, 2]",
        "x1  p = 0   K = 1/3 y0 + 2/3 y1   M = [3, 4]",
        "",
        "y0  f = x1",
        "y1  f = x1",
    ]


def test_no_two_sets_name_their_elements_alike():
    given = {"s": "Set", "X1": "Set", "own": "s", "state": "S", "x": "X1"}
    assert slide(given, {"s": 1, "X1": 1, "own": 0, "state": 0, "x": 0}) == [
        "s = {s_0}, X1 = {x1_0}, own = s_0, state = s0, x = x1_0"
    ]


def test_an_episode_has_a_column_for_each_of_its_steps():
    values = {"H": 2, "P": [[[[1]]]], "r": [[[-1]], [[2]], [[3]]], "d0": [1]}
    keys = {"mdp": "episodic", "objective": "cost", "rewards": "any"}
    assert slide({}, values, "J_star > 5", **keys) == [
        "H = 2, start in s0",
        "s0  step 0: cost -1 -> s0   step 1: cost 2 -> s0",
    ]
    assert slide({}, values | {"r": [[[2]]]}, "J_star > 5", **keys)[1] == "s0  cost 2 -> s0"


def test_a_function_on_a_large_set_is_only_named():
    assert slide({"F": "FunctionClass", "k": "Nat"}, {"F": [[[0]] * 41] * 3, "k": 1}) == [
        "k = 1, |S| = 41, |A| = 1",
        "Too large to list: F (3 members). The JSON form has the whole witness.",
    ]
