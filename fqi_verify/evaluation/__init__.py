"""Kernel terms as numbers: one walk, in floats for search, exactly for replay, and in sympy for families.

Each evaluator is a model of the kernel and of the facts of the symbols. A `Seq` is a finite prefix whose
last element repeats.
"""

from fqi_verify.evaluation.exact import Exact, Interval
from fqi_verify.evaluation.floats import TOLERANCE, Floats
from fqi_verify.evaluation.numbers.arithmetic import Undecided

__all__ = ["TOLERANCE", "Exact", "Floats", "Interval", "Undecided"]
