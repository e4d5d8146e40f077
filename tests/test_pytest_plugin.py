"""Claim files as tests, in a pytest of their own."""

import subprocess
import sys

import pytest

CLAIMS = """
[true]
given = { x = "Real" }
assume = ["x > 0"]
show = "x <= x + 1"

[cites]
given = { x = "Real" }
show = "x * x + 1 <= x * x + 2"
using = ["true(x * x + 1)"]

[false]
show = "gamma <= 1/2"

[known_to_be_false]
show = "gamma <= 1/2"
expect = "false"

[typo]
show = "gama < 1"
"""


def run(folder, *arguments):
    plugins = ["-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", "-v", "--fqi-effort=0.1", *plugins, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_each_claim_is_a_test(tmp_path, options):
    (tmp_path / "notes.claims.toml").write_text(CLAIMS)
    (tmp_path / "empty.claims.toml").write_text("")
    (tmp_path / "other.toml").write_text(CLAIMS)
    output = run(tmp_path, *options).stdout
    assert "3 failed, 3 passed" in output
    assert "PASSED (proved)" in output
    assert "FAILED notes.claims.toml::false - Failed: refuted" in output
    assert "Did you mean 'gamma'?" in output
    assert "there is no claim in this file" in output
    assert "ClaimWarning: The proof did not use the hypothesis `x > 0`." in output


def test_one_claim_of_a_markdown_file(tmp_path):
    (tmp_path / "notes.md").write_text(f"# Notes\n\n```claim{CLAIMS}```\n")
    assert "1 passed" in run(tmp_path, "-o", "fqi_files=*.md", "notes.md::cites", "--fqi-strict").stdout


def test_a_verdict_with_a_caveat_does_not_look_like_a_plain_pass(tmp_path):
    (tmp_path / "notes.claims.toml").write_text(
        '[unmet]\ngiven = { x = "Real" }\nassume = ["x * x == 2"]\nshow = "x <= x + 1"\n'
        '[huge]\nshow = "sum(1 / (i + 1) for i in range(10 ** 12)) <= 2"\n'
    )
    output = run(tmp_path, "-rs").stdout
    assert "PASSED (proved, possibly vacuous" in output
    assert "ClaimWarning: proved, but possibly vacuous" in output
    assert "huge is not proved, and not searched" in output
    assert "1 passed, 1 skipped" in output


def test_other_runs_load_nothing_heavy(tmp_path):
    check = "assert not {'numpy', 'z3', 'fqi_verify.language'} & set(sys.modules)"
    (tmp_path / "test_x.py").write_text(f"import sys\ndef test():\n    {check}\n")
    assert run(tmp_path).returncode == 0
    assert "--fqi-effort: expected" in run(tmp_path, "--fqi-effort", "0").stderr
