import json
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
import sympy as sp

from fqi_verify import InputError, audit, constants
from fqi_verify.auditing import audit_course
from fqi_verify.auditing.constant_table import constant_row
from fqi_verify.lecture import course, results
from fqi_verify.lecture.shape import Family
from fqi_verify.prover.library import results as library

NAMES = ("concentrability_max", "uniform_concentrability", "lemma_2", "self_bounding")


@pytest.fixture(scope="module")
def found():
    return audit(*NAMES, jobs=1)


def test_json_has_the_printed_literal_entry_of_each_result(found):
    entries = {
        (e["name"], e["form"], e["reading"]): e for e in json.loads(json.dumps(found.json()))["claims"]
    }
    verdicts = [entries[name, "printed", "literal"]["verdict"] for name in NAMES]
    assert verdicts == ["refuted", "refuted", "proved", "proved"]
    assert entries["uniform_concentrability", "printed", "literal"]["witness"]["mu"]
    assert len(entries["uniform_concentrability", "corrected", "literal"]["parts"]) == 2
    assert found.exit_status() == 0


def test_an_audit_can_be_stored(found):
    assert pickle.loads(pickle.dumps(found)).json() == found.json()


def test_the_table_puts_errors_first_with_what_rests_on_them(found):
    table = repr(replace(found, is_whole=True))
    assert (
        table.index("write sup for max")
        < table.index("used by uniform_concentrability")
        < table.index("lemma_2")
    )
    assert max(map(len, table.splitlines())) <= 100


def test_a_result_in_full_has_its_witness_and_its_derivation(found):
    text = repr(found["concentrability_max"])
    assert all(piece in text for piece in ["refuted", "start in", "Corrected", "2 - 1/2**h"])


def test_a_result_names_its_place_in_the_lecture(found):
    assert "Section 3.4, A Helper Lemma" in repr(found["lemma_2"])
    places = {result["name"]: result["location"] for result in found.json()["results"]}
    assert places["lemma_2"] == {"section": "3.4", "heading": "A Helper Lemma", "equations": []}


def test_each_numbered_equation_belongs_to_one_result_in_order():
    assert all(result.location for result in results().values())
    located = [result.location for result in results().values() if not result.added]
    assert [number for location in located for number in location.equations] == list(range(1, 8))
    assert located == sorted(located, key=lambda location: location.section)
    assert str(results()["error_recursion"].location).endswith("Error Bound, equations (6), (7)")


def test_a_false_statement_is_unexpected_and_gives_no_proved_constant():
    result = results()["lemma_2"]
    [form], [constant] = result.forms, result.constants
    false = replace(form.claim, show=form.claim.show.replace("<= norm", "<= 0.9 * norm"))
    broken = replace(result, constants=(replace(constant, proved=false),))
    found = audit_course(
        replace(course(), results={"lemma_2": replace(broken, forms=(replace(form, claim=false),))}), jobs=1
    )
    assert (found["lemma_2"].verdict, found.exit_status()) == ("refuted", 1)
    assert "unexpected   lemma_2" in repr(found)
    [listed] = table = constants(found)
    assert (listed.proved, listed.is_sharp, table.exit_status()) == (None, False, 1)


def test_the_self_bounding_constant_is_sharp_at_its_root(found):
    [listed] = [listed for listed in constants(found) if listed.result == "self_bounding"]
    assert (listed.printed, listed.is_sharp) == (sp.Rational(32, 3), True)
    assert sp.expand(listed.proved) == sp.Rational(16, 3) + 4 * sp.sqrt(15) / 3


def test_a_family_that_breaks_the_hypotheses_forces_nothing():
    result = results()["self_bounding"]
    cheating = replace(result.constants[0], family=Family("too large", {"x": 11, "beta": 1}, "x / beta"))
    with pytest.raises(ValueError, match="does not meet"):
        constant_row(result, cheating, is_proved=True)


def test_the_lecture_names_real_results_and_no_claim_twice():
    names = [form.claim.name for result in results().values() for form in result.forms]
    assert len(names) == len(set(names))
    assert {name for result in results().values() for name in result.theory} <= library().keys()


def test_an_unknown_result_is_bad_input():
    with pytest.raises(InputError, match="Did you mean 'lemma_8'"):
        audit("Lemma 8")
    run = subprocess.run([sys.executable, "-m", "fqi_verify", "audit", "x"], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert "value_bound" in run.stderr
