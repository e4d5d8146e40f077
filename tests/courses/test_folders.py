"""A folder as a course, through the commands."""

import json
import shutil
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from fqi_verify import check
from fqi_verify.cli import main

SAMPLE = Path(__file__).with_name("sample")
X = 'given = { x = "Real" }\n'
TRUE, FALSE = f'{X}show = "x * x >= 0"\n', f'{X}show = "x * x >= x"\n'
LEMMAS = "".join(f"::: {{#lem-{name}}}\nWords.\n:::\n\n" for name in "abc")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, text in files.items():
            Path(name.replace("_toml", ".claims.toml").replace("_md", ".md")).write_text(
                text, encoding="utf-8"
            )
        name, *rest = line.split()
        quickly = ["--effort", "0.2", "--jobs", "1"] * (name in ("audit", "check", "report", "constants"))
        monkeypatch.setattr(sys, "argv", ["fqi-verify", name, *quickly, *rest])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command


def statuses(printed):
    return {entry["label"]: entry["status"] for entry in json.loads(printed)["statements"]}


def test_the_sample_has_its_statuses(run):
    status, printed, _ = run(f"audit {SAMPLE} --json --effort 1")
    assert statuses(printed) == json.loads((SAMPLE / "answers.json").read_text()) and status == 0
    document = json.loads(printed)
    (greedy,) = (entry for entry in document["statements"] if entry["label"] == "lem-greedy")
    assert (greedy["kind"], Path(greedy["file"]).name, greedy["line"]) == ("lemma", "week1.qmd", 18)
    assert greedy["claims"] == ["greedy_as_printed", "greedy_repaired"]
    assert {entry["name"]: entry["verdict"] for entry in document["claims"]}["greedy_as_printed"] == "refuted"


def test_errors_come_first_with_their_repairs_and_what_rests_on_them(run):
    claims = (
        f'[a]\nstates = "lem-a"\nusing = ["b"]\n{TRUE}[b]\nstates = "lem-b"\n{FALSE}'
        f'[fix]\ncorrects = "b"\nassume = ["x >= 1"]\n{FALSE}'
    )
    status, printed, _ = run("audit .", a_md=LEMMAS, a_toml=claims)
    lines = [line.strip() for line in printed.splitlines()]
    assert lines[2].startswith("corrected    lem-b   a.md:5") and status == 0
    assert lines[4:6] == ["repair fix, proved: assume x >= 1", "used by lem-a (proved)"]
    assert "| Words." in run("audit . fix")[1]
    assert run("check . -k b")[0] == run("check a.claims.toml -k b")[0] == 0


@pytest.mark.parametrize(
    ("claims", "status", "code"),
    [
        (f"{FALSE}", "refuted", 1),
        (f'{FALSE}[fix]\ncorrects = "a"\n{X}show = "x * x >= x - 1/8"\n', "refuted", 1),
        (f'{TRUE}[fix]\ncorrects = "a"\n{TRUE}', "proved", 1),
        (f'partial = "half"\n{TRUE}', "partly", 0),
        (f'partial = "half"\n{TRUE}[b]\nstates = "lem-a"\n{TRUE}', "proved", 0),
        (f'partial = ""\n{TRUE}', "open", 2),
        (f'assume = ["x < x"]\n{TRUE}', "open", 1),
        (f'{TRUE}[b]\nstates = "lem-a"\nshow = "eror > 0"\n', "open", 2),
        (f'{TRUE}[b]\nstates = "lem-a"\nshw = "1 > 0"\n', "open", 2),
    ],
)
def test_a_status_and_the_exit_status(run, claims, status, code):
    found, printed, _ = run("audit . --json", a_md=LEMMAS, a_toml=f'[a]\nstates = "lem-a"\n{claims}')
    assert (statuses(printed)["lem-a"], found) == (status, code)


def test_every_name_is_seen_from_every_file(run):
    first = '[early]\nwithin = "s"\nusing = ["late"]\nshow = "x * x + 1 > 0"\n'
    notes = "```claim\nshow = '1 > 0'\n```\n"
    status, printed, _ = run(
        "check . --brief",
        a_toml=first,
        z_toml=f"[setting.s]\n{X}[late]\n{TRUE}",
        a_md=notes,
        b_md=notes,
        c_md="",
    )
    assert (status, printed.splitlines()[-1]) == (0, "4 proved")


