"""The certificate of a finding: the claim's own text, and the evidence for each of its verdicts."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from fqi_verify.checking.certificates.derivation import encode
from fqi_verify.checking.findings import Finding, Judgement
from fqi_verify.files import FilePath, make_directory, write_atomically
from fqi_verify.kernel import Theorem

SCHEMA = 1
MAX_STEM = 100

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)  # not files, on Windows


def certificate(finding: Finding, theorems: Sequence[Theorem | None]) -> str | None:
    """JSON text, or None if there is no evidence. `theorems` are those of the steps, then the conclusion."""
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
        "name": finding.name,
        "claim": finding.claim.table(),
        **conclusion,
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


def save_certificates(directory: FilePath, findings: Iterable[tuple[str, Finding]]) -> list[Path]:
    """Write the certificate of each finding that has one, under a safe and distinct form of its stem."""
    folder = make_directory(directory)
    taken: set[str] = set()
    paths = []
    for stem, finding in findings:
        name = _file_name(stem, taken)
        if finding.certificate:
            write_atomically(folder / name, finding.certificate)
            paths.append(folder / name)
    return paths


def _file_name(stem: str, taken: set[str]) -> str:
    """A name that stays in its directory and differs from those taken, on any file system."""
    safe = re.sub(r"[^A-Za-z0-9_.-]", "_", stem)[:MAX_STEM].lstrip(".-") or "claim"
    safe = f"_{safe}" if _DEVICES.match(safe) else safe
    name, copies = safe, 1
    while name.lower() in taken:
        copies += 1
        name = f"{safe}-{copies}"
    taken.add(name.lower())
    return f"{name}.json"
