"""Guarantees for a class that is not complete, for all tables, and for linear features."""

import math
from fractions import Fraction
from itertools import islice

import cvxpy as cp
import numpy as np
import pytest

from fqi_verify import InputError, Model, load_model
from fqi_verify.auditing.guarantees import guarantee
from fqi_verify.auditing.guarantees.bounds import rates
from fqi_verify.auditing.guarantees.linear_class import span
from fqi_verify.auditing.guarantees.linear_fits import iterates
from fqi_verify.discounted import A, S, U
from fqi_verify.evaluation import Exact
from fqi_verify.kernel import App, Lam, Primitive
from fqi_verify.mdp import Policy, backup, expected_return, greedy, optimal_q, sample_dataset
from fqi_verify.prover.library import results

PLAIN = {
    "P": [[[0.5, 0.5], [0.9, 0.1]], [[0.75, 0.25], [1, 0]]],
    "d0": [1, 0],
    "mu": [[0.4, 0.3], [0.2, 0.1]],
    "r": [[0, 0.25], [1, 0.5]],
    "gamma": 0.5,
}
ENDING = {
    "P": [[[0, 0.5, 0.5], [0.25, 0, 0.75]], [[0.5, 0, 0.5], [0, 0, 1]], [[0, 0, 1], [0, 0, 1]]],
    "d0": [1, 0, 0],
    "mu": "uniform",
    "r": [[0.5, 0.25], [-1, 1], [0, 0]],
    "gamma": 0.5,
    "terminal": [2],
    "allowed": [[0, 1], [0], []],
}


def rounded_iterates(parts, count=9):
    model = Model(**parts)
    F = [model.r.exact * 0]
    while len(F) < count:
        F.append(np.vectorize(lambda x: round(x, 2))(backup(model, F[-1])))
    return Model(**parts, F=[f.tolist() for f in F])


def linear_mdp(seed, nudge=0, states=4, actions=3, rank=3):
    """Features that are mixtures of `rank` rows, in a skewed basis with one feature too many."""
    rng = np.random.default_rng(seed)
    shares = rng.multinomial(10, np.ones(rank) / rank, (states, actions)) * Fraction(1, 10)
    P = shares @ (rng.multinomial(20, np.ones(states) / states, rank) * Fraction(1, 20))
    r = shares @ rng.integers(0, 3, rank)
    P[0, 0] = (1 - nudge) * P[0, 0] + nudge * np.eye(states, dtype=int)[0]
    features = (
        shares @ np.c_[np.eye(rank, dtype=int) + np.tri(rank, k=-1, dtype=int) * -3, np.ones(rank, int)]
    )
    return Model(P.tolist(), "uniform", "uniform", gamma="3/4", r=r.tolist(), features=features.tolist())


def bounds(model, **options):
    [point] = guarantee(model, runs=1, **options).points
    return {name: float(bound.value) for name, bound in point.bounds.items()}


def test_a_rounded_class_pays_its_inherent_error():
    n, k, model = 10**8, 4, rounded_iterates(PLAIN)
    found = guarantee(model, samples=n, iterations=k, runs=1)
    misses = [[f - backup(model, g) for f in model.F.exact] for g in model.F.exact]
    inherent = max(min((model.mu.exact * miss**2).sum() for miss in row) for row in misses)
    eta = max(min(abs(miss).max() for miss in row) for row in misses)
    known = found.hypotheses
    assert (known.hold, known.complete, known.inherent_error, known.distance) == (True, False, inherent, eta)
    e = min(3.391 * eta**2, 5.05 * inherent) + 4.521 * 4 * math.log(81 / 0.05) / n
    by_hand = 2 * 2 * (1 - 0.5**k) * math.sqrt(known.C_F.upper * e) + 0.5**k * 2
    assert float(found.points[0].bounds["nonstationary"].value) == pytest.approx(by_hand, rel=1e-5)


def test_the_inherent_error_is_exact_where_floats_tie():
    tiny = Fraction(1, 10**30)
    model = Model([[[1]]], [1], "uniform", gamma=0, r=[[1]], F=[[[0]], [[1 + 2 * tiny]], [[1 - tiny]]])
    known = guarantee(model, samples=[]).hypotheses
    assert (known.distance, known.inherent_error) == (tiny, tiny**2)


def test_the_tabular_bound_agrees_with_the_formula_worked_by_hand():
    n, k, d, C, V = 10**8, 6, 4, 5, 2
    m = math.ceil(18 * n / (2 * 2.157 * d))
    e = V**2 * (2.157 * (2 * d * math.log(m) + math.log(20)) / n + 18 / m)
    statistical = 2 * (1 - 0.5**k) * math.sqrt(C * e)
    by_hand = {"fast": 4 * (statistical + 0.5**k * V), "nonstationary": 2 * statistical + 0.5**k * V}
    found = bounds(Model(**PLAIN), samples=n, iterations=k, function_class="tabular")
    assert found == pytest.approx(by_hand, rel=1e-5)


