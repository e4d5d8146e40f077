"""The steps of docs/course-tutorial.md that its console blocks cannot run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from fqi_verify import audit

ROOT = Path(__file__).parents[2]


def test_from_a_draft_to_a_corrected_lemma(tmp_path):
    course = shutil.copytree(ROOT / "examples/course/notes", tmp_path / "my-course")
    claims, page = course / "planning.claims.toml", (ROOT / "docs/course-tutorial.md").read_text("utf-8")
    with claims.open("w") as file:  # The shell makes the file before the command reads the folder.
        subprocess.run(
            [sys.executable, "-m", "fqi_verify", "draft", course / "1-planning.qmd"], stdout=file, check=True
        )
    assert audit(course, "lem-range", jobs=1)["lem-range"].status == "refuted"
    (hint,), (repair,) = (
        re.findall(r"`(using = .*?)`", page),
        re.findall(r"```toml\n(.*?)```", page, re.DOTALL),
    )
    claims.write_text(f"{claims.read_text('utf-8')}{hint}\n\n{repair}", encoding="utf-8")
    found = audit(course, jobs=1)
    assert [standing.status for standing in found.standings[:4]] == [
        "proved",
        "corrected",
        "proved",
        "unstated",
    ]
    assert [outcome.name for outcome in found.dependents("lem-range")] == ["cor-return"]
    assert found.exit_status() == 0
