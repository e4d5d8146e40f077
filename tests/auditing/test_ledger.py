"""What the audit says of the errors and the constants, against calculations of its own."""

import math
import re
from dataclasses import replace
from fractions import Fraction

import pytest
import sympy as sp

from fqi_verify import audit, constants
from fqi_verify.auditing.constant_table import constant_row
from fqi_verify.language import translate
from fqi_verify.lecture import results
from fqi_verify.lecture.results import fast_rate_fixed, lemma_8, theorem_5, uniform_deviation
from fqi_verify.lecture.shape import SIGNED, t
from fqi_verify.search import replay, search


@pytest.fixture(scope="module")
def found():
    names = ["completeness", "bernstein_step", "fast_rate", "lemma_8", "nonstationary_fqi"]
    return replace(audit(*names, jobs=1), is_whole=True)


def test_the_printed_fast_rate_is_refuted_by_bonferronis_bound(found):
    p, events = Fraction(sum(math.comb(65, k) for k in range(49, 66)), 2**65), 127**2
    sides = found["fast_rate"].printed.deciding.witness.sides
    assert found["fast_rate"].verdict == "refuted"
    assert 0 <= events * p - math.comb(events, 2) * p**2 - sides.left < 1e-40


def test_each_display_of_the_bernstein_step_is_refuted(found):
    first, second = (part.finding for part in found["bernstein_step"].printed.parts)
    assert (first.verdict, second.verdict) == ("refuted", "refuted")
    tail = sum(math.comb(19, k) * Fraction(99 ** (19 - k), 100**19) for k in range(8, 20))
    assert "Var(" in first.claim.show and first.witness.sides.left == tail


def test_the_smallest_repair_of_the_fast_rate_changes_only_the_logarithm(found):
    printed, corrected = (
        e.deciding
        for e in found["fast_rate"].all_entries
        if e.form != "sharpened" and e.reading.name == "literal"
    )
    assert corrected.verdict == "proved" and corrected.claim.constants == printed.claim.constants
    assert corrected.claim.let["e"] == printed.claim.let["e"].replace("N /", "N ** 2 /")


def test_the_one_line_repair_comes_first_where_it_is_proved(found):
    assert [outcome.name for outcome in found.rescues["0 <= f <= Vmax"]] == ["bernstein_step", "fast_rate"]
    assert found["fast_rate"].repairs[0] == "assume 0 <= f <= Vmax"
    assert len(found["lemma_8"].repairs) == len(found["nonstationary_fqi"].repairs) == 1


def test_the_counts_of_the_headline_match_its_lists(found):
    table = repr(found)
    assert table.startswith("Fitted Q-Iteration, 5 results: 2 proved, 3 refuted.")
    assert re.findall(r"^refuted +(\w+)", table, re.MULTILINE) == ["bernstein_step", "fast_rate", "lemma_8"]
    assert re.search(
        r"^proved +completeness, nonstationary_fqi\nif signed +nonstationary_fqi", table, re.MULTILINE
    )


def test_a_remark_is_made_only_if_its_claims_are_proved(found):
    [(text, grounds)] = found.remarks.items()
    assert "few MDPs" in text and [outcome.name for outcome in grounds] == ["completeness"]
    assert not replace(found, outcomes=found.outcomes[1:]).remarks


def test_lemma_8_fails_within_the_bounds_and_the_search_needs_no_help(found):
    values = found["lemma_8"].printed.deciding.witness.values
    entries = [x for f in values["f"] for row in f for x in row]
    assert min(entries) >= 0 and max(entries) <= values["Rmax"] / (1 - values["gamma"])
    assert search(translate(lemma_8.PRINTED))[0].witness.verdict == "refuted"


def test_the_best_fast_rate_is_pinned_to_three_places(found):
    [best] = [row for row in constants(found) if row.label.endswith("at best")]
    assert (best.at_least, best.proved, best.is_sharp) == ("2.1565", sp.Rational("2.157"), False)


@pytest.mark.parametrize(
    ("name", "value"), [("uniform_deviation", 1 / sp.sqrt(2)), ("theorem_5", sp.Rational(2, 3))]
)
def test_a_tail_bound_is_sharp(name, value):
    row = constant_row(results()[name], results()[name].constants[0], is_proved=True)
    assert row.is_sharp and row.forced == value


def test_frequencies_that_no_sample_has_force_nothing():
    [constant] = theorem_5.RESULT.constants
    for seen in ([2, -1], [1, 1]):
        with pytest.raises(ValueError, match="no sample"):
            constant_row(
                theorem_5.RESULT, replace(constant, family=replace(constant.family, seen=seen)), True
            )


def at(value, point):
    if isinstance(value, dict):
        return {key: at(entry, point) for key, entry in value.items()}
    return (
        [at(entry, point) for entry in value] if isinstance(value, list) else str(sp.S(value).subs(t, point))
    )


DEVIATION = uniform_deviation.printed(SIGNED)
SMALLER = {
    "uniform_deviation": (
        replace(DEVIATION, let={**DEVIATION.let, "eps": f"0.98 * {DEVIATION.let['eps']}"}),
        10**6,
    ),
    "theorem_5": (replace(theorem_5.CORRECTED, constants={"c": "0.55"}), 10**6),
    "fast_rate_fixed": (replace(fast_rate_fixed.optimal(SIGNED), constants={"c": "2.05"}), 910_000),
}


@pytest.mark.parametrize("name", SMALLER)
def test_a_long_sample_of_the_family_refutes_a_constant_below_the_limit(name):
    """The limit rests on the method of types. This is an exact replay at one n, which does not."""
    claim, n = SMALLER[name]
    instance = at(dict(results()[name].constants[0].family.instance), sp.Rational(1, 100))
    statement = translate(claim)
    witness = replay(statement, statement.show, {**instance, "n": n, "delta": "1e-800"})
    assert witness.verdict == "refuted"
