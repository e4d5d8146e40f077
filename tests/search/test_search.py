"""The search finds what is there, finds nothing that is not, and says how near it came."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from fqi_verify import lecture
from fqi_verify.discounted import A, S
from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.search import TooLarge, replay, search

pytestmark = pytest.mark.filterwarnings("error")

CORPUS = Path(__file__).parents[1] / "corpus"
ANSWERS = json.loads((CORPUS / "answers.json").read_text())
CLAIMS = {claim.name: claim for path in sorted(CORPUS.glob("*.toml")) for claim in load_claims(path)}
SUBTLE = {claim.name: claim for claim in load_claims(Path(__file__).with_name("subtle.claims.toml"))}


def named(*verdicts):
    return [name for name, answer in ANSWERS.items() if answer["verdict"] in verdicts]


def outcome(claim, **options):
    [found] = search(translate(claim), **options)
    return found


def witness(claim, **options):
    """The witness that the search finds, after checking that its JSON alone gives it back."""
    statement = translate(claim)
    [found] = search(statement, **options)
    assert found.witness, f"{claim.name} was not refuted: {found}"
    assert replay(statement, statement.show, json.loads(json.dumps(found.witness.to_json()))) == found.witness
    return found.witness


def numbers(value):
    if isinstance(value, dict | tuple):
        return [x for part in (value.values() if isinstance(value, dict) else value) for x in numbers(part)]
    return [value]


@pytest.mark.parametrize("name", named("refuted"))
def test_each_false_claim_of_the_corpus_gets_a_witness_as_small_as_the_known_one(name):
    found, known = witness(CLAIMS[name]), ANSWERS[name]["witness"]
    assert found.verdict == "refuted"
    if "r" in known:
        assert found.sizes.get(S, 0) * found.sizes.get(A, 0) <= len(known["r"]) * len(known["r"][0])
    assert max(x.denominator for x in numbers(found.values)) <= 1000


@pytest.mark.parametrize("seed", range(1, 5))
@pytest.mark.parametrize("name", ["lookahead_loss_constant_below_two", "unseen_in_two_steps_is_never_seen"])
def test_other_seeds_find_the_hardest_too(name, seed):
    assert witness(CLAIMS[name], seed=seed).verdict == "refuted"


@pytest.mark.parametrize("name", named("true"))
def test_a_true_claim_is_met_and_never_refuted(name):
    found = outcome(CLAIMS[name], effort=0.03)
    assert found.witness is None
    assert found.met_hypotheses > 0.7 * found.tried > 0
    assert found.closest.slack >= 0


# One of each kind. The benchmark runs them all.
@pytest.mark.parametrize(
    "name",
    [
        "lookahead_loss_at_1999",
        "self_bounding_at_1049",
        "value_below_ten_thousand",
        "half_life_rule",
        "optimal_policies_agree",
        "odd_point",
        "fixed_point_is_small",
        "two_moments_fix_the_residual",
        "standardised_fourth_moment",
        "prescribed_return",
        "finite_horizon_values",
        "policy_iteration_in_two_steps",
        "unseen_in_three_steps",
        "entropy_below_two",
        "harmonic_sum_is_bounded",
        "bernstein_with_a_third",
        "complete_classes_settle_in_two_steps",
    ],
)
def test_a_subtle_error_is_found(name):
    assert witness(SUBTLE[name]).verdict == "refuted"


@pytest.mark.parametrize(
    "name",
    [
        "concentrability_max",
        "uniform_concentrability",
        "lemma_4",
        "theorem_5",
        "lemma_8",
        "nonstationary_fqi",
    ],
)
def test_an_error_of_the_lecture_is_found_with_no_hint(name):
    claim = next(form.claim for form in lecture.results()[name].forms if form.claim.expect == "false")
    found = witness(claim)
    assert found.verdict == "refuted"
    assert found.sizes.get(S, 0) * found.sizes.get(A, 0) <= 4


def test_shrinking_reaches_the_plainest_witness():
    found = witness(CLAIMS["q_from_v_without_discount"])
    assert found.to_json() == {"gamma": "0", "P": [[["1"]]], "r": [["1"]], "d0": ["1"], "pi": [["1"]]}
    assert str(found.sides) == "left side 1 != right side 2 at state 0, action 0"


def test_a_division_by_zero_is_ill_defined():
    assert witness(Claim(given={"pi": "Policy"}, show="pi / pi == 1"), effort=0.1).verdict == "ill-defined"


def test_a_pole_off_the_grid_is_solved_for():
    found = witness(Claim(show="1 / (1 - 17 * gamma) != 0"), effort=0.2)
    assert (found.verdict, found.values["gamma"]) == ("ill-defined", Fraction(1, 17))


def test_a_counterexample_outranks_an_undefined_value():
    assert witness(Claim(given={"x": "Real"}, show="1 / x <= 100")).verdict == "refuted"


def test_only_the_false_step_gets_a_witness():
    statement = translate(CLAIMS["contraction_by_comparing_maximisers"])
    outcomes = search(statement, [*statement.steps, statement.show], effort=0.1)
    assert [bool(each.witness) for each in outcomes] == [False, True, False, False, False]


@pytest.mark.parametrize(
    "claim",
    [
        CLAIMS["positive_own_advantage_means_optimal"],
        Claim(given={"x": "Real"}, assume=["x ** 2 == 2"], show="x < 0"),
    ],
)
def test_hypotheses_that_only_floats_meet_are_not_met(claim):
    found = outcome(claim, effort=0.1)
    assert (found.witness, found.met_hypotheses, found.closest) == (None, 0, None)


@pytest.mark.parametrize("show", ["gamma ** k > 0", "(1 + gamma ** k) - 1 > 0", "sqrt(gamma) ** 2 == gamma"])
def test_rounding_refutes_nothing(show):
    assert outcome(Claim(given={"k": "Nat"}, assume=["gamma > 0"], show=show), effort=0.1).witness is None


def test_the_closest_approach_shows_how_loose_a_bound_is():
    claim = Claim(given={"X": "RandomVariable"}, assume=["0 <= X <= 1"], show="Var(X) <= 1")
    closest = outcome(claim, effort=0.1).closest
    assert (closest.ratio, closest.slack) == pytest.approx((1 / 4, 3 / 4))


def test_the_work_follows_the_effort():
    little, much = (outcome(CLAIMS["optimality_operator_is_monotone"], effort=e).tried for e in (0.03, 0.3))
    assert much > 4 * little


@pytest.mark.parametrize(
    ("show", "assume", "given", "expected"),
    [
        ("1 < 0", [], {}, {}),
        ("len(S) <= 3", [], {}, {"|S|": 4}),
        ("s == t", [], {"s": "State", "t": "State"}, {"|S|": 2}),
        ("x <= 1e20", [], {"x": "Real"}, {"x": str(2 * 10**20)}),
        ("x[2 * k] == 0", ["k == 2", "x[0] == 0"], {"x": "Seq[Real]", "k": "Nat"}, {"k": "2"}),
        ("y <= 1", ["y == sqrt(x)"], {"x": "Real", "y": "Real"}, {"x": "4", "y": "2"}),
        ("r <= 5", [], {"Rmax": "Real"}, {"gamma": "0"}),
        ("M[0].r == M[1].r", [], {"M": "Seq[MDP]"}, {"r": [["0"]]}),
        ("x[i][j] == x[j][i]", [], {"x": "Seq[Seq[Real]]", "i": "Nat", "j": "Nat"}, {}),
        ("len(F) <= 5", [], {"F": "FunctionClass"}, {"F": [[["0"]]] * 6}),
    ],
)
def test_unusual_claims(show, assume, given, expected):
    found = witness(Claim(show=show, assume=assume, given=given)).to_json()
    assert {key: found[key] for key in expected} == expected


def test_a_sequence_is_as_long_as_its_indices_need():
    claim = Claim(given={"x": "Seq[Real]", "k": "Nat"}, assume=["k == 2"], show="x[2 * k] != x[0]")
    assert witness(claim).values["x"] == (0,) * 5


def test_a_claim_that_cannot_be_evaluated_says_so():
    with pytest.raises(TooLarge):
        outcome(Claim(show="sum(i for i in range(10 ** 6)) >= 0"))


def test_the_same_seed_gives_the_same_outcome_in_any_process():
    program = (
        "import sys; from fqi_verify.language import *; from fqi_verify.search import search;"
        "[print(search(translate(claim), seed=3, effort=0.02)) for claim in load_claims(sys.argv[1])[9:12]]"
    )
    command = [sys.executable, "-c", program, str(CORPUS / "mistakes.claims.toml")]
    runs = [subprocess.run(command, env={"PYTHONHASHSEED": n}, capture_output=True, check=True) for n in "12"]
    assert runs[0].stdout == runs[1].stdout != b""


@pytest.mark.parametrize(
    ("assume", "show", "was_evaluated"),
    [
        ("n >= 1", "n >= 0", True),
        ("n >= 1", "n >= 2", True),
        ("n < 0", "n >= 0", False),
        ("n ** 3 + n >= 10 ** 6", "exp(exp(n)) - exp(exp(n) - 1) >= 1", False),
    ],
)
def test_the_outcome_says_whether_the_formula_ever_had_a_truth_value(assume, show, was_evaluated):
    claim = Claim(given={"n": "Nat"}, assume=[assume], show=show)
    assert outcome(claim, effort=0.1).was_evaluated == was_evaluated
