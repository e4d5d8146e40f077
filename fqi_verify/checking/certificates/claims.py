"""The certificate of a finding: the claim's own text, and the evidence for each of its verdicts."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from fqi_verify.checking.certificates.derivation import encode
from fqi_verify.checking.findings import Finding, Judgement
from fqi_verify.checking.settling import Settled
from fqi_verify.kernel import Theorem
from fqi_verify.language import Claim
from fqi_verify.language.editions import LATEST

SCHEMA = 1


def certificate(
    finding: Finding,
    theorems: Sequence[Theorem | None],
    cited: Sequence[Claim] = (),
    settled: Mapping[int, Settled] | None = None,
) -> str | None:
    """JSON text, or None if there is no evidence. `theorems` are those of the steps, then the conclusion.

    `cited` are the claims that a `proved-if` rests on. `settled` goes with the witness at each position.
    """
    judgements = [*finding.steps, finding.conclusion]
    if all(judgement.verdict == "not-refuted" for judgement in judgements):
        return None
    behind = [(settled or {}).get(i, Settled()) for i in range(len(judgements))]
    tables, rows = encode([*filter(None, theorems), *(t for each in behind for t in each.theorems.values())])

    def evidence(judgement: Judgement, theorem: Theorem | None, answers: Settled) -> dict[str, Any]:
        if judgement.witness:
            return {
                "verdict": judgement.verdict,
                "witness": judgement.witness.to_json(),
                **answers.json(rows),
            }
        return {"verdict": judgement.verdict, **({"proof": rows[theorem]} if theorem else {})}

    *steps, conclusion = map(evidence, judgements, theorems, behind)
    document = {
        "schema": SCHEMA,
        "kind": "claim",
        "edition": LATEST,
        "name": finding.name,
        "claim": finding.claim.table(),
        **conclusion,
        **({"caveat": finding.caveat} if finding.caveat and finding.verdict != "not-refuted" else {}),
        **({"rests_on": {claim.name: claim.table() for claim in cited}} if cited else {}),
        "steps": steps,
        **({"derivation": tables} if rows else {}),
    }
    return text({**document, "digest": digest(document)})


def as_typed(finding: Finding, claim: Claim) -> str | None:
    """The certificate of a finding at some values, as one of the claim that leaves them unnamed."""
    if finding.certificate is None:
        return None
    document = json.loads(finding.certificate) | {
        "claim": claim.table(),
        "constants": dict(finding.constants),
    }
    document |= {} if finding.family is None else {"family": dict(finding.family)}
    del document["digest"]
    return text({**document, "digest": digest(document)})


def digest(document: Mapping[str, Any]) -> str:
    """A checksum of all but itself. It shows an edit that leaves the evidence valid, and proves nothing."""
    rest = {key: value for key, value in document.items() if key != "digest"}
    return sha256(json.dumps(rest, sort_keys=True, default=str).encode()).hexdigest()


def text(document: Mapping[str, Any]) -> str:
    """JSON with one line for each key and for each row of the derivation."""

    def entry(key: str, value: Any) -> str:
        if key != "derivation":
            return f"{json.dumps(key)}: {json.dumps(value)}"
        rows = {
            name: ",\n".join(json.dumps(row, separators=(",", ":")) for row in value[name]) for name in value
        }
        tables = ",\n".join(f'"{name}": [\n{lines}\n]' for name, lines in rows.items())
        return f'"derivation": {{\n{tables}\n}}'

    return "{\n" + ",\n".join(entry(*item) for item in document.items()) + "\n}\n"
