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


@Result
def abs_div() -> Declaration:
    """c >= 0 gives abs(x / c) == abs(x) / c"""
    goal = eq(abs(x / c), abs(x) / c)
    return declare(
        [x, c], [c >= 0], goal, lambda: cite(abs_scale, INVERSE(c), x, cite(inverse_nonnegative, c))
    )


def divided(known: Theorem, divisor: Term, *facts: Theorem) -> Theorem:
    """Multiply a comparison by the inverse of a non-negative number."""
    return times(known, INVERSE(divisor), cite(inverse_nonnegative, divisor, *facts))


@Result
def le_div() -> Declaration:
    """c > 0 and c * x <= y give x <= y / c"""
    scaled = c * x <= y
    return declare(
        [x, y, c], [c > 0, scaled], x <= y / c, lambda: [divided(assume(scaled), c), cancelled(c, x)]
    )


@Result
def div_le() -> Declaration:
    """c > 0 and x <= c * y give x / c <= y"""
    scaled = x <= c * y
    return declare(
        [x, y, c], [c > 0, scaled], x / c <= y, lambda: [divided(assume(scaled), c), cancelled(c, y)]
    )


@Result
def eq_div() -> Declaration:
    """c != 0 and c * x == y give x == y / c"""
    scaled = eq(c * x, y)
    return declare(
        [x, y, c],
        [~eq(c, 0), scaled],
        eq(x, y / c),
        lambda: [times(assume(scaled), INVERSE(c)), cancelled(c, x)],
    )


@Result
def inverse_antitone() -> Declaration:
    """0 < x <= y gives 1 / y <= 1 / x"""

    def proof() -> list[Theorem]:
        ratio = divided(divided(assume(x <= y), x), y)
        return [ratio, cancelled(x, INVERSE(y)), cancelled(y, INVERSE(x))]

    return declare([x, y], [x > 0, x <= y], INVERSE(y) <= INVERSE(x), proof)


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


@Result
def sqrt_le() -> Declaration:
    """x >= 0, y >= 0 and x <= y**2 give sqrt(x) <= y"""
    premises = [x >= 0, y >= 0, x <= y**2]
    return declare([x, y], premises, SQRT(x) <= y, lambda: cite(abs_le_of_square_le, SQRT(x), y, *root(x)))


@Result
def abs_le_sqrt() -> Declaration:
    """x**2 <= y gives abs(x) <= sqrt(y)"""

    def proof() -> Theorem:
        return cite(abs_le_of_square_le, x, SQRT(y), *root(y, cite(square_nonnegative, x)))

    return declare([x, y], [x**2 <= y], abs(x) <= SQRT(y), proof)


@Result
def sqrt_monotone() -> Declaration:
    """0 <= x <= y gives sqrt(x) <= sqrt(y)"""
    return declare([x, y], [x >= 0, x <= y], SQRT(x) <= SQRT(y), lambda: cite(sqrt_le, x, SQRT(y), *root(y)))


@Result
def sqrt_positive() -> Declaration:
    """x > 0 gives sqrt(x) > 0"""
    return declare([x], [x > 0], SQRT(x) > 0, lambda: [*root(x), cite(mul_zero, SQRT(x), SQRT(x))])


@Result
def sqrt_of_square() -> Declaration:
    """sqrt(x**2) == abs(x)"""
    goal = eq(SQRT(x**2), abs(x))
    return declare([x], [], goal, lambda: nonlinear(goal, use(axiom("square_root"), x**2)))


@Result
def sqrt_mul() -> Declaration:
    """x >= 0 and y >= 0 give sqrt(x * y) == sqrt(x) * sqrt(y)"""

    def proof() -> list[Theorem]:
        (left, left_squared), (right, right_squared) = root(x), root(y)
        squares = [times(left_squared, SQRT(y) ** 2), times(right_squared, x)]
        return [*squares, times(left, right), cite(sqrt_of_square, SQRT(x) * SQRT(y))]

    return declare([x, y], [x >= 0, y >= 0], eq(SQRT(x * y), SQRT(x) * SQRT(y)), proof)


@Result
def sqrt_subadditive() -> Declaration:
    """x >= 0 and y >= 0 give sqrt(x + y) <= sqrt(x) + sqrt(y)"""

    def proof() -> Theorem:
        left, right = root(x), root(y)
        return cite(sqrt_le, x + y, SQRT(x) + SQRT(y), *left, *right, times(left[0], right[0]))

    return declare([x, y], [x >= 0, y >= 0], SQRT(x + y) <= SQRT(x) + SQRT(y), proof)


@Result
def am_gm() -> Declaration:
    """x >= 0 and y >= 0 give sqrt(x * y) <= (x + y) / 2"""

    def proof() -> Theorem:
        return cite(sqrt_le, x * y, (x + y) / 2, cite(mul_nonnegative, x, y), cite(square_nonnegative, x - y))

    return declare([x, y], [x >= 0, y >= 0], SQRT(x * y) <= (x + y) / 2, proof)


@Result
def sqrt_le_scaled() -> Declaration:
    """0 <= x <= c * y, c >= 0 and y >= 0 give sqrt(x) <= sqrt(c) * sqrt(y)"""
    return declare(
        [x, y, c],
        [x >= 0, y >= 0, c >= 0, x <= c * y],
        SQRT(x) <= SQRT(c) * SQRT(y),
        lambda: [cite(sqrt_monotone, x, c * y), cite(sqrt_mul, c, y)],
    )


@Result
def sqrt_add_le() -> Declaration:
    """x >= 0, y >= 0 and x + y <= c give sqrt(x) + sqrt(y) <= sqrt(2) * sqrt(c)"""

    def proof() -> list[Theorem]:
        facts = [*root(x), *root(y), cite(square_nonnegative, SQRT(x) - SQRT(y))]
        return [cite(abs_le_sqrt, SQRT(x) + SQRT(y), 2 * c, *facts), cite(sqrt_mul, 2, c)]

    return declare([x, y, c], [x >= 0, y >= 0, x + y <= c], SQRT(x) + SQRT(y) <= SQRT(2) * SQRT(c), proof)
