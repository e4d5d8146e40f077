"""A finding is used again exactly when nothing that decides it has changed."""

import os
import re
import subprocess
import sys
from dataclasses import fields, replace
from importlib import metadata
from pathlib import Path

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import Settings, Task, api, check_tasks, judging, pool
from fqi_verify.checking.cache import Cache, program
from fqi_verify.prover.claims import Prover

ROOT = Path(__file__).parents[3]
X = {"x": "Real"}
FALSE = Claim("false", given=X, show="x <= 1")
NOTES = """
[square]
given = { x = "Real" }
show = "2 * x <= x**2 + 1"

[shifted]
given = { x = "Real" }
show = "2 * exp(x) <= exp(x)**2 + 1"
using = ["square(exp(x))"]

[aside]
show = "gamma < 1/2"

[last]
given = { x = "Real" }
show = "2 * exp(x) <= exp(x)**2 + 2"
using = ["shifted"]
"""
ALL = ["square", "shifted", "aside", "last"]


@pytest.fixture
def judged(monkeypatch):
    """Call it for the names of the claims that were judged since the last call."""
    names = []

    def noting(task, *rest):
        names.append(task.name)
        return judging.judge(task, *rest)

    for module in (pool, api):
        monkeypatch.setattr(module, "judge", noting)
    return lambda: [names.pop(0) for _ in names[:]]


def checked(text, file="a.claims.toml", **options):
    Path(file).write_text(text, encoding="utf-8")
    return check(file, **{"effort": 0.1, **options})


def shown(findings):
    return findings.json(), [(str(finding), finding.certificate) for finding in findings]


def test_every_verdict_comes_back_the_same(judged):
    text = (ROOT / "examples/verdicts.claims.toml").read_text() + NOTES
    first = checked(text, certify=True, jobs=2)
    assert len({finding.verdict for finding in first}) == 5
    again = checked(text, certify=True)
    moved = checked(f"# A new line.\n{text}", "b.claims.toml")
    assert judged() == []
    assert (again, shown(again)) == (first, shown(first))
    assert shown(moved) == shown(check("b.claims.toml", effort=0.1, cache=False))


def test_a_finding_without_a_certificate_does_not_serve_for_one_with():
    checked(NOTES)
    assert all(finding.certificate for finding in checked(NOTES, certify=True))


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("x**2 + 1", "x**2", ["square", "shifted", "last"]),
        ("exp(x)**2 + 1", "exp(x)**2 + 3/2", ["shifted", "last"]),
        ("x**2 + 1", "typo", ["square", "shifted", "last"]),
        ("1/2", "1/3", ["aside"]),
        ("[aside]", "[renamed]", ["renamed"]),
        ("[square]", '[new]\nshow = "1 < 2"\n[square]', ["new"]),
    ],
)
def test_an_edit_costs_the_claim_and_those_that_rest_on_it(judged, old, new, again):
    checked(NOTES)
    assert judged() == ALL
    edited = checked(NOTES.replace(old, new), certify=False)
    assert judged() == again
    assert shown(edited) == shown(check("a.claims.toml", effort=0.1, cache=False))


def test_an_edit_to_an_imported_claim_or_setting():
    base = '[setting.s]\nlet = { c = "1" }\n[base]\nshow = "gamma < 1"\n'
    user = 'import = ["b.claims.toml"]\n[user]\nwithin = "s"\nshow = "gamma < c"\nusing = ["base"]\n'

    def after(text):
        Path("b.claims.toml").write_text(text)
        return checked(user)["user"]

    assert (after(base).verdict, after(base).warnings) == ("proved", ())
    assert "`base`, which is not proved" in after(base.replace("< 1", "< 0")).warnings[0]
    assert after(base.replace('"1"', '"1/2"')).verdict == "refuted"


def test_a_claim_that_comes_to_hide_a_result_of_the_library():
    user = '[user]\ngiven = { x = "Real" }\nshow = "x <= x + 1"\nusing = ["square_nonnegative"]\n'
    assert not checked(user)["user"].warnings
    assert checked(f'[square_nonnegative]\nshow = "1 < 0"\n{user}')["user"].warnings


