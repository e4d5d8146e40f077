"""`fqi-verify coverage`."""

import io
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fqi_verify.cli.options import Certificates, Effort, Json, Seed
from fqi_verify.errors import InputError
from fqi_verify.files import check_writable, printable, write_atomically

if TYPE_CHECKING:
    from fqi_verify.coverage import Coverage
    from fqi_verify.mdp import Model


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def coverage(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A .json or .npz file, or gymnasium:ID.")],
    mu: Annotated[
        str | None, _option("uniform|FILE", "The data: a JSON table, or a CSV of transitions.")
    ] = None,
    horizon: Annotated[int | None, _option("H", "Cover steps 0 to H only.  [default: all steps]")] = None,
    method: Annotated[
        str,
        _option(
            "auto|lp|induction", "Whether the LP checks the induction.  [default: auto, on small models]"
        ),
    ] = "auto",
    terminal: Annotated[
        str, _option("absorb|reset", "What follows the end of an episode.  [default: absorb]")
    ] = "absorb",
    policy: Annotated[
        str | None, _option("optimal|FILE", "Also give the coverage of this one policy.")
    ] = None,
    discounted: Annotated[
        bool, typer.Option("--discounted", help="Also cover discounted occupancies.")
    ] = False,
    gamma: Annotated[str | None, _option("X", "Use this discount factor.")] = None,
    design: Annotated[bool, typer.Option("--design", help="Also give the mu that makes C least.")] = False,
    tolerance: Annotated[float, _option("X", "Stop at this relative width.  [default: 1e-9]")] = 1e-9,
    save_policy: Annotated[
        Path | None, _option("FILE", "Write the worst policy for C, as .npz or JSON.")
    ] = None,
    save_mu: Annotated[Path | None, _option("FILE", "Write the mu of --design, as JSON.")] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
) -> None:
    """Bound the concentrability coefficients C and C_F of a model, over all steps and policies."""
    from fqi_verify import coverage as engine
    from fqi_verify.mdp import load_model
    from fqi_verify.report import coverage as report

    for path in filter(None, (save_policy, save_mu)):
        _check_output(path, [model, mu, policy])
    if save_mu and not design:
        raise InputError("--save-mu writes the result of --design, so it needs that option too.")
    with report.status() as status:
        status.say("reading the model")
        loaded = load_model(model, mu=mu, gamma=gamma, terminal=terminal)
        needed = ["gamma"] * discounted + ["gamma", "r"] * loaded.has("F")
        covering = (
            loaded.has("mu") or not design or discounted or policy is not None or save_policy is not None
        )
        for part in needed + ["mu"] * covering:
            getattr(loaded, part)  # A missing part is refused before the work starts.
        given = None if policy is None else _policy(policy, loaded)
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
        results = {}
        for name, job in jobs.items():
            status.say(name)
            results[name] = job()
    report.show_results(loaded, results, as_json, terminal if model.startswith("gymnasium:") else None)
    if certificates:
        _save_certificates(certificates, model, results)
    if save_mu:
        write_atomically(save_mu, json.dumps({"mu": results["design"].to_json()["mu"]}) + "\n")
    if save_policy:
        _save_policy(save_policy, results["C"])


def _check_output(path: Path, inputs: list[str | None]) -> None:
    check_writable(path)
    if path.exists() and any(name and Path(name).exists() and path.samefile(name) for name in inputs):
        raise InputError(f"{printable(path)}: this is also an input, and writing it would lose that.")


def _policy(source: str, model: "Model") -> Any:
    from fqi_verify.mdp import greedy, optimal_q
    from fqi_verify.mdp.loaders import read_policy

    return read_policy(
        greedy(optimal_q(model, exact=model.states <= 64)) if source == "optimal" else source, model
    )


def _save_certificates(directory: Path, source: str, results: dict[str, Any]) -> None:
    from fqi_verify.coverage.certificates import is_certifiable
    from fqi_verify.report.terminal import show_error

    stem = re.sub(r"[^\w.-]+", "_", Path(source).stem)[:100]
    for name, result in results.items():
        if name != "design" and is_certifiable(result):
            write_atomically(directory / f"{stem}.{name}.json", json.dumps(result.certificate()) + "\n")
        else:
            show_error(f"{name} has no certificate: those are for C, C_pi, and C_F of a finite class.")


def _save_policy(path: Path, result: "Coverage") -> None:
    import numpy as np

    if not result.has_policy:
        raise InputError(
            f"{printable(path)}: not written, as C is infinite or a limit, and has no worst step."
        )
    policy, buffer = result.policy(), io.BytesIO()
    rules = np.array([*policy.prefix, policy.tail], dtype=policy.prefix[0].dtype if policy.prefix else int)
    if path.suffix.lower() == ".npz":
        np.savez_compressed(buffer, rules=rules)
    write_atomically(path, buffer.getvalue() or json.dumps({"rules": rules.tolist()}) + "\n")
