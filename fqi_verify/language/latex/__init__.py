"""Formulas as LaTeX that needs only amsmath and amssymb.

A part that differs from another formula is wrapped in `\\changed{...}`, for the page to define.
"""

from fqi_verify.language.latex.names import GREEK, symbols
from fqi_verify.language.latex.notation import Notation

__all__ = ["GREEK", "Notation", "symbols"]
