"""Prove or refute the mathematics of reinforcement-learning theory, for all finite MDPs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fqi_verify.auditing.builtin import audit, constants
    from fqi_verify.auditing.guarantees import guarantee
    from fqi_verify.checking import check, tighten
    from fqi_verify.coverage import concentrability, relaxed_concentrability
    from fqi_verify.errors import InputError
    from fqi_verify.language import Claim, load_claims
    from fqi_verify.mdp import Model, load_model

__all__ = [
    "Claim",
    "InputError",
    "Model",
    "audit",
    "check",
    "concentrability",
    "constants",
    "guarantee",
    "load_claims",
    "load_model",
    "relaxed_concentrability",
    "tighten",
]

# Each name loads on first use, as `--help` and every pytest run import this package.
_HOMES = {
    "auditing.builtin": ("audit", "constants"),
    "auditing.guarantees": ("guarantee",),
    "checking": ("check", "tighten"),
    "coverage": ("concentrability", "relaxed_concentrability"),
    "errors": ("InputError",),
    "language": ("Claim", "load_claims"),
    "mdp": ("Model", "load_model"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
