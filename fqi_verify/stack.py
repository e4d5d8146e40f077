"""Room for deep recursion.

CPython keeps its frames in blocks of 16 kB, and gives a block back to the system as soon as it is empty. A
walk over a term crosses such an edge thousands of times a second, which took a twentieth of all the time.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Given = ParamSpec("Given")
Result = TypeVar("Result")

_WORDS = 2**15  # A block is doubled until a frame fits, so one this large leaves about as much to spare.


def roomy(work: Callable[Given, Result]) -> Callable[Given, Result]:
    """The same function, with one block for all the calls under it."""

    def under_large_frame(*arguments: Given.args, **options: Given.kwargs) -> Result:
        return work(*arguments, **options)

    under_large_frame.__code__ = under_large_frame.__code__.replace(co_stacksize=_WORDS)
    return wraps(work)(under_large_frame)
