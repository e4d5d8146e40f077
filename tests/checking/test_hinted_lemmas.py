"""A claim is cited as it reads without its hints, whatever model or order those bring."""

from dataclasses import replace

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import Task, proofs
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.checking.recalling import recorded
from fqi_verify.language import translate
from fqi_verify.prover import unhinted
from fqi_verify.prover.claims import Prover, prove

GIVEN = {"X": "Set", "u": "Seq[Real]", "k": "Nat"}
RULE = ["u[0] == 0", "all(u[i + 1] == u[i] + 2 * i + 1 for i in Nat)"]
SQUARES = {"name": "squares", "given": {"n": "Nat"}, "induction": "n", "show": "u[n] == n**2"}
LEMMA = Claim("lemma", given=GIVEN, assume=RULE, steps=[SQUARES], using=["squares(k)"], show="u[k] == k**2")
USER = Claim("user", given=GIVEN, assume=RULE, using=["lemma(u, k)"], show="u[k] >= k**2")

MODEL, ORDER = "gamma < 1", "all(x <= x for x in X)"
NOISE = {"given": {"mu": "PairDist"}, "show": "transitions(mu) >= 0"}
QUICK = {"effort": 0.02}


def with_steps(claim, *steps, **keys):
    return replace(claim, steps=[*claim.steps, *steps], **keys)


def cites(lemma, user=USER):
    finding = check(user, lemmas=[lemma], **QUICK)
    return finding.verdict == "proved" and finding.lemmas == ("lemma",)


HINTED = {
    "model": with_steps(LEMMA, MODEL),
    "argument": replace(LEMMA, using=[*LEMMA.using, "mul_monotone(0, 1, gamma)"]),
    "inner step": replace(LEMMA, steps=[{**SQUARES, "steps": [MODEL]}]),
    "episodes": with_steps(LEMMA, "H >= 1", mdp="episodic"),
    "any rewards": with_steps(LEMMA, MODEL, rewards="any"),
    "noise": with_steps(LEMMA, NOISE, rewards="signed"),
    "orders": with_steps(LEMMA, ORDER, "all(a <= a for a in A)"),
    "constant bound": with_steps(LEMMA, MODEL, constants={"Rmax": "2"}),
    "bound by a formula": with_steps(LEMMA, MODEL, let={"Rmax": "k"}),
    "whole bound": with_steps(LEMMA, MODEL, given={**GIVEN, "Rmax": "Nat"}),
    "unnamed constant": with_steps(LEMMA, MODEL, let={"Rmax": "k"}, constants={"c": "?"}),
}


@pytest.mark.parametrize("name", HINTED)
def test_a_claim_stays_citable(name):
    assert cites(HINTED[name])


def test_the_theorem_with_its_hints_would_not_do(monkeypatch):
    monkeypatch.setattr(unhinted, "unhinted", lambda *_: None)
    assert cites(LEMMA)
    assert not cites(HINTED["model"]) and not cites(HINTED["orders"])


def test_noise_is_taken_from_a_claim_that_has_its_own_model():
    keys = {"given": {"Rmax": "Real", **GIVEN}, "assume": [*RULE, "gamma > 0"], "rewards": "signed"}
    assert cites(with_steps(LEMMA, NOISE, **keys), replace(USER, using=["lemma(Rmax, u, k)"], **keys))


def test_a_hint_may_still_give_a_value_to_the_model():
    assert cites(HINTED["model"], replace(USER, using=["lemma(u, k, gamma=1/2)"]))


@pytest.mark.parametrize(
    "keys", [{"given": {"Rmax": "Nat"}}, {"given": {"k": "Nat"}, "let": {"Rmax": "k"}}], ids=["whole", "let"]
)
def test_a_step_about_the_model_does_not_make_a_number_positive(keys):
    claim = Claim(steps=[MODEL], show="Rmax > 0", **keys)
    assert check(claim).verdict == "refuted"
    assert check(replace(claim, assume=[MODEL])).verdict == "proved"
    earlier = translate(claim, edition=3)  # as a certificate of that edition is read
    assert prove(earlier, earlier.show).theorem


def test_a_claim_keeps_the_model_that_it_speaks_of():
    hinted = translate(Claim(steps=[MODEL], show="gamma <= 1"))
    plain = translate(Claim(given={"gamma": "Real"}, show="gamma <= 1"))
    assert unhinted.unhinted(prove(hinted, hinted.show).theorem, hinted, plain) is None


def replayed(finding, folder):
    (path := folder / "user.json").write_text(finding.certificate)
    return replay_certificate(path).verdict


def test_the_certificate_replays(tmp_path):
    finding = check(USER, lemmas=[with_steps(LEMMA, MODEL, ORDER)], certify=True, **QUICK)
    assert finding.lemmas == ("lemma",) and replayed(finding, tmp_path) == "proved"


def test_a_claim_on_trust_stays_citable_and_so_does_one_that_rests_on_it(tmp_path):
    given = {"X": "Set", "a": "Nat", "b": "Nat"}
    root = Claim("root", given=given, assume=["b >= 1"], show="a * a != 2 * b * b", cited="Euclid")
    assume = ["b >= 1", "a * a <= 2 * b * b"]
    middle = Claim("middle", given=given, assume=assume, using=["root(a, b)"], show="a * a < 2 * b * b")
    last = replace(middle, name="last", using=["middle(a, b)"], show="a * a < 2 * b * b + b - 1")
    lemmas = [with_steps(root, MODEL, ORDER), with_steps(middle, MODEL, "all(s <= s for s in S)")]
    finding = check(last, lemmas=lemmas, certify=True, effort=0.1)
    assert finding.conditions == ("root",) and replayed(finding, tmp_path) == "proved-if"


def test_a_claim_with_recalled_evidence_stays_citable():
    statement = translate(lemma := HINTED["model"])
    prover = Prover(statement)
    attempts = dict(enumerate(map(prover.prove, (*statement.steps, statement.show))))
    task = Task(USER, {"lemma": Task(lemma, evidence=recorded(statement, attempts, []))})
    assert proofs.Proofs.of(task, 0.02).attempt(0).lemmas == ("lemma",)
    assert proofs.Proofs.of(task.lemmas["lemma"], 0.02).recalled.attempts


@pytest.mark.parametrize("steps", [[], ["r <= Rmax"]])
def test_the_bound_of_a_setting_holds_whether_or_not_a_step_names_it(steps):
    keys = {"given": {"pi": "Policy", "c": "Real"}, "variables": "pi", "show": "V(pi) <= 1 / (1 - gamma)"}
    assert check(Claim(let={"two": "2", "Rmax": "two"}, steps=steps, **keys)).verdict == "refuted"
    assert Claim(let={"Rmax": "2 * c"}, **keys).let == {}
