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


def test_an_incomplete_class_has_bounds(run, tmp_path):
    members = json.loads(EXAMPLE.read_text())["F"]
    status, out, _ = run(edited(tmp_path, F=members[:2]), "--samples", 100, "--runs", 5)
    assert status == 0
    assert "T F[1] is not in F" in out
    assert "theorem_6_approximate" in out


def test_a_class_without_zero_exits_with_1(run, tmp_path):
    members = json.loads(EXAMPLE.read_text())["F"]
    status, out, _ = run(edited(tmp_path, F=members[1:]), "--samples", 100, "--runs", 5)
    assert status == 1
    assert "fails  F holds 0" in out


def test_json_gives_the_inherent_error_exactly(run, tmp_path):
    path = edited(tmp_path, F=json.loads(EXAMPLE.read_text())["F"][:1])
    known = json.loads(run(path, "--samples", 100, "--runs", 1, "--json")[1])["hypotheses"]
    assert (known["complete"], known["inherent_error"], known["backup_distance"]) == (False, "1/3", "1")


def test_the_tabular_class_needs_no_f(run, tmp_path):
    status, out, _ = run(edited(tmp_path, F=None), "--class", "tabular", "--samples", "1e9", "--json")
    document = json.loads(out)
    [point] = document["points"]
    assert (status, document["hypotheses"]["complete"], document["hypotheses"]["dimension"]) == (0, True, 30)
    assert point["simulated"]["stationary"]["quantile"] <= float(point["bounds"]["fast"]["value"]) < 2


def test_an_environment_stops_where_its_episodes_end(run):
    pytest.importorskip("gymnasium")
    options = "--env", "map_name=4x4", "--gamma", "0.9", "--class", "tabular", "--samples", 100
    status, out, _ = run("gymnasium:FrozenLake-v1", *options, "--runs", 2, "--json")
    known = json.loads(out)["hypotheses"]
    assert (status, known["dimension"], known["Rmax"]) == (0, 11 * 4, "1")


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_a_plot_replaces_only_an_unedited_plot(run, tmp_path, name, start):
    path = tmp_path / name
    arguments = EXAMPLE, "--samples", 100, "--runs", 2, "--plot", path
    assert run(*arguments)[0] == 0
    first = path.read_bytes()
    assert first.startswith(start)
    assert (run(*arguments)[0], path.read_bytes()) == (0, first)
    for mine in (first[:100] + b" " + first[100:], b"mine"):
        path.write_bytes(mine)
        status, out, error = run(*arguments)
        assert (status, out, path.read_bytes()) == (2, "", mine)
        assert "--force" in error
    assert (run(*arguments, "--force")[0], path.read_bytes()) == (0, first)


def test_a_sealed_png_is_still_a_png(run, tmp_path):
    from PIL import Image

    run(EXAMPLE, "--target", 1, "--runs", 1, "--plot", tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert "checksum" in image.text["Comment"]


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "must end in .svg"), ("model.svg", "also an input")])
def test_a_bad_place_for_a_plot_is_refused(run, tmp_path, name, cause):
    model = tmp_path / "model.svg"
    model.write_bytes(EXAMPLE.read_bytes())
    status, out, error = run(model, "--plot", tmp_path / name, "--force")
    assert (status, out, model.read_bytes()) == (2, "", EXAMPLE.read_bytes())
    assert cause in error


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--delta", value) for value in ("0", "1", "-0.1", "nan", "5%", "")),
        *(("--samples", value) for value in ("0", "-5", "2.5", "2,5", "many", "inf", "1e999999999")),
        *[
            ("--target", "0"),
            ("--iterations", "0"),
            ("--iterations", "1e7"),
            ("--noise", "-1"),
            ("--class", "tables"),
            ("--class", ""),
        ],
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
