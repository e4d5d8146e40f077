"""The order in which the methods are tried on one comparison.

Effort comes in levels. Below level 1 there is only a glance, for signs and side conditions. Each higher level
has longer searches, more of the library, and the strategies.
"""

from typing import Literal, NamedTuple

TOP_LEVEL = 3

Method = Literal[
    "addition",
    "cauchy",
    "chains",
    "congruence",
    "descent",
    "forms",
    "identities",
    "induction",
    "integers",
    "library",
    "points",
    "logarithms",
    "principle",
    "products",
    "restated",
    "sampled",
    "search",
    "special",
    "strategies",
    "terms",
]


class Turn(NamedTuple):
    """One try at a comparison."""

    level: int  # the least at which it is taken
    method: Method
    stage: int  # how much of the library it sees, or the level of its subgoals
    size: int = 0  # the needs of a search, or the level of the nonlinear solver
    premises: int = 0  # the level at which side conditions are proved


# Cheap and likely turns come first.
SCHEDULE = (
    Turn(1, "addition", 1, premises=1),
    Turn(1, "forms", 1, 2),
    Turn(1, "search", 1, 40, premises=1),
    Turn(1, "congruence", 1),
    Turn(1, "points", 1),
    Turn(1, "integers", 1),
    Turn(1, "products", 1, 1),
    Turn(1, "sampled", 1, 50, premises=1),
    Turn(1, "logarithms", 1, 1),
    Turn(1, "identities", 1, 50, premises=1),
    Turn(2, "library", 2),
    Turn(2, "logarithms", 1, 2),
    Turn(1, "terms", 1, premises=1),
    Turn(2, "descent", 2),
    Turn(2, "special", 2),
    Turn(2, "cauchy", 1, premises=1),
    Turn(2, "chains", 2, 60, premises=1),
    Turn(2, "addition", 2),
    Turn(2, "forms", 2, 3),
    Turn(2, "forms", 2),
    Turn(2, "sampled", 2, 80, premises=1),
    Turn(2, "induction", 2),
    Turn(3, "restated", 1),
    Turn(2, "search", 2, 50),
    Turn(1, "principle", 1),
    Turn(2, "search", 2, 120),
    Turn(2, "products", 2, 1),
    Turn(2, "library", 2, premises=1),
    Turn(2, "search", 2, 150, premises=1),
    Turn(1, "search", 1, 110, premises=2),
    Turn(1, "strategies", 1),
    Turn(3, "sampled", 3, 150, premises=1),
    Turn(3, "search", 3, 140),
    Turn(2, "products", 2, 2),
    Turn(2, "strategies", 2),
    Turn(3, "library", 2, premises=2),
    Turn(2, "search", 2, 350, premises=2),
    Turn(3, "products", 3, 3),
    Turn(3, "search", 3, 400, premises=1),
    Turn(3, "search", 1, 800, premises=2),
    Turn(3, "strategies", 3),
)
