"""The certificate of a finding: the claim's own text, and the evidence for each of its verdicts."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from fqi_verify.checking.certificates.derivation import encode
from fqi_verify.checking.findings import Finding, Judgement
from fqi_verify.kernel import Theorem
from fqi_verify.language import Claim
from fqi_verify.language.editions import LATEST

SCHEMA = 1


def certificate(
    finding: Finding, theorems: Sequence[Theorem | None], cited: Sequence[Claim] = ()
) -> str | None:
    """JSON text, or None if there is no evidence. `theorems` are those of the steps, then the conclusion.

    `cited` are the claims that a `proved-if` rests on.
    """
    judgements = [*finding.steps, finding.conclusion]
    if all(judgement.verdict == "not-refuted" for judgement in judgements):
        return None
    tables, rows = encode(theorem for theorem in theorems if theorem)

    def evidence(judgement: Judgement, theorem: Theorem | None) -> dict[str, Any]:
        if judgement.witness:
            return {"verdict": judgement.verdict, "witness": judgement.witness.to_json()}
        return {"verdict": judgement.verdict, **({"proof": rows[theorem]} if theorem else {})}

    *steps, conclusion = map(evidence, judgements, theorems)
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
