"""Plain values as JSON, and back with the same types.

It goes by the values and not by annotations, as those of a witness are `Any`. Text, integers, truth values
and None stand for themselves. Anything else is a list that opens with its type.
"""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Any

_PACKAGE = __name__.partition(".")[0]


class NotPlain(ValueError):
    """The value is not made of data alone, or the JSON is not what `encoded` writes."""


def encoded(value: object, without: type | tuple[type, ...] = ()) -> Any:
    """A table keeps its order. Each value of the types `without` becomes None."""

    def encode(value: Any) -> Any:
        cls: type = type(value)
        if cls is str or cls is int:  # as nearly all are
            return value
        if value is None or isinstance(value, without):
            return None
        if isinstance(value, Enum):
            return [_name(cls), value.name]
        if (names := _fields(cls)) is not None:
            return [_name(cls), {name: encode(getattr(value, name)) for name in names}]
        match value:
            case str() | int():
                return value
            case float():
                return ["float", value.hex()]
            case Fraction():  # Python limits the length of decimal integers.
                return ["fraction", hex(value.numerator), hex(value.denominator)]
            case tuple() | list():
                return ["list" if isinstance(value, list) else "tuple", *map(encode, value)]
            case Mapping():
                return ["table", *([encode(key), encode(entry)] for key, entry in value.items())]
        raise NotPlain(f"a {type(value).__name__} cannot be stored")

    return encode(value)


def decoded(data: Any) -> Any:
    match data:
        case None | str() | int():
            return data
        case ["float", digits]:
            return float.fromhex(digits)
        case ["fraction", numerator, denominator]:
            return Fraction(int(numerator, 16), int(denominator, 16))
        case ["tuple", *entries]:
            return tuple(map(decoded, entries))
        case ["list", *entries]:
            return list(map(decoded, entries))
        case ["table", *pairs]:
            return {decoded(key): decoded(entry) for key, entry in pairs}
        case [str(name), str(member)] if issubclass(cls := _class(name), Enum):
            return cls[member]
        case [str(name), dict(values)] if list(values) == _fields(cls := _class(name)):
            return cls(**{field: decoded(value) for field, value in values.items()})
    raise NotPlain("this is no stored value")


@cache
def _fields(cls: type) -> list[str] | None:
    """What a dataclass or a named tuple is made from."""
    if is_dataclass(cls):
        return [field.name for field in fields(cls) if field.init]
    return list(cls._fields) if issubclass(cls, tuple) and hasattr(cls, "_fields") else None


@cache
def _name(cls: type) -> str:
    name = f"{cls.__module__}.{cls.__qualname__}"
    _class(name)
    return name


def _class(name: str) -> type:
    """Only a class that this package defines and has loaded, so that an entry can import and run nothing."""
    module, _, own = name.rpartition(".")
    cls = vars(sys.modules[module]).get(own) if module in sys.modules else None
    if not isinstance(cls, type) or cls.__module__.partition(".")[0] != _PACKAGE:
        raise NotPlain(f"{name} is no class of {_PACKAGE}")
    return cls
