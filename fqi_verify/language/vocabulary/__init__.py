"""The built-in names. Each is an entry of the prelude or a decorated function, with its meaning and LaTeX."""

from collections.abc import Mapping
from functools import cache

from fqi_verify.language.denoting.words import WORDS, Word
from fqi_verify.language.models import DEFAULT
from fqi_verify.language.vocabulary import (  # noqa: F401
    analysis,
    elementary,
    linear,
    prelude,
    private,
    probability,
    sequences,
)


@cache
def vocabulary(model: str, *, in_prelude: bool = False) -> Mapping[str, Word]:
    """The words of one kind of model. Those that start with _ are the prelude's own."""
    words = [*private.raw_words(), *WORDS] if in_prelude else [w for w in WORDS if not w.name.startswith("_")]
    return {w.name: w for w in words if w.model in ("", model)}


VOCABULARY = vocabulary(DEFAULT)

__all__ = ["VOCABULARY", "WORDS", "vocabulary"]
