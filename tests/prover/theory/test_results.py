"""Every result is proved from the axioms, at each sort that it is used at."""

import pytest

from fqi_verify.kernel import bind, finite
from fqi_verify.language.definitions import PAIR, S
from fqi_verify.language.symbols import is_fact
from fqi_verify.prover.library import cited, results

# test_concentration.py has these.
ELSEWHERE = {"bernstein", "divergence", "events", "exponential", "hoeffding", "samples", "uniform"}
CHOICES = {(): [()], ("X",): [((S,),), (PAIR,)], ("K",): [(finite("K"),)], ("X", "K"): [((S,), finite("K"))]}
RESULTS = [result for result in results().values() if result.__module__.rpartition(".")[2] not in ELSEWHERE]


@pytest.mark.parametrize("result", RESULTS, ids=lambda result: result.name)
def test_result_is_proved_as_stated(result):
    for sorts in CHOICES[result.sort_parameters]:
        theorem = result(*sorts)
        assert theorem.conclusion is bind("forall", *result.statement(*sorts))
        assert all(map(is_fact, theorem.hypotheses))


def test_results_are_generic_in_the_number_of_axes():
    X = (finite("one"), finite("two"), finite("three"))
    assert not results()["cauchy_schwarz"](X).hypotheses
    assert not results()["expect_point"](X).hypotheses


def rests_on(name, *sorts):
    return {result.name for result in cited(results()[name](*sorts), deep=True)}


def test_theorem_3_takes_the_route_of_the_lecture():
    lines = {
        "value_difference_equation",
        "greedy_shortfall_le_norms",
        "value_gap_norm_le",
        "backup_norm_contracts",
        "error_step",
        "loss_decomposition",
        "fit_error_le",
        "residual_change_of_measure",
    }
    assert lines <= rests_on("fqi_guarantee", finite("K"))


def test_theorem_3_needs_only_the_relaxed_coefficient():
    assert "peak_le_covered" not in rests_on("fqi_guarantee", finite("K"))
    assert "peak_le_covered" in rests_on("fqi_guarantee_sharp", finite("K"))
