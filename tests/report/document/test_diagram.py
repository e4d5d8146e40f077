import random
from itertools import combinations, product

import pytest

from fqi_verify.report.document.diagram import RADIUS, Arrow, Diagram, draw


@pytest.mark.parametrize("seed", range(15))
def test_no_label_hides_another_and_arrows_join_their_states(seed):
    rng, states = random.Random(seed), 1 + seed % 5
    pairs = list(product(range(states), repeat=2))
    arrows = [Arrow(None, rng.randrange(states), ("start",))]
    for s, t in rng.sample(pairs, min(len(pairs), 2 * states)):
        arrows.append(Arrow(s, t, ("a₀: r = 1/2, p = 1/4",) * rng.randint(1, 2)))
    drawing = draw(Diagram(tuple("abcde"[:states]), tuple(arrows)))

    boxes = [*drawing.circles, *drawing.labels]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for arrow, curve in zip(arrows, drawing.curves, strict=True):
        assert abs(curve[-1][2] - drawing.circles[arrow.target].centre) == pytest.approx(RADIUS)
        if arrow.source is not None:
            assert abs(curve[0][0] - drawing.circles[arrow.source].centre) == pytest.approx(RADIUS)
    corner, size = drawing.bounds()
    for point in (box.centre + side * box.size / 2 - corner for box in boxes for side in (-1, 1)):
        assert 0 < point.real < size.real
        assert 0 < point.imag < size.imag
