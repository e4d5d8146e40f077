"""The commands beside those of the first release, in the same run, with start-up. See docs/speed.md.

python benchmarks/speed.py [--jobs N] [first] [lecture] [claims] [growth] [interfaces]
"""

import argparse
import json
import sys
import tempfile
from collections import Counter

from harness import ROOT, Bench, released

REAL = sorted((ROOT / "tests" / "courses" / "cases").glob("*/today.claims.toml"))
ONE_LINE = {
    "proved at once": 'show = "gamma < 1"',
    "refuted": 'show = "gamma < 1/2"',
    "proved from the library": 'show = "sup_norm(V_star) <= Vmax"',
    "refuted and repaired": 'show = "sup_norm(V_star) <= Rmax"',
}


def row(label, peer, ours, note=""):
    times = f"{peer.seconds:.2f} | {ours.seconds:.2f} | {peer.seconds / ours.seconds:.1f}"
    print(f"| {label} | {times} | {peer.cpu / ours.cpu:.1f} | {note} |", flush=True)


def first(new):
    """The best of five."""
    for label, line in ONE_LINE.items():
        benches = [new() for _ in range(5)]
        runs = [[run("check", b.file(f"[one]\n{line}\n")) for run in (b.peer, b.ours)] for b in benches]
        row(f"First `check` of one line, {label}", *map(min, zip(*runs, strict=True)))


def lecture(new):
    bench = new()
    peer = bench.peer("audit")
    row("`audit`, cold", peer, bench.ours("audit"))
    row("`audit` again", peer, bench.ours("audit"))
    peer = bench.peer("report", "-o", "peer.html")
    row("`report` after it", peer, bench.ours("report", "-o", "ours.html"))
    row("`report` again", peer, bench.ours("report", "-o", "ours.html"))


def verdicts(run):
    return {(claim["file"], claim["name"]): claim["verdict"] for claim in json.loads(run.printed)["claims"]}


def claims(new):
    """The release's `report` does all that its `check` does, so the ratio to the latter understates."""
    bench = new()
    peer, ours = (run("check", *REAL, "--json") for run in (bench.peer, bench.ours))
    before, now = verdicts(peer), verdicts(ours)
    if lost := [key for key, verdict in before.items() if verdict not in ("not-refuted", now[key])]:
        sys.exit(f"These verdicts of the release are lost: {lost}")
    left = [Counter(found.values())["not-refuted"] for found in (before, now)]
    row(
        f"`check` on {len(now)} claims of real courses, cold",
        peer,
        ours,
        "{} open then, {} now".format(*left),
    )
    row("`check` again", peer, bench.ours("check", *REAL))
    row("`report` after it", peer, bench.ours("report", *REAL, "-o", "ours.html"), "against `check`")


def claim(i, slack):
    """One in two cites the claim before it, and one in twenty is false."""
    shown = f"2 * exp(x) <= exp(x)**2 + {slack}" if i % 2 else f"2 * x <= x**2 + {slack}"
    shown = f"{slack} * x <= x**2" if i % 20 == 7 else shown
    using = f'using = ["c{i - 1}(exp(x))"]\n' * (i % 2)
    return f'[c{i}]\ngiven = {{ x = "Real" }}\nshow = "{shown}"\n{using}'


def growth(new):
    for size in (200, 1000):
        bench, texts = new(), [claim(i, i + 1) for i in range(size)]
        file = bench.file("".join(texts))
        peer, ours = bench.peer("check", file), bench.ours("check", file)
        row(
            f"{size:,} short claims, cold",
            peer,
            ours,
            f"{peer.megabytes:.0f} MB then, {ours.megabytes:.0f} now",
        )
        texts[101] = claim(101, 10**6)
        alone = bench.ours("check", bench.file("".join(texts)), "-k", "c101", is_off=True)
        row(
            "After one is edited",
            peer,
            bench.ours("check", file),
            f"that claim alone takes {alone.seconds:.2f} s",
        )


def interfaces(new):
    """Each has one process, and is the best of three."""
    python = "from fqi_verify import Claim, check\n"
    loop = "for i in range(200): check(Claim(given={'x': 'Real'}, show=f'2 * x <= x**2 + {i + 1}'))"
    commands = {
        "First `check` of one line, from Python": ["-c", f"{python}check(Claim(show='gamma < 1'))"],
        "200 calls of `check`, cold": ["-c", python + loop],
        "pytest on 200 short claims, cold": ["-m", "pytest", "-q", "course.claims.toml"],
        "`library`": ["-m", "fqi_verify", "library"],
    }
    for label, command in commands.items():
        runs = []
        for bench in (new() for _ in range(3)):
            bench.file("".join(claim(i, i + 1) for i in range(200)))
            runs.append([bench.python(*command, root=root) for root in (bench.peer_root, ROOT)])
        row(label, *map(min, zip(*runs, strict=True)))


def main():
    parts = {part.__name__: part for part in (first, lecture, claims, growth, interfaces)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--jobs", type=int, default=2, metavar="N")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| Run | 0.1.0, s | Now, s | Times as fast | The same in CPU time | |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        peer = released(folder)
        for name in options.parts or parts:
            parts[name](lambda: Bench(folder, peer, options.jobs))


if __name__ == "__main__":
    main()
