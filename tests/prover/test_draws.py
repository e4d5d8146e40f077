from pathlib import Path

import pytest

from fqi_verify.language import Claim, load_claims, translate
from fqi_verify.prover.claims import Prover
from fqi_verify.search import search
from tests.prover.proving import proved

CLAIMS = [
    claim for path in sorted(Path(__file__).parent.glob("draws*.claims.toml")) for claim in load_claims(path)
]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda c: c.name)
def test_proved(claim):
    assert proved(claim)


@pytest.mark.parametrize(
    ("draw", "assume", "show"),
    [
        (["x ~ p", "y ~ then[x]"], [], "E(f[x], given=[y]) == E(p, f)"),
        (["x[t] ~ p for t in range(n)", "y ~ then[x[0]]"], ["n >= 1"], "E(f[x[0]], given=[y]) == E(p, f)"),
        (["x[0] ~ p", "x[t + 1] ~ then[x[t]] for t in range(n)"], [], "E(f[x[0]], given=[x[n]]) == E(p, f)"),
        (["x[t] ~ p for t in range(n)"], ["i < n", "j < n"], "E(f[x[i]] * f[x[j]]) == E(p, f)**2"),
    ],
)
def test_a_draw_is_not_taken_out_of_its_turn_past_one_that_depends_on_it(draw, assume, show):
    given = {"Z": "Set", "p": "Dist[Z]", "then": "Z -> Dist[Z]", "f": "Z -> Real", "n": "Nat"}
    given |= {"i": "Nat", "j": "Nat"} if "j" in show else {}
    statement = translate(Claim(given=given, draw=draw, assume=assume, show=show))
    assert Prover(statement, effort=0.05).prove(statement.show).theorem is None
    assert search(statement)[0].witness is not None
