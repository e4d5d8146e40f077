"""The one error for bad input."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Input that cannot be used. The message names the file, the place and the cause."""

    name: str | None = None  # of the claim at fault, where a file has several


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the known word nearest to `word`, or nothing if none is near."""
    by_case = {name.lower(): name for name in sorted(known)}
    close = get_close_matches(word.lower(), by_case, n=1)
    return f" Did you mean {by_case[close[0]]!r}?" if close else ""
