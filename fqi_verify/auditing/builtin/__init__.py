"""The audit of the built-in course, the lecture on Fitted Q-Iteration."""

from dataclasses import replace
from os import PathLike, fspath
from os.path import exists
from pathlib import Path

from fqi_verify import lecture
from fqi_verify.auditing.builtin.curves import lecture_plots
from fqi_verify.auditing.constant_table import ConstantTable, audited_constants, course_constants
from fqi_verify.auditing.folders import audit_folder
from fqi_verify.auditing.outcomes import Audit
from fqi_verify.auditing.running import Progress, audit_course
from fqi_verify.courses.course import Course
from fqi_verify.prover.stored import read_evidence
from fqi_verify.settings import Settings

EVIDENCE = Path(lecture.__file__).with_name("evidence.proofs")


def course() -> Course:
    """The plots evaluate the lecture's guarantees, so the lecture cannot hold them itself."""
    return replace(lecture.course(), evidence=read_evidence(EVIDENCE), plots=lecture_plots)


def audit(
    *names: str | PathLike[str],
    seed: int = 0,
    effort: float = 1.0,
    jobs: int | None = None,
    certify: bool = False,
    cache: bool = True,
    progress: Progress | None = None,
) -> Audit:
    """Judge the named results, or all of them, in `jobs` processes (by default one for each core).

    They are the lecture's, unless the folder of another course comes first.
    """
    settings, texts = Settings(seed, effort, certify, cache), [fspath(name) for name in names]
    if names and (isinstance(names[0], PathLike) or (exists(texts[0]) and texts[0] not in lecture.results())):
        return audit_folder(Path(texts[0]), texts[1:], settings, jobs=jobs, progress=progress)
    return audit_course(course(), texts, settings, jobs=jobs, progress=progress)


def constants(
    audit: Audit | None = None,
    *,
    seed: int = 0,
    effort: float = 1.0,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> ConstantTable:
    """The table for the results of an audit. Without one, the claims that it needs are proved now."""
    if audit is not None:
        return audited_constants(audit)
    return course_constants(course(), Settings(seed, effort, cache=cache), jobs=jobs, progress=progress)
