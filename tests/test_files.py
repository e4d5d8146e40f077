import os
from fractions import Fraction

import pytest

from fqi_verify import files
from fqi_verify.errors import InputError


def saved(tmp_path, data):
    path = tmp_path / "input.json"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def test_text_loses_its_byte_order_mark_and_carriage_returns(tmp_path):
    assert files.read_text(saved(tmp_path, "\ufeffγ\r\nb\rc")) == "γ\nb\nc"


def test_unreadable_files_name_their_cause(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        files.read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="a directory"):
        files.read_text(tmp_path)
    with pytest.raises(InputError, match="limit of 3 bytes"):
        files.read_text(saved(tmp_path, "four"), limit=3)
    with pytest.raises(InputError, match="line 2: the file is not UTF-8"):
        files.read_text(saved(tmp_path, b"a\n\xe9"))


def test_json_numbers_are_exact(tmp_path):
    value = files.read_json(saved(tmp_path, '{"a": [0.1, 2, 1e-400, "[[["]}'), nesting=2)
    assert value == {"a": [Fraction(1, 10), 2, Fraction(1, 10**400), "[[["]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('{"a": 1,\n "b": }', "line 2, column 7: not valid JSON"),
        ("[1, 2,\n]", "comma"),
        ("// note\n[]", "comments"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ("[\n1e999999999]", "line 2: the exponent"),
        ("0." + "1" * 5000, "longer than the limit"),
        ("1" * 5000, "longer than the limit"),
        ("[" * 101 + "]" * 101, "nested deeper"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=range(10),
)
def test_bad_json_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        files.read_json(saved(tmp_path, text))


def test_numbers_as_people_type_them():
    assert [files.parse_number(text) for text in (" 1 / 4", "−.25", "25E-2\xa0")] == [0.25, -0.25, 0.25]
    for text in ("1,5", "1_0", "nan", "1/0", "1 2", ""):
        with pytest.raises(ValueError, match=r"not a number|divides by zero"):
            files.parse_number(text)


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    path = saved(tmp_path, "old")

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        files.write_atomically(path, "new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_keeps_links_and_permissions(tmp_path):
    path, link = saved(tmp_path, "old"), tmp_path / "link"
    path.chmod(0o640)
    link.symlink_to(path)
    files.write_atomically(link, "new")
    assert (path.read_text(), link.is_symlink(), path.stat().st_mode & 0o777) == ("new", True, 0o640)


def test_unwritable_paths_are_refused_and_the_check_leaves_nothing(tmp_path):
    files.check_writable(tmp_path / "report.html")
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="it is a directory"):
        files.check_writable(tmp_path)
    with pytest.raises(InputError, match="there is no directory"):
        files.check_writable(tmp_path / "absent" / "report.html")
    with pytest.raises(InputError, match="not a directory"):
        files.make_directory(saved(tmp_path, ""))


def test_control_characters_are_spelt_out():
    assert files.printable("γ\x1b[31m\r\x9b\u202e\n") == "γ\\x1b[31m\\r\\x9b\\u202e\n"
