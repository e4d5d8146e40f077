"""A command replaces only what an earlier run wrote."""

import os
import re
from pathlib import Path

import pytest

from fqi_verify import InputError
from fqi_verify.outputs import Output, check_outputs

TRUE = '[it]\ngiven = { x = "Real" }\nshow = "x <= x + 1"\n'
OPEN = '[it]\ngiven = { n = "Nat" }\nshow = "n * n != 2 * 10**40"\n'


@pytest.mark.parametrize("name", ["README.md", "index.html", "notes.tex", "package.json"])
def test_a_report_replaces_only_a_report(run, name):
    Path(name).write_text('{"about": "Checked by fqi-verify 0.1.0"}')
    status, _, errors = run(f"report a.claims.toml -o {name}", TRUE)
    assert (status, "--force" in errors, name in errors) == (2, True, True)
    assert "about" in Path(name).read_text()
    assert run(f"report a.claims.toml -o {name} --force")[0] == 0
    Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    assert run(f"report a.claims.toml -o {name} --title Again")[0] == 0
    assert "Again" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["r.md", "r.html", "r.tex"])
def test_an_edited_report_is_the_users(run, name):
    run(f"report a.claims.toml -o {name}", TRUE)
    written = Path(name).read_text(encoding="utf-8")
    Path(name).write_text(written + "My remarks.\n", encoding="utf-8")
    assert run(f"report a.claims.toml -o {name}")[0] == 2
    released = re.sub(r"fqi-verify \d[\d.]*,", "fqi-verify 0.1.0,", written).rsplit("\n", 3)[0]
    Path(name).write_text(released, encoding="utf-8")
    assert run(f"report a.claims.toml -o {name}")[0] == 0


def test_force_does_not_replace_an_input(run):
    Path("notes.md").write_text(f"```claim\n{TRUE}```\n")
    status, _, errors = run("report notes.md -o ./notes.md --force")
    assert (status, "also an input" in errors) == (2, True)


def test_a_certificate_replaces_only_a_certificate(run):
    Path("it.json").write_text("[1, 2]")
    status, printed, errors = run("check a.claims.toml --certificates .", TRUE)
    assert (status, printed, "--force" in errors, Path("it.json").read_text()) == (2, "", True, "[1, 2]")
    run("check a.claims.toml --certificates . --force", OPEN)
    assert Path("it.json").read_text() == "[1, 2]"
    assert run("check a.claims.toml --certificates . --force", TRUE)[0] == 0
    assert run("check a.claims.toml --certificates .")[0] == 0


@pytest.mark.parametrize("now", [OPEN, '[it]\nshow = "1 +"\n', "[it]\nshw = 1\n"])
def test_a_certificate_goes_with_its_verdict(run, now):
    Path("b.claims.toml").write_text(TRUE + TRUE.replace("[it]", "[other]"))
    run("check a.claims.toml b.claims.toml --certificates saved --jobs 1", TRUE)
    Path("saved/it.kept.json").write_bytes(Path("saved/it.json").read_bytes())
    assert sorted(os.listdir("saved")) == ["it-2.json", "it.json", "it.kept.json", "other.json"]
    run("check a.claims.toml --certificates saved", now)
    assert sorted(os.listdir("saved")) == ["it.kept.json", "other.json"]


def test_two_outputs_to_one_file_are_refused(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    outputs = [Output(tmp_path / x, f"the {x}", lambda _: True) for x in ("a.json", "link/a.json")]
    with pytest.raises(InputError, match="would be written here"):
        check_outputs(outputs, force=True)


def test_force_does_not_replace_an_imported_file(run):
    Path("notes.md").write_text(f"```claim\n{TRUE}```\n")
    assert run("report a.claims.toml -o notes.md --force", 'import = "notes.md"\n' + OPEN)[0] == 2


def test_the_certificate_of_an_unnamed_block_moves_with_it(run):
    for text in ('```claim\nshow = "1 < 2"\n```', 'Text.\n\n```claim\nshow = "2 < 1"\n```'):
        Path("notes.md").write_text(text)
        run("check notes.md --certificates saved")
    assert os.listdir("saved") == ["line_3.json"]
