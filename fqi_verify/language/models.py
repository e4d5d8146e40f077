"""The kinds of model that a claim can be about. Each is one file of the prelude."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from fqi_verify.language import sorts
from fqi_verify.language.kinds import Record, Variable
from fqi_verify.language.prelude import prelude

DEFAULT = next(name for name, file in prelude().items() if file.get("model", {}).get("is_default"))


def model_names() -> list[str]:
    return [name for name, file in prelude().items() if "model" in file]


@dataclass(frozen=True, eq=False)
class Model:
    """`assume` is a formula about its variables. A Seq that a word is given is read below `length` only."""

    name: str
    about: str
    variables: Mapping[str, Variable]
    extras: Mapping[str, Variable]  # those that a claim has only if it uses them
    is_bounded: bool
    assume: str = ""
    length: str = ""

    @property
    def other(self) -> Record:
        """The sort of a second model, which shares all but these parts with the claim's own."""
        return Record(tuple((name, self.variables[name].sort) for name in sorts.MODEL_PARTS))


@cache
def model(name: str, is_bounded: bool) -> Model:
    table = prelude()[name]["model"]
    variables = {
        key: Variable(key, sorts.of_prelude(text, is_bounded=is_bounded), is_ambient=True)
        for key, text in table["given"].items()
    }
    extras = {
        key: Variable(key, sorts.record(entry["fields"]), is_ambient=True)
        for file in prelude().values()
        if file.get("of_model") == name
        for key, entry in file.get("extra", {}).items()
    }
    return Model(
        name, table["about"], variables, extras, is_bounded, table.get("assume", ""), table.get("length", "")
    )