@pytest.mark.parametrize(
    ("first", "second", "parts"),
    [
        (f"[a]\n{TRUE}", f"\n[a]\n{TRUE}", ["b.claims.toml, claim a (line 2)", "a.claims.toml, line 1"]),
        ("[setting.s]\n", "\n[setting.s]\n", ["b.claims.toml, setting s (line 2)", "a.claims.toml, line 1"]),
        (f'[a]\nusing = ["b"]\n{TRUE}', f'[b]\nusing = ["a"]\n{TRUE}', ["cycle", "(a.claims", "(b.claims"]),
        (f'[a]\ncorrects = "b"\n{TRUE}', f'[b]\ncorrects = "a"\n{TRUE}', ["cycle", "(a.claims", "(b.claims"]),
        (
            f'[setting.s]\nwithin = "t"\n[a]\nwithin = "s"\n{TRUE}',
            '[setting.t]\nwithin = "s"\n',
            ["cycle", "a.claims", "b.claims"],
        ),
        (f'[a]\nstates = "lem-x"\n{TRUE}', "", ["claim a, states (line 2)", "no statement", "Did you mean"]),
        (f'[a]\ncorrects = "bb"\n{TRUE}', f"[b]\n{TRUE}", ["no claim 'bb'. Did you mean 'b'?"]),
        (f'[a]\nstates = "lem-a"\n{FALSE}', f'[b]\ncorrects = "a"\nstates = "lem-b"\n{TRUE}', ["'lem-a'"]),
    ],
)
def test_a_fault_between_files_gives_its_places(run, first, second, parts):
    status, _, errors = run("check .", a_toml=first, b_toml=second, a_md=LEMMAS)
    assert status == 2 and [part for part in parts if part not in errors] == []


def test_a_runaway_macro_is_refused_by_name(run):
    notes = "$\\def\\again{\\again\\again}$\n\n```claim\nshow = '$\\again > 0$'\n```\n"
    for target in (".", "a.md"):
        status, _, errors = run(f"check {target}", a_md=notes)
        assert status == 2 and "\\again" in errors and "limit" in errors


def test_a_report_in_the_folder_is_no_part_of_the_course(run):
    files = {"a_md": "**Lemma 1.** Words.\n", "a_toml": f'[a]\nstates = "Lemma 1"\n{TRUE}'}
    assert run("report . -o r.md", **files)[0] == 0
    first = Path("r.md").read_bytes()
    assert run("report . -o r.md")[0] == 0 and Path("r.md").read_bytes() == first
    assert "also an input" in run("report . -o a.md --force")[2]


def test_annotations_point_at_the_line_and_the_column(run):
    claims = (
        f'[a]\n{X}assume = [\n  "x > 0",\n  "x  <  eror",\n]\nshow = "x > 0"\n[b]\n{FALSE}[c]\nshow = 1 +\n'
    )
    lines = run("check . --annotate editor", a_toml=claims)[2].splitlines()
    assert lines[0].startswith("a.claims.toml:5:10: error: claim a, assume 2: unknown name 'eror'")
    assert lines[1].startswith("a.claims.toml:10:9: error: refuted b")
    assert lines[2].startswith("a.claims.toml:12:10: error: claim c: not valid TOML")
    status, _, errors = run("report . -o r.html --annotate github", a_toml=f'["a,%"]\n{FALSE}')
    assert errors.startswith("::error file=a.claims.toml,line=3,col=9,title=fqi-verify::refuted a,%25 left")
    assert status == 1 and Path("r.html").exists()


def test_the_constants_of_a_folder(run):
    claims = f'[peak]\n{X}constants = {{ c = "1" }}\nshow = "x - x * x <= c"\n[other]\n{TRUE}'
    status, printed, _ = run("constants . --json", a_toml=claims)
    (row,) = json.loads(printed)["constants"]
    assert (status, row["printed"], row["proved"], row["sharp"]) == (0, "1", "1/4", True)


def test_a_draft_passes_only_without_a_hole(run):
    shutil.copytree(SAMPLE, "c", ignore=shutil.ignore_patterns("*.toml"))
    before = {path: path.read_bytes() for path in Path("c").iterdir()}
    status, printed, _ = run("draft c")
    assert status == 0 and before == {path: path.read_bytes() for path in Path("c").iterdir()}
    drafted = tomllib.loads(printed)
    assert [table["states"] for table in drafted.values()] == [
        "lem-greedy",
        "cor-stopping",
        "prp-lp",
        "lem:return",
    ]
    assert drafted["lem_greedy"]["assume"] == ["is_greedy(pi, q)"]
    Path("c/new.claims.toml").write_text(printed, encoding="utf-8")
    findings = check("c", effort=0.2)
    assert findings["lem_greedy"].verdict == "refuted"
    assert [x.name for x in findings.rejections] == ["cor_stopping", "prp_lp", "lem_return"]
    assert run("draft c/week1.qmd")[1:] == ("", "Every statement has a claim.\n")


