"""Models and logs of the kinds that people have. The answers come from a separate induction."""

import json
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from fqi_verify.cli import main
from fqi_verify.coverage import replay
from fqi_verify.files import read_json

FOLDER = Path(__file__).parent / "coverage_cases"
CASES = json.loads((FOLDER / "cases.json").read_text())


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["fqi-verify", "coverage", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return invoke


def holds(interval, value, width=Fraction(1, 10**9)):
    if value == "inf":
        return interval["lower"] == "inf"
    lower, upper = Fraction(interval["lower"]), Fraction(interval["upper"])
    return lower <= Fraction(value) <= upper <= lower * (1 + width)


@pytest.mark.parametrize("name", CASES)
def test_case(name, run):
    arguments, expected = CASES[name]["args"], CASES[name]["expect"]
    if arguments[0].startswith("gymnasium:"):
        pytest.importorskip("gymnasium")
    status, out, err = run(*arguments, "--json", "--certificates", "saved")
    if "refused" in expected:
        assert status == 2
        assert all(word in err for word in expected["refused"])
        return
    assert (status, err) == (0, "")
    found = json.loads(out)
    for key in expected.keys() & {"C", "C_pi"}:
        assert holds(found[key], expected[key])
    for place, (state, action, ratio) in enumerate(expected.get("ranking", [])):
        shortfall = found["C"]["shortfalls"][place]
        assert (shortfall["state"], shortfall["actions"]) == (state, [action])
        assert holds(shortfall, ratio, Fraction(1, 100))
    if "uncovered_pairs" in expected:
        assert found["C"]["uncovered"]["pairs"] == expected["uncovered_pairs"]
        assert holds(found["C"]["uncovered"]["mass"], expected["uncovered_mass"])
    certificates = list(Path("saved").iterdir())
    assert certificates
    assert all(replay(read_json(path)) for path in certificates)


def test_the_layout_settles_the_order_of_axes(run):
    np.savez("stated.npz", **np.load("toolbox.npz"), layout="ast")
    assert "C = 25\n" in run("stated.npz")[1]
    arrays = dict(np.load("toolbox.npz"))
    np.savez("renamed.npz", r=arrays.pop("R"), **arrays)
    assert "P was read as P[s][a][t]" in run("renamed.npz")[1]


def test_a_list_that_is_not_settled_says_so(run):
    assert "not settled" in run("fan.json", "--effort", "1e-4")[1]
    assert "not settled" not in run("fan.json")[1]


def test_names_and_estimates_show_in_the_text(run):
    assert "state stable, action" in run("named.json", "--mu", "named.csv")[1]
    assert "is an estimate from a log" in run("episodes.csv")[1]


def test_options_reach_the_environment(run):
    pytest.importorskip("gymnasium")
    lake = "gymnasium:FrozenLake-v1", "--env", "is_slippery=false", "--env"
    assert "64 states, 4 actions, 256 transitions" in run(*lake, "map_name=8x8")[1]
    assert "C = 8\n" in run(*lake, 'desc=["SF", "HG"]', "--terminal", "stop")[1]
    for option in ("map_name=9x9", "colour=red", "slippery"):
        status, _, err = run(*lake, option)
        assert status == 2
        assert option.split("=")[0] in err


@pytest.mark.parametrize("suffix", [".json", ".npz", ".csv", ".txt", ""])
@pytest.mark.parametrize(
    "model", [["masked.json"], ["ward.json"], ["episodes.csv"], ["named.json", "--mu", "named.csv"]]
)
def test_what_is_written_is_read_back_and_replaced(model, suffix, run):
    saving = (
        *model,
        "--json",
        "--horizon",
        "4",
        "--design",
        "--save-mu",
        "m" + suffix,
        "--save-policy",
        "p" + suffix,
    )
    first = json.loads(run(*saving)[1])
    assert run(*saving)[0] == 0
    again = json.loads(run(*model, "--json", "--horizon", "4", "--policy", "p" + suffix)[1])
    assert again["C_pi"]["lower"] == first["C"]["lower"]
    best = json.loads(run(model[0], "--json", "--horizon", "4", "--mu", "m" + suffix)[1])
    assert best["C"]["lower"] == first["design"]["C"]["lower"]


@pytest.mark.parametrize(
    ("options", "path"),
    [
        (["--save-policy", "worst.json"], "worst.json"),
        (["--design", "--save-mu", "tally.csv"], "tally.csv"),
        (["--save-policy", "rows.npz"], "rows.npz"),
        (["--certificates", "."], "gather.C.json"),
    ],
)
def test_a_file_of_the_users_is_replaced_only_by_force(options, path, run):
    Path("gather.C.json").write_text("{}")
    before = Path(path).read_bytes()
    status, out, err = run("gather.json", *options)
    assert (status, out, Path(path).read_bytes()) == (2, "", before)
    assert "--force" in err
    assert run("gather.json", *options, "--force")[0] == 0
    assert Path(path).read_bytes() != before


def test_an_edited_output_is_the_users_and_two_outputs_never_share_a_path(run):
    run("gather.json", "--save-policy", "p.json")
    Path("p.json").write_text(Path("p.json").read_text().replace("0", "1", 1))
    assert "--force" in run("gather.json", "--save-policy", "p.json")[2]
    assert "both" in run("gather.json", "--design", "--save-policy", "x", "--save-mu", "./x", "--force")[2]
    assert "both" in run("gather.json", "--certificates", ".", "--save-policy", "gather.C.json")[2]


def test_a_certificate_for_an_earlier_model_does_not_stay(run):
    run("gather.json", "--policy", "worst.json", "--certificates", "out")
    run("gather.json", "--certificates", "out")
    assert Path("out/gather.C_pi.json").exists()
    run("gather.json", "--mu", "uniform", "--certificates", "out")
    assert [path.name for path in Path("out").iterdir()] == ["gather.C.json"]
