"""Why a finding has its verdict: the counterexample, the steps, the proof's sources, the search."""

import math
from collections.abc import Mapping, Sequence

from fqi_verify.checking import Finding
from fqi_verify.checking.description import advice, at_every_value, left_to_prove
from fqi_verify.checking.findings import Judgement
from fqi_verify.language.latex import Notation
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.counterexample import counterexample, failure
from fqi_verify.report.document.numbers import measured
from fqi_verify.report.document.statement import formula, left_to_steps

Links = Mapping[str, b.Text]  # for each name that a proof may cite


def refutation(finding: Finding, title: str = "Counterexample") -> list[b.Block]:
    if not finding.witness:
        return []
    blocks = counterexample(finding.witness, Notation(finding.claim))
    if values := [text.replace("= ~", "≈ ") for text in finding.conclusion.values]:
        blocks.append(b.Paragraph(["There, ", b.joined(list(map(b.Code, values))), "."], "note"))
    if sentence := at_every_value(finding):
        blocks.append(b.Paragraph(sentence))
    return [b.Details(title, blocks, unfolded=True), *_mend(finding)]


def _mend(finding: Finding) -> list[b.Block]:
    if not finding.mend:
        return []
    lines: list[tuple[b.Text, b.Text]] = [
        (b.Badge(verdict, f"{sign} {change.key}"), b.Code(text))
        for change in finding.mend.changes
        for sign, verdict, text in (("-", "refuted", change.old), ("+", "proved", change.new))
        if text
    ]
    return [b.Details(f"A proved repair: {finding.mend.slip}", [b.Lines(lines)], unfolded=True)]


def steps(finding: Finding, title: str = "Steps", more: Sequence[b.Block] = ()) -> list[b.Block]:
    """Each step with its verdict, the witness to the first false one, and `more`."""
    notation, false = Notation(finding.claim), finding.first_false_step
    lines = [
        (
            b.Badge(step.verdict, f"step {i}" + f": {step.verdict}" * (step.verdict != "proved")),
            formula(notation, step.text),
        )
        for i, step in enumerate(finding.steps, 1)
    ]
    blocks: list[b.Block] = [b.Lines([*left_to_steps(finding.claim), *lines])] if lines else []
    if false is not None and (witness := finding.steps[false].witness):
        title += f": step {false + 1} is the first that fails"
        if finding.witness and witness.values == finding.witness.values:
            blocks.append(
                b.Paragraph([f"On the same counterexample, step {false + 1} ", failure(witness), "."])
            )
        else:
            blocks += counterexample(witness, notation, f"step {false + 1}")
    elif lines:
        title += f": {sum(step.verdict == 'proved' for step in finding.steps)} of {len(lines)} proved"
    for i, step in enumerate(finding.steps, 1):
        if step.verdict == "not-refuted" and step.left:
            blocks.append(b.Paragraph([f"Step {i} is open. ", *_open_goal(step)], "note"))
    blocks += more
    return [b.Details(title, blocks, unfolded=false is not None)] if blocks else []


def _open_goal(judgement: Judgement) -> list[b.Text]:
    sentences = filter(None, [*left_to_prove(judgement), advice(judgement)])
    parts = "".join(f"{said[0].upper()}{said[1:]}. " for said in sentences).split("`")
    return [b.Code(part) if i % 2 else part for i, part in enumerate(parts)]


def grounds(finding: Finding, links: Links) -> list[b.Block]:
    """What the proof cites or where it stopped, how close the search came, and any warning."""
    sentences: list[b.Text] = []
    if cited := [*(links.get(name, name) for name in finding.lemmas), *map(b.Code, finding.results)]:
        sentences.append(["The proof uses ", b.joined(cited), ". "])
    if trusted := [links.get(name, b.Code(name)) for name in finding.conditions]:
        sentences.append(["It takes ", b.joined(trusted), " on trust. "])
    if finding.verdict == "not-refuted" and finding.conclusion.left:
        sentences.append(["No proof was found. ", *_open_goal(finding.conclusion)])
    sentences += filter(None, [search(finding)])
    warnings = ["the hypotheses contradict each other, so the claim says nothing."] * (
        finding.verdict == "vacuous"
    )
    return [
        *[b.Paragraph(sentences, "note")] * bool(sentences),
        *(b.Paragraph(text[:1].upper() + text[1:], "warning") for text in (*warnings, *finding.warnings)),
    ]


def search(finding: Finding) -> str:
    """How close the search came, where it found no counterexample."""
    met, tried, close = finding.instances.met_hypotheses, finding.instances.tried, finding.conclusion.closest
    if finding.witness or not tried:
        return ""
    counts = f"The search tried {b.counted(tried, 'instance')}, of which {met:,} met the hypotheses."
    if close is None:
        return counts
    if close.relation == "==" and math.isclose(close.left, close.right, rel_tol=1e-9, abs_tol=1e-9):
        return f"{counts} The two sides agreed to within rounding."
    sides = f"{measured(close.left)} against {measured(close.right)}"
    if close.ratio is None or close.ratio <= 0:
        return f"{counts} At its closest, the two sides were {sides}."
    return f"{counts} At its closest, one side was {measured(100 * close.ratio)}% of the other: {sides}."
