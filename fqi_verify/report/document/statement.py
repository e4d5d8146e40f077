"""A claim as it was understood, typeset line by line."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby

from fqi_verify.kernel import Num
from fqi_verify.language import Claim, Variable, translate
from fqi_verify.language.kinds import Number
from fqi_verify.language.latex import Notation
from fqi_verify.language.source import Source, canonical
from fqi_verify.report.document import blocks as b

_SETTING = ("given", "rewards", "assume")
_LINE = 56  # characters, as typed
_PAIRS = r"\mathcal{S} \times \mathcal{A}"
_SETS = {
    "RewardBound": "> 0",
    "Real": r"\in \mathbb{R}",
    "Nat": r"\in \mathbb{N}",
    "State": r"\in \mathcal{S}",
    "Action": r"\in \mathcal{A}",
    "VFunction": r"\in \mathbb{R}^{\mathcal{S}}",
    "QFunction": rf"\in \mathbb{{R}}^{{{_PAIRS}}}",
    "StateDist": r"\in \Delta\left(\mathcal{S}\right)",
    "PairDist": rf"\in \Delta\left({_PAIRS}\right)",
}
_NOUNS = {
    "Policy": "policies",
    "MDP": "other MDPs",
    "RandomVariable": "finite random variables",
    "FunctionClass": "finite classes",
    "Dataset": "datasets",
}


def formula(notation: Notation, text: str, unlike: str | None = None) -> b.Math:
    return b.Math(notation.latex(text, unlike), display=True, source=" ".join(text.split()))


def statement(claim: Claim, unlike: Claim | None = None, after: Claim | None = None) -> b.Lines:
    """What differs from the claim `unlike` is marked. The setting of the claim `after` is not repeated."""
    notation, other = Notation(claim), unlike or claim
    conclusion, needed = (
        formula(notation, claim.show, other.show),
        _needed(claim, [*claim.assume, claim.show]),
    )
    if after and all(getattr(claim, key) == getattr(after, key) for key in _SETTING):
        known = _needed(after, [*after.assume, after.show])
        new = {name: text for name, text in needed.items() if known.get(name) != text}
        return b.Lines(_labelled({"likewise": [conclusion], "where": _defined(notation, new, other)}))
    assumed = [
        formula(notation, text, like) if like else _all_marked(formula(notation, text))
        for text, like in zip(claim.assume, _counterparts(claim.assume, other.assume), strict=True)
    ]
    groups: Mapping[str, Sequence[b.Text]] = {
        "for all": [scope] if (scope := _scope(claim, notation)) else [],
        "where": _defined(notation, needed, other),
        "if": _packed(assumed),
        "then" if assumed else "claim": [conclusion],
    }
    return b.Lines(_labelled(groups))


def left_to_steps(claim: Claim) -> list[tuple[b.Text, b.Text]]:
    """The abbreviations that only the steps use, which the statement leaves out."""
    stated = _needed(claim, [*claim.assume, claim.show])
    rest = {name: text for name, text in _needed(claim, claim.steps).items() if name not in stated}
    return _labelled({"where": _defined(Notation(claim), rest, claim)})


def _labelled(groups: Mapping[str, Sequence[b.Text]]) -> list[tuple[b.Text, b.Text]]:
    return [
        ("and" * (key == "if") if i else key, x) for key, lines in groups.items() for i, x in enumerate(lines)
    ]


def _packed(formulas: Iterable[b.Math]) -> list[b.Text]:
    """Lines of formulas, on which short ones stand together. One with a quantifier ends its line."""
    lines: list[list[b.Text]] = []
    room = 0
    for math in formulas:
        if len(math.source) <= room:
            lines[-1] += [";\u2003", math]
        else:
            lines.append([math])
            room = _LINE
        room -= _LINE if re.search(r"\\forall|\\exists", math.latex) else len(math.source)
    return list(lines)


def _scope(claim: Claim, notation: Notation) -> list[b.Text]:
    understood = translate(claim)
    declared = [variable for variable in understood.variables if variable.name in claim.given]
    parts: list[b.Text] = []
    if understood.uses_mdp:
        bound = understood.reward_bounds[1]
        top: b.Text = str(bound) if isinstance(bound, Num) else ["R", b.Script("max", "sub")]
        bottom = ["−", top] if claim.rewards == "signed" else "0"
        parts.append(["finite MDPs with rewards in [", bottom, ",\xa0", top, "]"])
        declared = [
            replace(v, sort=Number.NATURAL) if v.kind == "RewardBound" else v
            for v in declared
            if v.kind != "RewardBound" or claim.given[v.name].strip() == "Nat"
        ]
    kinds = list(dict.fromkeys(variable.kind for variable in declared))
    for kind, same in groupby(sorted(declared, key=lambda v: kinds.index(v.kind)), lambda v: v.kind):
        variables = list(same)
        listed = ", ".join(_members(variable, notation) for variable in variables)
        typed = ", ".join(variable.name for variable in variables)
        if kind in _SETS:
            parts.append(b.Math(f"{listed} {_SETS[kind]}", source=f"{typed}: {kind}"))
        else:
            parts.append([_NOUNS.get(kind, kind), " ", b.Math(listed, source=typed)])
    return [["; " * (i > 0), part] for i, part in enumerate(parts)]


def _members(variable: Variable, notation: Notation) -> str:
    symbol = notation.symbol(variable.name)
    if not variable.depth:
        return symbol
    first, second = (notation.latex(variable.name + "[0]" * (variable.depth - 1) + f"[{i}]") for i in (0, 1))
    return rf"{first}, {second}, \ldots"


def _needed(claim: Claim, texts: Sequence[str]) -> dict[str, str]:
    """The constants and abbreviations that the formulas use, directly or through another."""

    def names(text: str) -> set[str]:
        return {canonical(node.id) for node in ast.walk(Source(text).tree) if isinstance(node, ast.Name)}

    everything = {**claim.constants, **claim.let}
    used = set().union(*map(names, texts))
    for name, text in reversed(everything.items()):
        used |= names(text) if canonical(name) in used else set()
    return {name: text for name, text in everything.items() if canonical(name) in used}


def _defined(notation: Notation, ours: Mapping[str, str], other: Claim) -> list[b.Text]:
    theirs = {**other.constants, **other.let}
    return _packed(
        b.Math(notation.definition(name, text, theirs.get(name)), True, f"{name} = {' '.join(text.split())}")
        for name, text in ours.items()
    )


def _counterparts(ours: Sequence[str], theirs: Sequence[str]) -> list[str | None]:
    """For each of our hypotheses, the one that it repeats or replaces."""
    found: list[str | None] = []
    for _, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        found += theirs[first:last] if last - first == end - start else [None] * (end - start)
    return [text if text in theirs else like for text, like in zip(ours, found, strict=True)]


def _all_marked(math: b.Math) -> b.Math:
    return b.Math(rf"\changed{{{math.latex}}}", math.display, math.source)
