"""The derivation of a certificate, which may be from release 0.1.0."""

from fqi_verify import derivation
from fqi_verify.derivation import Refused, encode, position
from fqi_verify.kernel import KernelError, Term, Theorem, deduce

__all__ = ["Refused", "decode", "encode", "position"]

HEADROOM = 20  # how much longer than the prover a migration may look for evidence


def decode(tables: object, place: str) -> list[Theorem]:
    """The theorem of each rule. Raises `InputError` for a malformed row and `Refused` for a wrong one."""
    return derivation.decode(tables, place, migrate=_migrated)


def _migrated(goal: Term, nonlinear: bool, *facts: Theorem) -> Theorem:
    """An inference of release 0.1.0, which took z3's word for it. Its evidence is found now."""
    from fqi_verify.prover.arithmetic.cases import WORK, find

    evidence = find(goal, tuple(fact.conclusion for fact in facts), nonlinear, HEADROOM * WORK)
    if evidence is None:
        raise KernelError(f"it has no evidence, and none was found, for {goal}")
    return deduce(goal, *facts, *evidence.laws, evidence=evidence.steps)
