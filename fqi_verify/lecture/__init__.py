"""The lecture on Fitted Q-Iteration. Each module of `results` states, derives and proves one result."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from fqi_verify.courses.course import Course, Remark
from fqi_verify.lecture import results as _modules
from fqi_verify.lecture.shape import READINGS, Result

_HOW_READ = (
    "The lecture leaves open whether rewards and the members of the class may be negative. A bound in O(·) is"
    " read with an explicit constant."
)

_REMARKS = (
    Remark(
        "Theorems 3 and 6 cover few MDPs. If F is finite, complete and holds 0, value iteration from 0 ends"
        " within N - 1 steps, which it never does if gamma > 0 and every reward is positive.",
        ("completeness_sharpened", "completeness_few_mdps"),
    ),
    Remark(
        "For every MDP and any finite F that holds 0, Theorem 6 holds with a term for the inherent Bellman"
        " error.",
        ("theorem_6_approximate",),
    ),
)


def course() -> Course:
    return Course(
        "Fitted Q-Iteration",
        results(),
        kind="lecture",
        readings=READINGS,
        how_read=_HOW_READ,
        remarks=_REMARKS,
    )


@cache
def results() -> Mapping[str, Result]:
    """Every result by name, in the order of the lecture. Modules that give the same name are joined."""
    found: dict[str, Result] = {}
    for module in iter_modules(_modules.__path__, f"{_modules.__name__}."):
        result: Result = import_module(module.name).RESULT
        found[result.name] = found[result.name].joined(result) if result.name in found else result
    return {result.name: result for result in sorted(found.values(), key=lambda result: result.place)}
