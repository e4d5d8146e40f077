"""The loop that proves a whole claim."""

from fqi_verify.language import translate
from fqi_verify.prover.claims import Prover


def proved(claim, effort=1.0, *, false_steps=()):
    """The attempt on the conclusion, if it and each true step get a theorem of exactly what they say.

    Otherwise None, and what is left is printed, for pytest to show if the test fails.
    """
    statement = translate(claim)
    prover = Prover(statement, effort=effort)
    steps = [step for n, step in enumerate(statement.steps) if n not in false_steps]
    for formula in (*steps, statement.show):
        attempt = prover.prove(formula)
        if not statement.is_proved_by(attempt.theorem, formula):
            print(f"{formula.text}\nleft to prove: {attempt.left}")
            return None
    return attempt
