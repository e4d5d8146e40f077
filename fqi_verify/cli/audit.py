"""`fqi-verify audit`."""

from functools import partial
from typing import Annotated

import typer

from fqi_verify.cli.options import Certificates, Effort, Force, Jobs, Json, NoCache, Seed
from fqi_verify.cli.printouts import Printout
from fqi_verify.settings import Settings


def audit(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="Results to show in full, such as lemma_8."),
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    effort: Effort = 1.0,
    certificates: Certificates = None,
    force: Force = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Prove or refute each result of the lecture on Fitted Q-Iteration."""
    from fqi_verify.checking import Finding, save_certificates
    from fqi_verify.report import terminal

    findings: list[Finding] = []

    def audited() -> Printout:
        from fqi_verify import audit as run

        found = run(
            *names or (),
            seed=seed,
            effort=effort,
            jobs=jobs,
            certify=bool(certificates),
            cache=not no_cache,
            progress=partial(terminal.progress, label="auditing claim"),
        )
        findings.extend(part.finding for part in found.parts)
        return Printout.of(found.json() if as_json else str(found), found.exit_status(), findings)

    settings = Settings(seed, effort, cache=not no_cache)
    printout = audited() if certificates else Printout.cached(("audit", names, as_json), settings, audited)
    printout.show()
    if certificates:
        save_certificates(certificates, findings, force=force)
    raise typer.Exit(printout.status)
