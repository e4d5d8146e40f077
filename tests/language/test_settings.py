"""Settings, imports, and `let` with parameters."""

import pytest

from fqi_verify import Claim, InputError, check, load_claims
from fqi_verify.language import read_claims, translate
from fqi_verify.language.latex import Notation

BASE = """
[setting.base]
given = { x = "Real" }
let = { "twice(y)" = "2 * y" }
assume = ["x > 0"]
rewards = "signed"
"""
GIVEN = {"x": "Real", "v": "VFunction", "X": "RandomVariable", "n": "Nat", "pi": "Policy", "s": "State"}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(text, name="a.claims.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return saved


def test_a_settings_entries_come_first_and_once(write):
    (claim,) = load_claims(
        write(f"""
[c]
within = ["left", "right"]
given = {{ z = "Real" }}
assume = ["z > 0"]
rewards = "nonnegative"
show = "twice(x) > 0"
{BASE}
[setting.left]
within = "base"
assume = "x > 1"
[setting.right]
within = "base"
let.y = "twice(x)"
""")
    )
    assert (list(claim.given), list(claim.let)) == (["x", "z"], ["twice(y)", "y"])
    assert (claim.assume, claim.rewards) == (("x > 0", "x > 1", "z > 0"), "nonnegative")
    assert Claim.from_table("c", claim.table()) == claim  # so a certificate needs no other file


def test_a_table_named_setting_with_a_show_is_a_claim(write):
    (claim,) = load_claims(write('[setting]\nshow = "x > 0"\n[setting.given]\nx = "Real"\n'))
    assert (claim.name, claim.given) == ("setting", {"x": "Real"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('within = "bsae"', r"claim c, within \(line 10\): there is no setting 'bsae'. Did you mean 'base'"),
        ("within = 3", "expected the name of a setting"),
        ('within = "base"\nlet.x = "1"', "duplicate name 'x': the setting base"),
        ('within = "base"\nlet."twice(a, b)" = "1"', "duplicate name 'twice'"),
        ('within = "base"\nassume = "y > 0"', r"claim c, assume 1 \(line 11\)"),
        ('within = "b"\n[setting.b]\nassume = "y > 0"', r"setting b, assume 1 \(line 12\), for claim c"),
        ('within = "b"\n[setting.b]\nwithin = "b"', "a cycle: 'b within b'"),
        ('within = "b"\n[setting.b]\nshow = "1 > 0"', "belongs to a claim"),
        ('within = ["base", "b"]\n[setting.b]\nrewards = "nonnegative"', "disagree on `rewards`"),
        ('import = ["b.claims.toml"]', "top of the file"),
    ],
)
def test_a_fault_is_shown_where_it_was_typed(write, text, message):
    with pytest.raises(InputError, match=message):
        translate(load_claims(write(f'{BASE}\n[c]\nshow = "1 > 0"\n{text}\n'))[0])


def test_imports_bring_settings_and_claims_from_beside_the_file(write):
    write(f'{BASE}\n[grows]\nwithin = "base"\nshow = "twice(x) > x"\n', "common/base.claims.toml")
    write('import = "base.claims.toml"\n', "common/more.claims.toml")
    notes = '```claim\nimport = ["common/more.claims.toml", "common/base.claims.toml"]\n```\n'
    notes += '```claim mine\nwithin = "base"\nusing = ["grows(x)"]\nshow = "3 * x > x"\n```\n'
    findings = check(write(notes, "notes.md"), effort=0.1)
    assert ([(f.name, f.verdict) for f in findings], findings.rejections) == ([("mine", "proved")], ())


def test_an_imported_claim_that_is_false_gives_nothing(write):
    write('[wrong]\ngiven = { x = "Real" }\nshow = "x < 0"\n', "b.claims.toml")
    text = 'import = ["b.claims.toml"]\n[c]\nusing = ["wrong(1)"]\nshow = "1 < 0"\n'
    assert check(write(text), effort=0.1)["c"].verdict == "refuted"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("a.claims.toml", "cycle: a.claims.toml imports a.claims.toml"),
        ("loop.claims.toml", "imports loop.claims.toml imports a.claims.toml"),
        ("absent.claims.toml", "absent.claims.toml: no such file"),
        ("secret.txt", "expected the name of a .claims.toml or Markdown file"),
        ("0.claims.toml", "nested deeper"),
    ],
)
def test_a_bad_import_is_named_and_hides_no_claim(write, target, cause):
    write('import = ["a.claims.toml"]', "loop.claims.toml")
    for i in range(40):
        write(f'import = ["{i + 1}.claims.toml"]', f"{i}.claims.toml")
    error, claim = read_claims(write(f'import = ["{target}"]\n[c]\nshow = "1 > 0"\n'))
    assert str(error).startswith("a.claims.toml, import (line 1): ")
    assert cause in str(error)
    assert claim.name == "c"


