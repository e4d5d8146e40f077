"""The equations of a sequence that is given by a rule, such as `iterate(T, x, k)`.

Its elements are functions on X, or numbers where X is empty.
"""

from fqi_verify.kernel import NAT, REAL, Theorem, Var, eq, function
from fqi_verify.language.meanings.symbols import recursion
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import characterised, split, use
from fqi_verify.prover.theory.writing import Axes, declare

n = Var("n")


def _parts(X: Axes) -> tuple[Var, Var, Var]:
    element = function(*X, REAL)
    return recursion(element), Var("first", element), Var("following", function(REAL, element, element))


def _equations(X: Axes) -> list[Theorem]:
    symbol, first, following = _parts(X)
    return split(use(characterised(symbol), first, following))


@Result
def recursion_start(X: Axes) -> Declaration:
    """x[0] == first, for the sequence x that starts at first and goes on by x[i + 1] = following(i, x[i])"""
    symbol, first, following = _parts(X)
    return declare([first, following], [], eq(symbol(first, following, 0), first), lambda: _equations(X)[0])


@Result
def recursion_step(X: Axes) -> Declaration:
    """x[n + 1] == following(n, x[n]), for the same sequence"""
    symbol, first, following = _parts(X)
    x = symbol(first, following)
    goal = eq(x(n + 1), following(n, x(n)))
    return declare([first, following, n], [NAT(n)], goal, lambda: use(_equations(X)[1], n))
