"""A course as a whole: its findings and its constants. Only `builtin` and `guarantees` know the lecture."""

from fqi_verify.auditing.constant_table import ConstantRow, ConstantTable, audited_constants
from fqi_verify.auditing.outcomes import Audit, Entry, Outcome, Part
from fqi_verify.auditing.running import audit_course, judge

__all__ = [
    "Audit",
    "ConstantRow",
    "ConstantTable",
    "Entry",
    "Outcome",
    "Part",
    "audit_course",
    "audited_constants",
    "judge",
]
