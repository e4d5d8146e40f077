"""Neither a bug nor a search that saw nothing passes for a verdict."""

import json
import os
import re
from pathlib import Path

import pytest

from fqi_verify import checking
from fqi_verify.checking import pool

THREE = "".join(f'[{name}]\nshow = "1 < 2"\n' for name in ("first", "bad", "last"))
UNMET = '[unmet]\ngiven = { x = "Real" }\nassume = ["exp(x) + x == 3"]\nshow = "x < 3"\n'


@pytest.mark.parametrize(
    ("fault", "jobs", "cause"),
    [
        (lambda: 1 / 0, 1, "ZeroDivisionError"),
        (lambda: 1 / 0, 2, "ZeroDivision"),
        (lambda: os._exit(9), 2, "died"),
    ],
)
def test_an_internal_error_costs_one_claim(run, monkeypatch, fault, jobs, cause):
    judge = pool.judge
    monkeypatch.setattr(
        pool, "judge", lambda task, *rest: fault() if task.name == "bad" else judge(task, *rest)
    )
    status, printed, errors = run(f"check a.claims.toml --brief --jobs {jobs}", THREE)
    assert status == 3
    assert " ".join(printed.split()) == "proved first proved last 2 proved, 1 with an internal error"
    assert re.fullmatch(rf"a.claims.toml, claim bad \(line 3\): internal error.*{cause}.*\s*", errors)
    assert run(f"report a.claims.toml -o r.md --jobs {jobs}")[0] == 3


def test_an_internal_error_outside_any_claim(run, monkeypatch):
    monkeypatch.setattr(checking, "Sources", lambda _, **__: [][0])
    status, _, errors = run("check a.claims.toml", THREE)
    assert (status, errors.count("\n"), "IndexError" in errors) == (3, 1, True)


def test_the_version(run):
    status, printed, _ = run("--version")
    assert status == 0
    assert re.fullmatch(r"fqi-verify \d+\.\d+\.\d+\n", printed)


def test_a_proof_from_hypotheses_that_nothing_met_says_so_everywhere(run):
    assert re.match(r"proved +unmet +possibly vacuous", run("check a.claims.toml --brief", UNMET)[1])
    assert "possibly vacuous" in json.loads(run("check a.claims.toml --json")[1])["claims"][0]["caveat"]
    run("check a.claims.toml --certificates saved")
    assert "possibly vacuous" in run("replay saved")[1]
    for name in ("r.md", "r.html", "r.tex"):
        run(f"report a.claims.toml -o {name} --effort 0.05")
        assert "proved, possibly vacuous" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize("assume", ["True", "x > 0"])
@pytest.mark.parametrize("key", ["show", "show = '1 < 2'\nsteps"])
def test_a_formula_that_was_never_evaluated_did_not_survive_a_search(run, assume, key):
    huge = "sum(1 / (i + 1 + x * x) for i in range(10 ** 12)) <= 2"
    text = f'[huge]\ngiven = {{ x = "Real" }}\nassume = "{assume}"\n{key} = "{huge}"\n'
    printed = run("check a.claims.toml --brief", text)[1]
    assert "not searched" in printed
    assert "instances met" not in printed
