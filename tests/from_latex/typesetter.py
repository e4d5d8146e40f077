"""Random terms, each as plain text and as someone might typeset it. It shares nothing with the reader.

A careless style leaves out brackets where real notes do, so that one text may stand for two terms. The reader
must then refuse it, or else it will be wrong about one of them.
"""

from dataclasses import dataclass

GIVEN = {
    **dict.fromkeys(["x", "y", "c", "eps", "x_hat"], "Real"),
    **dict.fromkeys(["u", "v"], "VFunction"),
    **dict.fromkeys(["pi", "pi_prime"], "Policy"),
    "q": "QFunction",
    "rho": "StateDist",
    "s": "State",
    "a": "Action",
    "n": "Nat",
    "z": "Seq[Real]",
    "D": "Set",
    "w": "Vec[D]",
    "theta": "Vec[D]",
    "G": "Mat[D, D]",
}
MACROS = r"\newcommand{\norm}[1]{\left\|#1\right\|} \def\EE{\mathbb{E}} \newcommand\abs[1]{|#1|}"

SUM, OPEN, PRODUCT, POWER, ATOM = range(5)  # OPEN is a product that ends in a sum sign or the like
BRACKETS = [("(", ")"), (r"\left(", r"\right)"), (r"\bigl(", r"\bigr)"), ("[", "]"), (r"\Big\{", r"\Big\}")]
NAMES = {
    "S": {"s": "s", "s_prime": "s'", "t": "t"},
    "A": {"a": "a", "a_prime": r"a^\prime ", "b": "b"},
    "N": {"i": "i", "j": "j"},
}


@dataclass
class Term:
    plain: str
    latex: str
    level: int = ATOM
    free: frozenset = frozenset()
    last: frozenset | None = None  # the variables of its last term, if it is a sum


