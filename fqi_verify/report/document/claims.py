"""The report on a user's own claims."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from fqi_verify.checking import Finding, Findings, Settings
from fqi_verify.checking.description import CAVEATS, VERDICTS
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document import evidence
from fqi_verify.report.document.counterexample import failure
from fqi_verify.report.document.glossary import glossary
from fqi_verify.report.document.graph import Graph, Node
from fqi_verify.report.document.statement import statement
from fqi_verify.report.document.trust import made_with, trust


def default_title(findings: Findings) -> str:
    files = dict.fromkeys(PurePath(f.claim.origin.file).name for f in findings if f.claim.origin.file)
    return f"The claims in {' and '.join(files)}" if 0 < len(files) <= 2 else "Checked claims"


def claims_document(findings: Findings, settings: Settings, title: str) -> b.Document:
    anchors = _anchors([finding.name for finding in findings])
    entries = list(zip(anchors, findings, strict=True))
    cited = _cited(entries)
    graph = Graph(tuple(Node(a, f.name, f.verdict, tuple(cited[a].values())) for a, f in entries))
    caption = (
        "An arrow leads from a claim to one whose proof uses it."
        if graph.arrows()
        else "No proof uses another of these claims."
    )
    return b.Document(
        title,
        made_with(settings),
        _summary(entries),
        [
            b.Section("graph", "What rests on what", [b.Figure(graph, caption)], in_handout=False),
            b.Section(
                "claims",
                "The claims",
                [*glossary(f.claim for f in findings), *(_section(a, f, cited[a]) for a, f in entries)],
            ),
            trust(settings),
        ],
    )


def _anchors(names: Sequence[str]) -> list[str]:
    """A distinct anchor for each name, of characters that are safe in every format."""
    seen: Counter[str] = Counter()
    anchors = []
    for name in names:
        slug = "_".join(re.findall(r"[a-z0-9]+", name.lower()))[:60]
        seen[slug] += 1
        anchors.append(f"claim-{slug}" + f"-{seen[slug]}" * (seen[slug] > 1))
    return anchors


def _cited(entries: Sequence[tuple[str, Finding]]) -> dict[str, dict[str, str]]:
    """For each claim, the anchors of the claims that its proof used, by name."""
    anchors = {(f.claim.origin.file, f.name): anchor for anchor, f in reversed(entries)}
    used = {anchor: [(f.cites.get(name, ""), name) for name in f.lemmas] for anchor, f in entries}
    return {a: {key[1]: anchors[key] for key in keys if key in anchors} for a, keys in used.items()}


def _summary(entries: Sequence[tuple[str, Finding]]) -> list[b.Block]:
    counts: Counter[str] = Counter(finding.verdict for _, finding in entries)
    flawed = [(a, f) for a, f in entries if f.verdict != "proved" or f.caveat or not f.is_expected()]
    flawed.sort(key=lambda entry: (entry[1].is_expected(), entry[1].verdict == "not-refuted"))
    proved = counts["proved"]
    surprises = sum(not finding.is_expected() for _, finding in entries)
    lead = f"{proved} of {b.counted(len(entries), 'claim')} {'is' if proved == 1 else 'are'} proved. "
    for verdict, doubt in CAVEATS.items():
        if doubtful := sum(f.verdict == verdict and bool(f.caveat) for _, f in entries):
            lead += f"{b.counted(doubtful, f'{verdict} claim')} {'is' if doubtful == 1 else 'are'} {doubt}. "
    if surprises:
        lead += f"{surprises} {'needs' if surprises == 1 else 'need'} attention."
    elif flawed:
        lead += "None that was meant to hold is refuted."
    rows = [[b.Link(a, f.name), _badge(f), gist(f)] for a, f in flawed]
    return [
        b.Paragraph(lead, "lead"),
        b.Tally([(counts[verdict], verdict, verdict) for verdict in VERDICTS if counts[verdict]]),
        *[b.Table(["Claim", "Verdict", "Finding"], rows, prose=(2,))] * bool(rows),
    ]


def gist(finding: Finding) -> b.Text:
    parts: list[b.Text] = []
    if finding.witness:
        parts.append(["On a counterexample, it ", failure(finding.witness), ". "])
    elif finding.caveat:
        parts.append(f"{finding.caveat.capitalize()}. ")
    elif finding.verdict == "vacuous":
        parts.append("The hypotheses contradict each other. ")
    elif finding.verdict == "not-refuted":
        parts.append("Neither a proof nor a counterexample was found. ")
    if finding.first_false_step is not None:
        parts.append(
            f"Step {finding.first_false_step + 1} is {finding.steps[finding.first_false_step].verdict}. "
        )
    if finding.conditions:
        parts.append(f"It takes {', '.join(finding.conditions)} on trust. ")
    if finding.repairs and finding.is_expected():
        parts.append(f"It is repaired by {', '.join(finding.repairs)}.")
    elif finding.should_fail:
        parts.append(
            "It is marked as false."
            if finding.is_expected()
            else "It is marked as false, but was not refuted."
        )
    return parts


def _section(anchor: str, finding: Finding, cited: dict[str, str]) -> b.Section:
    claim, origin = finding.claim, finding.claim.origin
    place = origin.file + f", line {origin.line}" * bool(origin.line)
    about: b.Text = [b.Code(claim.name), *(f" · {text}" for text in (claim.source, place) if text)]
    blocks = [
        b.Paragraph(about, "note"),
        b.Panels([b.Panel("", [statement(finding.claim, finding.scope)], finding.verdict)]),
        *(
            b.Paragraph(
                ["The claim asks for some positive ", b.Code(name), ". It is shown at one value."], "note"
            )
            for name in finding.constants
        ),
        *evidence.refutation(finding),
        *evidence.steps(finding),
        *evidence.grounds(finding, {name: b.Link(target, name) for name, target in cited.items()}),
    ]
    return b.Section(anchor, [claim.title.strip() or claim.name, " ", _badge(finding)], blocks)


def _badge(finding: Finding) -> b.Badge:
    return b.Badge(finding.verdict, finding.caveat and f"{finding.verdict}, {CAVEATS[finding.verdict]}")
