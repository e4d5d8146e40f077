"""When a process that is ours alone looks for garbage.

Terms and theorems live until the process ends, and Python would visit each of them again and again.
"""

import gc

_YOUNG = 1_000_000  # objects that are made before any is looked at, within one claim
_BETWEEN = 100_000  # and between two claims
_has_searched = False


def collect_seldom() -> None:
    gc.set_threshold(_YOUNG, 10, 10)


def before_claim(*, will_search: bool = True) -> None:
    """What outlives its claim is not looked at again. A program that imports the package is left alone.

    It is the search for a proof that leaves cycles behind, and not the kernel.
    """
    global _has_searched
    young, older, _ = gc.get_count()
    if gc.get_threshold()[0] == _YOUNG and (older or young > _BETWEEN):
        if _has_searched:
            gc.collect()
        gc.freeze()
    _has_searched = will_search
