"""Findings in words: the plain text that a terminal, a notebook and pytest all show."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import indent, wrap
from typing import TYPE_CHECKING

from fqi_verify.checking.sides import two_sides
from fqi_verify.checking.understanding import KEYWORD
from fqi_verify.files import printable
from fqi_verify.language.steps import lines as lines_of
from fqi_verify.numerals import number
from fqi_verify.search.witness.slide import WIDTH, packed

if TYPE_CHECKING:
    from fqi_verify.checking.findings import Finding, Findings, Judgement, Rejection

VERDICTS = ("proved", "proved-if", "refuted", "not-refuted", "vacuous", "ill-defined")
CAVEATS = {"proved": "possibly vacuous", "proved-if": "possibly vacuous", "not-refuted": "not searched"}
MARGIN = 13


def one_line(text: str) -> str:
    return " ".join(text.split())


def wrapped(text: str, label: str = "") -> list[str]:
    """Lines of the usual width, which hang from the label."""
    hang = " " * (len(label) or 2)
    return wrap(
        text,
        WIDTH,
        initial_indent=label,
        subsequent_indent=hang,
        break_long_words=False,
        break_on_hyphens=False,
    )


def read_back(understood: Iterable[str]) -> list[str]:
    return [piece for line in understood for piece in wrapped(line[KEYWORD:], line[:KEYWORD])]


def under(heading: str, lines: Iterable[str]) -> str:
    """A heading with lines set in from the margin, safe to put on a terminal."""
    return printable("\n".join([heading, *(f"{' ' * MARGIN}{line}".rstrip() for line in lines)]))


def in_brief(finding: Finding) -> str:
    """The verdict, the name and the gist, on one line."""
    gist = [_gist(finding.conclusion, finding)]
    if finding.constants and finding.verdict != "not-refuted":
        named = ", ".join(f"{name} = {value}" for name, value in finding.constants.items())
        gist.append(f"with {named}" + ", and no value works" * (finding.family is not None))
    if finding.first_false_step is not None:
        step = finding.steps[finding.first_false_step]
        gist.append(f"step {finding.first_false_step + 1} is {step.verdict}")
    elif finding.verdict != "vacuous":
        unsearched = [i for i, x in enumerate(finding.steps, 1) if x.caveat and x.verdict == "not-refuted"]
        gist += _unproved(finding)
        gist += [f"step {i} is {CAVEATS['not-refuted']}" for i in unsearched[:1] if not finding.caveat]
    if finding.repairs and finding.is_expected():
        gist.append(f"repaired by {', '.join(finding.repairs)}")
    elif finding.should_fail:
        gist.append("as expected" if finding.is_expected() else "expected to be refuted")
    heading = f"{finding.verdict:{MARGIN}}{one_line(finding.name)}   {'; '.join(filter(None, gist))}"
    return printable(heading.rstrip())


def _unproved(finding: Finding) -> Iterator[str]:
    """Why a claim that is proved fails a strict check."""
    for verdict in ("not-refuted", "proved-if"):
        if listed := [str(i + 1) for i in finding.unproved_steps if finding.steps[i].verdict == verdict]:
            steps = f"steps {', '.join(listed)} are" if listed[1:] else f"step {listed[0]} is"
            yield f"{steps} only {verdict}"


def in_full(finding: Finding) -> str:
    claim = finding.claim
    place = ":".join(str(part) for part in (claim.origin.file, claim.origin.line) if part)
    parts = [
        [
            *packed([one_line(claim.title), one_line(place) and f"({one_line(place)})"], ""),
            *read_back(finding.understood),
        ],
        list(_evidence(finding)),
        list(_steps(finding)),
        list(mend_lines(finding)),
        list(hint_lines(finding)),
        [line for warning in finding.warnings for line in wrapped(f"warning: {warning}")],
    ]
    return under(in_brief(finding), [line for part in parts if part for line in ["", *part]][1:])


def errors(findings: Findings, *, strict: bool = False) -> list[str]:
    """One line for each claim that is not as expected, with those that are open after all the others."""
    wrong = [finding for finding in findings if not finding.is_expected(strict=strict)]
    return [
        *(in_brief(x) for x in wrong if not x.is_expected()),
        *map(_unjudged, findings.rejections),
        *(in_brief(x) for x in wrong if x.is_expected()),
    ]


def _unjudged(rejection: Rejection) -> str:
    gist = "an internal error" if rejection.internal else "not understood"
    subject = rejection.name or rejection.file or rejection.message.partition(": ")[0]
    return printable(f"{'no verdict':{MARGIN}}{one_line(subject)}   {gist}")


def summary(findings: Findings) -> str:
    counts: Counter[str] = Counter(finding.verdict for finding in findings)
    doubtful: Counter[str] = Counter(finding.verdict for finding in findings if finding.caveat)
    parts = [
        f"{counts[verdict]} {verdict}"
        + (f" ({doubtful[verdict]} {CAVEATS[verdict]})" if doubtful[verdict] else "")
        for verdict in VERDICTS
        if counts[verdict]
    ]
    if flawed := sum(f.first_false_step is not None and f.witness is None for f in findings):
        parts.append(f"{flawed} with a false step")
    if unfinished := sum(bool(f.unproved_steps) and f.first_false_step is None for f in findings):
        parts.append(f"{unfinished} with an unproved step")
    if faults := sum(not rejection.internal for rejection in findings.rejections):
        parts.append(f"{faults} not understood")
    if bugs := sum(rejection.internal for rejection in findings.rejections):
        parts.append(f"{bugs} with an internal error")
    return ", ".join(parts) or "no claims"


def _gist(judgement: Judgement, finding: Finding) -> str:
    if judgement.conditions:
        return "; ".join(filter(None, [f"rests on {', '.join(judgement.conditions)}", judgement.caveat]))
    if judgement.caveat:
        return judgement.caveat
    match judgement.verdict:
        case "refuted":
            return two_sides(judgement.witness.sides, judgement.text) if judgement.witness else ""
        case "ill-defined":
            return f"`{judgement.undefined}` has no value"
        case "vacuous":
            return "the hypotheses contradict each other"
        case "not-refuted":
            met, tried = finding.instances.met_hypotheses, finding.instances.tried
            trusted = "cited, " * bool(finding.claim.cited)
            return f"{trusted}no proof; {met:,} of {tried:,} instances met the hypotheses"
    return ""


def _evidence(finding: Finding) -> Iterator[str]:
    conclusion = finding.conclusion
    if finding.verdict == "vacuous" and finding.unused:
        needed = [text for i, text in enumerate(finding.claim.assume) if i not in finding.unused]
        yield from wrapped(f"these cannot hold: {'; '.join(map(one_line, needed))}")
    yield from _details(conclusion)
    yield from wrapped(at_every_value(finding))


def mend_lines(finding: Finding) -> Iterator[str]:
    """The lines to take out and to put in, as a diff has them."""
    if finding.mend:
        yield f"repair, proved: {finding.mend.slip}"
        for change in finding.mend.changes:
            for sign, text in (("-", change.old), ("+", change.new)):
                yield from wrapped(text, f"{sign} {change.key}: ")


def hint_lines(finding: Finding) -> Iterator[str]:
    """They are TOML, so no formula is wrapped."""
    if hints := finding.hints:
        yield f"# With these lines it takes {_steps_of_search(hints.work)}, not {hints.work_before:,}."
        kept = lines_of(hints.steps)
        if dropped := [str(i) for i, text in enumerate(finding.claim.lines, 1) if text not in kept]:
            listed = f"step{'s' * bool(dropped[1:])} {', '.join(dropped)}"
            yield f"# They leave out {listed}, which it does not need."
        for key in ("steps", "using"):
            if (entries := hints.json()[key]) or getattr(finding.claim, key):
                yield from f"{key} = {_toml(entries, len(key) + 3)}".split("\n")
    elif finding.work is not None and finding.is_quick:
        yield f"# The proof is already quick: {_steps_of_search(finding.work)}."
    elif finding.work is not None:
        yield f"# The proof takes {_steps_of_search(finding.work)}. No hints were found that shorten it."


def _steps_of_search(work: int) -> str:
    return f"{work:,} step{'s' * (work != 1)} of search"


def _toml(value: object, margin: int = 0) -> str:
    """JSON's strings are TOML's. An inline table may break its line only inside a list."""
    if isinstance(value, dict):
        keys = (key if key.isascii() else _toml(key) for key in value)
        return (
            f"{{ {', '.join(f'{key} = {_toml(x)}' for key, x in zip(keys, value.values(), strict=True))} }}"
        )
    if not isinstance(value, list):
        return json.dumps(one_line(str(value)), ensure_ascii=False)
    entries = list(map(_toml, value))
    if margin + len(line := f"[{', '.join(entries)}]") <= WIDTH:
        return line
    return "\n".join(["[", *(indent(f"{entry},", "    ") for entry in entries), "]"])


def at_every_value(finding: Finding) -> str:
    """How the witness breaks a claim whatever its unnamed constants are."""
    if finding.family is None:
        return ""
    opening = f"Every positive {' and '.join(finding.constants)} fails"
    changes = ", ".join(f"{formula} for {number}" for number, formula in finding.family.items())
    return (
        f"{opening} if you put {changes}, with t large enough." if changes else f"{opening} on this instance."
    )


def _details(judgement: Judgement) -> Iterator[str]:
    if judgement.witness:
        yield from judgement.witness.lines()
        yield from packed(judgement.values)
    if cited := [*judgement.lemmas, *judgement.results]:
        yield from wrapped(f"by {', '.join(cited)}")
    if judgement.verdict == "not-refuted":
        if close := judgement.closest:
            ratio = "" if close.ratio is None else f", ratio {number(close.ratio)}"
            yield f"closest approach: {number(close.left)} {close.relation} {number(close.right)}{ratio}"
        yield from (line for said in left_to_prove(judgement) for line in wrapped(said.replace("`", "")))
        yield from wrapped(advice(judgement))


def left_to_prove(judgement: Judgement) -> list[str]:
    """The goal, and how it was reached."""
    if judgement.left == judgement.text:
        return [
            "left to prove: all of it, as no smaller goal was found; give the lines of a proof as `steps`"
        ]
    way = judgement.advice.way if judgement.advice else ""
    return [f"left to prove: `{one_line(judgement.left)}`", *[way] * bool(way)] if judgement.left else []


def advice(judgement: Judgement) -> str:
    if (found := judgement.advice) and found.has_too_many_hints:
        return (
            "too many hints stand before this goal to try them in pairs, so one may crowd out another: "
            "move lines inside the step that needs them, or into a claim of their own"
        )
    if found is None:
        return ""
    if found.is_goal_false:
        return "that goal is false, so this way cannot succeed"
    related = ", ".join(found.related)
    if not found.nearest:
        return ""
    if not found.gives:
        others = f"; see also {related}" * bool(related)
        nearest = f"{found.nearest} ({found.title})"
        return f"no result fits as it stands; the nearest in its words is {nearest}{others}"
    lacks, leaves = (
        "that goal" if text == judgement.left else text and f"`{text}`"
        for text in (found.lacks, found.leaves)
    )
    lacking = f", but needs {lacks}" + ", which does not follow" * found.is_premise_false
    rest = f"{'; that' if lacks else ', which'} leaves {leaves}" * bool(leaves)
    return f"nearest result: {found.nearest} gives `{found.gives}`" + lacking * bool(lacks) + rest


def _steps(finding: Finding) -> Iterator[str]:
    """Every step with its verdict, and the evidence on the first false one and on those that are open."""
    if finding.verdict == "vacuous":
        return
    for i, step in enumerate(finding.steps):
        yield from wrapped(step.text, f"step {i + 1:<2} {step.verdict:{MARGIN}}")
        lines: list[str] = []
        if i == finding.first_false_step:
            lines.append(f"the first false step: {_gist(step, finding)}".removesuffix(": "))
            is_shown = step.witness and finding.witness and step.witness.values == finding.witness.values
            lines += ["in the instance above"] if is_shown else _details(step)
        elif step.verdict == "not-refuted":
            lines += [*wrapped(step.caveat), *_details(step)]
        yield from (f"{' ' * 8}{line}" for line in lines)
