"""The facts of the symbols can all hold: the kernel proves that something satisfies each."""

import pytest

from fqi_verify import discounted
from fqi_verify.discounted import QFUNCTION, VFUNCTION
from fqi_verify.kernel import BOOL, REAL, Var, bind, finite, function
from fqi_verify.language.meanings import symbols
from tests.soundness.existence import satisfiable

RECURSIONS = [REAL, BOOL, finite("X"), VFUNCTION, QFUNCTION, function(VFUNCTION, REAL)]
SYMBOLS = [*symbols.SPECIFIED, *map(symbols.recursion, RECURSIONS)]


def test_no_symbol_is_left_out():
    assert {symbol.name for symbol in SYMBOLS} == set(symbols.FACTS)


def test_a_fact_at_a_sort_with_no_proof_is_no_fact():
    other = Var("@Q_star", function(*discounted.Q_STAR.sort.axes[:3], VFUNCTION))
    assert symbols.is_fact(symbols.fact(discounted.Q_STAR)) and not symbols.is_fact(symbols.fact(other))


@pytest.mark.parametrize("symbol", SYMBOLS, ids=lambda symbol: f"{symbol.name} {symbol.sort.axes[0]}")
def test_something_satisfies_the_fact(symbol):
    theorem = satisfiable(symbol)
    assert theorem.conclusion is ~bind("forall", [symbol], ~symbols.fact(symbol))
    earlier = {symbols.recursion(VFUNCTION)} if symbol is discounted.PEAK else set()
    assert theorem.conclusion.free == earlier
    assert theorem.hypotheses == set(map(symbols.fact, earlier))
