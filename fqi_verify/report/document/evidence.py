"""Why a finding has its verdict: the counterexample, the steps, the proof's sources, the search."""

from collections.abc import Iterator, Mapping

from fqi_verify.checking import Finding, Judgement
from fqi_verify.language.latex import Notation
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.counterexample import counterexample
from fqi_verify.report.document.numbers import measured
from fqi_verify.report.document.statement import formula

Links = Mapping[str, b.Text]  # for each name that a proof may cite


def refutation(finding: Finding, title: str = "Counterexample") -> Iterator[b.Block]:
    if finding.witness:
        yield b.Details(title, counterexample(finding.witness, Notation(finding.claim)), unfolded=True)


def steps(finding: Finding, title: str = "Steps") -> Iterator[b.Block]:
    """Each step with its verdict, and the witness to the first false one."""
    if not finding.steps:
        return
    notation, false = Notation(finding.claim), finding.first_false_step
    lines = [
        ([f"{i} ", b.Badge(step.verdict)], formula(notation, step.text))
        for i, step in enumerate(finding.steps, 1)
    ]
    blocks: list[b.Block] = [b.Lines(lines)]
    proved = sum(step.verdict == "proved" for step in finding.steps)
    gist = f"{proved} of {len(finding.steps)} proved"
    if false is not None and (witness := finding.steps[false].witness):
        gist = f"step {false + 1} is the first that fails"
        if witness == finding.witness:
            blocks.append(b.Paragraph(f"Step {false + 1} fails at the counterexample above."))
        else:
            blocks += counterexample(witness, notation)
    yield b.Details(f"{title}: {gist}", blocks, unfolded=false is not None)


def grounds(finding: Finding, links: Links) -> Iterator[b.Block]:
    """What the proof cites or where it stopped, how close the search came, and any warning."""
    conclusion, sentences = finding.conclusion, []
    if finding.verdict == "vacuous":
        yield b.Paragraph("The hypotheses contradict each other, so the claim says nothing.", "warning")
    if cited := [*(links.get(name, name) for name in finding.lemmas), *map(b.Code, finding.results)]:
        sentences.append(["The proof uses ", b.joined(cited), ". "])
    if finding.verdict == "not-refuted" and conclusion.left:
        sentences.append(["No proof was found. What is left: ", b.Code(conclusion.left), ". "])
    if finding.instances.tried and not finding.witness:
        met, tried = finding.instances.met_hypotheses, finding.instances.tried
        sentences.append(
            [
                f"The search tried {b.counted(tried, 'instance')}, of which {met:,} met the hypotheses. ",
                _closest(conclusion),
            ]
        )
    if sentences:
        yield b.Paragraph(sentences, "note")
    for warning in finding.warnings:
        yield b.Paragraph(warning[:1].upper() + warning[1:], "warning")


def _closest(judgement: Judgement) -> str:
    close = judgement.closest
    if close is None:
        return ""
    sides = f"{measured(close.left)} against {measured(close.right)}"
    if close.ratio is None or close.ratio <= 0:
        return f"At its closest, the two sides were {sides}."
    return f"At its closest, the smaller side was {measured(100 * close.ratio)}% of the larger: {sides}."
