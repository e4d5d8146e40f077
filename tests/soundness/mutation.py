"""Mutation testing of the kernel: each small change to its source should fail one of its unit tests.

    python -m tests.soundness.mutation [MODULE...]

It works on a copy of the tree, and forks a process for each mutant. The mutants that survive must be those of
harmless_mutants.toml, which says of each why it cannot lead to a false theorem.
"""

import ast
import copy
import os
import resource
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TESTS = {
    "sorts": "terms",
    "terms": "terms",
    "notation": "terms",
    "axioms": "axioms",
    "rules": "rules",
    "calculus": "rules",
    "normal": "normal",
    "evidence": "evidence",
}
_SECONDS, _BYTES = 20, 2 << 30  # for one mutant, which may loop

_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.RShift: [ast.BitAnd],
    ast.Mod: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
}
_NAMES = {"TRUE": "FALSE", "FALSE": "TRUE", "any": "all", "all": "any", "max": "min", "min": "max"}
_SIGNS = {">": [">=", "=="], ">=": [">", "=="], "==": [">", ">="]}


def _with(node, **fields):
    changed = copy.copy(node)
    changed.__dict__.update(fields)
    return changed


def _without_one(node, field):
    parts = getattr(node, field)
    return [_with(node, **{field: parts[:i] + parts[i + 1 :]}) for i in range(len(parts))]


def _replacements(node):
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
            if value == 1:
                yield ast.Constant(0)
        case ast.Constant(str(text)) if text in _SIGNS:
            yield from map(ast.Constant, _SIGNS[text])
        case ast.Name(name, ast.Load()) if name in _NAMES:
            yield ast.Name(_NAMES[name], ast.Load())
        case ast.BinOp():
            yield from (_with(node, op=op()) for op in _OPERATORS.get(type(node.op), []))
            if isinstance(node.op, ast.RShift):
                yield node.right
        case ast.BoolOp():
            yield _with(node, op=_OPERATORS[type(node.op)][0]())
            yield from node.values if len(node.values) == 2 else _without_one(node, "values")
        case ast.Compare(_, [op]):
            yield from (_with(node, ops=[new()]) for new in _OPERATORS[type(op)])
        case ast.UnaryOp():
            yield node.operand
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.If():
            yield from (_with(node, test=ast.Constant(value)) for value in (True, False))
        case ast.match_case(guard=ast.expr()):
            yield _with(node, guard=None)
        case ast.comprehension(ifs=[_]):
            yield _with(node, ifs=[])
        case ast.List(ctx=ast.Load()) | ast.Set():
            yield from _without_one(node, "elts")
        case ast.Raise() | ast.AugAssign() | ast.Expr(ast.Call() | ast.Yield()):
            yield ast.Pass()


def _places(node, scope=""):
    """Each node below `node` with a way to replace it, but for types and the text of error messages."""
    scope = node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else scope
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "exc", "pattern") or (
            field == "test" and isinstance(node, ast.Assert)
        ):
            continue
        for i, child in enumerate(value) if isinstance(value, list) else [(field, value)]:
            if isinstance(child, ast.AST):
                yield scope, child, (value if isinstance(value, list) else node.__dict__), i
                yield from _places(child, scope)


def _brief(node):
    return ast.unparse(node).strip().partition("\n")[0][:70]


def mutants(module, source):
    """Pairs of a name that does not depend on line numbers, and the changed source."""
    tree, seen = ast.parse(source), Counter()
    for scope, node, holder, key in list(_places(tree)):
        for replacement in _replacements(node):
            name = f"{module}.{scope}: {_brief(node)}  ->  {_brief(replacement)}"
            seen[name] += 1
            holder[key] = replacement
            yield name + (f"  ({seen[name]})" if seen[name] > 1 else ""), ast.unparse(tree)
            holder[key] = node


def passes(tree, module):
    """Whether the unit tests pass on the copy, with those of the module first."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS, _SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (_BYTES, _BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.chdir(tree)
        sys.path.insert(0, str(tree))
        sys.dont_write_bytecode = True
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        first = Path(f"kernel/test_{TESTS[module]}.py")
        options = ["-xq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
        rest = sorted(set(Path("kernel").glob("test_*.py")) - {first})
        os._exit(any(pytest.main([*options, *map(str, files)]) for files in ([first], rest)))
    finally:
        os._exit(1)


def main(modules):
    listed = tomllib.loads(Path(__file__).with_name("harmless_mutants.toml").read_text())
    harmless = {name for group in listed.values() for name in group["mutants"]}
    counts = Counter()
    with tempfile.TemporaryDirectory() as directory:
        tree = Path(directory)
        shutil.copytree(
            ROOT / "fqi_verify/kernel", tree / "fqi_verify/kernel", ignore=shutil.ignore_patterns("*.pyc")
        )
        shutil.copytree(ROOT / "tests/kernel", tree / "kernel", ignore=shutil.ignore_patterns("*.pyc"))
        (tree / "fqi_verify/__init__.py").touch()
        if not passes(tree, "terms"):
            raise SystemExit("The tests fail on the kernel as it is.")
        for module in modules:
            path = tree / f"fqi_verify/kernel/{module}.py"
            source = path.read_text()
            for name, changed in mutants(module, source):
                path.write_text(changed)
                fate = (
                    "killed" if not passes(tree, module) else "harmless" if name in harmless else "SURVIVED"
                )
                counts[fate] += 1
                if fate == "SURVIVED" or (fate == "killed" and name in harmless):
                    print(f"{fate} {name}", flush=True)
            path.write_text(source)
    print(f"{counts.total()} mutants: {', '.join(f'{count} {fate}' for fate, count in counts.items())}")
    return bool(counts["SURVIVED"])


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:] or list(TESTS)))
