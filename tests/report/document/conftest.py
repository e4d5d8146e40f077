from pathlib import Path

import pytest

from fqi_verify.checking import check


@pytest.fixture(scope="session")
def notes():
    return check(Path(__file__).with_name("notes.md"))


@pytest.fixture(scope="session")
def excerpt_of_the_lecture():
    """An error with its dependent, a slip with its plot, and a sharp constant."""
    from fqi_verify.auditing import audit

    return audit("concentrability_max", "self_bounding", "lemma_8", "nonstationary_fqi", jobs=1)
