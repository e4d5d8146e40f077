from pathlib import Path

import pytest

from fqi_verify.checking import Settings, check


@pytest.fixture(scope="session")
def notes():
    return check(Path(__file__).with_name("notes.md"))


@pytest.fixture(scope="session")
def folder():
    from fqi_verify.auditing.folders import audit_folder

    return audit_folder(Path(__file__).with_name("course"), (), Settings(effort=0.1), jobs=1)


@pytest.fixture(scope="session")
def excerpt_of_the_lecture():
    """The cheapest results that have an error with a dependent, plots, and a sharp constant."""
    from fqi_verify.auditing.builtin import audit

    return audit("concentrability_max", "uniform_concentrability", "theorem_5", "self_bounding", jobs=1)
