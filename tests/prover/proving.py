"""The loop that proves a whole claim."""

from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover


def assert_proved(claim):
    """Each step and the conclusion get a theorem of exactly what they say."""
    statement = translate(claim)
    prover = Prover(statement)
    for formula in (*statement.steps, statement.show):
        attempt = prover.prove(formula)
        assert attempt.theorem is not None, attempt.left
        assert statement.is_proved_by(attempt.theorem, formula), formula
