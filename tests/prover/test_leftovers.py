"""What a failed proof tells its author."""

from dataclasses import replace

import pytest

from fqi_verify import Claim
from fqi_verify.language import translate
from fqi_verify.prover import leftovers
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
        (
            {"given": {"x": "Real"}, "show": "x * x >= 0 and all(grad(floor(x), x) <= n for n in Nat)"},
            "all(is_finite(grad(floor(x), x)) for n in Nat)",
        ),
        (
            {"given": {"u": "Seq[Real]"}, "show": "u[0] == u[0] and lim(u[n] for n in Nat) == 0"},
            "converges(u[i] for i in Nat)",
        ),
        (
            {"given": {"u": "Seq[Real]"}, "show": "u[0] == u[0] and sum(u[n] / (n + 1) for n in Nat) <= 1"},
            "is_finite(sum(u[n] / (n + 1) for n in Nat))",
        ),
        ({"given": {"v": "VFunction"}, "show": "v - 1 <= v <= V_star + Rmax"}, "v <= V_star + Rmax"),
        (
            {"given": {"D": "Set", "M": "Mat[D, D]", "u": "Vec[D]"}, "show": "norm(u, M.T) >= 0"},
            "u @ M.T @ u >= 0",
        ),
        (
            {"given": {"u": "Seq[Real]"}, "show": "sup(u[n] for n in Nat) >= u[0]"},
            "any(all(u[i] <= j for i in Nat) for j in Real)",
        ),
        (
            {
                "given": {"X": "Set", "p": "Dist[X]", "f": "X -> Real"},
                "draw": ["x ~ p"],
                "show": "all(E(f[x], given=x == y) == f[y] for y in X)",
            },
            "all(Pr(x == y) > 0 for y in X)",
        ),
    ],
)
def test_the_goal_is_the_smallest_part_with_what_is_supposed_there(keys, left):
    assert failure(Claim(**keys)).left == left


@pytest.mark.parametrize(
    ("keys", "left", "way"),
    [
        ({"show": "abs(a * a - 2 * b * b) == max(1, abs(a * a - 2 * b * b))"}, "abs(", "direction"),
        ({"show": "max(0, 1 - abs(a * a - 2 * b * b)) <= 0"}, "1 - abs(", "other bound"),
        ({"show": "abs(1 - min(1, abs(a * a - 2 * b * b))) <= 0"}, "1 - min(", "other side"),
        (
            {"show": "sum(1 for i in range(a)) <= sum(abs(i * i - 2 * b * b) for i in range(a))"},
            "all(",
            "term by term",
        ),
    ],
)
def test_a_comparison_is_narrowed_to_the_part_that_stays_open(keys, left, way):
    attempt = failure(Claim(given={"a": "Nat", "b": "Nat"}, assume=["b >= 1"], **keys), 0.05)
    assert attempt.left.startswith(left)
    assert way in attempt.way


def test_a_recursion_leaves_the_step_of_an_induction_in_the_claims_own_words():
    claim = Claim(
        given={"u": "Seq[Real]", "n": "Nat", "b": "Nat"},
        let={"gain(k)": "abs(k * k - 2 * b * b)"},
        assume=["b >= 1", "u[0] == 0", "all(u[k + 1] == u[k] + gain(k) for k in Nat)"],
        show="n <= u[n]",
    )
    assert failure(claim, 0.05).left == "all(i + 1 <= u[i + 1] for i in range(n) if i <= u[i])"


def test_a_failed_induction_shows_its_step():
    step = {"given": {"k": "Nat"}, "show": "e[k] <= 1", "induction": "k"}
    claim = Claim(given={"e": "Seq[Real]"}, assume=["e[0] == 0"], steps=[step], show="e[5] <= 1")
    assert failure(claim).left == "all(e[k + 1] <= 1 for k in Nat if e[k] <= 1)"


def test_the_hypothesis_of_an_induction_is_shown_without_its_conditions_of_definedness():
    step = {"given": {"n": "Nat"}, "assume": ["n <= H"], "show": "e[H - n] <= 1", "induction": "n"}
    claim = Claim(mdp="episodic", given={"e": "Seq[Real]"}, assume=["e[H] == 0"], steps=[step], show="H >= 0")
    assert failure(claim, 0.02).left == (
        "all(e[H - (n + 1)] <= 1 for n in Nat if implies(n <= H, e[H - n] <= 1) and n + 1 <= H)"
    )


def test_a_result_that_bounds_from_the_wrong_side_is_not_the_nearest():
    claim = Claim(
        mdp="episodic",
        given={"pi": "Seq[Policy]", "q": "Seq[QFunction]", "eps": "Real"},
        assume=["all(is_greedy(pi[h], q[h]) for h in range(H))"],
        show="V_star[0] - V(pi, 0) <= 2 * eps * (1 + log(H))",
    )
    assert "greedy" in failure(claim, 0.02).nearest.name


def test_nothing_is_written_or_sought_until_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(leftovers, "Writer", None)
    monkeypatch.setattr(leftovers, "Neighbours", None)
    statement = translate(Claim(given={"x": "Real"}, show="x >= 0 and x <= 1"))
    assert Prover(statement, effort=0.02).prove(statement.show).theorem is None


def test_the_nearest_result_names_the_premise_that_it_lacks():
    claim = Claim(
        given={"q": "QFunction", "pi": "Policy"},
        show="sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star) / (1 - gamma)",
    )
    nearest = failure(claim).nearest
    assert (nearest.name, nearest.lacks) == ("greedy_loss", "is_greedy(pi, q)")
