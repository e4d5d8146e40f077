"""Random terms are typeset and read back. A reading must have the value of the term, or be a refusal."""

import math
import os
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from fqi_verify import Claim, InputError
from fqi_verify.kernel import normal
from fqi_verify.language import translate
from fqi_verify.language.latex import Notation
from fqi_verify.language.loading.claim_files import read_claims
from fqi_verify.language.unnamed import at_any_value
from tests.from_latex.test_readings import cases
from tests.from_latex.typesetter import GIVEN, MACROS, Typesetter

ROUNDS = int(os.environ.get("FQI_VERIFY_LATEX_ROUNDS", "200"))


def world(seed):
    """Python's own meaning of a plain formula, with arbitrary functions for the words of the MDP."""
    draw = np.random.default_rng(seed)
    r, P, G = draw.random((3, 2)), draw.random((3, 2, 3)), draw.random((2, 2)) + np.eye(2)
    numbers = dict(zip(["x", "y", "c", "eps", "x_hat", "gamma"], draw.uniform(-1, 2, 6), strict=True))
    shapes = {"u": 3, "v": 3, "rho": 3, "V_star": 3, "z": 9, "w": 2, "theta": 2}
    shapes |= dict.fromkeys(["pi", "pi_prime", "q"], (3, 2))
    return {
        **numbers,
        **{name: draw.uniform(-1, 2, shape) for name, shape in shapes.items()},
        "S": range(3),
        "A": range(2),
        "s": 1,
        "a": 1,
        "n": 3,
        "r": r,
        "P": P,
        "G": G,
        "V": lambda pi: (pi * r).sum(1),
        "Q": lambda pi: pi + r,
        "T": lambda f, pi=r: (pi * (r + P @ np.sin(f))).sum(1),
        "chain": lambda pi: np.einsum("sa,sat->st", pi, P),
        "E": lambda law, g: sum(law[i] * g[i] for i in range(len(law))) / sum(law),
        "sup_norm": lambda f: abs(f).max(),
        "l1": lambda f: abs(f).sum(),
        "norm": lambda f, law: law @ f**2,
        "sqrt": np.cbrt,
        "log": np.arcsinh,
        "exp": np.cos,
        "prod": math.prod,
        "inv": np.linalg.inv,
        "matrix_power": np.linalg.matrix_power,
    }


WORLDS = [world(seed) for seed in range(4)]


def assert_same(plain, read, latex):
    for names in WORLDS:
        with np.errstate(all="ignore"):
            try:
                expected = eval(plain, dict(names))
            except (ZeroDivisionError, OverflowError):
                continue
            if abs(expected) < 1e8:
                found = eval(read, dict(names))
                assert found == pytest.approx(expected, rel=1e-6, abs=1e-7), f"{latex}\n{plain}\n{read}"


def reading(latex):
    try:
        return Claim(show="True", given=GIVEN, macros=MACROS, let={"it": f"${latex}$"}).let["it"]
    except InputError:
        return None


@pytest.mark.parametrize(("is_careless", "least"), [(False, 0.85), (True, 0.5)])
def test_a_typeset_term_is_read_back_or_refused(is_careless, least):
    count = 0
    for seed in range(ROUNDS):
        term = Typesetter(Random(seed), is_careless).number(1 + seed % 3)
        if read := reading(term.latex):
            assert_same(term.plain, read, term.latex)
            count += 1
    assert count >= least * ROUNDS


def test_what_a_report_typesets_is_read_back_or_refused():
    count = 0
    for seed in range(ROUNDS):
        plain = Typesetter(Random(seed), False).number(1 + seed % 3).plain
        latex = Notation(Claim(show="True", given=GIVEN, let={"it": plain})).latex(plain)
        if read := reading(latex):
            assert_same(plain, read, latex)
            count += 1
    assert count >= 0.6 * ROUNDS


def test_damaged_latex_is_refused_or_read_into_a_formula():
    random, known = Random(0), [case.values[:2] for case in cases()]
    split = re.compile(r"\\[A-Za-z]+ ?|\\.|.").findall
    pieces = [piece for _, latex in known for piece in split(latex)] + [*"$#%&~\0²é\\", r"\\", "#1"]
    for _ in range(4 * ROUNDS):
        entries, latex = random.choice(known)
        tokens = split(latex)
        for _ in range(random.randint(1, 3)):
            i = random.randrange(len(tokens) + 1)
            tokens[i : i + random.randint(0, 2)] = random.choices(pieces, k=random.randint(0, 2))
        lets = {**entries.get("let", {}), "it": "$" + "".join(tokens) + "$"}
        try:
            claim = Claim(**{**entries, "let": lets}, show="True")
        except InputError as error:
            assert str(error).startswith("claim claim, let it:"), lets["it"]
        else:
            translate(claim)


def test_what_a_report_makes_of_a_course_is_read_back_or_refused():
    files = sorted((Path(__file__).parents[1] / "courses" / "cases").glob("*/*.claims.toml"))
    claims = [
        x for file in files if "steps" not in file.name for x in read_claims(file) if isinstance(x, Claim)
    ]
    count = 0
    for claim in Random(0).sample(claims, min(len(claims), ROUNDS // 4)):
        claim = replace(claim, assume=(), steps=(), using=())
        try:
            read = replace(claim, show=f"${Notation(claim).latex(claim.show)}$")
        except InputError:
            continue
        ours, theirs = (normal(translate(at_any_value(x)).show.plain) for x in (claim, read))
        assert ours is theirs, f"{claim.show}\n{read.show}"
        count += 1
    assert count >= 10


@pytest.mark.parametrize("plain", ["G * w", "(G + G) * G", "G ** 2", "norm(G)", "rho * chain(pi)", "G * x"])
def test_a_report_sets_no_operation_on_entries_as_one_of_matrices(plain):
    latex = Notation(Claim(show="True", given=GIVEN, let={"it": plain})).latex(plain)
    assert reading(latex) in (plain, None)
