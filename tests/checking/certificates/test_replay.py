"""A certificate holds as written, and no changed one does."""

import copy
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify import Claim, InputError, check
from fqi_verify.checking import save_certificates
from fqi_verify.checking.certificates import second_solver
from fqi_verify.checking.certificates.claims import digest
from fqi_verify.checking.certificates.derivation import Refused, decode, encode
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.kernel import (
    EXP,
    REAL,
    Var,
    assume,
    axiom,
    detach,
    discharge,
    finite,
    generalise,
    instantiate,
    lam,
    monotone,
    rules,
    specialise,
    temporary,
)
from fqi_verify.language import translate
from fqi_verify.prover.tactics import arith

STORED = Path(__file__).parent / "stored"


def stored(kind):
    return json.loads((STORED / f"{kind}.json").read_text())


@pytest.fixture
def replayed(tmp_path):
    """Replay a document. Its digest is renewed, as a forger would, so that only the evidence counts."""

    def run(document, *, reseal=True, **options):
        if reseal and isinstance(document, dict):
            document = {**document, "digest": digest(document)}
        (tmp_path / "c.json").write_text(json.dumps(document))
        return replay_certificate(tmp_path / "c.json", **options)

    return run


@pytest.mark.parametrize("kind", ["proved", "refuted", "vacuous", "ill-defined", "coverage"])
def test_stored_certificates_still_replay(kind):
    outcome = replay_certificate(STORED / f"{kind}.json")
    assert outcome.ok, outcome.message
    assert kind in (outcome.verdict, outcome.kind)


def replay_without(modules, path):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules}));from fqi_verify.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "replay", path], capture_output=True, text=True)
    assert (run.returncode, run.stdout.split()[:1]) == (0, ["valid"]), run.stderr


def test_replay_needs_no_solver_and_no_prover(tmp_path):
    claim = Claim(
        given={"f": "QFunction", "x": "Real"},
        steps=["x**4 - x + 1 > 0"],
        show="sup_norm(T(f) - Q_star) <= gamma * sup_norm(f - Q_star)",
    )
    finding = check(claim, certify=True)
    assert (finding.verdict, finding.steps[0].verdict) == ("proved", "proved")
    (tmp_path / "fresh.json").write_text(finding.certificate)
    shutil.copy(STORED / "evidence.json", tmp_path)
    replay_without(["z3", "cvc5", "highspy", "clarabel", "fqi_verify.prover"], tmp_path)


def test_a_certificate_with_no_evidence_is_migrated_without_z3():
    replay_without(["z3"], STORED / "0.1.0" / "hoeffding_samples.json")


@pytest.mark.parametrize("nonlinear", [False, True])
def test_an_inference_with_no_evidence_is_not_believed(nonlinear):
    forged = tables(terms=[["op", "false", 0]], rules=[["arith", [], 0, nonlinear, 1000]])
    with pytest.raises(Refused, match="none was found"):
        decode(forged, "tables")


def test_a_fresh_certificate_replays_under_both_solvers(replayed):
    claim = Claim(
        given={"f": "QFunction", "g": "QFunction"}, assume=["f <= g"], steps=["f == g"], show="T(f) <= T(g)"
    )
    outcome = replayed(json.loads(check(claim, certify=True).certificate), reseal=False, solver="cvc5")
    assert (outcome.ok, outcome.message) == (True, "claim is proved; step 1 is refuted")
    assert outcome.cvc5.confirmed > 0 == outcome.cvc5.unconfirmed == outcome.cvc5.contradicted


def test_every_rule_survives_the_round_trip():
    x, nameless = Var("x"), temporary(REAL)
    theorems = [
        detach(discharge(assume(x > 0), x > 0), assume(x > 0)),
        generalise(specialise(axiom("exponential"), x), x),
        generalise(arith(nameless * nameless >= 0, nonlinear=True), nameless),
        instantiate(axiom("maximum", finite("K")), {finite("K"): finite("L")}),
        monotone(lam([REAL], lambda t: EXP(t) - t)),
    ]
    tables, rows = encode(theorems)
    back = decode(json.loads(json.dumps(tables)), "tables")
    assert "%" not in json.dumps(tables)
    assert {theorem.rule for theorem in back} == {
        "assume",
        "discharge",
        "detach",
        "generalise",
        "specialise",
        "instantiate",
        "deduce",
        "monotone",
        "axiom",
    }
    for theorem in theorems:
        assert (back[rows[theorem]].conclusion, back[rows[theorem]].hypotheses) == (
            theorem.conclusion,
            theorem.hypotheses,
        )


