"""A course chapter by chapter: at a glance, as graphs, and statement by statement."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fqi_verify.auditing import Audit, Outcome
from fqi_verify.auditing.outcomes import STATUSES, Standing
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.graph import Graph, Node
from fqi_verify.report.document.quotes import typeset
from fqi_verify.report.document.result import anchor, badge, links, result_section, unstated_section

WHOLE_GRAPH = 48  # nodes; past this, each chapter has a graph of its own

_CAPTIONS = {
    "proved": "proved as printed",
    "partly": "proved in part",
    "open": "open",
    "corrected": "false, and repaired",
    "refuted": "false",
    "unstated": "with no claim yet",
}
_THROUGH = (
    "An arrow leads from a result to one whose proof passes through it. The colour is the verdict on the "
    "printed form, in the worst reading. Red arrows and dashed outlines lead on from an error: "
    "those proofs use only its repair, or a part of it that holds."
)
_CITED = (
    "An arrow leads from a statement to one whose claim cites it. Red arrows and dashed outlines lead on "
    "from one that is false or open. No proof uses a false claim. Statements with no arrow are left out."
)


def headline(audit: Audit) -> list[b.Block]:
    counts = Counter(standing.status for standing in audit.standings)
    total, false = len(audit.standings), counts["refuted"] + counts["corrected"]
    lead = f"{counts['proved']} of {b.counted(total, 'statement')} {_is(counts['proved'])} proved as printed."
    if false:
        repaired = f", and {counts['corrected']} of those {_is(counts['corrected'])} repaired"
        repaired = ", with a proved repair" if counts["corrected"] == false else repaired
        lead += f" {false} {_is(false)} false{repaired * bool(counts['corrected'])}."
    tally = [(counts[status], status, _CAPTIONS[status]) for status in STATUSES if counts[status]]
    caution = (
        "A verdict is about a claim, which the author wrote to say what a statement says. Each claim stands "
        "beside its statement below, so that you can compare them."
    )
    lead = lead if total else "The text marks no statement."
    return [b.Paragraph(lead, "lead"), b.Tally(tally), b.Paragraph(caution, "note")]


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def _chapters(audit: Audit) -> list[tuple[str, b.Text, list[Standing]]]:
    """The anchor, the title and the statements of each. Two files may give their chapters one title."""
    stated = {standing.name for standing in audit.standings}
    others = [Standing(o.name, o.name, o.chapter, o) for o in audit.outcomes if o.name not in stated]
    found: defaultdict[tuple[str, str], list[Standing]] = defaultdict(list)
    for standing in (*audit.standings, *others):
        home = audit.book.home(standing.passage) if audit.book and standing.passage else ""
        found[standing.chapter or "Other results", home].append(standing)
    repeats = Counter(title for title, _ in found)
    return [
        (f"chapter-{i}", [_title(audit, title, standings[0]), f" ({home})" * (repeats[title] > 1)], standings)
        for i, ((title, home), standings) in enumerate(found.items(), 1)
    ]


def _title(audit: Audit, title: str, first: Standing) -> b.Text:
    return typeset(title, first.passage, audit.book) if first.passage else title


def _plain(title: b.Text) -> str:
    return "".join(
        x if isinstance(x, str) else x.source if isinstance(x, b.Math) else x.text for x in b.inlines(title)
    )


def overview(audit: Audit) -> list[b.Block]:
    rows: list[list[b.Text]] = []
    for place, title, standings in _chapters(audit):
        marks = [b.Mark(anchor(x), x.status, f"{x.label}: {x.status}") for x in standings]
        proved = sum(standing.status == "proved" for standing in standings)
        rows.append([b.Link(place, _plain(title)), f"{proved} of {len(standings)}", marks])
    shown = {standing.status for _, _, standings in _chapters(audit) for standing in standings}
    key: b.Text = [[b.Badge(status), " "] for status in STATUSES if status in shown]
    return [b.Table(["Chapter", "Proved", ["Statements: ", key]], rows, prose=(0, 2))] if rows else []


def sections(audit: Audit, errors: Sequence[Outcome]) -> list[b.Block]:
    """The errors have their sections already. Statements with no claim are folded away."""
    shown = {outcome.name for outcome in errors}
    found: list[b.Block] = []
    for place, title, standings in _chapters(audit):
        outcomes = [standing.outcome for standing in standings if standing.outcome]
        wrong = [outcome for outcome in outcomes if outcome.name in shown]
        blocks: list[b.Block] = [b.Paragraph(["Among the errors: ", links(wrong), "."], "note")] * bool(wrong)
        blocks += (result_section(audit, outcome) for outcome in outcomes if outcome.name not in shown)
        if rest := [unstated_section(audit, standing) for standing in standings if not standing.outcome]:
            blocks.append(b.Details(f"{b.counted(len(rest), 'statement')} with no claim", rest))
        found.append(b.Section(place, title, blocks))
    return found


def graphs(audit: Audit) -> list[b.Block]:
    nodes = {
        o.name: Node(anchor(o), o.name, badge(o).verdict, tuple(anchor(audit[x]) for x in audit.uses(o.name)))
        for o in audit.outcomes
    }
    if not audit.book:
        return [b.Figure(Graph(tuple(nodes.values())), _THROUGH)]
    used = {key for node in nodes.values() for key in node.uses}
    linked = [node for node in nodes.values() if node.uses or node.anchor in used]
    if len(linked) <= WHOLE_GRAPH:
        return [b.Figure(Graph.acyclic(linked), _CITED)] if linked else []
    blocks: list[b.Block] = [
        b.Paragraph(f"{_CITED} Each chapter is shown with what it cites of others.", "note")
    ]
    for _, title, standings in _chapters(audit):
        own = [x.name for x in standings if x.outcome and x.outcome.cites]
        for start in range(0, len(own), WHOLE_GRAPH):
            part = {name: nodes[name] for name in own[start : start + WHOLE_GRAPH]}
            sources = {x: replace(nodes[x], uses=()) for name in part for x in audit[name].cites}
            summary = _plain(title) + f", from {own[start]}" * bool(own[WHOLE_GRAPH:])
            blocks.append(b.Details(summary, [b.Figure(Graph.acyclic(list((sources | part).values())), "")]))
    return blocks
