"""`fqi-verify guarantee`."""

import sys
from pathlib import Path

import click

from fqi_verify.cli import options


@click.command
@click.argument(
    "model", metavar="MODEL", help="A .json or .npz model, gymnasium:ID, or a log to estimate one from."
)
@click.option(
    "--class",
    "function_class",
    metavar="finite|linear|tabular",
    help="The model's F, its features, or all bounded tables.  [default: the model's]",
)
@click.option(
    "--samples",
    multiple=True,
    metavar="N",
    help="Give the bounds for N transitions. May be repeated.  [default: 1e2 to 1e8]",
)
@click.option(
    "--delta", default="0.05", metavar="D", help="The probability that a bound may fail.  [default: 0.05]"
)
@click.option("--target", metavar="EPS", help="Give the samples and iterations for a loss of at most EPS.")
@click.option(
    "--iterations", metavar="K", help="The iterations at each --samples.  [default: log(N) / (2 (1 - gamma))]"
)
@click.option(
    "--noise", default="0", metavar="X", help="Each observed reward is r + X or r - X.  [default: 0]"
)
@click.option("--runs", metavar="R", help="Simulate FQI on R datasets.  [default: 200, fewer if large]")
@click.option("--mu", metavar="uniform|FILE", help="The data: a table mu[s][a], or a log as CSV or .npz.")
@click.option("--d0", metavar="uniform|FILE", help="Use this start distribution.")
@click.option("--gamma", metavar="X", help="Use this discount factor.")
@click.option(
    "--env",
    multiple=True,
    metavar="KEY=VALUE",
    help="An option of the Gymnasium environment. May be repeated.",
)
@click.option(
    "--plot", type=Path, metavar="FILE", help="Draw the bounds against the samples, as .svg, .png or .pdf."
)
@options.as_json
@options.seed
@options.effort
@options.force
def guarantee(
    model: str,
    function_class: str | None,
    samples: tuple[str, ...],
    delta: str,
    target: str | None,
    iterations: str | None,
    noise: str,
    runs: str | None,
    mu: str | None,
    d0: str | None,
    gamma: str | None,
    env: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    seed: int,
    effort: float,
    force: bool,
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
    loaded = load_model(model, mu=mu, d0=d0, gamma=gamma, terminal="stop", options=environment_options(env))
    found = answer(loaded, request)
    if as_json:
        print_json(found.json())
    else:
        show(found)
    if plot:
        save_plot(found, plot)
    sys.exit(found.exit_status())
