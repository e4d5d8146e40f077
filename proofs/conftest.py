import pytest
from hypothesis import HealthCheck, settings

from proofs.harness import Tally

settings.register_profile(
    "proofs", max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("proofs")


@pytest.fixture
def tally():
    """One count for all the examples of a property test, which fails if too few met the hypotheses."""
    counts = Tally()
    yield counts
    counts.assert_enough()
