"""How hard to work on a claim."""

import os
from dataclasses import dataclass
from numbers import Integral, Real

from fqi_verify.errors import InputError
from fqi_verify.files import excerpt

MAX_SEED = 2**64 - 1
MAX_EFFORT = 1000
MAX_DEFAULT_JOBS = 8  # each process proves its own copy of the theory, so more gain little


def checked_seed(seed: object, name: str = "seed") -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise InputError(f"{name}: expected a whole number from 0 to 2**64 - 1, not {excerpt(seed)}.")
    return int(seed)


def checked_effort(effort: object, name: str = "effort") -> float:
    if isinstance(effort, bool) or not isinstance(effort, Real) or effort <= 0 or not effort <= MAX_EFFORT:
        raise InputError(
            f"{name}: expected a number above 0 and at most {MAX_EFFORT}, not {excerpt(effort)}."
        )
    return float(effort)


def processes(jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return jobs or min(cores, MAX_DEFAULT_JOBS)


@dataclass(frozen=True)
class Settings:
    """`effort` scales the work of the search and of the prover. `certify` asks for certificates.

    Without `cache`, nothing of an earlier run is used, and nothing is kept for a later one. `suggest` asks
    for the hints that make each proof quick.
    """

    seed: int = 0
    effort: float = 1.0
    certify: bool = False
    cache: bool = True
    suggest: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checked_seed(self.seed))
        object.__setattr__(self, "effort", checked_effort(self.effort))
