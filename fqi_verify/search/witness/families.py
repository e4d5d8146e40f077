"""A witness made into a family that breaks a claim whatever positive values its constants have.

A family puts a sum of powers of t in the place of some numbers of the witness. `breaks` is the test behind a
`refuted` of such a claim. The rest only proposes, by reading each number as digits in a large base.
"""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import log
from typing import Any, TypeAlias

from fqi_verify.errors import InputError
from fqi_verify.evaluation.germs import MAX_POWER, Germs, Powers
from fqi_verify.evaluation.meanings.settling import settled_by
from fqi_verify.files import excerpt
from fqi_verify.kernel import REAL, Var
from fqi_verify.language import Claim, translate
from fqi_verify.language.unnamed import at_any_value, unnamed
from fqi_verify.search.rounding import simplest
from fqi_verify.search.witness.instance import Failure
from fqi_verify.search.witness.opening import open_quantifiers
from fqi_verify.search.witness.reading import read_instance

Family: TypeAlias = Mapping[str, str]  # from a number, such as "99/100", to its formula, such as "1 - 1/t"

MAX_BASES, MAX_DIGITS = 6, 3
_LEAST_BASE, _MOST_BASE = 12, 10**30

_FRACTION = r"\d{1,200}(?:/[1-9]\d{0,200})?"
_TERM = re.compile(rf"([+-])(?:({_FRACTION})(?:([*/])t(?:\*\*(\d\d?))?)?|t(?:\*\*(\d\d?))?)(?=[+-]|$)")


class _Members:
    def __init__(self, claim: Claim, witness: Mapping[str, Any], place: str) -> None:
        written, self.constants = translate(at_any_value(claim)), [Var(name) for name in unnamed(claim)]
        self.statement, self.formula = open_quantifiers(written, written.show, witness)
        self.world = read_instance(self.statement, {**witness, **{c.name: 1 for c in self.constants}}, place)

    def failure(self, family: Mapping[Fraction, Powers]) -> Failure | None:
        values = {x: table[..., 0].tolist() for x, table in self.world.values.items()}
        germs = Germs(dict(self.world.shape.sizes), values, family, self.constants)
        with settled_by(None):
            if self.statement.experiment and self.world.paths:
                germs.draw(self.statement.experiment, self.world.paths.space.cases)
            defined = germs.truth(self.formula.defined) if germs.truth(self.statement.conditions) else None
            if defined is False:
                return "ill-defined"
            return "refuted" if defined and germs.truth(self.formula.plain) is False else None


def breaks(claim: Claim, witness: Mapping[str, Any], family: object, place: str) -> Failure | None:
    """How the family breaks the claim, at all positive values of its unnamed constants, once t is large."""
    if not isinstance(family, Mapping):
        raise InputError(f"{place}: expected an object that gives a formula in t for some numbers.")
    formulas = {_powers(key, place).get(0, Fraction(0)): _powers(text, place) for key, text in family.items()}
    return _Members(claim, witness, place).failure(formulas)


def family_of(claim: Claim, witness: Mapping[str, Any], verdict: Failure) -> Family | None:
    members = _Members(claim, witness, "witness")
    tables = (table for x, table in members.world.values.items() if x.sort.result == REAL)
    for family in _guesses(sorted({x for table in tables for x in table.flat})):
        if members.failure(family) == verdict:
            return {str(x): _text(powers) for x, powers in family.items()}
    return None


def _guesses(numbers: list[Fraction]) -> Iterator[dict[Fraction, Powers]]:
    yield {}
    sizes = {Fraction(n) for x in numbers for n in (abs(x.numerator), x.denominator)}
    sizes |= {1 / abs(x - round(x)) for x in numbers if x.denominator > 1}
    readings = [
        {x: found for x in numbers if (found := _digits(x, base)).keys() - {0}}
        for base in sorted(base for base in sizes if _LEAST_BASE <= base < _MOST_BASE)[: 4 * MAX_BASES]
    ]
    for reading in sorted(readings, key=lambda each: sum(len(_text(x)) for x in each.values()))[:MAX_BASES]:
        for stretch in (1, 2):  # A root needs an even power.
            yield {x: {stretch * k: c for k, c in found.items()} for x, found in reading.items()}


def _digits(x: Fraction, base: Fraction) -> dict[int, Fraction]:
    """x as simple multiples of a few powers of the base."""
    found: dict[int, Fraction] = {}
    room = Fraction(float(base) ** -0.5)
    while x:
        k = round((log(abs(x.numerator)) - log(x.denominator)) / log(base))
        c = x / base**k
        if len(found) < MAX_DIGITS - 1 and k not in found:
            c = simplest(c - abs(c) * room, c + abs(c) * room)
        found[k], x = found.get(k, Fraction(0)) + c, x - c * base**k
    return found


def _text(powers: Powers) -> str:
    text = ""
    for k, c in sorted(powers.items(), reverse=True):
        t = "t" + f"**{abs(k)}" * (abs(k) > 1)
        term = f"{abs(c)}/{t}" if k < 0 else str(abs(c)) if k == 0 else f"{abs(c)}*{t}" if abs(c) != 1 else t
        text += f" {'-' if c < 0 else '+'} {term}" if text else "-" * (c < 0) + term
    return text


def _powers(text: object, place: str) -> Powers:
    """The inverse of `_text`."""
    signed = re.sub(r"^(?!-)", "+", "".join(str(text).split()))
    terms, found = list(_TERM.finditer(signed)), dict[int, Fraction]()
    for sign, c, operator, power, alone in (term.groups() for term in terms):
        k = int(alone or 1) if c is None else {None: 0, "*": 1, "/": -1}[operator] * int(power or 1)
        found[k] = found.get(k, Fraction(0)) + Fraction(sign + (c or "1"))
    if "".join(term[0] for term in terms) != signed or max(map(abs, found)) > MAX_POWER:
        raise InputError(f"{place}: {excerpt(text)} is not a sum of multiples of powers of t.")
    return found
