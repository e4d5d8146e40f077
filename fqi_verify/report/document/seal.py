"""A report ends in a checksum, so that a later run can tell it from a file that someone has worked on."""

import re
from hashlib import sha256
from pathlib import Path

from fqi_verify.files import read_text
from fqi_verify.outputs import SEAL, json_object

_COMMENTS = {"html": "<!-- {} -->", "markdown": "<!-- {} -->", "tex": "% {}"}
_SEAL = re.compile(rf"^(?:<!--|%) {re.escape(SEAL)} (\w+)(?: -->)?$", re.MULTILINE)
# The line under the title of a report from the one version that wrote no checksum.
_UNSEALED = re.compile(
    r"(?:\A# .*\n\n|^\\heading\{.*\}\{|</h1>\n<p[^>]*>)Checked by fqi-verify 0\.1\.0,", re.M
)


def sealed(text: str, form: str) -> str:
    comment = "\n" + _COMMENTS[form].format(f"{SEAL} {_checksum(text)}")
    return f"{text}{comment}\n"


def is_report(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        return json_object(path).keys() >= {"schema", "subject", "claims", "trusted"}
    text = read_text(path)
    if seal := _SEAL.search(text):
        return seal[1] == _checksum(text[: seal.start()] + text[seal.end() :])
    return bool(_UNSEALED.search(text))


def _checksum(text: str) -> str:
    """Editors and version control change line ends and trailing spaces, which is no one's work."""
    return sha256("".join(text.split()).encode()).hexdigest()[:16]
