"""Repeated runs beside runs that remember nothing, each as a command in a process of its own.

The peer is this checkout with the cache off, or with --peer another checkout, such as that of a release.
Times are CPU times with one job, start-up included. The cache is a temporary folder.

    python benchmarks/cache.py [--peer FOLDER] [first] [corpus] [lecture] [course]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ONE_LINE = {
    "proved at once": 'show = "gamma < 1"',
    "refuted": 'show = "gamma < 1/2"',
    "proved from the library": 'show = "sup_norm(V_star) <= Vmax"',
}


class Bench:
    """A working folder, with a cache that starts empty."""

    def __init__(self, folder, peer):
        self.folder, self.peer_root = Path(tempfile.mkdtemp(dir=folder)), peer

    def ours(self, *arguments, root=ROOT, is_off=False):
        """CPU seconds, and the peak of memory in MB."""
        environment = os.environ | {
            "PYTHONPATH": str(root),
            "FQI_VERIFY_CACHE_DIR": str(self.folder / "cache"),
            "FQI_VERIFY_NO_CACHE": "1" * is_off,
        }
        command = [sys.executable, "-m", "fqi_verify", *map(str, arguments), "--jobs", "1"]
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{' '.join(command)} exited with {process.returncode}")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    def peer(self, *arguments):
        return self.ours(*arguments, root=self.peer_root, is_off=True)

    def file(self, text, name="course"):
        path = self.folder / f"{name}.claims.toml"
        path.write_text(text, encoding="utf-8")
        return path


def row(label, peer, ours):
    print(f"{label:50} peer {peer[0]:6.2f} s   ours {ours[0]:6.2f} s   {peer[0] / ours[0]:6.2f}x", flush=True)


def first(new):
    for label, line in ONE_LINE.items():
        benches = [new() for _ in range(7)]
        runs = [[run("check", b.file(f"[one]\n{line}\n")) for run in (b.peer, b.ours)] for b in benches]
        row(f"first check of one line, {label}", *map(min, zip(*runs, strict=True)))


def repeated(bench, label, command, files):
    peer = bench.peer(command, *files)
    row(f"{command}, {label}, cold", peer, bench.ours(command, *files))
    row(f"{command} again", peer, bench.ours(command, *files))
    peer = bench.peer("report", *files, "-o", "peer.html")
    row("report after it", peer, bench.ours("report", *files, "-o", "ours.html"))
    row("report again", peer, bench.ours("report", *files, "-o", "ours.html"))


def corpus(new):
    repeated(new(), "tests/corpus", "check", sorted((ROOT / "tests" / "corpus").glob("*.claims.toml")))


def lecture(new):
    repeated(new(), "the lecture", "audit", [])


def claim(i, slack):
    """In turn: a true claim, one that cites it, and a false one."""
    shown = [f"2 * x <= x**2 + {slack}", f"2 * exp(x) <= exp(x)**2 + {slack}", f"{slack} * x <= x**2"][i % 3]
    using = f'using = ["c{i - 1}(exp(x))"]\n' * (i % 3 == 1)
    return f'[c{i}]\ngiven = {{ x = "Real" }}\nshow = "{shown}"\n{using}'


def course(new):
    for size in (200, 500, 1000):
        bench, claims = new(), [claim(i, i + 1) for i in range(size)]
        runs = {name: bench.ours("check", bench.file("".join(claims))) for name in ("cold", "again")}
        claims[100] = claim(100, 10**6)
        runs["that claim alone"] = bench.ours("check", bench.file("".join(claims)), "-k", "c100", is_off=True)
        runs["one claim edited"] = bench.ours("check", bench.file("".join(claims)))
        for name in ("cold", "again", "one claim edited", "that claim alone"):
            seconds, megabytes = runs[name]
            label = f"{size} claims, {name}"
            print(
                f"{label:50} {seconds:6.2f} s {megabytes:5.0f} MB   {runs['cold'][0] / seconds:6.2f}x",
                flush=True,
            )


def main():
    parts = {part.__name__: part for part in (first, corpus, lecture, course)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peer", type=Path, default=ROOT, metavar="FOLDER")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts or parts:
            parts[name](lambda: Bench(folder, options.peer.resolve()))


if __name__ == "__main__":
    main()
