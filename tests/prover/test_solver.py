"""The simplex method and z3 answer the same questions, so each checks the other."""

from fractions import Fraction
from random import Random

from fqi_verify.kernel import BOOL, FALSE, TRUE, variables
from fqi_verify.prover.auto.comparisons import solver
from fqi_verify.prover.auto.comparisons.solver import Atom, Connective, Solver
from fqi_verify.prover.auto.terms.products import ONE, make

PRODUCTS = [ONE, *(make((), [x]) for x in variables("x y z"))]


def formula(chance, depth):
    if depth and chance.random() < 0.6:
        operator = chance.choice(["not", "and", "or", "=>"])
        return Connective(operator, tuple(formula(chance, depth - 1) for _ in range(1 + (operator != "not"))))
    if chance.random() < 0.2:
        return chance.choice([TRUE, FALSE, *variables("p q p q", BOOL)])
    combination = {p: chance.choice([-1, 1, 2, Fraction(-1, 2)]) for p in chance.sample(PRODUCTS, 2)}
    return Atom(chance.choice([">=", ">", "="]), combination)


def test_small_questions_get_the_answers_of_z3(monkeypatch):
    chance, own = Random(0), Solver()
    questions = [[formula(chance, 2) for _ in range(chance.randint(1, 8))] for _ in range(200)]
    cores = [own.linear_core(trees, 10**6) for trees in questions]
    assert 40 < cores.count(None) < 160
    assert not own.spent
    monkeypatch.setattr(solver, "SMALL_WORK", 0)
    for trees, core in zip(questions, cores, strict=True):
        chosen = trees if core is None else [trees[n] for n in core]
        assert (own.linear_core(chosen, 10**6) is None) == (core is None), trees
    assert own.spent
