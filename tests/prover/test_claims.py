"""The prover as a claim's author meets it: hints, what was used, and what is left."""

import os
import subprocess
import sys

import pytest

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, translate
from fqi_verify.prover.claims import Lemma, Prover, prove

POLICY = {"pi": "Policy"}
GREEDY = {"q": "QFunction", "pi": "Policy"}
GREEDY_LOSS = "sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star) / (1 - gamma)"
GLANCE = 0.01  # an effort at which only a cited result can give a hard claim


def attempt(claim, **options):
    statement = translate(claim)
    prover = Prover(statement, **options)
    for step in statement.steps:
        prover.prove(step)
    found = prover.prove(statement.show)
    assert found.theorem is None or statement.is_proved_by(found.theorem, statement.show)
    return found


def lemma(claim):
    return Lemma(translate(claim), attempt(claim).theorem)


@pytest.mark.parametrize("hint", ["greedy_loss", "greedy_loss(pi=pi)", "greedy_loss(f=q, pi=pi)"])
def test_a_cited_result_is_applied_with_or_without_arguments(hint):
    claim = Claim(given=GREEDY, assume=["is_greedy(pi, q)"], show=GREEDY_LOSS)
    assert attempt(claim, effort=GLANCE).theorem is None
    found = attempt(Claim(**claim.table(), using=[hint]), effort=GLANCE)
    assert found.theorem is not None
    assert found.results == ("greedy_loss",)


def test_a_cited_result_does_not_apply_without_its_premise():
    assert attempt(Claim(given=GREEDY, using=["greedy_loss"], show=GREEDY_LOSS), effort=0.1).theorem is None


def test_a_cited_result_applies_under_a_range():
    claim = Claim(
        given={"q": "Seq[QFunction]", "pis": "Seq[Policy]", "k": "Nat"},
        assume=["all(is_greedy(pis[i], q[i]) for i in range(k))"],
        using=["greedy_loss"],
        show="all(sup_norm(V_star - V(pis[i])) <= 2 * sup_norm(q[i] - Q_star) / (1 - gamma)"
        " for i in range(k))",
    )
    assert "greedy_loss" in attempt(claim, effort=0.1).results


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ("greedy_los", "Did you mean 'greedy_loss'"),
        ("greedy_loss(policy=pi)", "has no variable 'policy'"),
        ("greedy_loss(gamma=q)", "the value for gamma is of the wrong sort"),
        ("mul_positive(1, 2, 3)", "has only 2 variables"),
        ("mul_positive(1, x=2)", "is given twice"),
    ],
)
def test_a_bad_hint_is_refused_in_place(hint, message):
    with pytest.raises(InputError, match=message) as error:
        Prover(translate(Claim(given=GREEDY, using=[hint], show=GREEDY_LOSS)))
    assert "using 1" in str(error.value)


def test_an_earlier_claim_is_used_at_other_values():
    earlier = Claim("loss", given=GREEDY, assume=["is_greedy(pi, q)"], show=GREEDY_LOSS)
    claim = Claim(
        given={"f": "QFunction", "new": "Policy", "Rmax": "Real"},
        assume=["is_greedy(new, T(f))"],
        using=["loss"],
        show="sup_norm(V_star - V(new)) <= 2 * sup_norm(T(f) - Q_star) / (1 - gamma)",
    )
    with_bound = Claim(**{**earlier.table(), "given": {**GREEDY, "Rmax": "Real"}})
    found = attempt(claim, lemmas={"loss": lemma(with_bound)}, effort=GLANCE)
    assert (found.lemmas, found.results) == (("loss",), ())
    unproved = Lemma(translate(with_bound), lambda: None)
    assert attempt(claim, lemmas={"loss": unproved}, effort=GLANCE).theorem is None


def test_the_assumptions_that_were_used_are_counted_through_steps():
    claim = Claim(
        given=dict.fromkeys("xyzw", "Real"),
        assume=["x <= y", "w > 7", "y <= z"],
        steps=["2 * x <= 2 * y"],
        show="x <= z",
    )
    assert attempt(claim).assumptions == {0, 2}


