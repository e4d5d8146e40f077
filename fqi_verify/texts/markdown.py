"""Statements and includes in Markdown: Pandoc's divs, MyST's directives, and paragraphs that open in bold.

This goes by lines, since the dialects disagree with CommonMark and with each other on how blocks nest:
a div of Pandoc's may hold another with as many colons, and Jekyll puts a rule right under a paragraph.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fqi_verify.texts.pages import KIND, Include, Page, Passage, kind_of

MAX_DEPTH = 100
MAX_HEADING = 400

_MARGIN = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])[ \t]++(?=```|~~~|:::))?")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+|:{3,}+)\s*+(.*)")
_HIDING = re.compile(r"(`++)[^`]*+\1|(?P<opens><!--|\{%-?\s*comment\s*-?%\}|\{::comment\})")
_CLOSES = {"<!": "-->", "{%": "endcomment", "{:": "{:/"}
_PROSE = re.compile(
    r"\{(?:prf:\w+|admonition|note|tip|hint|important|warning|attention|caution|danger|seealso|dropdown|toggle"
    r"|margin|sidebar|aside|topic|card|grid[\w-]*|tab[\w-]*|div|container|exercise|solution|proof)\}"
)
_TYPESET = re.compile(r"\{(?:math|=latex|=tex|=html)\}|math$|\{raw\}\s*latex")
_CLAIM = re.compile(r"(?<![\w#-])claims?(?![\w-])", re.IGNORECASE)
_OPTION = re.compile(r":([\w-]+):\s*(.*)")
_INCLUDE = re.compile(
    r"(?<!\{)\{\{<\s*include\s+(\"[^\"]+\"|'[^']+'|[^\s>]+)\s*>\}\}"
    r"|\{%-?\s*include(?P<relative>_relative)?\s+([\w./-]+)"
)
_DIV = re.compile(r"<(/?)div\b([^<>]*+)>")
_ANCHOR = re.compile(r"""<(?:a|span)\s+(?:name|id)=["']([^"']+)["']\s*/?>(?:</(?:a|span)>)?|\{:[^{}]*\}""")
_RULE = re.compile(r"(?:[-*_]\s*+){3,}+$|<hr\s*/?>$")
_ATX = re.compile(r"#{1,6}\s+(.*)")
_BOLD = re.compile(
    rf"(?:[-*+]\s+)?(?:(?P<stars>\*\*\*?|___?)|<(?P<tag>b|strong)>\s*)(?=(?:{KIND})\b)", re.IGNORECASE
)
_CALLOUT = re.compile(rf"(?:!!!\s*({KIND})\b|\[!({KIND})\][+-]?)\s*(.*)", re.IGNORECASE)  # MkDocs, Obsidian
_NUMBER = r"[A-Z]?\.?\d+(?:[.\-–]\d+)*[a-z'′]?(?!\w)|[A-Z](?:\.\d+)*(?=\s*(?:[.:(\[]|$))"
_NAMED = re.compile(rf"(?P<kind>(?i:{KIND}))\b\s*(?P<number>{_NUMBER})?\s*(?P<rest>.*)")
_BRACKETED = re.compile(r"[\s.:]*[*_]?(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\](?!\())[*_]?")
_PROOF = re.compile(r"(?:[*_]{1,3}|<\w+>|#+\s*)*(?:proof|beweis|preuve)\b", re.IGNORECASE)
_OTHER = re.compile(r"(?:\*\*|__|<b>|<strong>)\s*(?:definition|remark|example|exercise|note|assum)", re.I)
_GOES_ON = re.compile(r"\$\$|\\\[|\\begin|[a-z]|Then\b|Moreover\b|Furthermore\b|[-*+]\s|\(?\w{1,3}[.)]\s")


@dataclass
class _Box:
    """A div or a directive that is open. `marker` is its fence."""

    marker: str
    start: int
    kind: str = ""
    label: str = ""
    title: str = ""
    is_proof: bool = False


@dataclass
class _Lines:
    """The file, line by line. A role is "text", "code", "claim", or "edge" for the fence of a box."""

    shown: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    boxes: list[tuple[_Box, int]] = field(default_factory=list)  # each with the line that closes it
    includes: list[Include] = field(default_factory=list)

    def bare(self, i: int) -> str:
        return self.shown[i].lstrip(" \t>").rstrip() if 0 <= i < len(self.shown) else ""


def page(file: str, text: str) -> Page:
    front = re.match(r"\s*---[ \t]*\n(?=\S)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*$", text, re.MULTILINE)
    if front and not re.match(r"(?:#.*\n|\n)*[\w-]+:", front[1]):
        front = None  # It is a rule.
    skipped = front[0].count("\n") + 1 if front else 0
    raw = text.split("\n")
    lines = _read(raw, skipped, file.lower().endswith((".qmd", ".rmd")))
    title = re.search(r"^title:\s*(.*)", front[1], re.MULTILINE) if front else None
    first = next((line[2:] for line in lines.shown if line.startswith("# ")), "")
    # The front matter may define macros.
    found = Page(file, "\n".join([*raw[:skipped], *lines.shown[skipped:]]), includes=lines.includes)
    found.title = title[1].strip().strip("\"'") if title else _plain_heading(first)
    proofs = {i for box, end in lines.boxes if box.is_proof for i in range(box.start, end + 1)}
    boxed = [_boxed(file, lines, box, end, proofs) for box, end in lines.boxes if box.kind]
    inside = {i for passage in boxed for i in range(passage.line - 1, passage.end)}
    found.passages = boxed + list(_paragraphs(file, lines, inside, headings=False))
    found.passages = found.passages or list(_paragraphs(file, lines, inside, headings=True))
    return found


def _read(raw: list[str], skipped: int, is_pandoc: bool) -> _Lines:
    lines, boxes = _Lines([""] * skipped, ["code"] * skipped), list[_Box]()
    code, role, closer = "", "", ""
    for i, line in enumerate(raw[skipped:], skipped):
        if not code and (closer or "<!--" in line or "comment" in line):
            line, closer = _uncommented(line, closer)
        fence = _FENCE.match(line, _MARGIN.match(line).end())  # type: ignore[union-attr]
        marker, info = (fence[1], fence[2].rstrip(": \t")) if fence else ("", "")
        closes = (n for n in reversed(range(len(boxes))) if _closes(marker, boxes[n].marker))
        if code:
            is_end = marker.startswith(code) and not info
            line = ("$$" if is_end else line * (not _OPTION.match(line))) if role == "text" else ""
            code *= not is_end
        elif marker and not info and (depth := next(closes, None)) is not None:
            lines.boxes += [(box, i) for box in boxes[depth:]]
            del boxes[depth:]
            line, role = "", "edge"
        elif marker:
            if included := re.match(r"\{include\}\s*(\S+)", info):
                lines.includes.append(Include(included[1], i + 1))
            box, is_claim = _box(marker, info, i), _CLAIM.search(re.sub(r'"[^"]*"', "", info))
            is_box = marker[0] == ":" or box.kind or (_PROSE.match(info) and not is_pandoc)
            if is_box and (box.kind or not is_claim) and not _TYPESET.match(info):
                boxes += [box] * (len(boxes) < MAX_DEPTH and bool(info))
                line, role = "", "edge"
            else:
                code, role = marker, "claim" if is_claim else "text" if _TYPESET.match(info) else "code"
                line = "$$" * (role == "text")
        else:
            role = "text"
            quoted = re.sub(r"`[^`]*`", "", line)
            lines.includes += [_include(found, i + 1) for found in _INCLUDE.finditer(quoted)]
            for div in _DIV.finditer(quoted):
                if not div[1] and len(boxes) < MAX_DEPTH:
                    boxes.append(_div(div[2], i))
                elif boxes and boxes[-1].marker == "<div>":
                    lines.boxes.append((boxes.pop(), i))
        lines.shown.append(line)
        lines.roles.append(role)
    lines.boxes += [(box, len(raw) - 1) for box in boxes]
    return lines


def _closes(marker: str, opening: str) -> bool:
    return marker[0] == opening[0] == ":" or marker.startswith(opening)


def _uncommented(line: str, closer: str) -> tuple[str, str]:
    """What is left of a line, and what will end the comment that is then open."""
    kept, position = list[str](), 0
    while True:
        if closer:
            if (end := line.find(closer, position)) < 0:
                return "".join(kept), closer
            position = end + len(closer) if closer == "-->" else line.find("}", end) + 1 or len(line)
        opening = next((x for x in _HIDING.finditer(line, position) if x["opens"]), None)
        if not opening:
            return "".join(kept) + line[position:], ""
        kept.append(line[position : opening.start()])
        position, closer = opening.end(), _CLOSES[opening[0][:2]]


def _include(found: re.Match[str], line: int) -> Include:
    if found[1]:
        return Include(found[1].strip("\"'"), line)
    return Include(found[3], line) if found["relative"] else Include(f"/_includes/{found[3]}", line, "", True)


def _box(marker: str, info: str, start: int) -> _Box:
    info = info[:MAX_HEADING]
    named = re.search(r"""\b(?:name|title)\s*=\s*(?:"([^"]*)"|'([^']*)')""", info)
    title = (named[1] or named[2] or "") if named else ""
    bare = re.sub(r""""[^"]*"|'[^']*'""", "", info)
    label = re.search(r"#([^\s{}]+)", bare)
    if directive := re.match(r"\{(?:prf|proof):(\w+)\}\s*(.*)", info):
        return _Box(marker, start, kind_of(directive[1]), "", directive[2], directive[1] == "proof")
    if quarto := re.search(r"#((thm|lem|prp|cor)-[^\s{}]+)", bare):
        return _Box(marker, start, kind_of(quarto[2]), quarto[1], title)
    if marker[0] == "`":  # bookdown's: {theorem, label, name="..."}
        chunk = re.match(rf"\{{({KIND})\b[\s,]*(?:([\w-]+)\s*[,}}])?", bare)
        return _Box(marker, start, kind_of(chunk[1]), chunk[2] or "", title) if chunk else _Box(marker, start)
    classes = re.findall(r"(?:^|\.|^\{)([a-zA-Z]+)(?![\w:-])", bare)
    kind = next(filter(None, map(kind_of, classes)), "")
    title = title or re.sub(r"^\{[^{}]*\}\s*|^\w+$", "", info)
    return _Box(marker, start, kind, label[1] if label else "", title, "proof" in classes)