def changed(document, path, value):
    document = copy.deepcopy(document)
    *parents, last = path
    inner = document
    for key in parents:
        inner = inner[key]
    inner[last] = value
    return document


@pytest.mark.parametrize(
    ("kind", "path", "value", "cause"),
    [
        ("proved", ["claim", "constants", "c"], "1.99", "does not show that the claim is true"),
        ("proved", ["claim", "constants", "c"], "3", "does not show that the claim is true"),
        ("proved", ["claim", "assume"], [], "does not show"),
        ("proved", ["claim", "steps", 0], "x * y <= 0", "does not show that step 1 is true"),
        ("proved", ["claim", "steps"], [], "has 0 steps"),
        ("proved", ["proof"], 0, "does not show"),
        ("proved", ["verdict"], "vacuous", "does not show that the claim is vacuous"),
        ("proved", ["verdict"], "refuted", "no witness"),
        ("refuted", ["claim", "constants", "c"], "2", "the witness does not show"),
        ("refuted", ["witness", "r"], [["0", "0"]], "the witness does not show"),
        ("refuted", ["witness", "gamma"], "1", "witness"),
        ("refuted", ["verdict"], "ill-defined", "the witness does not show"),
        ("refuted", ["verdict"], "proved", "no proof"),
        ("ill-defined", ["verdict"], "refuted", "the witness does not show"),
        ("vacuous", ["verdict"], "proved", "does not show"),
    ],
)
def test_a_changed_certificate_fails(replayed, kind, path, value, cause):
    outcome = replayed(changed(stored(kind), path, value))
    assert not outcome.ok
    assert cause in outcome.message


def test_a_change_that_leaves_the_evidence_valid_fails_by_its_digest(replayed):
    document = changed(stored("refuted"), ["claim", "constants", "c"], "1/2")
    assert replayed(document).ok
    assert "was changed" in replayed(document, reseal=False).message


def test_a_proof_may_not_assume_its_goal(replayed):
    statement = translate(Claim(show="1 < 0"))
    tables, _ = encode([assume(statement.goal(statement.show))])
    forged = {
        **stored("vacuous"),
        "claim": {"show": "1 < 0"},
        "verdict": "proved",
        "proof": 0,
        "derivation": tables,
    }
    assert not replayed(forged).ok


@pytest.mark.parametrize("name", ["@recurse", "@V"])
def test_a_hypothesis_is_no_fact_for_naming_a_symbol(replayed, name):
    statement = translate(Claim(show="1 < 0"))
    tables, _ = encode([arith(statement.goal(statement.show), assume(Var(name) < Var(name)))])
    forged = {"claim": {"show": "1 < 0"}, "verdict": "proved", "proof": 1, "derivation": tables}
    assert "does not show" in replayed({**stored("vacuous"), **forged}).message


def test_cvc5_catches_a_kernel_that_errs(replayed, monkeypatch):
    monkeypatch.setattr(rules, "check", lambda *_: None)
    claim = Claim(given={"x": "Real"}, show="x <= 0")
    statement = translate(claim)
    tables, _ = encode([rules.deduce(statement.goal(statement.show))])
    forged = {
        **stored("vacuous"),
        "claim": claim.table(),
        "verdict": "proved",
        "proof": 0,
        "derivation": tables,
    }
    outcome = replayed(forged, solver="cvc5")
    assert (replayed(forged).ok, outcome.ok, outcome.cvc5.contradicted) == (True, False, 1)


