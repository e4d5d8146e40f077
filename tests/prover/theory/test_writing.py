"""The short forms in which the theory is written refuse what does not follow."""

import pytest

from fqi_verify.discounted import A, S, is_kernel, is_policy, pairs, step
from fqi_verify.kernel import KernelError, assume, eq, normal, variables
from fqi_verify.language.meanings.definitions import is_distribution
from fqi_verify.prover.library import Helper, results
from fqi_verify.prover.theory.maxima import le_largest
from fqi_verify.prover.theory.reals import mul_nonnegative, times
from fqi_verify.prover.theory.writing import cite, declare, establish, functions, routine, slack

x, y, c = variables("x y c")
[P], [pi], [rho, v] = functions("P", (S, A, S)), functions("pi", (S, A)), functions("rho v", (S,))


def proved(*declaration):
    return Helper(lambda: declare(*declaration))()


def test_a_premise_of_the_result_serves_the_premise_of_a_citation():
    assert not proved([x, y], [x > 0, y >= 1], x * y >= 0, lambda: cite(mul_nonnegative)).hypotheses


def test_a_missing_premise_is_not_assumed():
    with pytest.raises(KernelError, match="arithmetic does not give"):
        proved([x, y], [x >= 0], x * y >= 0, lambda: cite(mul_nonnegative))


def test_an_assumption_that_is_no_premise_is_refused():
    with pytest.raises(KernelError, match="a hypothesis mentions it"):
        proved([x], [], x >= 0, lambda: assume(x >= 0))


def test_routine_results_chain_down_to_the_facts():
    for name in ("pairs_is_distribution", "step_is_distribution"):
        routine(results()[name])
    facts = [assume(p) for p in (is_kernel(P), is_distribution(rho), is_policy(pi))]
    goal = is_distribution(pairs(step(P, pairs(rho, pi)), pi))
    assert establish(goal, *facts).hypotheses == {fact.conclusion for fact in facts}
    with pytest.raises(KernelError):
        establish(goal, *facts[1:])


@pytest.mark.parametrize("wrong", [lambda: cite(mul_nonnegative, rho=rho), lambda: cite(le_largest, v, x, y)])
def test_a_citation_with_a_variable_too_many_names_the_variables(wrong):
    with pytest.raises(KernelError, match="the variables of"):
        wrong()


def test_an_inequality_is_not_multiplied_by_a_number_of_unknown_sign():
    assert normal(times(assume(x <= y), c, assume(c > 0)).conclusion) is normal(c * x <= c * y)
    assert normal(times(assume(eq(x, y)), c).conclusion) is normal(eq(c * x, c * y))
    with pytest.raises(KernelError):
        times(assume(x <= y), c)


def test_only_a_comparison_has_a_slack():
    with pytest.raises(KernelError, match="not a comparison"):
        slack(assume(is_policy(pi)))
