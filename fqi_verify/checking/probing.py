"""What the parts of a claim come to at a witness, in exact arithmetic."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from fqi_verify.errors import InputError
from fqi_verify.kernel import REAL, TRUE
from fqi_verify.language import Statement, translate
from fqi_verify.language.declaring.draws import blocks
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.denoting.values import Value
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.statement import Formula
from fqi_verify.language.translation import names_of
from fqi_verify.numerals import number
from fqi_verify.search import Witness, replay
from fqi_verify.search.witness.reading import read_instance

MAX_PARTS = 20


def values_at(statement: Statement, witness: Witness) -> Iterator[str]:
    """The numbers that `let` names, as equations. An undefined or infinite one is left out."""
    if not (names := [name for name in islice(statement.claim.let, MAX_PARTS) if not heading(name)[1]]):
        return
    reader = names_of(statement.claim)
    numbers = {
        name: item
        for name in names
        if isinstance(item := reader.named(name), Value)
        and item.term.sort == REAL
        and not reader.chances.sources(item)
    }
    with suppress(InputError):
        exact = read_instance(statement, witness.to_json(), "witness").exact if numbers else None
        for name, item in numbers.items():
            if exact and exact.truth(item.usable()) and (x := exact.value(item.term)) is not None:
                yield f"{name} = {number(x) if isinstance(x, Fraction) else number(x.lower, exact=False)}"


def undefined_part(statement: Statement, formula: str, witness: Witness) -> str:
    """The innermost part of an ill-defined formula that has no value, short of going under a binder."""
    claim = statement.claim
    if statement.experiment:
        choices = (choice for block in blocks(claim) for choice in block.choices)
        for choice, defined in zip(choices, statement.experiment.definedness, strict=True):
            alone = Formula("", defined, defined, TRUE)
            if replay(replace(statement, assumptions=()), alone, witness.to_json()):
                return choice.law.text
    abbreviations = {canonical(name): text for name, text in {**claim.constants, **claim.let}.items()}

    def is_undefined(text: str) -> bool:
        found = _probe(statement, text, witness) or _probe(statement, f"({text}) == ({text})", witness)
        return found is not None and found.verdict == "ill-defined"

    for _ in range(MAX_PARTS):
        source = Source(formula)
        match source.tree:
            case ast.Name(name) if canonical(name) in abbreviations:
                parts = [abbreviations[canonical(name)]]
            case ast.IfExp() | ast.Lambda() | ast.GeneratorExp():
                break
            case node:
                children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
                parts = [source.segment(child) for child in islice(children, MAX_PARTS)]
        if (inner := next(filter(is_undefined, parts), None)) is None:
            break
        formula = inner
    return Source(formula).text


def _probe(statement: Statement, text: str, witness: Witness) -> Witness | None:
    try:
        formula = translate(replace(statement.claim, assume=(), steps=(), using=(), show=text)).show
        return replay(replace(statement, assumptions=()), formula, witness.to_json())
    except InputError:
        return None  # The text is no statement on its own.
