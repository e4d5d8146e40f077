"""Definitions 1 and 2: a finite complete class is realizable, as value iteration inside it must end."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.sampling import N
from fqi_verify.lecture.setting import gamma, k
from fqi_verify.lecture.shape import Line, Result, forms, formula

nearest, slack = sp.symbols("nearest slack", real=True)
[least] = sp.solve(sp.Eq(nearest, gamma * nearest - slack), nearest)

PRINTED = Claim(
    "completeness",
    given={"Rmax": "Real", "F": "FunctionClass"},
    let={"nearest": "min(sup_norm(f - Q_star) for f in F)", "slack": "gamma * nearest - nearest"},
    assume=["is_complete(F)"],
    steps=[
        "all(sup_norm(T(f) - Q_star) <= gamma * sup_norm(f - Q_star) for f in F)",
        "slack >= 0",
        f"nearest == {formula(least)}",
        "nearest >= 0",
        "nearest == 0",
    ],
    using=[
        "backup_approaches_optimal",
        "nearest_member_contracts",
        "mul_cancel(nearest, 0, 1 - gamma)",
        "complete_is_realizable",
    ],
    show="Q_star in F",
)

# Each backup is strictly nearer to Q* until it arrives, so it leaves one member fewer that is nearer still.
nearer = sp.Function("nearer")
countdown = sp.rsolve(sp.Eq(nearer(k + 1), nearer(k) - 1), nearer(k), {nearer(0): N - 1})
[last] = sp.solve(countdown, k)

SHARPENED = Claim(
    "completeness_sharpened",
    given={"Rmax": "Real", "F": "FunctionClass", "f": "QFunction", "k": "Nat"},
    assume=["is_complete(F)", "f in F", f"k >= {formula(last, N='len(F)')}"],
    using=["value_iteration_ends(F, f, k)"],
    show="iterate(T, f, k) == Q_star",
)

# From 0, value iteration stays gamma^k times this below Q*. It can arrive only if that is not positive.
reward, value = sp.symbols("reward value", real=True)
[shortfall] = sp.solve(sp.Eq(value, reward + gamma * value), value)
SHORTFALL = formula(shortfall, reward="min(r)")

FEW_MDPS = Claim(
    "completeness_few_mdps",
    given={"Rmax": "Real", "F": "FunctionClass"},
    assume=["is_complete(F)", "0 in F", "gamma > 0"],
    steps=[f"Q_star >= {SHORTFALL}", f"{SHORTFALL} <= 0"],
    using=["optimal_value_within(min(r), Rmax)", f"complete_class_shortfall(F, 0, {SHORTFALL})"],
    show="min(r) <= 0",
)

RESULT = Result(
    "completeness",
    label="Definitions 1, 2",
    title="A finite complete class holds Q*",
    place=20,
    location=section("1.3"),
    theory=("complete_is_realizable", "value_iteration_ends"),
    forms=(*forms("printed", PRINTED), *forms("sharpened", FEW_MDPS), *forms("sharpened", SHARPENED)),
    derivation=(
        Line(
            "The backup of the nearest member is a member too. So, for a slack >= 0, its distance is", least
        ),
        Line("After k backups that do not arrive, the members nearer to Q* number at most", countdown),
        Line("So value iteration has ended at the step", last),
        Line("With the least reward at every step, Q* exceeds 0 by at least", shortfall),
    ),
    note="The lecture's argument needs 0 in F. This one does not. If 0 is in F and gamma > 0, value iteration"
    " from 0 ends only if some reward is not positive.",
)
