"""The key `variables`, with which a claim takes only some names of its settings' `given`."""

import re
from collections.abc import Container, Iterable, Mapping

from fqi_verify.language.prelude import BOUND
from fqi_verify.language.steps import Step


def chosen(variables: str) -> list[str]:
    return re.findall(r"[^\s,]+", variables)


def narrowed(
    variables: str, given: Mapping[str, str], let: Mapping[str, str], formulas: object, model: Container[str]
) -> dict[str, dict[str, str]]:
    """Of `given`, the variables and their sets. Of `let`, what the formulas mention. Raises `ValueError`."""
    for name in chosen(variables):
        if name not in given and name not in model:
            raise ValueError(f"{name[:60]!r} is not in the `given` of this claim or of its settings.")
    own = {name: given[name] for name in chosen(variables) if name in given}
    sets = _words(own)
    taken = {name: sort for name, sort in given.items() if name in sets} | own
    # The bound bears on a claim that does not name it. But it may rest on a variable that is left out.
    has_bound = _reached({BOUND}, let)[0].isdisjoint(given.keys() - taken.keys())
    kept = _reached(_words([formulas, [BOUND] * has_bound]), let)[1]
    return {"given": taken, "let": {declaration: let[declaration] for declaration in reversed(kept)}}


def _reached(names: set[str], let: Mapping[str, str]) -> tuple[set[str], list[str]]:
    """The names that these lead to through `let`, and its entries on the way, the last first."""
    mentioned, kept = set(names), []
    for declaration, text in reversed([*let.items()]):
        name, *parameters = re.findall(r"\w+", declaration) or [""]
        if name in mentioned:
            mentioned |= _words(text).difference(parameters)
            kept.append(declaration)
    return mentioned, kept


def _words(value: object) -> set[str]:
    """The names in some text, or in the lists and tables that hold it."""
    if isinstance(value, str):
        return set(re.findall(r"\w+", value))
    value = {**vars(value), "name": ""} if isinstance(value, Step) else value
    entries = value.values() if isinstance(value, Mapping) else value
    return set().union(*map(_words, entries)) if isinstance(entries, Iterable) else set()
