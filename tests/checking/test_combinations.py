"""Words of the language inside one another, where each verdict is known."""

from functools import partial

import pytest

import fqi_verify
from fqi_verify import Claim, InputError
from fqi_verify.language import translate
from fqi_verify.search import replay

COINS = ["x ~ bernoulli(1/2)", "y ~ bernoulli(1/2)"]
X = {"X": "RandomVariable"}

check = partial(fqi_verify.check, effort=0.1, cache=False)


def failure(show, witness=None, **keys):
    statement = translate(Claim(show=show, **keys))
    found = replay(statement, statement.show, witness or {})
    return found and found.verdict


@pytest.mark.parametrize(
    "equation",
    [
        "E(x, given=[y for i in range(x)]) == x",
        "E(x, given=[y for i in range(1) if x == 1]) == x",
        "E(x, given=[y for i in range(-x)]) == 1/2",
        "E(E(1/x, given=[x]), given=x > 0) == 1",
        "E(sum(i for i in range(y, y + 1))) == 1/2",
        "sum(E(i * x) for i in range(2) if i == y) == y / 2",
    ],
)
def test_conditional_means(equation):
    assert failure(equation, draw=COINS) is None
    assert failure(f"not {equation}", draw=COINS) == "refuted"


def test_a_conditional_mean_is_defined_where_the_given_values_keep_it_so():
    assert failure("implies(x > 0, Pr(1/x == 1, given=[x]) == 1)", draw=COINS) is None
    assert failure("E(1/x, given=[x]) == 1", draw=COINS) == "ill-defined"
    assert failure("implies(x > 0, E(1/x, given=[y]) == 1)", draw=COINS) == "ill-defined"


@pytest.mark.parametrize(
    ("show", "draw", "cause"),
    [
        ("sum(E(i * x) for i in range(y, y + 1)) == y / 2", COINS, "starts at a random number"),
        ("sum(E(i) for i in range(floor(X), 9)) >= 0", [], "starts at a random number"),
        ("True", ["z[i] ~ bernoulli(1/2) for i in range(floor(X))"], "cannot depend on a RandomVariable"),
        ("True", ["z[abs(floor(X))] ~ bernoulli(1/2)"], "cannot be random"),
        ("grad(max(z), c) == 0", ["z ~ X + c"], "the draws themselves depend on c"),
    ],
)
def test_randomness_that_would_be_misread_is_refused(show, draw, cause):
    with pytest.raises(InputError, match=cause):
        translate(Claim(show=show, draw=draw, given={**X, "c": "Real"}))


def test_an_irrational_draw_refutes():
    assert check(Claim(show="z <= 0", given=X, draw=["z ~ sqrt(2) + X"], expect="false")).verdict == "refuted"


def test_no_witness_names_an_irrational_history():
    given, draw = {**X, "g": "Adapted[Real]"}, ["z[t] ~ exp(X) for t in range(2)"]
    assert check(Claim(show="Var(g[1]) == 0", given=given, draw=draw)).verdict == "not-refuted"


@pytest.mark.parametrize(
    ("show", "verdict"),
    [
        ("sup(floor(x) for x in Real if x < 1) == 0", "proved"),
        ("sum(1 / ((n + 1) * (n + 2)) for n in Nat) == 1", "proved"),
        ("max(floor(b) for b in Real if b == 1) == 0", "refuted"),
        ("lim(n / 2 - floor(n / 2) for n in Nat) == 0", "ill-defined"),
        ("prod(2 for b in Bool if b) == 2", "proved"),
    ],
)
def test_a_verdict_is_right_or_is_withheld(show, verdict):
    assert check(Claim(show=show, expect="false")).verdict in (verdict, "not-refuted")


def test_a_draw_in_a_formula_that_is_never_defined():
    assert check(Claim(show="x / 0 <= 1", draw=COINS, expect="false")).verdict == "ill-defined"


def test_a_limit_of_optima():
    show = "lim(sup(E(p, u * k) for p in Dist[D]) for k in Nat) <= 0"
    assert failure(show, {"D": 2, "u": [0, 0]}, given={"D": "Set", "u": "Vec[D]"}) is None


def test_a_cited_claim_that_orders_a_set_is_used_at_another():
    def khinchin(name, over, **keys):
        show = f"E(abs(sum(2 * x[k] - 1 for k in {over}))) >= sqrt(len({over}) / 2)"
        return Claim(name, show=show, draw=[f"x[k] ~ bernoulli(1/2) for k in {over}"], **keys)

    source = khinchin("source", "K", given={"K": "Set"}, cited="Khinchin's inequality")
    use = khinchin("use", "L", given={"K": "Set", "L": "Set"}, using=["source"])
    assert check(use, lemmas=[source]).verdict == "proved-if"
