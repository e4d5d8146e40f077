"""Store each result's text for `fqi-verify library`, and its traits for the nearest result.

python scripts/store_statements.py
"""

import json

from fqi_verify.checking.reference import STATEMENTS, look_up
from fqi_verify.prover import kinship

if __name__ == "__main__":
    lines = [json.dumps([entry.key, *entry.written()]) + "\n" for entry in look_up()]
    STATEMENTS.write_text("".join(lines), "utf-8", newline="\n")
    kinship.INDEX.write_text(kinship.index(), "utf-8", newline="\n")