@pytest.mark.parametrize(
    ("let", "show", "written_out"),
    [
        ({"f(a, b)": "a - b"}, "f(b=1, a=x + 1) * 2 > 0", "((x + 1) - 1) * 2 > 0"),
        ({"f(x)": "x * x", "g(x)": "f(x + 1)"}, "g(n) > x", "(n + 1) * (n + 1) > x"),
        ({"total(y)": "sum(y for i in range(n))"}, "all(total(i) > 0 for i in range(2))", None),
        ({"chance(e)": "Pr(e)"}, "chance(X > 0) > 0", "Pr(X > 0) > 0"),
        ({"played(g)": "E(pi[s], g)"}, "played(lambda a: r[s, a]) > 0", "E(pi[s], r[s]) > 0"),
        ({"size(Y)": "sum(1 for y in Y)"}, "size(A) > 0", "len(A) > 0"),
        ({"half(u)": "u / 2"}, "iterate(half, v, n) <= v", "iterate(lambda u: u / 2, v, n) <= v"),
        ({"twice(op, u)": "op(op(u))"}, "twice(T, v) <= v", "T(T(v)) <= v"),
    ],
)
def test_a_let_is_written_out_with_its_arguments(let, show, written_out):
    claim = Claim(given=GIVEN, let=let, show=show)
    plain = Claim(given=GIVEN, show=written_out or "all(sum(j for i in range(n)) > 0 for j in range(2))")
    assert translate(claim).show.holds is translate(plain).show.holds
    assert all(Notation(claim).definition(*entry) for entry in let.items())


@pytest.mark.parametrize(
    ("let", "show", "message"),
    [
        ({"f(y)": "y"}, "f > 0", r"needs arguments, as in f\(y\)"),
        ({"f(y)": "y"}, "f(1, 2) > 0", r"do not fit f\(y\)"),
        ({"f(y)": "y + eror"}, "x > 0", "unknown name 'eror'"),
        ({"f(y)": "1"}, "f(eror) > 0", "unknown name 'eror'"),
        ({"f(y)": "f(y)"}, "f(1) > 0", "unknown name 'f'"),
        ({"f(y, y)": "y"}, "x > 0", "two parameters"),
        ({"f()": "1"}, "x > 0", "is not a letter"),
        ({"f(y)": "y[s]"}, "f(x) > 0", r"(?s)let f\(y\).*It is used in claim claim, show"),
    ],
)
def test_a_slip_in_a_let_is_found(let, show, message):
    with pytest.raises(InputError, match=message):
        translate(Claim(given=GIVEN, let=let, show=show))


def test_lets_that_double_are_refused():
    let = {"f0(y)": "y"} | {f"f{i + 1}(y)": f"f{i}(0) + f{i}(0)" for i in range(40)}
    with pytest.raises(InputError, match="past the limit"):
        translate(Claim(let=let, show="f40(1) > 0"))
