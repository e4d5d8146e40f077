"""A claim as it was understood, typeset line by line."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from fqi_verify.checking.findings import Scope
from fqi_verify.discounted import DATASET, POLICY
from fqi_verify.language import Claim, Variable
from fqi_verify.language.declaring.draws import blocks
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.kinds import (
    Function,
    Kind,
    Number,
    Record,
    Set,
    as_read,
    indices_and_end,
    is_adapted,
    is_private,
)
from fqi_verify.language.latex import Notation
from fqi_verify.language.models import DEFAULT
from fqi_verify.language.sorts import is_model, is_real
from fqi_verify.language.source import canonical, parsed
from fqi_verify.report.document import blocks as b

_SETTING = ("given", "mdp", "objective", "rewards", "draw", "assume")
_LINE = 56  # characters, as typed


def formula(notation: Notation, text: str, unlike: str | None = None) -> b.Math:
    return b.Math(notation.latex(text, unlike), display=True, source=" ".join(text.split()))


def statement(claim: Claim, scope: Scope, unlike: Claim | None = None, after: Claim | None = None) -> b.Lines:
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
        "for all": [ranges] if (ranges := _scope(claim, scope, notation)) else [],
        "where": _defined(notation, needed, other),
        "draw": [
            b.Math(x, True, " ".join(text.split()))
            for x, text in zip(notation.draws(), claim.draw, strict=True)
        ],
        "if": _packed(assumed),
        "then" if assumed else "claim": [conclusion],
    }
    return b.Lines(_labelled(groups))


def left_to_steps(claim: Claim) -> list[tuple[b.Text, b.Text]]:
    """The abbreviations that only the steps use, which the statement leaves out."""
    stated = _needed(claim, [*claim.assume, claim.show])
    rest = {name: text for name, text in _needed(claim, claim.lines).items() if name not in stated}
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


def _scope(claim: Claim, scope: Scope, notation: Notation) -> list[b.Text]:
    declared = list(scope.variables)
    parts: list[b.Text] = []
    if scope.uses_model:
        top: b.Text = scope.bound or ["R", b.Script("max", "sub")]
        bottom = ["−", top] if claim.rewards == "signed" else "0"
        models, values = "finite" + f" {claim.mdp}" * (claim.mdp != DEFAULT), f"{claim.objective}s"
        within: b.Text = [values, " in [", bottom, ",\xa0", top, "]"]
        parts.append([f"{models} MDPs with ", f"any {values}" if claim.rewards == "any" else within])
        declared = [
            replace(v, sort=Number.NATURAL) if v.sort == Number.BOUND else v
            for v in declared
            if v.sort != Number.BOUND or not is_real(claim.given[v.name])
        ]
    groups: dict[tuple[str, str], list[Variable]] = {}
    for variable in declared:
        groups.setdefault(_wording(variable, notation), []).append(variable)
    for (noun, condition), variables in groups.items():
        listed = ", ".join(_members(variable, notation) for variable in variables)
        typed = ", ".join(variable.name for variable in variables)
        if condition:
            sort = " ".join(claim.given[variables[0].name].split())
            parts.append(b.Math(f"{listed} {condition}", source=f"{typed}: {sort}"))
        else:
            parts.append([noun, " ", b.Math(listed, source=typed)])
    return [["; " * (i > 0), part] for i, part in enumerate(parts)]


def _unlisted(sort: Kind) -> tuple[int, Kind]:
    """How many times a sort starts with Seq, and the sort of the elements."""
    if not (isinstance(sort, Function) and sort.is_sequence):
        return 0, sort
    depth, inner = _unlisted(sort.to)
    return depth + 1, inner


def _wording(variable: Variable, notation: Notation) -> tuple[str, str]:
    """A noun to go before the variable, or else a condition to go after it."""
    sort = _unlisted(as_read(variable.sort))[1]
    if is_adapted(variable.sort):
        return "", rf"\in {notation.space(sort)} \text{{, each a function of the draws before its round}}"
    indices, end = indices_and_end(sort)
    if isinstance(end, Record):
        return "families of " * bool(indices) + (
            "other MDPs" if is_model(end) else "finite random variables"
        ), ""
    if isinstance(sort, Set) or any(map(is_private, indices)):
        return "finite sets" if isinstance(sort, Set) else "finite classes", ""
    if sort == POLICY or end == DATASET:
        return "policies" if sort == POLICY else "datasets", ""
    return "", "> 0" if sort == Number.BOUND else rf"\in {notation.space(sort)}"


def _members(variable: Variable, notation: Notation) -> str:
    symbol, depth = notation.symbol(variable.name), _unlisted(as_read(variable.sort))[0]
    if not depth:
        return symbol
    first, second = (notation.latex(variable.name + "[0]" * (depth - 1) + f"[{i}]") for i in (0, 1))
    return rf"{first}, {second}, \ldots"


@lru_cache(maxsize=4096)
def _names(text: str) -> frozenset[str]:
    return frozenset(canonical(node.id) for node in ast.walk(parsed(text).tree) if isinstance(node, ast.Name))


def _needed(claim: Claim, texts: Sequence[str]) -> dict[str, str]:
    """The constants and abbreviations that the formulas use, directly or through another."""
    everything = {**claim.constants, **claim.let}
    drawing = [source.text for block in blocks(claim) for source in block.sources]
    used = set[str]().union(*map(_names, [*texts, *drawing]))
    for name, text in reversed(everything.items()):
        used |= _names(text) if canonical(heading(name)[0]) in used else set()
    return {name: text for name, text in everything.items() if canonical(heading(name)[0]) in used}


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
