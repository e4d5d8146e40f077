"""What sympy derives in a module of the lecture bears weight: with a wrong value, the audit would fail.

Each module is run again, with one of its values corrupted just after it is assigned.
"""

import ast
from contextlib import suppress
from functools import cache
from importlib import import_module
from inspect import getsource
from pkgutil import iter_modules

import pytest
import sympy as sp

from fqi_verify import InputError
from fqi_verify.auditing.running import as_json
from fqi_verify.checking import Task
from fqi_verify.checking.proofs import Proofs
from fqi_verify.language import translate
from fqi_verify.lecture import results
from fqi_verify.search import replay, search

PACKAGE = "fqi_verify.lecture.results"
MODULES = [module.name for module in iter_modules(import_module(PACKAGE).__path__)]
CORRUPTIONS = (lambda x: x / 2, lambda x: x - 1, lambda x: 2 * x + 1, lambda x: x * 101 / 100)


class Module:
    def __init__(self, source):
        self.statements = ast.parse(source).body
        self.scopes, scope = [{}], {}  # before each statement, and after the last
        for statement in self.statements:
            self.scopes.append(dict(_run([statement], scope)))
        self.result = self.scopes[-1]["RESULT"]

    def lines(self):
        """What each line of the derivation shows, and the names of the derived values in that."""
        for line in (node for node in ast.walk(self.statements[-1]) if _is_call(node, "Line")):
            names = {node.id for node in ast.walk(line.args[1]) if isinstance(node, ast.Name)}
            yield ast.unparse(line.args[1]), sorted(x for x in names if self._is_derived(x))

    def _after(self, name):
        """The number of statements up to the one that assigns a name."""
        return next(i for i, scope in enumerate(self.scopes) if name in scope)

    def _is_derived(self, name):
        if not isinstance(self.scopes[-1].get(name), sp.Expr | sp.Eq):
            return False
        statement = self.statements[self._after(name) - 1]
        return isinstance(statement, ast.Assign) and not _is_call(statement.value, "sp.Symbol", "sp.symbols")

    def corrupted(self, name):
        """The result for each wrong value of a name that leaves the module and its claims readable."""
        at = self._after(name)
        for corrupt in CORRUPTIONS:
            value = self.scopes[at][name]
            wrong = sp.Eq(value.lhs, corrupt(value.rhs)) if isinstance(value, sp.Eq) else corrupt(value)
            with suppress(ArithmeticError, InputError, TypeError, ValueError):
                result = _run(self.statements[at:], {**self.scopes[at], name: wrong})["RESULT"]
                for _, claim in changes(self.result, result):
                    translate(claim)
                yield result


def _run(statements, scope):
    exec(compile(ast.Module(statements, []), "lecture", "exec"), scope)
    return scope


def _is_call(node, *names):
    return isinstance(node, ast.Call) and ast.unparse(node.func) in names


@cache
def is_refuted(claim):
    statement = translate(claim)
    return any(found.witness for found in search(statement, [*statement.steps, statement.show], effort=0.1))


@cache
def is_proved(claim):
    """With little effort, as a failure spends all of it."""
    proofs = Proofs(Task(claim), 0.05, None)
    proved = all(proofs.attempt(i).theorem is not None for i in range(len(proofs.formulas)))
    proofs.release()
    return proved


def changes(true, wrong):
    """The true claims that differ, before and after, in the first reading that has any."""
    pairs = [(a, b) for a, b in zip(true.forms, wrong.forms, strict=True) if a.claim != b.claim]
    pairs = [(a, b) for a, b in pairs if a.claim.expect == "true"]
    return [(a.claim, b.claim) for a, b in pairs if a.reading == pairs[0][0].reading]


def is_caught(true, wrongs):
    """Whether for one of `wrongs` a construction fails to replay, or a true claim is no longer proved."""
    changed = []
    for wrong in wrongs:
        pairs = list(zip(true.forms, wrong.forms, strict=True))
        for form in (after for before, after in pairs if after.witnesses != before.witnesses):
            statement = translate(form.claim)
            if not all(replay(statement, statement.show, as_json(witness)) for witness in form.witnesses):
                return True
        claims = changes(true, wrong)
        if any(is_refuted(claim) for _, claim in claims if "Pr(" not in claim.show):
            return True
        changed += claims
    return any(is_proved(before) and not is_proved(after) for before, after in changed)


def idle(source):
    """The lines of a module's derivation that the audit would let be wrong."""
    module = Module(source)
    caught = cache(lambda name: is_caught(module.result, module.corrupted(name)))
    return [text for text, names in module.lines() if not (names and all(map(caught, names)))]


@pytest.mark.parametrize("name", MODULES)
def test_a_wrong_derivation_is_caught(name):
    assert idle(getsource(import_module(f"{PACKAGE}.{name}"))) == []


def test_every_result_has_a_derivation():
    assert [name for name, result in results().items() if not result.derivation] == []


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("{formula(ceiling)}", "Vmax", ["one_step", "sp.Eq(x, ceiling)"]),
        ("sp.Eq(x, ceiling)", "sp.factor(Rmax - gamma * Rmax)", ["sp.factor(Rmax - gamma * Rmax)"]),
    ],
)
def test_a_derivation_that_is_only_shown_is_found(old, new, found):
    assert idle(getsource(import_module(f"{PACKAGE}.value_bound")).replace(old, new)) == found
