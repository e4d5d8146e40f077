import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The cache is on, in a folder of the test's own, and the test works beside it."""
    monkeypatch.delenv("FQI_VERIFY_NO_CACHE")
    monkeypatch.setenv("FQI_VERIFY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"
