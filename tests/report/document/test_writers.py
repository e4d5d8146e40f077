"""A user's text stays text in each format, as the program that reads that format sees it."""

import re
import shutil
import subprocess
from html import unescape
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.graph import Graph, Node
from fqi_verify.report.document.html import html
from fqi_verify.report.document.markdown import PAGE_BUDGET, markdown
from fqi_verify.report.document.mathml import mathml
from fqi_verify.report.document.tex import tex

TEXTS = [
    "<script>",
    r"a_b & 50% \input{x}",
    "[bold]x | y",
    "</title><img src=x>",
    "**x** _y_ `z` ~~w~~ ![a](b) &amp;",
    "$x$ and $$y$$ ^^5c #1",
    "# 1. - www.example.org https://example.org a@example.org :smile:",
    "1. {{ 7 * 7 }} \"q\" 'r' -- ``s'' <<",
]
PLACES = 10


def everywhere(text):
    """A document with `text` in each kind of place."""
    blocks = [
        b.Paragraph(text),
        b.Paragraph([b.Code(text), " ", b.Strong(text), " ", b.Link("here", text)]),
        b.Items([text]),
        b.Lines([("if", text)]),
        b.Table(["a", "b"], [[text, "c"], [b.Code(text), "d"]]),
    ]
    return b.Document(text, "Subtitle", [], [b.Section("here", text, blocks)])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags += [(tag, [name for name, _ in attributes])] * (tag not in ("span", "code"))

    def handle_data(self, data):
        self.text += data


def on_github(source):
    return cmarkgfm.markdown_to_html_with_extensions(
        source, Options.CMARK_OPT_UNSAFE, ["table", "autolink", "strikethrough", "tasklist"]
    )


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("write", [html, lambda document: on_github(markdown(document))], ids=["html", "md"])
def test_text_adds_no_markup(write, text):
    page = Page(write(everywhere(text)))
    assert page.tags == Page(write(everywhere("plain"))).tags
    assert page.text.count(text) >= PLACES


def test_text_cannot_start_a_formula_or_an_emoji_on_github():
    assert not re.search(r"\$x\$|:smile:", on_github(markdown(b.Document("$x$ :smile:", "", [], []))))


@pytest.mark.parametrize("text", ["<script>", 'x"] --> n9["', "%%{init}%%\n```"])
def test_a_name_stays_a_label_in_the_graph(text):
    def drawn(label):
        graph = Graph((Node("a", label, "proved"), Node("b", "b", "proved", ("a",))))
        return b.Document("", "", [b.Figure(graph, "")], [])

    assert {tag for tag, _ in Page(html(drawn(text))).tags} == {tag for tag, _ in Page(html(drawn("x"))).tags}
    (label,) = re.findall(r'n0\["([\w ,/=#;]*)<br>proved"\]', markdown(drawn(text)))
    assert unescape(label.replace("#", "&#")) == text


@pytest.mark.parametrize("write", [html, markdown, tex])
def test_control_characters_are_spelt_out(write):
    written = write(everywhere("a\x1b[2J\x00\u202e\ud800b"))
    assert not re.search("[\x1b\x00\u202e\ud800]", written)
    assert "x1b" in written


@pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs pdflatex and pdftotext"
)
def test_text_compiles_and_is_printed_as_typed(tmp_path):
    alphabets = ["".join(map(chr, range(first, first + 96))) for first in (0xA0, 0x100, 0x370, 0x2010)]
    others = [*alphabets, "Лемма 日本語 🙂 γ ≤ x₁²", "one\n\ntwo", "[1]", "*", "x" * 300_000]
    sections = [section for text in [*TEXTS, *others[:-1]] for section in everywhere(text).sections]
    formula = b.Paragraph(b.Math(r"\mathrm{été\_日} \le \changed{\left(\frac{1}{2}\right)^{\changed{2}}}"))
    document = b.Document(TEXTS[1], "", [formula, b.Paragraph(others[-1])], sections)
    (tmp_path / "a.tex").write_text(tex(document), encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "a.pdf", "-"], text=True)
    for text in TEXTS[:3]:
        assert "".join(printed.split()).count("".join(text.split())) >= PLACES - 1
    assert "[U+65E5]" in printed


def test_markdown_keeps_within_what_github_will_typeset():
    hidden = b.Details("Steps", [b.Paragraph(b.Math(r"\frac{x + 1}{y + 1}", source="hidden"))] * 1000)
    last = b.Paragraph(b.Math(r"\left|x\right| < \operatorname{Var}_{k}", source="last"))
    source = markdown(b.Document("", "", [hidden, last], []))
    formulas = re.findall(r"\$`(.*?)`\$", source)
    assert PAGE_BUDGET - 3 < sum(1 + formula.count("{") for formula in formulas) <= PAGE_BUDGET
    assert formulas[-1] == r"\left\vert x\right\vert \lt \mathrm{Var}_k"
    assert source.count("`hidden`") == 1001 - len(formulas)


def test_a_long_formula_wraps_without_losing_a_symbol():
    terms = [f"x_{{{i}}}" for i in range(40)]
    long = mathml(rf"\left\|{' + '.join(terms)}\right\|_\infty \le \changed{{{' - '.join(terms)}}}")
    plain = [f"x{i}" for i in range(40)]
    assert Page(long).text == f"‖{'+'.join(plain)}‖∞≤{'−'.join(plain)}"
    assert long.count("<math>") > 40
    assert mathml("x + y").count("<math>") == 1


def test_a_sign_is_not_spaced_as_a_difference():
    assert re.findall(r'rspace="([\d.]+)em">−', mathml(r"-x - y \le -z")) == ["0", "0.22", "0"]
