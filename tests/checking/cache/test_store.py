"""The folder: where it is, how large it gets, and what it does with files that are not as it wrote them."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import platformdirs
import pytest

from fqi_verify.checking.cache.store import BLOCK, SHELVES, Store

KEY, OTHER = (sha256(text).hexdigest() for text in (b"one", b"other"))


def neighbour(i):
    """Keys of one shelf."""
    return f"{i * SHELVES:064x}"


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_entry_is_json(folder):
    Store(folder).write(KEY, {"a": [1, "γ"]})
    (path,) = entries(folder)
    assert json.loads(path.read_text())[1] == Store(folder).read(KEY) == {"a": [1, "γ"]}
    assert Store(folder).read(OTHER) is None


def test_any_cut_or_changed_byte_is_a_miss(folder):
    store = Store(folder)
    store.write(KEY, ["refuted", 12])
    (path,) = entries(folder)
    whole = path.read_bytes()
    for i in range(len(whole)):
        for damaged in (whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]):
            path.write_bytes(damaged)
            assert store.read(KEY) is None
    store.write(KEY, "again")
    assert store.read(KEY) == "again"


def test_the_entry_of_another_key_is_a_miss(folder):
    store = Store(folder)
    store.write(neighbour(1), "proved")
    (path,) = entries(folder)
    path.rename(path.with_stem(neighbour(2)))
    assert store.read(neighbour(2)) is None


@pytest.mark.skipif(os.name != "posix", reason="owners and pipes")
def test_only_a_regular_file_of_this_user_is_read(folder, monkeypatch):
    store = Store(folder)
    store.write(KEY, 1)
    (path,) = entries(folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)
        assert store.read(KEY) is None
    path.unlink()
    os.mkfifo(path)
    assert store.read(KEY) is None


def test_the_size_is_bounded(folder):
    store = Store(folder, SHELVES * 3 * BLOCK)
    for i in range(400):
        store.write(sha256(bytes(i)).hexdigest(), "x" * (i * 40))
    assert store.max_bytes / 3 < sum(path.stat().st_size for path in entries(folder)) <= store.max_bytes


def test_what_was_used_longest_ago_goes_and_other_files_stay(folder):
    store = Store(folder, SHELVES * 3 * BLOCK)
    for i in range(3):
        store.write(neighbour(i), i)
    for i, path in enumerate(sorted(entries(folder))):
        os.utime(path, (i + 1, i + 1))
    for name in ("notes.json", f"{neighbour(9)}.{'0' * 16}.tmp"):
        path.with_name(name).write_text("[")
        os.utime(path.with_name(name), (0, 0))
    store.read(neighbour(0))
    store.write(neighbour(3), 3)
    assert [store.read(neighbour(i)) for i in range(4)] == [0, None, 2, 3]
    assert [path.name for path in entries(folder) if not path.name.startswith("0")] == ["notes.json"]
    assert len(entries(folder)) == 4


def test_a_reader_never_sees_half_an_entry(folder):
    def write_and_read(i):
        Store(folder).write(KEY, [i] * 20_000)
        return len(Store(folder).read(KEY))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(40))) == {20_000}


def test_a_failed_write_leaves_nothing(folder, monkeypatch):
    def full(path, data):
        path.touch()
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    Store(folder).write(KEY, 1)
    assert entries(folder) == []


def test_where_it_lives(folder, monkeypatch):
    assert Store.of_user().folder == folder
    monkeypatch.delenv("FQI_VERIFY_CACHE_DIR")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name, **_: folder / name)
    assert Store.of_user().folder == folder / "fqi-verify"
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name, **_: Path("~/.cache", name))
    assert Store.of_user() is None


@pytest.mark.parametrize(("setting", "is_on"), [("1", False), ("true", False), ("", True), ("0", True)])
def test_the_switch(monkeypatch, setting, is_on):
    monkeypatch.setenv("FQI_VERIFY_NO_CACHE", setting)
    assert bool(Store.of_user()) == is_on
