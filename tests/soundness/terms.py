"""Random well-sorted kernel terms, made to provoke capture.

Few names serve for many variables: one name has several sorts, some are the kernel's own stems for fresh
variables, and binders bind the very variables that also occur free.
"""

from fractions import Fraction

from fqi_verify.discounted import A, S
from fqi_verify.kernel import (
    BOOL,
    EXP,
    FALSE,
    INVERSE,
    ITE,
    LOG,
    NAT,
    RANGE_SUM,
    REAL,
    SQRT,
    TRUE,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Var,
    abstract,
    argmax,
    bind,
    eq,
    function,
    unused,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols

NAMES = ["x", "#", "#'"]
NUMBERS = [0, 0, 1, 1, 2, 3, -1, -2, Fraction(1, 2), Fraction(-3, 2)]
FUNCTIONS = [
    Var("f", function(S, REAL)),
    Var("x", function(S, REAL)),
    Var("f", function(A, REAL)),
    Var("h", function(S, A, REAL)),
    Var("h", function(S, S, REAL)),
    Var("u", function(REAL, REAL)),
    Var("p", function(S, BOOL)),
    Var("next", function(S, S)),
]


class Terms:
    """With `rational`, every value is a rational. With `symbols`, recursion and `always` occur too."""

    def __init__(self, rng, *, rational=False, symbols=False, functions=FUNCTIONS):
        self.rng, self.rational, self.symbols, self.functions = rng, rational, symbols, list(functions)

    def variable(self, sort):
        return Var(self.rng.choice(NAMES), sort)

    def finite(self):
        return self.rng.choice([S, S, A])

    def of(self, sort, depth):
        if sort.parts:
            x = self.variable(sort.parts[0])
            self.functions += [x] * 6 if x.sort.parts else []
            body = self.of(sort.parts[1], depth)
            self.functions = [f for f in self.functions if f is not x or f in FUNCTIONS]
            return abstract([x], body)
        heads = [f for f in self.functions if f.sort.result == sort]
        if depth <= 0 or self.rng.random() < 0.1:
            if heads and depth > -2 and self.rng.random() < 0.5:
                head = self.rng.choice(heads)
                return head(*(self.of(X, depth - 1) for X in head.sort.axes))
            if sort == REAL and self.rng.random() < 0.4:
                return Num(self.rng.choice(NUMBERS))
            if sort == BOOL and self.rng.random() < 0.1:
                return self.rng.choice([TRUE, FALSE])
            return self.variable(sort)
        if sort == REAL:
            return self._real(depth - 1)
        if sort == BOOL:
            return self._formula(depth - 1)
        return (
            argmax(self.of(function(sort, REAL), depth - 1)) if self.rng.random() < 0.3 else self.of(sort, 0)
        )

    def real(self, depth):
        return self.of(REAL, depth)

    def formula(self, depth):
        return self.of(BOOL, depth)

    def _real(self, d):
        def x():
            return self.real(d)

        def over(binder):
            return bind(binder, [self.variable(self.finite())], x())

        def table():
            return self.of(function(S, REAL), d)

        choices = [
            *[lambda: x() + x(), lambda: x() - x(), lambda: x() * x(), lambda: over("sum")] * 3,
            lambda: over("max"),
            lambda: abs(x()),
            lambda: INVERSE(x()),
            lambda: x() / x(),
            lambda: x() ** self.rng.choice([0, 1, 2, 2, 3, -1]),
            lambda: ITE(self.formula(d), x(), x()),
            lambda: RANGE_SUM(self.real(0), self.of(function(REAL, REAL), d)),
            lambda: RANGE_SUM(self.real(0), self.of(function(REAL, REAL), d)),
            lambda: defs.expect(table(), table()),
            lambda: defs.larger(x(), x()),
            lambda: Defined("twice", abstract([Var("x")], Var("x") * self.rng.choice([2, 3])))(x()),
        ]
        if not self.rational:
            choices += [
                lambda: SQRT(x()),
                lambda: EXP(self.real(0)),
                lambda: LOG(x()),
                lambda: x() ** self.real(0),
            ]
        if self.symbols:
            X = self.rng.choice([REAL, function(S, REAL)])
            at = [self.variable(S)] if X.parts else []
            choices.append(
                lambda: symbols.recursion(X)(
                    self.of(X, d), self.of(function(REAL, X, X), min(d, 1)), self.real(0), *at
                )
            )
        return self.rng.choice(choices)()

    def _formula(self, d):
        def p():
            return self.formula(d)

        def equation(sort):
            return eq(self.of(sort, d), self.of(sort, d))

        choices = [
            *[lambda: self.real(d) <= self.real(d), lambda: self.real(d) < self.real(d)] * 2,
            lambda: equation(self.rng.choice([REAL, REAL, S, BOOL, function(S, REAL)])),
            lambda: equation(S),
            lambda: NAT(self.real(d)),
            lambda: ~p(),
            lambda: p() & p(),
            lambda: p() | p(),
            lambda: p() >> p(),
            lambda: bind("forall", [self.variable(self.rng.choice([S, S, A, BOOL]))], p()),
        ]
        if self.symbols:
            choices.append(lambda: defs.all_below(self.real(0), self.of(function(REAL, BOOL), d)))
            choices.append(lambda: defs.always(self.of(function(REAL, BOOL), d)))
        return self.rng.choice(choices)()

    def varied(self, t):
        """A term that looks like `t`: with one part changed, or its operands or binders in another order."""
        rng = self.rng
        if isinstance(t, Lam):
            x = self.variable(t.domain) if rng.random() < 0.3 else unused(t.domain, t.free, "x")
            return abstract([x], self.varied(t(x)))
        if not isinstance(t, App) or rng.random() < 0.05:
            return self.of(t.sort, 0)
        arguments = list(t.args)
        if rng.random() < 0.25:
            if len(arguments) == 2 and arguments[0].sort == arguments[1].sort:
                return t.head(*arguments[::-1])
            if isinstance(t.head, Primitive) and t.head.name in ("sum", "max"):
                return Primitive(rng.choice(["sum", "max"]), t.head.over)(*arguments)
            if same := [argument for argument in arguments if argument.sort == t.sort]:
                return rng.choice(same)
        i = rng.randrange(len(arguments))
        arguments[i] = self.varied(arguments[i])
        return t.head(*arguments)


def subterms(t):
    """The parts of a term that have no loose bound variable, each once, in a repeatable order."""
    found, pending = {}, [t]
    while pending:
        if (part := pending.pop()) not in found:
            found[part] = None
            pending += (
                [part.head, *part.args]
                if isinstance(part, App)
                else [part.body]
                if isinstance(part, Lam)
                else []
            )
    return [part for part in found if not part.loose]


def finite_sorts(t):
    """Every finite sort that a term mentions, in order of name."""
    found, seen, pending = set(), set(), [t]
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            sorts = [part.sort]
            while sorts:
                found.add(sort := sorts.pop())
                sorts += sort.parts
            pending += (
                [part.head, *part.args]
                if isinstance(part, App)
                else [part.body]
                if isinstance(part, Lam | Defined)
                else []
            )
    return sorted(sort for sort in found if sort.is_finite)


def unknowns(t):
    """The free variables that are not symbols, in a repeatable order."""
    return sorted((x for x in t.free if not symbols.is_symbol(x)), key=lambda x: x.digest)
