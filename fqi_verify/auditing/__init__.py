"""The lecture as a whole: its findings, its table of constants, and its guarantees as numbers."""

from fqi_verify.auditing.constant_table import ConstantRow, ConstantTable, constants
from fqi_verify.auditing.outcomes import Audit, Entry, Outcome, Part
from fqi_verify.auditing.running import audit, judge

__all__ = ["Audit", "ConstantRow", "ConstantTable", "Entry", "Outcome", "Part", "audit", "constants", "judge"]
