"""Statements, includes and macros, as real notes write them."""

import pytest

from fqi_verify.texts.book import Book
from fqi_verify.texts.listing import listed


@pytest.fixture
def book(tmp_path):
    def read(**files):
        root = tmp_path / "course"
        for name, text in files.items():
            path = root / name.replace("__", "/").replace("_dot_", ".")
            path = path.with_name(".".join(path.name.rsplit("_", 1))) if "_dot_" not in name else path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return Book(root, listed(root))

    return read


def found(book):
    return [(passage.kind, passage.label) for passage in book.passages]


@pytest.mark.parametrize(
    ("text", "kind", "label", "title"),
    [
        ("::: {#thm-x}\n## Name\n\nBody.\n:::", "theorem", "thm-x", "Name"),
        (':::{#prp-x name="A {b}"}\nBody.\n:::', "proposition", "prp-x", "A {b}"),
        (":::: {.callout-note}\n::: {.wide #cor-x} :::\nBody.\n:::\n::::", "corollary", "cor-x", ""),
        ("1. An item\n\n   ::: {#lem-x}\n   Body.\n   :::", "lemma", "lem-x", ""),
        ('::: {.lemma #x name="Name"}\nBody.\n:::', "lemma", "x", "Name"),
        ("::: {#thm-a-claim}\nBody.\n\n::: {.proof}\nClear.\n:::\n:::", "theorem", "thm-a-claim", ""),
        ("```{prf:theorem} Name\n:label: x\n:class: big\n\nBody.\n```", "theorem", "x", "Name"),
        (":::{prf:lemma}\n---\nlabel: x\n---\nBody.\n:::", "lemma", "x", ""),
        ("`````{note}\n```{prf:corollary} A claim\nBody.\n```\n`````", "corollary", "A claim", "A claim"),
        ('```{theorem, x, name="Name"}\nBody.\n```', "theorem", "x", "Name"),
        ("**Lemma 3 (Name):** Body.", "lemma", "Lemma 3", "Name"),
        ("**Lemma 3.1.** Body.\n\nAnother paragraph.", "lemma", "Lemma 3.1", ""),
        ("**Theorem A.2** (Name (long)). Body.", "theorem", "Theorem A.2", "Name (long)"),
        ("__Corollary: Name.__ Body.\n**Proof.** Clear.", "corollary", "Name", "Name"),
        ('Text.\n\n---\n<a name="x"></a>\n**Lemma (Name):**\nBody.\n\n---\nMore.', "lemma", "Name", "Name"),
        ("> **Proposition:**\n> Body.\n\nMore.", "proposition", "proposition-1", ""),
        ('<div class="theorem">\n<strong>Theorem 2.</strong>\nBody.\n</div>', "theorem", "Theorem 2", ""),
        ("So we get\n**Theorem (A long\nname):** Body.", "theorem", "A long name", "A long name"),
        ('!!! lemma "Name"\n\n    Body.\n\nMore.', "lemma", "Name", "Name"),
        ("> [!theorem] Name\n> Body.\n\nMore.", "theorem", "Name", "Name"),
        ("### Theorem 4 (Name)\n\nBody.\n\n### Proof", "theorem", "Theorem 4", "Name"),
        ("\\begin{lemma}\\label{x}\nBody.\n\\end{lemma}", "lemma", "x", ""),
    ],
)
def test_a_statement_in_markdown(book, text, kind, label, title):
    (passage,) = book(a_md=f"---\ntitle: T\n---\n\n{text}\n").passages
    assert (passage.kind, passage.label, passage.title) == (kind, label, title)
    assert passage.body.replace("\\label{x}\n", "") == "Body."


