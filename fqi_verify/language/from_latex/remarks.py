"""Words beside a formula. A reason for it can be dropped, but a condition on it cannot."""

import re

from fqi_verify.language.from_latex import symbols
from fqi_verify.language.from_latex.tokens import tokenised

_REASON = re.compile(r"\W*(?:text\w*\W*)?(by|since|because|from|using)\b(?! some)", re.IGNORECASE)
_CONDITION = re.compile(
    r"(?<!\\)\b(if|for|when|whenever|unless|where|with|provided|assum\w+|given|a\.? ?s|a\.e|w\.(h\.)?p|whp"
    r"|almost|up to|in (expectation|probability|distribution|law|the limit)|(?<!depends )on|under|eventually"
    r"|subject|otherwise|else|or|not|asymptotically|approx\w*|roughly|infinitely|except|only|once|until"
    r"|i\.o|at|from some|times|false|wrong|fails)\b",
    re.IGNORECASE,
)
# Over a relation, these make another relation of it.
_MARKS = re.compile(r"[?!]|^(\\\w+ ?\{?)?[dDpP]\}?$|^L\^|^\+$|\\(times|cdot|sim|to|rightarrow)\b")


def is_reason(latex: str) -> bool:
    """Whether its first word says so."""
    return bool(_REASON.match(latex))


def is_condition(latex: str) -> bool:
    """A comparison, as in (n > 0), is one unless a word such as "since" leads it."""
    signs = {symbols.SAME.get(token.text, token.text) for token in tokenised(latex)}
    return bool(_CONDITION.search(latex) or (signs & symbols.COMPARISONS and not is_reason(latex)))


def changes_relation(remark: str) -> bool:
    return bool(_MARKS.search(remark)) or is_condition(remark)


def is_conditional_tag(tag: str) -> bool:
    """A tag is a name, such as "Bound for sums", unless it starts as a condition does."""
    return bool(_CONDITION.match(tag))
