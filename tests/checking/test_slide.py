"""Witnesses and claims in words."""

from fractions import Fraction

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import Settings, Task, check_tasks
from fqi_verify.checking.understanding import understood
from fqi_verify.language import translate
from fqi_verify.numerals import number
from fqi_verify.search import replay
from fqi_verify.search.witness.slide import MAX_ROWS, WIDTH

STAY_OR_DIE = {"gamma": "2/3", "P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], "r": [[1, 0], [0, 0]], "d0": [1, 0]}


def slide(given, values, show="1 < 0"):
    statement = translate(Claim(given=given, show=show))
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


def test_a_rounded_number_is_marked():
    assert [number(Fraction(2, 3)), number(Fraction(10**400, 3))] == ["2/3", "~3.33333e+399"]


def test_a_claim_is_read_back_with_its_defaults():
    claim = Claim(given={"T": "Real", "pi": "Policy"}, rewards="signed", let={"x": "γ·T"}, show="x ≤ Vmax")
    assert understood(translate(claim)) == (
        "for    every finite MDP with 0 <= gamma < 1 and rewards in [-1, 1]",
        "for    every T: Real, pi: Policy",
        "let    x = γ*T",
        "show   x <= Vmax",
        "where  Rmax is 1",
        "where  Vmax is Rmax / (1 - gamma)",
        "where  your T hides the built-in T",
    )


def test_a_refutation_gives_the_numbers_of_let():
    claim = Claim(given={"x": "Real"}, let={"y": "x + 1", "p": "x > 0", "z": "1 / (x - 2)"}, show="y < 3")
    assert check(claim, witnesses=[{"x": 2}]).conclusion.values == ("y = 3",)


@pytest.mark.parametrize(
    ("show", "part"),
    [
        ("x > 5 or 1 + log(x - 2) > 0", "log(x - 2)"),
        ("2 * ratio == ratio + ratio", "x / (x - 2)"),
        ("1 + sum(1 / i for i in range(3)) > 0", "sum(1 / i for i in range(3))"),
    ],
)
def test_the_part_that_has_no_value_is_named(show, part):
    task = Task(
        Claim(given={"x": "Real"}, let={"ratio": "1 + x / (x - 2)"}, show=show),
        witnesses=[{"x": 2}],
        search=0,
    )
    (finding,) = check_tasks([task], Settings())
    assert str(finding).startswith(f"ill-defined  claim   `{part}` has no value")


def test_a_title_cannot_steer_the_terminal():
    text = repr(check(Claim("a\nb\x1b[2J", title="[bold]x\x1b[31m", show="1 < 0")))
    assert "\x1b" not in text
    assert "[bold]x\\x1b[31m" in text
    assert text.startswith("refuted      a b\\x1b[2J")


@pytest.mark.parametrize(
    ("show", "gist"),
    [
        ("x <= 1", "left side 2 > right side 1"),
        ("1 >= x", "left side 1 < right side 2"),
        ("x == 3", "left side 2 != right side 3"),
        ("all(implies(x > 0, i > x) for i in range(2))", "left side 0 <= right side 2 at index 0"),
        ("0 <= x and 1 >= x", "it needs 2 <= 1"),
        ("sqrt(x) <= 1.41421356", "left side ~1.41421356237 > right side ~1.41421356"),
    ],
)
def test_the_two_sides_are_where_the_author_put_them(show, gist):
    heading = str(check(Claim(given={"x": "Real"}, show=show), witnesses=[{"x": 2}])).partition("\n")[0]
    assert heading == f"refuted      claim   {gist}"
