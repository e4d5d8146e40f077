"""The commands on the lecture keep what they print, as well as the findings behind it."""

import sys
from pathlib import Path

import pytest

import fqi_verify
from fqi_verify.checking import pool
from fqi_verify.cli import main

AUDIT, CONSTANTS = fqi_verify.audit, fqi_verify.constants


@pytest.fixture
def run(monkeypatch, capsys):
    """The lecture is cut down to one result, unless the command names others."""

    def audit(*names, **options):
        return AUDIT(*names or ["bellman_contraction"], **options)

    monkeypatch.setattr(fqi_verify, "audit", audit, raising=False)
    monkeypatch.setattr(fqi_verify, "constants", lambda **options: CONSTANTS(audit(**options)), raising=False)

    def command(line, jobs=1):
        monkeypatch.setattr(sys, "argv", ["fqi-verify", *line.split(), "--jobs", str(jobs)])
        with pytest.raises(SystemExit) as stop:
            main()
        written = {path: path.read_bytes() for path in [*Path().glob("r.*"), *Path().glob("proofs/*")]}
        for path in written:
            path.unlink()
        return stop.value.code, *capsys.readouterr(), written

    return command


LINES = [
    *("audit", "audit --json", "audit value_bound", "audit --json --seed 1", "constants", "constants --json"),
    *("report -o r.md", "report -o r.md --title Other", "report -o r.json"),
]


def test_each_command_repeats_its_own_output_without_the_lecture(run, folder, monkeypatch):
    plain = [run(f"{line} --no-cache") for line in LINES]
    assert {status for status, *_ in plain} == {0}
    assert not folder.exists()
    assert list(map(run, LINES)) == plain
    monkeypatch.setattr(fqi_verify, "audit", None)
    monkeypatch.setattr(fqi_verify, "constants", None)
    assert list(map(run, LINES)) == plain


def test_one_audit_serves_the_other_commands(run, monkeypatch):
    first = run("audit --certificates proofs")
    monkeypatch.setattr(pool, "judge", None)
    assert first[-1]
    assert run("audit --certificates proofs") == first
    assert [run(line)[0] for line in ("audit --json", "constants", "report -o r.md")] == [0, 0, 0]


def test_a_report_on_files_has_a_switch(run, folder):
    Path("a.claims.toml").write_text('[false]\nshow = "gamma < 1/2"')
    plain = run("report a.claims.toml -o r.md --no-cache")
    assert not folder.exists()
    assert run("report a.claims.toml -o r.md") == run("report a.claims.toml -o r.md") == plain
    assert folder.exists()


def test_an_audit_that_met_a_fault_is_not_kept(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pool, "judge", lambda *_: 1 / 0)
        assert run("audit")[0] != 0
    assert run("audit")[0] == 0


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_whole_audit_leaves_the_contents_of_every_report(run, monkeypatch, jobs):
    lines = [f"report -o r.{suffix} --title Ours" for suffix in ("html", "md", "tex", "json")]
    plain = [run(f"{line} --no-cache") for line in lines]
    assert all(b"Ours" in text for *_, written in plain for text in written.values())
    assert run("audit", jobs) == run("audit --no-cache")
    monkeypatch.setattr(fqi_verify, "audit", None)
    assert list(map(run, lines)) == plain
