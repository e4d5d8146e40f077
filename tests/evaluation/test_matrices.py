"""The words of linear algebra, in every arithmetic, against numpy and sympy."""

from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import sympy

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, translate
from tests.evaluation.support import as_floats, batch, exact, formula, fractions, is_narrow, symbolic, term

GIVEN = {
    "D": "Set",
    "K": "Set",
    "M": "Mat[D, D]",
    "N": "Mat[D, D]",
    "B": "Mat[D, K]",
    "C": "K -> Mat[D, D]",
    "u": "Vec[D]",
    "w": "Vec[K]",
    "k": "Nat",
}
SHAPES = {"M": (3, 3), "N": (3, 3), "B": (3, 2), "C": (2, 3, 3), "u": (3,), "w": (2,)}
I = np.eye(3)  # noqa: E741
det, inv, spectrum = np.linalg.det, np.linalg.inv, np.linalg.eigvalsh

ALGEBRAIC = {
    "M @ N": lambda m: m.M @ m.N,
    "u @ B": lambda m: m.u @ m.B,
    "u.T @ M.T @ B @ w": lambda m: m.u @ m.M.T @ m.B @ m.w,
    "B.T @ M": lambda m: m.B.T @ m.M,
    "C @ B": lambda m: np.einsum("aij,jb->aib", m.C, m.B),
    "B @ C": lambda m: np.einsum("ia,ajk->ijk", m.B, m.C),
    "diag(u) + 2 * eye(D)": lambda m: np.diag(m.u) + 2 * I,
    "outer(u, w)": lambda m: np.outer(m.u, m.w),
    "trace(M @ N.T)": lambda m: np.trace(m.M @ m.N.T),
    "det(M)": lambda m: det(m.M),
    "det(B @ B.T) + u[argmax(u)]": lambda m: m.u.max(),
    "{j: det(C[j] + M) for j in K}": lambda m: det(m.C + m.M),
    "inv(M + 7 * eye(D))": lambda m: inv(m.M + 7 * I),
    "{j: inv(C[j] + 7 * eye(D)) @ u for j in K}": lambda m: inv(m.C + 7 * I) @ m.u,
    "inv(M + sqrt(50) * eye(D))": lambda m: inv(m.M + np.sqrt(50) * I),
    "matrix_power(M, k)": lambda m: np.linalg.matrix_power(m.M, m.k),
    "matrix_power(M, 3) + matrix_power(N, 0)": lambda m: m.M @ m.M @ m.M + I,
    "norm(u) + 3 * norm(B)": lambda m: np.linalg.norm(m.u) + 3 * np.linalg.norm(m.B),
    "norm(u, M @ M.T)": lambda m: np.linalg.norm(m.M.T @ m.u),
}
SPECTRAL = {
    "min_eig(M + M.T)": lambda m: spectrum(m.M + m.M.T)[0],
    "max_eig(M + M.T)": lambda m: spectrum(m.M + m.M.T)[-1],
    "min_eig(exp(M + M.T))": lambda m: spectrum(np.exp(m.M + m.M.T))[0],
    "{j: op_norm(C[j] @ B) for j in K}": lambda m: [np.linalg.norm(c @ m.B, 2) for c in m.C],
}
FORMULAS = {
    "is_symmetric(M.T + k * M)": lambda m: m.k == 1,
    "is_psd(B @ B.T - (k - 1) * eye(D))": lambda m: m.k <= 1,
    "is_pd(B @ B.T + (k - 1) * eye(D))": lambda m: m.k > 1,
    "is_pd(20 * eye(D) + M.T + k * M)": lambda m: m.k == 1,
}
REFERENCES = {**ALGEBRAIC, **SPECTRAL, **FORMULAS}


@cache
def instances():
    rng = np.random.default_rng(0)
    return [
        {"k": k, **{x: rng.integers(-4, 5, n).astype(object) * Fraction(1, 2) for x, n in SHAPES.items()}}
        for k in range(4)
    ]


def expected(text):
    floats = [{x: v if x == "k" else as_floats(v) for x, v in values.items()} for values in instances()]
    return [REFERENCES[text](SimpleNamespace(**values)) for values in floats]


@pytest.mark.parametrize("text", [*ALGEBRAIC, *SPECTRAL])
def test_numbers(text):
    t = term(text, **GIVEN)
    np.testing.assert_allclose([as_floats(exact(t, x)) for x in instances()], expected(text), 1e-9, 1e-11)
    np.testing.assert_allclose(batch(t, instances()), expected(text), 1e-9, 1e-11)
    if text in ALGEBRAIC:
        np.testing.assert_allclose(as_floats(symbolic(t, instances()[2])), expected(text)[2], 1e-9, 1e-11)


@pytest.mark.parametrize("text", FORMULAS)
def test_formulas(text):
    t = formula(text, **GIVEN)
    assert [exact(t, values) for values in instances()] == expected(text)
    assert list(batch(t, instances()) > 0) == expected(text)


CUBIC = {"M": fractions("[[2, 1, 0], [1, 3, 1], [0, 1, 5]]")}  # its eigenvalues have degree 3


def test_an_irrational_eigenvalue_is_enclosed():
    least = min(sympy.Matrix(CUBIC["M"].tolist()).charpoly().nroots(30))
    assert is_narrow(exact(term("min_eig(M)", **GIVEN), CUBIC), float(least))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("min_eig(M + eye(D))", "min_eig(M) + 1"),
        ("max_eig(inv(M))", "1 / min_eig(M)"),
        ("op_norm(M)", "max_eig(M)"),
        ("max_eig(M @ M)", "max_eig(M) ** 2"),
        ("op_norm(M) * op_norm(M)", "op_norm(M @ M)"),
    ],
)
def test_ties_are_settled_exactly(left, right):
    assert exact(formula(f"{left} == {right}", **GIVEN), CUBIC) is True
    assert exact(formula(f"{left} == {right} + 1e-200", **GIVEN), CUBIC) is False


@pytest.mark.parametrize(
    "text", ["inv(M) == inv(M)", "min_eig(M) <= 9", "max_eig(M) >= -9", "norm(u, -M.T @ M) >= 0"]
)
def test_what_is_undefined(text):
    values = {"M": fractions("[[1/3, 1/7], [1, 3/7]]"), "u": [1, 0]}
    defined = translate(Claim(given=GIVEN, show=text)).show.defined
    assert exact(defined, values) is False
    assert batch(defined, [values])[0] < 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("B @ u == 0", "last index of its left, in K, and the first of its right, in D"),
        ("det(B) == 0", "rows of this run over D and its columns over K"),
        ("inv(u) == 0", "a square matrix is needed"),
        ("u @ u.T == 0", "outer"),
        ("C.T == 0", "only a matrix or an MDP"),
        ("eye(3) == 0", "a set is needed"),
        ("diag(M) == 0", "diagonal of a matrix"),
        ("norm(k) == 0", "abs"),
        ("norm(u, 2) == 0", "not the order of the norm"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        translate(Claim(given=GIVEN, show=text))


def test_the_second_edition_reads_a_matrix_in_a_norm_as_a_distribution():
    claim = Claim(given=GIVEN, show="norm(u, M) == 1")
    values = {"M": fractions("[[1/2, 0], [1/2, 0]]"), "u": [1, -1]}
    assert exact(translate(claim, 2).show.holds, values) is True
    assert exact(translate(claim).show.holds, values) is False
