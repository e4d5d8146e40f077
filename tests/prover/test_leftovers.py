"""What a failed proof tells its author."""

from dataclasses import replace

import pytest

from fqi_verify import Claim
from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover


def failure(claim, effort=0.2):
    statement = translate(claim)
    attempt = Prover(statement, effort=effort).prove((*statement.steps, statement.show)[0])
    assert attempt.theorem is None
    for text in (attempt.left, *filter(None, [attempt.nearest and attempt.nearest.lacks])):
        translate(replace(claim, show=text, steps=(), using=()))
    return attempt


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        (
            {
                "given": {"e": "Seq[Real]", "n": "Nat"},
                "show": "all(e[t] - e[t] == 0 and e[t] <= 1 for t in range(n))",
            },
            "all(e[t] <= 1 for t in range(n))",
        ),
        (
            {
                "given": {"q": "QFunction"},
                "let": {"gap(f)": "sup_norm(f - Q_star)"},
                "show": "0 <= gap(q) <= 1",
            },
            "gap(q) <= 1",
        ),
        (
            {"given": {"v": "VFunction"}, "show": "all(v[s] >= 0 and v[s] <= 1 for s in S if v[s] > 0)"},
            "all(v[s] <= 1 for s in S if v[s] > 0)",
        ),
        (
            {"given": {"pi": "Seq[Policy]", "h": "Nat"}, "mdp": "episodic", "show": "V(pi, h) == V(pi, h)"},
            "h <= H",
        ),
    ],
)
def test_the_goal_is_the_smallest_part_with_what_is_supposed_there(keys, left):
    assert failure(Claim(**keys)).left == left


def test_a_failed_induction_shows_its_step():
    step = {"given": {"k": "Nat"}, "show": "e[k] <= 1", "induction": "k"}
    claim = Claim(given={"e": "Seq[Real]"}, assume=["e[0] == 0"], steps=[step], show="e[5] <= 1")
    assert failure(claim).left == "all(e[k + 1] <= 1 for k in Nat if e[k] <= 1)"


def test_the_nearest_result_names_the_premise_that_it_lacks():
    claim = Claim(
        given={"q": "QFunction", "pi": "Policy"},
        show="sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star) / (1 - gamma)",
    )
    nearest = failure(claim).nearest
    assert (nearest.name, nearest.lacks) == ("greedy_loss", "is_greedy(pi, q)")
