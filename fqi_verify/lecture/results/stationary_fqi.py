"""A stationary policy loses at most 1 / (1 - gamma) times what any sequence that starts with it loses."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import bandit, geometric
from fqi_verify.lecture.shape import Constant, Family, Line, Result, forms, formula, t

horizon = geometric(sp.oo)

PRINTED = Claim(
    "stationary_fqi",
    given={"Rmax": "Real", "pi": "Policy", "out": "Seq[Policy]"},
    assume=["out[0] == pi"],
    steps=[
        f"J_star - J(pi) == {formula(horizon)} * E(d(pi), V_star - avg(pi, Q_star))",
        "avg(pi, Q_star) >= V(out)",
    ],
    using=["suboptimality_identity(pi)", "first_action_bounds_value(pi, out)"],
    show="J_star - J(pi) <= E(d(pi), V_star - V(out)) / (1 - gamma)",
)

ONE_MISTAKE = {**bandit(1, 0, discount=1 - t), "pi": [[0, 1]], "out": [[[0, 1]], [[1, 0]]]}

RESULT = Result(
    "stationary_fqi",
    label="Stationary FQI",
    title="Back to a stationary policy, at a factor 1 / (1 - gamma)",
    place=320,
    location=section("6.3"),
    theory=("stationary_loss_le_sequence_loss",),
    forms=forms("printed", PRINTED),
    derivation=(Line("A mistake that is repeated at every step counts this many times", horizon),),
    constants=(
        Constant(
            "stationary loss <= c loss / (1 - gamma)",
            printed=PRINTED,
            proved=PRINTED,
            unit="E(d(pi), V_star - V(out)) / (1 - gamma)",
            family=Family("a sequence that errs once, and a policy that repeats the error", ONE_MISTAKE),
        ),
    ),
)
