"""The fenced blocks that are marked as claims, in Markdown, Pandoc, Quarto, MyST and MkDocs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_DEPTH = 30

_MARK = re.compile(r"[.=]?claims?(?![\w-]).*", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<![\w.-])([\w.-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s,}]*+)""")
_OPTION = re.compile(r"\s*(?::([\w-]+):|#\|\s*([\w-]+):)(.*)")  # of MyST, or of Quarto
_OPENING = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)([^`]*+)$")
_SHOW = re.compile(r"^[ \t]*(?:[\w-]+\.)?show[ \t]*=", re.MULTILINE | re.IGNORECASE)
_ADMONITION = re.compile(r"\s*(?:!!!|\?\?\?\+?|///+)\s*claims?\b", re.IGNORECASE)  # of MkDocs
# Words that say how a block is shown, and the directives whose content is shown as it is typed.
_DISPLAY = re.compile(r"\.?(?:toml|code|code-block|code-cell|sourcecode)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\{(?!code|sourcecode|raw|verbatim|markdown|md\b|eval-rst)[a-z][\w:-]*\}")
_JOINED = re.compile(r"(?<=\btoml)[-:+](?=claim)|(?<=\bclaim)[-:+](?=toml)", re.IGNORECASE)
_CLASSING = ("class", "classes", "tags")
_NAMING = ("name", "label", "id")


@dataclass(frozen=True)
class Block:
    """`content` starts on the line after `line`."""

    line: int
    name: str
    content: str


@dataclass(frozen=True)
class Fault:
    line: int
    cause: str


def claim_blocks(text: str, offset: int = 0, depth: int = 0, *, html: bool = True) -> Iterator[Block | Fault]:
    """Each block in order. A marked fence that is not read as one is a fault, unless it is being quoted."""
    if depth > MAX_DEPTH:
        yield Fault(offset, f"blocks are nested deeper than the limit of {MAX_DEPTH}.")
        return
    lines, done = text.split("\n"), 0
    for token in _parser(html).parse(text):
        if token.map and token.type in ("fence", "colon_fence", "html_block"):
            yield from _strays(lines[done : token.map[0]], offset + done)
            before = next((line for line in reversed(lines[done : token.map[0]]) if line.strip()), "")
            if _ADMONITION.match(before) and token.type == "fence" and _SHOW.search(token.content):
                token.info += " .claim"
            yield from _inside(token, offset + token.map[0] + 1, depth)
            done = token.map[1]
    yield from _strays(lines[done:], offset + done)


@cache
def _parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.colon_fence import colon_fence_plugin

    # Admonitions, tabs and definitions indent their content, so indentation does not make it code.
    parser = MarkdownIt("commonmark", {"html": html}).disable(["inline", "code"])
    return parser.use(admon_plugin).use(colon_fence_plugin)


def _inside(token: "Token", line: int, depth: int) -> Iterator[Block | Fault]:
    info, content = token.info.strip(), token.content
    if token.type == "html_block":
        if not content.lstrip().startswith("<!--"):
            yield from claim_blocks(content, line - 1, depth + 1, html=False)  # inside <details>, say
        elif "-->" not in content and any(_strays(content.split("\n"), 0)):
            yield Fault(line, "this comment is never closed, and hides a claim.")
        return
    name, body = _marked(info, content)
    if name is not None and (token.type == "fence" or info.startswith("{claim") or _SHOW.search(body)):
        # Round prose, `::: claim` is a kind of theorem. It may also be put round a plain fence.
        plain = re.sub(r"(?m)^[ \t]*(?:```|~~~).*", "", body) if token.type == "colon_fence" else body
        inner = list(claim_blocks(content, line, depth + 1)) if plain != body else []
        yield from inner or [Block(line, name, plain)]
    elif token.type == "colon_fence" or _DIRECTIVE.match(info):
        yield from claim_blocks(content, line, depth + 1)
    elif any(_strays(content.split("\n"), 0, token.markup if _is_closed(token) else "")):
        yield Fault(line, "this block is not closed before the next one, which is a claim.")


def _is_closed(token: "Token") -> bool:
    start, end = token.map or (0, 0)
    return end - start > len(token.content.removesuffix("\n").split("\n")) + 1


def _strays(lines: list[str], offset: int, fence: str = "") -> Iterator[Fault]:
    """The lines that end in the opening of a claim. With `fence`, only those that it could not quote."""
    for number, line in enumerate(lines, offset + 1):
        if _ADMONITION.match(line) and _SHOW.search("\n".join(lines[number - offset :][:20])):
            yield Fault(number, "this claim needs a fence round its TOML.")
        found = _OPENING.search(line)
        if found and found[1].startswith(fence) and _marked(found[2], "")[0] is not None:
            before = line[: found.start()].split()
            if not before or not re.fullmatch(r"[^\W\d]{2,}", before[-1]):  # a marker, and not prose
                yield Fault(number, "this claim's fence is not read as one. Put it on a line of its own.")


def _marked(info: str, content: str) -> tuple[str | None, str]:
    """The name that a fence gives its claim, or "", or None if it holds none; and the text less options."""
    options = {key.lower(): value.strip("\"'") for key, value in _ATTRIBUTE.findall(info)}
    lines = content.split("\n")
    if lines[0].strip() == "---" and "---" in (rest := [line.strip() for line in lines[1:]]):  # MyST's YAML
        end = rest.index("---")
        lines[: end + 2] = [
            ":yaml:",
            *(f":{x}" if ":" in x else f":class: {x}" for x in rest[:end]),
            ":yaml:",
        ]
    for i, line in enumerate(lines):
        if not (option := _OPTION.fullmatch(line)):
            break
        options[(option[1] or option[2]).lower()], lines[i] = option[3].strip().strip("\"'"), ""
    words = re.findall(r"[^\s{},]+", _JOINED.sub(" ", _ATTRIBUTE.sub(" ", info)))
    classes = [word for word in words if word.startswith(".")]
    classes += re.findall(r"[\w-]+", " ".join(options.get(key, "") for key in _CLASSING))
    bare = [word for word in words if word[0] not in ".#" and not _DISPLAY.fullmatch(word)]
    if bare[1:] and _MARK.fullmatch(bare[1]) and not _MARK.fullmatch(bare[0]) and _SHOW.search(content):
        del bare[0]  # the language in which it is highlighted
    is_first = bool(bare and _MARK.fullmatch(bare[0]))
    if info.startswith("{{") or not (is_first or any(map(_MARK.fullmatch, classes))):
        return None, content
    if options.keys() & _CLASSING and not is_first and _DIRECTIVE.match(info) and not _SHOW.search(content):
        return None, content  # an admonition that is styled as a claim
    candidates = [*bare[1:2], *(word[1:] for word in words if word[0] == "#"), *map(options.get, _NAMING)]
    candidates += bare[:1] if not is_first and not _DIRECTIVE.match(info) else []
    return next((x for x in candidates if x and re.fullmatch(r"[\w-]+", x)), ""), "\n".join(lines)
