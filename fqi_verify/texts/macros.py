"""The macros that a text defines: in LaTeX, or in the settings of MathJax, KaTeX and MyST."""

import re
from collections.abc import Iterator
from typing import Any

from fqi_verify.texts.pages import Macro, Page

MAX_LENGTH = 2000  # A longer definition is layout, and no formula will use it.

COMMAND = re.compile(r"\\(?:[a-zA-Z]+|.)", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?P<command>(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator"
    r"|DeclarePairedDelimiter|[gex]?def|let)(?![a-zA-Z])(?P<star>\*?)\s*+"
    r"(?P<brace>\{\s*+)?(?P<name>\\[a-zA-Z]++(?!@)|\\[^a-zA-Z\s@])(?(brace)\s*+\})"
)
_PARAMETERS = re.compile(r"[^{}\n]{0,40}+(?=\{)")
_TOKEN = re.compile(r"\s*+=?\s*+(\\[a-zA-Z]+|\\?[^\s{])")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_ENTRY = re.compile(rf"(?<![\w\\])(\w++|{_STRING})\s*+:\s*+(?:\[\s*+)?({_STRING})(?:\s*+,\s*+(\d)\s*+\])?")


def names_defined(text: str) -> list[str]:
    return [found["name"] for found in _DEFINITION.finditer(text)]


def defined_in(page: Page) -> Iterator[Macro]:
    """A definition inside another, or in backticks, is none."""
    done = 0
    for found in _DEFINITION.finditer(page.source):
        if found.start() < done or page.source[found.start() - 1 : found.start()] == "`":
            continue
        text, done = _definition(page, found)
        if text and len(text) <= MAX_LENGTH:
            line, yields = page.line_at(found.start()), found["command"] == "providecommand"
            yield Macro(found["name"], " ".join(text.split()), page.file, line, yields)
    for found in re.finditer(r"\b[mM]acros[\"']?\s*:", page.source) if not page.is_tex else ():
        if found.start() >= done:
            entries, done = page.group(found.end())
            for key, body, count in _ENTRY.findall(entries or ""):
                name = _unquoted(key) if key[0] in "\"'" else key
                yield from _entry(name, _unquoted(body), count, page.file, page.line_at(found.start()))


def _definition(page: Page, found: re.Match[str]) -> tuple[str, int]:
    """The definition as a `\\newcommand`, `\\def` or `\\DeclareMathOperator`, and where it ends."""
    command, name, end = found["command"], found["name"], found.end()

    def argument(position: int) -> tuple[str | None, int]:
        group, after = page.group(position)
        token = _TOKEN.match(page.source, position) if group is None else None
        return (token[1], token.end()) if token else (group, after)

    if command.endswith("def"):
        parameters = _PARAMETERS.match(page.source, end)
        body, after = page.group(parameters.end() if parameters else end)
        return ("" if body is None else rf"\def{name}{page.source[end:after]}"), after
    if command == "DeclarePairedDelimiter":
        left, end = argument(end)
        right, end = argument(end)
        return rf"\newcommand{{{name}}}[1]{{\left{left} #1 \right{right}}}" * bool(left and right), end
    options = page.group(page.group(end, "[")[1], "[")[1]
    body, after = argument(options)
    if body is None or body in (r"\relax", r"\undefined"):
        return "", after
    word = f"DeclareMathOperator{found['star']}" if command == "DeclareMathOperator" else "newcommand"
    return rf"\{word}{{{name}}}{page.source[end:options]}{{{body}}}", after


def _unquoted(string: str) -> str:
    return re.sub(r"\\(.)", r"\1", string[1:-1])


def _entry(name: str, body: str, count: object, file: str, line: int) -> Iterator[Macro]:
    name = name.removeprefix("\\")
    if re.fullmatch(r"[a-zA-Z]+", name) and len(body) <= MAX_LENGTH:
        count = count or max(re.findall(r"#(\d)", body), default="")
        yield Macro(f"\\{name}", rf"\newcommand{{\{name}}}{f'[{count}]' * bool(count)}{{{body}}}", file, line)


def configured(settings: Any, file: str) -> Iterator[Macro]:
    """Those under a key `macros` or `math` of a book's YAML, at any depth."""
    pending, seen = [settings], set()
    while pending:
        if isinstance(table := pending.pop(), dict) and id(table) not in seen:
            seen.add(id(table))
            pending += table.values()
            for entries in (table.get(key) for key in ("macros", "Macros", "math")):
                for name, value in entries.items() if isinstance(entries, dict) else ():
                    body, *rest = value if value and isinstance(value, list) else [value]
                    body = body.get("macro") if isinstance(body, dict) else body
                    count = rest[0] if rest and isinstance(rest[0], str) and rest[0].isdigit() else ""
                    if isinstance(body, str):
                        yield from _entry(name, body, count, file, 1)
