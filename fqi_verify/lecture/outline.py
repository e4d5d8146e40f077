"""The sections of the lecture. Its headings carry no numbers, so they are counted as its "Section 3" is."""

from fqi_verify.courses.results import Location

_HEADINGS = {
    "1.2": "Function Approximation for Q-Functions",
    "1.3": "Structural Assumptions",
    "1.4": "The Batch Setting and Data Distribution",
    "2.3": "Population Loss",
    "3.1": "Uniform Deviation Bound",
    "3.2": "The Performance Difference Lemma",
    "3.3": "Performance Decomposition",
    "3.4": "A Helper Lemma",
    "3.5": "Recursive Error Bound",
    "3.6": "Bounding the Per-Iteration Error",
    "3.7": "Main Result",
    "4.1": "The Y-Variable Trick",
    "4.2": "Variance Bound",
    "4.3": "Applying Bernstein's Inequality",
    "5": "Relaxing the Concentrability Coefficient",
    "6.1": "The Performance Difference Lemma for Bellman Error",
    "6.2": "Non-Stationary FQI",
    "6.3": "From Non-Stationary to Stationary FQI",
}


def section(number: str, *equations: int) -> Location:
    """A section, and those of its numbered equations that a result states."""
    return Location(number, _HEADINGS[number], equations)
