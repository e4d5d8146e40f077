"""Statements, includes and chapters in LaTeX. Nothing is run, and no package is loaded."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from fqi_verify.texts.pages import KIND, Heading, Include, Page, Passage, blanked, kind_of

_SKIPPED = re.compile(
    r"\\begin\s*\{(?P<code>(?:[vV]erbatim|lstlisting|minted|comment|filecontents)\*?)\}"
    r"|\\verb\*?(?P<bar>[^a-zA-Z\s*]).{0,200}?(?P=bar)"
    r"|\\(?:let\s*\\[a-zA-Z@]+\s*=?\s*|newif\s*)\\if[a-zA-Z]+"
    r"|\\(?P<word>if[a-zA-Z]*|else|fi|end\s*\{document\}|endinput)(?![a-zA-Z])"
    r"|\\[^\n]|%.*"
)
_NOT_CONDITIONALS = re.compile(r"iff|ifthenelse|if(?:def|cs|str|bool|toggle|num)(?!ined|name)[a-z]+|ifdef")
_DECLARED = re.compile(
    r"\\(?P<command>(?:re|sp)?newtheorem|newmdtheoremenv|declaretheorem|newtcbtheorem|newenvironment)\b\*?"
)
_INCLUDE = re.compile(
    r"\\(?:(?P<file>input|include|subfile|InputIfFileExists)|(?P<folder>(?:sub)?(?:import|inputfrom))\*?"
    r"|(?P<style>usepackage|RequirePackage)|(?P<cls>documentclass))(?![a-zA-Z@])"
)
_BARE_NAME = re.compile(r"[ \t]+([\w./-]+)")
_HEADING = re.compile(r"\\(title|chapter|section)(?![a-zA-Z])\*?")
_BOUNDARY = re.compile(r"\\(begin|end)\s*\{([^{}\n]{1,60})\}")
_INNER = re.compile(r"\\(begin|end|label)\s*\{([^{}]{1,200})\}|\\\\|\\\[|\\\]|\$\$|\\item\b")
_DEFINING = re.compile(r"\\(?:(?:re)?new(?:command|environment)\*?|g?def)\s*(?:\\[a-zA-Z@]+[#\d]*|(?=\{))")


@dataclass(frozen=True)
class Environment:
    """With a `prefix`, it is tcolorbox's, and takes its title and its label in braces."""

    kind: str
    prefix: str | None = None


def page(file: str, text: str) -> Page:
    found = Page(file, _shown(text), is_tex=True)
    found.includes = list(_includes(found))
    for mark in _HEADING.finditer(found.source):
        title = found.group(found.group(mark.end(), "[")[1])[0]
        if title and "#" not in title and mark[1] == "title":
            found.title = found.title or title
        elif title and "#" not in title:
            found.headings.append(Heading(mark[1], title, found.line_at(mark.start())))
    return found


def _shown(text: str) -> str:
    """Without comments, verbatim text, what `\\iffalse` hides, and what follows the end."""
    kept, done, position, depth = [], 0, 0, 0
    while found := _SKIPPED.search(text, position):
        position, word = found.end(), found["word"] or ""
        if found["code"]:
            end = text.find(f"\\end{{{found['code']}}}", position)
            position = len(text) if end < 0 else end
        if depth:
            depth += word.startswith("if") and not _NOT_CONDITIONALS.fullmatch(word)
            depth -= word == "fi" or (word == "else" and depth == 1)
            kept.append(blanked(text[done:position]))
            done = position
        elif (
            word.startswith("end") and not text[text.rfind("\n", done, position) + 1 : found.start()].strip()
        ):
            return "".join(kept) + text[done : found.start()]
        elif found["code"] or found["bar"] or found[0][0] == "%" or word == "iffalse":
            kept += [text[done : found.start()], blanked(text[found.start() : position])]
            done, depth = position, int(word == "iffalse")
    return "".join(kept) + ("" if depth else text[done:])


def _includes(page: Page) -> Iterator[Include]:
    for found in _INCLUDE.finditer(page.source):
        name, end = page.group(page.group(found.end(), "[")[1])
        if name is None and found["file"] and (bare := _BARE_NAME.match(page.source, found.end())):
            name = bare[1]
        elif name is not None and found["folder"]:
            name = f"{name.strip() or '.'}/{page.group(end)[0] or ''}"
        if not name or "#" in name:  # It is in the definition of a macro.
            continue
        line = page.line_at(found.start())
        if found["style"] or found["cls"]:
            suffix = ".sty" if found["style"] else ".cls"
            yield from (Include(each.strip() + suffix, line, is_optional=True) for each in name.split(","))
        else:
            yield Include(name.strip().strip('"'), line, ".tex", found["file"] == "InputIfFileExists")


