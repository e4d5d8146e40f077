"""`fqi-verify coverage`."""

import ast
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fqi_verify.cli import options
from fqi_verify.errors import InputError
from fqi_verify.files import excerpt, printable, write_atomically

if TYPE_CHECKING:
    from fqi_verify.mdp import Model

_CERTIFIED = ("C", "C_F", "C_pi")
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None, "none": None}


@click.command
@click.argument(
    "model", metavar="MODEL", help="A .json or .npz model, gymnasium:ID, or a log to estimate one from."
)
@click.option("--mu", metavar="uniform|FILE", help="The data: a table mu[s][a], or a log as CSV or .npz.")
@click.option("--d0", metavar="uniform|FILE", help="Use this start distribution.")
@click.option("--horizon", type=int, metavar="H", help="Cover steps 0 to H only.  [default: all steps]")
@click.option(
    "--method",
    default="auto",
    metavar="auto|lp|induction",
    help="Find the bounds by this.  [default: auto, the LP on small models]",
)
@click.option(
    "--terminal",
    metavar="stop|absorb|reset",
    help="What follows the end of an episode.  [default: stop; for gymnasium:ID, absorb]",
)
@click.option(
    "--env",
    multiple=True,
    metavar="KEY=VALUE",
    help="An option of the Gymnasium environment. May be repeated.",
)
@click.option("--policy", metavar="optimal|FILE", help="Also give the coverage of this one policy.")
@click.option("--discounted", is_flag=True, help="Also cover discounted occupancies.")
@click.option("--gamma", metavar="X", help="Use this discount factor.")
@click.option("--design", is_flag=True, help="Also give the mu that makes C least.")
@click.option("--tolerance", default=1e-09, metavar="X", help="Stop at this relative width.  [default: 1e-9]")
@click.option(
    "--save-policy", type=Path, metavar="FILE", help="Write the worst policy for C, as .npz or JSON."
)
@click.option("--save-mu", type=Path, metavar="FILE", help="Write the mu of --design, as .npz, .csv or JSON.")
@options.as_json
@options.seed
@options.effort
@options.certificates
@options.force
def coverage(
    model: str,
    mu: str | None,
    d0: str | None,
    horizon: int | None,
    method: str,
    terminal: str | None,
    env: tuple[str, ...],
    policy: str | None,
    discounted: bool,
    gamma: str | None,
    design: bool,
    tolerance: float,
    save_policy: Path | None,
    save_mu: Path | None,
    as_json: bool,
    seed: int,
    effort: float,
    certificates: Path | None,
    force: bool,
) -> None:
    """Bound the concentrability coefficients C and C_F of a model, over all steps and policies."""
    from fqi_verify import coverage as engine
    from fqi_verify.mdp import load_model, saving
    from fqi_verify.mdp.policies import read_policy
    from fqi_verify.outputs import Output, check_outputs
    from fqi_verify.report import coverage as report

    saved = {"rules": (save_policy, "the policy"), "mu": (save_mu, "the mu")}
    outputs = [
        Output(path, what, partial(saving.is_saved, key=key)) for key, (path, what) in saved.items() if path
    ]
    inputs = [name for name in (model, mu, d0, policy) if name]
    check_outputs(outputs, inputs, force=force)
    if save_mu and not design:
        raise InputError("--save-mu writes the result of --design, so it needs that option too.")
    with report.status() as status:
        status.say("reading the model")
        loaded = load_model(
            model, mu=mu, d0=d0, gamma=gamma, terminal=terminal, options=environment_options(env)
        )
        needed = ["gamma"] * discounted + ["gamma", "r"] * loaded.has("F")
        covering = (
            loaded.has("mu") or not design or discounted or policy is not None or save_policy is not None
        )
        for part in needed + ["mu"] * covering:
            getattr(loaded, part)  # A missing part is refused before the work starts.
        given = None if policy is None else read_policy(policy, loaded)
        limits: dict[str, Any] = {"tolerance": tolerance, "effort": effort}
        search: dict[str, Any] = limits | {"horizon": horizon, "progress": status.update}
        jobs: dict[str, Any] = {}
        if covering:
            jobs["C"] = lambda: engine.concentrability(loaded, method=method, **search)
        if covering and (loaded.has("F") or loaded.has("features")):
            jobs["C_F"] = lambda: engine.relaxed_concentrability(loaded, method=method, **search)
        if given is not None:
            jobs["C_pi"] = lambda: engine.concentrability(loaded, policy=given, method=method, **search)
        if discounted:
            jobs["C_discounted"] = lambda: engine.discounted_concentrability(loaded, **limits)
        if discounted and given is not None:
            jobs["C_pi_discounted"] = lambda: engine.discounted_concentrability(
                loaded, policy=given, **limits
            )
        if design:
            jobs["design"] = lambda: engine.design(loaded, **search)
        if certificates:
            names = [name for name in _CERTIFIED if name in jobs and (name != "C_F" or loaded.has("F"))]
            outputs += [
                Output(_certificate(certificates, model, name), "a certificate", _is_certificate)
                for name in names
            ]
            check_outputs(outputs, inputs, force=force)
        results = {}
        for name, job in jobs.items():
            status.say(name)
            results[name] = job()
    report.show_results(loaded, results, as_json)
    if certificates:
        _save_certificates(certificates, model, loaded, results)
    if save_mu:
        saving.save_mu(save_mu, results["design"].mu, loaded.space)
    if save_policy and not results["C"].has_policy:
        raise InputError(
            f"{printable(save_policy)}: not written, as C is infinite or a limit, and has no worst step."
        )
    if save_policy:
        saving.save_policy(save_policy, results["C"].policy())


def environment_options(pairs: Sequence[str]) -> dict[str, Any]:
    """Read each value as a literal of Python or JSON, or else as text."""
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and key.isidentifier()) or key in settings:
            raise InputError(f"--env: expected KEY=VALUE, once for each key, not {excerpt(pair)}.")
        try:
            settings[key] = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if text.startswith(("[", "(", "{")):
                raise InputError(
                    f"--env {key}: {excerpt(text)} is not a list. Put quotes round text in it."
                ) from None
            settings[key] = text
    return settings


def _certificate(directory: Path, source: str, name: str) -> Path:
    return directory / (re.sub(r"[^\w.-]+", "_", Path(source).stem)[:100] + f".{name}.json")


def _certified_model(path: Path) -> str | None:
    """Return the digest of the model of a coverage certificate, or None for any other file."""
    from fqi_verify.outputs import json_object

    try:
        document = json_object(path)
    except InputError:
        return None
    return (
        document.get("model_digest")
        if document.get("kind") == "coverage" and "checksum" in document
        else None
    )


def _is_certificate(path: Path) -> bool:
    return _certified_model(path) is not None


def _save_certificates(directory: Path, source: str, model: "Model", results: dict[str, Any]) -> None:
    from fqi_verify.coverage.certificates import digest, is_certifiable
    from fqi_verify.report.terminal import show_error

    written = [name for name, result in results.items() if name != "design" and is_certifiable(result)]
    for name, result in results.items():
        if name in written:
            write_atomically(_certificate(directory, source, name), json.dumps(result.certificate()) + "\n")
        else:
            show_error(f"{name} has no certificate: those are for C, C_pi, and C_F of a finite class.")
    # One that an earlier run left is still true of this model, unless the model has changed.
    for path in (_certificate(directory, source, name) for name in _CERTIFIED if name not in written):
        if path.is_file() and _certified_model(path) not in (None, digest(model.to_json())):
            path.unlink()
