import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fqi_verify import Claim, InputError
from fqi_verify.kernel import BOOL
from fqi_verify.language import VOCABULARY, Origin, translate
from fqi_verify.language.kinds import Number
from fqi_verify.language.meanings.symbols import is_symbol

GIVEN = {
    "x": "Real",
    "n": "Nat",
    "s": "State",
    "a": "Action",
    "v": "VFunction",
    "q": "QFunction",
    "pi": "Policy",
    "mu": "PairDist",
    "M": "MDP",
    "X": "RandomVariable",
    "Y": "RandomVariable",
    "f": "Seq[QFunction]",
    "pis": "Seq[Policy]",
    "Z": "Seq[RandomVariable]",
    "F": "FunctionClass",
}


def shown(text, **keys):
    return translate(Claim(show=text, **{"given": GIVEN, **keys})).show


def refusal(text, **keys):
    with pytest.raises(InputError) as caught:
        shown(text, **keys)
    return str(caught.value)


def test_an_error_points_at_its_place():
    claim = Claim(
        "greedy_loss",
        let={"error": "1"},
        show="sup_norm(V_star) ≤ 2 * eror / (1 - γ)",
        origin=Origin("notes.claims.toml"),
    )
    with pytest.raises(InputError) as caught:
        translate(claim)
    assert str(caught.value).split("\n") == [
        "notes.claims.toml, claim greedy_loss, show:",
        "    sup_norm(V_star) <= 2 * eror / (1 - γ)",
        "                            ^^^^",
        "unknown name 'eror'. Did you mean 'error'?",
    ]


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("γ\u00a0≤ 1 − x", "gamma <= 1 - x"),
        ("x² ≥ 2×x⁻¹", "x**2 >= 2*x**-1"),
        ("V(π) ≠ d₀", "V(pi) != d0"),
        ("x\n  <= 0.1", "x <= 1/10"),
        ("x <= 1e-3", "x <= 1/1000"),
        ("x <= 0 ** 0", "x <= 1"),
        ("q ∈ F", "q in F"),
    ],
)
def test_two_spellings_are_one_statement(pasted, typed):
    assert shown(pasted).holds is shown(typed).holds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x ^ 2 >= 0", "`**`"),
        ("xⁿ >= 0", "`**`"),
        ("x = 1", "`==`"),
        ("x > 0 => x >= 0", "implies(p, q)"),
        ("2x >= 0", "`*`"),
        ("|x| >= 0", "abs(x)"),
        ("x > 0 # and x < 0", "comment"),
        ("x <= 0,5", "decimal with a point"),
        ("V* >= 0", "V_star"),
        ("", "empty"),
        ("x + 1", "a statement is needed"),
        ("(x > 0) + 1 > 0", "indicator"),
        ("__import__('os')", "unknown name"),
        ("x.__class__ == 1", "unknown attribute"),
        ("M.Pp == P", "Did you mean 'P'?"),
        ("q.r == r", "only an MDP"),
        ("'x' == 1", "not part of the language"),
        ("9 ** 9 ** 9 > 0", "limit"),
        ("(2 ** 3000) ** 3000 > 0", "limit"),
        ("1e999999 > 0", "limit"),
        ("x ** 10 ** 9 > 0", "limit"),
        ("(" * 500 + "x" + ")" * 500 + " > 0", "limit"),
        ("-" * 5000 + "x > 0", "limit"),
        ("x > 0" + " " * 20000, "limit"),
        ("v[s, a] > 0", "no further index"),
        ("q[a, s] > 0", "an Action, but a State is needed"),
        ("q[0, 0] > 0", "a number, but a State is needed"),
        ("q(s, a) > 0", "Index with [ ]"),
        ("q @ q > 0", "must be one set"),
        ("P * v > 0", "cannot be combined"),
        ("Var(d0, q) > 0", "a QFunction, but a VFunction is needed"),
        ("step(d0) > 0", "must be a QFunction"),
        ("E(v) > 0", "not a random variable"),
        ("T(0) > 0", "lambda s: 0"),
        ("s < 1", "not numbers"),
        ("f > 0", "a Seq"),
        ("V(pi, 2) > 0", "Seq[Policy]"),
        ("avg(pi) > 0", "avg(pi, q)"),
        ("all(v)", "a statement is needed"),
        ("all(y > 0 for y in v)", "range"),
        ("E(X * Y) > 0", "joint law"),
        ("Pr(X > 0 and Y > 0) > 0", "joint law"),
        ("Z[0] + Z[1] > 0", "joint law"),
        ("sum(Z[i] for i in range(n)) > 0", "joint law"),
        ("mean(X, n) > 0", "inside Pr"),
        ("E(mean(X, n)) > 0", "inside Pr"),
        ("Pr(mean(X, n) > X) > 0", "one sample"),
        ("Pr(mean(X, n) > mean(X, 2 * n)) > 0", "one sample"),
        ("Pr(any(mean(X, i + 1) > 0 for i in range(n))) > 0", "joint law"),
        ("Pr(mean(X - mean(X, 2 * n), n) > 0) > 0", "one sample"),
        ("Pr(mean(X - mean(Y, n), n) > 0) > 0", "joint law"),
        ("Pr(mean(E(X * mean(X, n)), n) > 0) > 0", "one sample"),
        ("iterate(lambda y: y - E(y), X, 1) == 0", "random iterate"),
        ("iterate(lambda y: max(y) + X, 0, 2) == 0", "random iterate"),
        ("sum(i for i in range(0, 9, n)) > 0", "step of a range"),
        ("sum(i for i in range(0, 9, 0)) > 0", "step of a range"),
        ("(1 if X > 0 else 0) >= 0", "for one outcome or for all"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_formula_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"given": {"x": "Qfunction"}}, "Did you mean 'QFunction'?"),
        ({"given": {"lambda": "Real"}}, "reserved"),
        ({"given": {"M.P": "Real"}}, "Choose another"),
        ({"given": {"pi": "Real", "π": "Real"}}, "duplicate name"),
        ({"given": {"x": "Real"}, "let": {"x": "1"}}, "duplicate name"),
        ({"given": {"r": "Real"}}, "already the MDP's"),
        ({"let": {"γ": "1/2"}}, "already the MDP's"),
        ({"let": {"unused": "gama"}}, "unknown name 'gama'"),
        ({"let": {"early": "late", "late": "1"}}, "unknown name 'late'"),
        ({"constants": {"c": "r"}}, "a constant is a number"),
        ({"let": {"y0": "x", **{f"y{i + 1}": f"y{i} * y{i}" for i in range(99)}}}, "limit"),
        ({"using": ["a + b(1)"]}, "a hint is a name"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(keys, cause):
    assert cause in refusal("Vmax > 0", **keys)


def test_a_long_chain_of_deep_abbreviations_is_refused():
    chain = {"y0": "X", **{f"y{i + 1}": "+" * 100 + f"y{i}" for i in range(40)}}
    assert "limit" in refusal("E(y40) > 0", let=chain)


def test_a_claim_without_the_mdp_may_use_its_letters():
    statement = translate(Claim(given={"gamma": "Real", "r": "Real", "T": "Nat"}, show="gamma ** T <= r"))
    assert not statement.uses_model
    assert [variable.sort for variable in statement.variables] == [Number.REAL, Number.REAL, Number.NATURAL]


LEAVES = st.sampled_from(
    [*GIVEN, *VOCABULARY, "0", "1", "-2", "0.5", "True", "M.P", "M.r", "Z[n]", "f[n]", "i"]
)
FUNCTIONS = st.sampled_from([name for name, word in VOCABULARY.items() if word.takes_arguments])
SHAPES = ["{} + {}", "{} / {}", "{} ** {}", "{} @ {}", "{} <= {}", "{} != {}", "{} and {}", "{} or not {}"]
SHAPES += [
    "{}[{}]",
    "{} in {}",
    "{} if x > 0 else {}",
    "{} for i in {}",
    "{} for i in S if {}",
    "lambda i: {} * {}",
]


def grown(parts):
    joined = st.builds(lambda shape, a, b: f"({shape.format(a, b)})", st.sampled_from(SHAPES), parts, parts)
    called = st.builds(
        lambda name, args: f"{name}({', '.join(args)})", FUNCTIONS, st.lists(parts, max_size=3)
    )
    return joined | called


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.recursive(LEAVES, grown, max_leaves=6), st.sampled_from(["{}", "{} >= 0", "Pr({} >= 0) < 1"]))
@example(text="is_optimal(X)", frame="{}")
def test_any_formula_gives_a_closed_statement_or_an_input_error(text, frame):
    try:
        statement = translate(Claim(given=GIVEN, show=frame.format(text)))
    except InputError:
        return
    goal = statement.goal(statement.show)
    declared = {part for variable in statement.variables for part in variable.parts}
    assert goal.sort == BOOL
    assert all(x in declared or is_symbol(x) for x in goal.free | statement.show.defined.free)
