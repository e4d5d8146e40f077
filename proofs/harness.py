"""What every test module of `proofs` asks of its result."""

from dataclasses import replace

import pytest

from fqi_verify.auditing import judge
from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover
from fqi_verify.search import search


def each_form(result):
    return pytest.mark.parametrize("form", result.forms, ids=lambda form: form.claim.name)


def assert_verdict(form):
    """A true form is proved, step by step, and a known error is refuted."""
    part = judge(form)
    if not part.is_expected:
        pytest.fail(f"\n{part.finding}", pytrace=False)


class Tally:
    """Counts the examples of a property test that met the hypotheses, as the others test nothing."""

    def __init__(self):
        self.drawn = self.met = 0

    def check(self, example):
        self.drawn += 1
        self.met += example.meets_hypotheses
        assert not example.refutes

    def assert_enough(self):
        assert 2 * self.met >= self.drawn > 0, f"only {self.met} of {self.drawn} examples met the hypotheses"


def changed(claim, old, new):
    """The claim with one change to its conclusion."""
    return replace(claim, name=f"{new} for {old}", show=claim.show.replace(old, new))


def without(claim, hypothesis):
    """The claim less one hypothesis, and so less the proof, whose steps rest on it."""
    kept = [other for other in claim.assume if other != hypothesis]
    return replace(claim, name=f"without {hypothesis}", assume=kept, steps=(), using=())


def each_mutant(*mutants):
    return pytest.mark.parametrize("mutant", mutants, ids=lambda mutant: mutant.name)


def assert_false(mutant):
    """The search refutes a mutant, and the hints that prove the true claim do not prove it."""
    statement = translate(mutant)
    [outcome] = search(statement)
    assert outcome.witness and outcome.witness.verdict == "refuted", f"{mutant.show} was not refuted"
    if mutant.using:
        prover = Prover(statement)
        for step in statement.steps:
            prover.prove(step, share=0.1)
        assert prover.prove(statement.show, share=0.03).theorem is None
