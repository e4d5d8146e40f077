"""Claims: their vocabulary, their files, and their translation into kernel terms."""

from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.kinds import Variable
from fqi_verify.language.statement import Formula, Hint, Statement

__all__ = ["Claim", "Formula", "Hint", "Origin", "Statement", "Variable"]
