"""`check`, `tighten`, `library` and `replay`, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fqi_verify.checking.mending import trying

TRUE = '[true]\ngiven = { x = "Real" }\nshow = "x <= x + 1"\n'
FALSE = '[false]\ngiven = { x = "Real" }\nconstants = { c = "1" }\nassume = ["x <= 2"]\nshow = "x <= c"\n'
TYPO = '[typo]\ngiven = { error = "Real" }\nshow = "eror <= 1"\n'
UNKNOWN_KEY = '[key]\nshow = "1 < 2"\nasume = []\n'
OPEN = '[open]\ngiven = { n = "Nat" }\nshow = "n * n != 2 * 10**40"\n'


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (TRUE, "--strict", 0),
        (FALSE, "", 1),
        (FALSE + 'expect = "false"', "--strict", 0),
        (TRUE + 'expect = "false"', "", 1),
        (TRUE + 'steps = ["x < 0"]', "", 1),
        (TRUE + 'assume = ["x < x"]', "", 1),
        (OPEN, "", 0),
        (OPEN, "--strict", 1),
        (TRUE + FALSE + TYPO, "-k true", 0),
        (TRUE + FALSE + UNKNOWN_KEY, "-k t* -k false", 1),
        (TRUE + FALSE + TYPO, "", 2),
    ],
)
def test_exit_status(run, text, options, status):
    assert run(f"check a.claims.toml {options}", text)[0] == status


def test_a_proved_claim_that_fails_a_strict_check_says_why(run):
    root = 'given = { n = "Nat", k = "Nat" }\nassume = ["k >= 1"]\n'
    text = (
        f'[open]\n{root}steps = [\n"n >= 0",\n"n * n != 2 * k * k",\n]\nshow = "k > 0"\n'
        f'[root]\n{root}show = "n * n != 2 * k * k"\ncited = "Euclid"\n'
        f'[trusts]\n{root}steps = ["n * n != 2 * k * k"]\nusing = ["root(n, k)"]\nshow = "k > 0"\n'
    )
    options = "--strict --brief --effort 0.05 -k open -k trusts --annotate editor"
    status, out, err = run(f"check a.claims.toml {options}", text)
    assert status == 1
    assert "proved       open   step 2 is only not-refuted\n" in out
    assert "proved       trusts   step 1 is only proved-if\n" in out
    assert out.endswith("2 proved, 2 with an unproved step\n")
    assert "a.claims.toml:6:2: error: proved open step 2 is only not-refuted" in out + err


def test_json_has_the_findings_beside_the_errors(run):
    status, out, err = run(
        "check a.claims.toml missing.claims.toml --json", TYPO + FALSE + UNKNOWN_KEY + TRUE
    )
    document = json.loads(out)
    assert (status, document["schema"]) == (2, 1)
    assert [(c["name"], c["verdict"], c["line"]) for c in document["claims"]] == [
        ("false", "refuted", 4),
        ("true", "proved", 12),
    ]
    assert {"witness", "warnings", "steps", "instances"} <= set(document["claims"][0])
    assert [error["name"] for error in document["errors"]] == ["typo", "key", None]
    assert "Did you mean 'error'?" in err
    assert "Did you mean 'assume'?" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check a.claims.toml -k fals", "Did you mean 'false'?"),
        ("check a.claims.toml --seed -1", "--seed"),
        ("check a.claims.toml --effort nan", "--effort"),
        ("check a.claims.toml --effort 0", "--effort"),
        ("check a.claims.toml --jobs 0", "--jobs"),
        ("check a.claims.toml --certificates a.claims.toml", "not a directory"),
        ("tighten a.claims.toml ture", "Did you mean 'true'?"),
        ("tighten a.claims.toml true", "no constant"),
        ("tighten a.claims.toml *", "matches 2 claims"),
        ("tighten missing.toml true", "no such file"),
        ("replay a.claims.toml", "not valid JSON"),
        ("replay .", "no certificate"),
        ("replay . --solver yices", "z3 or cvc5"),
        ("library qqqq", "no result"),
    ],
)
def test_bad_input_is_refused_before_any_work(run, line, message):
    status, out, err = run(line, TRUE + FALSE)
    assert (status, out) == (2, "")
    assert message in err


def test_tighten(run):
    status, out, _ = run("tighten a.claims.toml false --json", TYPO + FALSE)
    (constant,) = json.loads(out)["constants"]
    assert (status, constant["status"], constant["lower"], constant["upper"]) == (0, "sharp", "2", "2")
    assert "the best value is 2" in run("tighten a.claims.toml false")[1]


def test_library_lists_names_that_using_accepts(run):
    results = json.loads(run("library greedy --json")[1])["results"]
    assert all(result["summary"] and result["conclusion"] for result in results)
    assert results[0]["name"] in run(f"library {results[0]['name']}")[1]
    assert run("check a.claims.toml", f'{TRUE}using = ["{results[0]["name"]}"]')[0] == 0


def test_certificates_replay_until_they_are_changed(run):
    run("check a.claims.toml --certificates saved", TRUE + FALSE)
    status, out, _ = run("replay saved --solver cvc5 --json")
    assert (status, [c["verdict"] for c in json.loads(out)["certificates"]]) == (0, ["refuted", "proved"])
    file = Path("saved/false.json")
    file.write_text(file.read_text().replace('"c": "1"', '"c": "2"'))
    status, out, _ = run("replay saved")
    assert status == 1
    assert out.endswith("1 valid, 1 invalid\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs process groups")
@pytest.mark.parametrize(
    ("jobs", "send", "number"), [(2, "killpg", "SIGINT"), (1, "killpg", "SIGINT"), (2, "kill", "SIGKILL")]
)
def test_an_interrupt_leaves_no_worker_and_no_file(tmp_path, jobs, send, number):
    slow = "".join(OPEN.replace("open", f"slow{i}") for i in range(9))
    (tmp_path / "a.claims.toml").write_text('[quick]\nshow = "gamma < 0"\n' + slow)
    options = ["--effort", "30", "--jobs", str(jobs), "--certificates", "saved"]
    with subprocess.Popen(
        [sys.executable, "-m", "fqi_verify", "check", "a.claims.toml", *options],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"refuted")
            time.sleep(0.2)
            getattr(os, send)(process.pid, getattr(signal, number))
            _, err = process.communicate(timeout=30)  # The pipes close only when every worker has ended.
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert (process.returncode, err.strip()) in [(130, b""), (-signal.SIGKILL, b"")]
    assert not list((tmp_path / "saved").iterdir())


def test_a_terminal_gets_a_refutation_before_its_repair_is_sought(run, monkeypatch, capsys):
    text, mend, early = '[one]\nshow = "sup_norm(V_star) <= Rmax"', trying.mend, []
    whole = run("check a.claims.toml --effort 1", text)[1]
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(trying, "mend", lambda *given: early.append(capsys.readouterr().out) or mend(*given))
    rest = run("check a.claims.toml --effort 1")[1]
    assert "refuted" in early[0] and "repair, proved" in rest
    assert early[0] + rest == whole
