"""The refuted values of a constant come up to its sharp value, or grow without end."""

from fractions import Fraction

import pytest

from fqi_verify.kernel import Var
from fqi_verify.language import Claim, expression, translate
from fqi_verify.search import maximise, replay, threshold

GREEDY = {"q": "QFunction", "pi": "Policy"}


def chase(show, start, assume=(), **given):
    statement = translate(Claim(show=show, assume=assume, given={**given, "c": "Real"}))
    found = threshold(statement, Var("c"), Fraction(start), effort=0.25)
    if found:
        assert found.witness.values["c"] == found.value
        assert replay(statement, statement.show, found.witness.to_json()).verdict == "refuted"
    return found


@pytest.mark.parametrize(
    ("show", "start", "assume", "given", "direction", "sharp"),
    [
        ("J_star - J(pi) <= c * sup_norm(q - Q_star) * Vmax", 3, ["is_greedy(pi, q)"], GREEDY, "at least", 2),
        ("Var(X) <= 1 / c", 1, ["0 <= X <= 1"], {"X": "RandomVariable"}, "at most", 4),
        ("x ** 2 <= 9", 10, ["abs(x) <= c"], {"x": "Real"}, "at most", 3),
        ("Q(pi) == r + c * gamma * (P @ V(pi))", 2, [], {"pi": "Policy"}, "at least", 1),
        ("x <= c", 5, ["x <= -2"], {"x": "Real"}, "at least", -2),
    ],
)
def test_a_sharp_constant(show, start, assume, given, direction, sharp):
    found = chase(show, start, assume, **given)
    assert (found.direction, found.growing) == (direction, False)
    assert (found.value < sharp) == (direction == "at least")
    assert (found.value, found.limit) == pytest.approx((sharp, sharp), rel=2e-3)


@pytest.mark.parametrize(
    ("show", "given"),
    [
        ("J(pi) <= c", {"pi": "Policy"}),
        ("log(Vmax) <= c", {}),
        ("l1(v) <= c * sqrt(sum(v[s] ** 2 for s in S))", {"v": "VFunction"}),
    ],
)
def test_no_constant_works(show, given):
    found = chase(show, 2, **given)
    assert found.growing
    assert len(found.trail) >= 3
    assert list(found.trail) == sorted(set(found.trail))


def test_a_limit_that_is_only_approached_is_not_growth():
    found = chase("max(p[s] for s in S) >= 1 - c", 2, p="StateDist")
    assert not found.growing
    assert 0.9 < found.value < 1


def test_every_constant_works():
    assert chase("0 <= x ** 2 + c ** 2", 1, x="Real") is None


def test_the_largest_ratio():
    claim = Claim(given={"X": "RandomVariable"}, assume=["0 <= X <= 2"], show="True")
    found = maximise(translate(claim), expression(claim, "Var(X)"), 4, effort=0.2)
    assert (found.value, found.exact, found.growing) == (Fraction(1, 4), True, False)
    assert found.witness.values["X"]["probs"] == (Fraction(1, 2),) * 2
