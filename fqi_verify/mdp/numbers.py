"""Arrays of exact numbers that cost little more than arrays of doubles.

A number means what was typed, and a float means its shortest decimal, so `0.1` is 1/10 wherever it comes
from. Each distinct number is stored once, and becomes a `Fraction` only when it is asked for.
"""

import decimal
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number

Array = NDArray[Any]
Place = Callable[[int], str]
"""Names an entry for a message, given its position in the flattened array."""

MAX_MAGNITUDE = 1e100
MAX_DENOMINATOR_BITS = 2**16
SUM_TOLERANCE = Fraction(1, 10**6)

_SHORT_DECIMAL = re.compile(r"-?\d{1,20}\.\d{1,30}(?:[eE][+-]?\d\d?)?", re.ASCII)
_EXACT_DECIMALS = decimal.Context(prec=decimal.MAX_PREC)


@dataclass(frozen=True, eq=False)
class Numbers:
    """The array `distinct[codes] / divisor`."""

    codes: Array
    distinct: Sequence[int | float | str | Fraction]
    doubles: Array
    """The double nearest to each distinct number, except that only 0 becomes 0: supports are exact."""
    divisor: Fraction = Fraction(1)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def floats(self) -> Array:
        """The numbers as doubles, each within three roundings or 2^-1074, and with the exact sign."""
        return read_only(np.asarray((self.doubles / float(self.divisor))[self.codes]))

    @cached_property
    def exact(self) -> Array:
        """The numbers as an array of `Fraction`."""
        table = np.array([self.value(code) for code in range(len(self.distinct))], dtype=object)
        return read_only(np.asarray(table[self.codes]))

    def view(self, exact: bool) -> Array:
        return self.exact if exact else self.floats

    def value(self, code: int) -> Fraction:
        number = _fraction(self.distinct[code])
        return number if self.divisor == 1 else number / self.divisor

    def at(self, *index: int) -> Fraction:
        return self.value(self.codes[index])

    def take(self, index: Any) -> "Numbers":
        return replace(self, codes=self.codes[index])

    def extended(self, more: Sequence[int | Fraction], codes: Array) -> "Numbers":
        """Return this flat, undivided array followed by `more[codes]`."""
        doubles = np.concatenate([self.doubles, [_double(number) for number in more]])
        return Numbers(
            np.concatenate([self.codes, codes + len(self.distinct)]), [*self.distinct, *more], doubles
        )

    def spelt(self) -> Any:
        """Return nested lists of text that `read_numbers` reads back as the numbers before division."""
        return np.array([str(number) for number in self.distinct], dtype=object)[self.codes].tolist()

    def __repr__(self) -> str:
        return f"Numbers({np.array2string(self.floats, threshold=50)})"


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def _fraction(number: int | float | str | Fraction) -> Fraction:
    if isinstance(number, Fraction):
        return number
    if isinstance(number, float):
        return Fraction(decimal.Decimal(repr(number)))
    return Fraction(number) if isinstance(number, int) else parse_number(number)


def common_denominator(numbers: Iterable[Fraction], bits: int = MAX_DENOMINATOR_BITS) -> int | None:
    """Return the least common denominator, or None if it is longer than `bits`."""
    common = 1
    for number in numbers:
        if common % number.denominator:
            common = math.lcm(common, number.denominator)
            if common.bit_length() > bits:
                return None
    return common


