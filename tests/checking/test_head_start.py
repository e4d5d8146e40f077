"""Workers that are forked from a process with a head start."""

import multiprocessing
import os
import time
from itertools import repeat

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking import Settings, check_tasks, in_order
from fqi_verify.checking.head_start import beside, can_fork, head_start, in_workers

pytestmark = pytest.mark.skipif(not can_fork(2), reason="only Linux forks")

CLAIMS = [
    Claim("square", given={"x": "Real"}, show="2 * x <= x**2 + 1"),
    Claim("false", given={"x": "Real"}, show="x <= 1", expect="false"),
    Claim("shifted", given={"x": "Real"}, show="2 * exp(x) <= exp(x)**2 + 1", using=["square(exp(x))"]),
]
DONE = []


@pytest.fixture(autouse=True)
def nothing_left_running():
    before = multiprocessing.active_children()
    yield
    assert multiprocessing.active_children() == before


def endless():
    return repeat(lambda: time.sleep(0.01))


def errands_done(_):
    return list(DONE)


def test_workers_inherit_the_errands_that_were_done():
    done = multiprocessing.get_context("fork").Event()
    with head_start([lambda: DONE.append("errand"), done.set]):
        assert done.wait(30)
        assert dict(in_workers({0: None, 1: None}, errands_done, 2)) == {0: ["errand"], 1: ["errand"]}
    assert not DONE


@pytest.mark.parametrize(
    "errands", [endless(), [lambda: os._exit(1)], [lambda: 1 / 0]], ids=["endless", "death", "error"]
)
def test_the_errands_change_no_finding(errands, capfd):
    expected = check(CLAIMS, effort=0.1, certify=True)
    with head_start(errands):
        for _ in range(2):
            found = check(CLAIMS, effort=0.1, certify=True, jobs=2)
            assert found.json() == expected.json()
            assert [x.certificate for x in found] == [x.certificate for x in expected]
    assert not capfd.readouterr().err


def test_a_head_start_that_is_not_used_is_not_waited_for():
    with head_start([lambda: time.sleep(3600)]):
        assert check(CLAIMS[0]).verdict == "proved"


def test_an_interrupt_ends_it():
    def interrupted():
        with head_start(endless()):
            next(check_tasks(in_order(CLAIMS), Settings(), jobs=2))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()


def test_work_beside_is_waited_for(tmp_path):
    with beside(lambda: (time.sleep(0.1), (tmp_path / "done").write_text(str(os.getpid())))):
        pass
    assert (tmp_path / "done").read_text() != str(os.getpid())
