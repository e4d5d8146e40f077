from fqi_verify.lecture.results.relaxed_rates import RESULT, fast
from fqi_verify.lecture.shape import LITERAL, NONNEGATIVE
from proofs import families
from proofs.harness import PropertyTest, assert_verdict, each_claim, each_form, each_mutant, with_constant
from proofs.sampling import (
    assert_rate_holds_in_simulation,
)

TEST = PropertyTest(families.rival_arms(noisy=False), examples=12, each=8)


@each_form(RESULT)
def test_verdict(form):
    assert_verdict(form)


@each_claim(fast(LITERAL))
def test_holds_on_random_instances(claim, report):
    report(*TEST.assert_holds(claim))


def test_holds_in_simulation():
    assert_rate_holds_in_simulation(fast(NONNEGATIVE), 10**6)


@each_mutant(with_constant(fast(LITERAL), "1/100000"))
def test_a_false_variant_is_caught(mutant):
    TEST.assert_fails(mutant)
