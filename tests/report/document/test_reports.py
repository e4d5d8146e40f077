"""What the reports say, from real findings."""

import json
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import jsonschema
import pytest

from fqi_verify.auditing import Audit
from fqi_verify.auditing.builtin import course, curves
from fqi_verify.checking import Settings, check
from fqi_verify.language import VOCABULARY, Claim, load_claims
from fqi_verify.language.latex import Notation
from fqi_verify.lecture import results
from fqi_verify.report.document import claims_report, course_report
from fqi_verify.report.document.counterexample import counterexample
from fqi_verify.report.document.mathml import mathml
from fqi_verify.report.document.prose import expression

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text(encoding="utf-8"))


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.DOTALL)).split())


@pytest.mark.parametrize("form", ["html", "markdown", "tex"])
def test_each_format_gives_the_answer_and_points_at_the_line(notes, form):
    text = claims_report(notes, Settings(seed=7), form)
    assert "2 of 4 claims are proved" in text
    assert f"notes.md, line {notes['monotone'].claim.origin.line}" in text
    assert "seed 7" in text


def test_the_graph_has_the_claims_that_a_proof_used(notes):
    page = claims_report(notes, Settings(), "html")
    assert re.findall(r'data-from="(.*?)" data-to="(.*?)"', page) == [
        ("claim-monotone", "claim-monotone_twice")
    ]


def test_names_that_look_alike_get_their_own_anchors():
    findings = check([Claim(name, show="1 < 2") for name in ["a b", "a_b", "A-B", "日本", "語", "graph"]])
    anchors = re.findall(r'<section id="(.*?)"', claims_report(findings, Settings(), "html"))
    assert len(set(anchors)) == len(anchors) > len(findings)


def test_a_false_step_is_shown_under_a_true_claim():
    claim = Claim(given={"x": "Real"}, steps=["x * x >= x"], show="x * x >= 0")
    text = words(claims_report(check([claim]), Settings(), "html"))
    assert "1 needs attention" in text
    assert "the hypotheses hold, but step 1 would need" in text


def test_the_diagram_and_the_table_hold_the_numbers_of_the_witness():
    claim = Claim(given={"q": "Seq[VFunction]"}, show="r + q[1] <= 1/2")
    witness = {
        "gamma": "2/3",
        "P": [[["1/4", "3/4"], [0, 1]], [[0, 1], [0, 1]]],
        "r": [["5/7", 0], [0, 0]],
        "d0": [1, 0],
        "q": [[-1, 2], [0, 0]],
    }
    _, panels = counterexample(check(claim, witnesses=[witness]).witness, Notation(claim))
    figure, table = (panel.blocks[0] for panel in panels.panels)
    assert {(arrow.source, arrow.target): arrow.lines for arrow in figure.content.arrows} == {
        (None, 0): ("start",),
        (0, 0): ("a₀: r = 5/7, p = 1/4",),
        (0, 1): ("a₀: r = 5/7, p = 3/4", "a₁: r = 0"),
        (1, 1): ("r = 0",),
    }
    assert table.rows[0] == ["s₀", "a₀", "5/7 → 1/4 s₀ + 3/4 s₁", "−1", "0"]


def test_the_json_of_claims_follows_its_schema(notes):
    document = json.loads(claims_report(notes, Settings(), "json"))
    jsonschema.validate(document, SCHEMA)
    for entry, finding in zip(document["claims"], notes, strict=True):
        assert entry.items() >= finding.json().items()
        assert Claim.from_table(entry["name"], entry["claim"]) == finding.claim
    document["claims"][0]["verdict"] = "true"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, SCHEMA)


def test_the_json_of_the_lecture_follows_its_schema(excerpt_of_the_lecture):
    document = json.loads(course_report(excerpt_of_the_lecture, "json"))
    jsonschema.validate(document, SCHEMA)
    tail, coverage = document["plots"]
    printed, corrected, _ = (series["y"] for series in tail["series"])
    assert max(corrected) < 1 < max(printed)
    supremum, by_step = (series["y"] for series in coverage["series"])
    assert by_step == sorted(by_step)
    assert 0.9 * supremum[0] < by_step[-1] < supremum[0]


def test_the_report_on_the_lecture_shows_an_error_with_its_repair(excerpt_of_the_lecture):
    page = course_report(excerpt_of_the_lecture, "html")
    assert page == course_report(excerpt_of_the_lecture, "html")
    assert "1 of the 4 results is proved as printed" in words(page)
    assert 'class="edge exposed" data-from="concentrability_max" data-to="uniform_concentrability"' in page
    section = page.partition('<section id="theorem_5">')[2].partition("</section>")[0]
    for part in [
        "As printed ✗ refuted",
        "Corrected ✓ proved",
        "would need",
        "Derivation, by sympy",
        "The search tried",
    ]:
        assert part in words(section)
    assert 'class="changed"' in section
    assert 'class="diagram"' in section


def test_the_plotted_bounds_fall_at_their_rates_and_stay_above_the_simulation():
    (plot,) = curves._rates(Audit(course(), (), seed=0, effort=1, is_whole=False))
    slow, fast, nonstationary, simulated, _ = (series.values for series in plot.series)
    assert slow[-2] / slow[-1] == pytest.approx(10**0.25, rel=0.05)
    assert fast[-2] / fast[-1] == pytest.approx(10**0.5, rel=0.05)
    assert all(loss < min(bounds) for loss, *bounds in zip(simulated, slow, fast, nonstationary, strict=True))


def every_formula():
    """Of the lecture and the corpus, and each template of the vocabulary."""
    claims = [form.claim for result in results().values() for form in result.forms]
    claims += [
        claim for path in sorted((ROOT / "tests/corpus").glob("*.toml")) for claim in load_claims(path)
    ]
    found = {re.sub(r"#\d", "x", t).replace("#M", "") for word in VOCABULARY.values() for t in word.latex}
    found |= {expression(line.math).latex for result in results().values() for line in result.derivation}
    for claim in claims:
        found |= set(
            map(Notation(claim).latex, [*claim.let.values(), *claim.assume, *claim.lines, claim.show])
        )
    return sorted(found)


def test_no_formula_leaves_latex_on_the_page():
    for latex in every_formula():
        assert not re.search(r"[\\^$&]", words(mathml(latex, True))), latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
@pytest.mark.parametrize("subject", ["claims", "lecture"])
def test_the_handout_compiles(subject, request, tmp_path):
    if subject == "claims":
        source = claims_report(request.getfixturevalue("notes"), Settings(), "tex")
    else:
        source = course_report(request.getfixturevalue("excerpt_of_the_lecture"), "tex")
        formulas = "\n\n".join(f"${latex}$" for latex in every_formula())
        source = source.replace(r"\end{document}", formulas + r"\end{document}")
    (tmp_path / "a.tex").write_text(source, encoding="utf-8")
    command = [
        "pdflatex",
        "-draftmode",
        "-no-shell-escape",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "a.tex",
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
