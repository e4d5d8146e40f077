"""The public strategies give exact, valid and varied examples."""

from fractions import Fraction

import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st

from fqi_verify import strategies
from fqi_verify.errors import InputError
from fqi_verify.language import Claim
from fqi_verify.mdp import missing_backups

quickly = settings(
    max_examples=25, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)


def greedy_loss(constant):
    return Claim(
        "greedy_loss",
        given={"q": "QFunction", "pi": "Policy"},
        assume=["is_greedy(pi, q)"],
        show=f"sup_norm(V_star - V(pi)) <= {constant} * sup_norm(q - Q_star) / (1 - gamma)",
    )


@quickly
@given(strategies.instances(greedy_loss(2)))
def test_an_instance_meets_the_hypotheses(example):
    assert (example.meets_hypotheses, example.holds, example.refutes) == (True, True, False)
    assert example.value("1 - gamma") == 1 - example["gamma"]
    for weights, values in zip(example["pi"], example["q"], strict=True):
        assert all(value == max(values) for weight, value in zip(weights, values, strict=True) if weight)
    assert f"gamma = {example['gamma']}" in repr(example)


def test_a_false_claim_fails_with_a_readable_example():
    with pytest.raises(AssertionError, match=r"refuted\s+left side .* > right side"):
        strategies.holds_on_examples(Claim(given={"pi": "Policy"}, show="V(pi) <= 1"))


def test_a_test_whose_examples_miss_the_hypotheses_fails():
    claim = Claim(given={"x": "Real"}, assume=["x ** 2 < 0"], show="x == 0")
    with pytest.raises(AssertionError, match=r"only 0 of \d+ examples"):
        strategies.holds_on_examples(claim, examples=5)


def test_a_value_that_needs_an_unused_mdp_is_refused():
    example = find(strategies.instances(Claim(given={"x": "Real"}, show="x == x")), bool, settings=quickly)
    with pytest.raises(InputError, match="needs gamma"):
        example.value("gamma")


@quickly
@given(strategies.mdps(signed=True), st.data())
def test_tables_fit_their_model(model, data):
    pair = (model.states, model.actions)
    pi, mu = data.draw(strategies.policies(model)), data.draw(strategies.pair_distributions(model))
    rho = data.draw(strategies.state_distributions(model))
    assert pi.shape == mu.shape == data.draw(strategies.q_functions(model)).shape == pair
    assert rho.shape == data.draw(strategies.v_functions(model)).shape == pair[:1]
    assert (pi.sum(1) == 1).all() and mu.sum() == rho.sum() == 1
    assert all(isinstance(x, Fraction) and x >= 0 for table in (pi, mu, rho) for x in table.flat)
    assert (abs(model.r.exact) <= 1).all() and (model.mu.exact > 0).all()

    dataset = data.draw(strategies.datasets(model))
    assert dataset.size > 0
    assert (model.dense(True)[dataset.state, dataset.action, dataset.successor] > 0).all()


@quickly
@given(strategies.complete_classes())
def test_a_class_is_complete_and_bounded(model):
    assert not missing_backups(model)
    assert any((f == 0).all() for f in model.F.exact)
    assert (abs(model.F.exact) * (1 - model.gamma) <= 1).all()


def test_classes_are_not_all_trivial():
    once = settings(quickly, max_examples=200, phases=[Phase.generate])
    find(
        strategies.complete_classes(), lambda model: len(model.F.exact) > 3 and model.gamma > 0, settings=once
    )


def test_a_size_out_of_range_is_refused():
    with pytest.raises(InputError, match="from 1 to 12 states"):
        strategies.mdps(max_states=0)
