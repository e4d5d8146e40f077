"""The report on a folder, and the text that it quotes."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from fqi_verify.report.document import blocks as b
from fqi_verify.report.document import course_report
from fqi_verify.report.document.graph import Graph, Node
from fqi_verify.report.document.safe_math import COMMANDS, safe_lines
from fqi_verify.report.document.tex import tex

SCHEMA = json.loads((Path(__file__).parents[3] / "docs/report.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("typed", "lines"),
    [
        (r"\begin{align}a &\le b \label{x}\\ &= \tfrac12\end{align}", [r"a\le b", r"=\frac{1}{2}"]),
        (r"\Bigl( γ x \Bigr) \text{ for all $k$}", [r"(\gamma x)\text{ for all }k"]),
        (r"\arg\max\ x~y", [r"\operatorname{arg}\max \;x\;y"]),
        (r"\begin{bmatrix}a & b\end{bmatrix}^\intercal", [r"\begin{bmatrix} a& b \end{bmatrix}^{\top }"]),
    ],
)
def test_real_formulas_are_typeset(typed, lines):
    assert [line.latex for line in safe_lines(typed)] == lines


@pytest.mark.parametrize(
    "typed",
    [
        r"\input{x}",
        r"\href{x}{y}",
        "^^5cinput",
        "a`b",
        r"\text{<b>}",
        "a}",
        "{a",
        r"\left(a",
        "x^a^b",
        "5%",
        r"\changed{a}",
    ],
)
def test_anything_else_is_not(typed):
    assert safe_lines(typed) is None


def test_the_page_can_show_every_listed_command():
    alone = ("begin", "end", "left", "right", "not")
    assert [x for x in COMMANDS if x not in alone and not safe_lines(f"a \\{x}{{x}}{{y}}")] == []


def compiled(source, folder):
    (folder / "a.tex").write_text(source, encoding="utf-8")
    command = [
        "pdflatex",
        "-draftmode",
        "-no-shell-escape",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "a.tex",
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout[-1500:]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_whatever_passes_compiles(tmp_path, folder):
    chance, words = random.Random(0), [f"\\{name} " for name in COMMANDS]
    signs = [
        *"{}{}^_'x1()[],&|.",
        "\\\\",
        r"\left(",
        r"\right.",
        r"\begin{cases}",
        r"\end{cases}",
        r"\text{a, b}",
    ]
    typed = [f"{word}{{x}}{{y}}" for word in words]
    typed += [
        "".join(chance.choice(chance.choice([words, signs, signs])) for _ in range(6)) for _ in range(6000)
    ]
    lines = [line for latex in typed for line in safe_lines(latex) or ()]
    assert len(lines) > 1000
    compiled(tex(b.Document("", "", [b.Paragraph(line) for line in lines], [])), tmp_path)
    compiled(course_report(folder, "tex"), tmp_path)


def test_each_statement_is_quoted_once_and_its_text_stays_text(folder):
    page = course_report(folder, "html")
    assert page.count("<blockquote>") == len(folder.standings) == 6
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page and not re.search(
        r"<script|<img|javascript:\w+\(\)\"", page
    )
    assert page.index('id="errors"') < page.index('id="graph"') < page.index('id="results"')
    assert str(folder.book.folder) not in page
    assert 'class="edge exposed" data-from="s-lem-false" data-to="s-thm-user"' in page


def test_markdown_quotes_with_no_markup_of_the_users(folder):
    import cmarkgfm

    text = course_report(folder, "markdown")
    assert r"> For every $`x`$" in text
    rendered = cmarkgfm.github_flavored_markdown_to_html(text, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert not re.search(r"<img|<script|href=\"[^#]", rendered) and "&lt;script&gt;" in rendered


def test_the_json_follows_the_schema(folder):
    document = json.loads(course_report(folder, "json"))
    jsonschema.validate(document, SCHEMA)
    assert [x["status"] for x in document["statements"]] == [
        "corrected",
        "proved",
        "unstated",
        "open",
        "open",
        "unstated",
    ]


def test_statements_that_use_each_other_still_have_a_graph():
    graph = Graph.acyclic([Node("a", "a", "proved", ("b",)), Node("b", "b", "proved", ("a",))])
    assert graph.arrows() == [("b", "a")]
