import json
import random
from fractions import Fraction
from pathlib import Path

import pytest

from fqi_verify.coverage import concentrability, relaxed_concentrability, replay
from fqi_verify.coverage.certificates import sealed
from fqi_verify.errors import InputError

MODELS = Path(__file__).parent / "models"


def certificate(name, measure=concentrability, **options):
    return json.loads(
        json.dumps(measure(MODELS / f"{name}.json", method="induction", **options).certificate())
    )


def places(value):
    for key, entry in list(value.items() if isinstance(value, dict) else enumerate(value)):
        yield value, key
        if isinstance(entry, dict | list):
            yield from places(entry)


def test_any_changed_number_fails():
    document, changed = certificate("slow_leak"), 0
    for parent, key in places(document):
        old = parent[key]
        if key != "schema" and (type(old) is int or (isinstance(old, str) and old[0].isdigit())):
            parent[key], changed = old + (1 if type(old) is int else "1"), changed + 1
            assert not replay(document)
            parent[key] = old
    assert changed > 40
    assert replay(document).message.startswith("C = 100/3")


def forge_period(document):
    # The largest d0 . w alone, without the other phases of the cycle, would be 1.
    document["upper"] = [entry | {"step": 0, "period": 1, "ceiling": None} for entry in document["upper"]]


@pytest.mark.parametrize(
    ("name", "forge", "cause"),
    [
        ("slow_leak", lambda d: d["result"].update(upper="33"), "shows only"),
        ("slow_leak", lambda d: d["result"].update(lower="34"), "shows only"),
        ("slow_leak", lambda d: d["result"].update(attained=True), "attaining"),
        ("slow_leak", lambda d: d["upper"][1].update(ceiling=["1/4", "1", "0"]), "does not bound"),
        ("slow_leak", lambda d: d["upper"][1].update(decay="2"), "does not bound"),
        ("slow_leak", lambda d: d["upper"].pop(0), "no upper bound"),
        ("slow_leak", lambda d: d.update(horizon=10), "past the horizon"),
        ("slow_leak", lambda d: d["model"].update(mu="uniform"), "shows only"),
        ("period_three", forge_period, "does not bound"),
        ("period_three", lambda d: d["lower"].update(step=1), "shows only"),
        ("period_three", lambda d: d["result"].update(attained=False), "attaining"),
        ("period_three", lambda d: d["result"].update(state=0), "worst step"),
        ("infinite_by_1e-400", lambda d: d["result"].update(upper="1"), "shows only"),
    ],
)
def test_a_forgery_with_fresh_digests_fails_on_its_mathematics(name, forge, cause):
    document = certificate(name)
    forge(document)
    outcome = replay(sealed(document))
    assert not outcome
    assert cause in outcome.message


def test_too_few_backups_in_floats_fail(floats_only):
    document = certificate("unreachable_without_data")
    assert replay(document)
    document["upper"] = [entry | {"step": 0, "period": 0} for entry in document["upper"]]
    assert not replay(sealed(document))


def test_a_certificate_cannot_ask_for_endless_work():
    document = certificate("period_three")
    document["lower"]["step"] = 10**15
    with pytest.raises(InputError, match="more work"):
        replay(sealed(document))


@pytest.mark.parametrize("in_floats", [False, True])
def test_no_damaged_certificate_passes_with_a_false_interval(in_floats, request):
    if in_floats:
        request.getfixturevalue("floats_only")
    rng = random.Random(0)
    junk = [
        None,
        True,
        -1,
        0,
        1,
        3,
        10**30,
        "0",
        "1/2",
        "7",
        "1/0",
        "inf",
        "x",
        "tail",
        "floats",
        [],
        [[]],
        [0],
        {},
        Fraction(1, 2),
    ]
    originals = [
        (certificate("slow_leak"), Fraction(100, 3)),
        (certificate("nonstationary_wins", horizon=2), 20),
        (certificate("class_smaller_with_zero_pair", relaxed_concentrability), Fraction(10, 3)),
    ]
    for _ in range(250):
        original, truth = rng.choice(originals)
        document = json.loads(json.dumps({key: value for key, value in original.items() if key != "model"}))
        parent, key = rng.choice(list(places(document)))
        parent[key] = rng.choice(junk)
        try:
            outcome = replay(sealed(document | {"model": original["model"]}))
        except InputError:
            continue
        if outcome and key != "horizon":
            upper = document["result"]["upper"]
            assert Fraction(document["result"]["lower"]) <= truth
            assert upper == "inf" or truth <= Fraction(upper)