def _div(attributes: str, start: int) -> _Box:
    values = dict(re.findall(r"""(?<![\w-])([\w-]+)=["']([^"']*)["']""", attributes))
    classes = values.get("class", "").split()
    kind = next(filter(None, map(kind_of, classes)), "")
    title = values.get("title") or values.get("text") or values.get("name", "")
    return _Box("<div>", start, kind, values.get("id", ""), title, "proof" in classes)


def _boxed(file: str, lines: _Lines, box: _Box, end: int, proofs: set[int]) -> Passage:
    hidden = proofs if box.start not in proofs else ()
    body = _unquoted([lines.shown[i] for i in range(box.start, end + 1) if i not in hidden])
    rest = _DIV.sub("", body).strip().split("\n")
    if rest[0] == "---" and "---" in rest[1:]:  # MyST's options, as YAML
        close = rest.index("---", 1)
        rest = [*(f":{line}" for line in rest[1:close]), *rest[close + 1 :]]
    count = next((n for n, line in enumerate(rest) if not _OPTION.match(line.strip())), len(rest))
    options = dict(option for line in rest[:count] for option in _OPTION.findall(line))
    rest = "\n".join(rest[count:]).strip().split("\n")
    named = (options.get("label") or options.get("name") or "").strip(" \"'")
    label, title = box.label or named, box.title
    if heading := _ATX.match(rest[0]):
        title, rest[0] = _plain_heading(heading[1]), ""
    elif opening := _opening(rest[0], headings=False):
        label, title, rest[0] = label or opening.label, title or opening.title, opening.body
    text = "\n".join(rest).strip()
    return Passage(box.kind, label, file=file, line=box.start + 1, end=end + 1, title=title, body=text)


