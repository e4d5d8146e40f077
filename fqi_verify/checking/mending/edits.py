"""The small changes that might repair a claim, the likeliest first. They are text, and nothing is checked."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from math import inf

from fqi_verify.checking.findings import Change
from fqi_verify.checking.mending.rewording import HOLE, Text, holding, slips
from fqi_verify.errors import InputError
from fqi_verify.language import Statement
from fqi_verify.language.source import Source

_OF_SIGNS = (Text.directions, Text.absolute_values, Text.signs, Text.opposites)
_OF_MEANING = (
    Text.powers,
    Text.spare_factors,
    Text.words,
    Text.numbers,
    Text.terms,
    Text.roots,
    Text.absolute_values,
)


@dataclass(frozen=True)
class Edit:
    """It is `suspect` if it may only have given one side an evident sign, or assumed the claim."""

    slip: str
    change: Change
    is_suspect: bool = False


def _repeats(text: str) -> float:
    """How many parts have two operands alike, as in x - x. It is infinite for what is no formula."""
    try:
        nodes = [x for x in ast.walk(Source(text).tree) if not isinstance(getattr(x, "op", None), ast.Mult)]
    except InputError:
        return inf
    operands = (
        [ast.dump(x) for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)] for node in nodes
    )
    return sum(len(set(parts)) < len(parts) for parts in operands)


def _conditions(statement: Statement, table: str) -> Iterator[str]:
    used = statement.show.holds.free.union(*(formula.holds.free for formula in statement.assumptions))
    used = used.union(*(fact.free for fact in statement.experiment.facts)) if statement.experiment else used
    index = next((x for x in "ijkm" if x not in statement.claim.given), "index")
    for variable in sorted(statement.variables, key=lambda variable: variable.is_ambient):
        for key in holding(variable) if used.intersection(variable.parts) else ():
            for template in slips()[table].get(key, ()):
                text = (variable.name + f"[{index}]" * variable.depth).join(HOLE.split(template))
                yield f"all({text} for {index} in Nat)" if variable.depth else text


def ordinary(statement: Statement) -> list[str]:
    """What holds of an instance that is no corner case."""
    return list(_conditions(statement, "ordinary"))


def _hypotheses(statement: Statement) -> Iterator[Edit]:
    return (
        Edit("a missing hypothesis", Change("assume", "", x)) for x in _conditions(statement, "hypotheses")
    )


def _ties(statement: Statement, *, of_functions: bool) -> Iterator[Edit]:
    """Between two variables of the conclusion that no hypothesis has together."""
    given, table = statement.claim.given, slips()["ties"]
    shown = [x for x in statement.variables if not statement.show.holds.free.isdisjoint(x.parts)]
    shown = [x for x in shown if any(part.sort.parts for part in x.parts) == of_functions]
    for x, y in permutations(shown, 2):
        if not any(each.plain.free.issuperset(x.parts + y.parts) for each in statement.assumptions):
            is_alike = x.sort == y.sort and not {"natural", "real", "function"}.isdisjoint(holding(x))
            key = "alike" if is_alike and not x.is_ambient else f"{given.get(x.name)} {given.get(y.name)}"
            for template in table.get(key, ()):
                text = y.name.join(x.name.join(HOLE.split(part)) for part in template.split("__"))
                yield Edit("a missing hypothesis", Change("assume", "", text), is_suspect=True)


def edits(statement: Statement, *, is_undefined: bool) -> Iterator[Edit]:
    """A formula that has no value needs a hypothesis, or another index."""
    claim = statement.claim
    show = [Text("show", claim.show, statement)]
    named = [
        Text(f"{key} {name}", text, statement)
        for key in ("constants", "let")
        for name, text in getattr(claim, key).items()
    ]
    assumed = [Text("assume", text, statement) for text in claim.assume]

    later: list[Edit] = []  # These change what the claim is about.

    def each(slip: str, method: Callable[[Text], Iterator[str]], texts: list[Text]) -> Iterator[Edit]:
        for text in texts:
            is_suspect = text.has_number_for_side and method in _OF_SIGNS
            for new in method(text):
                if _repeats(new) <= _repeats(text.source.text):
                    edit = Edit(slip, Change(text.key, text.source.text, new), is_suspect)
                    if text.key == "show" and method in _OF_MEANING and not text.keeps_subject(new):
                        later.append(edit)
                    else:
                        yield edit

    if is_undefined:
        yield from each("a strict inequality", Text.strictness, assumed)
        yield from _hypotheses(statement)
        yield from _ties(statement, of_functions=False)
        yield from each("an index off by one", Text.shifts, show + named + assumed)
        return
    yield from each("a strict inequality", Text.strictness, show)
    yield from each("a constant", Text.roundings, named + show)
    yield from each("a constant", Text.halves, show + named)
    yield from each("a power", Text.powers, show)
    yield from each("a lost factor", Text.bounds, show)
    yield from each("an index off by one", Text.shifts, show + named)
    yield from each("a constant", Text.numbers, named + show)
    yield from each("a strict inequality", Text.strictness, assumed)
    yield from each("the order", Text.orders, show + named)
    yield from each("another word", Text.words, show + named)
    yield from each("a sign", Text.opposites, show)
    yield from each("an absolute value", Text.absolute_values, show + assumed)
    yield from _ties(statement, of_functions=True)
    yield from each("a sign", Text.signs, show + named)
    yield from each("a factor too many", Text.spare_factors, show + named)
    yield from each("a lost factor", Text.factors, show + named)
    yield from each("a power", Text.roots, show + named)
    yield from _hypotheses(statement)
    yield from _ties(statement, of_functions=False)
    yield from each("another variable", Text.names, show + named)
    yield from each("a lost factor", Text.terms, show + named)
    yield from each("a lost factor", Text.bounds, named)
    yield from each("a power", Text.powers, named + assumed)
    yield from later
    yield from each("the direction", Text.directions, show)
    yield from each("another word", Text.words, assumed)
    yield from each("an index off by one", Text.shifts, assumed)
    yield from each("a lost factor", Text.terms, assumed)
