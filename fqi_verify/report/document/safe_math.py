"""A user's formula, if it is nothing but mathematics that every format can typeset.

Only listed commands pass. So a formula cannot read a file in TeX, style or link in HTML, or end its own span.
"""

import re

from fqi_verify.language.latex import GREEK
from fqi_verify.report.document import blocks as b
from fqi_verify.texts.formulas import rows

MAX_LENGTH, MAX_NESTING = 3000, 20

_SYMBOLS = """
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho
    varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon
    Phi Psi Omega ell infty partial nabla emptyset varnothing forall exists neg top bot prime dagger star
    ast lnot iint Longleftarrow nearrow searrow bmod ker sinh cosh bigoplus bigotimes nleq ngeq triangle
    le leq ge geq ne neq leqslant geqslant lesssim gtrsim ll gg approx sim simeq cong equiv propto doteq asymp
    triangleq prec preceq succ succeq in notin ni subset subseteq supset supseteq subsetneq perp mid parallel
    to mapsto gets leftarrow rightarrow Rightarrow Leftarrow Leftrightarrow leftrightarrow longrightarrow
    Longrightarrow Longleftrightarrow implies iff uparrow downarrow cdot times pm mp div circ bullet otimes
    oplus odot cup cap setminus wedge vee land lor ldots cdots dots vdots ddots colon square blacksquare
    sum prod int bigcup bigcap max min sup inf lim limsup liminf log ln exp sin cos tan tanh det dim Pr
    langle rangle lceil rceil lfloor rfloor lvert rvert lVert rVert vert Vert quad qquad left right not
"""
COMMANDS = {  # each with the number of its arguments
    **dict.fromkeys(_SYMBOLS.split(), 0),
    **dict.fromkeys([*",;!{}|", "begin", "end"], 0),
    **dict.fromkeys(
        ["mathcal", "mathbb", "mathbf", "mathrm", "mathsf", "mathit", "mathfrak", "boldsymbol"], 1
    ),
    **dict.fromkeys(
        ["hat", "widehat", "bar", "overline", "underline", "tilde", "widetilde", "vec", "dot"], 1
    ),
    **dict.fromkeys(
        [
            "check",
            "sqrt",
            "text",
            "operatorname",
            "substack",
            "underbrace",
            "overbrace",
            "ddot",
            "xrightarrow",
        ],
        1,
    ),
    **dict.fromkeys(["frac", "binom", "overset", "underset"], 2),
}
_RESPELT = {
    **{word: rf"\operatorname{{{word}}}" for word in ("arg", "argmax", "argmin")},
    **dict.fromkeys(" :>", r"\;"),
    **dict.fromkeys(["dfrac", "tfrac"], r"\frac"),
    **dict.fromkeys(
        ["textrm", "textit", "textbf", "textsf", "texttt", "textup", "textsc", "mbox", "hbox"], r"\text"
    ),
    **dict.fromkeys(["mathbbm", "mathds"], r"\mathbb"),
    **dict.fromkeys(["coloneqq", "coloneq", "defeq"], ":="),
    **dict.fromkeys(["displaystyle", "textstyle", "limits", "nolimits", "middle", "mathop", "mathrel"], ""),
    **dict.fromkeys(
        ["mathbin", "mathord", "ensuremath", "xspace", "mathclap", "allowbreak", "rm", "bf", "boxed"], ""
    ),
    **dict.fromkeys([size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")], ""),
    "bm": r"\boldsymbol",
    "mathscr": r"\mathcal",
    "stackrel": r"\overset",
    "intercal": r"\top",
    "lt": "<",
    "gt": ">",
    "lbrace": r"\{",
    "rbrace": r"\}",
    "dotsc": r"\dots",
}
_SIGNS = r"""
    ∞\infty ≤\le ≥\ge ≠\ne ∈\in ∉\notin →\to ↦\mapsto ×\times ·\cdot ∇\nabla ∂\partial −- ′' ∀\forall ∃\exists
    ≽\succeq ≼\preceq ≻\succ ≺\prec ℓ\ell ⊂\subset ⊆\subseteq ‖\| ∑\sum ≈\approx ∼\sim ⊤\top …\dots
"""
_UNICODE = GREEK | {entry[0]: entry[1:] for entry in _SIGNS.split()}
_TABLES = ("cases", "matrix", "pmatrix", "bmatrix", "vmatrix")
_FENCES = {
    *"()[]|./",
    *(f"\\{x}" for x in COMMANDS if re.fullmatch(r"[{}|]|[lr]?(?:angle|ceil|floor|[vV]ert)", x)),
}
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\text\{[^{}]*\}|\\[a-zA-Z]+|\\?\S|\\\s")
_REFERENCE = re.compile(r"\s*\\(?:eq)?ref\{([^{}]*)\}\s*")


class _Unsafe(ValueError):
    pass


def safe_lines(latex: str) -> list[b.Math | str] | None:
    """Each line of the formula. One that only refers to an equation is text."""
    from fqi_verify.report.document.mathml import mathml

    if reference := _REFERENCE.fullmatch(latex):
        return [f"({reference[1]})"]
    lines: list[b.Math | str] = []
    for row in rows(latex) if len(latex) <= MAX_LENGTH else ["#"]:
        try:
            tokens = _TOKEN.findall(_respelt(row))[::-1]
            if safe := _group(tokens, "", 0):
                if "\\" in mathml(safe):  # latex2mathml leaves a command that it lacks on the page.
                    return None
                lines.append(b.Math(safe, source=row))
        except Exception:  # latex2mathml has no base class for its errors.
            return None
    return lines


def _respelt(latex: str) -> str:
    def command(found: re.Match[str]) -> str:
        return f"{_RESPELT[found[1]]} " if found[1] in _RESPELT else found[0]

    latex = re.sub(r"\\(?:[hv]space\*?|[hv]?phantom|(?:text)?color)\s*\{[^{}]*\}", " ", latex)
    latex = re.sub(r"\\(begin|end)\{(?:array|aligned|smallmatrix)\}(?:\{[lcr| ]*\})?", r"\\\1{matrix}", latex)
    latex = re.sub(r"\\([a-zA-Z]+|.)", command, latex.replace(r"\operatorname*", r"\operatorname"))
    latex = re.sub(r"\\text\s*\{([^{}]*)\}", lambda x: r"\text{" + _in_text(x[1]) + "}", latex)
    return "".join(f"{_UNICODE[x]} " if x in _UNICODE else r"\;" if x == "~" else x for x in latex)


def _in_text(words: str) -> str:
    parts = words.split("$")
    return "".join(f"}}{part}\\text{{" if i % 2 else part for i, part in enumerate(parts))


def _group(tokens: list[str], closer: str, depth: int, *, is_table: bool = False) -> str:
    """Take tokens from the end of the list up to `closer`, and write them with every argument in braces."""
    parts: list[str] = []
    scripts = ""
    while (token := tokens.pop() if tokens or closer else "") != closer:
        if token in ("^", "_", "'"):
            is_prime = scripts.endswith("'") and token != "_"
            if not is_prime and set(scripts) & ({"_"} if token == "_" else {"^", "'"}):
                raise _Unsafe
            parts += ["{}"] * (not parts) + [token + ("" if token == "'" else _argument(tokens, depth))]
            scripts += token
        else:
            is_mark = is_table and (token == "\\\\" or (token == "&" and closer != "}"))
            parts.append(f"{token} " + "{}" * (token != "&") if is_mark else _atom(token, tokens, depth))
            scripts = ""
    return "".join(parts).strip()


def _argument(tokens: list[str], depth: int, *, is_table: bool = False) -> str:
    token = tokens.pop()
    inside = (
        _group(tokens, "}", depth + 1, is_table=is_table) if token == "{" else _atom(token, tokens, depth + 1)
    )
    return f"{{{inside}}}"


def _atom(token: str, tokens: list[str], depth: int) -> str:
    name = token[1:] if token[0] == "\\" else ""
    if depth > MAX_NESTING:
        raise _Unsafe
    if token == "{":
        return f"{{{_group(tokens, '}', depth + 1)}}}"
    if token == r"\left":
        left, inside, right = tokens.pop(), _group(tokens, r"\right", depth + 1), tokens.pop()
        if {left, right} <= _FENCES:
            return rf"\left{left} {inside}\right{right} "
    elif table := next((x for x in _TABLES if token == rf"\begin{{{x}}}"), None):
        closer = rf"\end{{{table}}}"
        inside = _group(tokens, closer, depth + 1, is_table=True).removesuffix(r"\\ {}")
        if max(row.count("&") for row in inside.split("\\\\")) < (2 if table == "cases" else 10):
            return f"{token} {inside} {closer}"
    elif re.fullmatch(r"\\text\{[a-zA-Z0-9 .,:;!?()'/=+-]*\}", token):
        return token if token[6:-1].strip() else r"\;" * bool(token[6:-1])
    elif (
        name in COMMANDS
        and name not in ("begin", "end", "right", "text")
        and not (name in ("sqrt", "xrightarrow") and tokens[-1] == "[")
    ):
        arguments = (_argument(tokens, depth, is_table=name == "substack") for _ in range(COMMANDS[name]))
        return token + ("".join(arguments) or " " * name.isalpha())
    elif re.fullmatch(r"[a-zA-Z0-9+\-*/=<>()\[\]|.,:;!?]", token):
        return token
    raise _Unsafe
