"""The built-in names. Each is an entry of the prelude or a decorated function, with its meaning and LaTeX."""

from collections.abc import Mapping
from functools import cache

from fqi_verify.language.models import DEFAULT
from fqi_verify.language.vocabulary import data, elementary, linear, mdp, prelude, probability, sequences  # noqa: F401
from fqi_verify.language.words import WORDS, Word


@cache
def vocabulary(model: str, *, in_prelude: bool = False) -> Mapping[str, Word]:
    """The words of one kind of model. Those that start with _ are the prelude's own."""
    return {w.name: w for w in WORDS if w.model in ("", model) and (in_prelude or not w.name.startswith("_"))}


VOCABULARY = vocabulary(DEFAULT)

__all__ = ["VOCABULARY", "WORDS", "vocabulary"]
