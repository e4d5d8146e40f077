"""Slacks, tolerances and batches."""

import numpy as np
import pytest

from fqi_verify.evaluation import TOLERANCE, Floats
from fqi_verify.kernel import EXP, REAL, SQRT, eq, range_sum, variables
from tests.evaluation.support import floats, formula

x, y = variables("x y")


@pytest.mark.parametrize(
    ("claim", "values", "slack"),
    [
        (x <= y, (1, 3), 0.5),
        (x <= y, (3e-30, 1e-30), -0.5),
        (x <= y, (2, 2), TOLERANCE),
        (x < y, (2, 2), -TOLERANCE),
        (x <= y, (0, 0), 1),
        (x < y, (0, 0), -1),
        (x >= 0, (-3, 0), -0.75),
        (eq(x, y), (1, 3), -0.5),
        (eq(x + y, x * 3), (0.1, 0.2), 1),
        (SQRT(x + y - x * 3) <= 0, (0.1, 0.2), 1),
        (EXP(x) <= EXP(y), (1e3, 1e4), 0),
        ((x <= y) & (y <= 2 * x), (2, 3), 1 / 7),
    ],
)
def test_slack(claim, values, slack):
    found = Floats({}, {x: [values[0]], y: [values[1]]}).slack(claim)[0]
    assert found == pytest.approx(slack, rel=1e-7, abs=0)


def test_an_identity_holds_near_gamma_one():
    values = {"gamma": 0.9999, "P": [[[0.3, 0.7]], [[0.1, 0.9]]], "r": [[0.1], [0.7]], "pi": [[1], [1]]}
    assert floats(formula("sup_norm(T(V(pi)) - V_star) <= 0", pi="Policy"), values) > 0


def test_assigning_keeps_what_does_not_depend_on_the_variable():
    evaluator = Floats({}, {x: [1.0, 2.0]})
    kept = evaluator.value(EXP(x))
    evaluator.assign(y, [0.0])
    assert list(evaluator.value(x + y)) == [1, 2]
    evaluator.assign(y, [1.0, 5.0])
    work = evaluator.work
    assert evaluator.value(EXP(x)) is kept and evaluator.work == work
    assert list(evaluator.value(x + y)) == [2, 7] and evaluator.work > work


def test_a_batch_too_large_for_memory_is_taken_in_parts():
    t = range_sum(100, lambda i: range_sum(100, lambda j: x * i * j))
    np.testing.assert_allclose(Floats({}, {x: np.arange(500.0)}).value(t), np.arange(500) * 4950**2)


def test_an_array_of_the_wrong_rank_is_refused():
    with pytest.raises(ValueError, match=REAL.name):
        Floats({}, {x: [[1.0]]})
