import json
import sys
from pathlib import Path

import pytest

from fqi_verify.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "models" / "many_gaps.json"


@pytest.fixture
def run(monkeypatch, capsys):
    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["fqi-verify", "guarantee", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return invoke


def edited(tmp_path, **changes):
    model = json.loads(EXAMPLE.read_text()) | changes
    path = tmp_path / "model.json"
    path.write_text(json.dumps({key: value for key, value in model.items() if value is not None}))
    return path


def test_a_bound_that_says_nothing_is_marked(run):
    status, out, _ = run(EXAMPLE, "--samples", "100", "--runs", 5)
    assert status == 0
    assert "exceeds Vmax = 2, so it says nothing" in out
    assert "says nothing" not in run(EXAMPLE, "--samples", "1e9", "--runs", 5)[1]


def test_json_has_the_bounds_the_coefficients_and_the_needs(run):
    status, out, _ = run(EXAMPLE, "--samples", "1e6", "--target", "0.1", "--runs", 5, "--json")
    document = json.loads(out)
    assert (status, document["schema"], document["C"]["upper"], document["C_F"]["upper"]) == (
        0,
        1,
        "30",
        "30",
    )
    [point] = document["points"]
    assert point["samples"] == "1000000"
    assert list(point["bounds"]) == list(document["needed"]) == ["slow", "fast", "nonstationary"]
    assert int(document["needed"]["fast"]["samples"]) < int(document["needed"]["slow"]["samples"])


@pytest.mark.parametrize("typed", ["1,000,000", "1e6", "1000000.0", " 1000000 "])
def test_a_count_is_read_as_people_type_it(run, typed):
    assert (
        json.loads(run(EXAMPLE, "--samples", typed, "--runs", 1, "--json")[1])["points"][0]["samples"]
        == "1000000"
    )


def test_an_incomplete_class_exits_with_1(run, tmp_path):
    members = json.loads(EXAMPLE.read_text())["F"]
    status, out, _ = run(edited(tmp_path, F=members[:2]), "--samples", 100, "--runs", 5)
    assert status == 1
    assert "T F[1] is not in F" in out


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--delta", value) for value in ("0", "1", "-0.1", "nan", "5%", "")),
        *(("--samples", value) for value in ("0", "-5", "2.5", "2,5", "many", "inf", "1e999999999")),
        *[("--target", "0"), ("--iterations", "0"), ("--iterations", "1e7"), ("--noise", "-1")],
    ],
)
def test_a_bad_number_is_refused_by_its_option(run, option, value):
    status, out, error = run(EXAMPLE, f"{option}={value}")
    assert (status, out) == (2, "")
    assert error.startswith(f"{option}: expected")


@pytest.mark.parametrize("part", ["F", "gamma", "r", "mu"])
def test_a_missing_part_is_refused(run, tmp_path, part):
    status, _, error = run(edited(tmp_path, **{part: None}), "--samples", 100)
    assert status == 2
    assert f"needs {part}" in error