def scaled(numbers: Array, scale: int) -> Array:
    """Return floor(scale * x) for each `Fraction` x, as Python integers."""
    entries = [x.numerator * scale // x.denominator for x in numbers.flat]
    return np.array(entries, dtype=object).reshape(numbers.shape)


def exact_sum(numbers: Numbers, codes: Array, what: str) -> Fraction:
    """Return the sum of the distinct numbers that `codes` lists, before division."""
    tally = (
        np.unique(codes, return_counts=True) if codes.size > 64 else (codes.ravel(), np.ones(codes.size, int))
    )
    decimals, fractions = decimal.Decimal(0), []
    for code, count in zip(tally[0].tolist(), tally[1].tolist(), strict=True):
        number = numbers.distinct[code]
        if isinstance(number, float) or (isinstance(number, str) and _SHORT_DECIMAL.fullmatch(number)):
            decimals = _EXACT_DECIMALS.fma(decimal.Decimal(str(number)), count, decimals)
        else:
            fractions.append((_fraction(number), count))
    scale = common_denominator(number for number, _ in fractions)
    if scale is None:
        raise InputError(f"{what}: the common denominator is past the limit of {MAX_DENOMINATOR_BITS} bits.")
    total = Fraction(sum(count * x.numerator * (scale // x.denominator) for x, count in fractions), scale)
    return total + Fraction(decimals) if decimals else total


def extremes(numbers: Numbers) -> list[Fraction]:
    """Return the least and the largest number. Floats narrow the search, as rounding keeps their order."""
    floats = numbers.floats
    ends = [
        numbers.value(code)
        for code in np.unique(numbers.codes[(floats == floats.min()) | (floats == floats.max())])
    ]
    return [min(ends), max(ends)]


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def describe(value: object) -> str:
    """Return what a value is, in the words of a model file."""
    if is_list(value):
        return "a list"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return "an object" if isinstance(value, dict) else excerpt(value)


def namer(key: str, axes: Sequence[str], shape: Sequence[int]) -> Place:
    """Return the function that names entries as in `P[0][1] (state 0, action 1)`."""

    def place(position: int) -> str:
        index = np.unravel_index(position, shape) if shape else ()
        words = ", ".join(f"{axis} {i}" for axis, i in zip(axes, index, strict=False))
        return key + "".join(f"[{i}]" for i in index) + (f" ({words})" if words else "")

    return place


def flatten(value: Any, key: str, axes: dict[str, int | None]) -> tuple[list[Any] | Array, tuple[int, ...]]:
    """Return the entries of a nested list or an array, and its shape. `axes` has the names and sizes."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        if value.ndim != len(axes) or any(
            found == 0 or size not in (None, found)
            for size, found in zip(axes.values(), value.shape, strict=True)
        ):
            wanted = ", ".join(f"{axis}: {size or 'one or more'}" for axis, size in axes.items())
            raise InputError(f"{key} has the shape {value.shape}, but needs ({wanted}).")
        return np.asarray(value).ravel(), value.shape
    level: list[Any] = [value]
    shape: list[int] = []
    for axis, size in axes.items():
        place = namer(key, list(axes), shape)
        for position, entry in enumerate(level):
            if not is_list(entry):
                raise InputError(
                    f"{place(position)} is {describe(entry)}, but needs to be a list with an entry "
                    f"for each {axis}."
                )
            size = size or len(entry)
            if len(entry) != size or not size:
                raise InputError(
                    f"{place(position)} has length {len(entry)}, but needs {size or 'at least 1'}: "
                    f"an entry for each {axis}."
                )
        shape.append(len(level[0]))
        level = list(chain.from_iterable(level))
    return level, tuple(shape)


def read_numbers(value: Any, key: str, axes: dict[str, int | None]) -> Numbers:
    """Return a nested list or an array as `Numbers`, refusing a wrong shape or entry by its place."""
    entries, shape = flatten(value.toarray() if hasattr(value, "toarray") else value, key, axes)
    numbers = read_entries(entries, namer(key, list(axes), shape))
    return replace(numbers, codes=numbers.codes.reshape(shape))


def read_entries(entries: Sequence[Any] | Array, place: Place) -> Numbers:
    """Return a flat list or array as `Numbers`."""
    distinct: list[Any]
    if isinstance(entries, np.ndarray) and entries.dtype.kind in "biuf":
        values, codes = np.unique(entries, return_inverse=True)
        if values.dtype == np.float64 and (np.abs(values) <= MAX_MAGNITUDE).all():
            return Numbers(codes, values.tolist(), values)
        # The shortest decimal of a float depends on its width.
        distinct = (values.astype(str) if values.dtype.kind == "f" else values + 0).tolist()
    else:
        entries = entries.tolist() if isinstance(entries, np.ndarray) else entries
        if not set(map(type, entries)) <= {int, str}:
            entries = [_plain(entry, place, position) for position, entry in enumerate(entries)]
        table: dict[Any, int] = {}
        codes = np.array([table.setdefault(entry, len(table)) for entry in entries], dtype=np.intp)
        distinct = [Fraction(*entry) if isinstance(entry, tuple) else entry for entry in table]
    doubles = np.empty(len(distinct))
    for code, number in enumerate(distinct):
        try:
            doubles[code] = _double(number)
        except ValueError as error:
            raise InputError(f"{place(int(np.argmax(codes == code)))}: {error}.") from None
    return Numbers(codes, distinct, doubles)


def _plain(entry: Any, place: Place, position: int) -> str | int | tuple[int, int]:
    """Return a key that equals only the keys of the same number, as 0.1 and `Fraction(0.1)` would not."""
    if isinstance(entry, Fraction):
        return entry.as_integer_ratio()
    if isinstance(entry, str | float | np.floating | decimal.Decimal):
        return str(entry)
    if isinstance(entry, int | np.integer) and not isinstance(entry, bool):
        return int(entry)
    if hasattr(entry, "numerator") and not isinstance(entry, bool):
        return int(entry.numerator), int(entry.denominator)
    raise InputError(f"{place(position)} is {describe(entry)}, but needs to be a number.")


def _double(number: int | str | Fraction) -> float:
    if isinstance(number, str) and _SHORT_DECIMAL.fullmatch(number):
        double = float(number)
    elif isinstance(number, str) and number.lower().lstrip("+-") in ("nan", "inf", "infinity"):
        raise ValueError(f"{'NaN' if 'a' in number.lower() else number} is not a finite number")
    else:
        top, bottom = _fraction(number).as_integer_ratio()
        double = math.inf if top.bit_length() > bottom.bit_length() + 1000 else top / bottom
        if top and not double:
            double = math.ulp(0) if top > 0 else -math.ulp(0)
    if abs(double) > MAX_MAGNITUDE:
        raise ValueError(f"the number is larger than the limit of {MAX_MAGNITUDE:g}")
    return double


def read_indices(entries: Sequence[Any] | Array, size: int, what: str, place: Place) -> Array:
    """Return whole numbers from 0 to `size` - 1."""
    if not isinstance(entries, np.ndarray) and set(map(type, entries)) == {int}:
        entries = np.array(entries, dtype=object if max(max(entries), -min(entries)) >> 62 else np.intp)
    if isinstance(entries, np.ndarray) and entries.dtype.kind in "iuf":
        values, whole = entries, entries == np.floor(entries)
    else:
        numbers = read_entries(entries, place)
        is_whole = [numbers.value(code).denominator == 1 for code in range(len(numbers.distinct))]
        values, whole = numbers.floats, np.array(is_whole, dtype=bool)[numbers.codes]
    good = whole & (values >= 0) & (values < size)
    if not good.all():
        position = int(np.argmin(good))
        cause = "is out of range" if whole[position] else "is not a whole number"
        raise InputError(
            f"{place(position)}: the {what} {excerpt(entries[position])} {cause}. "
            f"It runs from 0 to {size - 1}."
        )
    return values.astype(np.intp)


def refuse_negatives(numbers: Numbers, place: Place) -> None:
    if (numbers.doubles < 0).any():
        position = int(np.argmax(numbers.floats < 0))
        spelling = excerpt(str(numbers.distinct[numbers.codes.flat[position]]))
        raise InputError(f"{place(position)}: the probability {spelling} is negative.")


def check_sum(total: Fraction, what: str) -> None:
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(
            f"{what} sums to {float(total):.10g}, but a distribution must sum to 1, within 1e-6."
        )


def read_distribution(value: Any, key: str, axes: dict[str, int | None]) -> Numbers:
    """Return one distribution over all the axes, divided by its sum."""
    numbers = read_numbers(value, key, axes)
    refuse_negatives(numbers, namer(key, list(axes), numbers.shape))
    total = exact_sum(numbers, numbers.codes, key)
    check_sum(total, key)
    return replace(numbers, divisor=total)
