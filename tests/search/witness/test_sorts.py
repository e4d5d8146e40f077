"""Replay over sets and sorts, against Python's own reading of the same formulas on the same JSON."""

import json
import random
from fractions import Fraction
from itertools import combinations, product

import pytest

from fqi_verify.errors import InputError
from fqi_verify.language import Claim, translate
from fqi_verify.search import replay, search


class Table(list):
    """f[x, y] is f[x][y], and the last element of a sequence repeats."""

    def __getitem__(self, at):
        if isinstance(at, tuple):
            return self[at[0]][at[1:] if at[2:] else at[1]]
        return super().__getitem__(min(at, len(self) - 1))


def plain(value):
    if isinstance(value, list):
        return Table(map(plain, value))
    number = Fraction(value) if isinstance(value, str) else value
    return int(number) if isinstance(number, Fraction) and number.denominator == 1 else number


def is_true(text, document):
    names = {name: plain(value) for name, value in document.items()}
    names |= {name: range(document[name]) for name in "XY" if name in document}
    subsets = {X: [U for n in range(len(X) + 1) for U in combinations(X, n)] for X in map(range, range(13))}
    names |= {"Subset": subsets, "Bool": [False, True], "rank": int, "implies": lambda p, q: q or not p}
    if "Y" in names:
        names["maps"] = list(product(names["Y"], repeat=len(names["X"])))
    return eval(text.replace("(X -> Y)", "maps"), names)


GIVEN = {
    "X": "Set",
    "Y": "Set",
    "x": "X",
    "k": "Int",
    "b": "Bool",
    "U": "Subset[X]",
    "f": "X -> Y",
    "M": "Mat[X, Y]",
    "K": "X -> Dist[Y]",
    "edge": "X, X -> Bool",
    "near": "Y -> Subset[X]",
    "path": "Y -> Seq[X -> Int]",
    "kept": "Seq[Subset[Y]]",
}


def instance(rng):
    X, Y = range(rng.randint(1, 3)), range(rng.randint(1, 3))

    def subset(of):
        return [i for i in of if rng.random() < 0.5]

    def law():
        weights = [rng.randint(1, 3) for _ in Y]
        return [f"{w}/{sum(weights)}" for w in weights]

    return {
        "X": len(X),
        "Y": len(Y),
        "x": rng.choice(X),
        "k": rng.randint(-2, 2),
        "b": rng.random() < 0.5,
        "U": subset(X),
        "f": [rng.choice(Y) for _ in X],
        "M": [[f"{rng.randint(-3, 3)}/2" for _ in Y] for _ in X],
        "K": [law() for _ in X],
        "edge": [[rng.random() < 0.5 for _ in X] for _ in X],
        "near": [subset(X) for _ in Y],
        "path": [[[rng.randint(-2, 2) for _ in X] for _ in range(rng.randint(1, 3))] for _ in Y],
        "kept": [subset(Y) for _ in range(rng.randint(1, 3))],
    }


@pytest.mark.parametrize(
    "show",
    [
        "x in U or b",
        "len(U) + k <= len(Y)",
        "all(f[u] <= f[v] for u in X for v in X if u < v)",
        "sum(K[u, y] * M[u, y] for u in U for y in Y) <= k",
        "all(implies(edge[u, v], edge[v, u]) for u in X for v in X)",
        "all(u in near[f[u]] for u in X)",
        "all(path[y][t][x] <= path[f[x]][t + 1][x] + 1 for y in Y for t in range(3))",
        "any(f[x] in kept[t] and rank(f[x]) <= t for t in range(4))",
        "any(sum(M[u, f[u]] for u in W) == k for W in Subset[X])",
        "all(sum(M[u, g[u]] for u in X) <= 1 for g in (X -> Y))",
        "any(all(u in near[g[u]] for u in X) for g in (X -> Y))",
        "all(any(edge[u, v] for u in W for v in X if v not in W) or len(W) != 1 for W in Subset[X])",
    ],
)
def test_replay_agrees_with_python(show):
    statement, rng, seen = translate(Claim(given=GIVEN, show=show)), random.Random(0), set()
    for _ in range(25):
        document = instance(rng)
        witness = replay(statement, statement.show, document)
        assert (witness is None) == is_true(show, document), document
        seen.add(witness is None)
        if witness:
            written = json.loads(json.dumps(witness.to_json()))
            assert not is_true(show, written)
            assert replay(statement, statement.show, written) == witness
    assert seen == {True, False}


