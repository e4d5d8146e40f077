"""What the commands of LaTeX print: those that print alike have one spelling here."""

from fqi_verify.language.latex.names import GREEK

GAP, BREAK, HOLE = r"\quad", "\\\\", "#"


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _table(text: str) -> dict[str, str]:
    """Each line has a spelling, and then the others that mean the same."""
    return {other: line.split()[0] for line in text.strip().splitlines() for other in line.split()[1:]}


SAME = GREEK | _table(r"""
    \le \leq \leqslant \leqq ≤ ⩽ ≦
    \ge \geq \geqslant \geqq ≥ ⩾ ≧
    \ne \neq ≠
    < \lt
    > \gt
    = \doteq \triangleq \coloneqq \eqqcolon \coloneq ≔
    - − – ‐ ‑
    * \ast \star ∗ ⋆
    ' \prime ′ ’
    \cdot · ⋅ ∙ \cdotp \bullet
    \times ×
    / \div ÷
    : \colon
    | \vert
    \| \Vert ‖
    \mid \given ∣
    \{ \lbrace
    \} \rbrace
    [ \lbrack
    ] \rbrack
    \langle ⟨
    \rangle ⟩
    \top \intercal ⊤
    \in ∈
    \notin ∉
    \sim ∼
    \infty ∞
    \sum ∑
    \prod ∏
    \forall ∀
    \exists ∃
    \nabla ∇
    \to \rightarrow \longrightarrow →
    \implies \Rightarrow \Longrightarrow ⇒ ⟹
    \iff \Leftrightarrow \Longleftrightarrow ⇔ ⟺
    \wedge \land ∧
    \vee \lor ∨
    \neg \lnot ¬
    \setminus \backslash
    \emptyset \varnothing
    \dots \ldots \cdots \dotsc \dotsb …
    \frac \dfrac \tfrac \cfrac \nicefrac \sfrac
    \binom \dbinom \tbinom
    \quad \qquad &
    \\ \cr \newline
""")
SILENT = {"~", "\\ ", "\\\n", "\\\t", "\\\r", *"\u00ad\u200b\u200c\u200d\u2060\u2061\ufeff"} | _commands(
    ", ; : ! > / displaystyle textstyle scriptstyle limits nolimits nonumber notag thinspace medspace "
    "thickspace enspace negthinspace allowbreak relax qedhere xspace mathstrut strut hfill small normalsize"
)
SILENT_WITH_ARGUMENT = _commands("label tag hspace vspace mspace phantom vphantom hphantom color")
# The first argument is a remark or a colour, and the second is the formula.
REMARKED = _commands("overset underset stackrel textcolor colorbox")
BRACED = _commands("underbrace overbrace underbracket")
TRANSPARENT = _commands(
    "mathop mathrel mathbin mathord mathopen mathclose mathinner ensuremath boxed smash mathclap mathnormal"
)
TEXT = _commands("text textrm textit textsf texttt textnormal textup textsc textbf mbox hbox emph")
UPRIGHT = _commands("mathrm operatorname mathit mathsf mathtt")
FONTS = _table(r"""
    \mathcal \mathcal \mathscr \cal
    \mathbb \mathbb \mathds \mathbbm \Bbb
    \mathbf \mathbf \boldsymbol \bm \pmb \bf \vec
    \mathfrak \mathfrak
    \mathrm \rm \sf \it
""")
SWITCHES = _commands("cal bf rm sf it")
ACCENTS = _table(r"""
    hat \hat \widehat
    tilde \tilde \widetilde
    bar \bar \overline
    underline \underline
    check \check
    dot \dot
""")
FUNCTIONS = _commands("max min sup inf lim log ln exp det Pr arg argmax argmin cosh sinh tanh")
BRACKETS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    r"\lvert": r"\rvert",
    r"\lVert": r"\rVert",
}
BARS = {"|": r"\lvert", r"\|": r"\lVert"}
RELATIONS = {
    "=": "==",
    r"\ne": "!=",
    "<": "<",
    ">": ">",
    r"\le": "<=",
    r"\ge": ">=",
    r"\in": "in",
    r"\notin": "not in",
    r"\subseteq": "<=",
    r"\supseteq": ">=",
}
SIGNS = ("+", "-")
PRODUCTS = (r"\cdot", r"\times", "*", "/", r"\odot")
SET_OPERATORS = (r"\cup", r"\cap", r"\setminus")
COMPARISONS = {*RELATIONS} | _commands("succeq preceq succ prec approx lesssim gtrsim propto subset equiv")
QUANTIFIERS = (r"\forall", r"\exists")
# What an operand cannot end with.
INFIX = {*COMPARISONS, *SIGNS, *PRODUCTS, *SET_OPERATORS, *",;:", GAP, BREAK} | _commands(
    "mid sim to implies iff wedge vee mapsto"
)
# Words of prose, as the symbols that they stand for.
PROSE = {
    **dict.fromkeys(("for all", "for every", "for each", "for any"), r"\forall"),
    **dict.fromkeys(("for some", "there exists", "there is"), r"\exists"),
    **dict.fromkeys(("such that", "s.t.", "with"), ":"),
    **dict.fromkeys(("iff", "if and only if"), r"\iff"),
    "implies": r"\implies",
}
CONNECTIVES = ("and", "or", "if", "else", "otherwise")
LINED = {"aligned", "align", "alignat", "alignedat", "split", "eqnarray", "equation", "gather", "gathered"}
LINED |= {"multline", "multlined", "flalign", "displaymath", "math"}
KNOWN = {*INFIX, *BRACKETS, *BRACKETS.values()} | _commands("infty top dots partial begin end over choose")
