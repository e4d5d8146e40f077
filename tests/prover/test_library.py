"""Every result of the library is proved, and one that is written as a claim serves like any other."""

import json
from pathlib import Path

import pytest

from fqi_verify.discounted import PAIR, A, S
from fqi_verify.inspection import name_of
from fqi_verify.kernel import KernelError, bind, finite
from fqi_verify.language import Claim, translate
from fqi_verify.language.meanings.symbols import is_fact
from fqi_verify.prover.auto.citing.catalogue import example_sorts, heads, takes_axes
from fqi_verify.prover.auto.terms.words import subterms
from fqi_verify.prover.claims import Prover
from fqi_verify.prover.library import Result, Stated, results, topics
from fqi_verify.prover.theory.writing import cite, functions

RELEASED = json.loads((Path(__file__).parent / "released_results.json").read_text(encoding="utf-8"))
# test_concentration.py proves these, which are slow for products.
ON_ONE_SET = {"bernstein", "events", "exponential", "hoeffding", "samples", "uniform"}
# test_stored.py proves the claim files.
TACTICS = [topic for topic in topics() if not topic.is_claim_file and topic.name not in ON_ONE_SET]
RESULTS = [result for topic in TACTICS for result in topic.results.values()]


def last_attempt(claim):
    statement = translate(claim)
    prover = Prover(statement)
    attempts = {formula: prover.prove(formula) for formula in (*statement.steps, statement.show)}
    assert [
        attempt.left for f, attempt in attempts.items() if not statement.is_proved_by(attempt.theorem, f)
    ] == []
    return attempts[statement.show]


@pytest.mark.parametrize("result", RESULTS, ids=lambda result: result.name)
def test_result_is_proved_as_stated(result):
    for axes in [(S,), PAIR]:
        sorts = [axes if takes_axes(name) else finite(name) for name in result.sort_parameters]
        theorem = result(*sorts)
        assert theorem.conclusion is bind("forall", *result.statement(*sorts))
        assert all(map(is_fact, theorem.hypotheses))


def test_each_result_has_a_title():
    assert [name for name, result in results().items() if not (result.summary or result.is_helper)] == []


@pytest.mark.parametrize("topic", topics(), ids=lambda topic: topic.path.name)
def test_the_scan_of_a_topic_finds_its_results_and_its_tags_are_its_words(topic):
    assert list(topic.results) == topic.names
    if not topic.is_claim_file:
        assert {x.name for x in vars(topic.module).values() if type(x) is Result} <= results().keys()
    statements = [result.statement(*example_sorts(result))[1] for result in topic.results.values()]
    words = {name_of(head).lstrip("@") for t in statements for u in subterms(t) for head in heads(u)}
    assert not topic.tags or topic.tags & {"anything", "any", *words}


def test_released_results_keep_their_names_and_their_variables():
    now = {name: result.statement(*example_sorts(result))[0] for name, result in results().items()}
    assert {name: ", ".join(x.name for x in now[name]) for name in RELEASED} == RELEASED


@pytest.mark.parametrize("using", [["jensen_exp"], ["jensen_exp(nu, q)"], ["jensen_exp(g=q)"]])
def test_a_claim_of_the_library_serves_a_product_of_sets(using):
    given = {"nu": "PairDist", "q": "QFunction"}
    attempt = last_attempt(Claim(given=given, using=using, show="exp(E(nu, q)) <= E(nu, exp(q))"))
    assert "jensen_exp" in attempt.results


def test_tactic_code_cites_a_claim_of_the_library():
    [g] = functions("g", (S, A, S))
    assert cite(results()["log_sum_exp"], g).conclusion is results()["log_sum_exp"].statement((S, A, S))[1]


def test_an_element_of_a_product_is_one_of_each_factor():
    given = {"X": "Set", "g": "X -> Real", "at": "X"}
    result = Stated(Claim("mine", given=given, assume=["all(g[x] >= 0 for x in X)"], show="g[at] <= sum(g)"))
    assert [x.sort for x in result.statement(PAIR)[0][1:]] == [S, A]
    assert result(PAIR).conclusion is bind("forall", *result.statement(PAIR))


def test_a_class_and_an_episodic_model_can_be_stated():
    members = Stated(Claim("mine", given={"F": "FunctionClass"}, show="len(F) >= 1"))
    episodic = Stated(Claim("mine", mdp="episodic", rewards="any", show="V_star[H] == 0"))
    assert members(finite("K")).conclusion is bind("forall", *members.statement(finite("K")))
    assert "d0" not in {x.name for x in episodic.statement()[0]}
    assert episodic().conclusion is bind("forall", *episodic.statement())


@pytest.mark.parametrize("keys", [{"show": "x >= 1"}, {"steps": ["x >= 1"], "show": "x == x"}])
def test_a_false_claim_or_step_gives_no_theorem(keys):
    with pytest.raises(KernelError, match="left to prove"):
        Stated(Claim("mine", given={"x": "Real"}, **keys))()


def test_a_claim_cannot_rest_on_itself(monkeypatch):
    circular = Stated(Claim("jensen_exp", given={"x": "Real"}, using=["jensen_exp(x)"], show="x >= 1"))
    monkeypatch.setitem(results().homes["jensen_exp"].results, "jensen_exp", circular)
    with pytest.raises(KernelError):
        circular()
