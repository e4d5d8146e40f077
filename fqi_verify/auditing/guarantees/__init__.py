"""The proved guarantees of FQI as numbers for one model, beside the loss that it has in simulation."""

from fqi_verify.auditing.guarantees.example import many_gaps
from fqi_verify.auditing.guarantees.request import Request
from fqi_verify.auditing.guarantees.results import Guarantee, Point, answer, guarantee

__all__ = ["Guarantee", "Point", "Request", "answer", "guarantee", "many_gaps"]