@pytest.mark.parametrize(
    "text",
    [
        "```markdown\n::: {#thm-x}\nBody.\n:::\n```",
        "<!--\n**Lemma 1.** Body.\n-->",
        "{% comment %}\n\n**Lemma 1.** Body.\n{% endcomment %}",
        "**Lemma 3** says that it holds.",
        "**Lemma 3 implies** that it holds.",
        "**Proof of Lemma 3.** Clear.",
        "As we saw in\n**Lemma 3**. Hence it holds.",
        "::: {#def-x}\nBody.\n:::\n\n::: {#exm-lemma}\nBody.\n:::",
        "## Theorem proving\n\nText.",
    ],
)
def test_what_is_no_statement(book, text):
    assert found(book(a_md=text)) == []


def test_a_paragraph_goes_on_through_its_displays_and_its_claim(book):
    text = "**Lemma 1.** If\n\n$$\nx > 0\n$$\n\nthen so.\n\n"
    text += "```claim\nshow = '1 > 0'\n```\n\nNext.\n\n```claim\n```"
    read = book(a_md=text)
    (passage,) = read.passages
    assert passage.body.endswith("then so.")
    assert (read.enclosing(passage.file, 9), read.enclosing(passage.file, 15)) == (passage, None)


def test_environments_go_by_what_they_print(book):
    preamble = r"""
        \newtheorem{main}{Main Theorem}[section] \newtheorem{prop}[main]{Property} \newtheorem*{l*}{Lemma}
        \declaretheorem[name=Corollary,sibling=main]{after} \newtcbtheorem[]{boxed}{Theorem}{colback=red}{th}
        \newenvironment{mine}[1]{\begin{lemma}[#1]}{\end{lemma}}
    """
    text = r"""\documentclass{book}\usepackage{amsthm,own}\begin{document}
        \begin{main}[{A [b]}] \begin{equation}\label{eq}\end{equation} \label{a} \end{main}
        \begin{prop}\label{no}\end{prop} \begin{l*}[Named] 5\% \end{l*}
        \begin{after}\label{b}\end{after} \begin{boxed}{Title}{c} \end{boxed} \begin{mine}\label{d}\end{mine}
        \begin{restatable}[T]{proposition}{again}\label{e}\end{restatable}
        \iffalse \ifx a b \fi $a \iff b$ \begin{lemma}\label{no}\end{lemma} \fi % \begin{lemma}
        \begin{comment}\begin{lemma}\end{lemma}\end{comment} \verb|\begin{lemma}|
        \end{document}
        \begin{lemma}\label{no}\end{lemma}
    """
    assert found(book(own_sty=preamble, main_tex=text)) == [
        ("theorem", "a"),
        ("lemma", "Named"),
        ("corollary", "b"),
        ("theorem", "th:c"),
        ("lemma", "d"),
        ("proposition", "e"),
    ]


def lemma(label):
    return rf"\begin{{lemma}}\label{{{label}}}\end{{lemma}}" + "\n"


def test_includes_give_the_order_and_each_file_counts_once(book):
    main = "\\documentclass{book}\n\\chapter{One}\n\\input{z/b}\n\\chapter{Two}\n\\include{a}\n\\input a\n"
    read = book(main_tex=main, a_tex=lemma("a"), z__b_tex="\\input{z/c}\n" + lemma("b"), z__c_tex=lemma("c"))
    assert [(x.label, read.chapters[x]) for x in read.passages] == [("c", "One"), ("b", "One"), ("a", "Two")]
    assert read.passages[1].place.endswith("b.tex, line 2") and not read.faults + read.notes


def test_files_come_in_the_order_of_the_book_and_else_of_their_numbers(book):
    files = {f"{name}_qmd": f"::: {{#thm-{name}}}\n:::\n" for name in ("w10", "w2", "last", "first")}
    read = book(_quarto_yml="book:\n  title: Control\n  chapters: [last.qmd, first.qmd]\n", **files)
    assert [x.label[4:] for x in read.passages] == ["last", "first", "w2", "w10"]
    assert read.subject == "Control"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_tex": "\n\\input{../secret}"}, "a.tex, include (line 2): '../secret' is outside"),
        ({"a_qmd": "{{< include ../secret.tex >}}"}, "'../secret.tex' is outside"),
        ({"a_md": "```{include} /../secret.tex\n```"}, "is outside"),
        ({"a_tex": "\\input{b}", "b_tex": "\\input{a}"}, "a.tex includes"),
        ({"a_qmd": "{{< include a.qmd >}}"}, "this is a cycle"),
        ({f"f{i}_tex": f"\\input{{f{i + 1}}}" for i in range(40)}, "deeper than the limit of 30"),
    ],
)
def test_a_bad_include_is_refused_by_name(book, tmp_path, files, cause):
    (tmp_path / "secret.tex").write_text(lemma("secret"))
    read = book(**files)
    assert cause in str(read.faults[0]) and not read.passages


