"""Constants that are typed as "?": some positive number, the same for every instance, makes the claim true.

Such a claim has no statement of its own. It is proved at one value, and refuted at all of them at once.
"""

from collections.abc import Mapping
from dataclasses import replace

from fqi_verify.language.claim import Claim
from fqi_verify.language.prelude import BOUND, message
from fqi_verify.language.source import canonical

UNNAMED = "?"
MAX_UNNAMED = 3


def unnamed(claim: Claim) -> list[str]:
    names = [name for name, text in claim.constants.items() if text.strip() == UNNAMED]
    if len(names) > MAX_UNNAMED:
        raise claim.error(
            "constants", f'at most {MAX_UNNAMED} constants may be "?". Give the others a value.'
        )
    for name in names:
        if canonical(name) == BOUND:
            raise claim.error(f"constants {name}", message("bound_unnamed"))
    return names


def valued(claim: Claim, values: Mapping[str, object]) -> Claim:
    return replace(claim, constants={**claim.constants, **{name: str(x) for name, x in values.items()}})


def at_any_value(claim: Claim) -> Claim:
    """The claim without its proof, and with a real variable for each such constant."""
    names = unnamed(claim)
    others = {name: text for name, text in claim.constants.items() if name not in names}
    given = {**claim.given, **dict.fromkeys(names, "Real")}
    return replace(claim, given=given, constants=others, steps=(), using=())
