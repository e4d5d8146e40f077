"""Terms in the notation of claims."""

from fqi_verify.kernel import Term
from fqi_verify.language.statement import Statement


def written(t: Term, statement: Statement) -> str:
    return repr(t)
