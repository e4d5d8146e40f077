"""Judge the claims of a course."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from fqi_verify.auditing.outcomes import Audit, Outcome, Part
from fqi_verify.checking import Finding, Rejection, Settings, Task, check_tasks
from fqi_verify.courses.course import Course
from fqi_verify.courses.results import Form, Result
from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt
from fqi_verify.language import Claim

Progress = Callable[[Iterable[Finding | Rejection], int], Iterable[Finding | Rejection]]

_spelt = lru_cache(maxsize=256, typed=True)(str)  # sympy is slow to print, and a large witness repeats itself

SHORT_LOOK = 0.03  # the effort of the search that precedes the proof of a claim


def audit_course(
    course: Course,
    names: Sequence[str] = (),
    settings: Settings | None = None,
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Judge the named results, or all of them, in `jobs` processes (by default one for each core)."""
    chosen, settings = _chosen(course, names), settings or Settings()
    forms = [form for result in chosen for form in result.forms]
    parts = iter(judge_all(forms, course.evidence, settings, jobs, progress))
    outcomes = [_outcome(course, result, tuple(next(parts) for _ in result.forms)) for result in chosen]
    return Audit(course, tuple(outcomes), settings.seed, settings.effort, is_whole=not names)


def judge(form: Form) -> Part:
    """With no stored evidence."""
    [part] = judge_all([form], {}, Settings(cache=False), 1)
    return part


def judge_all(
    forms: Sequence[Form],
    evidence: Mapping[str, str],
    settings: Settings,
    jobs: int | None,
    progress: Progress | None = None,
) -> list[Part]:
    order = sorted(range(len(forms)), key=lambda i: _end(forms[i].claim))
    tasks = [replace(task_of(forms[i]), evidence=evidence.get(forms[i].claim.name, "")) for i in order]
    with closing(check_tasks(tasks, settings, jobs)) as pending:
        found = dict(zip(order, progress(pending, len(forms)) if progress else pending, strict=True))
    parts = []
    for i, form in enumerate(forms):
        if isinstance(finding := found[i], Rejection):
            raise finding.error()
        parts.append(Part(form, finding))
    return parts


def _end(claim: Claim) -> int:
    """Its place in the work. Processes start from both ends, so only those at one prove the theory of
    probability, and they meet among the false claims, which need no theory."""
    return 0 if claim.expect != "true" else 1 if "Pr(" in claim.show else -1


def task_of(form: Form) -> Task:
    """What is expected sets the order of the work only: search first for an error, prove first otherwise."""
    witnesses = [{name: as_json(value) for name, value in witness.items()} for witness in form.witnesses]
    task = Task(form.claim, witnesses=witnesses, first_look=SHORT_LOOK, steps_first_look=False)
    return replace(task, first_look=1) if form.claim.expect == "false" else task


def as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    return value if isinstance(value, int) else _spelt(value)


def _chosen(course: Course, names: Sequence[str]) -> list[Result]:
    known = course.results
    for name in names:
        if name not in known:
            advice = suggestion(name, known) or f" The results are {', '.join(known)}."
            raise InputError(f"the {course.kind} has no result {excerpt(name)}.{advice}")
    return [result for name, result in known.items() if name in names or not names]


def _outcome(course: Course, result: Result, parts: tuple[Part, ...]) -> Outcome:
    passed = {name for part in parts for name in part.finding.rests_on} - set(result.theory)
    rests_on = tuple(name for name, other in course.results.items() if passed & set(other.theory))
    return Outcome(result, parts, rests_on, course.readings)
