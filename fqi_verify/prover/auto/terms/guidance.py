"""What the library tells the search of its own words and topics, in `library/guidance.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from fqi_verify.kernel import Sort, Term, finite
from fqi_verify.language.models import DEFAULT, model

_SAID = tomllib.loads((Path(__file__).parents[3] / "library" / "guidance.toml").read_text("utf-8"))


class Selection(NamedTuple):
    topics: frozenset[str]
    words: frozenset[str]


def _ambient() -> dict[str, Term]:
    usual = model(DEFAULT, True)
    own: dict[str, Term] = {
        x.name: x for v in (*usual.variables.values(), *usual.extras.values()) for x in v.parts
    }
    return own | {alias: own[name] for alias, name in _SAID["ambient"].items()}


AMBIENT: Mapping[str, Term] = _ambient()
USUAL_SETS: list[tuple[Sort, ...]] = [tuple(map(finite, names)) for names in _SAID["usual_sets"]]
CONSTANTS, AUXILIARY, LIFTING, SEALED, TELLING = (
    frozenset[str](_SAID[key]) for key in ("constants", "auxiliary", "lifting", "sealed", "telling")
)
READ_OFF: list[str] = _SAID["read_off"]
SUMMED: list[str] = _SAID["summed"]
MEMBERSHIP: str = _SAID["membership"]
EQUATIONS: Mapping[str, int] = _SAID["equations"]
ATTAINED: Mapping[str, str] = _SAID["attained"]
BULKY: Mapping[str, str] = {word: subject for subject, words in _SAID["bulky"].items() for word in words}
ABSTRACTED: Mapping[str, list[str]] = _SAID["abstracted"]
STANDING, ROUTINE = (
    Selection(frozenset(_SAID[key]["topics"]), frozenset(_SAID[key]["words"]))
    for key in ("standing", "routine")
)
CHAINED: Mapping[str, list[str]] = _SAID["chained"]
APPLIED: Mapping[str, list[str]] = _SAID["applied"]
SIZES, HEAD_ON = (frozenset[str](_SAID[key]) for key in ("sizes", "head_on"))
TRIANGLES: Mapping[str, str] = _SAID["triangles"]