class Typesetter:
    def __init__(self, random, is_careless):
        self.random, self.is_careless = random, is_careless
        self.scope = {"S": ["s"], "A": ["a"], "N": ["n"]}

    def one(self, *options):
        return self.random.choice(options)

    def slips(self):
        return self.is_careless and self.random.random() < 0.7

    def at(self, term, level):
        return term.latex if term.level >= level else self.wrapped(term.latex)

    def wrapped(self, latex):
        return latex.join(self.one(*BRACKETS))

    def made(self, plain, latex, level, *parts, last=None):
        free = frozenset().union(*(part.free for part in parts))
        return Term(plain.format(*(f"({part.plain})" for part in parts)), latex, level, free, last)

    def element(self, kind):
        name = self.one(*self.scope[kind], self.scope[kind][-1])
        return Term(name, NAMES[kind].get(name, name), free=frozenset([name]))

    def policy(self):
        return self.one(Term("pi", r"\pi "), Term("pi", "π"), Term("pi_prime", r"\pi'"))

    def number(self, depth):
        ways = [self.add, self.add, self.times, self.times, self.divide, self.power, self.function]
        ways += [self.fold, self.fold, self.mean, self.measure, self.negate]
        ways += [self.times, self.divide, self.function] * 2 * self.is_careless
        return self.one(*ways)(depth - 1) if depth > 0 else self.leaf()

    def leaf(self):
        s, t, a, i, pi = *map(self.element, "SSAN"), self.policy()
        bar, f = self.one("|", r"\mid ", r"\,|\,", r"\vert "), self.value(0)
        plain, latex = self.one(
            *[(x, x) for x in ("x", "y", "c", "2", "3", "0.5")],
            ("eps", self.one(r"\epsilon ", r"\varepsilon ", "ε")),
            ("x_hat", self.one(r"\hat{x}", r"\widehat x")),
            ("gamma", r"\gamma "),
            ("len(S)", self.one(r"|\mathcal{S}|", r"\lvert \mathcal S\rvert ", "|S|")),
        )
        return self.one(
            Term(plain, latex),
            Term(plain, latex),
            self.made("{}[{}]", f"{f.latex}({s.latex})", ATOM, f, s),
            self.made("q[{}, {}]", f"q({s.latex},{a.latex})", ATOM, s, a),
            self.made("Q({})[{}, {}]", f"Q^{{{pi.latex}}}({s.latex}, {a.latex})", ATOM, pi, s, a),
            self.made("{}[{}, {}]", f"{pi.latex}({a.latex}{bar}{s.latex})", ATOM, pi, s, a),
            self.made("P[{}, {}, {}]", f"P({t.latex}{bar}{s.latex},{a.latex})", ATOM, s, a, t),
            self.made("z[{}]", f"z_{i.latex}", ATOM, i),
            self.made("z[{} + 1]", f"z_{{{i.latex}+1}}", ATOM, i),
        )

    def value(self, depth):
        pi = self.policy()
        if depth <= 0:
            return self.one(
                Term("u", "u"),
                Term("v", "v"),
                Term("V_star", self.one("V^*", r"v_\ast ", r"V^{\star}"), POWER),
                self.made("V({})", f"{self.one('V^', 'v_')}{{{pi.latex}}}", POWER, pi),
            )
        f, g, k = self.value(depth - 1), self.value(depth - 1), self.number(depth - 1)
        T = self.one("T ", r"\mathcal{T}")
        return self.one(
            self.made("{} - {}", f"{f.latex} - {self.at(g, PRODUCT)}", SUM, f, g),
            self.made("{} * {}", f"{self.at(k, POWER)} {self.at(f, POWER)}", PRODUCT, k, f),
            self.made("T({})", f"{T} {self.at(f, POWER)}", PRODUCT, f),
            self.made("T({}, {})", f"{T}^{{{pi.latex}}} {self.at(f, POWER)}", PRODUCT, f, pi),
            self.made("chain({}) @ {}", f"P^{{{pi.latex}}} {self.at(f, POWER)}", PRODUCT, pi, f),
        )

    def vector(self, depth):
        if depth <= 0:
            return self.one(Term("w", "w"), Term("theta", r"\theta "))
        x, y = self.vector(depth - 1), self.vector(depth - 1)
        plain, latex = self.one(("G", "G"), ("inv(G)", "G^{-1}"), ("G.T", r"G^\top "), ("G @ G", "G^2"))
        return self.one(
            self.made("{} - {}", f"{x.latex} - {self.at(y, PRODUCT)}", SUM, x, y),
            self.made(plain + " @ {}", f"{latex} {self.at(x, PRODUCT)}", PRODUCT, x),
        )

    def measure(self, depth):
        f, s, x, y = (
            self.value(depth),
            self.element("S"),
            self.vector(min(depth, 1)),
            self.vector(min(depth, 2)),
        )
        norm = self.one(r"\|%s\|", r"\norm{%s}", r"\lVert %s\rVert ", "||%s||") % f.latex
        return self.one(
            self.made("sup_norm({})", norm + r"_\infty ", ATOM, f),
            self.made("l1({})", norm + "_1 ", ATOM, f),
            self.made("norm({}, rho)", norm + r"_{2,\rho}", ATOM, f),
            self.made("E(rho, {})", rf"\langle \rho, {f.latex}\rangle ", ATOM, f),
            self.made("{}[{}]", f"{self.at(f, POWER)}({s.latex})", ATOM, f, s),
            self.made("{} @ {}", rf"{self.at(x, ATOM)}^\top {self.at(y, PRODUCT)}", PRODUCT, x, y),
        )

    def negate(self, depth):
        x = self.number(depth)
        return self.made("-{}", f"-{self.at(x, OPEN)}", SUM, x)

    def add(self, depth):
        x, y, sign = self.number(depth), self.number(depth), self.one("+", "-")
        return self.made(f"{{}} {sign} {{}}", f"{x.latex} {sign} {self.at(y, OPEN)}", SUM, x, y, last=y.free)

    def times(self, depth):
        x, y = self.number(depth), self.number(depth)
        y = self.one(Term("c", "c"), Term("y", "y")) if self.slips() else y
        # Even the careless do not let a sign seem to bind a variable that it does not.
        is_loose = self.slips() and not y.free and y.level > OPEN
        between = self.one(" ", " ", r"\, ", r" \cdot ", r" \times ")
        level = OPEN if y.level == OPEN or (is_loose and x.level == OPEN) else PRODUCT
        latex = self.at(x, OPEN if is_loose else PRODUCT) + between + self.at(y, OPEN)
        return self.made("{} * {}", latex, level, x, y)

    def divide(self, depth):
        x, y = self.number(depth), self.number(depth)
        if not self.slips() and self.random.random() < 0.6:
            latex = self.one(r"\frac{%s}{%s}", r"\dfrac{%s}{%s}", r"{%s \over %s}") % (x.latex, y.latex)
            return self.made("{} / {}", latex, POWER, x, y)
        below = self.at(y, PRODUCT if self.slips() else POWER)
        return self.made(
            "{} / {}", f"{self.at(x, PRODUCT)} / {below}", PRODUCT if self.slips() else SUM, x, y
        )

    def power(self, depth):
        x, k = self.number(depth), self.one(Term("2", "2"), Term("3", "3"), self.element("N"))
        return self.made("{} ** {}", f"{self.at(x, ATOM)}^{{{k.latex}}}", POWER, x, k)

    def function(self, depth):
        x, y = self.number(depth), self.number(0)
        bars = self.one("|%s|", r"\left|%s\right|", r"\lvert %s\rvert ", r"\abs{%s}") % x.latex
        bare = self.at(x, OPEN if self.slips() else POWER)
        return self.one(
            self.made("abs({})", bars, ATOM, x),
            self.made("sqrt({})", rf"\sqrt{{{x.latex}}}", POWER, x),
            self.made("exp({})", f"e^{{{x.latex}}}", POWER, x),
            self.made("log({})", rf"\log{self.wrapped(x.latex)}", ATOM if self.slips() else POWER, x),
            self.made("log({})", rf"\ln {bare}", OPEN, x)
            if bare == x.latex
            and bare.lstrip()[0] not in "(["
            and not bare.startswith((r"\left(", r"\big", r"\Big"))
            else self.made("min({}, {})", rf"\min({x.latex}, {y.latex})", POWER, x, y),
            self.made("max({}, {})", rf"\max\{{{x.latex}, {y.latex}\}}", POWER, x, y),
        )

    def under(self, kind, depth, is_loose=True):
        """A variable, a term that has it, and that term as it stands after the sign."""
        name = self.one(*NAMES[kind])
        is_new = name not in self.scope[kind]
        self.scope[kind].append(name)
        body = next(term for term in iter(lambda: self.number(depth), None) if name in term.free)
        self.scope[kind].pop()
        is_bare = is_loose and is_new and name in (body.last or ()) and self.slips()
        latex = body.latex if is_bare else self.at(body, OPEN)
        return name, Term(body.plain, latex, SUM if is_bare else OPEN, body.free - {name})

    def fold(self, depth):
        kind, word = self.one(*"SSAN"), self.one("sum", "sum", "max", "min", "prod")
        name, body = self.under(kind, depth)
        x = NAMES[kind][name]
        over, script = kind, self.one(f"_{{{x}}}", rf"_{{{x} \in \mathcal{{{kind}}}}}")
        if kind == "N":
            over, script = self.one(
                ("range(1, n + 1)", f"_{{{x}=1}}^n "),
                ("range(n)", f"^{{n-1}}_{{{x}=0}}"),
                ("range(1, n + 1)", rf"_{{1 \le {x} \leq n}}"),
            )
        sign = "\\" + word + self.one("", r"\limits", r"\nolimits")
        if body.level == SUM:  # Nothing may follow a sum that has no brackets.
            return self.made(
                f"{word}({{}} for {name} in {over})", f"({sign}{script} {body.latex})", ATOM, body
            )
        return self.made(f"{word}({{}} for {name} in {over})", f"{sign}{script} {body.latex}", OPEN, body)

    def mean(self, depth):
        s, a, pi = self.element("S"), self.element("A"), self.policy()
        kind, law = self.one(
            ("S", Term("rho", r"\rho ")),
            ("S", self.made("P[{}, {}]", rf"P(\cdot|{s.latex},{a.latex})", ATOM, s, a)),
            ("A", self.made("{}[{}]", rf"{pi.latex}(\cdot \mid {s.latex})", ATOM, pi, s)),
        )
        name, body = self.under(kind, depth, is_loose=False)
        sign = self.one(r"\mathbb{E}", r"\EE", r"\mathop{\mathbb E}", r"\mathrm{E}")
        sign += rf"_{{{NAMES[kind][name]} \sim {law.latex}}}"
        plain = f"E({{}}, {{{{{name}: {{}} for {name} in {kind}}}}})"
        if self.random.random() < 0.6:
            return self.made(plain, rf"{sign}\left[{body.latex}\right]", POWER, law, body)
        return self.made(plain, f"{sign} {body.latex}", OPEN, law, body)
