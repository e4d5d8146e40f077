"""`fqi-verify guarantee`."""

from typing import Annotated, Any

import typer

from fqi_verify.cli.options import Effort, Json, Seed


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def guarantee(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .json or .npz file with a class F.")],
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
        str | None, _option("uniform|FILE", "The data: a JSON table, or a CSV of transitions.")
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
) -> None:
    """Give the proved bounds on the loss of FQI as numbers for a model, beside simulated FQI."""
    from fqi_verify.auditing.guarantees import Request, answer
    from fqi_verify.mdp import load_model
    from fqi_verify.report.terminal import print_json, show

    request = Request.checked(
        samples or None, delta, target, iterations, noise, runs, seed, effort, prefix="--"
    )
    found = answer(load_model(model, mu=mu), request)
    if as_json:
        print_json(found.json())
    else:
        show(found)
    raise typer.Exit(found.exit_status())
