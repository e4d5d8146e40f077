import json
import os
import pty
import select
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from fqi_verify.cli import main
from fqi_verify.coverage import replay
from fqi_verify.files import read_json
from fqi_verify.mdp import Policy, load_model, step_distribution

MODELS = Path(__file__).parents[2] / "examples" / "models"


@pytest.fixture
def run(monkeypatch, capsys):
    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["fqi-verify", "coverage", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return invoke


def test_json_has_each_coefficient_that_was_asked_for(run):
    status, out, err = run(MODELS / "fork.json", "--json", "--discounted", "--policy", "optimal", "--design")
    document = json.loads(out)
    assert (status, err, document["schema"]) == (0, "", 1)
    assert (
        document["C"].items()
        >= {"lower": "25", "upper": "25", "attained": True, "step": 2, "state": 2, "action": 0}.items()
    )
    uppers = [Fraction(document[key]["upper"]) for key in ("C_pi_discounted", "C_pi", "C_discounted", "C_F")]
    assert max(uppers) < 25
    assert document["design"]["C"]["upper"] == "20/3"


def test_a_log_without_a_pair_gives_infinity_and_the_path_to_it(run):
    status, out, _ = run(MODELS / "corridor.json", "--mu", MODELS / "corridor-log.csv")
    assert status == 0
    assert "C = infinity" in out
    assert "s0 a1 -> s1 a1 -> s2 a1" in out


def test_the_terminal_rule_is_named(run):
    pytest.importorskip("gymnasium")
    assert "Terminal rule absorb" in run("gymnasium:FrozenLake-v1")[1]
    assert (
        json.loads(run("gymnasium:FrozenLake-v1", "--terminal", "reset", "--json")[1])["terminal"] == "reset"
    )


def test_saved_files_do_their_jobs(run, tmp_path):
    outputs = [
        "--certificates",
        tmp_path / "proofs",
        "--save-policy",
        tmp_path / "worst.npz",
        "--save-mu",
        tmp_path / "mu.json",
    ]
    assert run(MODELS / "fork.json", "--design", *outputs)[0] == 0
    certificates = sorted((tmp_path / "proofs").iterdir())
    assert [path.name for path in certificates] == ["fork.C.json", "fork.C_F.json"]
    assert all(replay(read_json(path)) for path in certificates)
    *prefix, tail = np.load(tmp_path / "worst.npz")["rules"]
    assert step_distribution(load_model(MODELS / "fork.json"), Policy(tail, tuple(prefix)), 2)[2, 0] == 1
    assert "C = 20/3" in run(MODELS / "fork.json", "--mu", tmp_path / "mu.json")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "no such file"),
        ([MODELS / "slow-leak.json", "--discounted"], "needs gamma"),
        ([MODELS / "slow-leak.json", "--horizon", "-1"], "horizon"),
        ([MODELS / "slow-leak.json", "--method", "simplex"], "auto, lp or induction"),
        ([MODELS / "slow-leak.json", "--terminal", "reset"], "no state is terminal"),
        (
            [MODELS / "slow-leak.json", "--mu", MODELS / "corridor-log.csv"],
            "line 3: the action '1' is out of range",
        ),
        ([MODELS / "slow-leak.json", "--design", "--save-mu", MODELS / "slow-leak.json"], "also an input"),
    ],
)
def test_bad_input_exits_with_2(arguments, message, run):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_a_long_run_shows_progress_and_stops_at_ctrl_c(tmp_path):
    states = np.arange(20_000)
    moves = [
        np.column_stack([states, 0 * states, np.clip(states + way, 0, states[-1]), 0 * states + 0.5])
        for way in (-1, 1)
    ]
    np.savez(
        tmp_path / "walk.npz",
        transitions=np.concatenate(moves),
        states=len(states),
        actions=1,
        d0="uniform",
        mu="uniform",
    )
    terminal, stderr = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "fqi_verify",
        "coverage",
        "walk.npz",
        "--effort",
        "1000",
        "--certificates",
        "out",
    ]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=stderr,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        try:
            seen = b""
            while seen.count(b"effort spent") < 3 and select.select([terminal], [], [], 120)[0]:
                seen += os.read(terminal, 1024)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            os.close(terminal)
            os.close(stderr)
    assert b"C: between" in seen
    assert not list((tmp_path / "out").iterdir())
