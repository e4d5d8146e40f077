"""Why a piece of LaTeX has no reading, and where."""

from typing import Protocol


class Placed(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Fault(Exception):
    """It ends the reading. `at` are the parts of the formula that are to blame."""

    def __init__(self, cause: str, *at: Placed) -> None:
        super().__init__(cause)
        self.cause = cause
        self.start = min((part.start for part in at), default=0)
        self.end = max((part.end for part in at), default=0)


class Misfit(Fault):
    """One way to read it has failed, and another may be tried."""


class Unknown(Misfit):
    """A symbol stands for nothing. Any of `names` would declare it."""

    names: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()  # in the brackets that follow it, as names


class Ambiguous(Fault):
    """It has two readings. No other is then tried, since that would be a third."""


def either(first: str, second: str, *at: Placed) -> Ambiguous:
    return Ambiguous(f"this could be {first} or {second}. Add brackets, or write the plain form.", *at)


def most_telling(failures: list[Misfit]) -> Misfit:
    """An unknown name, or else the failure that came furthest. Of equals it is the first."""
    return max(failures, key=lambda failure: (failure.start, isinstance(failure, Unknown)))
