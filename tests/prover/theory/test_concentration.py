"""The results about exp, log and sampling are proved from the axioms, and claims about tails can use them."""

import pytest

from fqi_verify.kernel import EXP, REAL, KernelError, bind, finite, lam
from fqi_verify.language import Claim, translate
from fqi_verify.language.meanings.symbols import is_fact
from fqi_verify.prover.claims import prove
from fqi_verify.prover.library import topics
from fqi_verify.prover.theory.calculus import rises
from fqi_verify.prover.theory.exponential import exp_positive
from fqi_verify.prover.theory.writing import cite

TOPICS = {"bernstein", "divergence", "events", "exponential", "hoeffding", "samples", "uniform"}
SORTS = {"X": (finite("#X"),), "Y": (finite("member"),)}


@pytest.mark.parametrize(
    "result",
    [r for topic in topics() if topic.name in TOPICS for r in topic.results.values()],
    ids=lambda r: r.name,
)
def test_result_assumes_only_the_equations_of_recursion(result):
    sorts = [SORTS[name] for name in result.sort_parameters]
    theorem = result(*sorts)
    assert theorem.conclusion is bind("forall", *result.statement(*sorts))
    assert all(is_fact(h) and {x.name for x in h.free} == {"@recurse"} for h in theorem.hypotheses)


def test_calculus_does_not_make_a_falling_function_rise():
    with pytest.raises(KernelError):
        rises(lam([REAL], lambda x: EXP(-x)), 0, 1, lambda x: [cite(exp_positive, -x)])


def tail(show, *assume):
    given = {"X": "RandomVariable", "n": "Nat", **dict.fromkeys(["t", "a", "b", "delta"], "Real")}
    return Claim(given=given, assume=["n >= 1", "t > 0", *assume], show=show)


@pytest.mark.parametrize(
    "claim",
    [
        tail("Pr(X >= t) <= E(X) / t", "X >= 0"),
        tail("Pr(abs(X - E(X)) >= t) <= Var(X) / t**2"),
        tail("Pr(abs(mean(X, n) - E(X)) >= t) <= Var(X) / (n * t**2)"),
        tail("Pr(abs(mean(X, n) - E(X)) >= t) <= 2 * exp(-2 * n * t**2)", "0 <= X <= 1"),
        tail("Pr(E(X) - mean(X, n) > t) <= exp(-2 * n * t**2 / (b - a)**2)", "a <= X <= b", "a < b"),
        tail("Pr(mean(X, n) - E(X) >= t) <= exp(-n * t**2 / 2)", "abs(X) <= 1"),
        tail(
            "Pr(mean(X, n) <= E(X) + sqrt(log(1 / delta) / (2 * n))) >= 1 - delta",
            "0 <= X <= 1",
            "0 < delta < 1",
        ),
        tail("E(exp(t * (X - E(X)))) <= exp(t**2 * (b - a)**2 / 8)", "a <= X <= b"),
    ],
    ids=lambda claim: claim.show,
)
def test_a_textbook_tail_needs_no_hint(claim):
    statement = translate(claim)
    attempt = prove(statement, statement.show)
    assert attempt.theorem is not None, attempt.left
