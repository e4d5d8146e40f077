"""When a process that is ours alone looks for garbage.

Terms and theorems live until the process ends, and Python would visit each of them again and again. Even one
visit takes a seventh of the time of a search, to free a tenth of its memory, so a short run makes none.
"""

import gc

_YOUNG = 3_000_000  # objects that are made before any is looked at, within one claim
_BETWEEN = 100_000  # and between two claims
_spared = _YOUNG  # how many more may be kept unseen
_has_searched = False


def collect_seldom() -> None:
    gc.set_threshold(_YOUNG, 10, 10)


def before_long_run() -> None:
    """One that judges the same claims many times makes little but garbage."""
    global _spared
    _spared = 0


def before_claim(*, will_search: bool = True) -> None:
    """What outlives its claim is not looked at again. A program that imports the package is left alone.

    It is the search for a proof that leaves cycles behind, and not the kernel.
    """
    global _has_searched, _spared
    young, older, _ = gc.get_count()
    if gc.get_threshold()[0] == _YOUNG and (older or young > _BETWEEN):
        _spared -= young
        if _has_searched and (older or _spared < 0):
            gc.collect()
        gc.freeze()
    _has_searched = will_search
