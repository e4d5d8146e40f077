"""Running the command, of this checkout or of the first release, in a process of its own."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "b205798"  # version 0.1.0, which has no cache
LOADED = "z3, cvc5, typer, fqi_verify.cli, fqi_verify.auditing.builtin as b; b.course()"


class Run(NamedTuple):
    """CPU seconds are those of all processes, and memory is the peak of the largest."""

    seconds: float
    cpu: float
    megabytes: float
    printed: str


def released(folder):
    """The release, out of git. From here on, every run has bytecode, as an installed package does."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "fqi_verify"], cwd=ROOT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(root := Path(folder, "release"), filter="data")
    compile_all(folder, root)
    return root


def compile_all(folder, *others):
    """Into the folder, so that no installation is written to."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "fqi_verify", *others], check=True)
    subprocess.run([sys.executable, "-c", f"import {LOADED}"], cwd=ROOT, check=True)


class Bench:
    """A working folder, with a cache that starts empty."""

    def __init__(self, folder, peer=ROOT, jobs=1):
        self.folder, self.peer_root, self.jobs = Path(tempfile.mkdtemp(dir=folder)), peer, jobs

    def ours(self, *arguments, **options):
        return self.python("-m", "fqi_verify", *arguments, "--jobs", self.jobs, **options)

    def python(self, *arguments, root=ROOT, is_off=False):
        environment = os.environ | {
            "PYTHONPATH": str(root),
            "FQI_VERIFY_CACHE_DIR": str(self.folder / "cache"),
            "FQI_VERIFY_NO_CACHE": "1" * is_off,
        }
        command = [sys.executable, *map(str, arguments)]
        start, output = time.perf_counter(), self.folder / "printed"
        with output.open("wb") as file:
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=file)
            _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{' '.join(command)} exited with {process.returncode}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read_text("utf-8"))

    def peer(self, *arguments):
        return self.ours(*arguments, root=self.peer_root, is_off=True)

    def file(self, text, name="course"):
        path = self.folder / f"{name}.claims.toml"
        path.write_text(text, encoding="utf-8")
        return path