def _plain_heading(text: str) -> str:
    return re.sub(r"\s\{[#.-][^{}]*\}$", "", text[:MAX_HEADING].rstrip(" #")).strip()


def _unquoted(lines: list[str]) -> str:
    is_quoted = all(line.lstrip().startswith(">") for line in lines if line.strip())
    return textwrap.dedent("\n".join(re.sub(r"^\s*> ?", "", x) if is_quoted else x for x in lines))


def _opening(line: str, *, headings: bool) -> Passage | None:
    """The statement that a line opens, with the rest of the line as its body."""
    if callout := _CALLOUT.match(line):
        inside, after = f"{callout[1] or callout[2]}: {callout[3].strip(chr(34))}", ""
    elif headings and (atx := _ATX.match(line)):
        inside, after = _plain_heading(atx[1]).strip("*_"), ""
    elif bold := _BOLD.match(line):
        closer = bold["stars"] or f"</{bold['tag']}>"
        inside, closed, after = line[bold.end() :].partition(closer)
        if not closed:
            return None
    else:
        return None
    if len(inside) > MAX_HEADING or not (named := _NAMED.match(inside.strip())):
        return None
    rest, title = named["rest"], ""
    if bracketed := _BRACKETED.match(rest):
        title = bracketed[1] or bracketed[2] or ""
    elif rest.strip(" .:"):
        if rest[0] not in ".:-–—" and not (named["number"] and rest[0].isupper()):
            return None  # a sentence, as in "**Lemma 3 implies** that"
        title = rest.strip(" .:-–—")
    elif not rest.strip() and (bracketed := _BRACKETED.match(after[:MAX_HEADING])):
        title, after = bracketed[1] or bracketed[2] or "", after[bracketed.end() :]
    if not rest and re.match(r"\s*[a-z,;]", after):
        return None  # a mention, as in "**Lemma 3** says that"
    title = " ".join(title.strip("*_ ").split())
    label = f"{named['kind'].title()} {named['number']}" if named["number"] else title
    body = after.lstrip(" .:")
    return Passage(kind_of(named["kind"]), label, file="", line=0, end=0, title=title, body=body)


