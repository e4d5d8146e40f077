"""The error for bad input, and the error for a fault of our own."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb

BAD_INPUT, INTERNAL = 2, 3  # exit statuses


class InputError(Exception):
    """Input that cannot be used. The message names the file, the place and the cause."""

    name: str | None = None  # of the claim at fault, where a file has several
    states: str = ""  # the statement that this claim was meant for


class InternalError(Exception):
    """A bug in fqi-verify, or a process that was ended from outside. The message is ready to be shown."""


def bug_report(error: BaseException) -> str:
    """What a user is told of an exception that nothing expected."""
    if isinstance(error, InternalError):
        return str(error)
    frames = [f for f in extract_tb(error.__traceback__) if Path(__file__).parent in Path(f.filename).parents]
    where = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    cause = " ".join(f"{type(error).__name__}: {str(error)[:300]}".split()).rstrip(":.")
    return f"internal error{where}: {cause}. This is a bug in fqi-verify: please report it."


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the known word nearest to `word`, or nothing if none is near."""
    by_case = {name.lower(): name for name in sorted(known)}
    close = get_close_matches(word.lower(), by_case, n=1)
    return f" Did you mean {by_case[close[0]]!r}?" if close else ""
