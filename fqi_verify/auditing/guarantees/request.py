"""What a user asks of a guarantee, checked before any work starts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeAlias, cast, get_args

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, parse_number
from fqi_verify.settings import checked_effort, checked_seed

Number: TypeAlias = int | float | str | Fraction | Decimal
ClassName: TypeAlias = Literal["finite", "linear", "tabular"]

MAX_SAMPLES = 10**100
MAX_ITERATIONS = 10**6
MAX_RUNS = 100_000
USUAL_SAMPLES = tuple(10**power for power in range(2, 9))

_GROUPED = re.compile(r"\s*[1-9]\d{0,2}(,\d{3})+\s*")


@dataclass(frozen=True)
class Request:
    samples: tuple[int, ...]
    delta: Fraction
    target: Fraction | None
    iterations: int | None
    noise: Fraction
    runs: int | None
    seed: int
    effort: float
    function_class: ClassName | None  # None for the model's own

    @staticmethod
    def checked(
        samples: Number | Iterable[Number] | None,
        delta: Number,
        target: Number | None,
        iterations: Number | None,
        noise: Number,
        runs: Number | None,
        seed: int,
        effort: float,
        function_class: str | None = None,
        prefix: str = "",
    ) -> Request:
        """`prefix` goes before the name of an option in a message."""

        def number(name: str, value: object, expected: str, is_valid: Callable[[Fraction], bool]) -> Fraction:
            try:
                if is_valid(exact := parse_number(str(value))):
                    return exact
            except ValueError:
                pass
            raise InputError(f"{prefix}{name}: expected {expected}, not {excerpt(value)}.")

        def count(name: str, value: object, limit: int) -> int:
            expected = f"a positive integer, at most {limit:.0e}".replace("e+0", "e").replace("e+", "e")
            # The output groups digits by commas, and a count may be pasted from it.
            typed = str(value).replace(",", "") if _GROUPED.fullmatch(str(value)) else value
            return int(number(name, typed, expected, lambda x: x.denominator == 1 and 1 <= x <= limit))

        kind = function_class and str(function_class).strip().lower()
        if kind not in (None, *get_args(ClassName)):
            name = f"{prefix}class" if prefix else "function_class"
            raise InputError(f"{name}: expected finite, linear or tabular, not {excerpt(function_class)}.")
        if samples is None:
            samples = USUAL_SAMPLES if target is None else ()
        several = samples if isinstance(samples, Iterable) and not isinstance(samples, str) else [samples]
        return Request(
            samples=tuple(count("samples", n, MAX_SAMPLES) for n in several),
            delta=number("delta", delta, "a number strictly between 0 and 1", lambda x: 0 < x < 1),
            target=None if target is None else number("target", target, "a loss above 0", lambda x: x > 0),
            iterations=None if iterations is None else count("iterations", iterations, MAX_ITERATIONS),
            noise=number("noise", noise, "a number from 0 to 1e100", lambda x: 0 <= x <= 10**100),
            runs=None if runs is None else count("runs", runs, MAX_RUNS),
            seed=checked_seed(seed, f"{prefix}seed"),
            effort=checked_effort(effort, f"{prefix}effort"),
            function_class=cast(ClassName | None, kind),
        )
