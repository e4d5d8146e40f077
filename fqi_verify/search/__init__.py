"""The search for counterexamples. Floats propose, and only exact replay makes a witness."""

from fqi_verify.search.climb.goals import Approach
from fqi_verify.search.hunting import Outcome, TooLarge, search
from fqi_verify.search.thresholds import Maximum, Threshold, maximise, threshold
from fqi_verify.search.witness.instance import Sides, Witness
from fqi_verify.search.witness.replaying import replay, value_at

__all__ = [
    "Approach",
    "Maximum",
    "Outcome",
    "Sides",
    "Threshold",
    "TooLarge",
    "Witness",
    "maximise",
    "replay",
    "search",
    "threshold",
    "value_at",
]
