import random
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from fqi_verify.report.document.graph import NODE_HEIGHT, NODE_WIDTH, Graph, Node, _increasing, lay_out


def random_graph(seed):
    rng = random.Random(seed)
    names = [f"n{i}" for i in range(rng.randint(1, 35))]
    nodes = [
        Node(name, name, "proved", tuple(rng.sample(names[:i], min(i, rng.randint(0, 3)))))
        for i, name in enumerate(names)
    ]
    rng.shuffle(nodes)
    return Graph(tuple(nodes))


@pytest.mark.parametrize("seed", range(12))
def test_nothing_overlaps_and_arrows_point_down(seed):
    graph = random_graph(seed)
    layout = lay_out(graph)
    centres = list(layout.centres.values())
    for (x, y), (u, v) in combinations(centres, 2):
        assert abs(x - u) >= NODE_WIDTH or abs(y - v) >= NODE_HEIGHT
    for x, y in centres:
        assert NODE_WIDTH / 2 <= x <= layout.width - NODE_WIDTH / 2
        assert NODE_HEIGHT / 2 <= y <= layout.height - NODE_HEIGHT / 2
    for (used, user), route in layout.routes.items():
        assert (route[0], route[-1]) == (layout.centres[used], layout.centres[user])
        assert route[0][1] < route[-1][1]
        assert not any(v == y and abs(u - x) < NODE_WIDTH / 2 for x, y in route[1:-1] for u, v in centres)


@pytest.mark.parametrize("seed", range(12))
def test_the_arrows_that_are_drawn_imply_all_the_others(seed):
    graph = random_graph(seed)
    arrows = graph.arrows()
    drawn = [
        Node(n.anchor, "", "", tuple(used for used, user in arrows if user == n.anchor)) for n in graph.nodes
    ]
    assert Graph(tuple(drawn)).ancestors() == graph.ancestors()


def test_an_error_reaches_all_that_rest_on_it():
    graph = Graph(
        (
            Node("sound", "", "proved"),
            Node("error", "", "refuted", ("sound",)),
            Node("next", "", "proved", ("error",)),
            Node("last", "", "proved", ("next", "error")),
            Node("apart", "", "proved", ("sound",)),
        )
    )
    assert graph.downstream_of_errors() == {"error", "next", "last"}
    assert ("error", "last") not in graph.arrows()


def test_a_long_name_breaks_after_an_underscore_and_keeps_its_hyphens():
    assert Node("", "performance_decomposition", "proved").lines == ["performance_", "decomposition"]
    assert Node("", "lemma-8", "proved").lines == ["lemma-8"]
    assert Node("", "x" * 100, "proved").lines == ["x" * 17, "x" * 16 + "…"]


def test_the_nearest_increasing_sequence_is_that_of_scipy():
    values, weights = np.random.default_rng(0).uniform(0.1, 2, (2, 40))
    assert _increasing(values, weights) == pytest.approx(isotonic_regression(values, weights=weights).x)
