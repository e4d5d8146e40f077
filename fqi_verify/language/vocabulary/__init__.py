"""The built-in names. Each is one decorated function, with its meaning and its LaTeX."""

from fqi_verify.language.vocabulary import data, elementary, mdp, probability
from fqi_verify.language.words import VOCABULARY

SECTIONS = (mdp, elementary, probability, data)

__all__ = ["SECTIONS", "VOCABULARY"]
