"""`fqi-verify guarantee`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fqi_verify.cli.options import Effort, Force, Json, Seed


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def guarantee(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A .json or .npz model, gymnasium:ID, or a log to estimate one from."
        ),
    ],
    function_class: Annotated[
        str | None,
        typer.Option(
            "--class",
            metavar="finite|linear|tabular",
            show_default=False,
            help="The model's F, its features, or all bounded tables.  [default: the model's]",
        ),
    ] = None,
    samples: Annotated[
        list[str] | None,
        _option("N", "Give the bounds for N transitions. May be repeated.  [default: 1e2 to 1e8]"),
    ] = None,
    delta: Annotated[str, _option("D", "The probability that a bound may fail.  [default: 0.05]")] = "0.05",
    target: Annotated[
        str | None, _option("EPS", "Give the samples and iterations for a loss of at most EPS.")
    ] = None,
    iterations: Annotated[
        str | None, _option("K", "The iterations at each --samples.  [default: log(N) / (2 (1 - gamma))]")
    ] = None,
    noise: Annotated[str, _option("X", "Each observed reward is r + X or r - X.  [default: 0]")] = "0",
    runs: Annotated[
        str | None, _option("R", "Simulate FQI on R datasets.  [default: 200, fewer if large]")
    ] = None,
    mu: Annotated[
        str | None, _option("uniform|FILE", "The data: a table mu[s][a], or a log as CSV or .npz.")
    ] = None,
    d0: Annotated[str | None, _option("uniform|FILE", "Use this start distribution.")] = None,
    gamma: Annotated[str | None, _option("X", "Use this discount factor.")] = None,
    env: Annotated[
        list[str] | None, _option("KEY=VALUE", "An option of the Gymnasium environment. May be repeated.")
    ] = None,
    plot: Annotated[
        Path | None, _option("FILE", "Draw the bounds against the samples, as .svg, .png or .pdf.")
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    force: Force = False,
) -> None:
    """Give the proved bounds on the loss of FQI as numbers for a model, beside simulated FQI."""
    from fqi_verify.auditing.guarantees import Request, answer
    from fqi_verify.auditing.guarantees.request import USUAL_SAMPLES
    from fqi_verify.cli.coverage import environment_options
    from fqi_verify.mdp import load_model
    from fqi_verify.outputs import check_outputs
    from fqi_verify.report.guarantee import plot_output, save_plot
    from fqi_verify.report.terminal import print_json, show

    counts = samples or (USUAL_SAMPLES if plot else None)
    request = Request.checked(
        counts, delta, target, iterations, noise, runs, seed, effort, function_class, prefix="--"
    )
    if plot:
        check_outputs([plot_output(plot)], filter(None, (model, mu, d0)), force=force)
    loaded = load_model(
        model, mu=mu, d0=d0, gamma=gamma, terminal="stop", options=environment_options(env or [])
    )
    found = answer(loaded, request)
    if as_json:
        print_json(found.json())
    else:
        show(found)
    if plot:
        save_plot(found, plot)
    raise typer.Exit(found.exit_status())
