"""A claim read back to its author, with what it left unsaid."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from fqi_verify.discounted import NOISE, PAIR
from fqi_verify.kernel import Num
from fqi_verify.language import Statement
from fqi_verify.language.claim import model_of
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.kinds import Number, Set
from fqi_verify.language.sorts import is_real
from fqi_verify.language.source import canonical, on_the_line, parsed
from fqi_verify.language.vocabulary import vocabulary

KEYWORD = 7  # the width of the word that opens each line

# The words on whose meaning textbooks differ.
_CONVENTIONS = ("Vmax", "d", "greedy", "is_greedy", "is_optimal", "tv", "kl", "norm", "concentrability")


def understood(statement: Statement) -> tuple[str, ...]:
    """Lines that say what was checked, each opening with a keyword."""
    claim = statement.claim
    abbreviations = {name: parsed(text).text for name, text in {**claim.constants, **claim.let}.items()}
    lines = [
        *(("for", scope) for scope in _scopes(statement)),
        *(("draw", on_the_line(text)) for text in claim.draw),
        *(("let", f"{name} = {text}") for name, text in abbreviations.items()),
        *(("assume", formula.text) for formula in statement.assumptions[: len(claim.assume)]),
        ("show", statement.show.text),
        *(("where", note) for note in _conventions(statement, list(abbreviations.values()))),
        *(("where", note) for note in statement.notes),
    ]
    return tuple(f"{keyword:{KEYWORD}}{text}" for keyword, text in lines)


def _scopes(statement: Statement) -> Iterator[str]:
    kinds = {variable.name: variable.sort for variable in statement.variables}
    given, (low, high) = statement.claim.given, statement.bounds
    if statement.uses_model:
        bound = str(high) if isinstance(high, Num) else "Rmax"
        least = low if low is Num(0) else f"-{bound}"
        rewards = "random rewards" if NOISE in kinds.values() else f"{statement.claim.objective}s"
        positive = ", Rmax > 0" * any(v.is_ambient and v.sort == Number.BOUND for v in statement.variables)
        model = model_of(statement.claim)
        rewards = f"{rewards} in [{least}, {bound}]{positive}" if model.is_bounded else f"any {rewards}"
        yield f"every {model.about} and {rewards}"
    elif any(
        axis in PAIR and axis.name not in given
        for v in statement.variables
        for x in v.parts
        for axis in (*x.sort.axes, x.sort.result)
    ):
        yield "finite S and A of every size"
    declared = [
        f"{'whole ' * (not is_real(sort))}{name} > 0"
        if kinds[name] == Number.BOUND
        else f"{name}: {_spaced(sort)}"
        for name, sort in given.items()
    ]
    if declared:
        yield f"every {', '.join(declared)}"


def _spaced(sort: str) -> str:
    plain = "".join(sort.split()).replace("->", " -> ").replace(",", ", ")
    return f"({plain})" if re.match(r"[^\[]*,", plain) else plain


def _conventions(statement: Statement, abbreviations: list[str]) -> Iterator[str]:
    claim = statement.claim
    words = vocabulary(claim.mdp)
    own = [canonical(heading(name)[0]) for name in (*claim.given, *claim.constants, *claim.let)]
    texts = [*abbreviations, *(formula.text for formula in (*statement.assumptions, statement.show))]
    used = {use for text in texts for use in _uses(text) if use[0] not in own}
    if "Rmax" not in own and used & {("Rmax", 0), ("Vmax", 0)}:
        yield "Rmax is 1"
    if claim.objective == "cost":
        yield "r is a cost, so V_star, Q_star, T, greedy, is_greedy and is_optimal minimise"
    for name in (name for name in _CONVENTIONS if name in words and name in dict(used)):
        # A word may have several forms. The first is the one with a convention.
        form = re.split(r"(?<=\)), ", words[name].signature)[0]
        meaning = re.split("; |, or ", words[name].meaning)[0]
        meaning = meaning.replace("maximisers", "minimisers") if claim.objective == "cost" else meaning
        if (name, form.count("(") + form.count(",")) in used:
            yield f"{form} {'says' if meaning.startswith('that ') else 'is'} {meaning}"
    sets = {canonical(v.name) for v in statement.variables if v.sort in [*map(Set, PAIR)]}
    for name in own:
        if name in words and name not in ("Rmax", *sets):
            yield f"your {name} hides the built-in {name}"


@lru_cache(maxsize=4096)
def _uses(formula: str) -> frozenset[tuple[str, int]]:
    """Each name in a formula, with the number of its arguments."""
    found = set()
    for node in ast.walk(parsed(formula).tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments):
                found.add((canonical(name), len(arguments)))
            case ast.Name(name):
                found.add((canonical(name), 0))
    return frozenset(found)
