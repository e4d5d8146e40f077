"""Backward induction."""

from dataclasses import replace
from pathlib import Path

import pytest

from fqi_verify import Claim, load_claims
from fqi_verify.checking import Task, proof_of
from fqi_verify.language import translate
from fqi_verify.prover.wording import written

CLAIMS = {claim.name: claim for claim in load_claims(Path(__file__).with_name("descent.claims.toml"))}


@pytest.mark.parametrize("name", CLAIMS)
def test_it_needs_no_hint(name):
    assert proof_of(Task(CLAIMS[name])) is not None


def test_it_needs_its_base_case():
    claim = CLAIMS["a_falling_sequence"]
    assert proof_of(Task(replace(claim, assume=claim.assume[1:])), 0.3) is None


@pytest.mark.parametrize("show", ["M.Q(pi, h + 1) <= Q_star[h]", "d(p, h) <= d(pi, 0)"])
def test_an_open_goal_keeps_the_words_of_episodes(show):
    claim = Claim(
        given={"pi": "Seq[Policy]", "p": "Policy", "h": "Nat", "M": "MDP"}, mdp="episodic", show=show
    )
    text = written(translate(claim).show.plain)
    assert "recurse" not in text
    assert translate(replace(claim, show=text)).show.plain.free == translate(claim).show.plain.free
