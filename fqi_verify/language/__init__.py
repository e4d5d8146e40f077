"""Claims: their vocabulary, their files, and their translation into kernel terms."""

from fqi_verify.language import constants  # noqa: F401 (it enters the prelude's definitions)
from fqi_verify.language.claim import Claim, Origin
from fqi_verify.language.kinds import Variable
from fqi_verify.language.loading.claim_files import load_claims, read_claims
from fqi_verify.language.statement import Formula, Hint, Statement
from fqi_verify.language.translation import expression, translate
from fqi_verify.language.vocabulary import VOCABULARY

__all__ = [
    "VOCABULARY",
    "Claim",
    "Formula",
    "Hint",
    "Origin",
    "Statement",
    "Variable",
    "expression",
    "load_claims",
    "read_claims",
    "translate",
]