def test_every_field_is_in_the_key():
    def other(value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, str):
            return f"{value} "
        if isinstance(value, int | float):
            return value + 1
        return {**value, "y": "1"} if isinstance(value, dict) else (*value, "y")

    def variants(whole, *but):
        for name in (field.name for field in fields(whole) if field.name not in but):
            changed = replace(whole)
            object.__setattr__(changed, name, other(getattr(whole, name)))  # It need not be a valid value.
            yield changed

    task, settings = Task(replace(FALSE, given={"x": "Real", "z": "Real"})), Settings(effort=0.1)
    (finding,) = check_tasks([task], settings)
    assert Cache(settings).finding(replace(task)) == finding
    claims = [*variants(task.claim, "origin"), replace(FALSE, given={"z": "Real", "x": "Real"})]
    for changed in [*map(Task, claims), *variants(task, "claim", "lemmas", "repairs")]:
        assert Cache(settings).finding(changed) is None, changed
    for changed in variants(settings):
        assert Cache(changed).finding(task) is None, changed


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A stand-in for the package's folder. Call it to start as a new process would."""
    monkeypatch.setattr(program, "ROOT", tmp_path / "package")
    for name in ("code.py", "library/sums.claims.toml", "__pycache__/code.pyc"):
        Path("package", name).parent.mkdir(exist_ok=True)
        Path("package", name).write_text("1")

    def start():
        program._digest.cache_clear()
        monkeypatch.setattr(program, "_LOADED", program._stamps(program.ROOT))

    start()
    yield start
    program._digest.cache_clear()


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("code.py", True),
        ("library/sums.claims.toml", True),
        ("new.py", True),
        ("__pycache__/code.pyc", False),
    ],
)
def test_the_files_of_the_package_are_in_the_key(package, judged, name, matters):
    check(FALSE)
    Path("package", name).write_text("2")
    package()
    check(FALSE)
    assert len(judged()) == 1 + matters


def test_the_versions_are_those_of_every_dependency():
    lines = [line for line in metadata.requires("fqi-verify") if "extra ==" not in line]
    needed = ["fqi-verify", "mpmath", *(re.split(r"[^\w.-]", line)[0] for line in lines)]
    assert program.versions() == {name.replace("-", "_"): metadata.version(name) for name in needed}


def test_the_versions_are_in_the_key(package, judged, monkeypatch):
    versions = program.versions()
    check(FALSE)
    monkeypatch.setattr(program, "versions", lambda: versions | {"z3_solver": "0"})
    package()
    check(FALSE)
    assert len(judged()) == 2


def test_a_process_keeps_nothing_once_the_package_has_changed_under_it(package, folder):
    Path("package/code.py").write_text("newer")
    check(FALSE)
    assert not folder.exists()


def test_faults_are_not_kept(folder, monkeypatch):
    assert checked('[typo]\nshow = "gama < 1"\n[hint]\nshow = "1 < 2"\nusing = ["1 +("]').exit_status() == 2
    monkeypatch.setattr(pool, "judge", lambda *_: 1 / 0)
    assert checked(NOTES).exit_status() == 3
    assert not folder.exists()


@pytest.mark.parametrize(("owner", "name"), [(judging, "search"), (Prover, "prove")])
def test_a_finding_for_which_memory_ran_out_is_not_kept(monkeypatch, owner, name):
    real = getattr(owner, name)

    def failing(first, *rest, **options):
        if getattr(first, "statement", first).claim.name == "square":
            raise MemoryError
        return real(first, *rest, **options)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, failing)
        starved = checked(NOTES)
    assert shown(checked(NOTES)) == shown(checked(NOTES, cache=False)) != shown(starved)


def test_an_interrupted_run_keeps_what_it_found(judged):
    pending = check_tasks([Task(FALSE), Task(replace(FALSE, name="next"))], Settings())
    next(pending)
    pending.close()
    check([FALSE, replace(FALSE, name="next")])
    assert judged() == ["false", "next"]


def test_a_folder_that_cannot_be_written(folder, capsys):
    folder.write_text("a file of the user's")
    assert check(FALSE).verdict == "refuted"
    assert (folder.read_text(), *capsys.readouterr()) == ("a file of the user's", "", "")


def test_a_witness_that_is_not_plain_data_is_judged_each_time(judged):
    for _ in range(2):
        assert check(FALSE, witnesses=[{"x": 2, "note": object()}]).verdict == "refuted"
    assert len(judged()) == 2


def test_the_end_of_a_long_chain_alone():
    chain = [Claim(f"c{i}", show="1 < 2", using=[f"c{i - 1}"] * bool(i)) for i in range(800)]
    finding = check(chain[-1], lemmas=chain, effort=0.1)
    assert (finding.verdict, finding.warnings) == ("proved", ())


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_a_repeated_command_loads_no_prover_and_starts_no_worker():
    first = checked(NOTES)
    again = python(
        "-X", "importtime", "-m", "fqi_verify", "check", "a.claims.toml", "--effort=0.1", "--jobs=2"
    )
    assert again.stdout.startswith("\n\n".join(map(str, first)))
    loaded = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "fqi_verify.checking.pool" in loaded
    assert not loaded & {"z3", "fqi_verify.prover", "fqi_verify.checking.workers", "sympy"}


@pytest.mark.parametrize(
    ("command", "switch"),
    [("fqi_verify check", "--no-cache"), ("pytest -p no:hypothesispytest", "--fqi-no-cache")],
)
def test_each_interface_has_a_switch(folder, command, switch):
    Path("a.claims.toml").write_text('[false]\nshow = "gamma < 1/2"\nexpect = "false"')
    assert python("-m", *command.split(), "a.claims.toml", switch).returncode == 0
    assert not folder.exists()
    assert python("-m", *command.split(), "a.claims.toml").returncode == 0
    assert len(list(folder.rglob("*.json"))) == 1
    assert not any(name.endswith(".json") for name in os.listdir())
