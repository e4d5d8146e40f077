"""What the parts of a claim come to at a witness, found by replaying it on small formulas about them."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from fqi_verify.errors import InputError
from fqi_verify.kernel import REAL, TRUE
from fqi_verify.language import Statement, expression, translate
from fqi_verify.language.draws import blocks
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.statement import Formula
from fqi_verify.numerals import number
from fqi_verify.search import Witness, replay

MAX_PARTS = 20


def values_at(statement: Statement, witness: Witness) -> Iterator[str]:
    """The numbers that `let` names, as equations. An undefined or infinite one is left out."""
    for name in islice(statement.claim.let, MAX_PARTS):
        try:
            is_number = expression(statement.claim, name).sort == REAL
        except InputError:
            continue  # It is a statement, or it is random.
        # This is false exactly where the number is defined, and its left side is then that number.
        found = _probe(statement, f"{name} + 0 < {name} + 0", witness) if is_number else None
        if found and found.sides:
            yield f"{name} = {number(found.sides.left, exact=found.sides.exact)}"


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
