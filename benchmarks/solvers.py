"""z3 and cvc5 on claims of the corpus at 2 states and 2 actions, beside `check` on the same at every size.

The claims are the first eight theorems and the first eight mistakes that come to real arithmetic there.
Each solver gets the claim's own term, written out, with the equations of the values that occur in it.

    python benchmarks/solvers.py [SECONDS]
"""

import operator
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import z3
from harness import ROOT, Bench, compile_all

from fqi_verify import load_claims
from fqi_verify.kernel import App, Bound, Defined, Lam, Num, Primitive, Var
from fqi_verify.language import translate
from fqi_verify.language.meanings.symbols import SPECIFIED, fact, is_symbol

FILES = [ROOT / "tests" / "corpus" / f"{name}.claims.toml" for name in ("theorems", "mistakes")]
EACH, JOBS = 8, 2
SOLVERS = {
    "z3": "import sys, z3; s = z3.SolverFor('QF_NRA'); s.from_string(sys.stdin.read()); print(s.check())",
    "cvc5": """
import sys, cvc5
terms = cvc5.TermManager()
solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
parser = cvc5.InputParser(solver, symbols)
parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, "(set-logic QF_NRA)" + sys.stdin.read(), "claim")
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, symbols), end="")
""",
}
POINTS = (z3.BoolVal(False), z3.BoolVal(True))  # of every finite set


def choice(condition, x, y):
    if callable(x):
        return lambda at: choice(condition, x(at), y(at))
    return x if z3.is_true(condition) else y if z3.is_false(condition) else z3.If(condition, x, y)


def power(x, n):
    if not (z3.is_rational_value(n := z3.simplify(n)) and n.denominator_as_long() == 1):
        raise NotImplementedError("a power that is no product")
    return z3.Product([z3.RealVal(1), *[x] * n.numerator_as_long()])


def over_points(combine):
    return 1, lambda f: combine(*map(f, POINTS))


OPERATIONS = {
    "true": (0, lambda: POINTS[1]),
    "false": (0, lambda: POINTS[0]),
    "not": (1, z3.Not),
    **{name: (2, getattr(z3, name.title())) for name in ("and", "or", "implies")},
    **{name: (2, getattr(operator, name)) for name in ("le", "lt", "eq", "add", "mul")},
    "power": (2, power),
    "inverse": (1, lambda x: 1 / x),
    "abs": (1, lambda x: z3.If(x >= 0, x, -x)),
    "ite": (3, choice),
    "forall": over_points(z3.And),
    "sum": over_points(operator.add),
    "max": over_points(lambda x, y: z3.If(x >= y, x, y)),
    "argmax": over_points(operator.lt),
}


def curried(count, f):
    return (lambda x: curried(count - 1, partial(f, x))) if count else f()


class Grounding:
    """A function is a closure. `facts` are the equations of each symbol at the arguments it was given."""

    def __init__(self):
        self.tables, self.facts = {}, []

    def value(self, t, bound=()):
        match t:
            case Num(number):
                return z3.RealVal(str(number))
            case Bound(index):
                return bound[index]
            case Lam(_, body):
                return lambda x: self.value(body, (x, *bound))
            case Defined(_, body):
                return self.value(body)
            case App(head, arguments):
                result = self.value(head, bound)
                for argument in arguments:
                    result = result(self.value(argument, bound))
                return result
            case Primitive(name, over) if name in OPERATIONS and (name != "forall" or over.is_finite):
                return curried(*OPERATIONS[name])
            case Var() if t in SPECIFIED:
                sorts, body = [], fact(t)
                while isinstance(body, App) and body.head.name == "forall" and not body.head.over.is_finite:
                    sorts, body = [*sorts, body.head.over], body.args[0].body
                return curried(len(sorts), partial(self.solution, t, sorts, body))
            case Var(_, sort) if not is_symbol(t):
                return self.tables[t] if t in self.tables else self.tables.setdefault(t, self.table(sort))
        raise NotImplementedError(t)

    def table(self, sort):
        if not sort.parts:
            return z3.FreshBool() if sort.is_finite else z3.FreshReal()
        if not sort.parts[0].is_finite:
            raise NotImplementedError("a sequence")
        no, yes = self.table(sort.parts[1]), self.table(sort.parts[1])
        return lambda x: choice(x, yes, no)

    def solution(self, symbol, sorts, equation, *arguments):
        if list(symbol.sort.axes[: len(sorts)]) != sorts:
            raise NotImplementedError(symbol)
        if (key := (symbol, *map(self.entries, arguments))) not in self.tables:
            sort = symbol.sort
            for _ in sorts:
                sort = sort.parts[1]
            self.tables[key] = self.table(sort)
            self.facts.append(self.value(equation, arguments[::-1]))
        return self.tables[key]

    def entries(self, value):
        return tuple(self.entries(value(x)) for x in POINTS) if callable(value) else value.sexpr()


def queries(file):
    """The claims that can be written out, each with a script that is unsatisfiable if it holds."""
    for claim in load_claims(file):
        statement, grounding, solver = translate(claim), Grounding(), z3.Solver()
        try:
            solver.add(z3.simplify(z3.Not(grounding.value(statement.goal(statement.show)))))
        except NotImplementedError:
            continue
        solver.add(*map(z3.simplify, grounding.facts))
        yield claim, solver.sexpr()


def answer(solver, limit, script):
    command, text = [sys.executable, "-c", SOLVERS[solver]], script + "(check-sat)" * (solver == "cvc5")
    try:
        return subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=limit, check=True
        ).stdout.split()[0]
    except subprocess.TimeoutExpired:
        return "unknown"


def main(limit, folder):
    claims, scripts = zip(*(query for file in FILES for query in islice(queries(file), EACH)), strict=True)
    print(f"| Tool | Decided, of {len(claims)} | Seconds |\n|---|---|---|")
    compile_all(folder)
    run = Bench(folder, jobs=JOBS).ours("check", *FILES, "--brief", *(f"-k{x.name}" for x in claims))
    decided = sum(line.startswith(("proved ", "refuted ")) for line in run.printed.splitlines())
    print(f"| `check`, cold, at every size | {decided} | {run.seconds:.1f} |", flush=True)
    for solver in SOLVERS:
        start = time.perf_counter()
        with ThreadPoolExecutor(JOBS) as pool:
            answers = list(pool.map(partial(answer, solver, limit), scripts))
        for claim, said in zip(claims, answers, strict=True):
            if said not in ("unsat", "unknown", *["sat"] * (claim.expect == "false")):
                sys.exit(f"{solver} says {said} of {claim.name}, so it was not written out as it is meant.")
        decided = len(answers) - answers.count("unknown")
        print(
            f"| {solver}, at 2 states and 2 actions | {decided} | {time.perf_counter() - start:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(float(sys.argv[1]) if sys.argv[1:] else 10, scratch)
