"""Claims and their refutations in words."""

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import Settings, Task, check_tasks
from fqi_verify.checking.understanding import understood
from fqi_verify.language import translate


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