def environments(pages: Iterable[Page]) -> dict[str, Environment]:
    """Those that the pages declare. One that is no kind of statement, such as a definition, has no kind."""
    found: dict[str, Environment] = {}
    for page in pages:
        for mark in _DECLARED.finditer(page.source):
            options, end = page.group(mark.end(), "[")
            name, end = page.group(end)
            later, end = page.group(end, "[")
            printed, end = page.group(page.group(end, "[")[1])
            prefix = page.group(page.group(end)[1])[0] if mark["command"] == "newtcbtheorem" else None
            if mark["command"] == "declaretheorem":
                named = re.search(r"\b(?:name|title|heading)\s*=([^,]*)", f"{options},{later}")
                printed = named[1] if named else None
            word = re.search(rf"(?<![a-z])({KIND})(?:name)?\b", printed or "", re.IGNORECASE)
            is_proof = re.search(r"proof", f"{name} {printed}", re.IGNORECASE)
            for each in (name or "").replace(" ", "").split(","):
                kind = kind_of(word[1]) if word and not is_proof else ""
                is_plain = printed and "\\" not in printed and mark["command"] != "newenvironment"
                if each and (kind or is_plain) and not (each in found and found[each].kind):
                    found[each] = Environment(kind, prefix)
    return found


def passages(page: Page, declared: Mapping[str, Environment]) -> Iterator[Passage]:
    """An environment that is not declared goes by its name, since a class or a package may supply it."""
    definitions = _definitions(page)
    start = stop = 0
    opened: tuple[re.Match[str], Environment, str | None, str, int] | None = None
    for mark in _BOUNDARY.finditer(page.source):
        while stop <= mark.start():
            start, stop = next(definitions, (len(page.source), len(page.source) + 1))
        if start <= mark.start():
            continue
        if opened and mark[1] == "end" and mark[2] == opened[0][2]:
            yield _passage(page, *opened, mark.start())
            opened = None
        elif mark[1] == "begin":
            name, title, end = mark[2].strip(), *page.group(mark.end(), "[")
            if name.startswith("restatable"):
                inner, end = page.group(end)
                name, end = inner or "", page.group(end)[1]
            environment = declared.get(name) or Environment(kind_of(name.rstrip("*")))
            if not environment.kind:
                continue
            if opened:  # It was never closed.
                yield _passage(page, *opened, mark.start())
            label = ""
            if environment.prefix is not None:
                title, end = page.group(end)
                marker, end = page.group(end)
                label = ":".join(filter(None, [environment.prefix, marker])) if marker else ""
            opened = mark, environment, title, label, end
    if opened:
        yield _passage(page, *opened, len(page.source))


def _definitions(page: Page) -> Iterator[tuple[int, int]]:
    """Where macros and environments are defined. A theorem that is begun there is not stated there."""
    for mark in _DEFINING.finditer(page.source):
        end = mark.end()
        for opening in "{[[{{":
            end = page.group(end, opening)[1]
        yield mark.start(), end


def _passage(
    page: Page, mark: re.Match[str], what: Environment, title: str | None, label: str, start: int, end: int
) -> Passage:
    body = page.source[start:end].partition(r"\begin{proof}")[0]
    return Passage(
        what.kind,
        label or _label(title or "") or _label(body),
        file=page.file,
        line=page.line_at(mark.start()),
        end=page.line_at(end),
        title=" ".join(re.sub(r"\\label\s*\{[^{}]*\}", "", title or "").split()),
        body=body.strip(),
        is_tex=True,
    )


def _label(body: str) -> str:
    """The first that does not belong to an equation or to an item."""
    depth, in_dollars = 0, False
    for found in _INNER.finditer(body):
        if found[1] == "label" and not depth and not in_dollars:
            return found[2].strip()
        depth += (found[1] == "begin" or found[0] == r"\[") - (found[1] == "end" or found[0] == r"\]")
        in_dollars ^= found[0] == "$$"
    return ""
