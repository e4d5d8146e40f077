"""Kernel terms in the notation of claims, for the goal that a failed proof leaves."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from fqi_verify.discounted import A, S
from fqi_verify.kernel import (
    ADD,
    MUL,
    REAL,
    App,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Var,
    normal,
    operands,
    substitute,
)
from fqi_verify.language import Claim, expression
from fqi_verify.language.analysis import summed
from fqi_verify.language.symbols import is_symbol
from fqi_verify.prover.matrices import notation
from fqi_verify.prover.theory.writing import matches

MAX_LENGTH = 600

# How tightly each kind of expression binds.
LAMBDA, OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(9)

_LETTERS = {S: "stuvw", A: "abc", REAL: "ijk"}
_RELATIONS = {"le": "<=", "lt": "<", "eq": "=="}
_DENIED = {"le": ">", "lt": ">=", "eq": "!="}

# The words that are not written as their name and arguments: how many arguments each has, and its template.
_TEMPLATES: Mapping[str, tuple[int, str]] = {
    "@Q_star": (3, "{M}Q_star"),
    "@V": (4, "{M}V({3}{reward})"),
    "@V_from": (5, "{M}V({3}, {4})"),
    "@d": (4, "{M}d({3})"),
    "@peak": (3, "peak({2})"),
    "backup": (4, "{M}T({3}{reward})"),
    "policy_backup": (5, "{M}T({4}, {3}{reward})"),
    "lookahead": (4, "({2} + {0} * ({1} @ {3}))"),
    "next_value": (2, "({0} @ {1})"),
    "step": (2, "{M}step({1})"),
    "expect": (2, "E({0}, {1})"),
    "variance": (2, "Var({0}, {1})"),
    "larger": (2, "max({0}, {1})"),
    "smaller": (2, "min({0}, {1})"),
    "largest": (1, "max({0})"),
    "smallest": (1, "min({0})"),
    "euclidean_norm": (1, "norm({0})"),
    "weighted_norm": (2, "norm({0}, {1})"),
    "matrix_power": (3, "matrix_power({1}, {2})"),
    "nat": (1, "is_natural({0})"),
    "is_member": (2, "({1} in {0})"),
    "is_complete": (4, "is_complete({3})"),
    "transitions": (3, "transitions({2})"),
    "target": (3, "target({2})"),
    "loss": (5, "loss({2}, {3}, {4})"),
    "excess": (6, "excess({4}, {5})"),
    "is_fit": (6, "is_fit({4}, {2}, {3}, {5})"),
    "fit": (5, "fit({2}, {3}, {4})"),
}
_STEP_WORDS = ("Q({pi}, {h})", "Q_star[{h}]", "d({pi}, {h})")


class Text(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def _name(t: Term) -> str:
    return str(getattr(t.head if isinstance(t, App) else t, "name", ""))


def _arguments(t: Term) -> tuple[Term, ...]:
    return t.args if isinstance(t, App) else ()


@cache
def _step_words() -> list[tuple[str, App]]:
    claim = Claim(given={"pi": "Seq[Policy]", "h": "Nat"}, mdp="episodic", show="True")
    terms = {text: expression(claim, text.format(pi="pi", h="h")) for text in _STEP_WORDS}
    return [(text, t) for text, t in terms.items() if isinstance(t, App)]


class _Writer:
    def __init__(self, taken: set[str], *, in_matrices: bool = False) -> None:
        self.taken, self.in_matrices = taken, in_matrices
        self.point: tuple[Term, ...] = ()  # the indices that a pointwise expression leaves out
        self.mentioned: list[Var] = []
        self.samples: dict[Term, str] = {}  # the size of each sample that is bound

    def variable(self, sort: Sort) -> Var:
        letters = _LETTERS.get(sort, "D" if sort.parts else "xyz")
        names = (f"{letter}{n or ''}" for n in count() for letter in letters)
        name = next(name for name in names if name not in self.taken)
        self.taken.add(name)
        return Var(name, sort)

    def bound(self, f: Term, write: Callable[[Var, Term], Text]) -> Text:
        x = self.variable(f.sort.parts[0])
        text = write(x, f(x))
        self.taken.remove(x.name)
        return text

    def argument(self, t: Term) -> str:
        outer, self.point = self.point, ()
        text = self.write(t).text
        self.point = outer
        return text

    def write(self, t: Term) -> Text:
        if self.in_matrices and (text := self._of_matrices(t)):
            return text
        match t:
            case Num(value):
                return Text(str(value), SUM if value < 0 else ATOM if value.denominator == 1 else PRODUCT)
            case Lam():
                return self._function(t)
            case App(Primitive(), _) if not t.sort.parts and (text := self._primitive(t)) is not None:
                return text
            case App():
                return self._special(t) or self._word(t)
            case Var():
                self.mentioned.append(t)
        return Text({"true": "True", "false": "False"}.get(_name(t), _name(t).removesuffix(".values")))

    def _of_matrices(self, t: Term) -> Text | None:
        def part(x: Term, binding: int) -> str:
            outer, self.point = self.point, ()
            text = self.write(x).within(binding)
            self.point = outer
            return text

        if (word := notation.folded(t)) is not None:
            return self.write(word)
        if _name(t) == "eye":
            over = (t.head if isinstance(t, App) else t).sort.axes[0]
            return self._indexed(f"eye({over})", _arguments(t))
        if column := notation.as_column(t):
            return self._indexed(f"{part(column[0], ATOM)}.T", column[1:])
        match notation.as_operation(t, self.point):
            case "{} @ {}", (left, right):
                first = part(left, SUM if notation.is_product(left) else POWER)
                return Text(f"{first} @ {part(right, POWER)}", SUM)
            case template, parts:
                return Text(template.format(*(part(x, ATOM if len(parts) == 1 else LAMBDA) for x in parts)))
        return None

    def _function(self, f: Term) -> Text:
        outer = self.point
        self.point = at = tuple(self.variable(sort) for sort in f.sort.axes)
        before = len(self.mentioned)
        text = self.write(f(*at))
        if not set(at).isdisjoint(self.mentioned[before:]):
            self.point = ()
            text = Text(f"lambda {', '.join(x.name for x in at)}: {self.write(f(*at)).text}", LAMBDA)
        self.point = outer
        self.taken -= {x.name for x in at}
        return text

    def _generator(self, name: str, f: Term, length: Term | None = None) -> Text:
        sort = f.sort.parts[0]
        over = str(sort).lstrip("#") if length is None else f"range({self.argument(length)})"
        return self.bound(f, lambda x, body: Text(f"{name}({self.argument(body)} for {x.name} in {over})"))

    def _primitive(self, t: App) -> Text | None:
        name, arguments = _name(t), t.args
        match name, arguments:
            case "add", _:
                first, *others = (self.write(part).within(SUM) for part in operands(ADD, t))
                return Text(first + "".join(f" - {p[1:]}" if p[0] == "-" else f" + {p}" for p in others), SUM)
            case "mul" | "inverse", _:
                return self._product(operands(MUL, t))
            case "power", (a, b):
                return Text(f"{self.write(a).within(ATOM)}**{self.write(b).within(ATOM)}", POWER)
            case "not", (App(Primitive("le" | "lt" | "eq" as relation), (a, b)),):
                return self._infix(a, _DENIED[relation], b, COMPARISON)
            case "le" | "lt" | "eq", (a, b):
                return self._infix(a, _RELATIONS[name], b, COMPARISON)
            case "and" | "or", (a, b):
                return self._infix(a, name, b, AND if name == "and" else OR)
            case "not", (a,):
                return Text(f"not {self.write(a).within(NOT)}", NOT)
            case "ite", (p, a, b):
                yes, condition, no = (self.write(part).within(OR) for part in (a, p, b))
                return Text(f"{yes} if {condition} else {no}", LAMBDA)
            case "sum", (Lam(over, Num(one)),) if one == 1:
                return Text(f"len({over.name.lstrip('#')})")
            case "sum" | "max" | "argmax" | "forall", (f,):
                return self._generator("all" if name == "forall" else name, f)
            case "range_sum", (n, f):
                return self._generator("sum", f, n)
            case "abs" | "sqrt" | "exp" | "log" | "implies", _:
                return Text(f"{name}({', '.join(self.write(part).text for part in arguments)})")
        return None

    def _infix(self, a: Term, operator: str, b: Term, binding: int) -> Text:
        inner = binding + (binding == COMPARISON)
        return Text(f"{self.write(a).within(inner)} {operator} {self.write(b).within(inner)}", binding)

    def _product(self, factors: Sequence[Term]) -> Text:
        numbers = [factor for factor in factors if isinstance(factor, Num)]
        sign = "-" if sum(number.value < 0 for number in numbers) % 2 else ""
        sizes = [Num(abs(f.value)) if isinstance(f, Num) else f for f in factors]
        above = [self.write(f).within(PRODUCT) for f in sizes if _name(f) != "inverse" and f is not Num(1)]
        below = [self.write(*_arguments(f)).within(POWER) for f in sizes if _name(f) == "inverse"]
        return Text(sign + " / ".join([" * ".join(above) or "1", *below]), SUM if sign else PRODUCT)

    def _special(self, t: App) -> Text | None:
        """The words of the language that translate to more than one definition."""
        match _name(t), t.args:
            case "limit" | "converges" | "eventually" as name, (x,):
                terms = summed(x) if name == "limit" else None
                fold = "sum" if terms is not None else "lim" if name == "limit" else name
                return self.bound(
                    x if terms is None else terms,
                    lambda n, body: Text(f"{fold}({self.argument(body)} for {n.name} in Nat)"),
                )
            case "slope" | "differentiable" as name, (_, f):
                after = " exists" * (name == "differentiable")
                return self.bound(
                    f, lambda t, y: Text(f"grad({self.argument(y)}, {t.name}){after} at {t.name} = 0", 0)
                )
            case "all_below", (n, p):
                return self._generator("all", p, n)
            case "max_a", (q, *at) if _name(q) == "@Q_star":
                return self._indexed(self.argument(q).replace("Q_star", "V_star"), at)
            case "lookahead", (gamma, P, r, App(Var("@V"), (_, _, _, pi) as of), *at) if of[:3] == (
                gamma,
                P,
                r,
            ):
                return self._indexed(self.argument(t.args[3]).replace("V(", "Q(", 1), at)
            case "expect", (Var("d0"), v) if _name(v) in ("@V", "@V_from"):
                return Text(self.argument(v).replace("V(", "J(", 1))
            case "expect", (Var("d0"), App(_, (q,)) as v) if (_name(v), _name(q)) == ("max_a", "@Q_star"):
                return Text(self.argument(q).replace("Q_star", "J_star"))
            case "expect", (D, g) if D in self.samples:
                return Text(f"mean({self.argument(g)}, {self.samples[D]})")
            case "expect" | "variance" as name, (law, g) if _name(law).endswith(".probs"):
                return self._chance(g) or Text(f"{'E' if name == 'expect' else 'Var'}({self.argument(g)})")
            case "over_samples", (_, _, n, statistic):
                return self.bound(statistic, lambda D, body: self._sampled(D, n, body))
            case "worst_ratio", (_, mu) if any(x.name == "@peak" for x in t.free) and mu.sort.axes == (S, A):
                return Text(f"concentrability({self.argument(mu)})")
            case "@recurse", (_, App(_, (_, pis)) as rule, h, *at) if _name(rule) == "advance":
                pi = pis.body if isinstance(pis, Lam) and not pis.body.loose else pis
                return self._indexed(f"d({self.argument(pi)}, {self.argument(h)})", at)
            case "@recurse", (_, _, _, *_):
                return self._step_word(t)
            case "repeated", (x, *at):
                return self.write(x(*at[1:]))
        return None

    def _step_word(self, t: App) -> Text | None:
        """A word of the prelude that is one element of a recursion."""
        for text, word in _step_words():
            values: dict[Var, Term] = {}
            unknown = [x for x in word.free if not is_symbol(x)]
            if matches(word.head(*word.args[:2]), t.head(*t.args[:2]), unknown, values):
                named = {x.name: self.argument(value) for x, value in values.items()}
                owner = named["P"].removesuffix("P")
                if named.get("r", f"{owner}r") == f"{owner}r" and owner[-1:] in ("", "."):
                    step = t.args[2] if word.args[2] is Var("h") else normal(values[Var("H")] - t.args[2])
                    return self._indexed(owner + text.format(**named, h=self.argument(step)), t.args[3:])
        return None

    def _chance(self, g: Term) -> Text | None:
        match g:
            case Lam(domain, App(Primitive("ite"), (event, Num(), Num()))):
                return Text(f"Pr({self.argument(Lam(domain, event))})")
        return None

    def _sampled(self, D: Var, n: Term, body: Term) -> Text:
        self.samples[D] = self.argument(n)
        is_event = _name(body) == "ite"
        text = f"Pr({self.argument(_arguments(body)[0])})" if is_event else f"E({self.argument(body)})"
        del self.samples[D]
        return Text(text)

    def _word(self, t: App) -> Text:
        name = _name(t)
        if isinstance(t.head, Var) and name[0] != "@":
            return self._indexed(name.removesuffix(".values"), t.args)
        arity = len(t.args)
        while arity > 1 and t.args[arity - 1].sort.is_finite:
            arity -= 1
        plain = f"{name.lstrip('@')}({', '.join(f'{{{n}}}' for n in range(arity))})"
        wanted, template = _TEMPLATES.get(name, (arity, plain))
        if wanted > len(t.args):
            wanted, template = arity, plain
        written = [self.argument(argument) for argument in t.args[:wanted]]
        owner = next((text[:-1] for text in written[:2] if text.endswith(".P")), "")
        reward = f", reward={written[2]}" if wanted > 2 and written[2] != f"{owner}r" else ""
        return self._indexed(template.format(*written, M=owner, reward=reward), t.args[wanted:])

    def _indexed(self, text: str, at: Sequence[Term]) -> Text:
        at = list(at)
        for point in (self.point, self.point[:1]):
            if point and tuple(at[-len(point) :]) == point:
                del at[-len(point) :]
                break
        while at and not at[0].sort.is_finite:
            text += f"[{self.argument(at.pop(0))}]"
        return Text(f"{text}[{', '.join(map(self.argument, at))}]" if at else text)


def written(t: Term) -> str:
    """A term as a claim would have it. Variables that a proof has introduced get short names."""
    own = sorted((x for x in t.free if x.name[0] in "~?§"), key=lambda x: x.name)
    writer = _Writer({x.name for x in t.free}, in_matrices=notation.is_written_in_matrices(t))
    text = writer.write(substitute(t, {x: writer.variable(x.sort) for x in own})).text
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]} ..."
