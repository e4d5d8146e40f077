"""Every example in the manual runs, and prints what the manual shows."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence" and token.info in languages]


@pytest.fixture
def checkout(tmp_path):
    """A copy of what the examples read, so that what they write lands outside the repository."""
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def run(arguments, folder):
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", "COLUMNS": "100"}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def pattern(shown):
    """A line of three dots stands for any lines."""
    lines = shown.strip("\n").splitlines()
    return "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n" for line in lines
    )


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda page: page.name)
def test_commands_print_what_is_shown(page, checkout):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.content, re.MULTILINE):
            program, *arguments = shlex.split(command)
            printed = run(["-m", program.replace("-", "_"), *arguments], checkout).stdout
            assert "Traceback" not in printed
            assert re.fullmatch(pattern(shown), printed.strip("\n") + "\n" if printed else ""), (
                f"$ {command}\n{printed}"
            )


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, checkout):
    (checkout / "example.py").write_text(
        "\n".join(b.content for b in blocks(page, "python")), encoding="utf-8"
    )
    result = run(["example.py"], checkout)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_vocabulary_page_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "make_vocabulary.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
