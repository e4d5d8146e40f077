"""What the results written as tactic code rest on."""

from fqi_verify.kernel import finite
from fqi_verify.prover.library import cited, results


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
