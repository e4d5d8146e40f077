"""The cells of a log, as people and spreadsheets write them. A `ValueError` gives the cause of a refusal."""

import math
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fqi_verify.files import excerpt, parse_number
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.numbers import MAX_MAGNITUDE

MAX_COUNT = 10**15

_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'’ \u00a0\u202f])\d{3}(?:\1\d{3})*")
_PLAIN = re.compile(r"\d{1,20}\.\d{1,30}", re.ASCII)
_ABSENT = frozenset(["", "nan", "na", "n/a", "#n/a", "null", "none", "<na>"])
_FLAGS = dict.fromkeys(["true", "t", "yes", "y"], True) | dict.fromkeys(["false", "f", "no", "n", ""], False)


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value.decode(errors="replace").strip() if isinstance(value, bytes) else str(value)


def is_absent(text: str) -> bool:
    return text.lower() in _ABSENT


def readings(text: str) -> set[Fraction]:
    """Return each number that a cell could mean: 1.250 is 5/4 or 1250."""
    found = set()
    if _GROUPED.fullmatch(text):
        found.add(Fraction(re.sub(r"\D", "", text[:100])))
    with suppress(ValueError):
        found.add(parse_number(text.replace(",", ".")))
    return found


def whole_number(text: str, what: str, limit: int) -> int:
    if not text:
        raise ValueError(f"the {what} is missing")
    if text.isascii() and text.isdigit() and len(text) < 19 and int(text) < limit:
        return int(text)
    whole = [int(reading) for reading in readings(text) if reading.denominator == 1]
    possible = sorted(reading for reading in whole if 0 <= reading < limit)
    if len(possible) > 1:
        raise ValueError(
            f"the {what} {excerpt(text)} could be {possible[0]} or {possible[1]}. Write digits alone"
        )
    if not possible:
        cause = f"is out of range. It runs from 0 to {limit - 1}" if whole else "is not a whole number"
        raise ValueError(f"the {what} {excerpt(text)} {cause}")
    return possible[0]


def number(text: str, what: str, decimal_comma: bool) -> Fraction:
    """Return any number. Without `decimal_comma`, 1.250 is 5/4 and 1,250 is 1250."""
    if not text:
        raise ValueError(f"the {what} is missing")
    if not decimal_comma and _PLAIN.fullmatch(text):
        return Fraction(Decimal(text))
    found = sorted(readings(text.removesuffix("%").strip()))
    if len(found) > 1 and decimal_comma:
        raise ValueError(
            f"the {what} {excerpt(text)} could be {float(found[0]):g} or {found[1]}. Write digits alone, or "
            "add a decimal place"
        )
    if not found or abs(found[-1]) > MAX_MAGNITUDE:
        raise ValueError(
            f"the {what} {excerpt(text)} is {f'larger than {MAX_MAGNITUDE:g}' if found else 'not a number'}"
        )
    return found[0 if "." in text else -1] / (100 if text.endswith("%") else 1)


def flag(text: str, what: str) -> bool:
    if text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    if readings(text) in ({0}, {1}):
        return readings(text) == {1}
    raise ValueError(f"{what} is {excerpt(text)}, but needs to be true or false, or 1 or 0")


def step_number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:  # A date, say, which does not count steps.
        return math.nan


def member(text: str, what: str, labels: Labels) -> int:
    """Return the state or action of a model that a cell stands for."""
    if labels.names and text:
        spellings = [text] if labels.find(text) is not None else [text, *map(str, sorted(readings(text)))]
        for spelling in spellings:
            if (index := labels.find(spelling)) is not None:
                return index
        if len(spellings) == 1:
            raise ValueError(labels.unknown(text).removesuffix("."))
    try:
        return whole_number(text, what, labels.count)
    except ValueError as error:
        hint = f". To use names, list them in the model as {labels.what}_names" * (
            text[:1].isalpha() and not is_absent(text)
        )
        raise ValueError(f"{error}{hint}") from None


def episode(text: str) -> int:
    """A number that is the same for each way to type one label."""
    if is_absent(text) or (text.startswith("#") and text.endswith(("!", "?"))):
        raise ValueError("the episode is missing")
    return hash(unicodedata.normalize("NFKC", text))