@pytest.mark.parametrize("parts", [PLAIN, ENDING], ids=["plain", "ending"])
def test_one_feature_for_each_pair_is_the_tabular_class(parts):
    shape = np.shape(parts["r"])
    model = Model(**parts, features=np.eye(math.prod(shape), dtype=int).reshape(*shape, -1))
    linear, tabular = (
        guarantee(model, samples=30, runs=20, function_class=kind) for kind in ("linear", "tabular")
    )
    assert linear.hypotheses.complete
    assert linear.hypotheses.dimension == tabular.hypotheses.dimension == model.active.sum()
    [mine], [theirs] = linear.points, tabular.points
    assert float(mine.bounds["fast"].value) == pytest.approx(float(theirs.bounds["fast"].value))
    assert mine.simulated.nonstationary.mean == pytest.approx(theirs.simulated.nonstationary.mean)


def subterms(t):
    yield t
    for part in (t.body,) if isinstance(t, Lam) else t.args if isinstance(t, App) else ():
        yield from subterms(part)


def premises(statement):
    while isinstance(statement, App) and statement.head is Primitive("implies"):
        premise, statement = statement.args
        yield premise


def unmet(model, **changes):
    """The premises of the cited results that are not certainly true, at the numbers that were used."""
    known, found = guarantee(model, samples=[]).hypotheses, set()
    features = known.features
    for [rate] in rates(known, Fraction(1, 20)).values():
        statement = results()[rate.claim].statement()[1]
        assert rate.bound in set(subterms(statement))
        states, actions = np.divmod(features.anchors, model.actions)
        phi = np.vectorize(lambda x: Fraction(str(x)))(features.basis[features.kinds].T)
        values = {
            **rate.numbers(1000),
            **{part: getattr(model, part).exact.tolist() for part in ("r", "mu", "d0")},
            "n": 1000,
            "k": 3,
            "gamma": model.gamma,
            "P": model.dense(True).tolist(),
            "rewards": model.r.exact[..., None].tolist(),
            "chances": np.ones((*model.r.shape, 1), int).tolist(),
            "phi": phi.reshape(-1, *model.r.shape).tolist(),
            "states": states.tolist(),
            "actions": actions.tolist(),
        } | changes
        sizes = {S: model.states, A: model.actions, U: 1}
        # The coverage of the span speaks of every linear function. `fqi_verify.coverage` certifies it.
        finite = [p for p in premises(statement) if all(x.name != "@peak" for x in p.free)]
        found |= {p for p in finite if not Exact(sizes, {x: values[x.name] for x in p.free}).truth(p)}
    return found


@pytest.mark.parametrize("nudge", [0, Fraction(1, 10)])
@pytest.mark.parametrize("seed", range(2))
def test_the_model_meets_the_premises_of_the_results_that_are_cited(seed, nudge):
    model = linear_mdp(seed, nudge)
    known = guarantee(model, samples=[]).hypotheses
    assert (known.dimension, known.complete) == (3, not nudge)
    assert not unmet(model)
    assert unmet(model, leverage=known.leverage * Fraction(99, 100))
    assert not nudge or unmet(model, eps=known.distance * Fraction(49, 100))


@pytest.mark.parametrize("seed", range(4))
def test_each_linear_fit_has_the_least_loss_within_the_bounds(seed):
    model, rng, top = linear_mdp(seed, Fraction(1, 2), states=6), np.random.default_rng(seed), 3
    datasets = [sample_dataset(model, n, rng, noise=2) for n in (1, 2, 5, 100)]
    first, second = islice(iterates(model, datasets, span(model), 0, top), 2)
    for data, previous, f in zip(datasets, first, second, strict=True):
        targets = data.reward + 0.75 * previous.max(axis=1)[data.successor]
        table = model.features.floats.reshape(-1, 4) @ cp.Variable(4)
        seen, shares = data.state * model.actions + data.action, data.count / data.size
        least = cp.Problem(
            cp.Minimize(shares @ (table[seen] - targets) ** 2), [table >= 0, table <= top]
        ).solve(cp.CLARABEL)
        assert shares @ (f.ravel()[seen] - targets) ** 2 == pytest.approx(least, abs=1e-5)
        assert np.linalg.matrix_rank(np.c_[model.features.floats.reshape(-1, 4), f.ravel()], tol=1e-5) == 3


