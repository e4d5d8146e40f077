"""A folder of notes, audited again after one claim is edited, beside that claim alone with no cache.

Each statement has a claim in LaTeX and 2 KB of prose. The chapters are Quarto, LaTeX and Markdown in turn.
Times are CPU times with one job, start-up included.

    python benchmarks/course.py [SIZE...]
"""

import sys
import tempfile

from harness import Bench, compile_all

CHAPTER = 20
PROSE = "We go on to bound $\\sum_t \\gamma^t x_t$, as in the *last* section.\n" * 30
MARKUPS = {
    "qmd": "::: {{#lem-{i}}}\n## Bound {i}\n{body}\n:::",
    "tex": "\\begin{{lemma}}[Bound {i}]\\label{{lem-{i}}}\n{body}\n\\end{{lemma}}",
    "md": '<a name="lem-{i}"></a>\n**Lemma {i} (Bound {i}):** {body}',
}


def claim(i):
    """One in twenty is false, and two in three cite an earlier one."""
    using = f'using = ["c{i // 2}"]\n' * bool(i % 3)
    show = rf"x^2 \ge x - \frac{{1}}{{{i + 8}}}" if i % 20 == 7 else rf"x^2 + {i + 1} \ge x"
    return f'[c{i}]\nstates = "lem-{i}"\ngiven = {{ x = "Real" }}\n{using}show = \'${show}$\'\n'


def write(folder, size):
    folder.mkdir()
    for week, start in enumerate(range(0, size, CHAPTER)):
        suffix, markup = list(MARKUPS.items())[week % len(MARKUPS)]
        numbers = range(start, min(start + CHAPTER, size))
        bodies = {i: f"For every real $x$,\n\n$$x^2 + {i + 1} \\ge x.$$" for i in numbers}
        text = "".join(f"{PROSE}\n{markup.format(i=i, body=body)}\n\n" for i, body in bodies.items())
        (folder / f"week{week}.{suffix}").write_text(text, encoding="utf-8")
        (folder / f"week{week}.claims.toml").write_text("\n".join(map(claim, numbers)), encoding="utf-8")


def measure(bench, size):
    write(course := bench.folder / "course", size)
    runs = {"first audit": bench.ours("audit", course), "again": bench.ours("audit", course)}
    file = course / f"week{(size - 1) // CHAPTER}.claims.toml"
    file.write_text(file.read_text().replace(f"+ {size} ", f"+ {size + 1} "))
    runs["one claim edited"] = bench.ours("audit", course)
    runs["report"] = bench.ours("report", course, "-o", "report.html")
    alone = bench.file(f"[one]\ngiven = {{ x = \"Real\" }}\nshow = '$x^2 + {size + 1} \\ge x$'\n")
    runs["that claim alone"] = bench.peer("check", alone)
    for label, run in runs.items():
        print(f"{size:5} claims  {label:18}{run.cpu:7.2f} s {run.megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compile_all(scratch)
        for size in map(int, sys.argv[1:] or (200, 400, 800)):
            measure(Bench(scratch), size)
