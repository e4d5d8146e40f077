"""The numbers behind the plots of the report on the lecture."""

from collections.abc import Iterator

from fqi_verify.auditing import Audit
from fqi_verify.coverage import concentrability, ratio_by_step
from fqi_verify.mdp import Model
from fqi_verify.report.document.plot import Plot, Series

_STEPS = 8


def lecture_plots(audit: Audit) -> list[Plot]:
    """Each plot belongs to a result, and is left out if that was not audited."""
    makers = {"concentrability_max": _coverage}
    return [plot for name, make in makers.items() if name in audit for plot in make(audit)]


def _coverage(audit: Audit) -> Iterator[Plot]:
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
        range(_STEPS + 1),
        [
            Series("C, the supremum", [float(supremum)] * (_STEPS + 1), "--"),
            Series("at step h", list(map(float, ratio_by_step(model, _STEPS))), "o-"),
        ],
    )
