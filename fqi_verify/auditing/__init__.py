"""A course as a whole: its findings and its constants. Only `builtin` and `guarantees` know the lecture."""

from fqi_verify.auditing.outcomes import Audit, Entry, Outcome, Part
from fqi_verify.auditing.running import audit_course, judge

__all__ = [
    "Audit",
    "Entry",
    "Outcome",
    "Part",
    "audit_course",
    "judge",
]
