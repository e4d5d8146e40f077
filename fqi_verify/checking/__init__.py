"""From a claim to a finding: its verdict, its steps, its hypotheses and its constants."""

from fqi_verify.checking.api import check
from fqi_verify.checking.brackets import Bracket, Tightening
from fqi_verify.checking.certificates.saving import certificate_outputs, save_certificates
from fqi_verify.checking.findings import Finding, Findings, Instances, Judgement, Rejection, Verdict
from fqi_verify.checking.pool import as_ready, check_tasks
from fqi_verify.checking.proofs import Unsound, proof_of
from fqi_verify.checking.sources import Sources, read_tasks
from fqi_verify.checking.tasks import Task, in_order, select
from fqi_verify.checking.tightening import tighten
from fqi_verify.settings import Settings

__all__ = [
    "Bracket",
    "Finding",
    "Findings",
    "Instances",
    "Judgement",
    "Rejection",
    "Settings",
    "Sources",
    "Task",
    "Tightening",
    "Unsound",
    "Verdict",
    "as_ready",
    "certificate_outputs",
    "check",
    "check_tasks",
    "in_order",
    "proof_of",
    "read_tasks",
    "save_certificates",
    "select",
    "tighten",
]
