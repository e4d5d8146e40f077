"""What every test module of `proofs` asks of its result."""

import os
from dataclasses import replace

import pytest

from fqi_verify.auditing import judge
from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover
from fqi_verify.search import replay
from fqi_verify.strategies import Counterexample, Record, holds_on_examples

SEED = int(os.environ.get("PROOFS_SEED", "0"))


def each_form(result):
    return pytest.mark.parametrize("form", result.forms, ids=lambda form: form.claim.name)


def assert_verdict(form):
    """A true form is proved, step by step, on hypotheses that can be met. A known error is refuted."""
    part = judge(form)
    if not part.is_expected or part.finding.caveat:
        pytest.fail(f"\n{part.finding}", pytrace=False)


class PropertyTest:
    """The Hypothesis test of a result. Its true claims and its false variants get this one test.

    It draws `examples` from all instances, and `each` round each family. No example climbs, so what it
    catches is owed to the draws, and not to the search's optimiser.
    """

    def __init__(self, *families, examples=60, each=12):
        self.budgets = [(family, each) for family in families] + [(None, examples)]

    def run(self, claim):
        names, record = {variable.name for variable in translate(claim).variables}, Record()
        for family, examples in self.budgets:
            if family is not None:
                family = family.map(lambda member: {x: member[x] for x in member if x in names})
            record += holds_on_examples(
                claim, examples, least_met=0, around=family, climb=False, shrink=False, random_seed=SEED
            )
        return record

    def assert_holds(self, claim):
        record = self.run(claim)
        assert 2 * record.decided >= record.drawn, f"only {record.decided} of {record.drawn} tested anything"
        return claim, record

    def assert_fails(self, variant):
        """The test fails on an example whose JSON alone refutes the variant."""
        with pytest.raises(Counterexample) as caught:
            self.run(variant)
        statement, witness = translate(variant), caught.value.example.witness
        assert replay(statement, statement.show, witness.to_json()).verdict == "refuted"


def each_claim(*claims):
    return pytest.mark.parametrize("claim", claims, ids=lambda claim: claim.name)


def changed(claim, old, new):
    """The claim with one change to its conclusion."""
    assert old in claim.show
    return replace(claim, name=f"{new} for {old}", show=claim.show.replace(old, new))


def with_let(claim, **texts):
    """The claim with some of its abbreviations changed."""
    assert texts.keys() <= claim.let.keys()
    return replace(claim, name=", ".join(f"{k} = {v}" for k, v in texts.items()), let={**claim.let, **texts})


def with_constant(claim, value):
    assert "c" in claim.constants
    return replace(claim, name=f"c = {value}", constants={"c": value})


def without(claim, hypothesis, *instead):
    """The claim less one hypothesis, and so less the proof, whose steps rest on it."""
    assert hypothesis in claim.assume
    kept = [other for other in claim.assume if other != hypothesis]
    name = f"{' and '.join(instead)} for {hypothesis}" if instead else f"without {hypothesis}"
    return replace(claim, name=name, assume=[*kept, *instead], steps=(), using=())


def assuming(claim, hypothesis):
    """A false variant that is harder to catch, as its easiest counterexamples are ruled out."""
    name = f"{claim.name}, if {hypothesis}"
    return replace(claim, name=name, assume=[*claim.assume, hypothesis], steps=(), using=())


def each_mutant(*mutants):
    return pytest.mark.parametrize("mutant", mutants, ids=lambda mutant: mutant.name)


def assert_unproved(mutant):
    """The hints that prove the true claim do not prove a mutant."""
    if mutant.using and mutant.expect == "true":
        statement = translate(mutant)
        prover = Prover(statement)
        for step in statement.steps:
            prover.prove(step, share=0.1)
        assert prover.prove(statement.show, share=0.03).theorem is None