def test_a_link_out_of_the_folder_is_not_read(book, tmp_path):
    (tmp_path / "secret.tex").write_text(lemma("secret"))
    (tmp_path / "course").mkdir()
    (tmp_path / "course/link.tex").symlink_to(tmp_path / "secret.tex")
    (tmp_path / "course/up").symlink_to(tmp_path)
    read = book(a_tex="\\input{up/secret}")
    assert len(read.faults) == 2 and not read.passages


def test_a_missing_include_is_noted(book):
    read = book(a_tex="\\input{glyphtounicode}\n" + lemma("a"))
    assert "no file 'glyphtounicode'" in read.notes[0] and not read.faults


def test_hidden_and_ignored_files_are_left_out(book, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("/course/old.tex\n_site/\n")
    files = {name: lemma(name) for name in ("old_tex", "_site__a_tex", "w__x_tex", "w__keep_tex", "new_tex")}
    read = book(**files, w___dot_gitignore="*.tex\n!keep.tex\n", _dot_old__a_dot_tex=lemma("hidden"))
    assert [x.label for x in read.passages] == ["new_tex", "w__keep_tex"]


def test_a_label_that_two_files_have_needs_its_file(book):
    read = book(a_md="**Lemma 1.** A.", b_md='<a name="own"></a>\n**Lemma 1.** B.')
    with pytest.raises(ValueError, match=r'"a.md#Lemma 1" \(.*a.md, line 1\) or "b.md#Lemma 1"'):
        read.passage("Lemma 1")
    second = read.passages[1]
    assert (
        read.passage("b.md#Lemma 1") is read.passage("own") is read.passage("Lemma 1", second.file) is second
    )


def test_the_macros_in_force_are_those_of_the_document_at_that_place(book):
    first = "\\newcommand{\\V}{\\W}\n\\def\\W{v}\n\n\\renewcommand\\W{u}\n\\providecommand{\\W}{no}\n"
    read = book(a_tex=first, b_tex="\\newcommand{\\W}{w} \\let\\X\\W % \\def\\Y{y}", c_md="Text.")
    a, b, c = (str(read.folder / name) for name in ("a.tex", "b.tex", "c.md"))
    assert read.macros([r"\V + \Y"], a, 3) == [r"\newcommand{\V}{\W}", r"\def\W{v}"]
    assert read.macros([r"\W"], a, 9) == [r"\newcommand{\W}{u}"]
    assert read.macros([r"\X"], b, 1) == [r"\newcommand{\X}{\W}", r"\newcommand{\W}{w}"]
    with pytest.raises(ValueError, match=r"defines \\W in two ways: in .*a.tex, line 2, and in"):
        read.macros([r"\W"], c, 1)
    assert read.macros([r"\W"], c, 1, own=[r"\def\W{mine}"]) == []


def test_macros_come_from_the_settings_of_a_site_too(book):
    script = r"""MathJax = {tex: {macros: {EXP: "\\mathbb{E}", NORM: ['\\| #1 \\|', 1]}}}"""
    read = book(mathjax_html=script, myst_yml="project:\n  math:\n    '\\hi': 'h_#1'\n", a_md="")
    assert read.macros([r"\EXP \NORM \hi"]) == [
        r"\newcommand{\EXP}{\mathbb{E}}",
        r"\newcommand{\NORM}[1]{\| #1 \|}",
        r"\newcommand{\hi}[1]{h_#1}",
    ]
