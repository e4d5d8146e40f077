"""The axioms, the facts of the symbols and the results of the theory, where their premises hold."""

from collections import Counter

from fqi_verify.discounted import PAIR, QFUNCTION, VFUNCTION, S
from fqi_verify.kernel import AXIOMS, BOOL, REAL, KernelError, finite, function
from fqi_verify.language.meanings import symbols
from fqi_verify.prover.library import results
from tests.soundness.instances import examined

K = finite("K")
_SCHEME_SORTS = [REAL, BOOL, S, VFUNCTION]
# The others say that a function or a real number exists, which no instance can show or refute.
TESTABLE = [name for name in AXIOMS if name not in ("choice", "recursion", "completeness")]
_AXES = [(S,), PAIR, (K,)]


def axioms():
    """Each axiom by name, and each scheme at several sorts."""
    found = {}
    for name in TESTABLE:
        for sort in _SCHEME_SORTS:
            try:
                found.setdefault(AXIOMS[name](sort), f"{name} at {sort}")
            except KernelError:
                continue
    return {name: formula for formula, name in found.items()}


def facts():
    recursions = map(symbols.recursion, [REAL, VFUNCTION, QFUNCTION, function(VFUNCTION, REAL)])
    found = [*symbols.SPECIFIED, *recursions]
    assert {symbol.name for symbol in found} == set(symbols.FACTS)
    return {f"{symbol.name} at {symbol.sort.axes[0]}": symbols.fact(symbol) for symbol in found}


def statement(result, rng):
    """The formula of a result, at sorts that it allows."""
    for axes in rng.sample(_AXES, len(_AXES)):
        sorts = [
            axes if name == "X" else (finite(name),) if name in "YZ" else finite(name)
            for name in result.sort_parameters
        ]
        try:
            return result.statement(*sorts)[1]
        except KernelError:
            continue
    return result.statement(*[(S,) if name in "XYZ" else finite(name) for name in result.sort_parameters])[1]


def theory(rng):
    return {name: statement(result, rng) for name, result in results().items()}


def check(formulas, rng, *, tries=1, **effort):
    """The counts, and the names of the formulas of which every clause had its premises met exactly."""
    counts, met = Counter(), set()
    for name, formula in formulas.items():
        for _ in range(tries):
            counts.update(found := examined(formula, rng, **effort))
            if found["clauses met"] == found["clauses"]:
                met.add(name)
                break
    return counts, met
