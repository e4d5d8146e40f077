from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from proofs.harness import Tally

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
def tally():
    """One count for all the examples of a property test, which fails if too few met the hypotheses."""
    counts = Tally()
    yield counts
    counts.assert_enough()
