"""A quantifier over the naturals is decided only with an argument that its sequences become constant."""

from fractions import Fraction

import numpy as np
import pytest

from fqi_verify import discounted
from fqi_verify.kernel import ITE, NAT, RANGE_SUM, REAL, Defined, Var, eq, exists, forall, function, lam
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from tests.evaluation.support import batch, exact, floats, term

x, k = Var("x", function(REAL, REAL)), Var("k")
VALUES = {"x": [1, 2, 3, 5], "k": 40}
halving = symbols.recurse(1, lambda _, y: y / 2)
capped = symbols.recurse(0, lambda i, y: defs.smaller(y + x(i), 30))


@pytest.mark.parametrize(
    ("p", "truth"),
    [
        (lambda i: x(i) <= x(i + 1), True),
        (lambda i: x(i) < x(i + 1), False),
        (lambda i: x(i) < 5, False),
        (lambda i: x(i - k) < 5, False),
        (lambda i: x(k - i) > 1, False),
        (lambda i: x(i * Fraction(1, 20)) < 5, False),
        (lambda i: (i < k) >> (x(k - i) > 1), True),
        (lambda i: (i <= k) >> (x(k - i) > 1), False),
        (lambda i: ~eq(i, 3 * k), False),
        (lambda i: ~eq(2 * i, k + 1), True),
        (lambda i: i + i > i - 1, True),
        (lambda i: NAT(i + k), True),
        (lambda i: NAT(k - i), False),
        (lambda i: NAT(i / 2), False),
        (lambda i: ITE(i <= k, 0, x(i)) < 5, False),
        (lambda i: capped(i) <= 30, True),
        (lambda i: capped(i) < 30, False),
        (lambda i: halving(i) > Fraction(1, 100), False),
        (lambda i: halving(i) > Fraction(1, 10**30), None),
        (lambda i: i * i < 10**6, None),
        (lambda i: RANGE_SUM(i, x) < 10**4, None),
        (lambda i: i < 10**6, None),
        (lambda i: defs.always(lam([REAL], lambda j: x(j) <= x(i) + 4)), True),
        (lambda i: defs.always(lam([REAL], lambda j: ~eq(j, i + 100))), False),
    ],
)
def test_always(p, truth):
    t = defs.always(lam([REAL], p))
    assert exact(t, VALUES) is truth
    assert np.sign(floats(t, VALUES)) == (-1 if truth is False else 1)  # Floats go by the first numbers.


def test_a_quantifier_over_the_reals_is_not_one_over_the_naturals():
    assert exact(exists([REAL], lambda i: NAT(i) & (k <= i)), VALUES) is True
    assert exact(forall([REAL], lambda y: ~eq(2 * y, 1)), VALUES) is False
    assert exact(forall([REAL], lambda y: NAT(k) >> ~eq(2 * y, 1)), VALUES) is False


def test_a_definition_is_known_by_its_body_and_not_by_its_name():
    impostor = Defined("all_below", lam([REAL, function(REAL, NAT(k).sort)], lambda n, p: p(n)))
    assert exact(impostor(3, lam([REAL], lambda i: x(i) < 5)), VALUES) is False
    assert exact(defs.all_below(3, lam([REAL], lambda i: x(i) < 5)), VALUES) is True


def test_a_policy_that_never_settles_has_no_value():
    pi = Var("pi", discounted.QFUNCTION)
    flipping = symbols.recurse(pi, lambda _, old: defs.pointwise(lambda p: 1 - p, old))
    values = {"gamma": Fraction(1, 2), "P": [[[1], [1]]], "r": [[1, 0]]}
    assert exact(discounted.Mdp().V(flipping), {**values, "pi": [[1, 0]]}) == [None]
    assert exact(discounted.Mdp().V(flipping), {**values, "pi": [[Fraction(1, 2)] * 2]}) == [1]


def test_a_tail_that_is_only_enclosed_is_not_taken_for_constant():
    pi = Var("pi", discounted.QFUNCTION)

    def alternating(h, s, a):
        even = ITE(NAT(h * Fraction(1, 2)), 1, 0)
        return even * pi(s, a) + (1 - even) * (1 - pi(s, a))

    values = {"gamma": Fraction(1, 2), "P": [[[1], [1]]], "r": [[1, 0]], "pi": [[1, 0]]}
    assert exact(discounted.Mdp().V(lam([REAL, *discounted.PAIR], alternating)), values) == [None]


def test_a_recursion_of_sequences():
    shifts = symbols.recurse(x, lambda _, y: lam([REAL], lambda i: y(i + 1)))
    assert exact(shifts, VALUES, 3) == [[1, 2, 3], [2, 3, 5], [3, 5, 5]]


def test_each_instance_of_a_batch_has_its_own_range():
    t = term("sum(x[i] for i in range(k)) + iterate(lambda y: y + 1/2, 0, k)", x="Seq[Real]", k="Nat")
    found = batch(t, [{**VALUES, "k": n} for n in (0, 2, 6, 10**7)])
    np.testing.assert_array_equal(found, [0, 4, 24, np.nan])