def formula(rng, depth, truths=("b",), subsets=("U",), points=("x",)):
    def inner(**more):
        return formula(rng, depth - 1, **({"truths": truths, "subsets": subsets, "points": points} | more))

    if not depth:
        return rng.choice([truths[-1], rng.choice(truths), f"{points[-1]} in {rng.choice(subsets[-2:])}"])
    fold, name = rng.choice(["all", "any"]), f"v{depth}"
    return rng.choice(
        [
            lambda: f"(not {inner()})",
            lambda: f"({inner()} {rng.choice(['and', 'or'])} {inner()})",
            lambda: f"implies({inner()}, {inner()})",
            lambda: f"{fold}({inner(truths=(*truths, name))} for {name} in Bool)",
            lambda: f"{fold}({inner(subsets=(*subsets, name))} for {name} in Subset[X])",
            lambda: f"{fold}({inner(points=(*points, name))} for {name} in X)",
        ]
    )()


def test_a_value_for_a_quantifier_refutes_only_what_is_false():
    rng, opened = random.Random(0), 0
    for _ in range(40):
        assume, show = formula(rng, 3), formula(rng, 4)
        given = {name: GIVEN[name] for name in ("X", "x", "b", "U")}
        statement = translate(Claim(given=given, assume=[assume], show=show))
        [outcome] = search(statement, effort=0.01)
        small = [
            {"X": 2, "x": x, "b": b, "U": U}
            for x, b, U in product((0, 1), (False, True), ([], [0], [1], [0, 1]))
        ]
        if outcome.witness is None:
            assert all(is_true(f"implies({assume}, {show})", document) for document in small), (assume, show)
            continue
        document = outcome.witness.to_json()
        assert is_true(f"({assume}) and not ({show})", document), (assume, show)
        assert replay(statement, statement.show, document) == outcome.witness
        assert replay(statement, statement.show, {name: document[name] for name in given})
        opened += len(document) > len(given)
    assert opened >= 5


@pytest.mark.parametrize(
    ("assume", "show", "document", "verdict"),
    [
        ([], "all(x <= 1 for x in Real)", {"x": 2}, "refuted"),
        ([], "all(x <= 1 for x in Real)", {"x": 1}, None),
        ([], "all(x <= 1 for x in Real)", {}, "refuted"),
        ([], "any(x <= 1 for x in Real)", {"x": 2}, None),
        ([], "not all(x <= 1 for x in Real)", {"x": 0}, None),
        ([], "implies(all(x <= 1 for x in Real), 1 < 0)", {"x": 0}, None),
        ([], "all(any(y > x for y in Real) for x in Real)", {"x": 2, "y": 1}, None),
        ([], "(1 if all(x <= 1 for x in Real) else 0) == 0", {"x": 0}, None),
        ([], "all(n >= 0 and n * n >= n for n in Nat)", {"n": "1/2"}, None),
        ([], "all(p[s] <= 1 for p in Dist[S] for s in S)", {"p": [2]}, None),
        ([], "all(1 / x > 1 for x in Real)", {"x": 0}, "refuted"),
        ([], "all(1 / x > 1 for x in Real)", {"x": 2}, "refuted"),
        ([], "all(1 / (n - 20) < 0 for n in Nat)", {"n": 21}, "ill-defined"),
        ([], "all(1 / (20 - n) < 1 for n in Nat)", {"n": 19}, "refuted"),
        (["all(x <= 1 for x in Real)"], "1 < 0", {"x": 0}, None),
        (["any(x <= 1 for x in Real)"], "1 < 0", {"x": 0}, "refuted"),
        (["any(x <= 1 for x in Real)"], "1 < 0", {"x": 2}, None),
    ],
)
def test_what_one_value_cannot_settle_is_no_witness(assume, show, document, verdict):
    statement = translate(Claim(assume=assume, show=show))
    assert getattr(replay(statement, statement.show, document), "verdict", None) == verdict


