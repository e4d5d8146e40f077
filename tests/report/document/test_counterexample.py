"""Witnesses over sets, episodes and quantifiers in a report."""

from fqi_verify import Claim
from fqi_verify.language import translate
from fqi_verify.language.latex import Notation
from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.counterexample import counterexample
from fqi_verify.search import replay


def shown(claim, document):
    statement = translate(claim)
    sentence, *rest = counterexample(replay(statement, statement.show, document), Notation(claim))
    words = "".join(getattr(x, "latex", None) or getattr(x, "text", x) for x in b.inlines(sentence.text))
    return words, [block for panels in rest for panel in panels.panels for block in panel.blocks]


def test_a_set_has_a_table():
    claim = Claim(given={"X": "Set", "near": "X -> Subset[X]"}, show="all(len(near[x]) <= 1 for x in X)")
    words, [table] = shown(claim, {"X": 2, "near": [[], [0, 1]]})
    assert words.endswith("= {x₀, x₁}, the hypotheses hold, but the conclusion would need 2 ≤ 1 at x₁.")
    assert table.rows == [["x₀", "{}"], ["x₁", "{x₀, x₁}"]]


def test_two_quantifiers_of_one_name_are_told_apart():
    claim = Claim(assume=["any(x > 0 for x in Real)"], show="all(x < 0 for x in Real)")
    assert shown(claim, {"x": 1, "x'": 2})[0].startswith("With x = 1 and x' = 2,")


def test_each_step_of_an_episode_is_drawn():
    document = {"H": 2, "P": [[[[1]]]], "r": [[[0]], [[1]]], "d0": [1]}
    _, (first, second, table) = shown(Claim(mdp="episodic", show="J_star < 0"), document)
    assert [arrow.lines for arrow in first.content.arrows] == [("start",), ("r = 0",)]
    assert [arrow.lines for arrow in second.content.arrows] == [("r = 1",)]
    assert table.rows == [["s₀", "0 → s₀", "1 → s₀"]]
