"""Each formula of readings.txt is read into the term of its plain form, or refused for the stated cause."""

import tomllib
from pathlib import Path

import pytest

from fqi_verify import Claim, InputError
from fqi_verify.language.translation import names_of


def cases():
    for block in (Path(__file__).parent / "readings.txt").read_text("utf-8").split("\n@@\n")[1:]:
        head, _, body = block.partition("\n--\n")
        for line in filter(str.strip, body.splitlines()):
            latex, _, expected = line.partition(" ==> ")
            yield pytest.param(tomllib.loads(head), latex, expected, id=latex)


def with_let(entries, text):
    return Claim(**{**entries, "let": {**entries.get("let", {}), "it": text}}, show="True")


@pytest.mark.parametrize(("entries", "latex", "expected"), list(cases()))
def test_reading(entries, latex, expected):
    if expected.startswith("refused: "):
        with pytest.raises(InputError) as error:
            with_let(entries, f"${latex}$")
        assert expected.removeprefix("refused: ") in str(error.value).splitlines()[-1]
    else:
        read, plain = with_let(entries, f"${latex}$"), with_let(entries, expected)
        assert names_of(read).named("it").terms[0] is names_of(plain).named("it").terms[0], read.let["it"]
