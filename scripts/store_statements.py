"""Write the statement of each result of the library from its term, and store it for `fqi-verify library`.

python scripts/store_statements.py
"""

import json

from fqi_verify.checking.reference import STATEMENTS, look_up

if __name__ == "__main__":
    lines = [json.dumps([entry.key, *entry.written()]) + "\n" for entry in look_up()]
    STATEMENTS.write_text("".join(lines), "utf-8", newline="\n")
