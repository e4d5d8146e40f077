"""A term is written as a formula that is read back as that term."""

import random
from dataclasses import replace

import pytest

from fqi_verify import Claim, InputError
from fqi_verify.kernel import AND, normal, operands, unfold
from fqi_verify.language import translate
from fqi_verify.language.writing import Writer
from tests.soundness.claims import random_claim, true_claims

GIVEN = {"pi": "Policy", "q": "QFunction", "v": "VFunction", "rho": "StateDist", "M": "MDP"}
GIVEN |= {"s": "State", "a": "Action", "x": "Real", "y": "Real", "n": "Nat", "X": "RandomVariable"}


def writer(claim):
    return Writer(claim, [x for variable in translate(claim).variables for x in variable.parts])


def retold(text, **keys):
    """By a writer that has not seen the text."""
    claim = Claim(**{"given": GIVEN, **keys}, show=text)
    return writer(replace(claim, show="True")).text(translate(claim).show.plain)


@pytest.mark.parametrize(
    "text",
    [
        "sup_norm(V_star - M.V(pi)) <= 2 * x / (1 - gamma) ** 2",
        "J_star - J(pi) <= E(pairs(d(pi), pi), Q_star - Q(pi)) / (1 - gamma)",
        "E(rho, {s2: q[s2, a] for s2 in S}) <= sum(gamma ** i for i in range(n))",
        "T(v, pi)[s] - (x - y) < max(x, y) or x != y",
        "d(pi, n)[s] <= V(pi, reward=q)[s]",
        "(-x) ** 2 / (x * y) <= -(x + y) ** n",
        "x - 1 in Nat and v in Dist[S] and q in Policy",
        "any(J(pi) <= J(f) for f in Policy)",
    ],
)
def test_words_and_brackets_are_kept(text):
    assert retold(text) == text


def test_the_words_of_an_episodic_claim_are_not_unfolded():
    text = "V(pi, n + 1)[s] <= M.V_star[n + 1][s] + E(d(pi, n), V_star[n])"
    assert retold(text, mdp="episodic") == text


def test_a_deterministic_policy_is_not_written_as_its_table():
    text = "J(f) <= V(f)[s]"
    assert retold(text, given={"f": "S -> A", "s": "State"}) == text


def test_the_names_are_the_users_own():
    claim = Claim(
        given={"q": "QFunction"},
        let={"error(f)": "sup_norm(f - Q_star)"},
        show="all(1 / error(q + k) >= 0 for k in Nat)",
    )
    assert (
        writer(claim).text(translate(claim).show.holds)
        == "all(error(q + k) != 0 and 1 / error(q + k) >= 0 for k in Nat)"
    )


def test_a_bound_name_captures_nothing():
    text = retold("sum(v[s] * v[t] for t in S) <= 1")
    assert text == "sum(v[s] * v[s2] for s2 in S) <= 1"


def test_each_part_of_a_claim_reads_back_as_itself():
    rng, reads_back = random.Random(0), []
    for claim in [*(random_claim(rng) for _ in range(120)), *rng.sample(true_claims(), 30)]:
        try:
            statement = translate(claim)
        except InputError:
            continue
        blind = replace(claim, assume=(), steps=(), using=(), show="True")
        parts, own = operands(AND, statement.show.holds), writer(claim)
        for part in dict.fromkeys([*parts, *map(unfold, parts)]):
            text = own.text(part)
            reads_back.append(own.denotes(text, part))
            found = translate(replace(blind, show=text)).show.plain if reads_back[-1] else part
            assert normal(found) is normal(part), (claim.show, text)
    # A few parts have no formula, such as half of a comparison of numbers that may be infinite.
    assert len(reads_back) > 150
    assert sum(reads_back) > 0.9 * len(reads_back)


@pytest.mark.parametrize(
    ("show", "cause"), [("v in Nat", "a number is needed"), ("x in Bool", "cannot test for this sort")]
)
def test_only_a_value_of_the_right_shape_can_be_in_a_sort(show, cause):
    with pytest.raises(InputError, match=cause):
        translate(Claim(given=GIVEN, show=show))
