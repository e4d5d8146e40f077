import pytest

from fqi_verify.report.document import blocks as b
from fqi_verify.report.document.prose import prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4 W^2 for 4 Vmax^2", "4W<sup 2> for 4V<sub max><sup 2>"),
        ("add gamma^k span(V_f0) to f[0]", "add γ<sup k> span(V<sub f0>) to f<sub 0>"),
        ("abs(X) <= 2 b / 3 - eps", "|X| ≤ 2b/3 − ε"),
        ("n^(-1/2) in [-Vmax, 0]", "n<sup −1/2> in [−V<sub max>, 0]"),
        (
            "Lemma 4 and 2 steps of a self-bounding fast_rate",
            "Lemma 4 and 2 steps of a self-bounding fast_rate",
        ),
    ],
)
def test_a_sentence_for_a_terminal_is_set_for_a_page(text, expected):
    assert (
        "".join(x if isinstance(x, str) else f"<{x.place} {x.text}>" for x in b.inlines(prose(text)))
        == expected
    )
