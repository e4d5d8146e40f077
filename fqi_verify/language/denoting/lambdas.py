"""The parameters of a lambda, which run over sets that the lambda does not name."""

import ast
import re
from collections.abc import Mapping

from fqi_verify.kernel import Sort
from fqi_verify.language.prelude import entries
from fqi_verify.language.shapes import SETS
from fqi_verify.language.source import Source, canonical


def parameters(source: Source, node: ast.Lambda) -> list[str]:
    listed = node.args
    names = [parameter.arg for parameter in listed.args]
    others = (listed.posonlyargs, listed.kwonlyargs, listed.defaults, listed.vararg, listed.kwarg)
    if any(others) or len(set(map(canonical, names))) < len(names):
        raise source.error(node, "a lambda takes distinct plain names.")
    return names


def suggested_set(node: ast.Lambda, name: str, sets: Mapping[str, Sort]) -> Sort | None:
    """The set that a parameter is named for, unless it is used as an index, where its sort is checked."""
    for part in ast.walk(node.body):
        if isinstance(part, ast.Subscript):
            indices = part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice]
            if any(isinstance(index, ast.Name) and index.id == name for index in indices):
                return None
    usual = (X for key, X in SETS.items() if re.fullmatch(entries("set")[key]["usual_names"], name))
    return sets.get(name.capitalize()) or next(usual, None)
