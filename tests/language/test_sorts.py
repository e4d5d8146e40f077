"""Sorts as they are typed, and formulas over a claim's own sets."""

import pytest

from fqi_verify import Claim, InputError
from fqi_verify.checking.findings import Scope
from fqi_verify.language import translate
from fqi_verify.language.latex import Notation
from fqi_verify.report.document.statement import statement

SETS = {"X": "Set", "Y": "Set"}
GIVEN = SETS | {
    "x": "X",
    "y": "Y",
    "p": "Dist[X]",
    "f": "X -> Real",
    "g": "X, Y -> Real",
    "k": "X -> Dist[Y]",
    "U": "Subset[X]",
    "W": "Subset[X]",
    "edge": "X, X -> Bool",
    "on": "Bool",
    "m": "X -> Y",
    "rule": "S -> A",
    "w": "X -> Seq[Real]",
    "n": "Nat",
    "z": "Int",
}


def sort(text):
    return translate(Claim(given=SETS | {"v": text}, show="True")).variables[-1].sort


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("Policy", "S -> Dist[A]"),
        ("QFunction", "S, A -> Real"),
        ("QFunction", "State × Action → Real"),
        ("QFunction", "S -> (A -> Real)"),
        ("PairDist", "Dist[S, A]"),
        ("Mat[X, Y]", "X -> Vec[Y]"),
        ("Seq[VFunction]", "Seq[ S->Real ]"),
    ],
)
def test_a_named_sort_is_an_abbreviation(name, spelt):
    assert sort(name) == sort(spelt)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Z -> Real", "unknown sort 'Z'"),
        ("Nat -> Real", "write Seq"),
        ("Dist[Real]", "a finite set is needed"),
        ("X, Y", "expected '->'"),
        ("Dist[X", "expected ']'"),
        ("X ->", "unknown sort"),
        ("Mat[X]", "two sets"),
        ("Seq[Set]", "stands alone"),
        ("X -> FunctionClass", "function classes"),
        ("X -> " * 9 + "Real", "8 indices"),
        ("(" * 5000, "300 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_sort_is_refused(text, cause):
    with pytest.raises(InputError, match=f"given v: .*{cause}"):
        sort(text)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("g[x, y] > 0", "g[x][y] > 0"),
        ("g <= f", "all(g[u, v] <= f[u] for u in X for v in Y)"),
        ("{(v, u): g[u, v] for u in X for v in Y}[y, x] > 0", "g[x, y] > 0"),
        ("{u: g[u] for u in X} == 0", "g == 0"),
        ("E(p, g)[y] > 0", "E(p, {u: g[u, y] for u in X}) > 0"),
        ("E(p, lambda u: f[u]) > 0", "E(p, f) > 0"),
        ("(k @ g[x])[x] > 0", "E(k[x], g[x]) > 0"),
        ("x in {u for u in X if f[u] > 0}", "f[x] > 0"),
        ("{u: f[u] > 0 for u in X}[x]", "f[x] > 0"),
        ("len(U) > 0", "sum(1 for u in X if u in U) > 0"),
        ("U <= W", "all(u in W for u in U)"),
        ("rank(x) > 0", "sum(1 if u < x else 0 for u in X) > 0"),
        ("{i: w[x][i] for i in Nat}[n] > 0", "w[x, n] > 0"),
        ("m == m", "all(m[u] == m[u] for u in X)"),
        ("rule <= r", "{(s, a): 1 if a == rule[s] else 0 for s in S for a in A} <= r"),
        ("all(V(pi) >= 0 for pi in Policy)", "all(V(pi) >= 0 for pi in (S -> Dist[A]))"),
        ("on and edge[x, x] and z > 0", "(on and x in edge[x]) and z > 0"),
    ],
)
def test_two_spellings_give_one_term(short, long):
    first, second = (Claim(given=GIVEN, show=show) for show in (short, long))
    assert translate(first).show.holds is translate(second).show.holds
    assert Notation(first).latex(short)
    assert statement(second, Scope.of(translate(second)))


@pytest.mark.parametrize(
    ("show", "cause"),
    [
        ("x + 1 > 0", "an element of X is not a number"),
        ("x < y", "cannot be compared"),
        ("f[y] > 0", "an element of Y, but an element of X is needed"),
        ("f + g[x] > 0", "cannot be combined"),
        ("U + 1 > 0", r"Subset\[X\] is not a number"),
        ("U < W", "inclusion"),
        ("y in U", "an element of X is needed"),
        ("E(k, g) > 0", "one distribution is needed"),
        ("V(m) > 0", "a QFunction is needed"),
        ("{f[u]: 1 for u in X} > 0", "the names that `for` binds"),
        ("{u: 1 for u in Real} > 0", "a set, a range or Nat"),
        ("sum(u for u in Real) > 0", "infinitely many values"),
        ("all(True for M in MDP)", "Declare it in `given`"),
        ("on -> on", "implies"),
    ],
)
def test_a_formula_of_the_wrong_sort_is_refused(show, cause):
    with pytest.raises(InputError, match=cause):
        translate(Claim(given=GIVEN, show=show))


def test_a_set_named_like_a_built_in_one_is_its_own():
    claim = Claim(given={"U": "Set", "u": "U", "D": "Dataset"}, show="True")
    *_, u, D = translate(claim).variables
    assert u.parts[0].sort not in D.parts[0].sort.axes
