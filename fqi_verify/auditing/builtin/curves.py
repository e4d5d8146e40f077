"""The numbers behind the plots of the report on the lecture. Each bound is its claim, evaluated."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from fqi_verify.auditing.families import sides
from fqi_verify.auditing.outcomes import Audit
from fqi_verify.courses.plots import Plot, Series
from fqi_verify.evaluation import Exact
from fqi_verify.language import Claim, expression, translate

_SAMPLES = [10**power for power in range(2, 10)]
_RUNS, _DELTA = 200, Fraction(1, 20)
_RARE, _DRAWS = Fraction(1, 80), 100
_LEVELS = [Fraction(1, 10**power) for power in range(1, 31)]
_STEPS = 8


def lecture_plots(audit: Audit) -> list[Plot]:
    """Each plot belongs to a result, and is left out if that was not audited."""
    makers = {"theorem_6": _rates, "theorem_5": _tails, "concentrability_max": _coverage}
    return [plot for name, make in makers.items() if name in audit for plot in make(audit)]


def _rates(audit: Audit) -> Iterator[Plot]:
    yield rates(audit.seed)


@lru_cache(maxsize=1)
def rates(seed: int) -> Plot:
    """It needs no finding, so it can be made while the claims are judged."""
    from fqi_verify.auditing.guarantees import guarantee, many_gaps

    found = guarantee(many_gaps(), samples=_SAMPLES, delta=_DELTA, runs=_RUNS, seed=seed)
    labels = {"slow": "slow bound", "fast": "fast bound", "nonstationary": "non-stationary bound"}
    bounds = [
        Series(label, [float(point.bounds[name].value) for point in found.points])
        for name, label in labels.items()
        if all(name in point.bounds for point in found.points)
    ]
    losses = [point.simulated.stationary.quantile if point.simulated else None for point in found.points]
    return Plot(
        "rates",
        "The bounds against simulated FQI",
        f"The proved bounds at delta = {_DELTA}, on a model of three states whose actions have gaps of many "
        f"sizes. The dots are the loss that a share 1 - delta of {_RUNS} runs of FQI stayed within. A bound "
        "above Vmax says nothing.",
        "samples n",
        "loss J* − J(π)",
        _SAMPLES,
        [
            *bounds,
            Series("simulated FQI", losses, "o"),
            Series("largest possible loss", [float(found.hypotheses.Vmax)] * len(_SAMPLES), ":"),
        ],
        log_x=True,
        log_y=True,
    )


def _tails(audit: Audit) -> Iterator[Plot]:
    claims = {entry.form: entry.parts[0].finding.claim for entry in audit["theorem_5"].entries}
    yield Plot(
        "tail",
        "Theorem 5's exact tail against its claim",
        f"X is -1 with probability {_RARE} and else 1, and n = {_DRAWS}. The theorem claims that its bound "
        "fails with probability at most delta, so it is false wherever a curve is above 1.",
        "δ",
        "exact probability of failure / δ",
        list(map(float, _LEVELS)),
        [
            *(Series(form, list(_failures(claim))) for form, claim in claims.items()),
            Series("claimed limit", [1.0] * len(_LEVELS), "--"),
        ],
        log_x=True,
        log_y=True,
    )


def _failures(claim: Claim) -> Iterator[float | None]:
    """The probability on the left of the claim at each level, as a multiple of that level."""
    given = {"X.values": [-1, 1], "X.probs": [_RARE, 1 - _RARE], "b": 1, "n": _DRAWS}
    parts = {part.name: part for variable in translate(claim).variables for part in variable.parts}
    instance = Exact({parts["X.probs"].sort.axes[0]: 2}, {parts[name]: x for name, x in given.items()})
    failure = expression(claim, sides(claim)[0])
    for delta in _LEVELS:
        instance.assign(parts["delta"], delta)
        chance = instance.value(failure)
        yield None if chance is None else float(chance) / float(delta)


def _coverage(audit: Audit) -> Iterator[Plot]:
    from fqi_verify.coverage import concentrability, ratio_by_step
    from fqi_verify.mdp import Model

    if not (witness := audit["concentrability_max"].printed.deciding.witness):
        return
    model = Model(witness.values["P"], witness.values["d0"], mu=witness.values["mu"])
    supremum = concentrability(model, method="induction").upper
    yield Plot(
        "coverage",
        "The coverage ratio by step",
        "On the counterexample to Definition 3, the largest ratio of an admissible distribution to mu comes "
        "ever closer to C, and no step reaches it.",
        "step h",
        "largest ν(s, a) / μ(s, a)",
        list(range(_STEPS + 1)),
        [
            Series("C, the supremum", [float(supremum)] * (_STEPS + 1), "--"),
            Series("at step h", list(map(float, ratio_by_step(model, _STEPS))), "o-"),
        ],
    )