def test_a_query_that_cvc5_gives_up_on_is_unconfirmed(replayed, monkeypatch):
    monkeypatch.setattr(second_solver, "RESOURCE_LIMIT", 1)
    monkeypatch.setattr(second_solver, "_answer", second_solver._answer.__wrapped__)
    outcome = replayed(stored("proved"), solver="cvc5")
    assert outcome.ok
    assert outcome.cvc5.unconfirmed > 0 == outcome.cvc5.contradicted


def tables(sorts=("Real",), terms=(), rules=()):
    return {"sorts": list(sorts), "terms": list(terms), "rules": list(rules)}


DOUBLING = [["op", "add", 0], ["var", "x", 0], *(["app", 0, i, i] for i in range(1, 60))]
DEEP = [["op", "exp", 0], ["var", "x", 0], *(["app", 0, i] for i in range(1, 2000))]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["schema"], 2, "this version reads"),
        (["kind"], "proof", "not a certificate"),
        (["verdict"], "true", "six verdicts"),
        (["claim", "show"], "__import__('os')", "claim"),
        (["proof"], -1, "not the position"),
        (["derivation"], tables(terms=DOUBLING), "past the limit"),
        (["derivation"], tables(terms=DEEP), "past the limit"),
        (["derivation"], tables(["Real", *([i, i] for i in range(60))]), "more than 1,000 parts"),
        (["derivation"], tables(terms=[["num", "1e999999999"]]), "past the limit"),
        (["derivation"], tables(terms=[["var", "%1", 0]]), "not a term"),
        (["derivation"], tables(terms=[["app", 0, 0]]), "earlier row"),
        (["derivation"], tables(terms=[["op", "true", 0]], rules=[["deduce", [], 0, ["z3"]]]), "not a step"),
        (["derivation"], tables(terms=[["op", "true", 0]], rules=[["deduce", [], 0, ["sum", []]]]), "weight"),
        (
            ["derivation"],
            tables(terms=[["op", "true", 0]], rules=[["deduce", [], 0, ["case", 1]]]),
            "earlier",
        ),
        (
            ["derivation"],
            tables(terms=[["op", "true", 0]], rules=[["arith", [0], 0, False, 9]]),
            "earlier row",
        ),
        (["derivation"], tables(rules=[["deduce", [], 0, *[["case"]] * 5001]]), "5,000 steps"),
        (["derivation"], tables(rules=[["admit", []]]), "not a rule"),
    ],
)
def test_a_malformed_certificate_is_bad_input(replayed, path, value, cause):
    with pytest.raises(InputError, match=cause):
        replayed(changed(stored("proved"), path, value))


def places(value, path=()):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield (*path, key)
        yield from places(value[key], (*path, key))


JUNK = [
    None,
    True,
    -1,
    0,
    1,
    2,
    7,
    10**30,
    0.5,
    "",
    "x",
    "1/0",
    "1e9999",
    "\ud800",
    "proved",
    [],
    [[]],
    [0],
    {},
    {"x": 1},
]


@pytest.mark.parametrize("kind", ["proved", "evidence", "refuted", "vacuous", "ill-defined"])
def test_any_change_gives_a_failure_or_an_input_error(replayed, kind):
    rng, original = random.Random(kind), stored(kind)
    paths = list(places(original))
    for _ in range(150):
        document = changed(original, rng.choice(paths), rng.choice(JUNK))
        try:
            outcome = replayed(document, reseal=False)
        except InputError as error:
            assert "c.json" in str(error)
        else:
            assert outcome.ok == (json.dumps(document) == json.dumps(original))


def test_file_names_are_safe_and_distinct(tmp_path):
    finding = check(Claim(show="1 < 0"), certify=True)
    stems = ["../up", "a b", "a_b", "A_B", "NUL", ".hidden", "", "γ" * 500, "lemma_8.corrected"]
    paths = save_certificates(
        tmp_path / "new", [replace(finding, claim=replace(finding.claim, name=x)) for x in stems]
    )
    assert [path.stem for path in paths] == [
        *["_up", "a_b", "a_b-2", "A_B-3", "_NUL", "hidden", "claim", "_" * 100, "lemma_8.corrected"]
    ]
    assert sorted(paths) == sorted((tmp_path / "new").iterdir())
