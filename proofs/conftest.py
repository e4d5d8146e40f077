from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "proofs", max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("proofs")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """A plain `pytest proofs` uses up to four cores. `-n 0` keeps it in one process."""
    is_whole = [Path(argument).resolve() for argument in config.args] == [Path(__file__).parent.resolve()]
    if is_whole and not hasattr(config, "workerinput") and getattr(config.option, "numprocesses", 0) is None:
        config.option.numprocesses, config.option.maxprocesses = "auto", 4
    return (yield)


@pytest.fixture
def report(request):
    """Keep how near a property test came. It travels in the test's report, so it leaves an xdist worker."""

    def keep(claim, record):
        nearest = max(record.ratios, default=None)
        row = [claim.name, record.drawn, record.decided, record.tight, nearest]
        request.node.user_properties.append(("nearness", row))

    return keep


def pytest_terminal_summary(terminalreporter):
    rows = sorted(
        row
        for passed in terminalreporter.getreports("passed")
        for key, row in passed.user_properties
        if key == "nearness"
    )
    if not rows:
        return
    terminalreporter.section("how near to its bound each result's examples came")
    width = max(len(name) for name, *_ in rows)
    terminalreporter.line(f"{'claim':<{width}}  examples  tested  at the bound  nearest of the rest")
    for name, drawn, decided, tight, nearest in rows:
        share = "" if nearest is None else f"{100 * nearest:.4g}%"
        terminalreporter.line(f"{name:<{width}}  {drawn:>8}  {decided:>6}  {tight:>12}  {share:>19}".rstrip())
