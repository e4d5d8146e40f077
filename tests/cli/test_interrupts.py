"""Ctrl-C in the places where Python would lose it."""

import subprocess
import sys

import pytest

SCRIPT = """
import signal, time
from fqi_verify.cli.interrupts import ending_on_interrupt

signal.signal(signal.SIGINT, signal.default_int_handler)

class InDel:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def disguised():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise TypeError("argument 1") from None

with ending_on_interrupt():
    {}()
    time.sleep(30)
    print("went on")
"""


@pytest.mark.parametrize("place", ["InDel", "disguised"])
def test_an_interrupt_is_never_lost(place):
    result = subprocess.run([sys.executable, "-c", SCRIPT.format(place)], capture_output=True, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (130, b"", b"")
