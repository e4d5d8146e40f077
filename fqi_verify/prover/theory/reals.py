"""Real numbers: signs of products, inverses, squares and square roots.

These are the only places where the solver multiplies. Everything else instantiates them, through `times`.
"""

from fqi_verify.kernel import INVERSE, SQRT, Operand, Term, Theorem, assume, axiom, eq, variables
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import nonlinear, use
from fqi_verify.prover.theory.writing import cite, declare, establish, inside, slack

x, y, c = variables("x y c")


def _polynomial(premises: list[Term], goal: Term, *facts: Theorem) -> Theorem:
    return nonlinear(goal, *map(assume, premises), *facts)


def _by_solver(names: str, premises: list[Term], goal: Term) -> Declaration:
    return declare(variables(names), premises, goal, lambda: _polynomial(premises, goal))


@Result
def mul_nonnegative() -> Declaration:
    """x >= 0 and y >= 0 give x * y >= 0"""
    return _by_solver("x y", [x >= 0, y >= 0], x * y >= 0)


@Result
def mul_positive() -> Declaration:
    """x > 0 and y > 0 give x * y > 0"""
    return _by_solver("x y", [x > 0, y > 0], x * y > 0)


@Result
def mul_zero() -> Declaration:
    """x * y == 0 exactly when x == 0 or y == 0"""
    return _by_solver("x y", [], eq(eq(x * y, 0), eq(x, 0) | eq(y, 0)))


@Result
def mul_congruence() -> Declaration:
    """x == y gives c * x == c * y"""
    return _by_solver("x y c", [eq(x, y)], eq(c * x, c * y))


def times(known: Theorem, factor: "Theorem | Operand", *facts: Theorem) -> Theorem:
    """Multiply an equation by any number, or an inequality by another or by a non-negative number."""
    gap, is_zero = slack(known)
    if isinstance(factor, Theorem):
        facts, factor = (factor, *facts), slack(factor)[0]
    if is_zero:
        return cite(mul_congruence, gap, 0, factor, known)
    return cite(mul_nonnegative, gap, factor, known, *facts)


@Result
def mul_monotone() -> Declaration:
    """x <= y and c >= 0 give c * x <= c * y"""
    return declare([x, y, c], [x <= y, c >= 0], c * x <= c * y, lambda: times(assume(x <= y), c))


@Result
def mul_cancel() -> Declaration:
    """c > 0 and c * x <= c * y give x <= y"""
    return _by_solver("x y c", [c > 0, c * x <= c * y], x <= y)


@Result
def abs_mul() -> Declaration:
    """abs(x * y) == abs(x) * abs(y)"""
    return _by_solver("x y", [], eq(abs(x * y), abs(x) * abs(y)))


@Result
def abs_scale() -> Declaration:
    """c >= 0 gives abs(c * x) == c * abs(x)"""
    return _by_solver("c x", [c >= 0], eq(abs(c * x), c * abs(x)))


@Result
def square_nonnegative() -> Declaration:
    """x**2 >= 0"""
    return _by_solver("x", [], x**2 >= 0)


@Result
def square_monotone() -> Declaration:
    """abs(x) <= abs(y) gives x**2 <= y**2"""
    return _by_solver("x y", [abs(x) <= abs(y)], x**2 <= y**2)


@Result
def abs_le_of_square_le() -> Declaration:
    """y >= 0 and x**2 <= y**2 give abs(x) <= y"""
    return _by_solver("x y", [y >= 0, x**2 <= y**2], abs(x) <= y)


@Result
def inverse_cancels() -> Declaration:
    """x != 0 gives x / x == 1"""
    return declare([x], [~eq(x, 0)], eq(x / x, 1), lambda: use(axiom("inverse"), x))


def cancelled(divisor: Term, factor: Operand, *facts: Theorem) -> Theorem:
    """|- factor * divisor / divisor == factor."""
    return times(cite(inverse_cancels, divisor, *facts), factor)


@Result
def inverse_zero() -> Declaration:
    """x == 0 gives 1 / x == 0, by the convention of the kernel"""
    zero = eq(x, 0)
    return declare([x], [zero], eq(INVERSE(x), 0), lambda: inside(INVERSE, assume(zero)))


@Result
def inverse_positive() -> Declaration:
    """x > 0 gives 1 / x > 0"""
    goal = INVERSE(x) > 0
    return declare([x], [x > 0], goal, lambda: _polynomial([x > 0], goal, cite(inverse_cancels, x)))


@Result
def inverse_nonnegative() -> Declaration:
    """x >= 0 gives 1 / x >= 0"""
    return declare(
        [x], [x >= 0], INVERSE(x) >= 0, lambda: [use(inverse_positive(), x), use(inverse_zero(), x)]
    )


def divided(known: Theorem, divisor: Term, *facts: Theorem) -> Theorem:
    """Multiply a comparison by the inverse of a non-negative number."""
    return times(known, INVERSE(divisor), cite(inverse_nonnegative, divisor, *facts))


@Result
def sqrt_nonnegative() -> Declaration:
    """x >= 0 gives sqrt(x) >= 0"""
    return declare([x], [x >= 0], SQRT(x) >= 0, lambda: use(axiom("square_root"), x))


@Result
def sqrt_squared() -> Declaration:
    """x >= 0 gives sqrt(x)**2 == x"""
    return declare([x], [x >= 0], eq(SQRT(x) ** 2, x), lambda: use(axiom("square_root"), x))


def root(radicand: Term, *facts: Theorem) -> list[Theorem]:
    """|- sqrt(radicand) >= 0 and |- sqrt(radicand)**2 == radicand."""
    sign = establish(radicand >= 0, *facts)
    return [cite(sqrt_nonnegative, radicand, sign), cite(sqrt_squared, radicand, sign)]