@pytest.mark.parametrize("parts", [PLAIN, ENDING], ids=["plain", "ending"])
def test_the_tabular_simulation_is_value_iteration_on_the_sample(parts):
    model, n, k, runs = Model(**parts), 8, 3, 20
    rng, mask, returns = np.random.default_rng([0, n]), model.space.mask, []
    for _ in range(runs):
        data, f = sample_dataset(model, n, rng), [np.zeros(model.r.shape)]
        for _ in range(k):
            values = f[-1][np.arange(model.states), greedy(f[-1], mask)]
            sums, counts = np.zeros((2, *model.r.shape))
            np.add.at(
                sums, (data.state, data.action), data.count * (data.reward + 0.5 * values[data.successor])
            )
            np.add.at(counts, (data.state, data.action), data.count)
            f.append(sums / np.maximum(counts, 1))
        first, *rules = (greedy(each, mask) for each in f)
        returns.append([expected_return(model, p) for p in (rules[-1], Policy(first, tuple(rules[::-1])))])
    found = guarantee(model, samples=n, iterations=k, runs=runs, function_class="tabular").points[0].simulated
    losses = expected_return(model, greedy(optimal_q(model), mask)) - np.mean(returns, axis=0)
    assert [found.stationary.mean, found.nonstationary.mean] == pytest.approx(losses)
    assert losses.min() > 0


def test_ends_and_forbidden_actions_give_the_bounds_of_the_equivalent_mdp():
    model = rounded_iterates(ENDING, 5)
    tables = [model.dense(True), model.r.exact.copy(), *model.F.exact.copy()]
    for table in tables:
        table[1, 1] = table[1, 0]
    P, r, *F = (table.tolist() for table in tables)
    equivalent = Model(P, ENDING["d0"], model.mu.exact.tolist(), gamma=0.5, r=r, F=F)
    assert bounds(model, samples=10**6) == pytest.approx(bounds(equivalent, samples=10**6))


def test_features_need_only_their_span_covered():
    model = Model([[[1], [1]]], [1], [[1, 0]], gamma=0.5, r=[[1, 1]], features=[[[2], [2]]])
    assert guarantee(model, samples=[]).hypotheses.coverage == {"C_F": 1}
    assert not guarantee(model, samples=[], function_class="tabular").hypotheses.hold


def test_features_that_are_all_zero_span_nothing():
    found = guarantee(Model(**PLAIN, features=np.zeros((2, 2, 1))), samples=100, runs=2)
    assert (found.hypotheses.dimension, found.informative["fast"]) == (0, None)


@pytest.mark.parametrize(
    ("model", "kind"),
    [(Model(**PLAIN), "tabular"), (rounded_iterates(PLAIN), None), (linear_mdp(0, Fraction(1, 10**5)), None)],
    ids=["tabular", "finite", "linear"],
)
def test_a_bound_that_says_nothing_comes_with_the_least_samples_that_cure_it(model, kind):
    cure = guarantee(model, samples=10, runs=1, function_class=kind).informative["fast"]
    counts = [cure.samples - 1, cure.samples]
    points = guarantee(model, samples=counts, iterations=cure.iterations, runs=1, function_class=kind).points
    assert [point.bounds["fast"].says_nothing for point in points] == [True, False]


def test_a_class_that_is_too_poor_is_said_to_be():
    found = guarantee(Model(**PLAIN, F=[[[0, 0], [0, 0]]]), samples=10**9, target=1, runs=1)
    assert found.informative == found.needed == {"fast": None, "nonstationary": None}
    assert "the class is too poor" in repr(found)


def test_a_long_simulation_runs_only_on_request():
    model = linear_mdp(0, states=30)
    [asked], [unasked] = (guarantee(model, samples=10, iterations=10**6, runs=x).points for x in (1, None))
    assert asked.simulated.runs == 1
    assert unasked.simulated is None


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(None, "--class tabular"), ("linear", "needs features"), ("table", "function_class: expected")],
)
def test_a_class_that_is_not_there_is_refused(kind, cause):
    with pytest.raises(InputError, match=cause):
        guarantee(Model(**PLAIN), function_class=kind)


@pytest.mark.parametrize("change", [{"gamma": "0." + "9" * 20}, {"r": [[0, "1e-400"], [0, 0]]}])
def test_a_model_beyond_floats_has_bounds_and_no_simulation(change):
    found = guarantee(Model(**PLAIN | change), samples=10, iterations=5, function_class="tabular")
    assert found.points[0].bounds
    assert "not run" in repr(found)


def test_a_rare_prize_counts_at_its_size_and_not_at_its_mean():
    P = [[["999999/1000000", "1/1000000"], [1, 0]], [[1, 0], [1, 0]]]
    model = Model(P, [1, 0], "uniform", gamma=0, r=[[[0, 10**6], [0.1, 0.1]], [[0, 0], [0, 0]]], layout="sat")
    found = guarantee(model, samples=10**5, runs=1, function_class="tabular")
    # FQI most likely never sees the prize, and then loses 0.9.
    assert (found.hypotheses.Rmax, found.points[0].bounds["fast"].value > 0.9) == (10**6, True)
    assert "every observed reward" in repr(found)


def test_the_rewards_of_a_log_set_the_bound_and_the_sign(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("episode,state,action,reward,next_state\n0,0,0,100,0\n0,0,0,-98,0\n0,0,1,0.5,0\n")
    known = guarantee(load_model(log, gamma=0.5), samples=[], function_class="tabular").hypotheses
    assert (known.Rmax, known.reading.name) == (100, "signed")
