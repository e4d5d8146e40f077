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


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        (
            {"show": "sum(gain(i) for i in range(a)) >= a"},
            "all(gain(i) >= 1 for i in range(a))",
        ),
        (
            {"show": "sum(gain(u[x]) for x in X) >= len(X)"},
            "all(gain(u[x]) >= 1 for x in X)",
        ),
        (
            {"show": "3 <= 2 * E(p, {x: gain(u[x]) for x in X}) + 1"},
            "all(2 * gain(u[x]) + 1 >= 3 for x in X)",
        ),
        (
            {"show": "a * a <= sum((2 * i + 1) * gain(i) for i in range(a))"},
            "all((i + 1) * (i + 1) - i * i <= (2 * i + 1) * gain(i) for i in range(a))",
        ),
        (
            {"show": "a * (a + 1) <= sum(2 * t * gain(t) for t in range(1, a + 1))"},
            "all((i + 1) * (i + 2) - i * (i + 1) <= 2 * (1 + i) * gain(1 + i) for i in range(a))",
        ),
        (
            {"show": "E(p, u) <= sum(p[x] * u[x] * gain(u[x]) for x in X)"},
            "all(p[x] * u[x] <= p[x] * u[x] * gain(u[x]) for x in X)",
        ),
    ],
)
def test_a_sum_or_a_mean_is_narrowed_to_one_term(keys, left):
    given = {"X": "Set", "p": "Dist[X]", "u": "X -> Nat", "a": "Nat", "b": "Nat"}
    claim = Claim(given=given, let={"gain(k)": "abs(k * k - 2 * b * b)"}, assume=["b >= 1"], **keys)
    assert failure(claim, 0.05).left == left


def test_a_variable_that_a_hypothesis_defines_keeps_its_name():
    claim = Claim(
        given={"X": "Set", "u": "X -> Nat", "b": "Nat", "gap": "X -> Real"},
        assume=["b >= 1", "gap == abs(u * u - 2 * b * b)"],
        show="all(0 <= gap[x] and 1 <= gap[x] for x in X)",
    )
    assert failure(claim, 0.05).left == "all(1 <= gap[x] for x in X)"


def test_sums_that_do_not_compare_term_by_term_are_left_whole():
    let = {"average(k)": "sum(u[i] for i in range(k + 1)) / (k + 1)"}
    show = "sum(average(k)**2 for k in range(n)) <= 4 * sum(u[k]**2 for k in range(n))"
    assert failure(Claim(given={"u": "Seq[Real]", "n": "Nat"}, let=let, show=show), 0.02).left == show


def test_a_bound_is_not_shared_out_among_more_terms_than_examples_have():
    show = "sum(1 / (abs(i * i - 2 * b * b) + i * i) for i in range(a)) <= 9"
    assert failure(Claim(given={"a": "Nat", "b": "Nat"}, assume=["b >= 1"], show=show), 0.02).left == show


def test_an_induction_starts_at_the_assumed_bound():
    claim = Claim(
        given={"u": "Seq[Real]", "n": "Nat", "b": "Nat"},
        assume=[
            "b >= 1",
            "n >= 1",
            "u[1] == 1",
            "all(u[k + 1] == u[k] + abs(k * k - 2 * b * b) for k in Nat)",
        ],
        show="n <= u[n]",
    )
    assert failure(claim, 0.05).left == "all(i + 1 <= u[i + 1] for i in range(n) if i >= 1 and i <= u[i])"


def test_an_induction_on_a_bound_index_runs_up_to_its_bound_and_keeps_the_names_of_constants():
    claim = Claim(
        given={"u": "Seq[Real]", "n": "Nat", "b": "Nat"},
        constants={"c": "7"},
        assume=["b >= 1", "u[0] == c", "all(u[k + 1] == u[k] + abs(k * k - 2 * b * b) for k in Nat)"],
        show="all(c + t <= u[t] for t in range(n))",
    )
    assert (
        failure(claim, 0.05).left
        == "all(c + (k + 1) <= u[k + 1] for k in Nat if k + 1 < n and c + k <= u[k])"
    )


def test_a_result_that_bounds_from_the_wrong_side_is_not_named():
    def nearest(show, effort):
        let = {"apart": "sqrt(sum((sqrt(p) - sqrt(q))**2))"}
        given = {"X": "Set", "p": "Dist[X]", "q": "Dist[X]"}
        return failure(Claim("tv_and_hellinger", given=given, let=let, show=show), effort).nearest

    assert nearest("tv(p, q) <= 2 * apart", 0).name == "tv_le_hellinger"
    other = nearest("apart**2 / 2 <= tv(p, q)", 0.1)
    assert "tv_le_hellinger" not in (other.name, *other.related)


def test_a_result_that_only_shares_some_words_is_not_said_to_give_anything():
    given = {"X": "Set", "f": "X -> Real", "g": "X -> Real"}
    near = failure(Claim(given=given, show="l1(softmax(f) - softmax(g)) <= sup_norm(f - g)"), 0.02).nearest
    assert "softmax" in near.title and not near.gives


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
