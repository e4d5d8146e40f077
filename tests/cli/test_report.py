import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fqi_verify import checking
from fqi_verify.cli import main
from fqi_verify.report import document

TRUE = '[square]\ngiven = { x = "Real" }\nshow = "x * x >= 0"\n'
FALSE = '[greedy]\ngiven = { q = "QFunction", pi = "Policy" }\nshow = "V(pi) >= max_a(q)"\n'


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder. Return its status and its errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "true.claims.toml").write_text(TRUE)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fqi-verify", "report", "--jobs", "1", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("name", "start"), [("r.HTML", "<!doctype html>"), ("r.md", "# Week 3"), ("r.tex", "% "), ("r.json", "{")]
)
def test_the_suffix_picks_the_format(report, tmp_path, name, start):
    assert report("true.claims.toml", "-o", name, "--title", "Week 3") == (0, "")
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_a_false_claim_is_reported_and_sets_the_status(report, tmp_path):
    (tmp_path / "notes.qmd").write_text(f"# Notes\n\n```{{claim}}\n{FALSE}```\n")
    assert report("notes.qmd", "-o", "r.json") == (1, "")
    (entry,) = json.loads((tmp_path / "r.json").read_text())["claims"]
    assert (entry["verdict"], entry["file"], entry["line"]) == ("refuted", "notes.qmd", 4)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("r.pdf", "For a PDF, compile the .tex"),
        ("r.htlm", "no format has the suffix '.htlm'"),
        ("report", "no suffix"),
        ("missing/r.html", "there is no directory missing"),
        ("folder.html", "it is a directory"),
        ("notes.md", "the report would replace it. Choose another place, or add --force"),
    ],
)
def test_a_bad_destination_is_refused_before_any_work(report, tmp_path, monkeypatch, output, cause):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "notes.md").write_text(f"```claim\n{TRUE}```\n")
    monkeypatch.delattr(checking, "check_tasks")
    status, errors = report("true.claims.toml", "-o", output)
    assert status == 2
    assert cause in errors


@pytest.mark.parametrize("claims", ['[a]\nshow = "eror > 0"\n[b]\nshow = "1 +"\n', "[a]\nshw = 1\n[b]\n"])
def test_bad_claims_are_all_named_and_leave_the_old_report(report, tmp_path, claims):
    (tmp_path / "bad.claims.toml").write_text(claims)
    (tmp_path / "r.html").write_text("old")
    status, errors = report("true.claims.toml", "bad.claims.toml", "-o", "r.html", "--force")
    assert status == 2
    assert "claim a" in errors
    assert "claim b" in errors
    assert (tmp_path / "r.html").read_text() == "old"


def test_an_interrupted_run_leaves_the_old_report_and_nothing_else(report, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(document, "claims_report", interrupt)
    (tmp_path / "r.html").write_text("old")
    assert report("true.claims.toml", "-o", "r.html", "--force")[0] == 130
    assert (tmp_path / "r.html").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["r.html", "true.claims.toml"]


def test_another_process_writes_the_same_bytes(report, tmp_path):
    (tmp_path / "both.claims.toml").write_text(TRUE + FALSE)
    report("both.claims.toml", "-o", "here.html")
    command = [sys.executable, "-m", "fqi_verify", "report", "both.claims.toml", "-o", "there.html"]
    subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": "1"}, capture_output=True)
    assert (tmp_path / "here.html").read_bytes() == (tmp_path / "there.html").read_bytes()


def test_the_graph_follows_an_import(report, tmp_path):
    examples = Path(__file__).parents[2] / "examples" / "operators"
    files = [str(examples / f"{name}.claims.toml") for name in ("planning", "robust")]
    assert report(*files, "-o", "r.md", "--effort", "0.5")[0] == 0
    assert "n1 --> n0" in (tmp_path / "r.md").read_text(encoding="utf-8")
