"""Certificates that a release wrote replay in every later one. Never edit or regenerate the files."""

import json
from pathlib import Path

import pytest

from fqi_verify.checking.certificates.replaying import replay_certificate

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_released_certificate_gives_its_verdict(path):
    outcome = replay_certificate(path)
    assert outcome.ok, outcome.message
    assert outcome.verdict == json.loads(path.read_text())["verdict"]


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("chosen_once", "chooses once"),
        ("own_rmax", "the bound on rewards is 1"),
        ("raised_digit", "x**21 =="),
        ("lambda_over_states", "runs over S"),
        ("mean_needs_all", "defined at every point"),
    ],
)
def test_replay_prints_the_meaning_that_a_certificate_was_written_with(name, meaning):
    assert meaning in "\n".join(replay_certificate(STORED / "0.1.0" / f"{name}.json").understood)
