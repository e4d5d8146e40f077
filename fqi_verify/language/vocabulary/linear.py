"""Linear algebra"""

from functools import reduce

from fqi_verify.kernel import Num, Term, eq
from fqi_verify.language.denoting import operators
from fqi_verify.language.denoting.values import Domain, Refusal, Value, describe, spread
from fqi_verify.language.denoting.words import Argument, Call, word
from fqi_verify.language.kinds import is_private
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import matrices

MAX_WRITTEN_OUT = 4  # the plain exponent up to which a power is a product


def _of_rank(x: Argument, rank: int, noun: str, advice: str = "") -> Value:
    value = x.numeric()
    if len(value.axes) != rank:
        with x.blamed():
            raise Refusal(f"this is {describe(value)}, but {noun} is needed.{advice}")
    return value


def _vector(x: Argument, advice: str = "") -> Value:
    return _of_rank(x, 1, "a vector", advice)


def _square(x: Argument) -> Term:
    value = _of_rank(x, 2, "a square matrix")
    if len(set(value.axes)) > 1:
        with x.blamed():
            raise Refusal(
                f"the rows of this run over {value.axes[0]} and its columns over {value.axes[1]}, "
                "but a square matrix has one set for both."
            )
    return x.whole(value)


def _symmetric(x: Argument) -> Term:
    M = _square(x)
    x.call.conditions.append(matrices.is_symmetric(M))
    return M


@word("eye(D)", "the identity matrix on the set D", r"I_{#1}")
def _eye(_: Call, over: Argument, /) -> Value:
    item = over.item()
    if not (isinstance(item, Domain) and item.sort.is_finite and not is_private(item.sort)):
        with over.blamed():
            raise Refusal('a set is needed here, such as S, or a D that `given` declares as "Set".')
    return Value(matrices.eye(item.sort))


@word("diag(u)", "the matrix with the vector u on its diagonal", r"\operatorname{diag}\left(#1\right)")
def _diag(_: Call, u: Argument, /) -> Term:
    vector = u.whole(_vector(u, " For the diagonal of a matrix, write {i: M[i, i] for i in D}."))
    return spread(vector.sort.axes * 2, lambda i, j: Value(defs.indicator(eq(i, j)) * vector(i))).term


@word("outer(u, v)", "the matrix of the products u[i] * v[j]", r"#1 {#2}^\top")
def _outer(_: Call, u: Argument, v: Argument, /) -> Value:
    x, y = _vector(u), _vector(v)
    return spread((*x.axes, *y.axes), lambda i, j: operators.multiply(x.at(i), y.at(j)))


@word("trace(M)", "the sum of the diagonal", r"\operatorname{tr}\left(#1\right)")
def _trace(_: Call, M: Argument, /) -> Term:
    return matrices.trace(_square(M))


@word("det(M)", "the determinant", r"\det\left(#1\right)")
def _det(_: Call, M: Argument, /) -> Term:
    return matrices.det(_square(M))


@word("inv(M)", "the inverse, where det(M) != 0", r"{#1}^{-1}")
def _inv(c: Call, M: Argument, /) -> Term:
    matrix = _square(M)
    c.conditions.append(~eq(matrices.det(matrix), 0))
    return matrices.inv(matrix)


@word("matrix_power(M, k)", "M @ ... @ M with k factors, for a natural k; M ** k is by entries", "{#1}^{#2}")
def _matrix_power(_: Call, M: Argument, k: Argument, /) -> Term:
    matrix, count = _square(M), k.natural()
    if isinstance(count, Num) and count.value in range(1, MAX_WRITTEN_OUT + 1):
        return reduce(matrices.times, [matrix] * int(count.value))
    return matrices.matrix_power(matrix, count)


@word("op_norm(M)", "the largest singular value", r"\left\|#1\right\|_{\mathrm{op}}")
def _op_norm(_: Call, M: Argument, /) -> Term:
    return matrices.op_norm(M.whole(_of_rank(M, 2, "a matrix")))


@word("is_symmetric(M)", "that M.T == M", r"#1 \text{ is symmetric}")
def _is_symmetric(_: Call, M: Argument, /) -> Term:
    return matrices.is_symmetric(_square(M))


@word("is_psd(M)", "that M is symmetric, and x @ M @ x >= 0 for every x", r"#1 \succeq 0")
def _is_psd(_: Call, M: Argument, /) -> Term:
    return matrices.is_psd(_square(M))


@word("is_pd(M)", "that M is symmetric, and x @ M @ x > 0 for every x other than 0", r"#1 \succ 0")
def _is_pd(_: Call, M: Argument, /) -> Term:
    return matrices.is_pd(_square(M))


@word("min_eig(M)", "the least eigenvalue, where M is symmetric", r"\lambda_{\min}\left(#1\right)")
def _min_eig(_: Call, M: Argument, /) -> Term:
    return matrices.min_eig(_symmetric(M))


@word("max_eig(M)", "the largest eigenvalue, where M is symmetric", r"\lambda_{\max}\left(#1\right)")
def _max_eig(_: Call, M: Argument, /) -> Term:
    return matrices.max_eig(_symmetric(M))


def euclidean_norm(u: Argument) -> Term:
    if not u.numeric().axes:
        with u.blamed():
            raise Refusal("this is a number, but a vector is needed. For its size, write abs(x).")
    return matrices.euclidean_norm(u.function())


def weighted_norm(c: Call, u: Argument, M: Argument) -> Term | None:
    """norm(u, M), unless M is to be read as a distribution."""
    if u.is_lambda or M.is_lambda or not c.reader.edition.has_matrices:
        return None
    weights = M.numeric()
    if len(u.numeric().axes) != 1 or weights.axes != u.value().axes * 2 or weights.mass_axes == 2:
        return None
    vector, matrix = u.function(), M.function()
    c.conditions.append(matrices.form(vector, matrix, vector) >= 0)
    return matrices.weighted_norm(vector, matrix)
