"""Writing a mu or a policy in a form that the loaders read back.

Such a file looks like a user's own, so it carries a mark: a digest of the rest, which any edit breaks.
"""

import csv
import hashlib
import io
import json
from collections.abc import Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from fqi_verify.files import read_json, read_text, write_atomically
from fqi_verify.mdp.archives import Archive
from fqi_verify.mdp.bellman import Policy
from fqi_verify.mdp.spaces import Space

MARK = "written_by"


def _mark(contents: Any) -> str:
    return "fqi-verify " + hashlib.sha256(json.dumps(contents, default=str).encode()).hexdigest()


def _save(path: Path, key: str, table: Any) -> None:
    contents = np.asarray(table).tolist()
    mark = _mark({key: contents})
    if path.suffix.lower() == ".npz":
        buffer, arrays = io.BytesIO(), dict[str, Any]({key: table, MARK: mark})
        np.savez_compressed(buffer, **arrays)
        write_atomically(path, buffer.getvalue())
    else:
        write_atomically(path, json.dumps({key: contents, MARK: mark}) + "\n")


def save_policy(path: Path, policy: Policy) -> None:
    """Write `rules[h][s]`, as arrays if the name ends in .npz and else as JSON."""
    dtype = policy.prefix[0].dtype if policy.prefix else int
    _save(path, "rules", np.array([*policy.prefix, policy.tail], dtype=dtype))


def save_mu(path: Path, mu: Sequence[Sequence[Fraction]], space: Space) -> None:
    """Write `mu[s][a]`, as arrays or a table of shares if the name ends in .npz or .csv, and else as JSON."""
    if path.suffix.lower() != ".csv":
        _save(path, "mu", [[str(share) for share in row] for row in mu])
        return
    states, actions = (labels.names or range(labels.count) for labels in (space.states, space.actions))
    text = io.StringIO()
    rows = [
        (states[s], actions[a], share) for s, row in enumerate(mu) for a, share in enumerate(row) if share
    ]
    csv.writer(text, lineterminator="\n").writerows([("state", "action", "mu"), *rows])
    write_atomically(path, f"# {MARK} {_mark(text.getvalue())}\n{text.getvalue()}")


def is_saved(path: Path, key: str) -> bool:
    """Tell whether a file is, unchanged, one that was written here with a table under `key`."""
    if path.suffix.lower() == ".csv" and key == "mu":
        first, _, rest = read_text(path).partition("\n")
        return first == f"# {MARK} {_mark(rest)}"
    if path.suffix.lower() == ".npz":
        with closing(Archive(path)) as archive:
            document = {name: np.asarray(x).tolist() for name, x in archive.document((key, MARK)).items()}
    else:
        document = read_json(path)
    return isinstance(document, dict) and key in document and document.pop(MARK, None) == _mark(document)