def test_a_formula_that_is_not_read_is_a_comment_and_a_hole(run):
    _, printed, _ = run("draft .", a_md="**Lemma 1.** If $\\oint x > 0$, then $x^2 \\ge 0$.\n")
    assert "# not read: $\\oint x > 0$" in printed and "x ** 2 >= 0" in printed
    assert run("check .", a_toml=printed)[0] == 2


def test_pytest_reads_a_folder_as_a_course(tmp_path):
    (tmp_path / "a.md").write_text(f"$\\def\\sq{{x^2}}$\n\n```claim b\n{FALSE}```\n")
    (tmp_path / "a.claims.toml").write_text(f"[fix]\ncorrects = 'b'\n{X}show = '$\\sq \\ge 0$'\n")
    command = [sys.executable, "-m", "pytest", "-v", "--fqi-course", ".", "--fqi-effort", "0.2"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert "a.md::b PASSED (refuted)" in printed and "2 passed" in printed


@contextmanager
def watching(folder, path):
    """A function that gives the lines up to the next summary."""
    command = [sys.executable, "-m", "fqi_verify", "check", path, "--watch", "--brief", "--jobs", "1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watcher:

        def shown():
            lines = [watcher.stdout.readline()]
            while lines[-1] and "Watching" not in lines[-1]:
                lines.append(watcher.stdout.readline())
            return [line.split("   left")[0].split(".")[0].strip() for line in lines]

        deadline = threading.Timer(120, watcher.kill)
        deadline.start()
        try:
            yield shown
        finally:
            deadline.cancel()
            watcher.kill()


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.with_name(".new").write_text(text)
    path.with_name(".new").replace(path)


def test_a_watch_shows_only_what_a_save_changed(tmp_path):
    save(tmp_path / "a.claims.toml", f"[a]\n{TRUE}[b]\n{TRUE}")
    with watching(tmp_path, ".") as shown:
        assert shown() == ["proved       a", "proved       b", "2 proved"]
        save(tmp_path / "a.claims.toml", f"\n[a]\n{TRUE}[b]\n{FALSE}")
        assert shown() == ["refuted      b", "1 proved, 1 refuted"]


def test_a_watch_follows_an_import_that_is_broken_or_whose_folder_goes(tmp_path):
    common, setting = tmp_path / "common" / "s.claims.toml", f'[setting.s]\n{X}let.k = "1"\n'
    save(common, "[setting.s")
    claims = 'import = ["../common/s.claims.toml"]\n[a]\nwithin = "s"\nshow = "k * x * x >= 0"\n'
    save(tmp_path / "week" / "a.claims.toml", claims)
    with watching(tmp_path, "week/a.claims.toml") as shown:
        assert shown() == ["2 not understood"]
        time.sleep(1)  # past the look that comes with no save
        save(common, setting)
        assert shown() == ["proved       a", "1 proved"]
        shutil.rmtree(common.parent)
        assert shown() == ["2 not understood"]
        save(common, setting)
        assert shown() == ["proved       a", "1 proved"]
        time.sleep(1)
        save(common, setting.replace("1", "2"))
        assert shown() == ["proved       a", "1 proved"]


def test_the_summary_opens_with_false_claims_and_then_those_not_understood(run):
    claims = f"[typo]\nshow = 'y > 0'\n[good]\n{TRUE}[bad]\n{FALSE}"
    lines = run("check .", a_toml=claims)[1].partition("Not as expected:\n")[2].splitlines()
    assert lines[0].startswith("refuted      bad")
    assert lines[1:] == ["no verdict   typo   not understood", "1 proved, 1 refuted, 1 not understood"]


def test_a_hypothesis_for_all_values_is_a_hole(run):
    notes = "**Lemma 1.** If $x \\le y$ for all $y > 0$, then $x \\le 0$.\n"
    assert "all(... for ...)" in tomllib.loads(run("draft .", a_md=notes)[1])["lemma_1"]["todo"]


def test_latex_is_read_once_wherever_its_claim_moves_and_again_when_a_macro_changes(run, monkeypatch):
    from fqi_verify.language.from_latex import claims

    monkeypatch.setenv("FQI_VERIFY_NO_CACHE", "")
    monkeypatch.setenv("FQI_VERIFY_CACHE_DIR", str(Path(".cache").resolve()))
    chain = r"$\begin{aligned} x^2 + 2 &\ge x^2 + 1 \\ &\ge 1 \end{aligned}$"
    claim = f"[a]\n{X}steps = ['{chain}', 'eror > 0']\nshow = '$x^2 \\ge \\low$'\n"
    good = claim.replace("eror", "1")
    assert run("check .", a_md=r"$\def\low{0}$", a_toml=good)[0] == 0
    assert run("check .", a_md=r"$\def\low{1}$")[0] == 1
    assert "steps 2 (line 3)" in run("check .", a_toml=claim)[2]
    monkeypatch.delattr(claims, "plain_entries")
    assert "steps 2 (line 5)" in run("check .", a_toml=f"\n\n{claim}")[2]
    assert run("check .", a_toml=f"\n{good}")[0] == 1


def test_a_draft_takes_sorts_from_nouns_and_from_membership(run):
    notes = r"**Lemma 1.** Let $p$ be a policy."
    notes += r" For all $x \in \mathcal{S}$ and $u, w\in\mathbb R^S$, $u(x) \le w(x)$."
    printed = run("draft .", a_md=notes)[1]
    table = tomllib.loads(printed)["lemma_1"]
    assert table["given"] == {"p": "Policy", "x": "S", "u": "VFunction", "w": "VFunction"}
    assert table["show"] == "u[x] <= w[x]" and "todo" not in table and "guessed" not in printed


def drafted(run, statement):
    return tomllib.loads(run("draft .", a_md=f"**Lemma 1.** {statement}\n")[1])["lemma_1"]


@pytest.mark.parametrize(
    ("latex", "plain", "guess"),
    [
        (r"\|v - w\| \le 1", "sup_norm(v - w) <= 1", "the sup norm"),
        (r"\mathcal{B}^\pi v \le \mathrm{L} v", "T(v, pi) <= T(v)", "the Bellman operator"),
        (r"\hat V^\pi \le V^\pi", "M_hat.V(pi) <= V(pi)", "a second MDP"),
        (r"M_\pi q \le M q", "avg(pi, q) <= max_a(q)", "the best action"),
        (r"\max_a q(s,a) - r(s,a) \ge 0", "max(q[s, a] - r[s, a] for a in A) >= 0", "under the max over a"),
    ],
)
def test_notation_that_a_draft_guesses_at_must_be_confirmed(run, latex, plain, guess):
    table = drafted(run, f"We have ${latex}$.")
    assert table["show"] == plain and table["todo"].startswith("confirm that") and guess in table["todo"]
    assert ("M_hat" in table["given"]) == ("M_hat" in plain) and "Dim" not in table["given"]


def test_a_draft_reads_greedy_policies_and_hypotheses_for_every_value(run):
    table = drafted(run, r"If $\pi'$ is greedy w.r.t. $v^\pi$, then $v^\pi \le v^{\pi'}$.")
    assert table["assume"] == ["is_greedy(pi_prime, r + gamma * (P @ V(pi)))"] and "todo" not in table
    notes = r"Let $f: \mathcal{S} \to \mathbb{R}$. If $f(s) \le 1$ for every state $s \in S$, then $f \le 2$."
    table = drafted(run, notes)
    assert table["given"] == {"f": "VFunction"} and table["assume"] == ["all(f[s] <= 1 for s in S)"]


def test_a_guessed_sort_gives_way_to_a_later_formula(run):
    table = drafted(run, r"If $x \ne 0$ and $G \succ 0$, then $x^\top G x > 0$.")
    assert table["given"] == {"Dim": "Set", "x": "Vec[Dim]", "G": "Mat[Dim, Dim]"}
    assert (table["assume"], table["show"]) == (["x != 0", "is_pd(G)"], "x @ G @ x > 0")


def test_a_file_of_a_course_that_fails_alone_points_to_its_folder(run):
    status, _, errors = run(f"check {SAMPLE / 'course.claims.toml'} -k greedy_as_printed")
    assert status == 2 and "check FOLDER" in errors
