"""Claims that restate public courses and the errata of textbooks. They are model-written and model-labelled.

`cases/FOLDER/KIND.claims.toml` has them as they stand, and `KIND.steps.claims.toml` with a proof in steps.
`open/KIND.txt` lists the true ones that are not proved, one name a line; `open/KIND.steps.txt` does the same
for those with steps. Take a name out when it is proved.
"""

from pathlib import Path

import pytest

from fqi_verify.checking import Rejection, Settings, check_tasks, read_tasks

HERE = Path(__file__).parent


def kind_of(path):
    return path.name.split(".claims")[0]


CASES = [
    (kind_of(path), path.parent.name, task)
    for path in sorted(HERE.glob("cases/*/*.claims.toml"))
    for task in read_tasks([path])
]
OPEN = {(path.stem, name) for path in HERE.glob("open/*.txt") for name in path.read_text().split()}


def finding_on(task, effort=1.0):
    (outcome,) = check_tasks([task], Settings(effort=effort))
    assert not isinstance(outcome, Rejection), outcome.message
    return outcome


@pytest.mark.parametrize(
    ("kind", "task"),
    [pytest.param(kind, task, id=f"{kind}-{folder}-{task.name}") for kind, folder, task in CASES],
)
def test_verdict(kind, task):
    if (kind, task.name) in OPEN:
        finding = finding_on(task, effort=0.05)
        assert finding.claim.expect == "true" and finding.is_expected(), finding
    else:
        finding = finding_on(task)
        assert finding.is_expected(strict=True), finding


def test_each_open_name_is_a_case():
    assert OPEN - {(kind, task.name) for kind, _, task in CASES} == set()
