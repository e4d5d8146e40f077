"""The key `variables`, with which a claim takes only some names of its settings' `given`."""

import re
from collections.abc import Container, Iterable, Mapping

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
    sets, mentioned, kept = _words(own), _words(formulas), []
    for declaration, text in reversed([*let.items()]):
        name, *parameters = re.findall(r"\w+", declaration) or [""]
        if name in mentioned:
            mentioned |= _words(text).difference(parameters)
            kept.append(declaration)
    return {
        "given": {name: sort for name, sort in given.items() if name in sets} | own,
        "let": {declaration: let[declaration] for declaration in reversed(kept)},
    }


def _words(value: object) -> set[str]:
    """The names in some text, or in the lists and tables that hold it."""
    if isinstance(value, str):
        return set(re.findall(r"\w+", value))
    value = {**vars(value), "name": ""} if isinstance(value, Step) else value
    entries = value.values() if isinstance(value, Mapping) else value
    return set().union(*map(_words, entries)) if isinstance(entries, Iterable) else set()
