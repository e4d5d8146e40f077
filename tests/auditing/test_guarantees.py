import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from fqi_verify import InputError, Model, load_model
from fqi_verify.auditing.guarantees import guarantee, many_gaps
from fqi_verify.auditing.guarantees.bounds import APPROXIMATE_RATES, RATES
from fqi_verify.lecture import results
from fqi_verify.lecture.shape import READINGS

SHARP = 2.157


def bandit(rewards, *others, mu="uniform"):
    zero = [0] * len(rewards)
    return Model(
        [[[1]] * len(rewards)], [1], mu, gamma=0, r=[rewards], F=[[f] for f in (zero, rewards, *others)]
    )


def bounds(model, **options):
    [point] = guarantee(model, runs=1, **options).points
    return point.bounds


def test_the_example_file_is_the_model_that_ships():
    saved = load_model(Path(__file__).parents[2] / "examples" / "models" / "many_gaps.json")
    for part in ("F", "r", "mu", "d0"):
        assert np.array_equal(getattr(saved, part).exact, getattr(many_gaps(), part).exact)
    assert np.array_equal(saved.dense(True), many_gaps().dense(True))
    assert saved.gamma == many_gaps().gamma


def test_every_bound_is_a_claim_that_the_audit_must_prove():
    audited = {form.claim for result in results().values() for form in result.forms}
    for forms in (
        forms for claims in [*RATES.values(), *APPROXIMATE_RATES.values()] for forms in claims.values()
    ):
        assert tuple(form.reading for form in forms) == READINGS
        assert all(form.claim in audited and form.claim.expect == "true" for form in forms)


def test_the_bounds_agree_with_the_formulas_worked_by_hand():
    n, k, C, N, V, delta, spread = 10**6, 3, 30, 12, 2, 0.01, 1
    fast = math.sqrt(C * SHARP * V**2 * math.log(N**2 / delta) / n)
    slow = math.sqrt(C * 2 * V**2 * math.sqrt(math.log(2 * N**2 / delta) / (2 * n)))
    series, decay = 2 * (1 - 0.5**k), 0.5**k
    expected = {
        "slow": 2 * (math.sqrt(2) * series * slow + decay * spread),
        "fast": 2 * (math.sqrt(2) * series * fast + decay * spread),
        "nonstationary": 2 * series * fast + decay * V,
    }
    for name, bound in bounds(many_gaps(), samples=n, delta=delta, iterations=k).items():
        assert expected[name] <= bound.value <= expected[name] * (1 + 1e-5)
        assert bound.says_nothing == (name == "slow")


def test_the_example_shows_the_rate():
    counts = [10**3, 10**5, 10**7]
    points = guarantee(many_gaps(), samples=counts).points
    slope = np.polyfit(np.log(counts), np.log([point.simulated.stationary.mean for point in points]), 1)[0]
    assert -0.56 < slope < -0.44
    assert all(point.simulated.stationary.quantile <= point.bounds["fast"].value for point in points)


def test_a_point_depends_on_the_seed_and_not_on_the_other_points():
    def at_1000(samples, seed):
        return guarantee(many_gaps(), samples=samples, runs=30, seed=seed).points[-1]

    assert at_1000([10, 1000], 0) == at_1000([1000], 0) != at_1000([1000], 1)


def test_the_samples_needed_are_the_least_that_reach_the_target():
    for name, point in guarantee(many_gaps(), target="1/2", runs=1).needed.items():
        enough, fewer = (
            bounds(many_gaps(), samples=n, iterations=point.iterations)[name]
            for n in (point.samples, point.samples - 1)
        )
        assert enough.value <= 0.5 < fewer.value


def test_a_target_out_of_reach_is_said_to_be():
    found = guarantee(many_gaps(), target="1e-30", runs=1)
    assert found.needed["slow"] is None
    assert found.needed["fast"].simulated is None
    assert "The slow bound needs more than" in repr(found)


@pytest.mark.parametrize(
    ("model", "noise", "reading", "Rmax"),
    [
        (bandit([1, "1/2"]), 0, "nonnegative", 1),
        (bandit([1, "1/2"], [3, 0]), 0, "nonnegative", 3),
        (bandit([1, "1/2"], [-1, 0]), 0, "literal", 1),
        (bandit([1, -2]), 0, "signed", 2),
        (bandit([1, "1/2"]), "1/2", "nonnegative", Fraction(3, 2)),
        (bandit([1, "1/2"]), 1, "signed", 2),
        (bandit([0, 0]), 0, "nonnegative", 1),
    ],
)
def test_the_reading_and_the_reward_bound_fit_the_model(model, noise, reading, Rmax):
    known = guarantee(model, samples=[], noise=noise).hypotheses
    assert (known.reading.name, known.Rmax, known.hold) == (reading, Rmax, True)


def test_a_class_of_either_sign_doubles_the_fast_bound():
    narrow, wide = (bounds(bandit([1, 0], [f, 1]), samples=100)["fast"].value for f in (1, -1))
    assert float(wide / narrow) == pytest.approx(2, rel=1e-4)


def test_the_relaxed_coefficient_serves_where_c_is_infinite():
    model = bandit([1, 1], mu=[[1, 0]])
    assert {bound.coefficient for bound in bounds(model, samples=1000).values()} == {"C_F"}


def test_no_bound_is_given_without_coverage():
    found = guarantee(bandit([0, 1], mu=[[1, 0]]), samples=1000)
    assert not found.points[0].bounds
    assert found.points[0].simulated.stationary.mean == 1
    assert found.exit_status() == 1


def test_a_missing_backup_is_named():
    model = Model([[[1]]], [1], "uniform", gamma="1/2", r=[[1]], F=[[[2]], [[0]], [[1]]])
    found = guarantee(model, samples=10)
    assert [missing.member for missing in found.hypotheses.missing] == [2]
    assert "T F[2] is not in F" in repr(found)
    assert list(found.points[0].bounds) == ["fast", "nonstationary"]


def test_a_backup_that_is_missing_by_rounding_is_said_to_be():
    model = Model([[[1]]], [1], "uniform", gamma=0, r=[["1/3"]], F=[[[0]], [[1 / 3]]])
    assert "may be rounding" in repr(guarantee(model, samples=[]))


def test_a_class_without_zero_gets_no_bound():
    found = guarantee(Model([[[1]]], [1], "uniform", gamma=0, r=[[1]], F=[[[1]]]), samples=10)
    assert not found.hypotheses.missing
    assert not found.hypotheses.hold


def test_a_discount_near_one_is_evaluated():
    model = Model(
        [[[0, 1]], [[0, 1]]], [1, 0], "uniform", gamma="0.999", r=[[1], [0]], F=[[[0], [0]], [[1], [0]]]
    )
    point = guarantee(model, target=1, runs=1).needed["nonstationary"]
    assert point.iterations == math.ceil(math.log(1e-5) / math.log(0.999))


@pytest.mark.parametrize(
    "option", [{"samples": True}, {"samples": 2.5}, {"delta": float("nan")}, {"runs": 0}]
)
def test_bad_arguments_are_refused_by_name(option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: expected"):
        guarantee(many_gaps(), **option)
