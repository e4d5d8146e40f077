"""A course that is not the lecture."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import jsonschema
import pytest

from fqi_verify import Claim, InputError
from fqi_verify.auditing import audit_course
from fqi_verify.courses.course import AS_WRITTEN, Course, Remark
from fqi_verify.courses.results import Constant, Family, Flaw, Form, Location, Reading, Result
from fqi_verify.report.document import course_report

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text(encoding="utf-8"))
REAL, LARGE = Reading("real", "any x"), Reading("large", "x >= 1", "x >= 1")
X = {"x": "Real"}
FLOOR = Claim("floor", given=X, show="x - x * x <= 1/4")

SQUARES = Result(
    "squares",
    label="Lemma <b>1</b>",
    location=Location("2", "Squares", (4,)),
    forms=(
        Form("printed", REAL, Claim("squares", given=X, show="x * x >= x", expect="false")),
        Form("printed", LARGE, Claim("squares_large", given=X, assume=["x >= 1"], show="x * x >= x")),
        Form("corrected", REAL, Claim("squares_corrected", given=X, show="x * x >= x - 1/8")),
    ),
    flaw=Flaw("error", "It fails between 0 and 1.", "subtract 1/8"),
)
PEAK = Result(
    "floor",
    main=True,
    forms=(Form("printed", REAL, FLOOR),),
    constants=(
        Constant("gap <= c", proved=FLOOR, unit="1", family=Family("the peak", {"x": Fraction(1, 2)})),
    ),
)
COURSE = Course(
    "Algebra",
    {"squares": SQUARES, "floor": PEAK},
    kind="handout",
    readings=(REAL, LARGE),
    remarks=(Remark("A quarter is enough.", ("floor",)), Remark("So is an eighth.", ("squares_corrected",))),
)


@pytest.fixture(scope="module")
def found():
    return audit_course(COURSE, jobs=1)


def test_the_table_says_only_what_was_proved(found):
    table = repr(found)
    assert table.splitlines()[:3] == [
        "Algebra, 2 results: 1 proved, 1 refuted.",
        "floor is proved, so it survives every error.",
        "One line repairs squares: assume x >= 1.",
    ]
    assert "or: subtract 1/8 (not proved)" in table and found.exit_status() == 1
    assert "A quarter" in table and "an eighth" not in table


@pytest.mark.parametrize("form", ["html", "markdown", "tex"])
def test_a_report_speaks_of_its_own_course(found, form):
    text = course_report(found, form)
    assert all(words in text for words in ["the handout on Algebra", "Section 2, Squares", "sharp"])
    assert not any(words in text for words in ["lecture", "Fitted", "<b>1"])


def test_its_json_follows_the_schema(found):
    document = json.loads(course_report(found, "json"))
    jsonschema.validate(document, SCHEMA)
    assert (document["subject"], document["results"][0]["location"]["equations"]) == ("handout", [4])


def test_an_unknown_result_is_named_with_the_kind_of_text():
    with pytest.raises(InputError, match="the handout has no result 'square'"):
        audit_course(COURSE, ["square"])


@pytest.mark.parametrize("readings", [(AS_WRITTEN,), (REAL,)])
def test_a_course_must_have_the_readings_of_its_forms(readings):
    with pytest.raises(ValueError, match="reading"):
        Course("Algebra", {"squares": SQUARES}, readings=readings)


def test_neither_the_audit_nor_the_report_loads_the_lecture():
    program = "import sys, fqi_verify.report.document.course; sys.exit('fqi_verify.lecture' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
