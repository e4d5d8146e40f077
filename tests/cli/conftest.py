import sys
from pathlib import Path

import pytest

from fqi_verify.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, text=None):
        if text is not None:
            Path("a.claims.toml").write_text(text, encoding="utf-8")
        name, *rest = line.split()
        quickly = ["--effort", "0.05"] if name in ("check", "tighten") else []
        monkeypatch.setattr(sys, "argv", ["fqi-verify", name, *quickly, *rest])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
