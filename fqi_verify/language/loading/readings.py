"""Reading a claim's LaTeX once. It takes far longer than finding the claim's verdict in the cache."""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.errors import InputError
from fqi_verify.language.claim import Claim, Origin

# It gives what the function returns, or what that returned before for an equal subject.
Memory = Callable[[object, Callable[[], Claim]], Claim]


def with_latex_read(claim: Claim, memory: Memory | None) -> Claim:
    """The claim, from one that `is_partial`. What is remembered has no place, so a claim may move."""
    origin, placeless = replace(claim.origin, is_partial=False), Origin(macros=claim.origin.macros)
    if memory and any(sign in repr(claim) for sign in "$\\"):
        try:
            known = memory(("latex", claim, origin.macros), lambda: replace(claim, origin=placeless))
        except InputError:
            return replace(claim, origin=origin)  # It fails again, and says where.
        # A chain of steps has become several steps, each at the place of the chain.
        opening = f"{placeless.place(claim.name)}, "
        moved = {
            key: origin.place(claim.name, x.removeprefix(opening)) for key, x in known.origin.places.items()
        }
        return replace(known, origin=replace(origin, places={**origin.places, **moved}))
    return replace(claim, origin=origin)
