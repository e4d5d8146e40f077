"""A course's own sentences and sympy expressions, typeset. The text of a claim file never comes here."""

import re

import sympy as sp

from fqi_verify.language.latex import symbols
from fqi_verify.report.document import blocks as b

_SPELLINGS = {
    **dict(
        zip(
            [
                "beta",
                "gamma",
                "delta",
                "eps",
                "eta",
                "kappa",
                "lambda",
                "mu",
                "nu",
                "pi",
                "rho",
                "sigma",
                "xi",
            ],
            "βγδεηκλμνπρσξ",
            strict=True,
        )
    ),
    "<=": "≤",
    ">=": "≥",
    " - ": " − ",
    "...": "…",
    "sqrt": "√",
    "_star": "*",
    "Vmax": "V_max",
    "Rmax": "R_max",
}
_SPELT = re.compile(r"<=|>=| - |\.\.\.|_star\b|(?<![a-zA-Z])[a-zA-Z]+")
_SCRIPT = re.compile(
    r"\^\((?P<sup>[^()]*)\)|\^(?P<sup_>-?\w+)|(?<=[^\W\d])(?<![^\W\d_]{2})(?:_(?P<sub>\w+)|\[(?P<sub_>[^\[\]]*)\])"
)
_TIDYING = [
    (r"(?<![\w)])-(?=\w)", "−"),
    (r"\babs\(([^()]*)\)", r"|\1|"),
    (r"\bsup_norm\(([^()]*)\)", r"‖\1‖∞"),
    (r"\bnorm\(([^()]*)\)", r"‖\1‖"),
    (r"√\((\w)\)", r"√\1"),
    (" / ", "/"),
    (r"(?<![\w^])(\d+) (?=[^\Wa\d](?:\b|_))", r"\1"),  # 2 b is 2b
]


def prose(text: str) -> list[b.Text]:
    """A sentence that was written for a terminal, with Greek letters, subscripts and powers."""
    spelt = _SPELT.sub(lambda word: _SPELLINGS.get(word[0], word[0]), text)
    for pattern, replacement in _TIDYING:
        spelt = re.sub(pattern, replacement, spelt)
    parts: list[b.Text] = []
    end = 0
    for script in _SCRIPT.finditer(spelt):
        group = script.lastgroup or ""
        parts += [spelt[end : script.start()], b.Script(script[group], "sup" if "sup" in group else "sub")]
        end = script.end()
    return [*parts, spelt[end:]]


def expression(math: sp.Basic, display: bool = False) -> b.Math:
    named = {x: x.name for x in math.free_symbols if re.fullmatch(r"\w+", x.name)}
    known = symbols(set(named.values()), ())
    latex = sp.latex(math, fold_frac_powers=True, symbol_names={x: known[name] for x, name in named.items()})
    return b.Math(latex, display, str(math))
