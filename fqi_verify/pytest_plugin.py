"""Collect claim files as tests, one for each claim.

pytest loads this module in every run, so nothing else of the package is imported until a file matches.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from fqi_verify.checking import Rejection, Task
    from fqi_verify.settings import Settings

_COURSES: pytest.StashKey[dict[Path, dict[Path | None, list[Task | Rejection]]]] = pytest.StashKey()


class ClaimWarning(UserWarning):
    """A claim passed, with something that its author should know."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fqi-verify", "checking claim files")
    group.addoption("--fqi-seed", type=int, default=0, metavar="N", help="The seed of the search.")
    group.addoption("--fqi-effort", type=float, default=1.0, metavar="X", help="Do X times the usual work.")
    group.addoption(
        "--fqi-strict", action="store_true", help="Fail a claim that is not-refuted or proved-if."
    )
    group.addoption("--fqi-no-cache", action="store_true", help="Neither use nor keep earlier findings.")
    parser.addini("fqi_files", "Patterns of the files that hold claims.", "args", ["*.claims.toml"])
    parser.addini("fqi_courses", "Folders whose files share their names, macros and statements.", "paths")
    group.addoption(
        "--fqi-course", action="append", default=[], metavar="FOLDER", help="Read it as a course."
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a claim that fqi-verify checks")
    if (config.getoption("fqi_seed"), config.getoption("fqi_effort")) != (0, 1):
        _settings(config)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ClaimFile | None:
    if tasks := _of_courses(file_path, parent.config):
        return ClaimFile.from_parent(parent, path=file_path, tasks=tasks)
    if tasks is None and any(file_path.match(pattern) for pattern in parent.config.getini("fqi_files")):
        return ClaimFile.from_parent(parent, path=file_path)
    return None


def _of_courses(path: Path, config: pytest.Config) -> list[Task | Rejection] | None:
    """The tasks of a file, if it lies in a course. A fault of no claim goes with the first file collected."""
    folders = [*config.getini("fqi_courses"), *map(Path, config.getoption("fqi_course"))]
    folder = next((x for x in map(Path.resolve, folders) if path.resolve().is_relative_to(x)), None)
    if folder is None:
        return None
    from fqi_verify.checking import Task, read_tasks

    courses = config.stash.setdefault(_COURSES, {})
    if folder not in courses:
        courses[folder] = {}
        for task in read_tasks([_near(folder)], cache=_settings(config).cache):
            file = task.claim.origin.file if isinstance(task, Task) else task.name and task.file
            courses[folder].setdefault(Path(file).resolve() if file else None, []).append(task)
    return [*courses[folder].pop(None, []), *courses[folder].get(path.resolve(), [])]


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """A pass may be a proof or only the lack of a counterexample, so `-v` says which."""
    if getattr(report, "when", None) == "call" and report.passed and not hasattr(report, "wasxfail"):
        found = dict(report.user_properties)
        if shown := [str(found[key]) for key in ("fqi_verdict", "fqi_caveat") if key in found]:
            return "passed", ".", f"PASSED ({', '.join(shown)})"
    return None


def _settings(config: pytest.Config) -> Settings:
    from fqi_verify.errors import InputError
    from fqi_verify.settings import Settings

    try:
        seed, effort = config.getoption("fqi_seed"), config.getoption("fqi_effort")
        return Settings(seed, effort, cache=not config.getoption("fqi_no_cache"))
    except InputError as error:
        raise pytest.UsageError(f"--fqi-{error}") from None


class ClaimFile(pytest.File):
    def __init__(self, *, tasks: list[Task | Rejection] | None = None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.tasks = tasks

    def collect(self) -> Iterator[ClaimItem]:
        """A fault in the file is a failing test. As an error of collection, it would stop the run."""
        from fqi_verify.checking import read_tasks
        from fqi_verify.files import printable

        for task in self.tasks or read_tasks([_near(self.path)], cache=_settings(self.config).cache):
            name = " ".join(printable(task.name or "(file)").split())
            yield ClaimItem.from_parent(self, name=name, task=task)


class ClaimItem(pytest.Item):
    def __init__(self, *, task: Task | Rejection, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.task = task
        self.add_marker("claim")

    def runtest(self) -> None:
        from fqi_verify.checking import Rejection, check_tasks

        (outcome,) = check_tasks([self.task], _settings(self.config))
        if isinstance(outcome, Rejection):
            pytest.fail(outcome.message, pytrace=False)
        self.user_properties.append(("fqi_verdict", outcome.verdict))
        if outcome.caveat:
            self.user_properties.append(("fqi_caveat", outcome.caveat))
        if not outcome.is_expected(strict=self.config.getoption("fqi_strict")):
            pytest.fail(str(outcome), pytrace=False)
        self.add_report_section("call", "finding", str(outcome))
        if outcome.caveat and outcome.verdict == "proved":
            self.warn(ClaimWarning(f"proved, but {outcome.caveat}."))
        if outcome.conditions:
            self.warn(ClaimWarning(f"proved only if {', '.join(outcome.conditions)} can be trusted."))
        for warning in outcome.warnings:
            self.warn(ClaimWarning(warning))
        if outcome.caveat and outcome.verdict == "not-refuted":
            pytest.skip(f"{self.name} is not proved, and {outcome.caveat}")

    def reportinfo(self) -> tuple[Path, int, str]:
        claim = getattr(self.task, "claim", None)
        return self.path, ((claim and claim.origin.line) or 1) - 1, f"claim {self.name}"
