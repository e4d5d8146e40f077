"""The axioms, word for word. tests/soundness evaluates those that an instance can refute."""

import pytest

from fqi_verify.kernel import AXIOMS, axiom, finite
from fqi_verify.kernel.terms import _text

STATED = {
    "substitution": ("forall((_0: forall((_1: forall((_2: ((_1 == _2) => (_0(_1) => _0(_2)))))))))"),
    "sum_nonnegative": ("forall((_0: (forall((_1: (0 <= _0(_1)))) => (0 <= sum(_0)))))"),
    "sum_delta": ("forall((_0: forall((_1: (sum((_2: ite((_2 == _1), _0(_2), 0))) == _0(_1))))))"),
    "maximum": ("forall((_0: forall((_1: ((_0(_1) <= max(_0)) and (_0(argmax(_0)) == max(_0)))))))"),
    "choice": ("forall((_0: forall((_1: (_0(_1) => _0(choose(_0)))))))"),
    "recursion": (
        "forall((_0: forall((_1: not(forall((_2: not(((_2(0) == _0) and forall((_3: (nat(_3) => "
        "(_2((_3 + 1)) == _1(_3, _2(_3)))))))))))))))"
    ),
    "absolute": (
        "forall((_0: (((_0 <= abs(_0)) and ((-1 * _0) <= abs(_0))) and (((0 <= _0) => (abs(_0) == _0)) and "
        "((_0 < 0) => (abs(_0) == (-1 * _0)))))))"
    ),
    "indicator": ("forall((_0: ((_0 => (ite(_0, 1, 0) == 1)) and (not(_0) => (ite(_0, 1, 0) == 0)))))"),
    "inverse": ("forall((_0: (not((_0 == 0)) => ((_0 * inverse(_0)) == 1))))"),
    "square_root": ("forall((_0: ((0 <= _0) => ((0 <= sqrt(_0)) and ((sqrt(_0) ** 2) == _0)))))"),
    "naturals": (
        "forall((_0: forall((_1: ((nat(_0) and nat(_1)) => (((0 <= _0) and ((_0 < _1) => ((_0 + 1) <= _1))) "
        "and ((nat((_0 + _1)) and nat((_0 * _1))) and ((_0 <= _1) => nat((_1 + (-1 * _0)))))))))))"
    ),
    "induction": (
        "forall((_0: forall((_1: (_0(0) => (forall((_2: (nat(_2) => (_0(_2) => _0((_2 + 1)))))) => "
        "(nat(_1) => _0(_1))))))))"
    ),
    "completeness": (
        "forall((_0: forall((_1: forall((_2: (_0(_1) => (forall((_3: (_0(_3) => (_3 <= _2)))) => "
        "not(forall((_3: not((forall((_4: (_0(_4) => (_4 <= _3)))) and forall((_4: (forall((_5: (_0(_5) => "
        "(_5 <= _4)))) => (_3 <= _4)))))))))))))))))"
    ),
    "archimedes": ("forall((_0: not(forall((_1: not((nat(_1) and (_0 <= _1))))))))"),
    "range_sum": (
        "forall((_0: forall((_1: (((_1 <= 0) => (range_sum(_1, _0) == 0)) and (nat(_1) => "
        "(range_sum((_1 + 1), _0) == (range_sum(_1, _0) + _0(_1)))))))))"
    ),
    "natural_power": (
        "forall((_0: forall((_1: (nat(_1) => (((_0 ** (_1 + 1)) == (_0 * (_0 ** _1))) and (not((_0 =="
        " 0)) => (((_0 ** (-1 * _1)) * (_0 ** _1)) == 1))))))))"
    ),
    "real_power": (
        "forall((_0: forall((_1: (((0 < _0) => ((_0 ** _1) == exp((_1 * log(_0))))) and (((_0 == 0) "
        "and (0 < _1)) => ((_0 ** _1) == 0)))))))"
    ),
    "exponential": (
        "forall((_0: forall((_1: ((0 < exp(_0)) and (exp((_0 + _1)) == (exp(_0) * exp(_1))))))))"
    ),
    "logarithm": ("forall((_0: ((0 < _0) => (exp(log(_0)) == _0))))"),
}


def test_the_list_is_complete():
    assert list(AXIOMS) == list(STATED)


@pytest.mark.parametrize("name", STATED)
def test_statement(name):
    theorem = axiom(name, finite("K"))
    assert _text(theorem.conclusion, 0, 99) == STATED[name]
    assert not theorem.hypotheses and not theorem.conclusion.free