def _paragraphs(file: str, lines: _Lines, boxed: set[int], *, headings: bool) -> Iterator[Passage]:
    def opening(i: int) -> Passage | None:
        before, line = _without_tags(lines.bare(i - 1)), _without_tags(lines.bare(i))
        if (
            line.startswith("**")
            and line.count("**") == 1
            and _BOLD.match(line)
            and "**" in lines.bare(i + 1)
        ):
            line = f"{line} {lines.bare(i + 1)}"
            wrapped.add(i)
        if not (found := _opening(line, headings=headings)):
            return None
        # Where no paragraph starts, a name or a colon tells a heading from a mention.
        starts = not before or _RULE.match(before) or _ATX.match(before) or before.endswith(("$$", ".", ":"))
        return found if starts or found.title or re.search(r"^[#-]|:\s*\*\*|\*\*:", line) else None

    wrapped: set[int] = set()  # the headings that run over two lines
    starts = {i: found for i in range(len(lines.shown)) if i not in boxed and (found := opening(i))}
    for i, found in starts.items():
        above = next((n for n in range(i - 1, max(i - 5, -1), -1) if _without_tags(lines.bare(n))), -1)
        anchors = [x for n in range(above + 1, i + 1) for x in _ANCHOR.findall(lines.shown[n]) if x]
        limit = i + 1
        while limit < len(lines.shown) and limit not in starts and not _stops(lines, limit, i):
            limit += 1
        is_ruled = _RULE.match(lines.bare(above)) and lines.roles[above] == "text"
        is_framed = (is_ruled and _RULE.match(lines.bare(limit))) or lines.shown[i].lstrip()[:1] in ">#"
        end = limit if is_framed else _end_of_sentences(lines, i, limit, found.body)
        while end < limit and (lines.roles[end] == "claim" or not lines.bare(end)):
            end += 1
        body = f"{found.body}\n{_unquoted(lines.shown[i + 1 + (i in wrapped) : end])}".strip()
        if is_ruled and _RULE.match(lines.bare(end)):  # Its claim may stand under the frame.
            end += 1
            while end < len(lines.shown) and lines.roles[end] != "edge" and not lines.bare(end):
                end += 1
        yield replace(found, file=file, line=i + 1, end=end, body=body, anchors=tuple(anchors))


def _without_tags(line: str) -> str:
    return re.sub(r"^(?:</?(?:div|p|blockquote)\b[^<>]*>\s*)+", "", _ANCHOR.sub("", line).strip())


def _stops(lines: _Lines, i: int, start: int) -> bool:
    line = lines.bare(i)
    if lines.shown[start].lstrip().startswith(">") and lines.roles[i] == "text":
        is_lazy = line and lines.bare(i - 1)
        if not lines.shown[i].lstrip().startswith(">") and not is_lazy:
            return True
    is_break = _RULE.match(line) or _ATX.match(line) or _PROOF.match(line) or _OTHER.match(line)
    return lines.roles[i] == "edge" or bool(is_break) or line.startswith(("</div", "<div", "<details"))


def _end_of_sentences(lines: _Lines, start: int, limit: int, first: str) -> int:
    """Where a statement with no frame ends: at a new paragraph of prose, after a full stop."""
    last, dollars = first, first.count("$$")
    for i in range(start + 1, limit):
        if line := lines.bare(i):
            is_new = not lines.bare(i - 1) and not dollars % 2 and last
            is_over = re.search(r"[.!?](?:[\s*_$]|\\[\],]|\\end\{\w+\*?\})*$", last[-80:])
            if is_new and (is_over or last.endswith("$$")) and not _GOES_ON.match(line):
                return i
            last, dollars = f"{last[-80:]} {line}", dollars + line.count("$$")
        elif lines.roles[i] == "claim":
            return i
    return limit