SMALL = {"X": 2, "Y": 1, "x": 0, "k": 0, "b": True, "U": [], "f": [0, 0], "M": [[0], [0]], "K": [[1], [1]]}
SMALL |= {"edge": [[True] * 2] * 2, "near": [[0]], "path": [[[0, 0]]], "kept": [[]]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": 0}, "X: expected the size of a set"),
        ({"X": 10**9}, "X: expected the size of a set"),
        ({"X": [0, 1]}, "X: expected a number"),
        ({"X": 3}, "f: expected 3 entries, but there are 2"),
        ({"x": 2}, "x: 2 is not one of 0 to 1"),
        ({"b": 1}, "b: expected true or false"),
        ({"U": 0}, "U: expected a list of the indices"),
        ({"U": [1, 1]}, "U: expected the indices of its elements, each once"),
        ({"U": [True, False]}, r"U\[0\]: expected a number"),
        ({"U": [-1]}, r"U\[0\]: -1 is not one of"),
        ({"f": [0, 1]}, r"f\[1\]: 1 is not one of 0 to 0"),
        ({"M": [[0], [0, 0]]}, r"M\[1\]: expected 1 entries"),
        ({"edge": [[True, "no"]] * 2}, r"edge\[0\]\[1\]: expected true or false"),
        ({"near": [[2]]}, r"near\[0\]\[0\]: 2 is not one of"),
        ({"path": [[]]}, r"path\[0\]: expected a list that is not empty"),
        ({"kept": []}, "kept: expected a list that is not empty"),
    ],
)
def test_a_malformed_value_is_refused_by_its_place(change, message):
    statement = translate(Claim(given=GIVEN, show="1 < 0"))
    with pytest.raises(InputError, match=f"witness, {message}"):
        replay(statement, statement.show, SMALL | change)


@pytest.mark.parametrize("change", [{"k": "1/2"}, {"K": [[1], [2]]}, {"path": [[[0, 0], [0, "1/3"]]]}])
def test_a_value_outside_its_sort_is_no_witness(change):
    statement = translate(Claim(given=GIVEN, show="1 < 0"))
    assert replay(statement, statement.show, SMALL)
    assert replay(statement, statement.show, SMALL | change) is None


def test_a_short_document_cannot_ask_for_a_huge_table():
    statement = translate(Claim(given={"X": "Set", "near": "X -> Subset[X]"}, show="1 < 0"))
    with pytest.raises(InputError, match="near: this has more than"):
        replay(statement, statement.show, {"X": 10_000, "near": [[]] * 10_000})


def test_the_states_are_counted_where_no_value_shows_how_many_they_are():
    statement = translate(Claim(given={"U": "Subset[S]"}, show="len(U) == len(S)"))
    for key in ("S", "|S|"):
        assert replay(statement, statement.show, {"U": [0], key: 3}).to_json() == {"U": [0], "|S|": 3}
    own = translate(Claim(given={"S": "Real", "s": "State"}, show="S < 0"))
    assert replay(own, own.show, {"S": 7, "s": 0}).to_json() == {"S": "7", "s": 0, "|S|": 1}


def test_an_episode_is_written_with_exactly_its_steps():
    statement = translate(Claim(mdp="episodic", show="J_star < 0"))
    document = {"H": 2, "P": [[[[1]]]], "r": [[[0]], [[1]], [["1/2"]]], "d0": [1]}
    written = replay(statement, statement.show, document).to_json()
    assert (written["P"], written["r"]) == ([[[["1"]]]] * 2, [[["0"]], [["1"]]])
