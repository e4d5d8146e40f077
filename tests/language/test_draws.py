"""How `draw`, `Adapted` and `given` are read, refused and typeset."""

import pytest

from fqi_verify.checking import check
from fqi_verify.errors import InputError
from fqi_verify.language import Claim, translate
from fqi_verify.language.latex import Notation

GIVEN = {"n": "Nat", "q": "Real", "Z": "Set", "nu": "Dist[Z]", "joint": "Dist[Z, Z]", "X": "RandomVariable"}
COINS = "x[t] ~ bernoulli(q) for t in range(n)"


def claim(draw, show="True", given=(), **more):
    return Claim(given=GIVEN | dict(given), draw=draw, show=show, **more)


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        ("x = nu", "is not one draw"),
        ("x ~", "is not one draw"),
        ("x ~ nu, y ~ nu", "`;` separates"),
        ("(x ~ nu", "brackets"),
        ("x[t] ~ nu for t in range(n); y ~ nu", "nothing can follow"),
        ("(" * 20 + "x ~ nu" + ")" * 20, "nest at most"),
        ("x + 1 ~ nu", "a name with indices"),
        ("n ~ nu", "duplicate name 'n'"),
        ("x ~ nu for t in range(n)", "entry of its own"),
        ("x[t, t] ~ nu for t in range(n)", "entry of its own"),
        ("x[2 * t] ~ nu for t in range(n)", "such as h + 1"),
        ("x[t - 1] ~ nu for t in range(n)", "such as h + 1"),
        (["x[0] ~ nu", "x[t] ~ nu for t in range(n)"], "drawn once"),
        (["x ~ nu", "x ~ nu"], "drawn once"),
        (["x ~ nu", "x[0] ~ nu"], "other kinds of index"),
        (["x[0] ~ nu", "x[1] ~ X"], "draws a number, but elsewhere an element of Z"),
        (["m ~ uniform(range(3))", "x[t] ~ nu for t in range(m)"], "cannot depend on m"),
        (["y ~ nu", "x[y] ~ nu"], "cannot be random"),
        ("x[t] ~ nu for t in range(0, n, 2)", "steps of 1"),
        ("x[t] ~ nu for t in Nat", "a set, a Subset or a range"),
        ("x ~ joint", "draws 2 names"),
        ("x, y ~ nu", "draws one name"),
        ("x ~ q", "a Dist, a RandomVariable"),
        ("x ~ bernoulli(X)", "not drawn"),
        ("x ~ bernoulli(x)", "drawn before it"),
        ("x ~ nuu", "Did you mean 'nu'"),
        ("x[t] ~ bernoulli(x[t + 1]) for t in range(n)", "drawn before it"),
        (["y ~ X", "x ~ bernoulli(Pr(y > 0))"], "cannot use Pr"),
    ],
)
def test_a_bad_list_is_refused_at_its_place(draw, cause):
    with pytest.raises(InputError, match="claim claim, draw") as error:
        translate(claim(draw))
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("draw", "show", "given", "cause"),
    [
        (COINS, "E(x[0] * X) == 0", {}, "not drawn"),
        (COINS, "Pr(mean(x[0], n) > 0) == 0", {}, "divide their sum"),
        (COINS, "E(nu, 1, given=x[0] == 1) == 1", {}, "no `given`"),
        (COINS, "bernoulli(q) == 1", {}, "directly after"),
        (COINS, "grad(E(x[0]), q) == 1", {}, "depend on q"),
        ([], "True", {"g": "Adapted[Real]"}, "there is no `draw`"),
        ("x ~ nu", "True", {"g": "Adapted[Real]"}, "a loop over a range"),
        (COINS, "True", {"g": "Z -> Adapted[Real]"}, "whole sort"),
        (COINS, "True", {"g": "Adapted[RandomVariable]"}, "Adapted holds"),
        (["y ~ bernoulli(g[0])", COINS], "True", {"g": "Adapted[Real]"}, "drawn before it"),
        ("x[t] ~ bernoulli(g[t + 1]) for t in range(n)", "True", {"g": "Adapted[Real]"}, "drawn before it"),
    ],
)
def test_a_bad_use_is_refused(draw, show, given, cause):
    with pytest.raises(InputError) as error:
        translate(claim(draw, show, given))
    assert cause in str(error.value)


def test_a_law_may_read_its_own_earlier_draws():
    let = {"last(t)": "x[t - 1] if t > 0 else z"}
    statement = translate(
        claim("x[t] ~ move[last(t)] for t in range(n)", given={"move": "Z -> Dist[Z]", "z": "Z"}, let=let)
    )
    assert statement.experiment.drawn["x"].sort.result.name == "Z"


def test_a_pasted_list_reads_as_a_typed_one():
    typed, pasted = COINS, " x[t] ∼ bernoulli(q);  for t ∈ range(n) "
    assert translate(claim(pasted)).hypotheses is translate(claim(typed)).hypotheses


@pytest.mark.parametrize(
    ("show", "assume", "verdict"),
    [
        ("x[0] == 0 or x[0] == 1", [], "proved"),
        ("x[0] == 0", [], "refuted"),
        ("x[0] == 0", ["q == 0"], "proved"),
        ("x[n] >= 0", [], "ill-defined"),
        ("E(1 / x[0], given=x[0] == 1) == 1", ["q > 0"], "proved"),
        ("Pr(x[0] == 1, given=x[0] == 1) == 1", [], "ill-defined"),
    ],
)
def test_a_formula_holds_on_each_outcome_of_positive_probability(show, assume, verdict):
    given = {"n": "Nat", "q": "Real"}
    assert (
        check(Claim(given=given, draw=COINS, show=show, assume=["n >= 1", "0 <= q <= 1", *assume])).verdict
        == verdict
    )


def test_an_undefined_law_is_named_and_not_assumed_away():
    finding = check(Claim(given={"q": "Real"}, draw="x ~ bernoulli(q)", assume="x >= 0", show="q <= 1"))
    assert (finding.verdict, finding.conclusion.undefined) == ("ill-defined", "bernoulli(q)")


def test_typeset():
    show = "E(x[1], given=[y] + [x[t] for t in range(1)]) == q"
    notation = Notation(claim(["y ~ nu", COINS], show))
    assert notation.draws() == [
        r"y \sim \nu",
        r"x_{t} \sim \operatorname{Bernoulli}\left(q\right) \text{ for } 0 \le t < n",
    ]
    assert (
        notation.latex(show) == r"\mathbb{E}\left[x_{1} \mid y, \left(x_{t}\right)_{0 \le t < 1}\right] = q"
    )


@pytest.mark.parametrize("values", ["1, 7", "n, n + 3", "6, 0, -1"])
def test_a_uniform_law_is_the_same_term_whatever_was_read_before(values):
    claims = (claim([f"x ~ uniform(range({values}))"], name=f"claim{i}") for i in range(30))
    assert len({translate(each).hypotheses for each in claims}) == 1
