"""The lecture on Fitted Q-Iteration. Each module of `results` states, derives and proves one result."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from fqi_verify.lecture import results as _modules
from fqi_verify.lecture.shape import Result

# What the lecture says that is not precise enough to be true or false.
INFORMAL = (
    "Strong mixing keeps C independent of the horizon.",
    "A generative model lets one choose a mu with good coverage.",
    "A linear class can be replaced by a finite grid of weights.",
)


@cache
def results() -> Mapping[str, Result]:
    """Every result by name, in the order of the lecture. Modules that give the same name are joined."""
    found: dict[str, Result] = {}
    for module in iter_modules(_modules.__path__, f"{_modules.__name__}."):
        result: Result = import_module(module.name).RESULT
        found[result.name] = found[result.name].joined(result) if result.name in found else result
    return {result.name: result for result in sorted(found.values(), key=lambda result: result.place)}
