"""The kinds of model that a claim can be about. Each is one file of the prelude."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fqi_verify.language import sorts
from fqi_verify.language.kinds import Kind, Number, Record, Variable

DEFAULT = "discounted"

_FOLDER = Path(__file__).parents[1] / "library" / "prelude"


@cache
def prelude() -> Mapping[str, Mapping[str, Any]]:
    """The contents of each file, by its stem."""
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(_FOLDER.glob("*.toml"))}


def model_names() -> list[str]:
    return [name for name, file in prelude().items() if "model" in file]


@dataclass(frozen=True, eq=False)
class Model:
    """`assume` is a formula about its variables. A Seq that a word is given is read below `length` only."""

    name: str
    about: str
    variables: Mapping[str, Variable]
    is_bounded: bool
    assume: str = ""
    length: str = ""

    @property
    def other(self) -> Record:
        """The sort `MDP`: a second model, which shares all but these parts with the claim's own."""
        return Record(tuple((name, self.variables[name].sort) for name, _ in sorts.MDP.fields))


@cache
def model(name: str, is_bounded: bool) -> Model:
    entries = dict(prelude()[name]["model"])
    own: dict[str, Kind] = {
        "Discount": Number.FRACTION,
        "Reward": Number.BOUNDED if is_bounded else Number.REAL,
    }
    given = {key: sorts.parse(text, sorts.SETS, key, own) for key, text in entries.pop("given").items()}
    variables = {key: Variable(key, kind, is_ambient=True) for key, kind in given.items()}
    return Model(name, variables=variables, is_bounded=is_bounded, **entries)