def test_the_theorem_of_a_step_can_be_handed_in():
    claim = Claim(given=GREEDY, assume=["is_greedy(pi, q)"], steps=[GREEDY_LOSS], show=f"{GREEDY_LOSS} + 1")
    statement = translate(claim)
    step = prove(statement, statement.steps[0]).theorem
    assert prove(statement, statement.show, effort=GLANCE).theorem is None
    assert statement.is_proved_by(
        prove(statement, statement.show, known=[step], effort=GLANCE).theorem, statement.show
    )


@pytest.mark.parametrize(
    ("given", "show", "left"),
    [
        (POLICY, "0 <= V(pi) <= 1", "V(pi) <= 1"),
        ({"x": "Real"}, "x / x == 1", "x != 0"),
        ({"x": "Real"}, "sqrt(x) ** 2 == x", "x >= 0"),
        ({"e": "Seq[Real]", "n": "Nat"}, "e[n - 1] == e[n - 1]", "n - 1 in Nat"),
    ],
)
def test_a_failure_names_the_part_that_is_left(given, show, left):
    found = attempt(Claim(given=given, show=show), effort=0.1)
    assert (found.theorem, found.left) == (None, left)


@pytest.mark.parametrize(
    ("given", "assume"),
    [
        (POLICY, ["J(pi) > J_star"]),
        ({"rho": "StateDist"}, ["rho == 0"]),
        ({"X": "RandomVariable"}, ["0 <= X <= 1", "Var(X) > 1"]),
        ({"n": "Nat"}, ["0 < n < 1"]),
    ],
)
def test_contradictory_hypotheses_are_proved_so(given, assume):
    statement = translate(Claim(given=given, assume=assume, show="1 == 2"))
    assert statement.is_proved_by(prove(statement, None).theorem, None)


@pytest.mark.parametrize(
    ("given", "hypothesis", "show"),
    [
        ({"e": "Seq[Real]", "n": "Nat"}, "any(e[i] < 0 for i in range(n))", "n >= 1"),
        ({"e": "Seq[Real]", "n": "Nat"}, "n != 0", "e[0] ** 2 <= max(e[i] ** 2 for i in range(n))"),
        ({"v": "VFunction"}, "v != 0", "sup_norm(v) > 0"),
        ({"v": "VFunction", "s": "State", "t": "State"}, "s == t", "v[s] == v[t]"),
    ],
)
def test_hypotheses_that_are_no_inequalities_are_used(given, hypothesis, show):
    assert attempt(Claim(given=given, assume=[hypothesis], show=show)).assumptions == {0}


def test_a_product_too_large_to_expand_is_a_failure_and_no_error():
    names = [f"x{i}" for i in range(12)]
    claim = Claim(given=dict.fromkeys(names, "Real"), show=f"({' + '.join(names)}) ** 31 >= 1")
    assert attempt(claim).theorem is None


SCRIPT = """
from fqi_verify.language import Claim, translate
from fqi_verify.prover.claims import prove

def steps(theorem, seen):
    if theorem not in seen:
        seen[theorem] = theorem.conclusion.digest
        for premise in theorem.premises:
            steps(premise, seen)
    return seen

for show in {shows}:
    statement = translate(Claim(given=dict(u="VFunction", v="VFunction", pi="Policy"), show=show))
    theorem = prove(statement, statement.show).theorem
print(sorted(set(steps(theorem, dict()).values())))
"""


def test_a_proof_depends_on_neither_the_hash_seed_nor_what_was_proved_before():
    last = "sup_norm(T(u) - T(v)) <= gamma * sup_norm(u - v)"
    outputs = [
        subprocess.run(
            [sys.executable, "-c", SCRIPT.format(shows=shows)],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed, shows in (("1", [last]), ("2", ["T(v, pi) <= T(v)", last]))
    ]
    assert outputs[0] == outputs[1]
